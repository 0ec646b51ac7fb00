//! A whole file, read: its payments, and an account of everything else in it.

use avalanche_ai_gate::Cells;
use avalanche_ai_types::{
    AssetId, AssetInfo, Digest, Problem, Result,
    text::{count, one_line, quoted},
};
use avalanche_ai_workspace::spreadsheet::{Document, Row};

use super::{
    amounts::Marks,
    columns::{Column, Layout},
    heading::Role,
    known::Known,
    lines::{Lines, Total},
    order::{Order, check_shape, stated_units},
    records::{Separator, cell, filled},
    remarks::{check_line, line_text},
    table::{Source, Table},
    totals::Sums,
    units::{Meaning, Unit},
};

const MAX_FAULTS_SHOWN: usize = 10;
/// Further unused lines are given by their numbers alone.
const MAX_LINES_QUOTED: usize = 20;

#[derive(Debug)]
pub(super) struct Reading {
    pub(super) orders: Vec<Order>,
    pub(super) digest: Digest,
    /// How the file was read.
    pub(super) notes: Vec<String>,
    /// The sheets, columns and lines that no payment was taken from.
    pub(super) unused: Vec<String>,
    /// The cells that the payments come from.
    pub(super) cells: Cells,
    /// The lines that the call leaves out.
    pub(super) skipped: Option<String>,
    /// Guesses that a person has to confirm, with their codes.
    pub(super) doubts: Vec<(&'static str, String)>,
    /// The units that titles and notes speak of.
    mentions: Vec<Unit>,
}

impl Reading {
    pub(super) fn of(document: Document, known: &Known) -> Result<Self> {
        let file = &one_line(&known.args.file);
        let in_file = |problem: Problem| problem.at(file);
        let table = Table::find(document, known).map_err(in_file)?;
        let layout = Layout::of(&table, known).map_err(in_file)?;
        let lines = Lines::sort(&table, &layout, known).map_err(in_file)?;
        let rows = &lines.payments;

        let asides = || lines.notes.iter().chain(lines.totals.iter().map(|total| &total.row));
        let shapes = rows.iter().map(|row| (row.number, check_shape(row, rows, &layout, known)));
        all_sound(shapes.chain(asides().map(|row| (row.number, check_line(row, known)))), file)?;
        layout.check_rivals(rows, known).map_err(in_file)?;
        let amounts = rows.iter().map(|row| cell(row, layout.amount.index));
        let has_commas = matches!(table.source, Source::Text(Separator::COMMA));
        let marks = Marks::of(amounts, has_commas, known.args.decimal_mark);
        let orders = rows.iter().map(|row| (row.number, Order::read(row, &layout, marks, known)));
        let orders = all_sound(orders, file)?;
        layout.check_marks(rows).map_err(in_file)?;
        check_blank_tokens(&orders, &table.skipped, &layout, known).map_err(in_file)?;
        let (sums, mut previous) = (Sums::new(&orders, &table.skipped, &layout, marks, known), 0);
        for total in &lines.totals {
            sums.check(total, previous, marks, known).map_err(in_file)?;
            previous = total.row.number;
        }

        let in_line =
            |row: &Row| Unit::mentioned(&line_text(row), &format!("line {}", row.number), known);
        let mut mentions: Vec<_> = asides().flat_map(in_line).collect();
        if orders.iter().all(|order| order.is_assumed) {
            mentions.extend(units_in_names(&table, &layout, known));
        }
        let is_unnamed = mentions.is_empty() && orders.iter().all(|order| order.is_assumed);
        let unnamed = is_unnamed.then(|| unnamed_asset(&layout, &lines, known)).flatten();
        let skipped = table.skipped.iter().map(|row| row.number);
        Ok(Self {
            notes: notes(&table, &layout, &lines, marks, &orders),
            unused: unused(&table, &layout, &lines),
            cells: Cells {
                sheet: known.args.sheet.as_ref().map(|it| it.trim().to_lowercase()),
                columns: vec![layout.payee.index, layout.amount.index],
                lines: orders.iter().map(|order| order.line).collect(),
            },
            skipped: (!table.skipped.is_empty()).then(|| line_numbers(skipped)),
            doubts: guessed_totals(&lines).chain(unnamed).collect(),
            orders,
            digest: table.digest,
            mentions,
        })
    }

