//! Refusing text that holds a secret, before it is stored or sent anywhere.

use std::collections::{HashSet, VecDeque};

use avalanche_ai_types::{Address, B256, Problem, Result, text::printable};
use bip39::Language;
use k256::ecdsa::SigningKey;

use crate::{identifier::alphanumeric, stem::among};

const SHORTEST_PHRASE: usize = 12;
/// Random words hardly repeat, while code such as `address owner, address token` does.
const FEWEST_DISTINCT: usize = 9;
/// How many bytes on each side of a hex value are read for what it is.
const CONTEXT: usize = 80;

const KEY_NAMES: &str = "privkey privatekey secretkey pkey priv pk sk secret seed";
const KEY_KINDS: &str = "private priv secret signing";
const OTHER_KEYS: &str = "public pub storage mapping slot idempotency role pool cache lookup bls \
    verifier index topic map";
const HASH_NAMES: &str = "tx txn txid transaction transactions hash id topic slot block message \
    digest root salt bytes trace explain";
const LINKS: &str = "is s my our the a this that it here for of hex as wallet account deployer \
    follows following which x";

/// Fails with `secret-in-input` if `text` holds a seed phrase or a private key.
///
/// 32 bytes of hex could also be a hash. They are a key when the words around them say so, or when
/// they are the key of one of the `known` addresses. The error never repeats the secret.
pub fn screen(text: &str, known: &[Address]) -> Result<()> {
    // Text that is still JSON has its line breaks escaped.
    let text = printable(text).replace("\\n", "\n").replace("\\r", " ").replace("\\t", " ");
    let what = if has_seed_phrase(&text) {
        "a seed phrase"
    } else if has_labelled_key(&text) || has_hex_key(&text, known) {
        "a private key"
    } else {
        return Ok(());
    };
    Err(Problem::input(
        "secret-in-input",
        format!("the text holds what looks like {what}, so it was not stored or sent anywhere"),
        "Take it out and try again. To use a key, run `avalanche-ai signer import`. If it is a \
         hash, write `tx` or `hash` before it.",
    ))
}

/// Runs of letters and digits, each with its offset.
fn runs(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut offset = 0;
    text.split_inclusive(|c: char| !c.is_alphanumeric()).filter_map(move |piece| {
        let start = offset;
        offset += piece.len();
        Some((start, alphanumeric(piece))).filter(|(_, run)| !run.is_empty())
    })
}

fn has_seed_phrase(text: &str) -> bool {
    let text = text.to_lowercase();
    // One misspelt word hides nothing, but only a text that speaks of seeds gets that suspicion.
    let is_announced = ["seed", "mnemonic", "phrase"].iter().any(|cue| text.contains(cue));
    let mut window: VecDeque<Option<u16>> = VecDeque::new();
    let mut last_end = 0;
    for (start, run) in runs(&text) {
        let between = text.get(last_end..start).unwrap_or_default();
        last_end = start + run.len();
        let word = run.trim_start_matches(|c: char| c.is_ascii_digit());
        if between.contains(['{', '}', '=', '_', '?', '!']) || run.len() - word.len() > 2 {
            window.clear();
        }
        if word.is_empty() {
            continue;
        }
        let index = Language::English.find_word(word);
        if index.is_none() && (!is_announced || word.len() < 4) {
            window.clear();
            continue;
        }
        if window.len() == SHORTEST_PHRASE {
            window.pop_front();
        }
        window.push_back(index);
        // In `"name": "value"`, the words are fields and not a list.
        if text.get(last_end..).is_some_and(|rest| rest.starts_with("\":")) {
            window.clear();
        }
        if window.len() == SHORTEST_PHRASE && is_phrase(&window) {
            return true;
        }
    }
    false
}

