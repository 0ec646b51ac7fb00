//! What a number counts: an asset, blocks, a percentage.

use crate::{
    Kind, Value,
    name::{Names, symbol},
    stem::among,
    token::{Gap, Shape, Tokens},
};

const MAGNITUDES: &str = "hundred thousand million billion k mil bn";

/// The values that the number at `at` is or starts.
pub(crate) fn values(tokens: &Tokens, at: usize, symbols: &Names<'_>) -> Vec<Value> {
    let next = tokens.next(at + 1);
    let is_scaled =
        among(next, MAGNITUDES) || (among(next, "m b") && tokens.gap(at + 1) == Gap::Attached);
    let end = at + 1 + usize::from(is_scaled);
    let number = tokens.typed(at..end);
    let value = |kind, text, end| Value::new(kind, text, at..end, tokens);
    if among(next, "% percent pct") {
        return vec![value(Kind::Percent, number, at + 2)];
    }
    if is_block(tokens, at) {
        let ends = number.split_once("..").or_else(|| number.split_once(['-', '–']));
        return match ends.filter(|(from, _)| !from.is_empty()) {
            Some((from, to)) => vec![value(Kind::Block, from, end), value(Kind::Block, to, end)],
            None => vec![value(Kind::Block, number, end)],
        };
    }
    let is_amount = tokens.has_sign(at, '$') || asset(tokens, end, symbols).is_some();
    vec![value(if is_amount { Kind::Amount } else { Kind::Number }, number, end)]
}

/// Where the symbol or token address stands that belongs to a number ending before `end`.
fn asset(tokens: &Tokens, end: usize, symbols: &Names<'_>) -> Option<usize> {
    let at = asset_position(tokens, end);
    let is_asset =
        symbol(tokens, at, symbols, false).is_some() || tokens.is(at, Shape::Value(Kind::Account));
    (is_asset && tokens.gap(at) <= Gap::Space).then_some(at)
}

/// Skips the words in "5 of my USDC" and "5 of token 0x…".
pub(crate) fn asset_position(tokens: &Tokens, end: usize) -> usize {
    let links = "of my our the token tokens more test native";
    end + (end..end + 3).take_while(|&at| among(tokens.next(at), links)).count()
}

fn is_block(tokens: &Tokens, at: usize) -> bool {
    let is_named = |at| {
        let numbered = among(tokens.before(at, 1), "number no from between");
        tokens.gap(at) <= Gap::Space
            && among(tokens.before(at, 1 + usize::from(numbered)), "block blocks height")
    };
    is_named(at)
        || (among(tokens.before(at, 1), "to and through until")
            && at >= 2
            && tokens.is(at - 2, Shape::Number)
            && is_named(at - 2))
}

/// A whole number, with or without separators between its thousands.
pub(crate) fn integer(typed: &str) -> Option<u64> {
    let mut groups = typed.split([',', '_', ' ']);
    let first = groups.next()?;
    let is_grouped = groups.all(|group| group.len() == 3 && first.len() <= 3);
    let is_unsigned = first.starts_with(|c: char| c.is_ascii_digit());
    typed.replace([',', '_', ' '], "").parse().ok().filter(|_| is_grouped && is_unsigned)
}

/// A whole number in digits or in one word.
pub(crate) fn count(word: &str) -> Option<u64> {
    let names = "one two three four five six seven eight nine ten eleven twelve";
    integer(word).or_else(|| names.split(' ').zip(1..).find(|(it, _)| *it == word).map(|(_, n)| n))
}
