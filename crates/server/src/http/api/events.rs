//! A task's progress, as server-sent events.

use std::{convert::Infallible, sync::Arc, time::Duration};

use avalanche_ai_runtime::{Event, Status, Task};
use avalanche_ai_types::{Problem, TaskId};
use axum::{
    extract::{FromRequestParts, State},
    http::request::Parts,
    response::{
        IntoResponse, Response, Sse,
        sse::{self, KeepAlive},
    },
};
use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::tasks::OfTask;
use crate::http::{
    Shared,
    extract::{App, Path},
    openapi::Operation,
    refusal::{Refusal, Reply},
    route::{Documented, Table, get},
};

const MAX_STREAMS: usize = 1000;
/// How often the store is asked about a task that another process is running.
const POLL: Duration = Duration::from_millis(500);

static STREAMS: Semaphore = Semaphore::const_new(MAX_STREAMS);

pub(super) fn routes(table: &mut Table) {
    table.add(
        get("/api/v1/tasks/{id}/events", "followTask", "Follow a task until it ends or waits"),
        follow,
    );
}

/// The `data` of one server-sent event.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only names the two kinds in the document")]
enum StreamEvent {
    Progress(Event),
    Last(LastEvent),
}

/// The last event of a stream. One that stops without it was dropped, and can be resumed.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
enum LastEvent {
    /// The task has ended, or waits for approval.
    End { task: Box<Task> },
    /// The task could not be read.
    Error { error: Problem },
}

#[derive(JsonSchema)]
struct Resumption {
    /// The id of the last event that was received.
    #[serde(rename = "Last-Event-ID")]
    last: Option<String>,
}

impl<S: Send + Sync> FromRequestParts<S> for Resumption {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let last = parts.headers.get("last-event-id").and_then(|it| it.to_str().ok());
        Ok(Self { last: last.map(str::to_owned) })
    }
}

impl Documented for Resumption {
    fn describe(operation: &mut Operation<'_>) {
        operation.parameters::<Self>("header");
    }
}

/// One reader of a task's events.
struct Follower {
    app: Arc<Shared>,
    task: TaskId,
    last_id: String,
    _permit: SemaphorePermit<'static>,
}

async fn follow(
    State(app): App,
    Path(OfTask { id }): Path<OfTask>,
    resumption: Resumption,
) -> Reply<Follower> {
    let permit = STREAMS.try_acquire().map_err(|_| {
        let message = format!("the server has its most of {MAX_STREAMS} streams open");
        Refusal::too_many(Problem::failed("too-many-streams", message, "Try again shortly."), 1)
    })?;
    if app.work.feed(id).is_none() {
        app.runtime.task(id).await?;
    }
    Ok(Follower { app, task: id, last_id: resumption.last.unwrap_or_default(), _permit: permit })
}

impl Follower {
    /// The next event, and the follower unless that event is the last.
    async fn next(mut self) -> Option<(Result<sse::Event, axum::Error>, Option<Self>)> {
        let last = loop {
            if let Some(feed) = self.app.work.feed(self.task)
                && let Some((id, json)) = feed.after(&self.last_id).await
            {
                let event = sse::Event::default().id(&id).data(json);
                self.last_id = id;
                return Some((Ok(event), Some(self)));
            }
            // The store has the last word, whichever process did the work.
            match self.app.runtime.task(self.task).await {
                Ok(task) if task.status == Status::Running => {}
                Ok(task) => break LastEvent::End { task: Box::new(task) },
                Err(error) => break LastEvent::Error { error },
            }
            self.app.stopping.run_until_cancelled(tokio::time::sleep(POLL)).await?;
        };
        Some((sse::Event::default().json_data(last), None))
    }
}

impl IntoResponse for Follower {
    fn into_response(self) -> Response {
        let events = stream::unfold(Some(self), |follower| async { follower?.next().await });
        // The header keeps nginx from holding events back.
        ([("x-accel-buffering", "no")], Sse::new(events.boxed()).keep_alive(KeepAlive::new()))
            .into_response()
    }
}

impl Documented for Follower {
    fn describe(operation: &mut Operation<'_>) {
        operation.events::<StreamEvent>();
    }
}
