//! How much of one asset does an address hold?

use avalanche_ai_gate::{Account, Context, Fill, Missing, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Address, AssetId, Fact, Result};
use avalanche_ai_words::{Kind, Words};
use futures::future::join;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{BlockNumber, amount_in_words};

pub(super) struct BalanceGet;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Whose balance: an address, a contact's name or "my wallet".
    address: Account,
    /// A listed symbol or an ERC-20 token's address. Default: the network's coin.
    token: Option<String>,
    /// A block number. Default: the latest.
    block: Option<BlockNumber>,
}

impl Tool for BalanceGet {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "balance_get",
        "How much of the coin, or of one ERC-20 token, does an address hold?",
        &[
            "balance",
            "hold",
            "much * have",
            "much * has",
            "much * in",
            "much * on",
            "many * have",
            "<account>",
        ],
    );

    fn fill(words: &Words) -> Fill {
        let is_token = |it: &&avalanche_ai_words::Value| {
            it.follows(&["token", "much", "much of", "many"])
                || it.precedes(&["does", "do", "tokens"])
        };
        // An address alone asks for its balance, but one inside another question does not.
        if words.text().split_whitespace().count() > 3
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
        let calls = holders.iter().flat_map(|address| {
            tokens
                .iter()
                .map(move |token| json!({"address": address, "token": token, "block": block}))
        });
        Ok(calls.collect())
    }
}

impl ReadTool for BalanceGet {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        on_evm(context.contract(&args.address)?, &args, &context).await
    }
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
