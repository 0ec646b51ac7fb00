//! Starting, finding, resuming and cancelling tasks.

use std::num::NonZeroUsize;

use avalanche_ai_runtime::{
    Options, PlanStep, Runtime, Status, Task,
    config::Role,
    tasks::{Search, TaskPage},
};
use avalanche_ai_types::{ConversationId, TaskId};
use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Limit;
use crate::http::{
    client::Client,
    extract::{App, Body, Path, Query},
    openapi::Operation,
    refusal::Reply,
    route::{Documented, Table, get, post},
    work::{Place, Started, to_the_end},
};

pub(super) fn routes(table: &mut Table) {
    table.add(post("/api/v1/tasks", "runObjective", "Start a task from an objective"), run);
    table.add(
        post("/api/v1/calls", "callTool", "Start a task that is one call, with no model"),
        call,
    );
    table.add(
        post("/api/v1/route", "routeObjective", "The domains that an objective would go to")
            .role(Role::Viewer),
        route,
    );
    table.add(get("/api/v1/tasks", "listTasks", "Search the tasks, newest first"), list);
    table.add(get("/api/v1/tasks/{id}", "getTask", "A task, as its checked records tell it"), show);
    table.add(
        post("/api/v1/tasks/{id}/resume", "resumeTask", "Go on with a task that waits"),
        resume,
    );
    table
        .add(post("/api/v1/tasks/{id}/cancel", "cancelTask", "End a task, with a receipt"), cancel);
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct OfTask {
    /// The task's id.
    pub(super) id: TaskId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Waiting {
    /// Reply only when the task has ended or waits for approval.
    #[serde(default)]
    wait: bool,
}

/// A task, and whether the server has finished its work on it.
pub(super) enum Progress {
    Finished(Task),
    Working(Task),
}

impl Waiting {
    pub(super) async fn on(self, mut started: Started, runtime: &Runtime) -> Reply<Progress> {
        if !self.wait
            && let Some(id) = started.id().await
        {
            return Ok(Progress::Working(runtime.task(id).await?));
        }
        Ok(Progress::Finished(started.finished().await?))
    }
}

impl IntoResponse for Progress {
    fn into_response(self) -> Response {
        match self {
            Self::Finished(task) => Json(task).into_response(),
            Self::Working(task) => (StatusCode::ACCEPTED, Json(task)).into_response(),
        }
    }
}

impl Documented for Progress {
    fn describe(operation: &mut Operation<'_>) {
        operation.json::<Task>("200", "The task has ended, perhaps denied or failed, or it waits.");
        operation.json::<Task>("202", "The task is stored and being worked on. Follow its events.");
    }
}

/// An objective to work on.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunRequest {
    /// What you want, in plain words.
    #[schemars(example = &"How much AVAX do I have?")]
    objective: String,
    /// A network's name or chain id. Default: the objective's, or else the default network.
    network: Option<String>,
    /// Keeps the task to one domain, in place of routing.
    domain: Option<String>,
    /// The most domains that the plan may have.
    max_steps: Option<NonZeroUsize>,
    /// Verifiers to ask even where they would not apply.
    verify: Option<Vec<String>>,
    /// Makes the task the next turn of this conversation.
    conversation: Option<ConversationId>,
    /// Has every write only show its approval screen: nothing is sent, written or left waiting.
    dry_run: Option<bool>,
}

/// One call through the gate.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CallRequest {
    /// The tool's name.
    #[schemars(example = &"balance_get")]
    tool: String,
    /// As the tool's schema describes them.
    arguments: Option<Map<String, Value>>,
    /// A network's name or chain id. Default: the default network.
    network: Option<String>,
    /// Keeps the call to one domain's tools.
    domain: Option<String>,
    /// Verifiers to ask even where they would not apply.
    verify: Option<Vec<String>>,
    /// Has every write only show its approval screen: nothing is sent, written or left waiting.
    dry_run: Option<bool>,
}

