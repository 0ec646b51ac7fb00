//! Tasks whose payments came back from the signer's journal, after the database had lost them.

use avalanche_ai_evidence::record::ApprovalRequested;
use avalanche_ai_gate::{Call, Outcome};
use avalanche_ai_types::{Address, Result};

use super::{Job, ending::Stop};
use crate::{Runtime, tasks::TaskRow};

impl Runtime {
    /// Brings the database up to date with the journal of `account`. It fails if the signer's files
    /// are damaged, or are an older copy than the ledger has seen.
    #[doc(hidden)]
    pub async fn catch_up(&self, account: Address) -> Result<()> {
        for id in self.gate().catch_up(account).await? {
            let row = TaskRow::from(&self.task(id).await?);
            self.store().commit(row.write()?.into()).await?;
        }
        Ok(())
    }
}

impl Job {
    /// Follows each payment of the task to its end. Nothing else is known of its work.
    pub(super) async fn follow_recovered(&self) -> Result<Stop> {
        for asked in self.scope.journal.records::<ApprovalRequested>()? {
            let call = Call { tool: asked.request.tool, arguments: asked.request.arguments };
            let outcome = self.runtime.gate().write(&self.scope, asked.call, call).await?;
            if let Outcome::Waiting(waiting) = outcome {
                return Ok(Stop::Waiting(waiting));
            }
        }
        self.summary()
    }
}
