//! `pool_state`: what pools hold, and the price that follows.

use std::cmp::Reverse;

use alloy_sol_types::sol;
use avalanche_ai_chain::Evm;
use avalanche_ai_gate::{Account, Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Address, AssetId, AssetInfo, Fact, Problem, Result, U256, text::count};
use avalanche_ai_words::grammar::{Forms, need};
use futures::{future::try_join_all, try_join};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    exchange::{Exchange, Market, Pool},
    figures::{exact, price},
    trade::pair,
};
use crate::basic::amount_in_words;

sol! {
    function token0() returns (address);
    function token1() returns (address);
}

pub(super) struct PoolState;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Two symbols or addresses, as in AVAX/USDC. One alone is paired with the coin.
    pair: Option<String>,
    /// In place of pair: the address of one pool, or of a token.
    address: Option<Account>,
    /// Only this listed exchange, such as pangolin. Default: all.
    exchange: Option<String>,
}

impl Tool for PoolState {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "pool_state",
        "What do the listed exchanges' pools of a pair hold, and at what price and fee?",
    );

    const FORMS: Forms = Forms {
        says: "[the pools of {pair}][the pool {address}][ on {exchange}]",
        example: "How deep is the AVAX/USDC pool?",
        asks: &["!pool|liquidity|reserves|tvl|depth", "how deep", "<symbol> pair"],
        roles: &[
            "pool [at] <address:address>",
            "<address:address> pool",
            "<_token+:asset>",
            "<address:other>",
        ],
        common: super::trade::EXCHANGES,
        harmless: "price fee pair hold locked deep dex exchange big size state deepest biggest \
            largest best charge total where token",
        needs: &[need("_token|address", "Which pair, such as AVAX/USDC, or which pool?")],
        build: |mut roles| {
            match roles.all("_token")[..] {
                [] => {}
                [only] if only.starts_with("0x") => roles.set("address", only.to_owned()),
                ref tokens => roles.set("pair", tokens.join("/")),
            }
            Ok(roles.each())
        },
    };
}

/// A pool with its balances.
struct Holding<'a> {
    exchange: &'a str,
    pool: Pool,
    base: U256,
    quote: U256,
}

impl ReadTool for PoolState {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (base, quote, only) = subject(&context, &args).await?;
        let (base, quote, market) = pair(&context, &base, &quote, args.exchange.as_deref()).await?;
        let found = market.exchanges.iter().map(|it| holdings(&market, it, base.id, quote.id));
        let found = try_join_all(found.collect::<Vec<_>>()).await?;
        let mut pools: Vec<_> = found.into_iter().flatten().collect();
        pools.retain(|it| only.is_none_or(|only| only == it.pool.address));
        pools.sort_by_key(|it| (!it.pool.is_liquid, Reverse(it.quote)));
        let name = format!("{}/{}", base.symbol, quote.symbol);
        if pools.is_empty() {
            return Err(only.map_or_else(
                || market.no_pool(&name),
                |pool| {
                    let message = format!(
                        "{pool} says that it trades {name}, but no listed exchange made it"
                    );
                    Problem::input(
                        "unknown-pool",
                        message,
                        "It may be a fake. If not, list its exchange.",
                    )
                },
            ));
        }
        let (lines, facts): (Vec<_>, Vec<_>) =
            pools.iter().map(|it| it.describe(&base, &quote)).unzip();
        let summary = format!("{name} has {}:\n{}", count(pools.len(), "pool"), lines.join("\n"));
        let gaps = market.gaps.iter().filter(|_| only.is_none()).cloned();
        Ok(Output::new(summary).facts(facts.concat()).gaps(gaps))
    }
}

/// The two tokens in question, and the one pool if only one is.
async fn subject(context: &Context, args: &Args) -> Result<(String, String, Option<Address>)> {
    let coin = context.network().symbol().to_owned();
    match (&args.pair, &args.address) {
        (Some(pair), None) => {
            let (base, quote) = pair.split_once(['/', ',']).unwrap_or((pair, &coin));
            Ok((base.to_owned(), quote.to_owned(), None))
        }
        (None, Some(account)) => {
            let address = context.contract(account)?;
            Ok(match pool_tokens(context.evm(), address).await? {
                Some((base, quote)) => (base.to_string(), quote.to_string(), Some(address)),
                None => (address.to_string(), coin, None),
            })
        }
        _ => Err(Problem::input(
            "bad-argument",
            "pool_state takes either pair or address",
            "Give one, as in pair=AVAX/USDC.",
        )),
    }
}

/// The tokens that a contract says it trades, if it has a pool's interface.
pub(crate) async fn pool_tokens(evm: &Evm, pool: Address) -> Result<Option<(Address, Address)>> {
    let (first, second) =
        try_join!(evm.try_call(pool, token0Call {}), evm.try_call(pool, token1Call {}))?;
    Ok(first.zip(second))
}

async fn holdings<'a>(
    market: &Market,
    exchange: &'a Exchange,
    base: AssetId,
    quote: AssetId,
) -> Result<Vec<Holding<'a>>> {
    let (evm, (base, quote)) = (&market.evm, market.tokens(base, quote)?);
    let held = exchange.pools(evm, base, quote).await?.into_iter().map(|pool| async move {
        let balance = |token| evm.asset_balance(AssetId::Token(token), pool.address);
        let (base, quote) = try_join!(balance(base), balance(quote))?;
        Ok(Holding { exchange: &exchange.name, pool, base, quote })
    });
    try_join_all(held).await
}

impl Holding<'_> {
    fn describe(&self, base: &AssetInfo, quote: &AssetInfo) -> (String, Vec<Fact>) {
        let (address, fee) = (self.pool.address, self.pool.fee_percent());
        let mut facts = vec![
            Fact::new(address, "exchange", self.exchange),
            Fact::new(address, "fee", fee).unit("%"),
            Fact::new(address, "reserve", base.whole(self.base)).unit(&base.symbol),
            Fact::new(address, "reserve", quote.whole(self.quote)).unit(&quote.symbol),
        ];
        let state = if self.pool.is_liquid {
            let scale = exact(U256::ONE, quote.decimals) / exact(U256::ONE, base.decimals);
            let price = price(&(&self.pool.price * scale));
            facts.push(Fact::new(address, "price", price).unit(&quote.symbol));
            format!("1 {} is {price} {}", base.symbol, quote.symbol)
        } else {
            "it has no liquidity to trade against, so no price".to_owned()
        };
        let line = format!(
            "- {} ({fee}% fee), {address}, holds {} and {}; {state}.",
            self.exchange,
            amount_in_words(base, self.base),
            amount_in_words(quote, self.quote),
        );
        (line, facts)
    }
}
