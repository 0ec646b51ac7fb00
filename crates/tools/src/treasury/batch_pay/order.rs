//! From a row to whom it pays, how much and in what, with every cell of it in agreement.

use avalanche_ai_types::{Address, AssetId, Decimal, Problem, Result, text::quoted};
use avalanche_ai_workspace::spreadsheet::Row;

use super::{
    amounts::{Marks, is_amount, may_continue},
    columns::{Column, Layout},
    heading::Role,
    known::{Known, is_address},
    records::cell,
    remarks,
    units::{Meaning, Unit, is_ticker, is_unit},
};

/// A row as far as it can be checked without the chain.
#[derive(Debug)]
pub(super) struct Order {
    pub(super) line: usize,
    pub(super) to: Address,
    /// What the row calls its payee.
    pub(super) names: Vec<String>,
    pub(super) amount: Decimal,
    pub(super) asset: AssetId,
    /// Whether neither the file nor the call names its asset, so that it is the coin.
    pub(super) is_assumed: bool,
    /// Every unit that the row gives. Each has to fit the asset, once its symbol is known.
    pub(super) units: Vec<Unit>,
}

impl Order {
    pub(super) fn read(row: &Row, layout: &Layout, marks: Marks, known: &Known) -> Result<Self> {
        if let Some(withdrawn) = row.withdrawn {
            return Err(Problem::input(
                "bad-row",
                format!("it {withdrawn}, so it may not be meant"),
                format!(
                    "Show it plainly to pay it, or leave it out, as with skip_lines={}.",
                    row.number
                ),
            ));
        }
        let to = payee(row, layout, known)?;
        let (amount, beside) =
            marks.read(cell(row, layout.amount.index)).map_err(|mut problem| {
                if layout.amount.of(row).is_empty() {
                    problem.message += &format!(" in {}", layout.amount);
                    problem.hint =
                        format!("Add it, or leave the line out with skip_lines={}.", row.number);
                }
                problem
            })?;
        let mut units = stated_units(row, layout, &beside, known)?;
        let named = named_asset(&units, known)?;
        let is_assumed = named.is_none();
        for column in layout
            .others
            .iter()
            .filter(|it| !it.of(row).is_empty() || it.heading.role == Role::Status)
        {
            check_cell(column, row, to, known)?;
            let (text, place) = (column.of(row), column.to_string());
            match column.heading.role {
                Role::Token | Role::TokenType | Role::Network | Role::Name | Role::Payee => {}
                Role::Unknown | Role::Amount if is_assumed && is_ticker(text) => {
                    units.push(Unit::new(text, place, known));
                }
                // Once the asset is named, "for the AVAX launch" is no more than a note.
                _ if is_assumed || is_unit(text, known) => {
                    units.extend(Unit::mentioned(text, &place, known))
                }
                _ => {}
            }
        }
        // To disregard a column of currencies does not say that the coin is meant.
        for column in layout.skipped.iter().filter(|it| is_assumed && is_unit(it.of(row), known)) {
            units.extend(Unit::mentioned(column.of(row), &column.to_string(), known));
        }
        let asset = named.unwrap_or(AssetId::Native);
        Ok(Self {
            line: row.number,
            to,
            names: names(row, layout),
            amount,
            asset,
            is_assumed,
            units,
        })
    }
}

/// Refuses a row that a separator in its amount may have cut once too often: `A,1,250.00`.
pub(super) fn check_shape(
    row: &Row,
    payments: &[Row],
    layout: &Layout,
    known: &Known,
) -> Result<()> {
    let spills = row.cells.iter().skip(layout.width).any(|cell| !cell.text.is_empty());
    let amount = layout.amount.of(row);
    let next = layout.others.iter().find(|it| it.index == layout.amount.index + 1);
    let is_cut = |next: &&Column| {
        let text = next.of(row);
        let is_figure = text.starts_with(|c: char| c.is_ascii_digit()) && is_amount(text, known);
        let is_group =
            text.bytes().take_while(u8::is_ascii_digit).count() == 3 && amount.len() <= 4;
        let is_always_figure = || payments.iter().all(|it| is_amount(next.of(it), known));
        is_figure
            && may_continue(amount)
            && match next.heading.role {
                Role::Amount | Role::Adjustment | Role::Network => false,
                Role::Detail => is_group || !is_always_figure(),
                _ => true,
            }
    };
    let (message, hint) = match next.filter(|_| layout.may_cut_amounts()).filter(is_cut) {
        _ if spills => (
            "it has more cells than the header, perhaps from a comma in its amount".to_owned(),
            "Put a cell that holds the separator in quotes.".to_owned(),
        ),
        Some(next) => (
            format!(
                "{} and the {} in {next} may be one amount, cut at its separator",
                quoted(amount),
                quoted(next.of(row))
            ),
            format!(
                "Write the amount with a decimal point and no separators. If the two are apart, add skip_columns={}.",
                next.letter()
            ),
        ),
        None => return Ok(()),
    };
    Err(Problem::input("bad-row", message, hint))
}

