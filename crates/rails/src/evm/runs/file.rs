//! Whether a file of payments finishes an earlier run, or is a batch of its own.

use avalanche_ai_approval::Warning;
use avalanche_ai_books::ChainKey;
use avalanche_ai_evidence::record::Case;
use avalanche_ai_types::{Address, Problem, Result, TaskId, Timestamp, text::count};

use super::{
    collection::Runs,
    parts::Parts,
    plan::{Plan, Remainder},
    revision::check_amounts,
    run::{File, Instalment, Purpose, Run, Subject},
    tally::{Tally, first_task},
};
use crate::evm::{
    memo::Idempotency,
    proposal::{Source, Step},
};

/// What the newest run of a file's path is to a call that pays that file.
enum Relation {
    /// The call is its retry.
    Retry,
    /// The call finishes it from a file in which a failed row was changed.
    Mended,
    /// It has paid the same rows, and is finished.
    Repeated,
    /// The call is a batch of its own.
    Unrelated,
    /// It could be either, so the caller has to say.
    Unclear,
}

fn relation(run: &Run, file: &File, tally: &Tally, start: Timestamp, purpose: Purpose) -> Relation {
    let is_fresh = run.is_fresh_at(start);
    // With other arguments, such as another token, the same file gives other rows.
    let is_same = run.file().is_some_and(|it| it.reads_like(file)) && !tally.lacks_paid;
    match purpose {
        _ if run.ended.is_some() && !tally.is_the_whole_file() => Relation::Unrelated,
        // The run ended while this task waited for it.
        Purpose::Unsaid if run.was_unfinished_at(start) && is_fresh && is_same => Relation::Retry,
        _ if run.ended.is_some() => Relation::Repeated,
        _ if tally.shared() == 0 => Relation::Unrelated,
        Purpose::Again => Relation::Unrelated,
        Purpose::NewKey if !tally.has_trouble => Relation::Unrelated,
        Purpose::Unsaid if is_fresh && tally.is_mended() => Relation::Mended,
        _ => Relation::Unclear,
    }
}

