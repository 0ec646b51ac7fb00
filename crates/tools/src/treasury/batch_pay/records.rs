//! Cutting a text into rows of cells.

use std::fmt;

use avalanche_ai_types::{Problem, Result, text::printable};
use avalanche_ai_workspace::spreadsheet::{Cell, CellKind, Row};

use super::{amounts::is_amount, known::Known, units::is_ticker};

pub(super) const MAX_COLUMNS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    Mark(u8),
    /// Spaces or `=`, as in the lists that Disperse takes.
    Spaces,
}

impl Separator {
    pub(super) const COMMA: Self = Self::Mark(b',');
    /// Spaces come last, since a file with any other separator has them too.
    pub(super) const ALL: [Self; 5] =
        [Self::COMMA, Self::Mark(b';'), Self::Mark(b'\t'), Self::Mark(b'|'), Self::Spaces];
}

impl fmt::Display for Separator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Spaces => f.write_str("spaces as the separator"),
            Self::Mark(b'\t') => f.write_str("a tab as the separator"),
            Self::Mark(mark) => write!(f, "\"{}\" as the separator", char::from(mark)),
        }
    }
}

/// The first `limit` rows that are not empty. Every line of `text` ends in a line feed alone.
pub(super) fn rows(text: &str, separator: Separator, limit: usize) -> Vec<Row> {
    let row = |number, cells: Vec<String>| {
        tidy(Row { number, cells: cells.into_iter().map(Cell::text).collect(), withdrawn: None })
    };
    let Separator::Mark(mark) = separator else {
        let rows = text.lines().zip(1..).filter_map(|(line, at)| row(at, spaced_cells(line)));
        return rows.take(limit).collect();
    };
    let reader = csv::ReaderBuilder::new()
        .delimiter(mark)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut line, mut counted) = (1, 0);
    // Valid UTF-8 in memory, read flexibly, cannot fail.
    let records = reader.into_records().map_while(std::result::Result::ok);
    let rows = records.filter_map(|record| {
        // The reader's own line number lags after an empty line.
        let start = record.position().and_then(|it| usize::try_from(it.byte()).ok());
        let rest =
            text.get(start.unwrap_or(counted)..).unwrap_or_default().trim_start_matches('\n');
        let passed = text.get(counted..text.len() - rest.len()).unwrap_or_default();
        line += passed.matches('\n').count();
        counted += passed.len();
        row(line, record.iter().map(str::to_owned).collect())
    });
    rows.take(limit).collect()
}

/// A symbol stays with the number before it.
fn spaced_cells(line: &str) -> Vec<String> {
    let mut cells: Vec<String> = Vec::new();
    for word in line.split([' ', '\t', '=', '\u{A0}']).filter(|it| !it.is_empty()) {
        let is_number = |cell: &str| cell.chars().all(|c| c.is_ascii_digit() || ".,".contains(c));
        match cells.last_mut().filter(|last| is_number(last) && is_ticker(word)) {
            Some(number) => *number += &format!(" {word}"),
            None => cells.push(word.to_owned()),
        }
    }
    cells
}

/// The row without invisible characters or padding, unless that leaves it empty.
pub(super) fn tidy(mut row: Row) -> Option<Row> {
    // One filled cell past the limit is enough to have the row refused.
    let mut past = row.cells.split_off(row.cells.len().min(MAX_COLUMNS)).into_iter();
    row.cells.extend(past.find(|cell| !cell.text.trim().is_empty()));
    for cell in &mut row.cells {
        cell.text = printable(&cell.text).trim().trim_matches(['"', '\'']).trim().to_owned();
    }
    row.cells.iter().any(|cell| !cell.text.is_empty()).then_some(row)
}

/// Refuses a quote that swallows the rows after it: one that is never closed, or that a stray quote
/// further down closes.
pub(super) fn check_quotes(
    text: &str,
    rows: &[Row],
    separator: Separator,
    known: &Known,
) -> Result<()> {
    let Separator::Mark(mark) = separator else { return Ok(()) };
    let lines: Vec<&str> = text.lines().collect();
    let is_payment = |line: &str| {
        let cells = || line.split([',', ';', '\t', '|']).map(str::trim);
        cells().any(|it| known.is_payee(it)) && cells().any(|it| is_amount(it, known))
    };
    let ends = rows.iter().skip(1).map(|next| next.number - 1).chain([lines.len()]);
    for (row, end) in rows.iter().zip(ends) {
        let spanned = lines.get(row.number - 1..end).unwrap_or_default();
        let quotes: usize = spanned.iter().map(|line| line.matches('"').count()).sum();
        let runs_on = spanned.iter().skip(1).any(|line| line.contains(char::is_alphanumeric));
        let mut quoted = row.cells.iter().flat_map(|cell| cell.text.lines());
        // A row that lies wholly inside the quote shows a separator between filled cells.
        let holds_row = spanned.get(1..spanned.len().saturating_sub(1)).is_some_and(|inner| {
            inner.iter().any(|line| {
                line.split(char::from(mark)).skip(1).any(|it| is_amount(it.trim(), known))
            })
        });
        if runs_on && (quotes % 2 == 1 || holds_row || quoted.any(is_payment)) {
            return Err(Problem::input(
                "bad-row",
                format!(
                    "line {} opens a quote that runs on to line {end}, over other rows",
                    row.number
                ),
                "Close the quote on its own line, or remove it.",
            ));
        }
    }
    Ok(())
}

/// A row's cell in a column, which is empty if the row is shorter.
pub(super) fn cell(row: &Row, column: usize) -> &Cell {
    static EMPTY: Cell = Cell { text: String::new(), kind: CellKind::Text };
    row.cells.get(column).unwrap_or(&EMPTY)
}

/// The texts of a row's cells that are not empty.
pub(super) fn filled(row: &Row) -> impl Iterator<Item = &str> {
    row.cells.iter().map(|cell| cell.text.as_str()).filter(|text| !text.is_empty())
}
