//! The server itself.

use std::sync::LazyLock;

use avalanche_ai_runtime::config::Role;
use avalanche_ai_store::Store;
use avalanche_ai_types::{Problem, Timestamp};
use axum::{
    Json,
    extract::State,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::http::{
    client::Client,
    extract::App,
    metrics::Exposition,
    openapi::Operation,
    refusal::Reply,
    route::{Documented, Table, get},
};

pub(super) fn routes(table: &mut Table) {
    table.add(
        get("/api/v1/session", "getSession", "Whose token this is, and what it talks to"),
        session,
    );
    table.add(get("/api/v1/openapi.json", "getOpenApi", "This document"), document);
    table.add(
        get("/healthz", "getHealth", "Whether the server can reach its store").without_token(),
        health,
    );
    table.add(get("/metrics", "getMetrics", "Counters for Prometheus"), metrics);
}

/// A token, and the server that knows it.
#[derive(Serialize, JsonSchema)]
struct Session {
    /// The token's name.
    name: String,
    /// The name by which policy and the ledger know it.
    actor: String,
    roles: Vec<Role>,
    /// The server's release.
    version: &'static str,
    /// When the server was started.
    started: Timestamp,
    /// The model. Null where the built-in planner answers.
    model: Option<String>,
    /// The network of a task that names none.
    network: String,
}

async fn session(State(app): App, client: Client) -> Reply<Json<Session>> {
    Ok(Json(Session {
        name: client.name.to_string(),
        actor: client.actor(),
        roles: client.roles.iter().copied().collect(),
        version: env!("CARGO_PKG_VERSION"),
        started: app.started,
        model: app.runtime.model()?.map(|model| model.name()),
        network: app.runtime.layers(None).await?.network().to_owned(),
    }))
}

async fn document(_: App) -> Reply<Json<&'static Value>> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(|| super::table().document());
    Ok(Json(&DOCUMENT))
}

#[derive(Serialize, JsonSchema)]
struct ServerHealth {
    /// Always `ok`. A server that is not well answers 503.
    status: &'static str,
}

async fn health(State(app): App) -> Reply<Json<ServerHealth>> {
    app.runtime.ledger().size().await.map_err(|cause| {
        // Anybody may ask, so the cause goes to the log alone.
        app.log.error("health", &cause);
        Problem::failed("unhealthy", "the store does not answer", "See the server's log.")
    })?;
    Ok(Json(ServerHealth { status: "ok" }))
}

async fn metrics(State(app): App) -> Reply<Exposition> {
    let records = app.runtime.ledger().size().await?;
    let mut page = Exposition::default();
    page.single("ledger_records", "gauge", "Records in the ledger.", records);
    page.single(
        "tasks_running",
        "gauge",
        "Tasks that this server is working on.",
        app.places.taken(),
    );
    page.single(
        "log_dropped_total",
        "counter",
        "Log lines that were not read in time.",
        app.log.dropped(),
    );
    app.metrics.write(&mut page);
    Ok(page)
}

impl IntoResponse for Exposition {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], self.text).into_response()
    }
}

impl Documented for Exposition {
    fn describe(operation: &mut Operation<'_>) {
        operation.response(
            "200",
            "Prometheus's text format.",
            "text/plain",
            json!({"type": "string"}),
        );
    }
}
