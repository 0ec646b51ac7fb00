//! Which lines are payments, which are totals, and which are notes.

use avalanche_ai_types::{Problem, Result};
use avalanche_ai_words::among;
use avalanche_ai_workspace::spreadsheet::{Cell, Row};

use super::{
    amounts::is_amount,
    columns::Layout,
    known::{Known, words},
    records::{cell, filled},
    table::{MAX_PAYMENTS, Table, too_many_rows},
};

const TOTAL: &str = "total totals subtotal sum summe gesamt gesamtsumme gesamtbetrag insgesamt \
    zwischensumme somme totaux totale totali subtotale totales totais totaal subtotaal totalt summa suma \
    soma yhteensä razem celkem spolu összesen ukupno toplam jumlah tổng σύνολο итого всего разом всього \
    合计 总计 小计 合計 總計 総計 小計 합계 총계 المجموع الإجمالي कुल";
/// Words of which a label such as "Amount to pay" is made, and no payee's name.
const SUMMARY: &str = "all altogether amount balance batch be due everyone for month net overall \
    owed pay payable payment payments payout payouts payroll run salaries send staff the this to \
    transfer wages";

/// Every line but the header, each in one place.
#[derive(Default)]
pub(super) struct Lines {
    /// Whatever is not clearly one of the others. A bad one is refused when it is read.
    pub(super) payments: Vec<Row>,
    pub(super) totals: Vec<Total>,
    pub(super) notes: Vec<Row>,
}

/// A line that has to be the sum of the rows.
pub(super) struct Total {
    pub(super) row: Row,
    pub(super) stated: Cell,
    /// Whether it calls itself a total. Otherwise only its place and its amount say so.
    pub(super) is_labelled: bool,
}

impl Lines {
    pub(super) fn sort(table: &Table, layout: &Layout, known: &Known) -> Result<Self> {
        let mut lines = Self::default();
        let has_amount = |row: &Row| is_amount(layout.amount.of(row), known);
        for row in &table.above {
            let label = layout.payee.of(row);
            if let Some(total) = labelled_total(row, layout, known) {
                lines.totals.push(total);
            } else if has_amount(row) && !label.is_empty() && !label.ends_with(':') {
                return Err(Problem::input(
                    "bad-row",
                    format!("line {} looks like a payment, and is above the header", row.number),
                    format!(
                        "Move it below the header, or leave it out with skip_lines={}.",
                        row.number
                    ),
                ));
            } else {
                lines.notes.push(row.clone());
            }
        }
        let has_payee = |row: &Row| {
            let payee = layout.payee.of(row);
            known.is_payee(payee) || payee.starts_with("0x") || known.address(payee).is_ok()
        };
        let end = table.body.iter().rfind(|row| has_payee(row)).map_or(usize::MAX, |it| it.number);
        let is_header = |row: &Row| table.header.iter().any(|it| filled(it).eq(filled(row)));
        for row in table.body.iter().filter(|row| !is_header(row)) {
            let is_below = row.number > end;
            if has_payee(row) {
                lines.payments.push(row.clone());
            } else if let Some(total) = labelled_total(row, layout, known) {
                lines.totals.push(total);
            } else if is_below && has_amount(row) && lines.may_be_total(row, layout, known) {
                let stated = cell(row, layout.amount.index).clone();
                lines.totals.push(Total { row: row.clone(), stated, is_labelled: false });
            } else if is_note(row, is_below, layout, known) && !lines.is_next_row(row, layout) {
                lines.notes.push(row.clone());
            } else {
                lines.payments.push(row.clone());
            }
        }
        match lines.payments.len() {
            0 => Err(Problem::input(
                "no-rows",
                "it has no payments",
                "Add a row for each, below the header.",
            )),
            1..=MAX_PAYMENTS => Ok(lines),
            _ => Err(too_many_rows()),
        }
    }

    /// Whether a line goes on from the last payment in the same shape, as `carol,TBD` does.
    fn is_next_row(&self, row: &Row, layout: &Layout) -> bool {
        let label = layout.payee.of(row);
        self.payments.last().is_some_and(|last| last.number + 1 == row.number)
            && filled(row).count() > 1
            && !layout.amount.of(row).is_empty()
            && !layout.is_spaced()
            && words(label).len() <= 2
            && !label.ends_with(':')
    }

    /// A line that could just as well be a payee's, with no address yet, is no total.
    fn may_be_total(&self, row: &Row, layout: &Layout, known: &Known) -> bool {
        let is_label = |text: &str| {
            !text.is_empty() && !is_amount(text, known) && known.network.asset_id(text).is_err()
        };
        let mut labels = row.cells.iter().enumerate().filter(|(_, it)| is_label(&it.text));
        let (column, label) = match (labels.next(), labels.next()) {
            (None, _) => return true,
            (Some((column, label)), None) => (column, label.text.as_str()),
            _ => return false,
        };
        let is_summary = label.ends_with(':') || words(label).iter().all(|it| among(it, SUMMARY));
        // Where the rows above have a name or other text, this line may have its payee's.
        let is_like_the_rows = match column == layout.payee.index {
            true => self.payments.iter().any(|it| known.is_contact(layout.payee.of(it))),
            false => self.payments.iter().any(|it| is_label(&cell(it, column).text)),
        };
        self.payments.len() > 1
            && (is_summary || !is_like_the_rows)
            && !known.is_payee(label)
            && !label.trim_end_matches('.').contains(['.', '@'])
    }
}

pub(super) fn is_called_total(row: &Row) -> bool {
    filled(row).flat_map(words).any(|word| among(&word, TOTAL))
}

/// Its amount is in the amount's column, or is its only one, or follows a colon.
fn labelled_total(row: &Row, layout: &Layout, known: &Known) -> Option<Total> {
    let own = cell(row, layout.amount.index);
    let amounts: Vec<&Cell> = row.cells.iter().filter(|it| is_amount(&it.text, known)).collect();
    let stated = match amounts[..] {
        _ if !is_called_total(row) => return None,
        _ if is_amount(&own.text, known) => own.clone(),
        [only] => only.clone(),
        _ => filled(row)
            .find_map(|it| Some(it.split_once(':')?.1.trim()).filter(|it| is_amount(it, known)))
            .map(Cell::text)?,
    };
    Some(Total { row: row.clone(), stated, is_labelled: true })
}

/// Below the rows, any text with no amount. Among them, only a heading.
fn is_note(row: &Row, is_below: bool, layout: &Layout, known: &Known) -> bool {
    let texts: Vec<&str> = filled(row).collect();
    match texts[..] {
        // In a list with spaces, each word of a sentence is a cell.
        [_, _, _, _, _, ..] if is_below && layout.is_spaced() => true,
        _ if is_below => !texts.iter().any(|it| is_amount(it, known)),
        [heading] => !heading.contains(|c: char| c.is_ascii_digit()),
        _ => false,
    }
}
