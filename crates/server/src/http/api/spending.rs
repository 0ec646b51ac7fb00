//! What is in flight, and what may still be spent.

use avalanche_ai_policy::Budget;
use avalanche_ai_runtime::outbox::OutboxEntry;
use axum::{Json, extract::State};
use schemars::JsonSchema;
use serde::Serialize;

use super::{OnNetwork, Selection};
use crate::http::{
    extract::{App, Query},
    refusal::Reply,
    route::{Table, get},
};

pub(super) fn routes(table: &mut Table) {
    table.add(get("/api/v1/outbox", "listOutbox", "Signed transactions, newest first"), outbox);
    table.add(get("/api/v1/budgets", "listBudgets", "What is left of each spending cap"), budgets);
}

#[derive(Serialize, JsonSchema)]
struct Outbox {
    /// `limit` counts approvals, each of which may have several.
    transactions: Vec<OutboxEntry>,
}

async fn outbox(State(app): App, Query(which): Query<Selection>) -> Reply<Json<Outbox>> {
    Ok(Json(Outbox { transactions: app.runtime.outbox(which.open, which.limit.into()).await? }))
}

#[derive(Serialize, JsonSchema)]
struct Budgets {
    network: String,
    /// Policy's caps there, with transactions in flight counted.
    budgets: Vec<Budget>,
}

async fn budgets(State(app): App, Query(on): Query<OnNetwork>) -> Reply<Json<Budgets>> {
    let (gate, layers) = (app.runtime.gate(), app.runtime.layers(on.network.as_deref()).await?);
    let network = gate.networks().resolve(layers.network())?;
    Ok(Json(Budgets { budgets: gate.budgets(&network).await?, network: network.name().to_owned() }))
}
