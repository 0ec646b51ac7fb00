//! The room that a server has for tasks, by whichever route they come.

use std::{num::NonZeroU16, sync::Arc};

use avalanche_ai_types::{Problem, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Clones share the same places.
#[derive(Clone)]
pub(crate) struct Places {
    limit: NonZeroU16,
    free: Arc<Semaphore>,
}

impl Places {
    pub(crate) fn new(limit: NonZeroU16) -> Self {
        Self { limit, free: Arc::new(Semaphore::new(limit.get().into())) }
    }

    /// A place for one task, until the result is dropped.
    pub(crate) fn take(&self) -> Result<OwnedSemaphorePermit> {
        self.free.clone().try_acquire_owned().map_err(|_| {
            let message = format!("the server is running its most of {} tasks", self.limit);
            let hint = "Try again shortly, or raise server.max_tasks in config.toml.";
            Problem::failed("too-many-tasks", message, hint)
        })
    }

    pub(crate) fn taken(&self) -> usize {
        usize::from(self.limit.get()) - self.free.available_permits()
    }

    /// Completes when no task is running.
    pub(crate) async fn all_free(&self) {
        let _all = self.free.acquire_many(self.limit.get().into()).await;
    }
}
