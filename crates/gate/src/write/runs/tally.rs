//! Which rows of a file a run has paid. A row is known by its call and not by its line, so it is
//! still known after the file was sorted or mended.

use std::collections::HashMap;

use avalanche_ai_simulate::Call;
use avalanche_ai_types::{B256, Result, TaskId};

use super::Run;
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
}

impl Tally {
    fn of(shipments: &[Shipment], steps: &[Step]) -> Self {
        let mut sent = HashMap::<Call, Vec<Row>>::new();
        for (place, shipment) in shipments.iter().enumerate() {
            for parcel in &shipment.parcels {
                let row = match parcel.carried_by {
                    Some(hash) => Row::Paid(hash),
                    None if parcel.is_in_flight() => Row::InFlight,
                    // A later approval of the run has taken this row up again, or left it out.
                    None if parcel.is_unpaid() && place + 1 < shipments.len() => continue,
                    None if parcel.is_unpaid() => Row::Unpaid,
                    None => Row::Unknown(fate(shipment, parcel)),
                };
                sent.entry(Call::from(&parcel.unsigned)).or_default().push(row);
            }
        }
        let has_trouble = sent.values().flatten().any(Row::is_trouble);
        // Of equal rows, those that may be paid are matched first, so none is paid twice.
        for equal in sent.values_mut() {
            equal.reverse();
            equal.sort_by_key(|row| *row != Row::Unpaid);
        }
        let mut take = |step: &Step| sent.get_mut(&step.call).and_then(Vec::pop);
        let rows = steps.iter().map(|step| take(step).unwrap_or(Row::Unpaid)).collect();
        let left = || sent.values().flatten();
        Self {
            rows,
            tasks: shipments.iter().map(|shipment| shipment.task).collect(),
            lacks_paid: left().any(|row| !row.is_trouble()),
            has_trouble,
            lacks_troubled: left().any(Row::is_trouble),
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

impl Gate {
    pub(super) async fn tally(&self, run: &Run, steps: &[Step]) -> Result<Tally> {
        let mut shipments = Vec::new();
        for approval in run.approvals() {
            shipments.push(self.look_again(approval).await?);
        }
        Ok(Tally::of(&shipments, steps))
    }
}
