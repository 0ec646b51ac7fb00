//! Everything that some addresses hold, on the C-, P- and X-Chains and between them.

mod evm;
mod primary;

use avalanche_ai_gate::{Account, Location, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{AssetId, Chain, Fact, Problem, Result, U256, Wei};
use avalanche_ai_words::grammar::{Forms, Lack};
use futures::join;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::primary::Gaps;

const MAX_ADDRESSES: usize = 20;
const MAX_TOKENS: usize = 200;

pub(super) struct Portfolio;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// One or more 0x addresses, P-, X- or C-… addresses, or names. Give both kinds to see all
    /// three chains. Default: my wallet.
    #[serde(default)]
    address: Vec<Account>,
    /// ERC-20 tokens to read besides the network's listed ones.
    #[serde(default)]
    tokens: Vec<String>,
}

impl Tool for Portfolio {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "portfolio",
        "Where is my AVAX? Everything held on the C-, P- and X-Chains: liquid, locked, staked, \
         exported but not yet imported, and tokens.",
    );

    const FORMS: Forms = Forms {
        says: "everything that {address} holds[, with {tokens}]",
        example: "What is in my portfolio?",
        asks: &[
            "!portfolio|holdings",
            "!net worth => _valued=true",
            "where [is|are|did] <symbol>",
            "where [is|are|did] funds|money|coins|tokens",
            "what [does|do] <party> [currently] hold|own|have",
            "all balances|tokens|assets|chains",
            "what|which tokens|assets|coins",
            "what [is] in <party>",
            "<whose> assets|tokens",
            "across * chains",
            "!imported|exported",
            "pending import",
            "<symbol> * missing|stuck|gone|disappeared|lost",
            "(cant|cannot|can not) find (<symbol>|funds|money)",
            "total <symbol> of|across|for|in",
            "total balance|holdings|funds",
            "much * have|has|hold|own|got (in total|altogether|overall)",
            "much * including|include stake|staked",
            "to c|p|x * never",
            "!<account> worth => _valued=true",
            "[add up] everything * have|own|hold",
            "!across c",
            "much|portion|part * locked",
            "<symbol> * locked",
            "split between chains",
            "coins|funds * which chain",
            "balance * locked",
        ],
        roles: &[
            "(worth|value|valued|usd|dollars) => _valued=true",
            "token <tokens+:address>",
            "of|for|in <address+:parties>",
            "does <address+:parties> [currently] hold|own|have",
            "<address+:other>",
            "<address:whose>",
        ],
        harmless: "wallet address account c p x chain avax usdc sent send moved move never showed \
            show arrived core everything stake staked locked balance three fund hold own include \
            including where total",
        build: |mut roles| {
            if roles.has("_valued") {
                let hint =
                    "Ask \"What is in my portfolio?\", and then as in \"What are 320 AVAX worth?\"";
                return Err(Lack::refusal(
                    "holdings can be listed here, and not added up in dollars",
                    hint,
                ));
            }
            // Beside an address, "my" only says whose that is.
            if roles.all("address").len() > 1 && roles.one("address") == Some(MY_WALLET) {
                let mut arguments = roles.arguments(&["address", "tokens"]);
                arguments.insert("address".into(), roles.all("address").split_off(1).into());
                return Ok(vec![arguments]);
            }
            roles.default_to("address", MY_WALLET);
            Ok(vec![roles.arguments(&["address", "tokens"])])
        },
        ..Forms::NONE
    };
}

/// The answer so far.
#[derive(Default)]
struct Report {
    /// All the AVAX, in wei.
    total: U256,
    lines: Vec<String>,
    facts: Vec<Fact>,
    gaps: Gaps,
}

impl ReadTool for Portfolio {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (mut args, context) = permit.open();
        let network = context.network();
        if args.address.len() > MAX_ADDRESSES || args.tokens.len() > MAX_TOKENS {
            let message = format!(
                "a portfolio takes at most {MAX_ADDRESSES} addresses and {MAX_TOKENS} tokens"
            );
            return Err(Problem::input("too-large", message, "Split it into several calls."));
        }
        if args.address.is_empty() {
            args.address.push(Account::mine());
        }
        let (mut holders, mut keys) = (Vec::new(), Vec::new());
        for account in &args.address {
            for location in context.locate(account)? {
                match location {
                    Location::Evm(address) if !holders.contains(&address) => holders.push(address),
                    Location::Evm(_) => {}
                    Location::Avax(address) => keys.push(address),
                }
            }
        }
        let tokens =
            args.tokens.iter().map(|it| network.asset_id(it)).collect::<Result<Vec<AssetId>>>()?;
        let gave_c_key = keys.iter().any(|it| it.chain == Chain::C);
        if !keys.is_empty() {
            keys = context.node().own_addresses(&keys, Chain::P).await?;
        }
        let (on_evm, on_primary) = join!(
            evm::read(context.evm(), &holders, &tokens),
            primary::read(context.node(), &keys)
        );

        let mut report = Report::default();
        match on_evm {
            Some(read) => report.evm(read, network),
            None => report.gaps.note("the C-Chain's balances: give the 0x address too"),
        }
        match on_primary {
            Some(read) => report.primary(read, network, gave_c_key),
            None if network.node_endpoint().is_none() => {}
            None => report.gaps.note(
                "the P- and X-Chains, stake, and funds that await an import. Give the P-Chain \
                 address too: it cannot be derived from a 0x address.",
            ),
        }
        let (total, name, complete) = (Wei(report.total), network.name(), report.gaps.is_empty());
        let mut totals = vec![Fact::new("portfolio", "complete", complete).on(name)];
        if network.symbol() == "AVAX" || !keys.is_empty() {
            totals.insert(0, Fact::new("portfolio", "total", total).unit("AVAX").on(name));
            let partial = if complete { "" } else { ", as far as could be seen" };
            report.lines.insert(0, format!("{total} AVAX in all on {name}{partial}."));
        }
        Ok(Output::new(report.lines.join("\n"))
            .facts(totals)
            .facts(report.facts)
            .gaps(report.gaps.finish()?))
    }
}
