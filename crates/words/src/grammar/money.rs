//! Amounts as people say them: `1,250 USDC`, `2k`, `3 x 100`, `100 plus 20% VAT`, `half my AVAX`,
//! `$50 of AVAX`. Arithmetic is exact, or the amount is not understood.

use avalanche_ai_types::{Decimal, U256};

use super::{
    slot::{Found, Taken},
    text::Text,
};
use crate::{
    Kind,
    token::{Gap, Shape},
};

/// What a tool is given for the whole of a balance.
const ALL: &str = "all";
const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const DOLLARS: &str = "usd dollar dollars bucks";
/// What a percentage that is added or taken off may be called.
const SURCHARGES: &str = "vat gst tax tip fee fees bonus discount markup commission interest";
const UNITS_OF_WORK: &str = "hours days weeks months units items";
/// The most terms in one amount.
const MOST_TERMS: usize = 16;

/// A number with [`Self::PLACES`] decimal places.
#[derive(Clone, Copy, PartialEq)]
struct Exact(U256);

impl Exact {
    const PLACES: u8 = 36;

    fn whole(number: u64) -> Self {
        Self(U256::from(number) * U256::from(10_u128.pow(Self::PLACES.into())))
    }

    /// `1250.5` or `1,250.5`. A comma that does not part thousands could be a decimal mark.
    fn parse(typed: &str) -> Option<Self> {
        let (whole, _) = typed.split_once('.').unwrap_or((typed, ""));
        let mut groups = whole.split(',');
        let first = groups.next()?;
        let is_grouped = groups.all(|it| {
            it.len() == 3 && first.len() <= 3 && !first.starts_with('0') && !first.is_empty()
        });
        let plain = typed.replacen(',', "", whole.matches(',').count());
        plain.parse::<Decimal>().ok().filter(|_| is_grouped)?.to_units(Self::PLACES).ok().map(Self)
    }

    fn times(self, other: Self) -> Option<Self> {
        Self::quotient(self.0, other.0, Self::whole(1).0)
    }

    fn over(self, other: Self) -> Option<Self> {
        Self::quotient(self.0, Self::whole(1).0, other.0)
    }

    /// `one * other / divisor`, if that is exact.
    fn quotient(one: U256, other: U256, divisor: U256) -> Option<Self> {
        let common = one.gcd(divisor).max(U256::ONE);
        let divisor = divisor / common;
        other.checked_rem(divisor).filter(U256::is_zero)?;
        (one / common).checked_mul(other / divisor).map(Self)
    }

    fn percent(self) -> Option<Self> {
        self.over(Self::whole(100))
    }

    fn text(self) -> String {
        Decimal::from_units(self.0, Self::PLACES).to_string()
    }
}

/// One of `parts` equal shares of an amount, if there is an exact one.
pub fn share(amount: &str, parts: usize) -> Option<String> {
    Some(Exact::parse(amount)?.over(Exact::whole(parts.try_into().ok()?))?.text())
}

/// `text` with `1,250` written as `1250`, and `2k` as `2000`.
pub fn plain_numbers(text: &str) -> String {
    let plain = |word: &str| match word.strip_suffix(['k', 'K']) {
        Some(thousands) => Exact::parse(thousands)?.times(Exact::whole(1000)),
        None => Exact::parse(word).filter(|_| word.contains(',')),
    };
    let words =
        text.split(' ').map(|word| plain(word).map_or_else(|| word.to_owned(), Exact::text));
    words.collect::<Vec<_>>().join(" ")
}

/// The symbol or the token's address at `at`, and where it ends.
pub(super) fn asset<'a>(text: &Text<'a>, at: usize) -> Option<(&'a str, usize)> {
    let start = at + usize::from(text.word(at) == "token");
    let address = text
        .value(start, Kind::Account)
        .filter(|_| !text.tokens.is(start, Shape::Word) || start > at);
    let value =
        text.value(start, Kind::Symbol).filter(|_| text.word(start) != "usd").or(address)?;
    let end = value.tokens.end;
    Some((&value.text, end + usize::from(text.goes_on_with(end, "token tokens coins"))))
}

/// The asset after a number, past words such as "of my".
fn asset_after<'a>(text: &Text<'a>, at: usize, links: &str) -> Option<(&'a str, usize)> {
    let start = at + (at..at + 3).take_while(|&at| text.goes_on_with(at, links)).count();
    asset(text, start).filter(|_| text.tokens.gap(start) <= Gap::Space)
}

