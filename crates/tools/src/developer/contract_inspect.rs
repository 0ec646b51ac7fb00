//! `contract_inspect`: what a contract is.

use alloy_dyn_abi::DynSolType;
use avalanche_ai_chain::{Evm, abi::Abis};
use avalanche_ai_gate::{Account, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Address, Capability, Fact, Result,
    text::{count, one_line, shorten},
};
use avalanche_ai_words::grammar::{Forms, need};
use futures::future::{try_join, try_join_all, try_join3};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    basic::BlockNumber,
    inspection::{Controller, Inspection, ProxyKind, Recovered, inspect},
};

/// Each standard, and the functions that tell it from the others.
#[rustfmt::skip]
const STANDARDS: &[(&str, &[&str])] = &[
    ("ERC-20", &["totalSupply()", "balanceOf(address)", "transfer(address,uint256)", "transferFrom(address,address,uint256)", "approve(address,uint256)", "allowance(address,address)"]),
    ("ERC-2612", &["permit(address,address,uint256,uint256,uint8,bytes32,bytes32)", "nonces(address)", "DOMAIN_SEPARATOR()"]),
    ("ERC-4626", &["asset()", "totalAssets()", "convertToShares(uint256)", "deposit(uint256,address)", "redeem(uint256,address,address)"]),
    ("ERC-721", &["ownerOf(uint256)", "getApproved(uint256)", "safeTransferFrom(address,address,uint256)", "setApprovalForAll(address,bool)"]),
    ("ERC-1155", &["balanceOfBatch(address[],uint256[])", "safeTransferFrom(address,address,uint256,uint256,bytes)"]),
    ("ERC-165", &["supportsInterface(bytes4)"]),
    ("Ownable", &["owner()", "transferOwnership(address)"]),
    ("AccessControl", &["hasRole(bytes32,address)", "grantRole(bytes32,address)"]),
    ("Pausable", &["paused()"]),
    ("UUPS", &["proxiableUUID()", "upgradeToAndCall(address,bytes)"]),
    ("Safe", &["getOwners()", "getThreshold()", "execTransaction(address,uint256,bytes,uint8,uint256,uint256,uint256,address,address,bytes)"]),
    ("TimelockController", &["getMinDelay()", "schedule(address,uint256,bytes,bytes32,bytes32,uint256)"]),
];

/// How much of the summary the names of functions may take. The text lists them all.
const MAX_NAMES_CHARS: usize = 400;

pub(super) struct ContractInspect;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The contract: an address, a listed symbol or a name.
    address: Account,
    /// An ABI or artifact file, to name functions that are not standard or in the project.
    abi: Option<String>,
    /// A block number. Default: the latest.
    block: Option<BlockNumber>,
}

impl Tool for ContractInspect {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::ChainRead, Capability::ChainSimulate],
        ..Spec::read(
            "contract_inspect",
            "What is this contract? Its proxy and implementation, standards, owner, and the \
             functions that its bytecode shows.",
        )
    };

    const FORMS: Forms = Forms {
        says: "what the contract {address} is[ at block {block}]",
        example: "What is the contract at 0x…?",
        asks: &[
            "<other> [a] wallet|eoa or contract",
            "<other> [a] contract or wallet|eoa",
            "inspect|proxy|implementation|abi|standards|bytecode",
            "what|which [is|kind of|sort of|type of] contract",
            "which|what functions|methods",
            "functions|methods|selectors * <contract>",
            "who owns",
            "owner of <contract>",
            "<other> * erc20|erc721|erc1155|nft|erc",
            "<other> a contract|eoa",
            "what [is] [deployed] at <other>",
            "about|describe contract|token",
            "what is <address>",
            "<address>",
            "<other> [a] contract or [just] [a] wallet|eoa",
            "contract at <other>",
            "<other> * wallet|eoa or * contract",
            "code at <other>",
            "!upgradeable proxy",
            "name|symbol of token at <other>",
        ],
        roles: &[
            "at block <block:block>",
            "<address+:contract>",
            "inspect|of|behind <address:party>",
            "contract <address:party>",
            "<abi:file>",
        ],
        harmless: "contract token address deployed behind point support implement expose code \
            smart 20 721 1155 name symbol where who call normal",
        needs: &[need("address", "Which contract?")],
        ..Forms::NONE
    };
}

impl ReadTool for ContractInspect {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (address, abis) =
            (context.contract(&args.address)?, context.abis(args.abi.as_deref())?);
        let evm = args.block.unwrap_or_default().view(context.evm()).await?;
        let (found, claims) = try_join(inspect(&evm, address), claims(&evm, address)).await?;
        let keepers = keepers(&found);
        let controllers =
            try_join_all(keepers.iter().map(|(_, it)| Controller::of(&evm, *it))).await?;

