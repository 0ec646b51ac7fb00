//! Ways from one asset to another: what they pay, and the call that takes them.

use std::cmp::Reverse;

use alloy_sol_types::{SolCall, sol};
use avalanche_ai_chain::{
    CallRequest, ChainError, Evm,
    interfaces::{Multicall, TimedMulticall},
};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, AssetId, AssetInfo, Bytes, Decimal, Problem, Result, U256};
use futures::{future::try_join_all, try_join};
use num_rational::BigRational;

use super::{
    exchange::{Exchange, Market, Pool, Style},
    figures::{exact, over, percent, rest},
};
use crate::basic::amount_in_words;

sol! {
    function getAmountsOut(uint256 amount, address[] path) returns (uint256[]);
    function swapExactETHForTokensSupportingFeeOnTransferTokens(uint256 least, address[] path, address to, uint256 deadline);
    function swapExactAVAXForTokensSupportingFeeOnTransferTokens(uint256 least, address[] path, address to, uint256 deadline);
    function swapExactTokensForETHSupportingFeeOnTransferTokens(uint256 amount, uint256 least, address[] path, address to, uint256 deadline);
    function swapExactTokensForAVAXSupportingFeeOnTransferTokens(uint256 amount, uint256 least, address[] path, address to, uint256 deadline);
    function swapExactTokensForTokensSupportingFeeOnTransferTokens(uint256 amount, uint256 least, address[] path, address to, uint256 deadline);

    function quoteExactInput(bytes path, uint256 amount) returns (uint256 paid, uint256[] rootsAfter);
    function unwrapWETH9(uint256 least, address to);
    function refundETH();

    interface SwapRouter {
        struct Order { bytes path; address to; uint256 deadline; uint256 amount; uint256 least; }
        function exactInput(Order order);
    }

    interface SwapRouter02 {
        struct Order { bytes path; address to; uint256 amount; uint256 least; }
        function exactInput(Order order);
    }
}

/// One or two pools of one exchange.
#[derive(Clone, Debug)]
pub(crate) struct Route {
    pub(super) exchange: Exchange,
    pub(super) pools: Vec<Pool>,
    sell: AssetId,
    buy: AssetId,
}

/// What a route pays for an amount, by its exchange's own reckoning.
#[derive(Clone, Debug)]
pub(crate) struct Quote {
    pub(crate) route: Route,
    pub(crate) sold: U256,
    pub(crate) bought: U256,
}

/// What binds a swap.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub(super) trader: Address,
    pub(super) amount: U256,
    pub(super) least: U256,
    pub(super) deadline: U256,
}

impl Market {
    /// Every route that can take `amount`, directly or through the wrapped coin, the best first.
    /// There is at least one.
    pub(crate) async fn quotes(
        &self,
        sell: &AssetInfo,
        buy: &AssetInfo,
        amount: U256,
    ) -> Result<Vec<Quote>> {
        let found = self.exchanges.iter().map(|it| self.routes(it, sell.id, buy.id));
        let routes = try_join_all(found.collect::<Vec<_>>()).await?.concat();
        let pair = format!("{} for {}", sell.symbol, buy.symbol);
        if routes.is_empty() {
            return Err(self.no_pool(&pair));
        }
        let liquid = routes.into_iter().filter(|it| it.pools.iter().all(|pool| pool.is_liquid));
        let asked: Vec<_> = liquid.map(|route| route.quote(&self.evm, amount)).collect();
        if asked.is_empty() {
            let message = format!("the pools that trade {pair} have no liquidity");
            return Err(Problem::failed("no-liquidity", message, "See them with pool_state."));
        }
        let mut quotes: Vec<Quote> = try_join_all(asked).await?.into_iter().flatten().collect();
        quotes.sort_by_key(|it| (Reverse(it.bought), it.route.pools.len()));
        let amount = amount_in_words(sell, amount);
        match quotes.first() {
            None => {
                let message = format!("the pools that trade {pair} cannot take {amount}");
                Err(Problem::failed("too-little-liquidity", message, "Sell less."))
            }
            Some(best) if best.bought.is_zero() => {
                let message = format!("{amount} is too little to buy any {}", buy.symbol);
                Err(Problem::input("bad-amount", message, "Amounts are in whole units."))
            }
            Some(_) => Ok(quotes),
        }
    }

