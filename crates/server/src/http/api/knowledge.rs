//! What tasks know: context, contacts and memory.

use avalanche_ai_runtime::{
    context::{Contact, Layer, Resolved, Setting},
    memory::{Memory, Tier},
};
use axum::{Json, extract::State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Limit, OnNetwork};
use crate::http::{
    client::Client,
    extract::{App, Body, Path, Query},
    refusal::Reply,
    route::{Table, delete, get, post, put},
};

pub(super) fn routes(table: &mut Table) {
    let key = "/api/v1/context/{layer}/{key}";
    table.add(
        get("/api/v1/context", "getContext", "Each key's value, and which layer won"),
        context,
    );
    table.add(put(key, "setContext", "Set a key"), set);
    table.add(delete(key, "unsetContext", "Remove a key from a layer"), unset);

    let contact = "/api/v1/contacts/{name}";
    table.add(get("/api/v1/contacts", "listContacts", "The address book"), contacts);
    table.add(put(contact, "setContact", "Add a contact, or give one a new address"), set_contact);
    table.add(delete(contact, "removeContact", "Remove a contact"), remove_contact);

    table.add(
        get("/api/v1/memories", "listMemories", "The newest or best matching memories"),
        memories,
    );
    table.add(post("/api/v1/memories", "remember", "Keep something for later tasks"), remember);
    table.add(delete("/api/v1/memories/{id}", "forget", "Remove a memory"), forget);
}

#[derive(Serialize, JsonSchema)]
struct Context {
    context: Vec<Resolved>,
}

async fn context(State(app): App, Query(on): Query<OnNetwork>) -> Reply<Json<Context>> {
    Ok(Json(Context { context: app.runtime.layers(on.network.as_deref()).await?.resolved() }))
}

#[derive(Deserialize, JsonSchema)]
struct OfKey {
    /// `user`, `network` or `project`.
    layer: Layer,
    /// `account` is "my wallet", and `network` the default network. Others are notes for the model.
    key: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewValue {
    value: String,
}

async fn set(
    State(app): App,
    client: Client,
    Path(OfKey { layer, key }): Path<OfKey>,
    Query(OnNetwork { network }): Query<OnNetwork>,
    Body(NewValue { value }): Body<NewValue>,
) -> Reply<Json<Setting>> {
    Ok(Json(
        app.runtime.set_context(layer, network.as_deref(), &key, &value, &client.actor()).await?,
    ))
}

async fn unset(
    State(app): App,
    Path(OfKey { layer, key }): Path<OfKey>,
    Query(OnNetwork { network }): Query<OnNetwork>,
) -> Reply<Json<Setting>> {
    Ok(Json(app.runtime.unset_context(layer, network.as_deref(), &key).await?))
}

#[derive(Serialize, JsonSchema)]
struct Contacts {
    contacts: Vec<Contact>,
}

async fn contacts(State(app): App) -> Reply<Json<Contacts>> {
    Ok(Json(Contacts { contacts: app.runtime.layers(None).await?.contacts() }))
}

#[derive(Deserialize, JsonSchema)]
struct OfContact {
    /// The contact's name.
    name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewAddress {
    /// A 0x address, a P- or X-Chain address, or one of each with a space between them.
    #[schemars(example = &"0x70997970C51812dc3A010C7d01b50e0d17dc79C8")]
    address: String,
}

async fn set_contact(
    State(app): App,
    client: Client,
    Path(OfContact { name }): Path<OfContact>,
    Body(NewAddress { address }): Body<NewAddress>,
) -> Reply<Json<Contact>> {
    let (key, actor) = (Contact::key(&name), client.actor());
    let setting = app.runtime.set_context(Layer::User, None, &key, &address, &actor).await?;
    Ok(Json(Contact { name, address: setting.value }))
}

async fn remove_contact(
    State(app): App,
    Path(OfContact { name }): Path<OfContact>,
) -> Reply<Json<Contact>> {
    let setting = app.runtime.unset_context(Layer::User, None, &Contact::key(&name)).await?;
    Ok(Json(Contact { name, address: setting.value }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WhichMemories {
    /// Words to match. Without them, the newest of each tier are listed, up to `limit` of each.
    search: Option<String>,
    /// `long-term`, `semantic`, `procedural`, `episodic` or `working`.
    tier: Option<Tier>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize, JsonSchema)]
struct Memories {
    memories: Vec<Memory>,
}

async fn memories(State(app): App, Query(which): Query<WhichMemories>) -> Reply<Json<Memories>> {
    let WhichMemories { search, tier, limit } = which;
    let mut memories = match search.filter(|it| !it.trim().is_empty()) {
        Some(words) => app.runtime.recall(&words, limit.into()).await?,
        None => app.runtime.memories(tier, limit.into()).await?,
    };
    memories.retain(|memory| tier.is_none_or(|tier| tier == memory.tier));
    Ok(Json(Memories { memories }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewMemory {
    text: String,
    /// Default: `long-term`.
    tier: Option<Tier>,
}

async fn remember(State(app): App, Body(new): Body<NewMemory>) -> Reply<Json<Memory>> {
    Ok(Json(app.runtime.remember(new.tier.unwrap_or(Tier::LongTerm), &new.text).await?))
}

#[derive(Deserialize, JsonSchema)]
struct OfMemory {
    /// The memory's id.
    id: String,
}

async fn forget(State(app): App, Path(OfMemory { id }): Path<OfMemory>) -> Reply<Json<Memory>> {
    Ok(Json(app.runtime.forget(&id).await?))
}
