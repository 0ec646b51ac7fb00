//! Finding the table in a file: its sheet or its separator, and its header.

use std::fmt;

use avalanche_ai_types::{
    Digest, Problem, Result,
    text::{quoted, suggest},
};
use avalanche_ai_workspace::spreadsheet::{Document, Row, Sheet};

use super::{
    amounts::is_amount,
    args::LineRange,
    heading::{Heading, Role},
    known::{Known, addresses_in},
    records::{self, MAX_COLUMNS, Separator, cell, filled},
};
pub(super) use crate::treasury::payment::MAX_PAYMENTS;

/// Room for titles, notes, totals and lines that are left out.
const MAX_LINES: usize = 5 * MAX_PAYMENTS;
/// How far down the table may start, below titles and notes.
const MAX_HEADER_LINE: usize = 50;

/// Every row of a text or of one sheet that is not empty, each in one place.
pub(super) struct Table {
    pub(super) source: Source,
    /// Of the text, or of this sheet alone with its name: one workbook may hold several months.
    pub(super) digest: Digest,
    pub(super) above: Vec<Row>,
    pub(super) header: Option<Row>,
    pub(super) body: Vec<Row>,
    /// The rows that `skip_lines` leaves out.
    pub(super) skipped: Vec<Row>,
}

pub(super) enum Source {
    Text(Separator),
    /// `others` are the workbook's other sheets that are not empty.
    Sheet {
        name: String,
        others: Vec<String>,
    },
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(separator) => write!(f, "with {separator}"),
            Self::Sheet { name, .. } => write!(f, "from the sheet {}", quoted(name)),
        }
    }
}

/// Where a table starts among the rows.
struct Start {
    header: Option<usize>,
    body: usize,
}

impl Table {
    pub(super) fn find(document: Document, known: &Known) -> Result<Self> {
        let (digest, (source, rows)) = match document {
            Document::Text(text) => (Digest::of(&[text.as_bytes()]), text_rows(&text, known)?),
            Document::Workbook(sheets) => {
                let (sheet, others) = choose_sheet(sheets, known)?;
                let digest = Digest::of(&[sheet.text().as_bytes()]);
                (digest, (Source::Sheet { name: sheet.name, others }, sheet.rows))
            }
        };
        if rows.len() > MAX_LINES {
            return Err(too_many_rows());
        }
        if let Some(row) = rows.iter().find(|row| row.cells.len() > MAX_COLUMNS) {
            let message = format!("line {} has more than {MAX_COLUMNS} columns", row.number);
            return Err(Problem::input(
                "too-large",
                message,
                "Remove the columns that are not needed.",
            ));
        }
        let is_found = |lines: &&LineRange| rows.iter().any(|row| lines.contains(row.number));
        if let Some(lines) = known.args.skip_lines.iter().find(|it| !is_found(it)) {
            let message = format!("skip_lines names {lines}, where there is nothing");
            return Err(Problem::input(
                "bad-argument",
                message,
                "Count lines from 1, with the header.",
            ));
        }
        let (skipped, mut above): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| known.args.skips(row.number));
        let is_spaced = matches!(source, Source::Text(Separator::Spaces));
        let start = start(&above, is_spaced, known).ok_or_else(no_table)?;
        let body = above.split_off(start.body);
        let header = start.header.map(|at| above.remove(at));
        Ok(Self { source, digest, above, header, body, skipped })
    }
}