    async fn routes(&self, exchange: &Exchange, sell: AssetId, buy: AssetId) -> Result<Vec<Route>> {
        let (a, b) = self.tokens(sell, buy)?;
        let pools = |a, b| exchange.pools(&self.evm, a, b);
        let halves = async {
            match self.wrapped.filter(|it| ![a, b].contains(it)) {
                Some(wrapped) => try_join!(pools(a, wrapped), pools(wrapped, b)),
                None => Ok(Default::default()),
            }
        };
        let (direct, (firsts, seconds)) = try_join!(pools(a, b), halves)?;
        let through =
            firsts.iter().flat_map(|it| seconds.iter().map(|then| vec![it.clone(), then.clone()]));
        let paths = direct.into_iter().map(|pool| vec![pool]).chain(through);
        Ok(paths.map(|pools| Route { exchange: exchange.clone(), pools, sell, buy }).collect())
    }
}

impl Quote {
    /// By how many percent the trade's own size worsens its price. Fees are not part of it.
    pub(crate) fn impact(&self) -> Decimal {
        let rate = |pool: &Pool| &pool.price * rest(exact(U256::from(pool.fee), 6));
        let ideal =
            self.route.pools.iter().map(rate).product::<BigRational>() * exact(self.sold, 0);
        percent(&rest(over(exact(self.bought, 0), ideal)))
    }
}

impl Route {
    /// `uniswap-v3 (0.05% fee)`, or `lfj-v1 through the wrapped coin (0.3% and 0.3% fees)`.
    pub(crate) fn in_words(&self) -> String {
        let fees: Vec<_> = self.pools.iter().map(|it| format!("{}%", it.fee_percent())).collect();
        let (name, all) = (&self.exchange.name, fees.join(" and "));
        match fees.len() {
            1 => format!("{name} ({all} fee)"),
            _ => format!("{name} through the wrapped coin ({all} fees)"),
        }
    }

    /// Whether its router counts what arrives, and so works with a token that taxes transfers.
    pub(crate) fn allows_for_tax(&self) -> bool {
        matches!(self.exchange.style, Style::V2 { .. })
    }

    /// The way back through the same pools.
    pub(crate) fn reversed(&self) -> Self {
        let back = |it: &Pool| Pool {
            sell: it.buy,
            buy: it.sell,
            price: over(exact(U256::ONE, 0), it.price.clone()),
            ..it.clone()
        };
        let pools = self.pools.iter().rev().map(back).collect();
        Self { exchange: self.exchange.clone(), pools, sell: self.buy, buy: self.sell }
    }

    pub(crate) fn pool_addresses(&self) -> impl Iterator<Item = Address> {
        self.pools.iter().map(|pool| pool.address)
    }

    pub(super) fn assets(&self) -> (AssetId, AssetId) {
        (self.sell, self.buy)
    }

