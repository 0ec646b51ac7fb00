//! Units, and which of them can stand for one another.

use std::collections::BTreeSet;

use avalanche_ai_words::{alphanumeric, among};

const DAY: u64 = 86_400;
/// Capitals after a number that name no asset.
const NOT_TICKERS: &str = "apr apy eoa erc erc20 erc721 erc1155 evm gmt hf icm id l1 ltv mb gb \
    nft rpc tvl utc utxo v2 v3";
/// Assets in any letter case, whether or not the task read them.
const WELL_KNOWN: &str = "btc btc.b dai eth eurc savax usdc usdc.e usdt usdt.e wbtc weth weth.e";
/// Plurals that may count an asset's units, and verbs that look like plurals.
const NOT_COUNTS: &str = "across as coins does has is its less minus plus shares this tokens units \
    versus vs was";

/// Symbols in upper case.
pub(super) type Symbols = BTreeSet<String>;

/// What a number measures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Dimension {
    /// No unit was given, so it could be any.
    Unstated,
    /// Blocks, gas, validators: things that are counted.
    Count,
    /// A token by its symbol in upper case, or `USD`.
    Asset(String),
    /// Wei, gwei or nAVAX of a chain's own coin.
    Coin,
    Ratio,
    Duration,
}

/// A dimension, and the unit's size in it: `times` × 10^`exponent`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Unit {
    pub(super) dimension: Dimension,
    pub(super) times: u64,
    pub(super) exponent: i32,
}

impl From<Dimension> for Unit {
    fn from(dimension: Dimension) -> Self {
        Self { dimension, times: 1, exponent: 0 }
    }
}

impl Unit {
    /// Reads the unit that starts `text`, and gives its length.
    pub(super) fn read(text: &str, symbols: &Symbols) -> Option<(Self, usize)> {
        if let Some(name) =
            ["%", "per cent", "basis points"].iter().find(|it| text.starts_with(**it))
        {
            let exponent = if name.starts_with('b') { -4 } else { -2 };
            return Some((Self { dimension: Dimension::Ratio, times: 1, exponent }, name.len()));
        }
        let word = symbol(text);
        let lower = word.to_lowercase();
        let (dimension, times, exponent) = match lower.as_str() {
            "wei" => (Dimension::Coin, 1, -18),
            "gwei" | "navax" | "nanoavax" => (Dimension::Coin, 1, -9),
            "percent" => (Dimension::Ratio, 1, -2),
            "bps" | "bp" => (Dimension::Ratio, 1, -4),
            "usd" | "dollar" | "dollars" => (Dimension::Asset("USD".to_owned()), 1, 0),
            "cent" | "cents" => (Dimension::Asset("USD".to_owned()), 1, -2),
            "ms" | "millisecond" | "milliseconds" => (Dimension::Duration, 1, -3),
            "gas" | "tps" | "tx" | "txs" => (Dimension::Count, 1, 0),
            "kb" => (Dimension::Count, 1, 3),
            _ if symbols.contains(&word.to_uppercase())
                || is_ticker(word)
                || among(&lower, WELL_KNOWN) =>
            {
                (Dimension::Asset(word.to_uppercase()), 1, 0)
            }
            _ => (Dimension::Duration, seconds(&lower)?, 0),
        };
        Some((Self { dimension, times, exponent }, word.len()))
    }

    /// The unit that a fact gives. One that is not known counts things, as `blocks` does.
    pub(super) fn of_fact(text: &str) -> Self {
        let word = symbol(text);
        let is_symbol =
            word.contains(char::is_uppercase) && !among(&word.to_lowercase(), NOT_TICKERS);
        match Self::read(text, &Symbols::new()) {
            Some((unit, _)) => unit,
            // A token that imitates another goes by its address.
            None if is_symbol || word.starts_with("0x") => {
                Dimension::Asset(word.to_uppercase()).into()
            }
            None => Dimension::Count.into(),
        }
    }
}

/// Whether `text` starts with a noun that a whole number before it counts: "12 validators".
pub(super) fn is_counted(text: &str) -> bool {
    let word = alphanumeric(text);
    word.len() > 2 && word.ends_with('s') && !among(&word.to_lowercase(), NOT_COUNTS)
}

/// The leading word, with the `.e` or `.b` of a bridged token.
fn symbol(text: &str) -> &str {
    let word = alphanumeric(text);
    let suffix = text.get(word.len()..).and_then(|rest| rest.strip_prefix('.')).map(alphanumeric);
    text.get(..word.len() + 2).filter(|_| matches!(suffix, Some("e" | "b"))).unwrap_or(word)
}

fn is_ticker(word: &str) -> bool {
    let word = alphanumeric(word);
    // As in `sAVAX` and `USDt`, one letter at either end may be small.
    let core =
        word.strip_prefix(char::is_lowercase).or_else(|| word.strip_suffix('t')).unwrap_or(word);
    (2..=10).contains(&core.len())
        && core.starts_with(char::is_uppercase)
        && !core.contains(char::is_lowercase)
        && !among(&word.to_lowercase(), NOT_TICKERS)
}

fn seconds(word: &str) -> Option<u64> {
    Some(match word {
        "s" | "sec" | "secs" | "second" | "seconds" => 1,
        "m" | "min" | "mins" | "minute" | "minutes" => 60,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600,
        "d" | "day" | "days" => DAY,
        "week" | "weeks" => 7 * DAY,
        "month" | "months" => 30 * DAY,
        "year" | "years" => 365 * DAY,
        _ => return None,
    })
}
