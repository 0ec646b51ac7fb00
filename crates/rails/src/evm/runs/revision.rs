//! A file that is corrected after it was paid, or while it waits for approval.
//!
//! Next month's file also has the same path and the same payees. Only the time tells the two apart,
//! so soon after a run the caller has to say which is meant.

use std::collections::BTreeSet;

use avalanche_ai_approval::{ApprovalRequest, Warning};
use avalanche_ai_types::{Address, Period, Problem, Result, TaskId, Timestamp, text::count};

use super::{
    collection::Runs,
    run::{File, Purpose, Run},
    tally::{Tally, first_task, payee, payees_of},
};
use crate::evm::{
    memo::{Idempotency, Memo},
    proposal::Step,
};

/// How long after a run another version of its file may be a correction. It is well under a day, so
/// that a file which is paid daily is never taken for one.
const CORRECTION_WINDOW: Period = Period::from_seconds(12 * 60 * 60);
const MAX_ROWS_NAMED: usize = 10;

/// A request to pay from the same path that can still be approved.
struct Waiting {
    request: ApprovalRequest,
    file: File,
    on_purpose: bool,
    key: Option<Idempotency>,
}

impl Run {
    /// Whether `file`, in a task that began at `start`, may be meant to correct or complete it.
    fn may_be_revised_by(&self, file: &File, start: Timestamp) -> bool {
        let is_unchanged = self.file().is_some_and(|it| it.digest == file.digest);
        start <= self.signed.plus(CORRECTION_WINDOW) || (is_unchanged && self.is_recent_at(start))
    }
}

impl Runs<'_> {
    /// Refuses `steps` if one of the file's latest `runs` has paid any of their payees. In a file
    /// that is paid `in_parts`, the rows that are unchanged are already accounted for.
    pub(crate) async fn check_not_revised(
        &self,
        file: &File,
        runs: &[Run],
        steps: &[Step],
        in_parts: bool,
    ) -> Result<()> {
        let (payees, start) = (payees(steps), self.start);
        for run in runs.iter().filter(|run| run.may_be_revised_by(file, start)) {
            let tally = self.tally(run, Some(file), steps).await?;
            let shared = tally.payees.intersection(&payees).count();
            if shared > 0 && !(in_parts && tally.altered.is_empty()) {
                let message = format!(
                    "{} has paid {shared} of these {} from this file",
                    run.describe(&tally),
                    count(payees.len(), "payee")
                );
                return Err(revised(&message, &first_task(&tally)));
            }
        }
        Ok(())
    }

    /// `run`, together with the file's latest `runs` that paid only other payees.
    pub(crate) async fn with_other_payees(
        &self,
        run: Run,
        file: &File,
        runs: &[Run],
    ) -> Result<Run> {
        let (own, start) = (self.tally(&run, None, &[]).await?.payees, self.start);
        let mut others = Vec::new();
        for other in runs.iter().rev().filter(|it| it.may_be_revised_by(file, start)) {
            let theirs = self.tally(other, None, &[]).await?.payees;
            others.extend((!theirs.is_empty() && theirs.is_disjoint(&own)).then_some(other));
        }
        Ok(run.after(others.into_iter()))
    }

    /// A warning, if the same rows of the unchanged file wait for approval. It fails if another
    /// version waits that pays any of the same payees.
    pub(crate) async fn waiting_twin(
        &self,
        file: &File,
        steps: &[Step],
        purpose: Purpose,
        key: Option<&Idempotency>,
    ) -> Result<Option<Warning>> {
        let (payees, mut twin) = (payees(steps), None);
        for other in self.waiting(file).await? {
            let ApprovalRequest { id, task, .. } = other.request;
            let has_its_key = key.zip(other.key.as_ref()).is_some_and(|(a, b)| a.key == b.key);
            if other.file.reads_like(file) {
                let is_once = has_its_key || (purpose == Purpose::Unsaid && !other.on_purpose);
                twin = twin.or((is_once && other.file.cells == file.cells).then_some(id));
            } else if (purpose == Purpose::Unsaid || (purpose == Purpose::NewKey && has_its_key))
                && !payees_of(&other.request).is_disjoint(&payees)
            {
                let message = format!("an earlier version of this file waits for approval in {id}");
                return Err(revised(&message, &task.to_string()));
            }
        }
        Ok(twin.map(|id| {
            Warning::repeat(format!(
                "This file already waits in {id}. Approving both pays it once."
            ))
        }))
    }

    /// The warning of a file that takes the place of the version which `task` waits to pay.
    pub(crate) async fn replacing(&self, file: &File, task: TaskId) -> Result<Warning> {
        let waiting = self.waiting(file).await?;
        let Some(Waiting { request, .. }) = waiting.iter().find(|it| it.request.task == task)
        else {
            return Err(Problem::input(
                "no-such-run",
                format!(
                    "{task} has paid no file of {} on this network, and does not wait to pay this one",
                    file.from
                ),
                format!(
                    "`avalanche-ai tasks show {task}` shows what it did. If it paid nothing, leave continues= out."
                ),
            ));
        };
        Ok(Warning::repeat(format!(
            "This takes the place of {}, which has paid nothing, and cannot once this is paid.",
            request.id
        )))
    }

    async fn waiting(&self, file: &File) -> Result<Vec<Waiting>> {
        let is_this = |it: &&File| {
            (&it.chain, it.from, &it.path) == (&file.chain, file.from, &file.path)
                && !it.is_apart_from(file)
        };
        let mut waiting = Vec::new();
        for asked in self.books.approvals.waiting_files().await? {
            // A local write has another kind of memo.
            if asked.request.evm().is_some()
                && let Memo { run: Some(run), idempotency: key, .. } = Memo::of(&asked)?
                && let Some(file) = run.subject.file().filter(is_this).cloned()
            {
                waiting.push(Waiting {
                    request: asked.request,
                    file,
                    on_purpose: run.on_purpose,
                    key,
                });
            }
        }
        Ok(waiting)
    }
}

/// Refuses to finish `run` with a row whose payee it has paid another amount: they would get both.
pub(crate) fn check_amounts(run: &Run, tally: &Tally, steps: &[Step]) -> Result<()> {
    if tally.altered.is_empty() {
        return Ok(());
    }
    let altered = tally.altered.iter().filter_map(|&place| steps.get(place));
    let labels: Vec<_> = altered.take(MAX_ROWS_NAMED).map(|step| step.label.as_str()).collect();
    Err(Problem::input(
        "paid-otherwise",
        format!(
            "{} has sent another amount to the payee of {}, who would get both, so nothing was sent:\n{}",
            run.describe(tally),
            count(tally.altered.len(), "row"),
            labels.join("\n")
        ),
        "Put back the amount that was paid, and add what is still owed as a row of its own. Or leave the row out with skip_lines.",
    ))
}

fn payees(steps: &[Step]) -> BTreeSet<Address> {
    steps.iter().filter_map(|step| payee(&step.call)).collect()
}

fn revised(fact: &str, task: &str) -> Problem {
    Problem::input(
        "revised-file",
        format!("{fact}. This may be its correction, or a new batch, so nothing was sent"),
        format!(
            "To pay only what that task has not, call batch_pay with continues={task}. To pay every row as a new batch, add again=true or --again."
        ),
    )
}