    async fn quote(self, evm: &Evm, sold: U256) -> Result<Option<Quote>> {
        let (contract, data) = self.question(sold);
        match evm.call_raw(&CallRequest::new(contract, data)).await {
            Ok(answer) => {
                Ok(self.answer(&answer).map(|bought| Quote { route: self, sold, bought }))
            }
            Err(ChainError::Reverted { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// The contract and calldata that ask what `amount` buys.
    pub(super) fn question(&self, amount: U256) -> (Address, Bytes) {
        match self.exchange.style {
            Style::V2 { .. } => {
                (self.exchange.router, encoded(getAmountsOutCall { amount, path: self.path() }))
            }
            Style::V3 { quoter, .. } => {
                (quoter, encoded(quoteExactInputCall { path: self.packed_path(), amount }))
            }
        }
    }

    /// The amount in the answer to a [`question`](Self::question), if all of the input is used.
    pub(super) fn answer(&self, data: &[u8]) -> Option<U256> {
        if self.allows_for_tax() {
            return getAmountsOutCall::abi_decode_returns(data).ok()?.pop();
        }
        let answer = quoteExactInputCall::abi_decode_returns(data).ok()?;
        // A V3 pool that runs dry does not fail: it stops at the end of its range of prices.
        let in_range = |root: &U256| (34..160).contains(&root.bit_len());
        answer.rootsAfter.iter().all(in_range).then_some(answer.paid)
    }

    /// The swap itself. A token must be approved for the router first.
    pub(super) fn call(&self, terms: Terms) -> Call {
        let data = match self.exchange.style {
            Style::V2 { says_avax, .. } => self.v2_data(terms, says_avax),
            Style::V3 { router02, .. } => self.v3_data(terms, router02),
        };
        let value = if self.sell == AssetId::Native { terms.amount } else { U256::ZERO };
        Call { from: terms.trader, to: Some(self.exchange.router), value, data }
    }

    /// These forms hold the minimum against what really arrives, and serve plain tokens too.
    fn v2_data(&self, Terms { trader, amount, least, deadline }: Terms, says_avax: bool) -> Bytes {
        let coin = (least, self.path(), trader, deadline);
        let token = (amount, least, self.path(), trader, deadline);
        match (self.sell, self.buy, says_avax) {
            (AssetId::Native, _, false) => {
                encoded(swapExactETHForTokensSupportingFeeOnTransferTokensCall::new(coin))
            }
            (AssetId::Native, _, true) => {
                encoded(swapExactAVAXForTokensSupportingFeeOnTransferTokensCall::new(coin))
            }
            (_, AssetId::Native, false) => {
                encoded(swapExactTokensForETHSupportingFeeOnTransferTokensCall::new(token))
            }
            (_, AssetId::Native, true) => {
                encoded(swapExactTokensForAVAXSupportingFeeOnTransferTokensCall::new(token))
            }
            _ => encoded(swapExactTokensForTokensSupportingFeeOnTransferTokensCall::new(token)),
        }
    }

    fn v3_data(&self, Terms { trader, amount, least, deadline }: Terms, router02: bool) -> Bytes {
        let (path, unwraps) = (self.packed_path(), self.buy == AssetId::Native);
        let to = if unwraps { self.exchange.router } else { trader };
        let swap = if router02 {
            let order = SwapRouter02::Order { path, to, amount, least };
            encoded(SwapRouter02::exactInputCall { order })
        } else {
            let order = SwapRouter::Order { path, to, deadline, amount, least };
            encoded(SwapRouter::exactInputCall { order })
        };
        let unwrap = unwraps.then(|| encoded(unwrapWETH9Call { least, to: trader }));
        // Coins that a pool did not take would stay in the router, for anybody to collect.
        let refund = (self.sell == AssetId::Native).then(|| encoded(refundETHCall {}));
        let calls = [swap].into_iter().chain(unwrap).chain(refund).collect();
        if router02 {
            encoded(TimedMulticall::multicallCall { deadline, calls })
        } else {
            encoded(Multicall::multicallCall { calls })
        }
    }

    fn path(&self) -> Vec<Address> {
        let start = self.pools.first().map(|pool| pool.sell);
        start.into_iter().chain(self.pools.iter().map(|pool| pool.buy)).collect()
    }

    /// Tokens, with a three-byte fee between each two.
    fn packed_path(&self) -> Bytes {
        let start = self.pools.first().into_iter().flat_map(|pool| pool.sell.into_array());
        let hop = |it: &Pool| it.fee.to_be_bytes().into_iter().skip(1).chain(it.buy.into_array());
        start.chain(self.pools.iter().flat_map(hop)).collect()
    }
}

fn encoded(call: impl SolCall) -> Bytes {
    call.abi_encode().into()
}
