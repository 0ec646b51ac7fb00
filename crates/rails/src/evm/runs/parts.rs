//! A file that is paid in parts, each run with its own choice of rows.
//!
//! Parts that share no row are each paid as asked. Where a call has rows that another part has
//! paid, a person decides, since the call may be the rest of the file or the next payroll.

use avalanche_ai_approval::Warning;
use avalanche_ai_types::{Result, Timestamp, text::count};

use super::{
    collection::Runs,
    plan::{Plan, Remainder},
    run::{File, Instalment, Run},
    tally::Tally,
};
use crate::evm::proposal::Step;

/// The earlier runs of a file with which a call may share rows, the oldest first.
pub(crate) struct Parts(Vec<Run>);

/// What other parts of a file have paid of a call's rows.
pub(crate) struct Overlap {
    /// All those parts as one run.
    run: Run,
    tally: Tally,
    is_recent: bool,
}

impl Parts {
    /// An unfinished run, together with the recent ones that chose other rows.
    pub(crate) fn added_to(&self, run: Run, start: Timestamp) -> Run {
        let filter = run.filter();
        run.after(self.0.iter().filter(|it| it.filter() != filter && it.is_recent_at(start)))
    }

    /// Those of the `runs` of `file` since it was last paid whole, or with the same choice of rows.
    pub(crate) fn of(file: &File, runs: &[Run]) -> Self {
        let mut parts = Vec::new();
        for run in runs.iter().cloned() {
            if run.filter().is_some() && run.filter() != file.filter {
                parts.push(run);
                continue;
            }
            // With nothing in between, a run of the same rows is a retry or a repeat, and no part.
            let is_alone = parts.is_empty() && run.filter() == file.filter;
            let is_same_text = run.file().is_some_and(|it| it.reads_like(file));
            if !is_alone && (run.ended.is_none() || (file.filter.is_some() && is_same_text)) {
                parts.push(run);
            }
            break;
        }
        parts.reverse();
        Self(parts)
    }
}

impl Runs<'_> {
    /// None if the parts have paid none of `steps`.
    pub(crate) async fn overlap(
        &self,
        Parts(parts): &Parts,
        file: &File,
        steps: &[Step],
        start: Timestamp,
    ) -> Result<Option<Overlap>> {
        let Some(newest) = parts.last() else { return Ok(None) };
        let run = newest.clone().after(parts.iter());
        let tally = self.tally(&run, Some(file), steps).await?;
        let is_recent = parts.iter().all(|it| it.is_recent_at(start));
        Ok((tally.shared() > 0).then_some(Overlap { run, tally, is_recent }))
    }
}

impl Overlap {
    /// Soon after a part, a call with further rows is taken for the rest of the file. Any other
    /// call pays all its rows. A person decides either way.
    pub(crate) fn plan(self, mut steps: Vec<Step>, mut instalment: Instalment) -> Plan {
        let Self { run, tally, is_recent } = self;
        let tasks: Vec<_> = tally.tasks.iter().map(ToString::to_string).collect();
        let (shared, all) = (tally.shared(), steps.len());
        let paid = format!(
            "Of the {} here, {shared} went out from this file in {}, the last at {:#}.",
            count(all, "row"),
            tasks.join(", "),
            run.signed
        );
        let warning = if is_recent && shared < all {
            let Some(unpaid) = instalment.leave_out(steps, tally.rows) else {
                return Plan::Wait(run.latest);
            };
            (steps, instalment.follows) = (unpaid, run.approvals());
            let message = format!(
                "{paid} Only the other {} will be sent. If it is a new batch, deny this and add again=true.",
                steps.len()
            );
            Warning { code: "partly-paid".to_owned(), message }
        } else {
            Warning::repeat(format!("{paid} Approving pays them again."))
        };
        let (instalment, warning) = (Some(instalment), Some(warning));
        Plan::Send(Box::new(Remainder { steps, instalment, warning, by_hand: true }))
    }
}
