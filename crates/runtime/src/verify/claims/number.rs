//! Numbers as they are written: `1,234.5`, `1.234,5`, `1.2M`, `3 × 10^9`.

use alloy_primitives::U512;
use avalanche_ai_words::alphanumeric;

/// Numbers are compared as whole multiples of 10^-`PLACES`. Any 256-bit amount still fits.
const PLACES: i32 = 40;
const MOST_DIGITS: usize = 100;

/// `digits` × 10^`exponent`. The exponent is the place of the last digit that was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Number {
    pub(super) digits: U512,
    pub(super) exponent: i32,
}

impl From<u64> for Number {
    fn from(whole: u64) -> Self {
        Self { digits: U512::from(whole), exponent: 0 }
    }
}

impl Number {
    /// Reads the number in digits that starts `text`, and gives what follows it.
    pub(super) fn read(text: &str) -> Option<(Self, &str)> {
        let (whole, mut rest) = digits(text);
        let mut all = whole.to_owned();
        let mut separator = None;
        if let Some((pairs, after)) = lakhs(rest).filter(|_| (1..=2).contains(&whole.len())) {
            all.extend(pairs.split(','));
            rest = after;
        }
        while (1..=3).contains(&whole.len()) && !whole.starts_with('0') {
            let Some((mark, group, after)) = group(rest) else { break };
            // One point is a decimal point: only `1.250.000` and `1.250,5` group with it.
            let is_decimal = mark == '.' && separator.is_none() && !continues(after);
            if is_decimal || separator.is_some_and(|first| first != mark) {
                break;
            }
            (separator, rest) = (Some(mark), after);
            all += group;
        }
        let may_be_comma =
            separator.map_or(whole.len() <= 3, |mark| mark != ',') && !whole.is_empty();
        let point =
            rest.strip_prefix('.').or_else(|| rest.strip_prefix(',').filter(|_| may_be_comma));
        let (fraction, after) =
            point.map(digits).filter(|(it, _)| !it.is_empty()).unwrap_or(("", rest));
        all += fraction;
        if all.is_empty() {
            return None;
        }
        // A longer number saturates, and then matches nothing.
        let digits = Some(all).filter(|all| all.len() <= MOST_DIGITS);
        let digits =
            digits.and_then(|all| U512::from_str_radix(&all, 10).ok()).unwrap_or(U512::MAX);
        let (shift, after) = magnitude(after).unwrap_or((0, after));
        let exponent = shift.saturating_sub(i32::try_from(fraction.len()).unwrap_or(i32::MAX));
        Some((Self { digits, exponent }, after))
    }

    /// The same number without trailing zeros, so that `1,200` is given to the hundreds.
    pub(super) fn trimmed(mut self) -> Self {
        let ten = U512::from(10);
        while !self.digits.is_zero() && (self.digits % ten).is_zero() {
            self = Self { digits: self.digits / ten, exponent: self.exponent.saturating_add(1) };
        }
        self
    }

    /// The number times `times` × 10^`exponent`, in multiples of 10^-[`PLACES`].
    pub(super) fn scaled(self, times: u64, exponent: i32) -> Option<U512> {
        let shift =
            u32::try_from(PLACES.checked_add(self.exponent)?.checked_add(exponent)?).ok()?;
        let factor = U512::from(10).checked_pow(U512::from(shift))?;
        self.digits.checked_mul(U512::from(times))?.checked_mul(factor)
    }
}

pub(super) fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// A separator and exactly three digits.
fn group(text: &str) -> Option<(char, &str, &str)> {
    let mark = text.chars().next().filter(|&c| ",._'’ \u{a0}\u{202f}\u{2009}".contains(c))?;
    let (group, after) = digits(text.get(mark.len_utf8()..)?);
    (group.len() == 3).then_some((mark, group, after))
}

/// The `,43,02` of `1,43,02,118`, as India groups digits.
fn lakhs(text: &str) -> Option<(&str, &str)> {
    let mut rest = text;
    while let Some((_, after)) = rest.strip_prefix(',').map(digits).filter(|it| it.0.len() == 2) {
        rest = after;
    }
    group(rest).filter(|(mark, ..)| *mark == ',')?;
    text.split_at_checked(text.len() - rest.len())
}

fn continues(text: &str) -> bool {
    text.strip_prefix(['.', ',']).is_some_and(|rest| !digits(rest).0.is_empty())
}

/// The power of ten in `e18`, ` × 10^18`, `M` or ` million`.
pub(super) fn magnitude(text: &str) -> Option<(i32, &str)> {
    let times = || {
        let mut signs = ["×", "x", "*", "\\times", "\\cdot"].iter();
        signs.find_map(|it| text.trim_start().strip_prefix(it))?.trim_start().strip_prefix("10")
    };
    if let Some(power) = text.strip_prefix(['e', 'E']).and_then(signed).or_else(|| power(times()?))
    {
        return Some(power);
    }
    let start = text.strip_prefix(' ').unwrap_or(text);
    let word = alphanumeric(start);
    let exponent = match word {
        "hundred" => 2,
        "k" | "K" | "thousand" => 3,
        "M" | "million" | "mn" | "mln" => 6,
        "B" | "bn" | "billion" => 9,
        "trillion" => 12,
        _ => return None,
    };
    Some((exponent, start.get(word.len()..)?))
}

/// The exponent in `^18`, `^{18}` or `¹⁸`.
pub(super) fn power(text: &str) -> Option<(i32, &str)> {
    if let Some((power, rest)) = text.strip_prefix("^{").and_then(signed) {
        return Some((power, rest.strip_prefix('}')?));
    }
    if let Some(plain) = text.strip_prefix('^') {
        return signed(plain);
    }
    let plain =
        |c| "⁰¹²³⁴⁵⁶⁷⁸⁹⁻".chars().zip("0123456789-".chars()).find(|it| it.0 == c).map(|it| it.1);
    let rest = text.trim_start_matches(|c| plain(c).is_some());
    let raised: String = text.chars().map_while(plain).collect();
    Some((raised.parse().ok()?, rest))
}

fn signed(text: &str) -> Option<(i32, &str)> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (_, rest) = digits(unsigned);
    Some((text.get(..text.len() - rest.len())?.parse().ok()?, rest))
}
