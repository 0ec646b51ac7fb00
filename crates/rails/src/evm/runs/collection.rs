//! Looking runs up.

use std::time::Duration;

use avalanche_ai_books::{Books, Database};
use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{ApprovalId, Result, Timestamp};
use avalanche_ai_workspace::Files;

use super::{
    run::{File, RUNS, Run, Subject},
    tally::Tally,
};
use crate::{
    evm::{proposal::Step, tracker::Tracker},
    outbox::Outbox,
};

/// As many runs as a file can have rows.
const MAX_RUNS: usize = 1000;

/// The write that ends the run whose latest approval is `approval`.
pub(crate) async fn ending(db: &Database, approval: ApprovalId) -> Result<Option<Write>> {
    db.get::<Run>(RUNS, approval).await?.map(|run| run.ending(db.now())).transpose()
}

/// The stored runs, as one task sees them.
pub(crate) struct Runs<'a> {
    pub(crate) books: &'a Books,
    pub(crate) outbox: &'a Outbox,
    pub(crate) files: &'a Files,
    /// When the task began. A call is judged by that time, so waiting does not change its meaning.
    pub(crate) start: Timestamp,
    pub(crate) mining_wait: Duration,
}

impl Runs<'_> {
    pub(crate) fn tracker(&self) -> Tracker<'_> {
        Tracker { books: self.books, outbox: self.outbox }
    }

    async fn run(&self, latest: ApprovalId) -> Result<Option<Run>> {
        self.books.db.get(RUNS, latest).await
    }

    /// The run that has sent under `approval`, as far as it has got since.
    pub(crate) async fn run_with(&self, approval: ApprovalId) -> Result<Option<Run>> {
        let runs: Vec<Run> = self.books.db.list(Query::all(RUNS).tag(approval.to_string())).await?;
        Ok(runs.into_iter().max_by_key(|run| (run.signed, run.earlier.len())))
    }

    pub(crate) async fn newest_run(&self, subject: &Subject) -> Result<Option<Run>> {
        match subject {
            Subject::File(file) => Ok(self.runs_of(file).await?.into_iter().next()),
            Subject::Calls(key) => self.books.db.newest(Query::all(RUNS).tag(key)).await,
        }
    }

    /// The runs of a file's path, the newest first, less those of its other sheets, columns or lines.
    pub(crate) async fn runs_of(&self, file: &File) -> Result<Vec<Run>> {
        let tag = Subject::File(file.clone()).tag()?;
        let mut runs: Vec<Run> =
            self.books.db.list(Query { limit: MAX_RUNS, ..Query::all(RUNS).tag(tag) }).await?;
        runs.retain(|run| !run.is_apart_from(file));
        Ok(runs)
    }

    /// The unfinished runs of any file that the account of `file` pays on its chain.
    pub(crate) async fn unfinished_runs(&self, file: &File) -> Result<Vec<Run>> {
        self.books.db.list(Query::all(RUNS).tag(file.chain.key(file.from))).await
    }

    /// What the outbox already knows of `run`. Unlike [`Self::tally`] it does not look at the chain,
    /// which takes the chain's lock, so a caller who holds that lock can use it.
    pub(crate) async fn stored_tally(&self, run: &Run) -> Result<Tally> {
        let mut submissions = Vec::new();
        for approval in run.approvals() {
            submissions.push((self.outbox.submission(approval).await?, Vec::new()));
        }
        Ok(Tally::of(&submissions, &[], &[]))
    }

    /// Holds `run` against `steps`, which are the rows of `file` if there is one.
    pub(crate) async fn tally(
        &self,
        run: &Run,
        file: Option<&File>,
        steps: &[Step],
    ) -> Result<Tally> {
        let is_unchanged =
            |then: &Run| then.file().zip(file).is_some_and(|(a, b)| a.has_rows_of(b));
        let mut submissions = Vec::new();
        for approval in run.approvals() {
            let lines = self.run(approval).await?.filter(is_unchanged).map(|then| then.lines);
            submissions
                .push((self.tracker().look_again(approval).await?, lines.unwrap_or_default()));
        }
        Ok(Tally::of(&submissions, steps, file.map_or(&[], |it| &it.cells.lines)))
    }
}
