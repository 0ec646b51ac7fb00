//! Lines and tables. Everything written here is stripped of control characters, so text from a
//! model or a chain cannot drive the terminal.

use std::fmt::Display;

use anstyle::Style;
use avalanche_ai_types::text::{one_line, printable};
use unicode_width::UnicodeWidthStr;

use super::style::{FAINT, PLAIN, STRONG};

/// A cell wider than this pushes the rest of its own row to the right, and no other.
const MAX_COLUMN: usize = 70;

/// Text on its way to a stream.
#[derive(Default)]
pub(crate) struct Page {
    text: String,
    /// Whether something was printed just before it.
    continues: bool,
}

/// One line of text in one style.
pub(crate) struct Cell(Style, String);

impl Cell {
    pub(crate) fn new(style: Style, text: impl Display) -> Self {
        Self(style, one_line(&text.to_string()))
    }
}

impl<T: Display> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::new(PLAIN, text)
    }
}

impl Page {
    /// Goes on from text that was printed before, if `continues`.
    pub(crate) fn continuing(&mut self, continues: bool) {
        self.continues = continues;
    }

    /// Text of any number of lines.
    pub(crate) fn text(&mut self, style: Style, text: impl Display) {
        self.text += &format!("{style}{}{style:#}\n", printable(&text.to_string()));
    }

    pub(crate) fn line(&mut self, text: impl Display) {
        self.text(PLAIN, text);
    }

    /// An empty line, unless the page starts here.
    pub(crate) fn gap(&mut self) {
        if self.continues || !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    pub(crate) fn heading(&mut self, text: impl Display) {
        self.gap();
        self.text(STRONG, one_line(&text.to_string()));
    }

    /// Rows under a heading.
    pub(crate) fn rows<const N: usize>(&mut self, rows: impl IntoIterator<Item = [Cell; N]>) {
        self.align("  ", rows.into_iter().collect());
    }

    /// Rows under their columns' names, or `empty` if there are none.
    pub(crate) fn table<const N: usize>(
        &mut self,
        columns: [&str; N],
        rows: impl IntoIterator<Item = [Cell; N]>,
        empty: &str,
    ) {
        let header = columns.map(|name| Cell::new(FAINT, name.to_uppercase()));
        match [header].into_iter().chain(rows).collect::<Vec<_>>() {
            rows if rows.len() == 1 => self.line(empty),
            rows => self.align("", rows),
        }
    }

    fn align<const N: usize>(&mut self, indent: &str, rows: Vec<[Cell; N]>) {
        let mut widths = [0; N];
        for row in &rows {
            for (widest, Cell(_, text)) in widths.iter_mut().zip(row) {
                if text.width() <= MAX_COLUMN {
                    *widest = text.width().max(*widest);
                }
            }
        }
        for row in rows {
            let (mut line, mut padding) = (indent.to_owned(), 0);
            for (Cell(style, text), width) in row.into_iter().zip(widths) {
                if !text.is_empty() {
                    line += &format!("{:padding$}{style}{text}{style:#}", "");
                    padding = 0;
                }
                padding += width.saturating_sub(text.width()) + 2;
            }
            self.text += &line;
            self.text.push('\n');
        }
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }

    pub(super) fn into_string(self) -> String {
        self.text
    }
}

/// The items with commas between them.
pub(crate) fn joined(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
