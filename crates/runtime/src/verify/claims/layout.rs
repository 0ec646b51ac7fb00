//! The parts of Markdown that decide what a number means: lists, tables and code.

use avalanche_ai_words::{alphanumeric, among};

use super::{
    number::digits,
    unit::{Dimension, Symbols, Unit},
};

const LANGUAGES: &str = "solidity sol vyper js javascript ts typescript rust python go toml diff";
const ROW_HEADINGS: [&str; 6] = ["", "#", "no", "no.", "rank", "step"];

/// Follows a text from line to line.
#[derive(Default)]
pub(super) struct Layout {
    /// Within a fence, whether it holds source code.
    fence: Option<bool>,
    highest_item: u64,
    table: Option<Table>,
}

struct Table {
    /// The unit in each column's heading, as in `Balance (AVAX)`.
    units: Vec<Option<Unit>>,
    is_numbered: bool,
}

impl Layout {
    /// Moves to `line`, and gives the part of it that follows any numbering.
    pub(super) fn enter<'a>(&mut self, line: &'a str, symbols: &Symbols) -> &'a str {
        let trimmed = line.trim();
        if let Some(tag) = trimmed.strip_prefix("```") {
            let is_code = among(&alphanumeric(tag).to_lowercase(), LANGUAGES);
            self.fence = if self.fence.is_some() { None } else { Some(is_code) };
            return line;
        }
        let Some(cells) = trimmed.strip_prefix('|') else {
            self.table = None;
            let start = line.trim_start_matches([' ', '\t', '#', '*', '>', '-', '(']);
            return self.after_item(start, &[". ", ") ", ".** ", ": "]).unwrap_or(line);
        };
        let Some(table) = &self.table else {
            let first = cells.split('|').next().unwrap_or_default().trim().to_lowercase();
            let units = line.split('|').map(|heading| unit_in(heading, symbols)).collect();
            self.table = Some(Table { units, is_numbered: ROW_HEADINGS.contains(&first.as_str()) });
            return line;
        };
        let start = line.trim_start_matches([' ', '|']);
        let ends: &[&str] = if table.is_numbered { &[" ", "|", ". "] } else { &[". "] };
        self.after_item(start, ends).unwrap_or(line)
    }

    pub(super) fn is_code(&self) -> bool {
        self.fence == Some(true)
    }

    pub(super) fn is_fenced(&self) -> bool {
        self.fence.is_some()
    }

    /// The unit of the table's column that follows `bars` bars.
    pub(super) fn column_unit(&self, bars: usize) -> Option<&Unit> {
        self.table.as_ref()?.units.get(bars)?.as_ref()
    }

    /// Whether `number` could number the next item of a list. Lists count up from 1.
    pub(super) fn takes_item(&mut self, number: &str) -> bool {
        let item = number.parse().ok().filter(|item| *item <= self.highest_item + 1);
        self.highest_item = self.highest_item.max(item.unwrap_or_default());
        item.is_some()
    }

    fn after_item<'a>(&mut self, text: &'a str, ends: &[&str]) -> Option<&'a str> {
        let (number, rest) = digits(text);
        (ends.iter().any(|end| rest.starts_with(end)) && self.takes_item(number)).then_some(rest)
    }
}

fn unit_in(heading: &str, symbols: &Symbols) -> Option<Unit> {
    let (_, inside) = heading.split_once('(')?;
    let dollars = inside.starts_with('$').then(|| Dimension::Asset("USD".to_owned()).into());
    dollars.or_else(|| Unit::read(inside, symbols).map(|(unit, _)| unit))
}
