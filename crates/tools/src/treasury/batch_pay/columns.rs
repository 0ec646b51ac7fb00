//! Which columns hold the payee and the amount, and what is to be done with each of the others.

use std::{collections::BTreeSet, fmt};

use avalanche_ai_types::{Problem, Result, text::quoted};
use avalanche_ai_words::among;
use avalanche_ai_workspace::spreadsheet::Row;

use super::{
    amounts::is_amount,
    heading::{Heading, Role},
    known::{Known, is_address},
    records::{Separator, cell},
    table::{Source, Table},
    units::is_unit,
};

/// Cells with which a column marks some rows.
const FLAGS: &str = "yes no y n true false oui non ja nein nee sí sì si sim não nao x ✓ ✔ ✅ ❌";

#[derive(Clone, Debug)]
pub(super) struct Column {
    pub(super) index: usize,
    pub(super) title: String,
    pub(super) heading: Heading,
}

/// Each column of the table, in one place.
pub(super) struct Layout {
    pub(super) payee: Column,
    pub(super) amount: Column,
    pub(super) others: Vec<Column>,
    /// The columns that `skip_columns` leaves out.
    pub(super) skipped: Vec<Column>,
    pub(super) width: usize,
    separator: Option<Separator>,
}

impl Column {
    pub(super) fn of<'a>(&self, row: &'a Row) -> &'a str {
        &cell(row, self.index).text
    }

    fn values<'a>(&self, rows: &'a [Row]) -> impl Iterator<Item = &'a str> {
        rows.iter().map(|row| self.of(row)).filter(|text| !text.is_empty())
    }

    /// As spreadsheets count: A to Z, then AA.
    pub(super) fn letter(&self) -> String {
        let letter = |at: usize| ('A'..='Z').nth(at);
        let first = (self.index / 26).checked_sub(1).and_then(letter);
        first.into_iter().chain(letter(self.index % 26)).collect()
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.title.as_str() {
            "" => write!(f, "column {}", self.letter()),
            title => write!(f, "column {} {}", self.letter(), quoted(title)),
        }
    }
}

impl Layout {
    pub(super) fn of(table: &Table, known: &Known) -> Result<Self> {
        let (args, mut all) = (known.args, columns(table, known));
        let width = all.len();
        let mut named = |name: &String| take(&mut all, name);
        let payee = args.address_column.as_ref().map(&mut named).transpose()?;
        let amount = args.amount_column.as_ref().map(&mut named).transpose()?;
        let mut token = args.token_column.as_ref().map(&mut named).transpose()?;
        let skipped = args.skip_columns.iter().map(named).collect::<Result<_>>()?;
        token.iter_mut().for_each(|column| column.heading.role = Role::Token);
        let payee = payee.map_or_else(|| take_payee(&mut all, table, known), Ok)?;
        let amount = amount.map_or_else(|| take_amount(&mut all, table, known), Ok)?;
        for column in &mut all {
            let is_tokens = column.values(&table.body).all(|it| is_unit(it, known));
            if table.header.is_none() && is_tokens {
                column.heading.role = Role::Token;
            }
        }
        all.extend(token);
        all.retain(|it| !it.title.is_empty() || it.values(&table.body).next().is_some());
        let separator = match table.source {
            Source::Text(separator) => Some(separator),
            Source::Sheet { .. } => None,
        };
        Ok(Self { payee, amount, others: all, skipped, width, separator })
    }

    pub(super) fn is_spaced(&self) -> bool {
        self.separator == Some(Separator::Spaces)
    }

    /// Whether the separator is one that amounts are also written with.
    pub(super) fn may_cut_amounts(&self) -> bool {
        matches!(self.separator, Some(Separator::COMMA | Separator::Spaces))
    }

    pub(super) fn with_role(&self, role: Role) -> impl Iterator<Item = &Column> {
        self.others.iter().filter(move |column| column.heading.role == role)
    }

