//! The registry's exchanges and their pools.

use alloy_primitives::aliases::U24;
use alloy_sol_types::{SolCall, sol};
use avalanche_ai_chain::{Evm, Network, Registry};
use avalanche_ai_types::{
    Address, AssetId, Decimal, Problem, Result, U256,
    text::{quoted, suggest},
};
use futures::{future::try_join_all, try_join};
use num_rational::BigRational;

use super::figures::{exact, over};

sol! {
    function factory() returns (address);
    function WAVAX() returns (address);
    function getAmountOut(uint256 amountIn, uint256 reserveIn, uint256 reserveOut) returns (uint256);
    function getPair(address a, address b) returns (address);
    function getReserves() returns (uint256 first, uint256 second);
    function getPool(address a, address b, uint24 fee) returns (address);
    function slot0() returns (uint256 sqrtPriceX96);
    function liquidity() returns (uint256);
}

/// Fees are in millionths.
const MILLION: u32 = 1_000_000;
const V3_FEES: [u32; 4] = [100, 500, 3000, 10_000];

/// A V2 pool keeps 1,000 shares for good, so one that everybody has left still holds dust.
const V2_DUST: u64 = 2000 * 2000;

/// An exchange whose contracts are listed.
#[derive(Clone, Debug)]
pub(crate) struct Exchange {
    /// The start of its contracts' names, such as `pangolin-v2`.
    pub(super) name: String,
    pub(super) router: Address,
    pub(super) style: Style,
    factory: Address,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Style {
    V2 {
        fee: u32,
        /// Avalanche's own forks say `AVAX` in their functions' names, where Uniswap says `ETH`.
        says_avax: bool,
    },
    V3 {
        quoter: Address,
        /// Whether the router is SwapRouter02, which takes its deadline elsewhere than SwapRouter.
        router02: bool,
    },
}

/// A pool, as seen by somebody who sells one of its tokens for the other.
#[derive(Clone, Debug)]
pub(super) struct Pool {
    pub(super) address: Address,
    pub(super) sell: Address,
    pub(super) buy: Address,
    pub(super) fee: u32,
    /// The base units bought for one base unit sold, before the fee, by the smallest of trades.
    pub(super) price: BigRational,
    /// Whether it has liquidity at that price.
    pub(super) is_liquid: bool,
}

impl Pool {
    pub(super) fn fee_percent(&self) -> Decimal {
        Decimal::from_units(U256::from(self.fee), 4)
    }
}

/// The exchanges of one network.
pub(crate) struct Market {
    pub(super) evm: Evm,
    pub(super) exchanges: Vec<Exchange>,
    /// The wrapped coin, which stands for the coin in pools.
    pub(super) wrapped: Option<Address>,
    /// The listed exchanges that could not be asked.
    pub(crate) gaps: Vec<String>,
}

impl Market {
    /// Every listed exchange, or those whose name starts with `only`.
    pub(crate) async fn open(evm: &Evm, only: Option<&str>) -> Result<Self> {
        let (network, registry) = (evm.network(), evm.network().registry());
        let routers = routers(network, &registry, only)?;
        let found = routers.iter().map(|it| Exchange::read(evm, &registry, it));
        let found = try_join_all(found.collect::<Vec<_>>()).await?;
        let unread = routers.iter().zip(&found).filter(|(_, found)| found.is_none());
        let gaps = unread.map(|(Router { exchange, .. }, _)| {
            format!("{exchange}, which is not listed as a working V2- or V3-style exchange.")
        });
        Ok(Self {
            evm: evm.clone(),
            gaps: gaps.collect(),
            exchanges: found.into_iter().flatten().collect(),
            wrapped: registry.token(&format!("W{}", network.symbol())).map(|it| it.address),
        })
    }

    /// The tokens that stand for two different assets in pools.
    pub(super) fn tokens(&self, sell: AssetId, buy: AssetId) -> Result<(Address, Address)> {
        let (name, coin) = (self.evm.network().name(), self.evm.network().symbol());
        let token = |asset| match asset {
            AssetId::Token(token) => Ok(token),
            AssetId::Native => self.wrapped.ok_or_else(|| {
                let message = format!("pools hold {coin} as W{coin}, which {name} does not list");
                let hint = format!("List it under [networks.{name}.tokens.W{coin}].");
                Problem::input("unknown-token", message, hint)
            }),
        };
        match (token(sell)?, token(buy)?) {
            (a, b) if a != b => Ok((a, b)),
            _ if sell == buy => {
                Err(Problem::input("same-token", "both sides are one token", "Name two."))
            }
            _ => {
                let message = format!("{coin} and W{coin} trade one for one, with no pool");
                Err(Problem::input("same-token", message, "Use `wrap`."))
            }
        }
    }

