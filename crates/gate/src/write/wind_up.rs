//! What becomes of a task's unfinished write when the task ends.

use std::time::Duration;

use avalanche_ai_evidence::record::{
    ApprovalRequested, ApprovalState, Status, ToolResult, Transactions, Waiting,
};
use avalanche_ai_store::StoreError;
use avalanche_ai_types::Result;

use crate::{Gate, Outcome, Scope, pipeline};

impl Gate {
    /// Readies a task for its end: no request of it stays open, and each call that has sent
    /// something gets its result. Gives what the task must still wait for, if it cannot end.
    pub async fn wind_up(&self, scope: &Scope) -> Result<Option<Waiting>> {
        let journal = &scope.journal;
        let requests = journal.settled_records::<ApprovalRequested>().await?;
        let results = journal.records::<ToolResult>()?;
        let is_unfinished = |call| results.iter().all(|result| result.call != call);
        let asked = requests.into_iter().rfind(|asked| is_unfinished(asked.call));
        let sent = journal.records::<Transactions>()?.pop().filter(|it| is_unfinished(it.call));
        let asked = match (asked, sent) {
            (Some(asked), _)
                if self.case(asked.request.id).await?.state != ApprovalState::Superseded =>
            {
                asked
            }
            // It follows the transactions of an earlier call with the same idempotency key.
            (_, Some(Transactions { call, .. })) => {
                let note = format!(
                    "Not confirmed yet. To go on: avalanche-ai tasks resume {}",
                    journal.task()
                );
                return Ok(Some(Waiting { call, status: Status::Running, note }));
            }
            _ => return Ok(None),
        };
        loop {
            let filed = self.filed(asked.request.id).await?;
            match filed.case.state {
                ApprovalState::Used => break,
                state if state.is_open() => {
                    let _caught_up = self.caught_up(&asked.request, Some(journal)).await?;
                    match journal
                        .commit(filed.closing(ApprovalState::Void, "its task ended")?)
                        .await
                    {
                        Err(StoreError::Conflict { .. }) => {}
                        closed => return Ok(closed.map(|()| None)?),
                    }
                }
                _ => {
                    return journal
                        .note(&pipeline::failure(asked.call, filed.refusal()))
                        .map(|_| None);
                }
            }
        }
        Ok(match self.reopen(scope, &asked, Duration::ZERO)?.go_on(asked.request.id).await? {
            Outcome::Waiting(waiting) => Some(waiting),
            Outcome::Ended(_) => None,
        })
    }
}
