//! Excel's workbooks.

use std::collections::{BTreeSet, HashMap};

use avalanche_ai_types::Result;
use calamine::{Reader, SheetType, Xlsx};
use quick_xml::events::Event;

use super::{
    Sheet,
    grid::{self, Budget, Grid},
    number::unit_of_format,
    package::{Package, attribute},
    unreadable,
};

pub(super) fn read(mut package: Package) -> Result<Vec<Sheet>> {
    let mut workbook = Xlsx::new(package.reader()).map_err(unreadable)?;
    let (mut sheets, mut budget) = (Vec::new(), Budget::default());
    let (listed, parts) = (workbook.sheets_metadata().to_vec(), sheet_parts(&mut package)?);
    for (about, part) in listed.iter().zip(parts).filter(|(it, _)| it.typ == SheetType::WorkSheet) {
        let mut grid = Grid::default();
        let formulas = read_markup(&mut package, &part, &mut grid)?;
        for range in workbook.merge_cells_by_sheet_name(&about.name).map_err(unreadable)? {
            let rows = range.start.0 as usize..=range.end.0 as usize;
            grid.merged.push((rows, range.start.1 as usize));
        }
        let mut cells = workbook.worksheet_cells_reader(&about.name).map_err(unreadable)?;
        let mut ordinal = 0;
        while let Some((found, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
            ordinal += 1;
            let style = cells.styles().get(style);
            let format = style.and_then(|it| it.number_format.as_ref());
            let code = format.map_or("", |it| shorten_format(&it.format_code));
            let value = found.get_value().clone().into();
            let Some(cell) = grid::cell(value, formulas.contains(&ordinal), &unit_of_format(code))
            else {
                continue;
            };
            let (row, column) = found.get_position();
            if style.and_then(|it| it.font.as_ref()).is_some_and(|font| font.strikethrough) {
                grid.struck.insert(row as usize);
            }
            grid.put(row as usize, column as usize, cell, &mut budget)?;
        }
        sheets.push(grid.into_sheet(about, &mut budget)?);
    }
    Ok(sheets)
}

/// Excel's formats have at most 255 characters, and one is read again for each cell.
fn shorten_format(code: &str) -> &str {
    code.get(..code.floor_char_boundary(255)).unwrap_or_default()
}

/// The part that holds each sheet, in the workbook's order.
fn sheet_parts(package: &mut Package) -> Result<Vec<String>> {
    let mut targets = HashMap::<String, String>::new();
    package.walk("xl/_rels/workbook.xml.rels", |event| {
        if let Event::Start(element) = event {
            targets.extend(attribute(&element, "Id").zip(attribute(&element, "Target")));
        }
        Ok(())
    })?;
    let mut parts = Vec::new();
    package.walk("xl/workbook.xml", |event| {
        if let Event::Start(element) = event
            && element.local_name().as_ref() == "sheet"
        {
            let target = attribute(&element, "id").and_then(|id: String| targets.remove(&id));
            let target = target.ok_or_else(|| unreadable("a sheet is missing"))?;
            parts.push(target.strip_prefix('/').map_or(format!("xl/{target}"), str::to_owned));
        }
        Ok(())
    })?;
    Ok(parts)
}

/// Notes the hidden rows, and gives the cells that are formulas, counted from 1 in the part's order.
fn read_markup(package: &mut Package, part: &str, grid: &mut Grid) -> Result<BTreeSet<usize>> {
    let (mut row, mut cells, mut formulas, mut in_cell) = (0_usize, 0, BTreeSet::new(), false);
    package.walk(part, |event| {
        match event {
            Event::Start(element) => match element.local_name().as_ref() {
                "row" => {
                    row = attribute(&element, "r").unwrap_or(row.saturating_add(1));
                    let hidden: Option<String> = attribute(&element, "hidden");
                    if matches!(hidden.as_deref(), Some("1" | "true")) {
                        grid.hidden.insert(row.saturating_sub(1));
                    }
                }
                "c" => (cells, in_cell) = (cells + 1, true),
                "f" if in_cell => drop(formulas.insert(cells)),
                _ => {}
            },
            Event::End(element) if element.local_name().as_ref() == "c" => in_cell = false,
            _ => {}
        }
        Ok(())
    })?;
    Ok(formulas)
}
