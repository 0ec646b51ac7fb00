//! Putting a sheet's cells together into rows, within limits.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use avalanche_ai_types::Result;
use calamine::{Data, SheetVisible};

use super::{Cell, CellKind, Row, Sheet, number, too_large};

const MAX_CELLS: usize = 2_000_000;
const MAX_TEXT_BYTES: usize = 8 << 20;
/// The serial number of the day after 31 December 9999.
const END_OF_CALENDAR: f64 = 2_958_466.0;

/// What a workbook has used of its limits. A few bytes of XML can repeat a cell a million times.
#[derive(Default)]
pub(super) struct Budget {
    cells: usize,
    bytes: usize,
}

impl Budget {
    pub(super) fn spend(&mut self, cells: usize, bytes: usize) -> Result<()> {
        self.cells = self.cells.saturating_add(cells);
        self.bytes = self.bytes.saturating_add(bytes);
        if self.cells > MAX_CELLS {
            Err(too_large(&format!("spans more than {MAX_CELLS} cells")))
        } else if self.bytes > MAX_TEXT_BYTES {
            Err(too_large(&format!("holds more than {} MiB of text", MAX_TEXT_BYTES >> 20)))
        } else {
            Ok(())
        }
    }
}

/// A sheet while it is read. Rows and columns count from 0.
#[derive(Default)]
pub(super) struct Grid {
    rows: BTreeMap<usize, Vec<Cell>>,
    pub(super) hidden: BTreeSet<usize>,
    pub(super) struck: BTreeSet<usize>,
    /// The rows and the first column of each merged range.
    pub(super) merged: Vec<(RangeInclusive<usize>, usize)>,
}

impl Grid {
    pub(super) fn put(
        &mut self,
        row: usize,
        column: usize,
        cell: Cell,
        budget: &mut Budget,
    ) -> Result<()> {
        let cells = self.rows.entry(row).or_default();
        let width = cells.len().max(column.saturating_add(1));
        budget.spend(width - cells.len(), cell.text.len())?;
        cells.resize_with(width, Cell::default);
        if let Some(place) = cells.get_mut(column) {
            *place = cell;
        }
        Ok(())
    }

    pub(super) fn into_sheet(
        mut self,
        about: &calamine::Sheet,
        budget: &mut Budget,
    ) -> Result<Sheet> {
        for (rows, column) in std::mem::take(&mut self.merged) {
            self.spread(rows, column, budget)?;
        }
        let rows = self.rows.into_iter().map(|(index, cells)| {
            let hidden = self.hidden.contains(&index).then_some("is hidden");
            let withdrawn = hidden.or(self.struck.contains(&index).then_some("is struck out"));
            Row { number: index + 1, cells, withdrawn }
        });
        let is_hidden = about.visible != SheetVisible::Visible;
        Ok(Sheet { name: about.name.clone(), is_hidden, rows: rows.collect() })
    }

    /// A merged cell is stored in its first row only, and is read as part of each row that it spans.
    fn spread(
        &mut self,
        rows: RangeInclusive<usize>,
        column: usize,
        budget: &mut Budget,
    ) -> Result<()> {
        let top = self.rows.get(rows.start()).and_then(|cells| cells.get(column));
        let Some(top) = top.filter(|it| !it.text.is_empty() && !rows.is_empty()) else {
            return Ok(());
        };
        let cell = Cell { kind: CellKind::NoQuantity("is merged across rows"), ..top.clone() };
        let below: Vec<usize> = self.rows.range(rows).skip(1).map(|(row, _)| *row).collect();
        below.into_iter().try_for_each(|row| self.put(row, column, cell.clone(), budget))
    }
}

/// The cell for a value, or none if it is empty.
pub(super) fn cell(value: Data, is_formula: bool, unit: &str) -> Option<Cell> {
    const DATE: &str = "is a date or a time";
    Some(match value {
        Data::Empty if is_formula => Cell::no_quantity("=…", "is a formula with no saved result"),
        Data::Empty => return None,
        Data::String(text) if text.is_empty() => return None,
        Data::String(text) => Cell::text(text),
        Data::Float(value) => number::cell(value, is_formula, unit),
        Data::Int(value) => Cell { text: value.to_string(), kind: CellKind::Number },
        Data::Bool(value) => Cell::no_quantity(value, "is true or false"),
        Data::DateTime(time) if (0.0..END_OF_CALENDAR).contains(&time.as_f64()) => {
            let (year, month, day, ..) = time.to_ymd_hms_milli();
            Cell::no_quantity(format!("{year}-{month:02}-{day:02}"), DATE)
        }
        Data::DateTime(time) => Cell::no_quantity(time.as_f64(), DATE),
        Data::DateTimeIso(text) | Data::DurationIso(text) => Cell::no_quantity(text, DATE),
        Data::Error(error) => Cell::no_quantity(error, "is an error"),
    })
}
