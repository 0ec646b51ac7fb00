//! Amounts as any locale writes them. One that could be read two ways is refused.

use std::fmt;

use avalanche_ai_types::{Decimal, Problem, Result, text::quoted};
use schemars::JsonSchema;
use serde::Deserialize;

use super::sheet::{Separator, Sheet};

/// What sets the decimals off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mark {
    Point,
    Comma,
}

impl Mark {
    fn char(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// How one file writes its amounts.
#[derive(Clone, Copy)]
pub(super) enum Marks {
    /// The caller said so.
    Given(Mark),
    /// The first amount that can be read only one way shows it, or else the separator does.
    Shown(Mark),
    /// Nothing shows it.
    Unknown,
}

impl Marks {
    pub(super) fn of(sheet: &Sheet, given: Option<Mark>) -> Self {
        let shown = sheet.rows.iter().find_map(|row| shows(split(&row.amount).0));
        let implied = (sheet.separator == Separator::COMMA).then_some(Mark::Point);
        given.map(Self::Given).or(shown.or(implied).map(Self::Shown)).unwrap_or(Self::Unknown)
    }

    /// The amount in a cell, and the symbol beside it, if any.
    pub(super) fn read(self, cell: &str) -> Result<(Decimal, Option<&str>)> {
        let refuse = |code, cause: &str, hint| {
            Problem::input(code, format!("the amount {} {cause}", quoted(cell)), hint)
        };
        let (number, symbol) = split(cell);
        let mark = match (self, shows(number)) {
            (Self::Given(mark), _) => mark,
            (Self::Shown(mark), Some(own)) if own != mark => {
                let hint = "Write every amount with the same decimal mark.";
                return Err(refuse(
                    "bad-amount",
                    "has another decimal mark than an earlier row",
                    hint,
                ));
            }
            (_, Some(own)) => own,
            // Being wrong here is being wrong a thousandfold, so only the plain form passes.
            (Self::Shown(Mark::Point), None) if !number.contains(',') => Mark::Point,
            (_, None) if !number.contains(['.', ',']) => Mark::Point,
            (_, None) => {
                let hint = "Remove thousands separators or add a last decimal 0, or give decimal_mark=point or comma.";
                return Err(refuse(
                    "ambiguous-amount",
                    "is ambiguous: it could have decimals or thousands",
                    hint,
                ));
            }
        };
        let (whole, fraction) = number.split_once(mark.char()).unwrap_or((number, ""));
        let groups: Vec<_> = whole.split(|c| c == mark.other().char() || is_spacer(c)).collect();
        if let [first, rest @ ..] = groups.as_slice()
            && !rest.is_empty()
            && !(starts_thousands(first) && rest.iter().all(|group| group.len() == 3))
        {
            return Err(refuse(
                "bad-amount",
                "is not in groups of three digits",
                "Write it without separators.",
            ));
        }
        let point = if fraction.is_empty() { "" } else { "." };
        let amount: Decimal = format!("{}{point}{fraction}", groups.concat()).parse()?;
        if amount.is_zero() {
            return Err(refuse("bad-amount", "is zero", "Remove the row, or give its amount."));
        }
        Ok((amount, symbol))
    }
}

impl fmt::Display for Marks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(mark) | Self::Shown(mark) => {
                write!(f, "\"{}\" as the decimal mark", mark.char())
            }
            Self::Unknown => f.write_str("no decimals"),
        }
    }
}

/// `12.5 USDC` as its number and its symbol.
fn split(cell: &str) -> (&str, Option<&str>) {
    match cell.rsplit_once(char::is_whitespace) {
        Some((number, symbol)) if symbol.starts_with(char::is_alphabetic) => {
            (number.trim(), Some(symbol))
        }
        _ => (cell, None),
    }
}

/// The decimal mark that a number must have been written with, if there is only one.
fn shows(number: &str) -> Option<Mark> {
    let (before, after) = number.rsplit_once(['.', ','])?;
    let last = if number.get(before.len()..)?.starts_with('.') { Mark::Point } else { Mark::Comma };
    if before.contains(last.char()) {
        Some(last.other())
    } else {
        (after.len() != 3 || !starts_thousands(before)).then_some(last)
    }
}

fn starts_thousands(group: &str) -> bool {
    (1..=3).contains(&group.len()) && !group.starts_with('0')
}

fn is_spacer(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\'' | '’')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn amounts(file: &str) -> Result<Vec<String>> {
        let sheet = Sheet::parse(file)?;
        let marks = Marks::of(&sheet, None);
        sheet
            .rows
            .iter()
            .map(|row| Ok(row.check().and(marks.read(&row.amount))?.0.to_string()))
            .collect()
    }

    fn seeded() -> ProptestConfig {
        let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
        ProptestConfig { rng_seed, failure_persistence: None, ..ProptestConfig::default() }
    }

    fn grouped(whole: u64, spacer: &str) -> String {
        let digits: Vec<char> = whole.to_string().chars().collect();
        digits.rchunks(3).rev().map(String::from_iter).collect::<Vec<_>>().join(spacer)
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_amount_in_any_locale_is_read_as_meant_or_refused(
            rows in prop::collection::vec((1..10_000_000u64, 0..4u32, "[0-9]{0,4}"), 1..4),
            (mark, spacer) in prop::sample::select(vec![(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u{202F}")]),
        ) {
            let rows = rows.iter().map(|(whole, shrink, fraction)| (1 + whole / 100u64.pow(*shrink), fraction));
            let (mut file, mut meant) = ("to;amount\n".to_owned(), Vec::new());
            for (whole, fraction) in rows {
                let mark = if fraction.is_empty() { "" } else { mark };
                file += &format!("a;{}{mark}{fraction}\n", grouped(whole, spacer));
                meant.push(format!("{whole}.{fraction}").parse::<Decimal>().unwrap().to_string());
            }
            match amounts(&file) {
                Ok(read) => prop_assert_eq!(read, meant),
                Err(problem) => prop_assert_eq!(problem.code, "ambiguous-amount"),
            }
        }

        #[test]
        fn no_text_makes_the_reader_panic_or_lose_a_row(body in "[0-9a,.;'\t\r\n é€x-]{0,80}") {
            let file = format!("to,amount\n{body}");
            let filled = body.split(['\r', '\n']).filter(|line| line.contains(|c: char| c.is_alphanumeric()));
            if let Ok(read) = amounts(&file) {
                prop_assert_eq!(read.len(), filled.count());
            }
        }
    }
}
