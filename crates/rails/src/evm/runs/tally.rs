//! Which rows of a file a run has paid. A row is known by its call and not by its line, so it is
//! still known after the file was sorted or mended. Only while the file is unchanged does the line
//! count too, since two months in one file have the same calls.

use std::collections::{BTreeSet, HashMap};

use avalanche_ai_approval::{Action, ApprovalRequest};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, B256, TaskId, text::one_line};

use super::run::{Instalment, Run};
use crate::{
    evm::proposal::{DoneStep, Step},
    outbox::submission::Submission,
};

/// What a run has done about one row.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Row {
    /// It never sent it, or sent it in vain.
    Unpaid,
    InFlight,
    Paid(B256),
    /// It may be paid. This is all that is known.
    Unknown(String),
}

/// A run, held against the rows of a file.
pub(crate) struct Tally {
    /// One for each row of the file.
    pub(crate) rows: Vec<Row>,
    /// The tasks that have sent for the run, the first one first.
    pub(crate) tasks: Vec<TaskId>,
    /// Whether the file lacks a row that the run has paid or is paying.
    pub(crate) lacks_paid: bool,
    /// Whether the run has a row that failed, or whose fate is unknown.
    pub(crate) has_trouble: bool,
    /// Whether the file lacks such a row.
    pub(crate) lacks_troubled: bool,
    /// Everyone whom the run has paid, or may have.
    pub(crate) payees: BTreeSet<Address>,
    /// The places of the unpaid rows whose payee has had another amount, which the file lacks.
    pub(crate) altered: Vec<usize>,
}

/// One transaction of a run.
struct Sent {
    row: Row,
    /// Its line, if it was sent from the file as it is now.
    line: Option<usize>,
}

pub(crate) fn payee(call: &Call) -> Option<Address> {
    match Action::of_call(call.to?, call.value, &call.data)? {
        Action::Pay { to, .. } => Some(to),
        _ => None,
    }
}

pub(crate) fn payees_of(request: &ApprovalRequest) -> BTreeSet<Address> {
    request
        .evm()
        .into_iter()
        .flat_map(|it| &it.transactions)
        .filter_map(|tx| payee(&Call::from(tx)))
        .collect()
}

impl Tally {
    /// Each submission comes with the lines of its transactions, and `lines` are those of `steps`.
    pub(crate) fn of(
        submissions: &[(Submission, Vec<usize>)],
        steps: &[Step],
        lines: &[usize],
    ) -> Self {
        let mut sent = HashMap::<Call, Vec<Sent>>::new();
        for (place, (submission, lines)) in submissions.iter().enumerate() {
            for (index, tx) in submission.txs.iter().enumerate() {
                let row = match tx.paid_by {
                    Some(hash) => Row::Paid(hash),
                    None if tx.is_in_flight() => Row::InFlight,
                    // A later approval of the run has taken this row up again, or left it out.
                    None if tx.is_unpaid() && place + 1 < submissions.len() => continue,
                    None if tx.is_unpaid() => Row::Unpaid,
                    None => Row::Unknown(submission.describe(tx)),
                };
                let line = lines.get(index).copied();
                sent.entry(Call::from(&tx.unsigned)).or_default().push(Sent { row, line });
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
            tasks: submissions.iter().map(|(submission, _)| submission.task).collect(),
            lacks_paid: left().any(|row| !row.is_trouble()),
            has_trouble,
            lacks_troubled: left().any(Row::is_trouble),
            payees,
        }
    }

    /// How many rows of the file the run has paid, or may have.
    pub(crate) fn shared(&self) -> usize {
        self.rows.iter().filter(|row| **row != Row::Unpaid).count()
    }

    /// Whether the run has paid, or may have, just the rows of the file.
    pub(crate) fn is_the_whole_file(&self) -> bool {
        !self.lacks_paid && self.shared() == self.rows.len()
    }

    /// Whether the file is the run's with a failed row changed, and all that was paid still in it.
    pub(crate) fn is_mended(&self) -> bool {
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

impl Run {
    /// `task-… (payroll.csv, 2026-01-30 09:00 UTC)`.
    pub(crate) fn describe(&self, tally: &Tally) -> String {
        let name = self.file().and_then(|it| it.path.file_name());
        let name = name.map(|it| format!("{}, ", one_line(&it.to_string_lossy())));
        format!("{} ({}{:#})", first_task(tally), name.unwrap_or_default(), self.signed)
    }
}

pub(crate) fn first_task(tally: &Tally) -> String {
    tally.tasks.first().map(TaskId::to_string).unwrap_or_default()
}

impl Instalment {
    /// Notes the steps that are paid or may be, and gives the others. None while one is in flight.
    pub(crate) fn leave_out(&mut self, steps: Vec<Step>, rows: Vec<Row>) -> Option<Vec<Step>> {
        let mut unpaid = Vec::new();
        for (place, (step, row)) in steps.into_iter().zip(rows).enumerate() {
            self.left_out.extend((row != Row::Unpaid).then_some(place));
            match row {
                Row::InFlight => return None,
                Row::Unpaid => unpaid.push(step),
                Row::Unknown(fate) => self.unknown.push(fate),
                Row::Paid(hash) => {
                    let done = DoneStep { label: step.label, hash, contract: None, earlier: true };
                    self.paid.push((place, done));
                }
            }
        }
        Some(unpaid)
    }
}