    /// Refuses a title such as "Payroll (USDC)" over rows none of which is paid in that unit.
    pub(super) fn check_mentions(&self, paid: &[&AssetInfo]) -> Result<()> {
        let Some(unit) = self.mentions.iter().find(|it| !paid.iter().any(|asset| it.fits(asset)))
        else {
            return Ok(());
        };
        let symbols: Vec<_> = paid.iter().map(|asset| asset.symbol.as_str()).collect();
        Err(Problem::input(
            "two-assets",
            format!(
                "it has two units: {} says {}, and the rows would be paid in {}",
                unit.place,
                quoted(&unit.text),
                symbols.join(" and ")
            ),
            "Name the asset to pay with token=…. skip_lines leaves out a line that is beside the point.",
        ))
    }
}

/// Every row's value, or one error that names the lines of those that have none.
pub(super) fn all_sound<T>(
    rows: impl Iterator<Item = (usize, Result<T>)>,
    file: &str,
) -> Result<Vec<T>> {
    let (mut sound, mut faults) = (Vec::new(), Vec::new());
    for (line, row) in rows {
        match row {
            Ok(value) => sound.push(value),
            Err(problem) => faults.push((line, problem.at(format_args!("line {line}")))),
        }
    }
    let Some((_, mut problem)) = faults.first().cloned() else { return Ok(sound) };
    let mut shown: Vec<_> =
        faults.iter().take(MAX_FAULTS_SHOWN).map(|it| it.1.to_string()).collect();
    if let Some(rest @ [_, ..]) = faults.get(MAX_FAULTS_SHOWN..) {
        shown.push(format!("and {}", line_numbers(rest.iter().map(|(line, _)| *line))));
    }
    let bad = count(faults.len(), "bad row");
    problem.message = format!("{file} has {bad}, so nothing is sent:\n{}", shown.join("\n"));
    Err(problem)
}

/// `line 4` or `lines 4, 7-9`, in the form that `skip_lines` takes.
fn line_numbers(lines: impl Iterator<Item = usize>) -> String {
    let lines: Vec<_> = lines.collect();
    let runs = lines.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(ToString::to_string).collect(),
    });
    format!(
        "line{} {}",
        if lines.len() == 1 { "" } else { "s" },
        runs.collect::<Vec<_>>().join(", ")
    )
}

/// The units in the names of the file, its sheet and its other columns.
fn units_in_names(table: &Table, layout: &Layout, known: &Known) -> Vec<Unit> {
    let file = std::path::Path::new(&known.args.file).file_stem().unwrap_or_default();
    let mut units = Unit::mentioned(&file.to_string_lossy(), "the file's name", known);
    if let Source::Sheet { name, .. } = &table.source {
        units.extend(Unit::mentioned(name, "the sheet's name", known));
    }
    for column in layout.others.iter().chain([&layout.payee]) {
        units.extend(Unit::mentioned(&column.title, &column.to_string(), known));
    }
    units
}

fn is_used(column: &Column) -> bool {
    use Role::*;
    matches!(column.heading.role, Token | TokenType | Network | Status)
}

