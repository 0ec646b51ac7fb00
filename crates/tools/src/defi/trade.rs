//! The arguments that `swap_quote` and `swap` share.

use avalanche_ai_gate::Context;
use avalanche_ai_types::{AssetInfo, Decimal, Problem, Result, U256};
use futures::{TryFutureExt, try_join};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{exchange::Market, route::Quote};
use crate::amount::{Amount, Fixed, Payer};

/// Slippage is worked out in millionths of a percent.
const SLIPPAGE_PLACES: u8 = 6;
const ALL: u64 = 100_000_000;
const DEFAULT_SLIPPAGE: u64 = ALL / 200;
const MAX_SLIPPAGE: u64 = ALL / 2;

#[derive(Deserialize, JsonSchema)]
pub(super) struct TradeArgs {
    /// What to sell: AVAX, a listed symbol or a token's address.
    pub(super) sell: String,
    /// What to buy, likewise.
    buy: String,
    /// How much to sell: whole units such as 1.5, `all`, a share of the balance such as 50%, or dollars
    /// such as $50.
    pub(super) amount: Amount,
    /// By how many percent the output may fall short. Default: 0.5.
    pub(super) slippage: Option<String>,
    /// Only this listed exchange, such as pangolin. Default: all.
    exchange: Option<String>,
}

/// A trade, quoted.
pub(super) struct Trade {
    pub(super) sell: AssetInfo,
    pub(super) buy: AssetInfo,
    pub(super) slippage: Slippage,
    pub(super) best: Quote,
    /// The worse routes, in order.
    pub(super) others: Vec<Quote>,
    pub(super) gaps: Vec<String>,
    /// How the amount was worked out, unless it was given as a number.
    pub(super) note: Option<String>,
}

impl TradeArgs {
    pub(super) async fn quote(&self, context: &Context, payer: Option<Payer>) -> Result<Trade> {
        let slippage = Slippage::parse(self.slippage.as_deref())?;
        self.amount.check()?;
        let (sell, buy, market) =
            pair(context, &self.sell, &self.buy, self.exchange.as_deref()).await?;
        let Fixed { units, note } = self.amount.fix(context, &sell, payer).await?;
        let mut quotes = market.quotes(&sell, &buy, units).await?.into_iter();
        let best = quotes.next().ok_or_else(|| Problem::internal("a trade has no quote"))?;
        Ok(Trade { sell, buy, slippage, best, others: quotes.collect(), gaps: market.gaps, note })
    }
}

/// Two assets by name, and the exchanges that may trade them.
pub(super) async fn pair(
    context: &Context,
    a: &str,
    b: &str,
    exchange: Option<&str>,
) -> Result<(AssetInfo, AssetInfo, Market)> {
    let (evm, network) = (context.evm(), context.network());
    let (a, b) = (network.asset_id(a)?, network.asset_id(b)?);
    let (a, b, market) =
        try_join!(evm.asset(a).err_into(), evm.asset(b).err_into(), Market::open(evm, exchange))?;
    market.tokens(a.id, b.id)?;
    Ok((a, b, market))
}

/// How far an output may fall short of the expected one.
#[derive(Clone, Copy)]
pub(super) struct Slippage(u64);

impl Slippage {
    fn parse(percent: Option<&str>) -> Result<Self> {
        let Some(percent) = percent else { return Ok(Self(DEFAULT_SLIPPAGE)) };
        let read = || percent.trim().trim_end_matches('%').parse::<Decimal>();
        let percent = read().map_err(|problem| problem.at("slippage"))?;
        let parts = percent.truncate(SLIPPAGE_PLACES).to_units(SLIPPAGE_PLACES)?.saturating_to();
        if parts > MAX_SLIPPAGE {
            let message = format!("a slippage of {percent}% is over {}%", Self::MAX.percent());
            return Err(Problem::input("bad-slippage", message, "It is in percent, such as 0.5."));
        }
        Ok(Self(parts))
    }

    /// The widest that is accepted, also by way of a minimum output.
    pub(super) const MAX: Self = Self(MAX_SLIPPAGE);

    pub(super) fn percent(self) -> Decimal {
        Decimal::from_units(U256::from(self.0), SLIPPAGE_PLACES)
    }

    /// The least that may arrive in place of `expected`. It is rounded up, never to the trader's loss.
    pub(super) fn least(self, expected: U256) -> U256 {
        let ((whole, part), slip) = (expected.div_rem(U256::from(ALL)), U256::from(self.0));
        expected - (whole * slip + part * slip / U256::from(ALL))
    }
}

/// How an objective names an exchange.
pub(super) const EXCHANGES: &[&str] = &[
    "[on|via|through|using|from|with] uniswap [v3] => exchange+=uniswap",
    "[on|via|through|using|from|with] pangolin [v2] => exchange+=pangolin",
    "[on|via|through|using|from|with] (lfj|trader joe|traderjoe) => exchange+=lfj",
    "[on|via|through|using|from|with] pharaoh => exchange+=pharaoh",
    "[on|via|through|using|from|with] sushi|sushiswap => exchange+=sushi",
];

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn rounding_never_widens_slippage(expected: u128, parts in 0..=MAX_SLIPPAGE) {
            let expected = U256::from(expected);
            let exact = (expected * U256::from(ALL - parts)).div_ceil(U256::from(ALL));
            assert_eq!(Slippage(parts).least(expected), exact);
        }
    }
}
