//! The runtime's worker, as the command line runs it.

use std::time::Duration;

use avalanche_ai_runtime::{Runtime, worker::Host};
use avalanche_ai_types::{Problem, Result};
use tokio::task::JoinHandle;

use crate::render::Console;

/// How long a command waits for the worker, once its own job is done.
const PATIENCE: Duration = Duration::from_secs(2);

/// One round of the worker, beside a command's own job. What it cannot do is left for the next
/// one, and `outbox list` shows why.
pub(crate) struct Round(JoinHandle<Result<Vec<Problem>>>);

impl Round {
    pub(crate) fn start(runtime: &Runtime) -> Self {
        let runtime = runtime.clone();
        Self(tokio::spawn(async move { runtime.work_once().await }))
    }

    /// Waits a little for the round to end, and then stops it.
    pub(crate) async fn finish(mut self) {
        if tokio::time::timeout(PATIENCE, &mut self.0).await.is_err() {
            self.0.abort();
            drop(self.0.await);
        }
    }
}

/// Hosts the worker in a command that lasts, and tells of its failures on standard error.
pub(crate) struct Resident;

impl Host for Resident {
    fn report(&self, _: &'static str, problem: &Problem) {
        Console::new(false).explain(problem);
    }
}