fn notes(
    table: &Table,
    layout: &Layout,
    lines: &Lines,
    marks: Marks,
    orders: &[Order],
) -> Vec<String> {
    let mut notes = vec![match (&table.source, marks) {
        (source @ Source::Sheet { .. }, Marks::Unknown) => format!("Read {source}."),
        (source @ Source::Sheet { .. }, _) => format!("Read {source}, with {marks} in text."),
        (source, _) => format!("Read {source} and {marks}."),
    }];
    notes.push(format!("Addresses are from {}, and amounts from {}.", layout.payee, layout.amount));
    let used: Vec<_> =
        layout.others.iter().filter(|it| is_used(it)).map(Column::to_string).collect();
    if !used.is_empty() {
        notes.push(format!("Also read: {}.", used.join(", ")));
    }
    let mut units = orders.iter().flat_map(|order| &order.units);
    if let Some(unit) = units.find(|unit| matches!(unit.meaning, Meaning::Currency(_))) {
        notes.push(format!(
            "Amounts in {} are paid one for one, at no exchange rate.",
            quoted(&unit.text)
        ));
    }
    for Total { row, .. } in &lines.totals {
        let (line, text) = (row.number, quoted(&line_text(row)));
        notes.push(format!("The rows add up to the total in line {line} {text}."));
    }
    notes
}

fn unused(table: &Table, layout: &Layout, lines: &Lines) -> Vec<String> {
    let mut unused = Vec::new();
    if let Source::Sheet { others, .. } = &table.source {
        unused.extend(others.iter().map(|name| format!("the sheet {}", quoted(name))));
    }
    let columns = layout.others.iter().filter(|it| !is_used(it)).chain(&layout.skipped);
    unused.extend(columns.map(Column::to_string));
    let mut rows: Vec<&Row> = lines.notes.iter().chain(&table.skipped).collect();
    rows.sort_by_key(|row| row.number);
    let (quoted_rows, rest) = rows.split_at(rows.len().min(MAX_LINES_QUOTED));
    unused.extend(
        quoted_rows.iter().map(|row| format!("line {} {}", row.number, quoted(&line_text(row)))),
    );
    unused.extend((!rest.is_empty()).then(|| line_numbers(rest.iter().map(|row| row.number))));
    unused
}

/// Refuses rows that name no asset where another names a token. A blank may mean "as above".
fn check_blank_tokens(
    orders: &[Order],
    skipped: &[Row],
    layout: &Layout,
    known: &Known,
) -> Result<()> {
    let is_token = |unit: &Unit| unit.asset().is_some_and(|it| it != AssetId::Native);
    let names_token =
        |row: &&Row| stated_units(row, layout, &[], known).is_ok_and(|it| it.iter().any(is_token));
    let paid = orders.iter().find(|it| it.asset != AssetId::Native).map(|it| it.line);
    let named = paid.or_else(|| skipped.iter().find(names_token).map(|row| row.number));
    let Some(line) = named.filter(|_| orders.iter().any(|it| it.is_assumed)) else { return Ok(()) };
    let blank = line_numbers(orders.iter().filter(|it| it.is_assumed).map(|it| it.line));
    Err(Problem::input(
        "no-token",
        format!("line {line} names a token, and no asset is named in {blank}"),
        "Name the asset in every row, or say with token=… what the rows that name none are paid in.",
    ))
}

fn guessed_totals(lines: &Lines) -> impl Iterator<Item = (&'static str, String)> {
    let guessed = lines.totals.iter().filter(|it| !it.is_labelled && filled(&it.row).count() > 1);
    guessed.map(|Total { row, .. }| {
        let (line, text) = (row.number, quoted(&line_text(row)));
        (
            "taken-for-total",
            format!("Line {line}, {text}, is taken for the total, and is not paid."),
        )
    })
}

/// In a file that names no asset, any text that was not understood may name one.
fn unnamed_asset(layout: &Layout, lines: &Lines, known: &Known) -> Option<(&'static str, String)> {
    let has_text = |column: &&Column| {
        !is_used(column)
            && !matches!(column.heading.role, Role::Name | Role::Payee | Role::Sender)
            && lines.payments.iter().any(|row| column.of(row).contains(char::is_alphabetic))
    };
    let column = layout.others.iter().find(has_text).map(Column::to_string);
    let place = column.or_else(|| lines.notes.first().map(|row| format!("line {}", row.number)))?;
    let message = format!(
        "The file names no asset, so {} is paid. See that unused text, as in {place}, means no other. Naming it in the file or with token=… settles this.",
        known.network.symbol()
    );
    Some(("no-token", message))
}