/// A number in digits or in words, with any "k" or "million", and where it ends.
fn number(text: &Text<'_>, at: usize) -> Option<(Exact, usize)> {
    let place = |at: usize, list: &str| -> Option<u64> {
        list.split_ascii_whitespace().zip(0..).find(|(it, _)| *it == text.word(at)).map(|(_, n)| n)
    };
    let is_scale = |at| text.goes_on_with(at, "hundred thousand million");
    let (mut value, mut end) = match (place(at, TENS), place(at, SMALL)) {
        _ if text.tokens.is(at, Shape::Number) => (digits(text.word(at))?, at + 1),
        (Some(tens), _) => {
            let ones = place(at + 1, SMALL)
                .filter(|ones| (1..10).contains(ones) && text.tokens.gap(at + 1) <= Gap::Space);
            (
                Exact::whole((tens + 2) * 10 + ones.unwrap_or(0)),
                at + 1 + usize::from(ones.is_some()),
            )
        }
        (_, Some(small)) => (Exact::whole(small), at + 1),
        _ if text.word(at) == "a" && is_scale(at + 1) => (Exact::whole(1), at + 1),
        _ => return None,
    };
    let mut last = 1;
    loop {
        let is_attached = text.tokens.gap(end) == Gap::Attached && text.between(end).is_empty();
        let scale = match text.tokens.next(end) {
            "hundred" => 100,
            "k" | "thousand" => 1_000,
            "million" | "mil" => 1_000_000,
            "m" if is_attached => 1_000_000,
            _ => 0,
        };
        if scale <= last {
            return Some((value, end));
        }
        (value, end, last) = (value.times(Exact::whole(scale))?, end + 1, scale);
    }
}

/// The tokenizer keeps `3*100`, `1200/4` and `100+20` whole.
fn digits(typed: &str) -> Option<Exact> {
    let quotient = |factor: &str| match factor.split_once('/') {
        Some((one, other)) => Exact::parse(one)?.over(Exact::parse(other)?),
        None => Exact::parse(factor),
    };
    let product =
        |term: &str| term.split('*').try_fold(Exact::whole(1), |all, it| all.times(quotient(it)?));
    typed
        .split('+')
        .try_fold(Exact(U256::ZERO), |sum, term| sum.0.checked_add(product(term)?.0).map(Exact))
}

/// An amount as far as it has been read.
#[derive(Clone, Copy)]
struct Sum<'a> {
    value: Exact,
    asset: Option<&'a str>,
    is_dollars: bool,
    end: usize,
}

impl<'a> Sum<'a> {
    /// A number with its asset, if it has one.
    fn term(text: &Text<'a>, at: usize) -> Option<Self> {
        if let Some(percent) = text.value(at, Kind::Percent) {
            let of = Self::term(text, at + 3).filter(|_| text.goes_on_with(at + 2, "of"))?;
            return Some(Self {
                value: of.value.times(Exact::parse(&percent.text)?.percent()?)?,
                ..of
            });
        }
        if let Some(wage) = Self::at_a_rate(text, at) {
            return Some(wage);
        }
        let (value, end) = match text.word(at) {
            "half" if text.goes_on_with(at + 1, "a an") => (Exact::parse("0.5")?, at + 2),
            _ => number(text, at)?,
        };
        let is_taken =
            text.any_value(at).is_some_and(|it| !matches!(it.kind, Kind::Amount | Kind::Number));
        let has_unit = text.goes_on_with(end, DOLLARS);
        let is_dollars = has_unit || text.between(at).ends_with('$');
        let end = end + usize::from(has_unit);
        let links = if is_dollars { "worth of in" } else { "of my our test native" };
        // "40 dollars WAVAX" has one unit too many.
        let is_linked = !has_unit || text.goes_on_with(end, links);
        let (asset, end) = asset_after(text, end, links)
            .filter(|_| is_linked)
            .map_or((None, end), |(it, end)| (Some(it), end));
        let (asset, places) = match asset.map(str::to_lowercase).as_deref() {
            Some("wei") => (Some("AVAX"), 18),
            Some("gwei" | "navax") => (Some("AVAX"), 9),
            _ => (asset, 0),
        };
        let value = value.over(Exact::whole(10_u64.pow(places)))?;
        (!is_taken).then_some(Self { value, asset, is_dollars, end })
    }

    /// "12 hours at 85 USDC an hour".
    fn at_a_rate(text: &Text<'a>, at: usize) -> Option<Self> {
        let (count, unit) = number(text, at)?;
        let is_rate = text.goes_on_with(unit, UNITS_OF_WORK) && text.goes_on_with(unit + 1, "at");
        let has_rate = is_rate && !text.goes_on_with(unit + 3, UNITS_OF_WORK);
        let rate =
            has_rate.then(|| Self::term(text, unit + 2)).flatten().filter(|it| it.has_unit())?;
        let is_same = text.readings(unit).iter().any(|it| it == text.word(rate.end + 1));
        (text.goes_on_with(rate.end, "a an per") && is_same).then_some(())?;
        Some(Self { value: rate.value.times(count)?, end: rate.end + 2, ..rate })
    }

    fn has_unit(self) -> bool {
        self.asset.is_some() || self.is_dollars
    }

    /// `value`, in the one unit that `self` and `other` have between them.
    fn joined(self, other: Self, value: Exact) -> Option<Self> {
        let agree = !self.has_unit()
            || !other.has_unit()
            || (self.is_dollars == other.is_dollars
                && self.asset.zip(other.asset).is_none_or(|(a, b)| a == b));
        let (asset, is_dollars) = (self.asset.or(other.asset), self.is_dollars || other.is_dollars);
        agree.then_some(Self { value, asset, is_dollars, end: other.end })
    }

