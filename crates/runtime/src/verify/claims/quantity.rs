//! A number with its unit, and the true values for which it is a fair thing to write.

use std::ops::RangeInclusive;

use alloy_primitives::U512;
use avalanche_ai_words::among;

use super::{
    number::Number,
    unit::{Dimension, Symbols, Unit, is_counted},
};

const ABOUT: &str = "about almost approx approximately around circa estimated nearly roughly some";
const OVER: &str = "over above exceeds least";
const UNDER: &str = "under below within";

/// How exact the writer says that a number is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hedge {
    None,
    About,
    Over,
    Under,
}

impl Hedge {
    /// The hedge with which `before` ends.
    pub(super) fn of(before: &str) -> Self {
        let before = before.trim_end_matches([' ', '*', '_', '`', '$', '.', '-', '+']);
        let mut words = before.rsplit(|c: char| !c.is_alphabetic()).map(str::to_lowercase);
        let (last, earlier) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let than = |comparatives| last == "than" && among(&earlier, comparatives);
        if before.ends_with(['~', '≈'])
            || among(&last, ABOUT)
            || (earlier == "close" && last == "to")
        {
            Self::About
        } else if ends_with_greater(before) || among(&last, OVER) || than("more greater") {
            Self::Over
        } else if before.ends_with(['<', '≤']) || among(&last, UNDER) || than("less fewer") {
            Self::Under
        } else {
            Self::None
        }
    }
}

/// Whether `before` ends with a comparison, and not with an arrow, an HTML tag or a quote's mark.
fn ends_with_greater(before: &str) -> bool {
    let Some(rest) = before.strip_suffix('>') else { return before.ends_with('≥') };
    let is_tag =
        rest.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '/').ends_with('<');
    !is_tag && !rest.ends_with(['-', '=']) && !rest.trim_matches([' ', '>']).is_empty()
}

#[derive(Clone, Debug)]
pub(super) struct Quantity {
    pub(super) number: Number,
    pub(super) unit: Unit,
    pub(super) hedge: Hedge,
}

impl Quantity {
    pub(super) fn exactly(number: Number, unit: Unit) -> Self {
        Self { number, unit, hedge: Hedge::None }
    }

    /// Reads the unit after a number, and gives what follows that. `3d 4h` is 76 hours.
    pub(super) fn read<'a>(number: Number, after: &'a str, symbols: &Symbols) -> (Self, &'a str) {
        let Some((mut unit, mut after)) = unit_after(after, symbols) else {
            let counts = number.exponent == 0 && after.strip_prefix(' ').is_some_and(is_counted);
            let dimension = if counts { Dimension::Count } else { Dimension::Unstated };
            return (Self::exactly(number, dimension.into()), after);
        };
        let mut number = number;
        while let Some((total, smaller, rest)) = next_part(number, &unit, after, symbols) {
            (number, unit, after) = (total, smaller, rest);
        }
        (Self::exactly(number, unit), after)
    }

    /// The number as it was written, whatever its unit.
    pub(super) fn written(&self) -> Option<U512> {
        self.number.scaled(1, 0)
    }

    /// The number in its dimension's own unit: whole coins, seconds, a ratio to 1.
    pub(super) fn value(&self) -> Option<U512> {
        self.number.scaled(self.unit.times, self.unit.exponent)
    }

    /// The true values that round to this one, in the terms of [`value`](Self::value).
    pub(super) fn fair_range(&self) -> Option<RangeInclusive<U512>> {
        let value = self.value()?;
        let is_hedged = self.hedge != Hedge::None;
        let shown = if is_hedged && self.number.exponent >= 0 {
            self.number.trimmed()
        } else {
            self.number
        };
        let step =
            Number { digits: U512::ONE, ..shown }.scaled(self.unit.times, self.unit.exponent)?;
        let (half, last) = (step / U512::from(2), step.saturating_sub(U512::ONE));
        let quarter = value / U512::from(4);
        let is_duration = self.unit.dimension == Dimension::Duration;
        // Digits are cut off as often as they are rounded, where that changes little.
        let may_cut = shown.digits >= U512::from(100) || is_duration;
        let (below, above) = match self.hedge {
            Hedge::Over => (U512::ZERO, last.max(quarter)),
            Hedge::Under => (step.max(quarter), U512::ZERO),
            _ => (half, if may_cut { last } else { half }),
        };
        // "2 AVAX" is no way to say 1.5, although it rounds to it.
        let most = match self.hedge {
            Hedge::Over => value,
            // Or any zero among the facts would support "under 0.0001".
            Hedge::Under => value.saturating_sub(U512::ONE),
            _ if is_hedged || is_duration || shown.exponent < 0 => quarter,
            _ => value / U512::from(20),
        };
        Some(value.saturating_sub(below.min(most))..=value.saturating_add(above.min(most)))
    }
}

/// The unit after a number, past any emphasis: `**12.5** AVAX`, `90-day`.
fn unit_after<'a>(text: &'a str, symbols: &Symbols) -> Option<(Unit, &'a str)> {
    let emphasis = ['*', '_', '`'];
    let start = text.trim_start_matches(emphasis);
    let start = start.strip_prefix([' ', '\u{a0}', '\u{202f}', '-']).unwrap_or(start);
    let start = start.trim_start_matches(emphasis);
    let (unit, length) = Unit::read(start, symbols)?;
    Some((unit, start.get(length..)?))
}

/// Adds the `4 hours` of "3 days and 4 hours" to the days.
fn next_part<'a>(
    number: Number,
    unit: &Unit,
    after: &'a str,
    symbols: &Symbols,
) -> Option<(Number, Unit, &'a str)> {
    let after = after.strip_prefix(',').unwrap_or(after);
    let (part, after) =
        Number::read(after.strip_prefix(" and").unwrap_or(after).strip_prefix(' ')?)?;
    let (smaller, after) = unit_after(after, symbols)?;
    let is_whole_time = |number: Number, unit: &Unit| {
        unit.dimension == Dimension::Duration && number.exponent == 0 && unit.exponent == 0
    };
    let per_larger = U512::from(unit.times / smaller.times);
    let digits = number.digits.checked_mul(per_larger)?.checked_add(part.digits)?;
    (is_whole_time(number, unit) && is_whole_time(part, &smaller) && part.digits < per_larger)
        .then_some((Number { digits, exponent: 0 }, smaller, after))
}
