//! What amounts are counted in: an asset, a currency such as the dollar, or something else.

use avalanche_ai_types::{Address, AssetId, AssetInfo, Problem, Result, text::quoted};
use avalanche_ai_words::among;

use super::known::Known;

/// The ways to write a currency, and the tokens that are worth one of it.
const CURRENCIES: [(&str, &str); 6] = [
    ("$ us$ usd dollar dollars dólares dolares dollari", "usdc usdt dai ausd"),
    ("€ eur euro euros", "eurc"),
    ("£ ¥ ₹ ₩ ₺ ₽ aed aud brl cad chf cny gbp hkd inr jpy krw mxn ngn nzd pln sek sgd zar", ""),
    ("francs franken pesos pounds reais rupees bitcoin ether", ""),
    ("tether", "usdt"),
    ("stablecoin stablecoins stables", "usdc usdt dai ausd eurc"),
];
/// Symbols that are known for what they are, even on a network that does not list them.
const COMMON_SYMBOLS: &str = "avax wavax usdc usdt usdc.e usdt.e eurc eth weth btc wbtc bnb matic";
/// Symbols that are also words or names, and so count in a sentence only in capitals.
const DOUBTFUL_SYMBOLS: &str = "dai dai.e weth.e btc.b savax sol pol arb gho frax busd pyusd joe";
/// Units that are a part or a multiple of another.
const SCALES: &str = "wei gwei navax cents thousands millions";
/// How lists write the coin where a token's address belongs.
const COIN_ADDRESSES: [Address; 2] = [Address::ZERO, Address::repeat_byte(0xEE)];

/// A unit that the file gives, and where.
#[derive(Clone, Debug)]
pub(super) struct Unit {
    pub(super) text: String,
    /// As a message names it: "the column `Currency`".
    pub(super) place: String,
    pub(super) meaning: Meaning,
}

#[derive(Clone, Debug)]
pub(super) enum Meaning {
    Asset(AssetId),
    /// A currency, with the symbols of the tokens that stand for it.
    Currency(&'static str),
    /// Nothing on this network, for this reason. An unlisted token may still call itself so.
    Unknown(Problem),
}

impl Unit {
    pub(super) fn new(text: &str, place: impl Into<String>, known: &Known) -> Self {
        let meaning = match known.network.asset_id(text) {
            Ok(AssetId::Token(token)) if COIN_ADDRESSES.contains(&token) => {
                Meaning::Asset(AssetId::Native)
            }
            Ok(asset) => Meaning::Asset(asset),
            Err(problem) => stablecoins(text).map_or(Meaning::Unknown(problem), Meaning::Currency),
        };
        Self { text: text.to_owned(), place: place.into(), meaning }
    }

    /// The units that a sentence speaks of. `Joe` and `link` are words, and `JOE` is a token.
    pub(super) fn mentioned(text: &str, place: &str, known: &Known) -> Vec<Self> {
        let is_meant = |word: &&str| {
            let capitals = word.chars().filter(|c| c.is_uppercase()).count();
            is_unit(word, known) && (capitals > 1 || is_unmistakable(word))
        };
        terms(text).into_iter().filter(is_meant).map(|it| Self::new(it, place, known)).collect()
    }

    pub(super) fn asset(&self) -> Option<AssetId> {
        match self.meaning {
            Meaning::Asset(asset) => Some(asset),
            _ => None,
        }
    }

    /// Whether one of this unit is one of `asset`.
    pub(super) fn fits(&self, asset: &AssetInfo) -> bool {
        let symbol = asset.symbol.to_lowercase();
        match &self.meaning {
            Meaning::Asset(id) => *id == asset.id,
            Meaning::Currency(coins) => among(symbol.trim_end_matches(".e"), coins),
            Meaning::Unknown(_) => !asset.listed && symbol == self.text.to_lowercase(),
        }
    }

    /// Refuses to pay `asset` for an amount that is counted in something else.
    pub(super) fn check(&self, asset: &AssetInfo) -> Result<()> {
        if self.fits(asset) {
            return Ok(());
        }
        let otherwise = match self.meaning {
            Meaning::Currency("") => String::new(),
            Meaning::Currency(coins) => format!(
                " These amounts can be paid one for one in {}.",
                coins.to_uppercase().replace(' ', " or ")
            ),
            _ => {
                " If a column is beside the point, give both token=… and skip_columns=….".to_owned()
            }
        };
        Err(Problem::input(
            "two-assets",
            format!(
                "it has two units: {} says {}, and it would be paid in {}",
                self.place,
                quoted(&self.text),
                asset.symbol
            ),
            format!(
                "Nothing is converted. Give the amounts in the asset that is to be paid, and name that asset in the file or with token=….{otherwise}"
            ),
        ))
    }
}

/// Whether a word is a currency, the symbol of an asset, or a scale such as wei.
pub(super) fn is_unit(word: &str, known: &Known) -> bool {
    is_unmistakable(word)
        || among(&word.to_lowercase(), DOUBTFUL_SYMBOLS)
        || word.eq_ignore_ascii_case(known.network.symbol())
        || known.network.registry().token(word).is_some()
}

fn is_unmistakable(word: &str) -> bool {
    stablecoins(word).is_some()
        || [COMMON_SYMBOLS, SCALES].iter().any(|list| among(&word.to_lowercase(), list))
}

fn stablecoins(currency: &str) -> Option<&'static str> {
    let currency = currency.to_lowercase();
    CURRENCIES.iter().find(|(names, _)| among(&currency, names)).map(|(_, coins)| *coins)
}

/// Whether a word has the shape of a symbol, known or not.
pub(super) fn is_ticker(word: &str) -> bool {
    (2..=6).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// The words and signs of a text, as they were typed. `USDC.e` is one word.
pub(super) fn terms(text: &str) -> Vec<&str> {
    let is_sign = |c: char| "$€£¥₹₩₺₽%#\u{FFFD}".contains(c);
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '.').flat_map(|run| {
        let run = run.trim_matches('.');
        let is_bridged = run.ends_with(".e") || run.ends_with(".b") || run.ends_with(".E");
        run.split(move |c| c == '.' && !is_bridged)
    });
    words.chain(text.matches(is_sign)).filter(|term| !term.is_empty()).collect()
}
