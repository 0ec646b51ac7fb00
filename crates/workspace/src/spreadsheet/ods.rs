//! OpenDocument spreadsheets, as LibreOffice saves them.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
};

use avalanche_ai_types::Result;
use calamine::{Ods, Reader};
use quick_xml::events::{BytesStart, Event};

use super::{
    Sheet,
    grid::{self, Budget, Grid},
    number::unit_of_shown,
    package::{Package, attribute},
    unreadable,
};

pub(super) const CONTENT: &str = "content.xml";

pub(super) fn read(mut package: Package) -> Result<Vec<Sheet>> {
    // `calamine` expands every repeated cell as it opens the file, so the limits are checked first.
    let mut markup = Markup::default();
    package.walk(CONTENT, |event| markup.visit(&event))?;
    let mut workbook = Ods::new(package.reader()).map_err(unreadable)?;
    let listed = workbook.sheets_metadata().to_vec();
    if listed.len() != markup.tables.len() {
        return Err(unreadable("a sheet holds another, or has no name"));
    }
    let (mut sheets, mut budget) = (Vec::new(), Budget::default());
    for (about, Table { mut grid, looks, .. }) in listed.iter().zip(markup.tables) {
        let values = workbook.worksheet_range(&about.name).map_err(unreadable)?;
        let (top, left) = values.start().unwrap_or_default();
        for (row, column, value) in values.used_cells() {
            let (row, column) = (row + top as usize, column + left as usize);
            let look = looks.get(&(row, column)).cloned().unwrap_or_default();
            if let Some(cell) = grid::cell(value.clone(), look.is_formula, &look.unit) {
                grid.put(row, column, cell, &mut budget)?;
            }
        }
        sheets.push(grid.into_sheet(about, &mut budget)?);
    }
    Ok(sheets)
}

/// What the XML says of the sheets, besides their values.
#[derive(Default)]
struct Markup {
    budget: Budget,
    /// The style that is being read, and those that strike text out.
    style: String,
    striking: HashSet<String>,
    tables: Vec<Table>,
    table: Table,
    /// The rows that the current row element stands for.
    rows: Range<usize>,
    is_hidden: bool,
    column: usize,
    /// The length of the run of empty cells that came last in the row.
    empty_run: usize,
    cell: Option<OpenCell>,
}

#[derive(Default)]
struct Table {
    grid: Grid,
    looks: BTreeMap<(usize, usize), Look>,
    /// By the first column of each run, the style of a cell that names none.
    column_styles: BTreeMap<usize, Option<String>>,
    styled_columns: usize,
    /// How far the filled cells reach.
    height: usize,
    width: usize,
}

#[derive(Clone, Default)]
struct Look {
    is_formula: bool,
    unit: String,
}

struct OpenCell {
    columns: Range<usize>,
    is_filled: bool,
    is_formula: bool,
    is_text: bool,
    /// The text that the cell shows, and the size that its value can have.
    shown: String,
    bytes: usize,
    in_comment: bool,
}

