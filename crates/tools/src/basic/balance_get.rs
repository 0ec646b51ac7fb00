//! How much of one asset does an address hold?

use avalanche_ai_gate::{Account, Context, Fill, Missing, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Address, AssetId, AvaxAddress, Chain, Fact, Problem, Result};
use avalanche_ai_words::{Kind, Words};
use futures::future::join;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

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
        &[
            "balance",
            "hold",
            "much * have",
            "much * has",
            "much * in",
            "much * on",
            "many * have",
            "<account>",
            "<account> have <symbol>",
        ],
    );

    fn fill(words: &Words) -> Fill {
        let is_token = |it: &&avalanche_ai_words::Value| {
            it.follows(&["token", "much", "much of", "many"])
                || it.precedes(&["does", "do", "tokens"])
        };
        // "Does it have any USDC?" asks for a balance, and "…any USDC approvals?" does not.
        let is_possession = words.has("have <symbol>")
            && words
                .of(Kind::Symbol)
                .any(|it| it.after.is_empty() || it.precedes(&["on", "in", "left"]));
        // An address alone asks for its balance, but one inside another question does not.
        if words.text().split_whitespace().count() > 3
            && !is_possession
            && !words.has_any(&["balance", "hold", "much", "many"])
        {
            return Ok(Vec::new());
        }
        let mut tokens = words.symbols();
        tokens.retain(|symbol| !["wei", "gwei", "navax"].contains(&&*symbol.to_lowercase()));
        let mut holders = [words.accounts(), words.avax_addresses()].concat();
        if holders.len() > 1 {
            tokens.extend(words.of(Kind::Account).filter(is_token).map(|it| it.text.as_str()));
            holders.retain(|holder| !tokens.contains(holder));
        }
        if holders.is_empty() {
            return Err(Missing("an address or a contact's name"));
        }
        let block = BlockNumber::in_words(words)?;
        let tokens: Vec<_> =
            if tokens.is_empty() { vec![None] } else { tokens.into_iter().map(Some).collect() };
        let named = ["C", "P", "X"].into_iter().filter(|it| words.has(&format!("{it} chain")));
        let chain = if let [only] = named.collect::<Vec<_>>()[..] { Some(only) } else { None };
        let calls = holders.iter().flat_map(|address| {
            tokens
                .iter()
                .map(move |token| json!({"address": address, "token": token, "block": block, "chain": chain}))
        });
        Ok(calls.collect())
    }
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