    /// Says that no exchange has a pool for `pair`.
    pub(super) fn no_pool(&self, pair: &str) -> Problem {
        let names: Vec<_> = self.exchanges.iter().map(|it| &*it.name).collect();
        let asked = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        let unread: String = self.gaps.iter().map(|gap| format!(" Not asked: {gap}")).collect();
        Problem::failed(
            "no-pool",
            format!("no pool trades {pair} on {} (asked: {asked})", self.evm.network().name()),
            format!("Check the tokens, or list the exchange that trades them.{unread}"),
        )
    }
}

struct Router<'a> {
    exchange: &'a str,
    address: Address,
    is_02: bool,
}

fn routers<'a>(
    network: &Network,
    registry: &'a Registry,
    only: Option<&str>,
) -> Result<Vec<Router<'a>>> {
    let listed = registry.contracts().filter_map(|(name, address)| {
        let (exchange, version) = name.rsplit_once("-router")?;
        matches!(version, "" | "02").then_some(Router { exchange, address, is_02: version == "02" })
    });
    let (mut routers, name) = (listed.collect::<Vec<_>>(), network.name());
    if routers.is_empty() {
        let hint = if network.is_sandbox() {
            "Fork a network that has one: avalanche-ai sandbox reset --fork mainnet".to_owned()
        } else {
            format!("List its router as NAME-router under [networks.{name}.contracts].")
        };
        return Err(Problem::input("no-exchange", format!("{name} lists no exchange"), hint));
    }
    if let Some(only) = only {
        let known = suggest(only, routers.iter().map(|it| it.exchange));
        routers.retain(|it| it.exchange.starts_with(&only.trim().to_lowercase()));
        if routers.is_empty() {
            let message = format!("{} is not a listed exchange on {name}", quoted(only));
            return Err(Problem::input("unknown-exchange", message, known));
        }
    }
    Ok(routers)
}

impl Exchange {
    async fn read(evm: &Evm, registry: &Registry, listed: &Router<'_>) -> Result<Option<Self>> {
        let (name, router) = (listed.exchange.to_owned(), listed.address);
        // Against bottomless reserves, all that a trade loses is the fee.
        let (trade, deep) = (U256::from(MILLION), U256::from(u128::MAX));
        let (factory, wavax, after_fee) = try_join!(
            evm.try_call(router, factoryCall {}),
            evm.try_call(router, WAVAXCall {}),
            evm.try_call(router, getAmountOutCall::new((trade, deep, deep))),
        )?;
        let style = match (after_fee, registry.contract(&format!("{name}-quoter"))) {
            (Some(after_fee), _) => Some(Style::V2 {
                fee: (MILLION - 1).saturating_sub(after_fee.saturating_to()),
                says_avax: wavax.is_some(),
            }),
            (None, quoter) => quoter.map(|quoter| Style::V3 { quoter, router02: listed.is_02 }),
        };
        Ok(factory.zip(style).map(|(factory, style)| Self { name, router, style, factory }))
    }

    /// Its pools of two tokens.
    pub(super) async fn pools(&self, evm: &Evm, sell: Address, buy: Address) -> Result<Vec<Pool>> {
        let fees = match self.style {
            Style::V2 { fee, .. } => vec![fee],
            Style::V3 { .. } => V3_FEES.to_vec(),
        };
        let pools = fees.into_iter().map(|fee| self.pool(evm, sell, buy, fee));
        Ok(try_join_all(pools).await?.into_iter().flatten().collect())
    }

    async fn pool(&self, evm: &Evm, sell: Address, buy: Address, fee: u32) -> Result<Option<Pool>> {
        let address = match self.style {
            Style::V2 { .. } => evm.try_call(self.factory, getPairCall::new((sell, buy))).await?,
            Style::V3 { .. } => {
                let call = getPoolCall::new((sell, buy, U24::from(fee)));
                evm.try_call(self.factory, call).await?
            }
        };
        let Some(address) = address.filter(|it| !it.is_zero()) else { return Ok(None) };
        // A pool's first token is the one with the lower address.
        let (first, second, is_liquid) = match self.style {
            Style::V2 { .. } => {
                let getReservesReturn { first, second } =
                    evm.call(address, getReservesCall {}).await?;
                let is_liquid = first.saturating_mul(second) > U256::from(V2_DUST);
                (exact(first, 0), exact(second, 0), is_liquid)
            }
            Style::V3 { .. } => {
                let (root, liquidity) = try_join!(
                    evm.call(address, slot0Call {}),
                    evm.call(address, liquidityCall {})
                )?;
                (exact(U256::ONE << 192, 0), exact(root, 0).pow(2), !liquidity.is_zero())
            }
        };
        let price = if sell < buy { over(second, first) } else { over(first, second) };
        Ok(Some(Pool { address, sell, buy, fee, price, is_liquid }))
    }
}
