//! The arguments with which a caller chooses rows, and settles what a file leaves in doubt.

use std::{fmt, num::NonZeroUsize, str::FromStr};

use avalanche_ai_types::{Problem, Result, TaskId, serde_as_text, text::quoted};
use schemars::JsonSchema;
use serde::Deserialize;

use super::amounts::Mark;
use crate::treasury::memo::Memo;

#[derive(Deserialize, JsonSchema)]
pub(in crate::treasury) struct Args {
    /// A CSV, .xlsx or .ods file with columns for the address, the amount and optionally the token.
    pub(super) file: String,
    /// The token of rows that name none: a listed symbol or an address. Default: the network's coin.
    pub(super) token: Option<String>,
    /// Settles an amount such as 1,250 or 1.250 that the file leaves ambiguous.
    pub(super) decimal_mark: Option<Mark>,
    /// A task that paid some of these rows, or waits to. Only the rows that it has not paid are sent.
    pub(super) continues: Option<TaskId>,
    /// The workbook's sheet to pay, if several hold payments.
    pub(super) sheet: Option<String>,
    /// The name or letter of the column of addresses, if that is in doubt.
    pub(super) address_column: Option<String>,
    /// The same for the amounts to send.
    pub(super) amount_column: Option<String>,
    /// The same for the tokens.
    pub(super) token_column: Option<String>,
    /// Columns that the operator said to disregard.
    #[serde(default)]
    pub(super) skip_columns: Vec<String>,
    /// Lines that the operator said to leave unpaid, such as 4 or 7-9.
    #[serde(default)]
    pub(super) skip_lines: Vec<LineRange>,
    /// Pay only the rows of these: addresses, contacts, or whole names from the file's name column.
    pub(super) only: Option<Vec<String>>,
    /// Pay every row but those of these.
    #[serde(default)]
    pub(super) except: Vec<String>,
    /// Pay only so many rows from the top.
    pub(super) first: Option<NonZeroUsize>,
    /// Pay only so many rows from the bottom.
    pub(super) last: Option<NonZeroUsize>,
    /// Pay only these rows, such as 2 or 4-6. The first payment is row 1.
    pub(super) rows: Option<Vec<LineRange>>,
    /// A note for the approver and the receipt, such as an invoice number. It does not go on chain.
    pub(super) memo: Option<Memo>,
}

impl Args {
    pub(super) fn skips(&self, line: usize) -> bool {
        self.skip_lines.iter().any(|lines| lines.contains(line))
    }
}

/// `4` or `7-9`.
#[derive(Clone, Copy)]
pub(super) struct LineRange {
    pub(super) first: usize,
    pub(super) last: usize,
}

impl LineRange {
    pub(super) fn contains(self, line: usize) -> bool {
        (self.first..=self.last).contains(&line)
    }
}

impl FromStr for LineRange {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) if first <= last => Ok(Self { first, last }),
            _ => Err(Problem::input(
                "bad-argument",
                format!("{} is neither a line nor a range of lines", quoted(text)),
                "Write it as 4 or 7-9.",
            )),
        }
    }
}

impl fmt::Display for LineRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.first == self.last {
            true => write!(f, "{}", self.first),
            false => write!(f, "{}-{}", self.first, self.last),
        }
    }
}

serde_as_text!(LineRange);
