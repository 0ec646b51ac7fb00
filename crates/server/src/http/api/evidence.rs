//! The ledger, and one task's part of it.

use avalanche_ai_evidence::{Checkpoint, Selector, report::Event};
use avalanche_ai_types::{Result, TaskId};
use axum::{
    Json,
    extract::State,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::tasks::OfTask;
use crate::http::{
    extract::{App, Path, Query},
    openapi::Operation,
    refusal::Reply,
    route::{Documented, Table, get},
};

pub(super) fn routes(table: &mut Table) {
    table.add(
        get(
            "/api/v1/tasks/{id}/timeline",
            "getTimeline",
            "A task's records, checked against the ledger",
        ),
        timeline,
    );
    table.add(
        get(
            "/api/v1/tasks/{id}/bundle",
            "getBundle",
            "An ended task's receipt, records and proofs",
        ),
        bundle,
    );
    table.add(get("/api/v1/ledger", "getLedger", "The ledger's signed state, and its key"), ledger);
}

/// What happened in a task.
#[derive(Serialize, JsonSchema)]
struct Timeline {
    /// In the ledger's order.
    records: Vec<Event>,
}

async fn timeline(State(app): App, Path(OfTask { id }): Path<OfTask>) -> Reply<Json<Timeline>> {
    let (_, entries) = app.runtime.checked_task(id).await?;
    Ok(Json(Timeline { records: entries.iter().map(Event::of).collect::<Result<_>>()? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Withholding {
    /// Kinds or indexes of records whose bodies are left out, with commas between them.
    withhold: Option<String>,
}

struct BundleFile {
    task: TaskId,
    json: String,
}

async fn bundle(
    State(app): App,
    Path(OfTask { id }): Path<OfTask>,
    Query(Withholding { withhold }): Query<Withholding>,
) -> Reply<BundleFile> {
    let mut bundle = app.runtime.ledger().bundle(id).await?;
    for selector in withhold.iter().flat_map(|it| it.split_terminator(',')) {
        let Ok(selector) = selector.parse::<Selector>();
        bundle.withhold(&selector)?;
    }
    Ok(BundleFile { task: id, json: bundle.to_json()? })
}

impl IntoResponse for BundleFile {
    fn into_response(self) -> Response {
        let saved_as = format!("attachment; filename=\"{}.bundle.json\"", self.task);
        ([(CONTENT_TYPE, "application/json"), (CONTENT_DISPOSITION, &saved_as)], self.json)
            .into_response()
    }
}

impl Documented for BundleFile {
    fn describe(operation: &mut Operation<'_>) {
        operation.json::<Map<String, Value>>("200", "A bundle, as in docs/evidence-format.md.");
    }
}

/// The ledger as it is now.
#[derive(Serialize, JsonSchema)]
struct LedgerState {
    /// Signed over all the records so far.
    checkpoint: Checkpoint,
    /// The key that verifies its checkpoints and bundles.
    key: String,
}

async fn ledger(State(app): App) -> Reply<Json<LedgerState>> {
    let ledger = app.runtime.ledger();
    let checkpoint = ledger.checkpoint().await?;
    Ok(Json(LedgerState { checkpoint, key: ledger.key().await?.to_string() }))
}