        let (network, block) = (context.network(), evm.pin().await?);
        let listed = network.registry().name_of(address).map(str::to_owned);
        let mut summary = vec![format!(
            "{address} is a contract of {} bytes on {}{}.",
            found.size,
            network.name(),
            listed.as_ref().map(|it| format!(", listed as {it}")).unwrap_or_default()
        )];
        summary.extend(found.proxy_sentences());
        let standards = standards(&found);
        if !standards.is_empty() {
            summary.push(format!("It has the functions of {}.", standards.join(", ")));
        }
        let held = keepers.iter().zip(&controllers);
        summary.extend(held.map(|((role, _), by)| format!("Its {role} is {by}.")));
        let known = found.functions.iter().filter_map(|it| abis.by_selector(it.selector));
        let known: Vec<_> = known.map(|it| it.name.as_str()).collect();
        let (all, named) = (found.functions.len(), known.len());
        summary.push(format!(
            "Its bytecode shows {}, {named} with a known name.",
            count(all, "function")
        ));
        summary.extend(
            (named > 0)
                .then(|| format!("Those are {}.", shorten(&known.join(", "), MAX_NAMES_CHARS))),
        );
        let said = claims
            .iter()
            .map(|it| format!("{}: {}", it.name.replace('_', " "), one_line(&it.value)));
        let lines: Vec<_> = said.chain(found.functions.iter().map(|it| line(it, &abis))).collect();

        let mut facts = vec![Fact::new(address, "code_size", found.size).unit("bytes")];
        facts.extend(listed.map(|it| Fact::new(address, "listed_as", it)));
        facts.extend(found.proxy_facts());
        facts.extend(standards.iter().map(|it| Fact::new(address, "standard", it)));
        facts.extend(found.owner.map(|it| Fact::new(address, "owner", it)));
        facts.extend(controllers.iter().flat_map(Controller::facts).chain(claims));
        facts.extend(found.compiler.iter().map(|it| Fact::new(address, "solc_version", it)));
        facts.extend([
            Fact::new(address, "functions", all),
            Fact::new(address, "named_functions", named),
        ]);
        let selectors: Vec<_> = found.functions.iter().map(|it| it.selector).collect();
        let unnamed = "the names of the other functions, whose argument types are inferred. Give `abi` to name them.";
        Ok(Output::new(summary.join("\n"))
            .facts(facts.into_iter().map(|fact| fact.at_block(block)))
            .gaps(found.gaps.into_iter().chain((named < all).then(|| unnamed.to_owned())))
            .text(lines.join("\n"))
            .with("selectors", selectors))
    }
}

/// What the contract says of itself, if it is a token.
async fn claims(evm: &Evm, address: Address) -> Result<Vec<Fact>> {
    let (name, symbol, token) =
        try_join3(evm.token_name(address), evm.token_symbol(address), evm.try_token(address))
            .await?;
    let claimed = [("claimed_name", name), ("claimed_symbol", symbol)].into_iter();
    let claimed = claimed.filter_map(|(fact, it)| Some(Fact::new(address, fact, it?).untrusted()));
    Ok(claimed.chain(token.map(|it| Fact::new(address, "decimals", it.decimals))).collect())
}

/// The addresses that have a say over it, by their roles.
fn keepers(found: &Inspection) -> Vec<(&'static str, Address)> {
    let proxies = found.hops.iter().filter_map(|hop| match hop.kind {
        ProxyKind::Slot { admin, .. } => Some(("proxy admin", admin?)),
        ProxyKind::Beacon(beacon) => Some(("beacon", beacon)),
        ProxyKind::Safe => Some(("controller", found.address)),
        ProxyKind::Minimal | ProxyKind::Custom => None,
    });
    proxies.chain(found.owner.map(|it| ("owner", it))).collect()
}

fn standards(found: &Inspection) -> Vec<&'static str> {
    let has_all = |signatures: &[&str]| signatures.iter().all(|it| found.function(it).is_some());
    STANDARDS.iter().filter(|(_, signatures)| has_all(signatures)).map(|(name, _)| *name).collect()
}

fn line(function: &Recovered, abis: &Abis) -> String {
    let Recovered { selector, arguments, writes } = function;
    let signature = abis.by_selector(*selector).map_or_else(
        || {
            let types: Vec<_> = arguments.iter().map(DynSolType::sol_type_name).collect();
            format!("?({})", types.join(","))
        },
        |known| known.signature(),
    );
    format!("{selector} {signature}{}", if *writes { "" } else { " view" })
}