fn is_phrase(window: &VecDeque<Option<u16>>) -> bool {
    let distinct = window.iter().flatten().collect::<HashSet<_>>().len();
    let misspelt = window.iter().filter(|index| index.is_none()).count();
    // Development phrases repeat one word and end in another: "test test … junk".
    let repeats = window.iter().filter(|index| Some(*index) == window.front()).count();
    (misspelt <= 1 && distinct >= FEWEST_DISTINCT)
        || (misspelt == 0 && repeats == SHORTEST_PHRASE - 1 && window.back() != window.front())
}

/// Keys whose encoding says what they are.
fn has_labelled_key(text: &str) -> bool {
    let is_followed = |label: &str, length: usize| {
        text.split(label).skip(1).any(|rest| alphanumeric(rest).len() >= length)
    };
    let is_extended = |run: &str| {
        run.len() >= 100 && ["xprv", "yprv", "zprv", "tprv"].iter().any(|it| run.starts_with(it))
    };
    let is_pem = text.split("-----BEGIN ").skip(1).any(|rest| {
        rest.split_once("-----").is_some_and(|(label, _)| label.contains("PRIVATE KEY"))
    });
    is_pem
        || is_followed("PrivateKey-", 40)
        || is_followed("privatekey-", 40)
        || runs(text).any(|(_, run)| is_extended(run))
}

fn has_hex_key(text: &str, known: &[Address]) -> bool {
    runs(text).any(|(start, run)| {
        let digits = run.strip_prefix("0x").or_else(|| run.strip_prefix("0X")).unwrap_or(run);
        // A key with a digit too few or too many is as good as given away.
        (63..=65).contains(&digits.len())
            && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (is_called_a_key(text, start, start + run.len()) || is_key_of(digits, known))
    })
}

fn is_called_a_key(text: &str, start: usize, end: usize) -> bool {
    let before = text.get(text.ceil_char_boundary(start.saturating_sub(CONTEXT))..start);
    let after = text.get(end..text.floor_char_boundary(end + CONTEXT));
    let mut before = name_parts(before.unwrap_or_default());
    before.reverse();
    let after = after.and_then(|after| after.split(['\n', '.', '?', ';', ',']).next());
    is_key_before(&before) || is_key_after(&name_parts(after.unwrap_or_default()))
}

/// `words` are nearest first. The nearest name decides: "my private key leaked in tx 0x…" is fine.
fn is_key_before(words: &[String]) -> bool {
    let is_constant = words.iter().take(6).any(|word| word == "bytes");
    let mut is_linked = true;
    for (at, word) in words.iter().enumerate().take(8) {
        let earlier = words.get(at + 1).map_or("", String::as_str);
        let is_key = among(word, "key keys");
        if among(word, HASH_NAMES) || (is_key && among(earlier, OTHER_KEYS)) {
            return false;
        }
        if (is_key && among(earlier, KEY_KINDS)) || among(word, "privkey privatekey") {
            return true;
        }
        if is_linked && !is_constant && (is_key || among(word, KEY_NAMES)) {
            return true;
        }
        is_linked &= among(word, LINKS);
    }
    false
}

/// "0x… is my key", "0x… (private key)".
fn is_key_after(words: &[String]) -> bool {
    let mut rest = words.iter().map(String::as_str).skip_while(|word| among(word, LINKS));
    match (rest.next(), rest.next()) {
        (Some(kind), Some("key")) => among(kind, KEY_KINDS),
        (Some("key"), None) => words.len() > 1,
        (Some(name), _) => among(name, "privkey privatekey"),
        _ => false,
    }
}

/// The words of prose or code in lower case: `deployerPrivateKey` and `PRIVATE_KEY` come apart.
fn name_parts(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in
        runs(text).filter(|(_, run)| run.len() < 32).flat_map(|(_, run)| run.chars().chain([' ']))
    {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn is_key_of(digits: &str, known: &[Address]) -> bool {
    let address = || {
        let key = SigningKey::from_slice(digits.parse::<B256>().ok()?.as_slice()).ok()?;
        Some(Address::from_private_key(&key))
    };
    !known.is_empty() && address().is_some_and(|address| known.contains(&address))
}
