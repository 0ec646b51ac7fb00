//! Cancelling a task, whichever process is working on it.

use std::time::Duration;

use avalanche_ai_store::Write;
use avalanche_ai_types::{Period, Result, TaskId, Timestamp};
use tokio::time::sleep;

use super::{IfBusy, Job, Stop, is_busy};
use crate::{Runtime, Task};

/// For each task that one process asks another to cancel, when it stops waiting for that.
const REQUESTS: &str = "cancel-requests";
/// The tasks that were cancelled while a transaction of theirs was in flight.
pub(super) const CANCELLED_LATE: &str = "cancelled-late";

/// How often a process looks for a request to cancel its task.
const LOOK_EVERY: Duration = Duration::from_secs(1);
const RETRY_EVERY: Duration = Duration::from_millis(250);
/// A process that is suspended never answers.
const PATIENCE: Period = Period::from_seconds(10);

impl Runtime {
    /// Ends a task, also one that another process is working on. An ended task is returned as it is.
    ///
    /// One that has sent a transaction cannot be cancelled: it stays running until that is settled,
    /// and then ends as completed or failed.
    pub async fn cancel(&self, id: TaskId) -> Result<Task> {
        let attempt = || self.stop(id, Stop::Cancelled, IfBusy::Fail);
        let mut outcome = attempt().await;
        if outcome.as_ref().is_err_and(is_busy) {
            let deadline = Timestamp::now().plus(PATIENCE);
            self.store().commit(Write::put(REQUESTS, id, &deadline)?.into()).await?;
            while outcome.as_ref().is_err_and(is_busy) && Timestamp::now() < deadline {
                sleep(RETRY_EVERY).await;
                outcome = attempt().await;
            }
            self.store().commit(Write::delete(REQUESTS, id).into()).await?;
        }
        outcome
    }
}

impl Job {
    /// Completes when the task's own caller or another process cancels it.
    pub(super) async fn cancelled(&self) {
        let key = self.scope.journal.task().to_string();
        let from_elsewhere = async {
            loop {
                sleep(LOOK_EVERY).await;
                // A store that is down fails the task at its next record, and need not do so here.
                let request = self.runtime.store().get(REQUESTS, &key).await.ok().flatten();
                // A process that was killed while it waited has left its request behind.
                let deadline = request.and_then(|it| it.read::<Timestamp>().ok());
                if deadline.is_some_and(|deadline| Timestamp::now() < deadline) {
                    return;
                }
            }
        };
        self.cancel.run_until_cancelled(from_elsewhere).await;
    }
}
