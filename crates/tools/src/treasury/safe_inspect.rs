//! `safe_inspect`: who controls a Safe, with and without its owners' signatures.

use alloy_primitives::keccak256;
use avalanche_ai_chain::{
    Evm,
    interfaces::Safe::{
        VERSIONCall, getModulesPaginatedCall, getOwnersCall, getThresholdCall, nonceCall,
    },
};
use avalanche_ai_gate::{Account, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Address, Fact, Problem, Result, U256, Wei, text::count};
use avalanche_ai_words::grammar::{Forms, need};
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;

/// The most owners, and the most modules, that are listed.
const MAX_LISTED: usize = 100;

/// Both ends of a Safe's linked lists.
const SENTINEL: Address = Address::with_last_byte(1);

pub(super) struct SafeInspect;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The Safe: an address or a contact's name.
    address: Account,
}

impl Tool for SafeInspect {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "safe_inspect",
        "Who controls this Safe multisig? Its owners, threshold, nonce, guards, and the modules that \
         can move its funds with no signature.",
    );

    const FORMS: Forms = Forms {
        says: "who controls the Safe {address}",
        example: "Who are the signers of the Safe 0x…?",
        asks: &[
            "!multisig|gnosis",
            "!multi sig",
            "owners|signers|signer|threshold|modules|guard|confirmations|cosigners",
            "many signatures",
            "is <other> a safe",
            "safe [at] <other>",
            "^ inspect safe",
            "control * safe",
            "!is|am <account> [not|still] [a|an] owner|signer of|on <address:party>",
            "!who can sign for <address:other>",
            "!<account> is [a|an] owner|signer of|on [safe] <address:party>",
        ],
        roles: &[
            "<:other> is [a|an] owner|signer",
            "is <:other> [a] signer|owner",
            "safe|multisig [at] <address+:other>",
            "<address+:other>",
            "of|on|for|does <address:party>",
        ],
        harmless: "safe wallet need require enabled own control sign signature nonce setup \
            configuration configured execute transaction inspect who",
        needs: &[need("address", "Which Safe? Give its address or its name.")],
        ..Forms::NONE
    };
}

impl ReadTool for SafeInspect {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let address = context.contract(&args.address)?;
        let safe = Safe::read(context.evm(), address).await?;
        let contracts = contracts_among(context.evm(), &safe.owners).await?;
        let network = context.network();
        let (coin, registry) = (network.symbol(), network.registry());
        let listed = registry.name_of(safe.singleton).filter(|name| name.starts_with("safe"));

        let Safe { threshold, nonce, balance, singleton, .. } = safe;
        let mut lines = vec![format!(
            "{address} is a Safe{} that needs {threshold} of its {} to sign. It holds {balance} \
             {coin}, and its next nonce is {nonce}.",
            safe.version.as_ref().map(|it| format!(" {it}")).unwrap_or_default(),
            count(safe.owners.len(), "owner"),
        )];
        lines.extend(safe.owners.iter().take(MAX_LISTED).map(|owner| {
            let kind = if contracts.contains(owner) { " (a contract)" } else { "" };
            format!("- Owner {owner}{kind}")
        }));
        if threshold == U256::ONE {
            lines.push("One signature is enough, so one stolen key can empty it.".to_owned());
        } else if threshold == U256::from(safe.owners.len()) {
            lines.push("Every owner must sign, so one lost key freezes it.".to_owned());
        }
        lines.extend(safe.extensions());
        lines.push(match listed {
            Some(name) => format!("It names the listed {name}, {singleton}, as its code."),
            None => format!(
                "It names {singleton} as its code, which is no Safe release listed for {}: all of \
                 this is only that code's word.",
                network.name()
            ),
        });

        let mut gaps =
            vec!["transactions that wait for signatures, which are kept off the chain.".to_owned()];
        if !safe.has_all_modules {
            gaps.push("all of its modules: it lists only some, or none.".to_owned());
        }
        if safe.owners.len() > MAX_LISTED {
            gaps.push(format!("its owners after the first {MAX_LISTED}."));
        }
        let output = Output::new(lines.join("\n")).facts(safe.facts(address));
        Ok(output
            .fact(Fact::new(address, "singleton_listed", listed.is_some()))
            .fact(Fact::new(address, "balance", balance).unit(coin))
            .gaps(gaps))
    }
}

struct Safe {
    version: Option<String>,
    owners: Vec<Address>,
    threshold: U256,
    nonce: U256,
    modules: Vec<Address>,
    has_all_modules: bool,
    singleton: Address,
    guard: Option<Address>,
    module_guard: Option<Address>,
    fallback_handler: Option<Address>,
    balance: Wei,
}

