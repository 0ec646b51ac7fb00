//! Conversations, whose turns are tasks.

use avalanche_ai_runtime::conversation::Turn;
use avalanche_ai_types::ConversationId;
use axum::{Json, extract::State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Limit;
use crate::http::{
    extract::{App, Path, Query},
    refusal::Reply,
    route::{Table, get, post},
};

pub(super) fn routes(table: &mut Table) {
    let all = "/api/v1/conversations";
    table.add(get(all, "listConversations", "The newest conversations"), list);
    table.add(post(all, "newConversation", "Get an id. It is stored with its first turn"), new);
    table.add(get("/api/v1/conversations/{id}", "getConversation", "A conversation's turns"), show);
}

#[derive(Deserialize, JsonSchema)]
struct OfConversation {
    /// The conversation's id.
    id: ConversationId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Newest {
    #[serde(default)]
    limit: Limit,
}

/// Conversations, the newest first.
#[derive(Serialize, JsonSchema)]
struct Conversations {
    /// The last turn of each.
    conversations: Vec<Turn>,
}

/// A conversation.
#[derive(Serialize, JsonSchema)]
struct Conversation {
    id: ConversationId,
    /// The latest turns, the oldest first. One that waits has what it waits for as its answer.
    turns: Vec<Turn>,
}

async fn list(
    State(app): App,
    Query(Newest { limit }): Query<Newest>,
) -> Reply<Json<Conversations>> {
    Ok(Json(Conversations { conversations: app.runtime.conversations(limit.into()).await? }))
}

async fn new(_: App) -> Reply<Json<Conversation>> {
    Ok(Json(Conversation { id: ConversationId::random()?, turns: Vec::new() }))
}

async fn show(
    State(app): App,
    Path(OfConversation { id }): Path<OfConversation>,
) -> Reply<Json<Conversation>> {
    Ok(Json(Conversation { id, turns: app.runtime.history(Some(id)).await? }))
}
