//! What is set up: policy, networks, checks, domains and tools.

use std::time::Instant;

use avalanche_ai_runtime::{
    config::Role,
    listings::{DomainListing, NetworkListing, Question, Ruling, ToolListing},
    watch::Reading,
};
use avalanche_ai_types::{Digest, Problem, Verdict};
use axum::{Json, extract::State, http::StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::{
    extract::{App, Body, Path},
    refusal::{Refusal, Reply},
    route::{Table, get, post},
};

pub(super) fn routes(table: &mut Table) {
    table.add(get("/api/v1/policy", "getPolicy", "The rules in force"), policy);
    table.add(
        post("/api/v1/policy/check", "checkPolicy", "What policy would say of a request")
            .role(Role::Viewer),
        check,
    );
    table.add(get("/api/v1/networks", "listNetworks", "The networks. None is contacted"), networks);
    table.add(
        get(
            "/api/v1/networks/{name}/health",
            "checkNetwork",
            "Ask a network for its chain id and height",
        ),
        health,
    );
    table.add(get("/api/v1/watch", "listWatchStates", "The last reading of each check"), watch);
    table.add(get("/api/v1/domains", "listDomains", "The domains, with their examples"), domains);
    table.add(get("/api/v1/tools", "listTools", "The tools, with their arguments' schemas"), tools);
}

/// The policy in force.
#[derive(Serialize, JsonSchema)]
struct Policy {
    /// As records and approvals cite it.
    digest: Digest,
    rules: Vec<Rule>,
    /// Why no write is made, if the policy file was there and is gone.
    writes_stopped: Option<Problem>,
}

/// A rule of the baseline or of `policy.toml`.
#[derive(Serialize, JsonSchema)]
struct Rule {
    id: String,
    /// What it says of a request that it matches.
    verdict: Verdict,
    /// Why it exists.
    why: String,
}

async fn policy(State(app): App) -> Reply<Json<Policy>> {
    let writes_stopped = app.runtime.gate().books().policy_history.check_present().await.err();
    let policy = app.runtime.gate().policy();
    let rules =
        policy.rules().map(|it| Rule { id: it.id.into(), verdict: it.verdict, why: it.why.into() });
    Ok(Json(Policy { digest: policy.digest(), rules: rules.collect(), writes_stopped }))
}

async fn check(State(app): App, Body(question): Body<Question>) -> Reply<Json<Ruling>> {
    Ok(Json(app.runtime.ask_policy(&question).await?))
}

#[derive(Serialize, JsonSchema)]
struct Networks {
    networks: Vec<NetworkListing>,
}

async fn networks(State(app): App) -> Reply<Json<Networks>> {
    Ok(Json(Networks { networks: app.runtime.list_networks(None).await? }))
}

#[derive(Deserialize, JsonSchema)]
struct OfNetwork {
    /// The network's name or chain id.
    #[schemars(example = &"sandbox")]
    name: String,
}

/// Whether a network answers, and is the chain that it is set up as.
#[derive(Serialize, JsonSchema)]
struct NetworkHealth {
    name: String,
    /// What it answered, if it is healthy.
    detail: Option<String>,
    /// What is wrong, if it is not.
    error: Option<Problem>,
    /// How long the check took.
    milliseconds: u32,
}

async fn health(
    State(app): App,
    Path(OfNetwork { name }): Path<OfNetwork>,
) -> Reply<Json<NetworkHealth>> {
    let network = app.runtime.gate().networks().resolve(&name);
    let name = network.map_err(|it| Refusal::new(StatusCode::NOT_FOUND, it))?.name().to_owned();
    let started = Instant::now();
    let checked = app.runtime.check_network(&name).await;
    let milliseconds = started.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
    let (detail, error) = (checked.clone().ok(), checked.err());
    Ok(Json(NetworkHealth { name, detail, error, milliseconds }))
}

#[derive(Serialize, JsonSchema)]
struct WatchStates {
    /// Those that `avalanche-ai watch` has run at least once.
    checks: Vec<Reading>,
}

async fn watch(State(app): App) -> Reply<Json<WatchStates>> {
    Ok(Json(WatchStates { checks: app.runtime.watch_states().await? }))
}

#[derive(Serialize, JsonSchema)]
struct Domains {
    domains: Vec<DomainListing>,
}

async fn domains(State(app): App) -> Reply<Json<Domains>> {
    let domains = app.runtime.domains().iter().map(|it| app.runtime.list_domain(it));
    Ok(Json(Domains { domains: domains.collect() }))
}

#[derive(Serialize, JsonSchema)]
struct Tools {
    tools: Vec<ToolListing>,
}

async fn tools(State(app): App) -> Reply<Json<Tools>> {
    let tools = app.runtime.gate().catalog().tools().map(|it| app.runtime.list_tool(it));
    Ok(Json(Tools { tools: tools.collect() }))
}