impl Safe {
    async fn read(evm: &Evm, safe: Address) -> Result<Self> {
        let slot = |name: &str| evm.storage(safe, keccak256(name).into());
        let page = getModulesPaginatedCall { start: SENTINEL, size: U256::from(MAX_LISTED) };
        let (
            code,
            version,
            owners,
            threshold,
            nonce,
            page,
            singleton,
            guard,
            module_guard,
            handler,
            balance,
        ) = futures::try_join!(
            evm.code(safe),
            evm.try_call(safe, VERSIONCall {}),
            evm.try_call(safe, getOwnersCall {}),
            evm.try_call(safe, getThresholdCall {}),
            evm.try_call(safe, nonceCall {}),
            evm.try_call(safe, page),
            evm.storage(safe, U256::ZERO),
            slot("guard_manager.guard.address"),
            slot("module_manager.module_guard.address"),
            slot("fallback_manager.handler.address"),
            evm.balance(safe),
        )?;
        let owners = owners.filter(|owners| !owners.is_empty());
        let (Some(owners), Some(threshold), Some(nonce)) = (owners, threshold, nonce) else {
            let (what, hint) = if code.is_empty() {
                (
                    "it has no code",
                    "Check the network. A Safe exists only where it was deployed, so send nothing to it here.",
                )
            } else {
                ("it gives no owners, threshold and nonce", "contract_inspect says what it is.")
            };
            let message = format!("{safe} is not a Safe on {}: {what}", evm.network().name());
            return Err(Problem::input("not-a-safe", message, hint));
        };
        let address = |word: U256| Address::from_word(word.into());
        let optional = |word| Some(address(word)).filter(|it| !it.is_zero());
        let is_version =
            |it: &String| it.len() <= 8 && it.chars().all(|c| c.is_ascii_digit() || c == '.');
        Ok(Self {
            version: version.filter(is_version),
            owners,
            threshold,
            nonce,
            has_all_modules: page
                .as_ref()
                .is_some_and(|it| it.next == SENTINEL && it.modules.len() <= MAX_LISTED),
            modules: page.into_iter().flat_map(|it| it.modules).take(MAX_LISTED).collect(),
            singleton: address(singleton),
            guard: optional(guard),
            module_guard: optional(module_guard),
            fallback_handler: optional(handler),
            balance: Wei(balance),
        })
    }

    fn extensions(&self) -> Vec<String> {
        let module = |it| format!("Module {it} can move its funds with NO owner's signature.");
        let mut lines: Vec<_> = self.modules.iter().map(module).collect();
        if self.modules.is_empty() && self.has_all_modules {
            lines.push("It has no modules.".to_owned());
        }
        lines.push(match self.guard {
            Some(guard) => format!("Guard {guard} can block any of the owners' transactions."),
            None => "It has no guard.".to_owned(),
        });
        lines.extend(
            self.module_guard.map(|it| format!("Module guard {it} checks what modules do.")),
        );
        lines.extend(self.fallback_handler.map(|it| {
            format!("Fallback handler {it} answers other calls for it, such as signature checks.")
        }));
        lines
    }

    fn facts(&self, safe: Address) -> Vec<Fact> {
        let mut facts = vec![
            Fact::new(safe, "threshold", self.threshold),
            Fact::new(safe, "owner_count", self.owners.len()),
            Fact::new(safe, "nonce", self.nonce),
        ];
        facts.extend(self.modules.iter().map(|it| Fact::new(safe, "module", it)));
        facts.extend(self.owners.iter().take(MAX_LISTED).map(|it| Fact::new(safe, "owner", it)));
        let parts = [
            ("guard", self.guard),
            ("module_guard", self.module_guard),
            ("fallback_handler", self.fallback_handler),
            ("singleton", Some(self.singleton)),
        ];
        facts.extend(parts.into_iter().filter_map(|(name, it)| Some(Fact::new(safe, name, it?))));
        facts.extend(self.version.as_ref().map(|it| Fact::new(safe, "version", it)));
        facts
    }
}

async fn contracts_among(evm: &Evm, owners: &[Address]) -> Result<Vec<Address>> {
    let reads: Vec<_> = owners.iter().take(MAX_LISTED).map(|owner| evm.code(*owner)).collect();
    let codes = owners.iter().zip(try_join_all(reads).await?);
    Ok(codes.filter(|(_, code)| !code.is_empty()).map(|(owner, _)| *owner).collect())
}