impl Runs<'_> {
    /// Decides what is to be sent of `steps`, which are rows of the file `source`.
    pub(crate) async fn plan_file(
        &self,
        chain: &ChainKey,
        from: Address,
        steps: Vec<Step>,
        source: &Source,
        purpose: Purpose,
        key: Option<&Idempotency>,
    ) -> Result<Plan> {
        self.upgrade_runs().await?;
        let (path, digest) = (self.files.anywhere(&source.path)?, Some(source.digest));
        let (filter, cells) = (source.filter, source.cells.clone());
        let file = File { chain: chain.clone(), from, path, digest, filter, cells };
        let (runs, start) = (self.runs_of(&file).await?, self.start);
        let mut instalment = Instalment::first(Subject::File(file.clone()), runs.first(), purpose);
        let parts = Parts::of(&file, &runs);
        let mut warning = None;
        if let Some(task) = source.continues {
            if purpose == Purpose::Again {
                let message =
                    "again=true pays every row, and continues= only those that are unpaid";
                return Err(Problem::input("bad-argument", message, "Give one of the two."));
            }
            if let Some(run) = self.run_to_continue(&file, task).await? {
                let run = self.with_other_payees(parts.added_to(run, start), &file, &runs).await?;
                return self.continuing(&run, steps, instalment, true).await;
            }
            warning = Some(self.replacing(&file, task).await?);
            instalment.on_purpose = false;
        }
        let twin = match source.continues {
            None => self.waiting_twin(&file, &steps, purpose, key).await?,
            Some(_) => None,
        };

        let mut is_repeat = false;
        if let Some(run) = runs.first().filter(|run| run.filter() == file.filter) {
            let tally = self.tally(run, Some(&file), &steps).await?;
            match relation(run, &file, &tally, start, purpose) {
                Relation::Retry => return self.continuing(run, steps, instalment, false).await,
                Relation::Mended => return self.continuing(run, steps, instalment, true).await,
                Relation::Unclear => return Err(which_run(run, &tally)),
                Relation::Repeated => {
                    is_repeat = true;
                    warning = Some(Warning::repeat(format!(
                        "These very rows were paid by {}. Approving pays them again.",
                        run.describe(&tally)
                    )));
                }
                Relation::Unrelated => {}
            }
        }
        if !is_repeat && purpose != Purpose::Again {
            let overlap = self.overlap(&parts, &file, &steps, start).await?;
            if !instalment.on_purpose {
                self.check_not_revised(&file, &runs, &steps, overlap.is_some()).await?;
            }
            if let Some(overlap) = overlap {
                return Ok(overlap.plan(steps, instalment));
            }
        }
        if warning.is_none() {
            warning = self.resemblance(&file, &steps, start).await?.or(twin);
        }
        let by_hand = warning.is_some() && !instalment.on_purpose;
        let instalment = Some(instalment);
        Ok(Plan::Send(Box::new(Remainder { steps, instalment, warning, by_hand })))
    }

    /// The run, finished or not, for which `task` has sent from this account.
    async fn run_to_continue(&self, file: &File, task: TaskId) -> Result<Option<Run>> {
        let is_ours =
            |run: &Run| run.file().is_some_and(|it| it.chain == file.chain && it.from == file.from);
        let mut found = Vec::new();
        for case in Case::all(&self.books.db.store().task_entries(task).await?)? {
            found.extend(self.run_with(case.asked.request.id).await?.filter(is_ours));
        }
        // A task may have paid several files.
        let is_this = |run: &Run| {
            run.file().is_some_and(|it| it.path == file.path && !it.is_apart_from(file))
        };
        Ok(found.into_iter().max_by_key(|run| (is_this(run), run.ended.is_none())))
    }

    /// A warning, if the file may be a copy of one whose run is unfinished.
    async fn resemblance(
        &self,
        file: &File,
        steps: &[Step],
        start: Timestamp,
    ) -> Result<Option<Warning>> {
        let runs = self.unfinished_runs(file).await?;
        for run in runs.iter().filter(|run| run.is_recent_at(start) && !run.is_apart_from(file)) {
            let tally = self.tally(run, Some(file), steps).await?;
            if tally.is_the_whole_file() || (tally.has_trouble && tally.shared() > 0) {
                return Ok(Some(Warning::repeat(format!(
                    "The unfinished {} has sent {} of these {}. Approving pays this file in full, those rows too. To finish that run instead, deny this and call batch_pay with continues={}.",
                    run.describe(&tally),
                    tally.shared(),
                    count(steps.len(), "row"),
                    first_task(&tally),
                ))));
            }
        }
        Ok(None)
    }

    /// Leaves out the steps that `run` has paid, or may have.
    pub(crate) async fn continuing(
        &self,
        run: &Run,
        steps: Vec<Step>,
        mut instalment: Instalment,
        by_hand: bool,
    ) -> Result<Plan> {
        self.tracker().follow(self.outbox.submission(run.latest).await?, self.mining_wait).await?;
        let file = instalment.subject.file();
        let tally = self.tally(run, file, &steps).await?;
        if file.is_some() {
            check_amounts(run, &tally, &steps)?;
        }
        let earlier = run.describe(&tally);
        let Some(unpaid) = instalment.leave_out(steps, tally.rows) else {
            return Ok(Plan::Wait(run.latest));
        };
        instalment.continues = Some(run.clone());
        let unknown = match instalment.unknown.len() {
            0 => String::new(),
            unknown => format!(", and may have paid {unknown} more"),
        };
        let warning = Warning {
            code: "partly-paid".to_owned(),
            message: format!(
                "This finishes {earlier}, which has already paid {}{unknown}. Only the other {} will be sent. If it is a new batch, deny this and add again=true.",
                count(instalment.paid.len(), "row"),
                unpaid.len()
            ),
        };
        let (instalment, warning) = (Some(instalment), Some(warning));
        Ok(Plan::Send(Box::new(Remainder { steps: unpaid, instalment, warning, by_hand })))
    }
}

/// Asks the caller, since paying every row and paying only the rest could both be wrong.
fn which_run(run: &Run, tally: &Tally) -> Problem {
    Problem::input(
        "unfinished-run",
        format!(
            "{} is unfinished, and has sent {} of these {}. This may be its retry, or a new batch with the same rows, so nothing was sent",
            run.describe(tally),
            tally.shared(),
            count(tally.rows.len(), "row"),
        ),
        format!(
            "To pay only what that run has not, call batch_pay with continues={}. To pay every row as a new batch, add --again.",
            first_task(tally)
        ),
    )
}
