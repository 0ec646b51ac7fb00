//! Where signed payments stand. The outbox alone knows that, so every view of one is read from it.

use std::collections::HashMap;

use avalanche_ai_evidence::record::{Status, Transaction, TransactionState};
use avalanche_ai_types::{ApprovalId, Result, TaskId, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Runtime, Task};

#[derive(Serialize, JsonSchema)]
pub struct OutboxEntry {
    #[serde(flatten)]
    pub transaction: Transaction,
    pub task: TaskId,
    pub approval: ApprovalId,
    /// When it was signed.
    pub time: Timestamp,
}

impl Runtime {
    /// The transactions of the newest `limit` approvals: all of them, or those in flight.
    #[doc(hidden)]
    pub async fn outbox(&self, open_only: bool, limit: usize) -> Result<Vec<OutboxEntry>> {
        let mut entries = Vec::new();
        for signed in self.gate().outbox().submissions(open_only, limit).await? {
            let (task, approval, time) = (signed.task, signed.approval, signed.time);
            let listed = signed.transactions().into_iter();
            let listed = listed.filter(|it| !open_only || it.state.is_in_flight());
            entries.extend(listed.map(|transaction| OutboxEntry {
                transaction,
                task,
                approval,
                time,
            }));
        }
        Ok(entries)
    }

    /// Gives a task's transactions the state that the outbox has for them. The task's own records
    /// stop at the moment when a process last worked on it.
    pub(crate) async fn update_transactions(&self, task: &mut Task) -> Result<()> {
        let may_change = |it: &&mut Transaction| {
            it.state.is_in_flight() || it.state == TransactionState::Untraceable
        };
        let was_in_flight = task.has_transaction_in_flight();
        let mut current = HashMap::new();
        for transaction in task.transactions.iter_mut().filter(may_change) {
            if !current.contains_key(&transaction.hash) {
                let signed = match self.gate().outbox().submission_of(transaction.hash).await {
                    // The task's records are then all that is left of it, and must stay readable.
                    Err(problem) if problem.code == "unknown-transaction" => continue,
                    signed => signed?,
                };
                current.extend(signed.transactions().into_iter().map(|it| (it.hash, it)));
            }
            if let Some(current) = current.get(&transaction.hash) {
                transaction.clone_from(current);
            }
        }
        if was_in_flight && !task.has_transaction_in_flight() && task.status == Status::Running {
            task.answer = format!(
                "Nothing of it is in flight any more, and its outcome is not checked yet. Do not ask for it again. To go on: avalanche-ai tasks resume {}",
                task.id
            );
        }
        Ok(())
    }
}
