//! Reducing words to stems, and telling a typo from another word.

use bip39::Language;
use rust_stemmers::{Algorithm, Stemmer};

/// Beginnings that are stems of their own. Snowball would merge `validator` with `valid`,
/// `liquidation` with `liquidity`, `allowance` with `allow` and `holdings` with `hold`.
const OWN_STEMS: &[&str] = &[
    "activit",
    "allowance",
    "approval",
    "holdings",
    "implementation",
    "liquidat",
    "liquidity",
    "permissioned",
    "validating",
    "validation",
    "validator",
];

const STOP_WORDS: &str = "a about all am an and any are as at be been but by can could did do does \
    for from had has have he her his how i if in into is it its me my of on or our please she \
    should so than that the their them then there these they this those to us was we were what \
    when where which who why will with would you your";

/// Real words one slip away from a word of the trade, beyond those in the BIP-39 list.
const NEAR_MISSES: &str = "array bride compete complied complies complier contact contacts contrast \
    decade deplore exploded fees form heath heathy insect landing leading lender mining mint \
    paused pending polls prices pride prince rather resolve retard reverb revere reverse router \
    routes sale sending singed singing signed spending stacked stacking stale starting stating \
    steak sweep swipe taken trace trading trading walled waller warp wealth wrap";

/// No word is longer, and stemming or comparing a longer run would only cost time.
const LONGEST_WORD: usize = 32;

/// The stems of `text` without its stop words, for lexical search. Identifiers stay whole.
pub fn terms(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .map(str::to_lowercase)
        .filter(|word| !word.is_empty() && word != "s" && !is_stop_word(word))
        .map(|word| stem(&word))
        .collect()
}

/// The stem of a word in lower case.
pub(crate) fn stem(word: &str) -> String {
    let word = match word {
        "tx" | "txn" | "txs" | "txns" => "transaction",
        "addr" => "address",
        _ => word,
    };
    if word.len() > LONGEST_WORD || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word.to_owned();
    }
    match OWN_STEMS.iter().find(|own| word.starts_with(**own)) {
        Some(own) => (*own).to_owned(),
        None => Stemmer::create(Algorithm::English).stem(word).into_owned(),
    }
}

/// Whether `word` is in a list of words with spaces between them.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

pub(crate) fn is_stop_word(word: &str) -> bool {
    among(word, STOP_WORDS)
}

/// Whether `word` is surely spelt as meant, so that it is never read as a typo of another.
pub(crate) fn is_real_word(word: &str) -> bool {
    let listed = |word| Language::English.find_word(word).is_some();
    listed(word)
        || word.strip_suffix('s').is_some_and(listed)
        || is_stop_word(word)
        || among(word, NEAR_MISSES)
}

/// Whether `typed` is one slip from `meant`. In a short word, only swapped letters count.
pub(crate) fn is_slip(typed: &str, meant: &str) -> bool {
    let comparable = (4..=LONGEST_WORD).contains(&meant.len())
        && typed.len().abs_diff(meant.len()) <= 1
        && typed.as_bytes().first() == meant.as_bytes().first()
        && typed.bytes().chain(meant.bytes()).all(|byte| byte.is_ascii_lowercase());
    comparable
        && strsim::osa_distance(typed, meant) == 1
        && (meant.len() >= 6 || strsim::levenshtein(typed, meant) == 2)
}
