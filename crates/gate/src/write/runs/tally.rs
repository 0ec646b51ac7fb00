//! Which rows of a file a run has paid. A row is known by its call and not by its line, so it is
//! still known after the file was sorted or mended. Only while the file is unchanged does the line
//! count too, since two months in one file have the same calls.

use std::collections::{BTreeSet, HashMap};

use avalanche_ai_policy::{Action, ApprovalRequest};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, B256, Result, TaskId};

use super::{File, Run};
use crate::{
    Gate, Step,
    write::{conclude::fate, outbox::Shipment},
};

/// What a run has done about one row.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Row {
    /// It never sent it, or sent it in vain.
    Unpaid,
    InFlight,
    Paid(B256),
    /// It may be paid. This is all that is known.
    Unknown(String),
}

/// A run, held against the rows of a file.
pub(super) struct Tally {
    /// One for each row of the file.
    pub(super) rows: Vec<Row>,
    /// The tasks that have sent for the run, the first one first.
    pub(super) tasks: Vec<TaskId>,
    /// Whether the file lacks a row that the run has paid or is paying.
    pub(super) lacks_paid: bool,
    /// Whether the run has a row that failed, or whose fate is unknown.
    pub(super) has_trouble: bool,
    /// Whether the file lacks such a row.
    pub(super) lacks_troubled: bool,
    /// Everyone whom the run has paid, or may have.
    pub(super) payees: BTreeSet<Address>,
    /// The places of the unpaid rows whose payee has had another amount, which the file lacks.
    pub(super) altered: Vec<usize>,
}

/// One transaction of a run.
struct Sent {
    row: Row,
    /// Its line, if it was sent from the file as it is now.
    line: Option<usize>,
}

pub(super) fn payee(call: &Call) -> Option<Address> {
    match Action::of_call(call.to?, call.value, &call.data)? {
        Action::Pay { to, .. } => Some(to),
        _ => None,
    }
}

pub(super) fn payees_of(request: &ApprovalRequest) -> BTreeSet<Address> {
    request.transactions.iter().filter_map(|tx| payee(&Call::from(tx))).collect()
}

impl Tally {
    /// Each shipment comes with the lines of its parcels, and `lines` are those of `steps`.
    fn of(shipments: &[(Shipment, Vec<usize>)], steps: &[Step], lines: &[usize]) -> Self {
        let mut sent = HashMap::<Call, Vec<Sent>>::new();
        for (place, (shipment, lines)) in shipments.iter().enumerate() {
            for (index, parcel) in shipment.parcels.iter().enumerate() {
                let row = match parcel.carried_by {
                    Some(hash) => Row::Paid(hash),
                    None if parcel.is_in_flight() => Row::InFlight,
                    // A later approval of the run has taken this row up again, or left it out.
                    None if parcel.is_unpaid() && place + 1 < shipments.len() => continue,
                    None if parcel.is_unpaid() => Row::Unpaid,
                    None => Row::Unknown(fate(shipment, parcel)),
                };
                let line = lines.get(index).copied();
                sent.entry(Call::from(&parcel.unsigned)).or_default().push(Sent { row, line });
            }
        }
        let has_trouble = sent.values().flatten().any(|it| it.row.is_trouble());
        let payees = by_payee(&sent).into_keys().collect();
        // Of equal rows, those that may be paid are matched first, so none is paid twice.
        for equal in sent.values_mut() {
            equal.sort_by_key(|it| it.row == Row::Unpaid);
        }
        let fits = |it: &Sent, place: usize| it.line.is_none_or(|it| lines.get(place) == Some(&it));
        let mut take = |place, step: &Step| {
            let equal = sent.get_mut(&step.call)?;
            Some(equal.remove(equal.iter().position(|it| fits(it, place))?).row)
        };
        let rows: Vec<_> = (0..)
            .zip(steps)
            .map(|(place, step)| take(place, step).unwrap_or(Row::Unpaid))
            .collect();
        let unmatched = by_payee(&sent);
        let is_altered = |place, step: &Step| {
            let had = payee(&step.call).and_then(|to| unmatched.get(&to));
            rows.get(place) == Some(&Row::Unpaid)
                && had.is_some_and(|had| had.iter().any(|it| fits(it, place)))
        };
        let altered = (0..).zip(steps).filter(|&(place, step)| is_altered(place, step));
        let left = || sent.values().flatten().map(|it| &it.row);
        Self {
            altered: altered.map(|(place, _)| place).collect(),
            rows,
            tasks: shipments.iter().map(|(shipment, _)| shipment.task).collect(),
            lacks_paid: left().any(|row| !row.is_trouble()),
            has_trouble,
            lacks_troubled: left().any(Row::is_trouble),
            payees,
        }
    }

    /// How many rows of the file the run has paid, or may have.
    pub(super) fn shared(&self) -> usize {
        self.rows.iter().filter(|row| **row != Row::Unpaid).count()
    }

    /// Whether the run has paid, or may have, just the rows of the file.
    pub(super) fn is_the_whole_file(&self) -> bool {
        !self.lacks_paid && self.shared() == self.rows.len()
    }

    /// Whether the file is the run's with a failed row changed, and all that was paid still in it.
    pub(super) fn is_mended(&self) -> bool {
        self.lacks_troubled && !self.lacks_paid && self.shared() < self.rows.len()
    }
}

impl Row {
    fn is_trouble(&self) -> bool {
        matches!(self, Self::Unpaid | Self::Unknown(_))
    }
}

/// The transactions that have paid, or may have.
fn by_payee(sent: &HashMap<Call, Vec<Sent>>) -> HashMap<Address, Vec<&Sent>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    for (to, equal) in sent.iter().filter_map(|(call, equal)| Some((payee(call)?, equal))) {
        for it in equal.iter().filter(|it| it.row != Row::Unpaid) {
            all.entry(to).or_default().push(it);
        }
    }
    all
}

impl Gate {
    /// Holds `run` against `steps`, which are the rows of `file` if there is one.
    pub(super) async fn tally(
        &self,
        run: &Run,
        file: Option<&File>,
        steps: &[Step],
    ) -> Result<Tally> {
        let is_unchanged =
            |then: &Run| then.file().zip(file).is_some_and(|(a, b)| a.has_rows_of(b));
        let mut shipments = Vec::new();
        for approval in run.approvals() {
            let lines = self.run(approval).await?.filter(is_unchanged).map(|then| then.lines);
            shipments.push((self.look_again(approval).await?, lines.unwrap_or_default()));
        }
        Ok(Tally::of(&shipments, steps, file.map_or(&[], |it| &it.cells.lines)))
    }
}