    /// Refuses a column that may change the amounts.
    pub(super) fn check_rivals(&self, payments: &[Row], known: &Known) -> Result<()> {
        let is_open = known.args.amount_column.is_none();
        let rivals = self.others.iter().filter(|it| is_open && self.is_rival(it, payments, known));
        let rivals: Vec<_> = rivals.collect();
        if rivals.is_empty() {
            return Ok(());
        }
        let is_other_asset = |it: &&Column| {
            !it.heading.units.is_empty() && it.heading.units != self.amount.heading.units
        };
        let hint = match rivals.iter().any(is_other_asset) {
            true => {
                "To pay several assets, give each payment a row, with one column for amounts and one for tokens. To pay one column, give its name or letter: amount_column=…"
            }
            false => {
                "Say which column holds the whole amount to send, by its name or letter: amount_column=…"
            }
        };
        let rivals: Vec<_> = rivals.iter().map(ToString::to_string).collect();
        let message = format!(
            "beside {}, figures in {} may bear on what is to be paid",
            self.amount,
            rivals.join(" and ")
        );
        Err(Problem::input("ambiguous-header", message, hint))
    }

    /// Refuses a column that may mark some of the rows as not to be paid.
    pub(super) fn check_marks(&self, payments: &[Row]) -> Result<()> {
        let Some(column) = self.others.iter().find(|it| sets_rows_apart(it, payments)) else {
            return Ok(());
        };
        let first = payments.first().map_or("", |row| column.of(row));
        let other = payments.iter().find(|row| !column.of(row).eq_ignore_ascii_case(first));
        let line = other.map_or(0, |row| row.number);
        Err(Problem::input(
            "ambiguous-header",
            format!(
                "{column} sets line {line} apart from the first row, so perhaps not all are to be paid now"
            ),
            format!(
                "Leave out the lines that are not, with skip_lines=…, or pay them all, with skip_columns={}.",
                column.letter()
            ),
        ))
    }

    fn is_rival(&self, column: &Column, payments: &[Row], known: &Known) -> bool {
        let differs = |row: &&Row| {
            let text = column.of(row);
            text != self.amount.of(row) && text.contains(|c| matches!(c, '1'..='9'))
        };
        let mut figures = payments.iter().filter(differs).map(|row| column.of(row));
        let has_hours = self.others.iter().any(|it| it.heading.has("hours days"));
        match column.heading.role {
            Role::Adjustment if has_hours && column.title.eq_ignore_ascii_case("rate") => false,
            Role::Adjustment => figures.next().is_some(),
            Role::Unknown if numbers_the_rows(column, payments) => false,
            Role::Amount | Role::Unknown => {
                figures.any(|it| is_amount(it.trim_end_matches('%'), known))
            }
            _ => false,
        }
    }
}

/// In a text, cells past the header's end belong to no column: a comma too many has made them.
fn columns(table: &Table, known: &Known) -> Vec<Column> {
    let reach =
        |row: &Row| row.cells.iter().rposition(|it| !it.text.is_empty()).map_or(0, |at| at + 1);
    let widest = table.body.iter().chain(&table.header).map(reach).max().unwrap_or(0);
    let width = match (&table.header, &table.source) {
        (Some(header), Source::Text(_)) => header.cells.len().min(widest),
        _ => widest,
    };
    let column = |index| {
        let title = table.header.as_ref().map_or("", |header| &cell(header, index).text);
        Column { index, title: title.to_owned(), heading: Heading::of(title, known) }
    };
    (0..width).map(column).collect()
}

/// The column that an argument names, by its title or else by its letter.
fn take(columns: &mut Vec<Column>, name: &str) -> Result<Column> {
    let wanted = name.trim().to_lowercase();
    let places = |spell: fn(&Column) -> String| -> Vec<usize> {
        (0..)
            .zip(&*columns)
            .filter(|(_, it)| spell(it).to_lowercase() == wanted)
            .map(|it| it.0)
            .collect()
    };
    let cause = match (&places(|it| it.title.clone())[..], &places(Column::letter)[..]) {
        (&[at], _) | ([], &[at]) => return Ok(columns.remove(at)),
        ([], _) => "no column that is not named already",
        _ => "several columns",
    };
    let hint = format!("Give the name or the letter of one of these: {}.", listed(columns));
    Err(Problem::input("unknown-column", format!("{} names {cause}", quoted(name)), hint))
}

