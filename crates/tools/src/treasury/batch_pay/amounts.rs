//! Amounts as any locale writes them. One that could be read two ways is refused.

use std::fmt;

use avalanche_ai_types::{Decimal, Problem, Result, text::quoted};
use avalanche_ai_workspace::spreadsheet::{Cell, CellKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    known::Known,
    units::{is_ticker, is_unit},
};

/// Signs of a negative amount. Accountants put one in brackets.
const NEGATIVE: [char; 4] = ['-', '−', '–', '('];

const MEND: &str = "Give the amount to send, or leave the line out with skip_lines.";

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
    pub(super) fn of<'a>(
        amounts: impl Iterator<Item = &'a Cell>,
        is_comma_separated: bool,
        given: Option<Mark>,
    ) -> Self {
        let mut texts = amounts.filter(|cell| cell.kind == CellKind::Text);
        let shown = texts.find_map(|cell| shows(split(&cell.text).number));
        let implied = is_comma_separated.then_some(Mark::Point);
        given.map(Self::Given).or(shown.or(implied).map(Self::Shown)).unwrap_or(Self::Unknown)
    }

    /// The amount in a cell, and the units beside it.
    pub(super) fn read(self, cell: &Cell) -> Result<(Decimal, Vec<&str>)> {
        let refuse = |code, cause: &str, hint| {
            Problem::input(code, format!("the amount {} {cause}", quoted(&cell.text)), hint)
        };
        if let CellKind::NoQuantity(cause) = cell.kind {
            return Err(refuse("bad-amount", cause, "Put the amount itself in the cell."));
        }
        if cell.text.is_empty() {
            return Err(Problem::input("bad-amount", "it has no amount", MEND));
        }
        let Written { before, number, after } = split(&cell.text);
        if before.contains(NEGATIVE) || after == "-" {
            return Err(refuse("bad-amount", "is negative", MEND));
        }
        let units: Vec<_> = before.split_whitespace().chain(after.split_whitespace()).collect();
        if units.iter().any(|unit| unit.starts_with(|c: char| c.is_ascii_punctuation() && c != '$'))
        {
            return Err(refuse("bad-amount", "holds more than a number and its unit", MEND));
        }
        let mark = match (self, shows(number)) {
            _ if cell.kind == CellKind::Number => Mark::Point,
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
            return Err(refuse("bad-amount", "is zero", MEND));
        }
        Ok((amount, units))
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

/// An amount's cell: `$`, `12.50` and `USDC`.
struct Written<'a> {
    before: &'a str,
    number: &'a str,
    after: &'a str,
}

fn split(cell: &str) -> Written<'_> {
    let is_numeric = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',');
    // A symbol that stands apart may hold digits and points of its own, as `USDC.e` does.
    let apart =
        cell.rsplit_once(char::is_whitespace).filter(|it| it.1.starts_with(char::is_alphabetic));
    let body = apart.map_or(cell, |(body, _)| body);
    let Some(last) = body.rfind(|c: char| c.is_ascii_digit()) else {
        return Written { before: "", number: cell, after: "" };
    };
    let end = last + 1 + usize::from(body.get(last + 1..) == Some("."));
    let (head, after) = cell.split_at_checked(end).unwrap_or((cell, ""));
    let (before, number) =
        head.split_at_checked(head.find(is_numeric).unwrap_or(0)).unwrap_or(("", head));
    Written { before: before.trim(), number, after: after.trim() }
}

/// Whether a cell is meant as an amount, be it negative or ambiguous. A date is not, nor "Room 12".
pub(super) fn is_amount(cell: &str, known: &Known) -> bool {
    let Written { before, number, after } = split(cell);
    let (before, after) = (before.trim_matches(NEGATIVE), after.trim_matches([')', '-']));
    let is_read = |mark| match Marks::Given(mark).read(&Cell::text(number)) {
        Ok(_) => true,
        Err(_) => number.contains('0') && number.bytes().all(|byte| b"0.,".contains(&byte)),
    };
    (before.is_empty() || is_unit(before, known))
        && (after.is_empty() || is_ticker(after) || is_unit(after, known))
        && (is_read(Mark::Point) || is_read(Mark::Comma))
}

/// Whether a comma and more digits could follow a cell, as they can `1` and `1.250`.
pub(super) fn may_continue(cell: &str) -> bool {
    let Written { number, after, .. } = split(cell);
    after.is_empty() && !number.contains(',') && shows(number) != Some(Mark::Point)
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
