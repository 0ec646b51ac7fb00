//! Numbers in English words: `twenty-five thousand`, `twelve and a half`, `half a million`.

use avalanche_ai_words::alphanumeric;

use super::number::{Number, magnitude};

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const PARTS: [(&str, u64, i32); 4] =
    [("half an", 5, -1), ("half a", 5, -1), ("a quarter of a", 25, -2), ("quarter of a", 25, -2)];

/// Reads the number that starts `text`, and gives what follows it.
pub(super) fn read(text: &str) -> Option<(Number, &str)> {
    let part = |&(name, digits, exponent)| Some((digits, exponent, after(text, name)?));
    let (digits, exponent, rest) = PARTS.iter().find_map(part).or_else(|| {
        let (whole, rest) = below_a_thousand(text)?;
        Some(after(rest, " and a half").map_or((whole, 0, rest), |it| (whole * 10 + 5, -1, it)))
    })?;
    let (shift, rest) = magnitude(rest).unwrap_or((0, rest));
    Some((Number { exponent: exponent + shift, ..Number::from(digits) }, rest))
}

fn below_a_thousand(text: &str) -> Option<(u64, &str)> {
    let article = || after(text, "a").filter(|rest| magnitude(rest).is_some());
    let (first, rest) = below_a_hundred(text).or_else(|| Some((1, article()?)))?;
    let more = after(rest, " hundred and").or_else(|| after(rest, " hundred"));
    let more = more.and_then(|it| below_a_hundred(it.strip_prefix(' ')?));
    Some(more.map_or((first, rest), |(more, rest)| (first * 100 + more, rest)))
}

fn below_a_hundred(text: &str) -> Option<(u64, &str)> {
    listed(text, SMALL).or_else(|| {
        let (tens, rest) = listed(text, TENS)?;
        let ones = rest.strip_prefix(['-', ' ']).and_then(|it| listed(it, SMALL));
        let (ones, rest) = ones.unwrap_or((0, rest));
        Some((20 + 10 * tens + ones, rest))
    })
}

/// The place in `list` of the word that starts `text`.
fn listed<'a>(text: &'a str, list: &str) -> Option<(u64, &'a str)> {
    (0..).zip(list.split_ascii_whitespace()).find_map(|(n, name)| Some((n, after(text, name)?)))
}

/// What follows `words`, if `text` starts with them in any letter case.
pub(super) fn after<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(words.len())?;
    (start.eq_ignore_ascii_case(words) && alphanumeric(rest).is_empty()).then_some(rest)
}