/// Beside a column of wallets, one called "Address" holds streets and one called "Recipient" holds
/// names, so the cells decide among the columns that have a fitting name.
fn take_payee(columns: &mut Vec<Column>, table: &Table, known: &Known) -> Result<Column> {
    let rank = |column: &Column| {
        let heading = &column.heading;
        let has_payees = column.values(&table.body).any(|it| known.is_payee(it));
        let has_addresses = column.values(&table.body).any(is_address);
        let fits = match heading.role {
            _ if table.header.is_none() => has_payees,
            Role::Payee | Role::Name => heading.is_plain,
            _ => false,
        };
        fits.then_some((
            has_addresses,
            has_payees,
            heading.says_address(),
            heading.role == Role::Payee,
        ))
    };
    take_best(columns, rank)
        .ok_or_else(|| unnamed("addresses to pay", "address_column", table, columns))
}

fn take_amount(columns: &mut Vec<Column>, table: &Table, known: &Known) -> Result<Column> {
    let rank = |column: &Column| {
        let heading = &column.heading;
        let has_amounts = column.values(&table.body).any(|it| is_amount(it, known));
        let fits = match table.header {
            Some(_) => heading.role == Role::Amount && heading.is_plain,
            None => has_amounts,
        };
        fits.then(|| (has_amounts, heading.has("amount"), !numbers_the_rows(column, &table.body)))
    };
    take_best(columns, rank)
        .ok_or_else(|| unnamed("amounts to send", "amount_column", table, columns))
}

/// Of equals, the first.
fn take_best<R: Ord>(
    columns: &mut Vec<Column>,
    rank: impl Fn(&Column) -> Option<R>,
) -> Option<Column> {
    let ranked = columns.iter().enumerate().filter_map(|(at, column)| Some((at, rank(column)?)));
    let (at, _) = ranked.rev().max_by(|(_, one), (_, other)| one.cmp(other))?;
    Some(columns.remove(at))
}

fn unnamed(what: &str, argument: &str, table: &Table, columns: &[Column]) -> Problem {
    let title = table
        .header
        .as_ref()
        .map(|it| format!(" If line {0} is no header, add skip_lines={0}.", it.number));
    Problem::input(
        "ambiguous-header",
        format!("it is not clear which column holds the {what}: {}", listed(columns)),
        format!("Give its name or letter: {argument}=….{}", title.unwrap_or_default()),
    )
}

fn listed(columns: &[Column]) -> String {
    let all: Vec<_> = columns.iter().map(ToString::to_string).collect();
    if all.is_empty() { "there is no other".to_owned() } else { all.join(", ") }
}

/// Whether a column is the nameless first one in which exports count their rows.
fn numbers_the_rows(column: &Column, rows: &[Row]) -> bool {
    let numbers: Option<Vec<usize>> = column.values(rows).map(|it| it.parse().ok()).collect();
    let counts = |numbers: Vec<usize>| {
        numbers.is_sorted_by(|one, next| one < next)
            && numbers.iter().zip(rows).all(|(number, row)| *number <= row.number)
    };
    column.index == 0 && column.title.is_empty() && numbers.is_some_and(counts)
}

fn sets_rows_apart(column: &Column, payments: &[Row]) -> bool {
    let values: BTreeSet<_> = payments.iter().map(|row| column.of(row).to_lowercase()).collect();
    values.len() > 1
        && match column.heading.role {
            Role::Status | Role::Terms => true,
            Role::Unknown | Role::Amount => {
                values.iter().all(|it| it.is_empty() || among(it, FLAGS))
            }
            _ => false,
        }
}
