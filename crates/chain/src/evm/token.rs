//! Tokens, which may say anything about themselves.

use alloy_sol_types::{SolCall, SolValue};
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Problem, U256,
    text::{one_line, shorten},
};
use futures::future::try_join;

use super::{Evm, Result};
use crate::{
    Network,
    interfaces::Erc20::{balanceOfCall, decimalsCall, nameCall, symbolCall},
    network::is_plain_name,
};

/// The longest self-given symbol that is used as a unit. A longer one has room for a sentence.
const MAX_SYMBOL: usize = 12;

/// Parts of the coin, which no token may call itself.
pub const COIN_UNITS: [&str; 4] = ["wei", "gwei", "nAVAX", "nanoAVAX"];

/// The most characters of a self-given name or symbol that are kept.
const MAX_TEXT: usize = 100;

impl Evm {
    /// An asset's symbol and decimals. Fails with `no-decimals` where they cannot be read, since a
    /// guess could be wrong by many orders of magnitude.
    pub async fn asset(&self, id: AssetId) -> Result<AssetInfo> {
        let AssetId::Token(token) = id else { return Ok(self.network().coin()) };
        if let Some(info) = self.try_token(token).await? {
            return Ok(info);
        }
        self.require_code(token).await?;
        let message =
            format!("{token} does not give its decimals, so it may not be an ERC-20 token");
        let hint =
            "Check the address. If it is right, list the token with `decimals` in config.toml.";
        Err(Problem::input("no-decimals", message, hint).into())
    }

    /// A token's symbol and decimals, or none if the contract gives no decimals.
    pub async fn try_token(&self, token: Address) -> Result<Option<AssetInfo>> {
        let (id, registry) = (AssetId::Token(token), self.network().registry());
        let decimals = self.try_call(token, decimalsCall {});
        let Some(listed) = registry.token_at(token) else {
            let (decimals, claimed) = try_join(decimals, self.token_symbol(token)).await?;
            let symbol = self.network().label_unlisted(token, claimed.as_deref());
            return Ok(decimals.map(|decimals| AssetInfo { id, symbol, decimals, listed: false }));
        };
        let symbol = listed.symbol.clone();
        match (listed.decimals, decimals.await?) {
            (Some(listed), Some(actual)) if listed != actual => Err(Problem::input(
                "decimals-mismatch",
                format!("{symbol} is listed with {listed} decimals, and {token} has {actual}"),
                "Correct the token's `address` or `decimals` in config.toml.",
            )
            .into()),
            (listed, actual) => Ok(actual.or(listed).map(|decimals| AssetInfo {
                id,
                symbol,
                decimals,
                listed: true,
            })),
        }
    }

    /// The base units of an asset that an account holds.
    pub async fn asset_balance(&self, asset: AssetId, account: Address) -> Result<U256> {
        match asset {
            AssetId::Native => self.balance(account).await,
            AssetId::Token(token) => self.call(token, balanceOfCall { account }).await,
        }
    }

    /// The symbol that a contract gives itself: untrusted text, on one short line.
    pub async fn token_symbol(&self, token: Address) -> Result<Option<String>> {
        Ok(self.probe(token, symbolCall {}.abi_encode()).await?.and_then(|data| token_text(&data)))
    }

    /// The name that a contract gives itself: untrusted text, on one short line.
    pub async fn token_name(&self, token: Address) -> Result<Option<String>> {
        Ok(self.probe(token, nameCall {}.abi_encode()).await?.and_then(|data| token_text(&data)))
    }
}

impl Network {
    /// What to call a token that is not listed: the symbol that it claims, if that is plain and
    /// resembles no listed one, and otherwise its address.
    pub fn label_unlisted(&self, token: Address, claimed: Option<&str>) -> String {
        let is_taken = |word: &str| {
            self.imitated(word).is_some()
                || COIN_UNITS.iter().any(|it| it.eq_ignore_ascii_case(word))
        };
        let usable = |symbol: &&str| {
            // "5 AVAX-2" reads as an amount of AVAX.
            let mut words = symbol.split(|c: char| !c.is_alphabetic()).chain([*symbol]);
            symbol.len() <= MAX_SYMBOL && is_plain_name(symbol) && !words.any(is_taken)
        };
        claimed.filter(usable).map_or_else(|| token.to_string(), str::to_owned)
    }

    /// The listed symbol, or the coin's, that `claimed` could be taken for.
    pub fn imitated(&self, claimed: &str) -> Option<String> {
        let registry = self.registry();
        let mut trusted = registry.tokens().map(|it| &*it.symbol).chain([self.symbol(), "AVAX"]);
        let claimed = skeleton(claimed);
        trusted.find(|symbol| skeleton(symbol) == claimed).map(str::to_owned)
    }
}

/// A symbol without what a reader overlooks: case, punctuation and look-alike characters.
fn skeleton(symbol: &str) -> String {
    let fold = |c: char| match c.to_ascii_lowercase() {
        '0' => 'o',
        '1' | 'i' => 'l',
        '5' => 's',
        other => other,
    };
    symbol.chars().filter(|c| c.is_alphanumeric()).map(fold).collect()
}

/// Reads a token's name or symbol: a `string`, or the zero-padded `bytes32` that early tokens return.
pub fn token_text(data: &[u8]) -> Option<String> {
    let text = if data.len() == 32 {
        String::from_utf8_lossy(data).into_owned()
    } else {
        String::abi_decode(data).ok()?
    };
    let text = one_line(&text);
    Some(shorten(text.trim(), MAX_TEXT).into_owned()).filter(|text| !text.is_empty())
}
