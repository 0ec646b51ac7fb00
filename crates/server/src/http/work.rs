//! The tasks that this server works on. None depends on the request that started it.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use avalanche_ai_runtime::{Event, Options, Runtime, Task};
use avalanche_ai_types::{Problem, Result, TaskId};
use serde_json::json;
use tokio::{
    sync::{OwnedSemaphorePermit, watch},
    task::JoinHandle,
};

use super::{
    Shared,
    feed::Feed,
    refusal::{Refusal, Reply},
};

/// How many tasks' events are kept after the work on them, for streams that come late.
const MAX_CLOSED_FEEDS: usize = 100;

#[derive(Default)]
pub(super) struct Work {
    feeds: Mutex<Feeds>,
}

#[derive(Default)]
struct Feeds {
    open: HashMap<TaskId, Arc<Feed>>,
    /// The newest first.
    closed: VecDeque<(TaskId, Arc<Feed>)>,
}

/// Room for one more task.
pub(super) struct Place {
    app: Arc<Shared>,
    feed: Arc<Feed>,
    _permit: OwnedSemaphorePermit,
}

/// Work that has begun.
pub(super) struct Started {
    id: watch::Receiver<Option<TaskId>>,
    outcome: JoinHandle<Result<Task>>,
}

impl Work {
    /// Cancels a task if this server is working on it, and returns once that work has stopped.
    pub(super) async fn interrupt(&self, task: TaskId) {
        let feed = self.feeds().open.get(&task).cloned();
        if let Some(feed) = feed {
            feed.cancel.cancel();
            feed.closed().await;
        }
    }

    /// The events of the latest work on a task.
    pub(super) fn feed(&self, task: TaskId) -> Option<Arc<Feed>> {
        let feeds = self.feeds();
        let closed = || feeds.closed.iter().find(|(id, _)| *id == task).map(|(_, feed)| feed);
        feeds.open.get(&task).or_else(closed).cloned()
    }

    fn feeds(&self) -> MutexGuard<'_, Feeds> {
        self.feeds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Place {
    pub(super) fn take(app: &Arc<Shared>) -> Reply<Self> {
        let permit = app.places.take().map_err(|full| Refusal::too_many(full, 1))?;
        Ok(Self { app: app.clone(), feed: Arc::new(Feed::new()?), _permit: permit })
    }

    /// Runs `work` in the background, with its events going to the task's feed.
    pub(super) fn start<F>(
        self,
        options: Options,
        work: impl FnOnce(Runtime, Options) -> F,
    ) -> Started
    where
        F: Future<Output = Result<Task>> + Send + 'static,
    {
        let (announce, id) = watch::channel(None);
        let (app, feed) = (self.app.clone(), self.feed.clone());
        let options = options.cancel_on(feed.cancel.clone()).on_event(move |event| {
            feed.push(&event);
            if let Event::Started { task } = event {
                app.work.feeds().open.insert(task, feed.clone());
                announce.send_replace(Some(task));
            }
        });
        let work = Box::pin(work(self.app.runtime.clone(), options));
        let outcome = tokio::spawn(async move {
            let outcome = work.await;
            self.note(&outcome);
            outcome
        });
        Started { id, outcome }
    }

    fn note(&self, outcome: &Result<Task>) {
        match outcome {
            _ if self.feed.is_empty() => {}
            Ok(task) => {
                self.app.metrics.count_task(task);
                let error = task.error.as_ref().map(|problem| &problem.code);
                let fields = json!({"task": task.id, "actor": task.actor, "status": task.status, "error": error});
                self.app.log.info("task", fields);
            }
            Err(problem) => self.app.log.error("task", problem),
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let Feeds { open, closed } = &mut *self.app.work.feeds();
        for ended in open.extract_if(|_, feed| Arc::ptr_eq(feed, &self.feed)) {
            closed.push_front(ended);
        }
        closed.truncate(MAX_CLOSED_FEEDS);
        self.feed.close();
    }
}

impl Started {
    /// The task once it has ended or waits for approval.
    pub(super) async fn finished(self) -> Result<Task> {
        self.outcome.await.map_err(Problem::internal)?
    }

    /// The task's id as soon as the work holds it. None if the work ended before that.
    pub(super) async fn id(&mut self) -> Option<TaskId> {
        self.id.wait_for(Option::is_some).await.ok().and_then(|id| *id)
    }
}

/// Does `work` even if the caller hangs up, which would otherwise stop it halfway.
pub(super) async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T> {
    tokio::spawn(work).await.map_err(Problem::internal)
}
