//! How much of one asset does an address hold?

use avalanche_ai_chain::COIN_UNITS;
use avalanche_ai_gate::{Account, Context, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Address, AssetId, AvaxAddress, Chain, Fact, Problem, Result};
use avalanche_ai_words::grammar::{Forms, Lack};
use futures::future::join;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{BlockNumber, amount_in_words};
use crate::primary::{Holdings, at_height, avax};

pub(super) struct BalanceGet;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Whose balance: an address, a contact's name or "my wallet".
    address: Account,
    /// A listed symbol or an ERC-20 token's address. Default: the network's coin.
    token: Option<String>,
    /// A block number. Default: the latest.
    block: Option<BlockNumber>,
    /// The chain. Default: the one that the address names.
    chain: Option<Side>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
enum Side {
    C,
    P,
    X,
}

impl Tool for BalanceGet {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "balance_get",
        "How much of the coin, or of one ERC-20 token, does an address hold? Also AVAX on the P- or X-Chain.",
    );

    const FORMS: Forms = Forms {
        says: "the [{chain}-Chain ][{token} ]balance of {address}[ at block {block}]",
        example: "How much USDC do I have?",
        asks: &[
            "much|many <symbol> * on|in [my|our] c|p|x chain",
            "balance|bal|hold",
            "much|many * have|has|got|hold|own|left|sitting",
            "how much|many [of] <asset> [is|are] [there] in|on|at <party>",
            "how much is in|on|at <party>",
            "have|has|got|own [any] <symbol>",
            "have|has enough",
            "<other>",
            "have|has|got (at least|more than|over) <_needed,token:money>",
            "any <symbol> on|in <account>",
            "anything * on|in [my|our] c|p|x chain",
            "anything left in|on <account>",
            "!<address+:account> [is] running low|out",
        ],
        roles: &[
            "<:today>",
            "token <token+:address>",
            "much|many [of] <token+:address> does|do|did|is|tokens",
            "<token+:address> balance|tokens of|does|for",
            "at|in|on|of block [number] <block:block>",
            "<_when:range>",
            "(p chain|pchain) => chain=P",
            "(x chain|xchain) => chain=X",
            "(c chain|cchain) => chain=C",
            "to send|pay|cover [<:other>] <:quantity> [to <:other>]",
            "to send|pay|cover [<:other>] <_needed,token:money> [to <:other>]",
            "to send|pay <:other>",
            "do|did <address+:me> have|hold|own",
            "balance of|for|in|on <address+:parties>",
            "does|did|has <address+:parties> [still|currently|now] have|hold|own|got",
            "<address+:other>",
            "<token+:symbol>",
            "<address:party> balance",
            "<address:whose>",
            "in|on|by <address:party>",
            "for <:quantity>",
        ],
        harmless: "wallet account address token coin native fund money available remaining sit \
            stand faucet work total left enough gas compare",
        build: |mut roles| {
            if crate::history::has_range(&roles) {
                let hint = "Ask \"Which block was current at …?\", and then for the balance at that block.";
                return Err(Lack::refusal("a past balance needs a block number", hint));
            }
            roles.default_to("address", MY_WALLET);
            let mut calls = roles.each();
            // Every balance is also given in base units.
            let is_unit = |it: &serde_json::Value| COIN_UNITS.iter().any(|unit| it == unit);
            calls.iter_mut().for_each(|call| call.retain(|_, value| !is_unit(value)));
            Ok(calls)
        },
        ..Forms::NONE
    };
}

impl ReadTool for BalanceGet {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let on = |chain| context.avax_address(&args.address).map(|it| it.on(chain));
        let holder = match (args.chain, context.contract(&args.address)) {
            (Some(Side::P), _) => on(Chain::P)?,
            (Some(Side::X), _) => on(Chain::X)?,
            (Some(Side::C), holder) | (None, holder @ Ok(_)) => {
                return on_evm(holder?, &args, &context).await;
            }
            (None, Err(problem)) => {
                let holder = context.avax_address(&args.address).ok();
                holder.filter(|it| it.chain != Chain::C).ok_or(problem)?
            }
        };
        on_primary(holder, &args, &context).await
    }
}

async fn on_primary(holder: AvaxAddress, args: &Args, context: &Context) -> Result<Output> {
    let (node, chain, network) = (context.node(), holder.chain, context.network().name());
    if args.block.is_some()
        || args.token.as_ref().is_some_and(|it| !it.eq_ignore_ascii_case("AVAX"))
    {
        return Err(Problem::input(
            "bad-argument",
            format!("on the {chain}-Chain, only the present balance of AVAX can be read"),
            "Leave out token and block. portfolio lists its other assets.",
        ));
    }
    let keys = node.own_addresses(&[holder], chain).await?;
    let (held, height) = join(Holdings::read(node, chain, None, &keys), node.height(chain)).await;
    let (held, height) = (held?, height?);
    let facts = [vec![avax(holder, "balance", held.total())], held.facts(&holder.to_string())];
    let summary = format!(
        "{holder} holds {} on the {chain}-Chain of {network} at height {height}. That leaves out \
         stake and funds that await an import, which portfolio shows.",
        held.in_words()
    );
    Ok(Output::new(summary)
        .facts(at_height(facts.concat(), height))
        .with("address", holder)
        .with("balance", held.total().to_string())
        .with("base_units", held.total())
        .gaps(held.gaps))
}

async fn on_evm(holder: Address, args: &Args, context: &Context) -> Result<Output> {
    let id = args
        .token
        .as_deref()
        .map_or(Ok(AssetId::Native), |token| context.network().asset_id(token))?;
    let evm = args.block.unwrap_or_default().view(context.evm()).await?;
    let (asset, units) = join(evm.asset(id), evm.asset_balance(id, holder)).await;
    let (asset, units, block) = (asset?, units?, evm.pin().await?);

    let mut facts = vec![Fact::new(holder, "balance", asset.whole(units)).unit(&asset.symbol)];
    if let AssetId::Token(token) = id {
        facts.push(Fact::new(holder, "balance_in_base_units", units));
        facts.push(Fact::new(token, "decimals", asset.decimals));
    }
    let (amount, network) = (amount_in_words(&asset, units), context.network().name());
    Ok(Output::new(format!("{holder} holds {amount} on {network} at block {block}."))
        .facts(facts.into_iter().map(|fact| fact.at_block(block)))
        .with("address", holder.to_string())
        .with("balance", asset.whole(units))
        .with("base_units", units.to_string())
        .with("asset", asset))
}