impl Markup {
    fn visit(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::Start(element) => self.start(element),
            Event::End(element) => return self.end(element.name().as_ref()),
            Event::Text(text) => {
                if let Some(cell) = self.cell.as_mut().filter(|it| !it.in_comment) {
                    cell.shown += &text.xml10_content();
                }
            }
            // An entity is one character.
            _ => self
                .cell
                .iter_mut()
                .for_each(|it| it.bytes = it.bytes.saturating_add(size_of::<char>())),
        }
        Ok(())
    }

    fn start(&mut self, element: &BytesStart) {
        let text = |name| attribute::<String>(element, name);
        let run =
            |from: usize, name| from..from.saturating_add(attribute(element, name).unwrap_or(1));
        match (element.name().as_ref(), &mut self.cell) {
            ("office:annotation", Some(cell)) => cell.in_comment = true,
            // `text:s` stands for as many spaces as it says.
            (_, Some(cell)) => cell.bytes = run(cell.bytes, "c").end,
            ("style:style", _) => self.style = text("name").unwrap_or_default(),
            ("style:text-properties", _)
                if text("text-line-through-style").is_some_and(|it| it != "none") =>
            {
                self.striking.insert(std::mem::take(&mut self.style));
            }
            ("table:table", _) => self.rows = 0..0,
            ("table:table-column", _) => {
                let columns = run(self.table.styled_columns, "number-columns-repeated");
                self.table.column_styles.insert(columns.start, text("default-cell-style-name"));
                self.table.styled_columns = columns.end;
            }
            ("table:table-row", _) => {
                self.rows = run(self.rows.end, "number-rows-repeated");
                (self.column, self.empty_run) = (0, 0);
                self.is_hidden = text("visibility").is_some_and(|it| it != "visible");
            }
            ("table:table-cell" | "table:covered-table-cell", _) => {
                self.open_cell(element, run(self.column, "number-columns-repeated"));
            }
            _ => {}
        }
    }

    fn open_cell(&mut self, element: &BytesStart, columns: Range<usize>) {
        let text = |name| attribute::<String>(element, name);
        let (table, row) = (&mut self.table, self.rows.start);
        let is_formula = text("formula").is_some();
        let is_filled = is_formula || element.attributes_raw().contains("value");
        let inherited = table.column_styles.range(..=columns.start).next_back();
        let style = text("style-name");
        let style = style.as_ref().or(inherited.and_then(|(_, style)| style.as_ref()));
        if is_filled && style.is_some_and(|it| self.striking.contains(it)) {
            table.grid.struck.insert(row);
        }
        if let Some(span @ 2_usize..) = attribute(element, "number-rows-spanned") {
            table.grid.merged.push((row..=row.saturating_add(span - 1), columns.start));
        }
        self.cell = Some(OpenCell {
            columns,
            is_filled,
            is_formula,
            is_text: text("value-type").is_some_and(|it| it == "string"),
            shown: String::new(),
            bytes: ["string-value", "date-value", "time-value", "formula"]
                .map(|name| text(name).map_or(0, |it| it.len()))
                .iter()
                .sum(),
            in_comment: false,
        });
    }

    fn end(&mut self, name: &str) -> Result<()> {
        match name {
            "office:annotation" => self.cell.iter_mut().for_each(|cell| cell.in_comment = false),
            "table:table-cell" | "table:covered-table-cell" => return self.close_cell(),
            "table:table" => self.tables.push(std::mem::take(&mut self.table)),
            _ => {}
        }
        Ok(())
    }

    /// Spends what `calamine` will hold: every cell of a row but the last empty run, and the
    /// rectangle around the filled ones.
    fn close_cell(&mut self) -> Result<()> {
        let Some(cell) = self.cell.take() else { return Ok(()) };
        self.budget.spend(std::mem::take(&mut self.empty_run), 0)?;
        self.column = cell.columns.end;
        if !cell.is_filled {
            self.empty_run = cell.columns.len();
            return Ok(());
        }
        let table = &mut self.table;
        let area = table.height.saturating_mul(table.width);
        (table.height, table.width) =
            (table.height.max(self.rows.end), table.width.max(self.column));
        let copies = self.rows.len().max(1).saturating_mul(cell.columns.len());
        let grown = table.height.saturating_mul(table.width) - area;
        let bytes = cell.bytes.saturating_add(cell.shown.len()).saturating_mul(copies);
        self.budget.spend(grown.max(copies), bytes)?;

        let unit = if cell.is_text { String::new() } else { unit_of_shown(&cell.shown) };
        let look = Look { is_formula: cell.is_formula, unit };
        let is_struck = table.grid.struck.contains(&self.rows.start);
        for row in self.rows.clone().take(copies) {
            table.grid.hidden.extend(self.is_hidden.then_some(row));
            table.grid.struck.extend(is_struck.then_some(row));
            if look.is_formula || !look.unit.is_empty() {
                table
                    .looks
                    .extend(cell.columns.clone().map(|column| ((row, column), look.clone())));
            }
        }
        Ok(())
    }
}
