//! Assets that stand for the same thing: USDC and USDC.e, AVAX and WAVAX, BTC.b and WBTC.e.

use avalanche_ai_types::AssetId;

use super::{ListedToken, Network};

/// Coins of other chains, whose wrapped form has a `W` before their symbol.
const FOREIGN_COINS: [&str; 2] = ["btc", "eth"];

impl Network {
    /// What a symbol stands for, in lower case: `usdc` for USDC.e, `eth` for WETH.e. A bridge marks
    /// its tokens with an ending after a dot. A staked token such as sAVAX stands for itself,
    /// since it is not worth the same as the coin.
    pub fn underlying(&self, symbol: &str) -> String {
        let symbol = symbol.to_ascii_lowercase();
        let unbridged = symbol.split_once('.').map_or(&*symbol, |(name, _)| name);
        let is_coin =
            |it: &&str| FOREIGN_COINS.contains(it) || self.symbol().eq_ignore_ascii_case(it);
        unbridged.strip_prefix('w').filter(is_coin).unwrap_or(unbridged).to_owned()
    }

    /// The coin and the listed tokens that stand for the same thing as `asset`, without it.
    pub(crate) fn twins(&self, asset: AssetId) -> Vec<AssetId> {
        let registry = self.registry();
        let symbol = match asset {
            AssetId::Native => Some(self.symbol()),
            AssetId::Token(token) => registry.token_at(token).map(|it| &*it.symbol),
        };
        let Some(symbol) = symbol else { return Vec::new() };
        let tokens = self.listed_forms_of(symbol).into_iter().map(|it| AssetId::Token(it.address));
        let coin = self.underlying(symbol) == self.underlying(self.symbol());
        coin.then_some(AssetId::Native)
            .into_iter()
            .chain(tokens)
            .filter(|it| *it != asset)
            .collect()
    }

    /// The listed tokens that stand for the same thing as `symbol`, which need not be listed.
    pub(super) fn listed_forms_of(&self, symbol: &str) -> Vec<ListedToken> {
        let (registry, wanted) = (self.registry(), self.underlying(symbol));
        registry.tokens().filter(|it| self.underlying(&it.symbol) == wanted).cloned().collect()
    }
}
