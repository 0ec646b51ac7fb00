//! Files as spreadsheets save them: text, and `.xlsx` and `.ods` workbooks.
//!
//! `calamine` reads a workbook's values. It does not tell which rows are hidden or how an `.ods`
//! number is shown, and both bear on what a sheet means, so those are taken from the XML.

mod grid;
mod number;
mod ods;
mod package;
mod xlsx;

use std::borrow::Cow;

use avalanche_ai_types::{
    Problem, Result,
    text::{one_line, shorten},
};
use package::Package;

const ZIP: &[u8] = b"PK\x03\x04";
/// How `.xls` files start, and any Office file that has a password.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

/// What a file holds.
#[derive(Clone, Debug)]
pub enum Document {
    /// UTF-8, or the UTF-16 that a byte order mark announces. Any other byte is U+FFFD.
    Text(String),
    /// The sheets of a workbook, in order.
    Workbook(Vec<Sheet>),
}

/// One sheet of a workbook.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// The name on its tab.
    pub name: String,
    /// Whether its tab is hidden.
    pub is_hidden: bool,
    /// The rows that are not empty.
    pub rows: Vec<Row>,
}

/// A row of a sheet, or a record of a text.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Its number, from 1.
    pub number: usize,
    /// Its cells, from the first column on.
    pub cells: Vec<Cell>,
    /// Why a person who looks at the sheet would not count it: "is hidden", "is struck out".
    pub withdrawn: Option<&'static str>,
}

/// One cell. Of a formula it holds the result that was saved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    /// Its value.
    pub text: String,
    /// How to read the value.
    pub kind: CellKind,
}

/// What a cell's text is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CellKind {
    /// Text, in which a number is spelt in its author's way.
    #[default]
    Text,
    /// An exact number with a decimal point, and after a space any unit that its format shows.
    Number,
    /// A value that is no quantity, for this reason: "is a percentage".
    NoQuantity(&'static str),
}

impl Document {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(COMPOUND_FILE) {
            return Err(unreadable("it is an .xls file, or has a password"));
        }
        if !bytes.starts_with(ZIP) {
            return Ok(Self::Text(encoding_rs::UTF_8.decode(bytes).0.into_owned()));
        }
        let package = Package::open(bytes)?;
        let read = if package.has(ods::CONTENT) { ods::read } else { xlsx::read };
        read(package).map(Self::Workbook)
    }

    /// All of its text.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Workbook(sheets) => sheets.iter().map(Sheet::text).collect(),
        }
    }
}

impl Sheet {
    /// Its name, and then a line for each row, with tabs between the cells.
    pub fn text(&self) -> String {
        let line = |row: &Row| Vec::from_iter(row.cells.iter().map(|it| &*it.text)).join("\t");
        std::iter::once(self.name.clone())
            .chain(self.rows.iter().map(line))
            .map(|it| it + "\n")
            .collect()
    }
}

impl Cell {
    /// A cell of text.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), kind: CellKind::Text }
    }

    fn no_quantity(text: impl ToString, cause: &'static str) -> Self {
        Self { text: text.to_string(), kind: CellKind::NoQuantity(cause) }
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    let cause = cause.to_string();
    let cause = shorten(&cause, 200);
    Problem::input(
        "bad-file",
        format!("it cannot be read as a workbook: {}", one_line(&cause)),
        "Save it as .xlsx, .ods or CSV, with no password.",
    )
}

fn too_large(what: &str) -> Problem {
    let hint = "Copy the table into a workbook of its own, or save it as CSV.";
    Problem::input("too-large", format!("the workbook {what}"), hint)
}