fn options(
    client: &Client,
    network: Option<String>,
    domain: Option<String>,
    verify: Option<Vec<String>>,
    dry_run: Option<bool>,
) -> Options {
    let options = Options::default().actor(client.actor()).stored_from_start();
    let options = if dry_run == Some(true) { options.dry_run() } else { options };
    let options = network.into_iter().fold(options, Options::network);
    let options = domain.into_iter().fold(options, Options::domain);
    verify.into_iter().flatten().fold(options, Options::verify)
}

async fn run(
    State(app): App,
    client: Client,
    Query(waiting): Query<Waiting>,
    Body(request): Body<RunRequest>,
) -> Reply<Progress> {
    let RunRequest { objective, network, domain, max_steps, verify, conversation, dry_run } =
        request;
    let options = options(&client, network, domain, verify, dry_run);
    let options = max_steps.into_iter().fold(options, Options::max_steps);
    let options = conversation.into_iter().fold(options, Options::conversation);
    let work = |runtime: Runtime, options| async move { runtime.run(&objective, options).await };
    waiting.on(Place::take(&app)?.start(options, work), &app.runtime).await
}

async fn call(
    State(app): App,
    client: Client,
    Query(waiting): Query<Waiting>,
    Body(request): Body<CallRequest>,
) -> Reply<Progress> {
    let CallRequest { tool, arguments, network, domain, verify, dry_run } = request;
    let arguments = arguments.unwrap_or_default().into();
    let work =
        |runtime: Runtime, options| async move { runtime.call(&tool, arguments, options).await };
    let started =
        Place::take(&app)?.start(options(&client, network, domain, verify, dry_run), work);
    waiting.on(started, &app.runtime).await
}

async fn resume(
    State(app): App,
    Path(OfTask { id }): Path<OfTask>,
    Query(waiting): Query<Waiting>,
) -> Reply<Progress> {
    let work = |runtime: Runtime, options| async move { runtime.resume(id, options).await };
    waiting.on(Place::take(&app)?.start(Options::default(), work), &app.runtime).await
}

async fn cancel(State(app): App, Path(OfTask { id }): Path<OfTask>) -> Reply<Json<Task>> {
    let cancelling = async move {
        // The runtime would get there too, but only when the task next looks for such a request.
        app.work.interrupt(id).await;
        app.runtime.cancel(id).await
    };
    Ok(Json(to_the_end(cancelling).await??))
}

async fn show(State(app): App, Path(OfTask { id }): Path<OfTask>) -> Reply<Json<Task>> {
    Ok(Json(app.runtime.task(id).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Filters {
    /// Whole words, addresses or hashes that the objective must all hold, or a task's id.
    search: Option<String>,
    /// Only tasks with this status.
    status: Option<Status>,
    /// Only this actor's, such as `operator` or `http:alice`.
    actor: Option<String>,
    /// Only those on this network.
    network: Option<String>,
    /// The `next` of the page before.
    cursor: Option<String>,
    #[serde(default)]
    limit: Limit,
}

async fn list(State(app): App, Query(filters): Query<Filters>) -> Reply<Json<TaskPage>> {
    let Filters { search, status, actor, network, cursor, limit } = filters;
    let search = Search { words: search.unwrap_or_default(), status, actor, network };
    Ok(Json(app.runtime.search_tasks(&search, cursor.as_deref(), limit.into()).await?))
}

/// An objective to route. It is not stored.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RouteRequest {
    /// What you want, in plain words.
    objective: String,
    /// The most domains that the plan may have.
    max_steps: Option<NonZeroUsize>,
}

/// Where an objective would go.
#[derive(Serialize, JsonSchema)]
struct Routing {
    /// The best first. Empty when nothing matches.
    steps: Vec<PlanStep>,
}

async fn route(State(app): App, Body(request): Body<RouteRequest>) -> Reply<Json<Routing>> {
    let max_steps = request.max_steps.unwrap_or(app.runtime.config().limits.max_steps);
    Ok(Json(Routing { steps: app.runtime.route_within(&request.objective, max_steps.get())? }))
}