    /// Where the operand starts if one of `words` or `signs` follows.
    fn operator(self, text: &Text<'_>, words: &str, signs: &[&str]) -> Option<usize> {
        let sign = text.between(self.end).trim_end_matches('$').trim();
        let is_word = text.goes_on_with(self.end, words) && sign.is_empty();
        signs.contains(&sign).then_some(self.end).or(is_word.then_some(self.end + 1))
    }

    fn product(text: &Text<'a>, at: usize) -> Option<Self> {
        let mut all = Self::term(text, at)?;
        for _ in 0..MOST_TERMS {
            let factor =
                all.operator(text, "x times", &["*", "×"]).and_then(|at| Self::term(text, at));
            let next = factor.filter(|it| !(it.has_unit() && all.has_unit()));
            let Some(next) = next.and_then(|it| all.joined(it, all.value.times(it.value)?)) else {
                break;
            };
            all = next;
        }
        Some(all)
    }

    fn read(text: &Text<'a>, at: usize) -> Option<Self> {
        let mut all = Self::product(text, at)?;
        for _ in 0..MOST_TERMS {
            let plus = all.operator(text, "plus", &["+"]);
            // A dash is more often punctuation than a minus.
            let Some(at) = plus.or(all.operator(text, "minus less", &["−"])) else { break };
            let at = at
                + usize::from(
                    ["a", "the"].contains(&text.word(at))
                        && text.value(at + 1, Kind::Percent).is_some(),
                );
            let surcharge = || {
                let rate = Exact::parse(&text.value(at, Kind::Percent)?.text)?.percent()?;
                let end = at + 2 + usize::from(text.goes_on_with(at + 2, SURCHARGES));
                Some(Self { value: all.value.times(rate)?, end, ..all })
            };
            let next = Self::product(text, at).or_else(surcharge).and_then(|term| {
                let sum = if plus.is_some() { U256::checked_add } else { U256::checked_sub };
                all.joined(term, Exact(sum(all.value.0, term.value.0)?))
            });
            let Some(next) = next else { break };
            all = next;
        }
        Some(all)
    }
}

/// "all my USDC", "half of our AVAX", "25% of my USDC balance".
fn portion<'a>(text: &Text<'a>, at: usize) -> Option<(String, &'a str, usize)> {
    let (portion, end) = match text.word(at) {
        "all" | "max" => (ALL.to_owned(), at + 1),
        "my" | "our" if text.goes_on_with(at + 1, "entire whole full") => (ALL.to_owned(), at + 2),
        "half" => ("50%".to_owned(), at + 1),
        "quarter" if text.tokens.before(at, 1) == "a" => ("25%".to_owned(), at + 1),
        _ => (format!("{}%", text.value(at, Kind::Percent)?.text), at + 2),
    };
    let (asset, end) = asset_after(text, end, "of my our the remaining")?;
    // "20% VAT" is a surcharge, though it is written as a share of a token would be.
    (!text.is_among(end - 1, SURCHARGES)).then_some(())?;
    Some((portion, asset, end + usize::from(text.goes_on_with(end, "balance"))))
}

fn found(amount: String, asset: Option<&str>, at: usize, end: usize) -> Found {
    let mut found = Found::one(amount, at..end);
    let taken = |asset: &str| Taken {
        role: Ok(1),
        text: asset.to_owned(),
        tokens: at..end,
        is_unknown: false,
    };
    found.values.extend(asset.map(taken));
    found
}

/// An amount with its asset, or in dollars.
pub(super) fn money(text: &Text<'_>, at: usize) -> Option<Found> {
    if let Some(sum) = Sum::read(text, at).filter(|sum| sum.has_unit()) {
        let sign = if sum.is_dollars { "$" } else { "" };
        return Some(found(format!("{sign}{}", sum.value.text()), sum.asset, at, sum.end));
    }
    if let Some((portion, asset, end)) = portion(text, at) {
        return Some(found(portion, Some(asset), at, end));
    }
    // What is no number goes to the tool as it was typed, and the tool says what is wrong with it.
    let typed = text.value(at, Kind::Amount).filter(|_| number(text, at).is_none())?;
    let (asset, end) = asset_after(text, typed.tokens.end, "of my our")?;
    Some(found(typed.text.clone(), Some(asset), at, end))
}

/// A plain amount of the coin.
pub(super) fn coins(text: &Text<'_>, at: usize) -> Option<Found> {
    let sum = Sum::read(text, at).filter(|sum| sum.asset == Some("AVAX") && !sum.is_dollars)?;
    Some(Found::one(sum.value.text(), at..sum.end))
}

/// An amount that names no asset.
pub(super) fn quantity(text: &Text<'_>, at: usize) -> Option<Found> {
    let sum = Sum::read(text, at).filter(|sum| !sum.has_unit())?;
    Some(Found::one(sum.value.text(), at..sum.end))
}