/// The cells of the columns that name or label a payee, and first and last names put together.
fn names(row: &Row, layout: &Layout) -> Vec<String> {
    let is_name = |it: &&Column| {
        matches!(it.heading.role, Role::Name | Role::Payee)
            || it.heading.has("label")
            || it.title.is_empty()
    };
    let columns = layout.others.iter().filter(is_name).filter(|it| !it.of(row).is_empty());
    let (mut parts, whole): (Vec<_>, Vec<_>) = columns.partition(|it| it.heading.has("first last"));
    parts.sort_by_key(|it| it.heading.has("last"));
    let joined = parts.iter().map(|it| it.of(row)).collect::<Vec<_>>().join(" ");
    let names = whole.iter().map(|it| it.of(row).to_owned()).chain([joined]);
    names.filter(|it| !it.is_empty()).collect()
}

fn payee(row: &Row, layout: &Layout, known: &Known) -> Result<Address> {
    let text = layout.payee.of(row);
    if text.is_empty() {
        let hint = format!("Add it, or leave the line out with skip_lines={}.", row.number);
        return Err(Problem::input(
            "bad-address",
            format!("it has no address in {}", layout.payee),
            hint,
        ));
    }
    let to = known.address(text).map_err(|mut problem| {
        let other = layout.others.iter().find(|it| {
            !matches!(it.heading.role, Role::Token | Role::Sender) && is_address(it.of(row))
        });
        if let Some(other) = other.filter(|_| !is_address(text)) {
            problem.hint = format!(
                "If the addresses to pay are those in {other}, add address_column={}.",
                other.letter()
            );
        }
        problem
    })?;
    if to.is_zero() {
        let message = "funds sent to the zero address are lost";
        return Err(Problem::input("zero-address", message, "Correct the row."));
    }
    Ok(to)
}

fn check_cell(column: &Column, row: &Row, to: Address, known: &Known) -> Result<()> {
    let (text, heading) = (column.of(row), &column.heading);
    let names_payee =
        heading.role == Role::Payee || (heading.role == Role::Name && heading.is_plain);
    match heading.role {
        Role::Token | Role::TokenType => Ok(()),
        Role::Network => known.check_network(text),
        Role::Status => remarks::check_status(column, row),
        Role::Sender if known.is_payee(text) && known.address(text)? != known.sender => {
            Err(Problem::input(
                "wrong-sender",
                format!("its {column} says {}, and the sender is {}", quoted(text), known.sender),
                format!(
                    "Give from=…, or pay it regardless, with skip_columns={}.",
                    column.letter()
                ),
            ))
        }
        _ if names_payee && known.args.address_column.is_some() => Ok(()),
        _ if names_payee && known.is_payee(text) => match known.address(text) {
            Ok(other) if other != to => Err(Problem::input(
                "two-payees",
                format!(
                    "its columns disagree: it would pay {to}, and {} in {column} is {other}",
                    quoted(text)
                ),
                "Correct the row or the contact, or say which column is right: address_column=…",
            )),
            // A P-Chain address beside the one to pay cannot be compared with it.
            Err(problem) if problem.code != "wrong-address-kind" => Err(problem),
            _ => Ok(()),
        },
        _ => remarks::check_cell(column, row, to, known),
    }
}

/// The units in the amount's title, beside the amount, and in the token columns.
pub(super) fn stated_units(
    row: &Row,
    layout: &Layout,
    beside: &[&str],
    known: &Known,
) -> Result<Vec<Unit>> {
    let in_title =
        layout.amount.heading.units.iter().map(|it| (it.as_str(), layout.amount.to_string()));
    let beside = beside.iter().map(|it| (*it, "its amount".to_owned()));
    let in_columns = layout.with_role(Role::Token).map(|it| (it.of(row), it.to_string()));
    let stated = in_title.chain(beside).chain(in_columns).filter(|(text, _)| !text.is_empty());
    let mut units: Vec<_> = stated.map(|(text, place)| Unit::new(text, place, known)).collect();
    for column in layout.with_role(Role::TokenType) {
        let is_token = |unit: &Unit| unit.asset() != Some(AssetId::Native);
        let fault = match column.of(row).to_lowercase().replace('-', "").as_str() {
            "native" => {
                units.push(Unit::new("native", column.to_string(), known));
                continue;
            }
            "erc20" if !units.iter().any(is_token) => {
                "its token_type is erc20, and it names no token"
            }
            "" | "erc20" => continue,
            _ => "its token_type is neither erc20 nor native, and only those can be paid",
        };
        return Err(Problem::input(
            "bad-row",
            fault,
            "Correct the row, or leave it out with skip_lines.",
        ));
    }
    Ok(units)
}

/// The asset that the row names, or else the call. A symbol that is not listed names nothing, but
/// may describe a token that is given by its address.
fn named_asset(units: &[Unit], known: &Known) -> Result<Option<AssetId>> {
    let given = known.args.token.as_deref().map(|it| known.network.asset_id(it)).transpose()?;
    let asset = units.iter().find_map(Unit::asset).or(given);
    let is_unlisted = matches!(asset, Some(AssetId::Token(it)) if known.network.registry().token_at(it).is_none());
    let unknown = units.iter().find_map(|unit| match &unit.meaning {
        Meaning::Unknown(problem) if !is_unlisted || problem.code != "unknown-token" => {
            Some(problem.clone().at(&unit.place))
        }
        _ => None,
    });
    unknown.map_or(Ok(asset), Err)
}
