//! A total that is not the sum means that a row was lost, or is read otherwise than meant.

use std::collections::BTreeSet;

use avalanche_ai_types::{AssetId, Decimal, Problem, Result, U256};
use avalanche_ai_workspace::spreadsheet::Row;

use super::{
    amounts::Marks,
    columns::Layout,
    known::Known,
    lines::{Total, is_called_total},
    order::{Order, stated_units},
    records::{cell, filled},
    units::Unit,
};

/// An amount that a total may count. One that `skip_lines` left out may or may not be counted.
struct Entry {
    line: usize,
    asset: Option<AssetId>,
    amount: Decimal,
    is_paid: bool,
}

pub(super) struct Sums(Vec<Entry>);

impl Sums {
    pub(super) fn new(
        orders: &[Order],
        skipped: &[Row],
        layout: &Layout,
        marks: Marks,
        known: &Known,
    ) -> Self {
        let paid = orders.iter().map(|&Order { line, asset, amount, .. }| Entry {
            line,
            asset: Some(asset),
            amount,
            is_paid: true,
        });
        let skipped = skipped.iter().filter(|row| !is_called_total(row)).filter_map(|row| {
            let (amount, beside) = marks.read(cell(row, layout.amount.index)).ok()?;
            let asset =
                stated_units(row, layout, &beside, known).ok()?.iter().find_map(Unit::asset);
            Some(Entry { line: row.number, asset, amount, is_paid: false })
        });
        Self(paid.chain(skipped).collect())
    }

    /// A total sums all rows, those above it, or those since the total at the line `previous`.
    /// One that names an asset sums that asset's rows.
    pub(super) fn check(
        &self,
        total: &Total,
        previous: usize,
        marks: Marks,
        known: &Known,
    ) -> Result<()> {
        let line = total.row.number;
        let (stated, _) =
            marks.read(&total.stated).map_err(|it| it.at(format_args!("line {line}")))?;
        let mentioned = filled(&total.row).flat_map(|text| Unit::mentioned(text, "", known));
        let by_address = filled(&total.row).filter_map(|text| known.network.asset_id(text).ok());
        let asset = mentioned.filter_map(|unit| unit.asset()).chain(by_address).next();
        let sum = |lines: std::ops::Range<usize>, with_skipped: bool| {
            sum(self.0.iter().filter(|it| {
                lines.contains(&it.line)
                    && (it.is_paid || with_skipped)
                    && asset.zip(it.asset).is_none_or(|(one, other)| one == other)
            }))
        };
        let spans = [0..usize::MAX, 0..line, previous..line];
        if spans
            .iter()
            .any(|it| [false, true].map(|all| sum(it.clone(), all)).contains(&Some(stated)))
        {
            return Ok(());
        }
        let is_last = self.0.iter().all(|it| it.line < line);
        let rows =
            match sum(if is_last || previous == 0 { 0..usize::MAX } else { previous..line }, false)
            {
                Some(sum) => format!("add up to {sum}"),
                None => "are in several assets".to_owned(),
            };
        let (message, hint) = match total.is_labelled {
            true => (
                format!("line {line} gives a total of {stated}, and the rows {rows}"),
                "Correct the rows",
            ),
            false => (
                format!(
                    "line {line} has {stated} and no address or known name, and is no total: the rows {rows}"
                ),
                "If it is a payment, give its address. Otherwise correct the rows",
            ),
        };
        Err(Problem::input(
            "wrong-total",
            message,
            format!("{hint}, or leave it out with skip_lines={line}."),
        ))
    }
}

/// None for amounts of several assets.
fn sum<'a>(entries: impl Iterator<Item = &'a Entry> + Clone) -> Option<Decimal> {
    let assets: BTreeSet<_> = entries.clone().filter_map(|it| it.asset).collect();
    let places = entries.clone().map(|it| it.amount.places()).max().unwrap_or(0);
    let mut units = entries.map(|it| it.amount.to_units(places).ok());
    let sum = units.try_fold(U256::ZERO, |sum, units| sum.checked_add(units?))?;
    (assets.len() <= 1).then(|| Decimal::from_units(sum, places))
}
