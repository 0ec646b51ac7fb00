//! Outcomes that the worker has reached, and that the task's own caller has not seen yet.
//!
//! Such a caller last heard that the payment was unfinished, and may well ask again. So the same
//! call counts as a retry until the outcome is collected, just as if the worker had not run.

use avalanche_ai_evidence::{
    Entry,
    record::{ApprovalRequested, ToolResult},
};
use avalanche_ai_gate::RETRY_WINDOW;
use avalanche_ai_store::Write;
use avalanche_ai_types::{ApprovalId, Result, TaskId, Timestamp};

use crate::{Runtime, Task, task::records};

const UNCOLLECTED: &str = "uncollected-tasks";

/// Whether an actor's tasks are handed to a server, which sees them through while their caller
/// follows them by their ids. Any other caller waits for a task, and comes back to one that parks.
pub(crate) fn is_detached(actor: &str) -> bool {
    actor.starts_with("http:")
}

/// The write that notes when the worker has gone on with a task behind its caller's back.
pub(super) fn mark(task: TaskId) -> Result<Write> {
    Write::put(UNCOLLECTED, task, &Timestamp::now())
}

impl Runtime {
    /// As [`Self::task`]. If `actor` is the task's own caller, it now knows what was paid.
    #[doc(hidden)]
    pub async fn task_for(&self, actor: &str, id: TaskId) -> Result<Task> {
        let task = self.task(id).await?;
        if task.actor == actor && task.receipt.is_some() {
            self.collect(id, &self.checked_task(id).await?.1).await?;
        }
        Ok(task)
    }

    /// Whether the worker has gone on with a task so lately that the same call is still its retry.
    pub(super) async fn awaits_retry(&self, task: TaskId) -> Result<bool> {
        Ok(self
            .uncollected_since(task)
            .await?
            .is_some_and(|it| Timestamp::now() <= it.plus(RETRY_WINDOW)))
    }

    async fn uncollected_since(&self, task: TaskId) -> Result<Option<Timestamp>> {
        self.store().get(UNCOLLECTED, &task.to_string()).await?.map(|it| it.read()).transpose()
    }

    /// Notes that a task's caller is told of its payments, so that the next ones are no retries.
    pub(super) async fn collect(&self, task: TaskId, entries: &[Entry]) -> Result<()> {
        if self.uncollected_since(task).await?.is_some() {
            for approval in paid_under(entries)? {
                self.gate().end_run(approval).await?;
            }
            self.store().commit(Write::delete(UNCOLLECTED, task).into()).await?;
        }
        Ok(())
    }
}

/// The approvals of the calls that succeeded. A call that joined an earlier one names that one's.
fn paid_under(entries: &[Entry]) -> Result<Vec<ApprovalId>> {
    let (requests, mut approvals) = (records::<ApprovalRequested>(entries)?, Vec::new());
    for result in records::<ToolResult>(entries)?.iter().filter(|it| it.error.is_none()) {
        let own = requests.iter().rfind(|asked| asked.call == result.call);
        let joined = result.output.get("repeat_of").and_then(|it| it.as_str()?.parse().ok());
        approvals.extend(joined.or(own.map(|asked| asked.request.id)));
    }
    Ok(approvals)
}
