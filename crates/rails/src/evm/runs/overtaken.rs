//! Whether another call has paid the same while a request waited for its approval.

use avalanche_ai_approval::ApprovalRequest;
use avalanche_ai_types::{Problem, Result};

use super::{
    collection::Runs,
    run::{File, Instalment, Run},
    tally::payees_of,
};

impl Runs<'_> {
    /// Whether another call has sent the same since a request was made, so that the request may
    /// now be a retry. A person who approves a single payment has seen that the other was asked for.
    /// It fails if a later version of the request's file was paid. The caller holds the chain's lock.
    pub(crate) async fn is_overtaken(
        &self,
        request: &ApprovalRequest,
        instalment: &Instalment,
        is_unattended: bool,
    ) -> Result<bool> {
        let own = instalment.subject.file();
        if let Some(file) = own {
            self.check_not_stale(request, file).await?;
        }
        if let Some(continued) = &instalment.continues {
            let now = self.run_with(continued.latest).await?;
            return Ok(now.is_none_or(|run| {
                run.latest != continued.latest || run.ended.is_some() != continued.ended.is_some()
            }));
        }
        let newest = self.newest_run(&instalment.subject).await?;
        let rival = newest.filter(|run| Some(run.latest) != instalment.seen);
        let Some(rival) = rival.filter(|_| !instalment.on_purpose) else { return Ok(false) };
        let Some((own, other)) = own.zip(rival.file()) else { return Ok(is_unattended) };
        let sent = self.stored_tally(&rival).await?.payees;
        Ok(own.reads_like(other) || !sent.is_disjoint(&payees_of(request)))
    }

    /// Refuses a request once a later version of its file has paid any of its payees.
    async fn check_not_stale(&self, request: &ApprovalRequest, file: &File) -> Result<()> {
        let is_later = |run: &&Run| {
            run.asked > request.created && run.file().is_some_and(|it| !it.reads_like(file))
        };
        for run in self.runs_of(file).await?.iter().filter(is_later) {
            let tally = self.stored_tally(run).await?;
            if !tally.payees.is_disjoint(&payees_of(request)) {
                return Err(Problem::input(
                    "stale-request",
                    format!(
                        "{} is for an earlier version of the file, and a later one was paid by {}, so nothing was sent",
                        request.id,
                        run.describe(&tally)
                    ),
                    "If the earlier version is owed as well, save it under another name and pay that.",
                ));
            }
        }
        Ok(())
    }
}