fn text_rows(text: &str, known: &Known) -> Result<(Source, Vec<Row>)> {
    if known.args.sheet.is_some() {
        let message = "it is a text, which has no sheets";
        return Err(Problem::input("bad-argument", message, "Leave `sheet` out."));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let head = |separator| records::rows(&text, separator, MAX_HEADER_LINE);
    let fits = |&it: &Separator| start(&head(it), it == Separator::Spaces, known).is_some();
    // With none, a quote in a title may have swallowed the table, which is worth saying.
    let separator = Separator::ALL.into_iter().find(fits).unwrap_or(Separator::COMMA);
    let rows = records::rows(&text, separator, MAX_LINES + 1);
    if rows.len() <= MAX_LINES {
        records::check_quotes(&text, &rows, separator, known)?;
    }
    Ok((Source::Text(separator), rows))
}

/// The sheet to pay, and the names of the others that are not empty.
fn choose_sheet(mut sheets: Vec<Sheet>, known: &Known) -> Result<(Sheet, Vec<String>)> {
    for sheet in &mut sheets {
        sheet.rows = sheet.rows.drain(..).filter_map(records::tidy).collect();
    }
    let chosen = match &known.args.sheet {
        Some(name) => {
            let is_it = |it: &Sheet| it.name.trim().to_lowercase() == name.trim().to_lowercase();
            sheets.iter().position(is_it).ok_or_else(|| {
                let hint = suggest(name, sheets.iter().map(|it| it.name.as_str()));
                Problem::input("unknown-sheet", format!("it has no sheet {}", quoted(name)), hint)
            })?
        }
        None => only_sheet_of_payments(&sheets, known)?,
    };
    let sheet = sheets.remove(chosen);
    let others = sheets.into_iter().filter(|it| !it.rows.is_empty()).map(|it| it.name).collect();
    Ok((sheet, others))
}

fn only_sheet_of_payments(sheets: &[Sheet], known: &Known) -> Result<usize> {
    let may_pay = |(_, sheet): &(usize, &Sheet)| {
        let has_payment = |row: &Row| {
            filled(row).any(|it| addresses_in(it).next().is_some())
                && filled(row).any(|it| is_amount(it, known))
        };
        start(&sheet.rows, false, known).is_some() || sheet.rows.iter().any(has_payment)
    };
    let found: Vec<_> = sheets.iter().enumerate().filter(may_pay).collect();
    let message = match found[..] {
        [] => return Err(no_table()),
        [(at, sheet)] if !sheet.is_hidden => return Ok(at),
        [(_, sheet)] => format!("its only sheet of payments, {}, is hidden", quoted(&sheet.name)),
        _ => {
            let names: Vec<_> = found.iter().take(20).map(|(_, it)| quoted(&it.name)).collect();
            format!("{} sheets hold payments: {}", found.len(), names.join(", "))
        }
    };
    Err(Problem::input("ambiguous-sheet", message, "Say which to pay, with sheet=NAME."))
}

/// A header is known by its names, or else by standing right above the rows. In a list with spaces
/// any title has several cells, so there only the names count.
fn start(rows: &[Row], is_spaced: bool, known: &Known) -> Option<Start> {
    let head: Vec<&Row> = rows.iter().take(MAX_HEADER_LINE).collect();
    let amount_column = |row: &Row| row.cells.iter().rposition(|it| is_amount(&it.text, known));
    let first = head.iter().enumerate().find_map(|(at, row)| {
        let column = amount_column(row).filter(|_| filled(row).any(|it| known.is_payee(it)))?;
        Some((at, column))
    });
    let named = |at: &usize| head.get(*at).is_some_and(|row| is_header(row, known));
    let before = first.and_then(|(first, _)| (0..first).rfind(named));
    if let Some(header) = before.or_else(|| (0..head.len()).find(named)) {
        return Some(Start { header: Some(header), body: header + 1 });
    }
    let (first, column) = first?;
    let is_row =
        |at: &usize| head.get(*at).is_some_and(|it| is_amount(&cell(it, column).text, known));
    let body = (0..first).rev().take_while(is_row).last().unwrap_or(first);
    let could_be_header = |at: &usize| {
        head.get(*at).is_some_and(|row| {
            !is_spaced && filled(row).count() > 1 && !filled(row).any(|it| known.is_payee(it))
        })
    };
    Some(Start { header: body.checked_sub(1).filter(could_be_header), body })
}

fn is_header(row: &Row, known: &Known) -> bool {
    let roles: Vec<Role> = filled(row).map(|title| Heading::of(title, known).role).collect();
    roles.iter().any(|role| matches!(role, Role::Payee | Role::Name))
        && roles.iter().any(|role| matches!(role, Role::Amount | Role::Adjustment))
        && !filled(row).any(|it| is_amount(it, known))
        && !filled(row).any(|it| addresses_in(it).next().is_some())
}

fn no_table() -> Problem {
    Problem::input(
        "no-header",
        format!(
            "no row in the first {MAX_HEADER_LINE} names an address column and an amount column, or holds an address and an amount"
        ),
        "Start the table with a header such as: address,amount,token",
    )
}

pub(super) fn too_many_rows() -> Problem {
    Problem::input("too-large", format!("it has more than {MAX_PAYMENTS} rows"), "Split it.")
}
