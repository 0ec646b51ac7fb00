//! Cancelling a task, whichever server is working on it.

use std::{sync::Arc, time::Duration};

use avalanche_ai_runtime::Task;
use avalanche_ai_store::{Query, Store, Write};
use avalanche_ai_types::{Result, TaskId};
use tokio::time::{Instant, sleep};

use super::Shared;

/// The tasks that one server asks another to cancel.
const WISHES: &str = "cancel-wish";
pub(super) const POLL: Duration = Duration::from_millis(250);
/// A process that is not a server never answers.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) async fn cancel(app: Arc<Shared>, id: TaskId) -> Result<Task> {
    let is_busy = |outcome: &Result<Task>| outcome.as_ref().is_err_and(|it| it.code == "task-busy");
    if let Some(feed) = app.work.open(id) {
        feed.cancel.cancel();
        feed.closed().await;
    }
    let mut outcome = app.runtime.cancel(id).await;
    if is_busy(&outcome) {
        let (store, deadline) = (app.runtime.ledger(), Instant::now() + PATIENCE);
        store.commit(Write::put(WISHES, id, &id)?.into()).await?;
        while is_busy(&outcome) && Instant::now() < deadline {
            sleep(POLL).await;
            outcome = app.runtime.cancel(id).await;
        }
        store.commit(Write::delete(WISHES, id).into()).await?;
    }
    outcome
}

/// Cancels those of this server's tasks that another has asked it to.
pub(super) async fn grant_wishes(app: &Shared) -> Result<()> {
    if app.places.taken() > 0 {
        for wish in app.runtime.ledger().list(Query::all(WISHES)).await? {
            if let Some(feed) = app.work.open(wish.read()?) {
                feed.cancel.cancel();
            }
        }
    }
    Ok(())
}
