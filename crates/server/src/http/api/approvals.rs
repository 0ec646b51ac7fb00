//! The approvals inbox, and deciding.

use std::sync::Arc;

use avalanche_ai_approval::Approval;
use avalanche_ai_gate::ApprovalRow;
use avalanche_ai_runtime::{
    Options, Runtime, Task,
    approvals::{ApprovalCase, Proof},
    config::Role,
};
use avalanche_ai_types::{ApprovalId, Digest};
use axum::{Json, extract::State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Selection,
    tasks::{Progress, Waiting},
};
use crate::http::{
    Shared,
    client::Client,
    extract::{App, Body, Path, Query},
    refusal::{Refusal, Reply},
    route::{Table, get, post},
    work::{Place, Started, to_the_end},
};

pub(super) fn routes(table: &mut Table) {
    table.add(
        get("/api/v1/approvals", "listApprovals", "Requests for approval, newest first"),
        list,
    );
    table.add(get("/api/v1/approvals/{id}", "getApproval", "All that an approver reads"), show);
    let route =
        post("/api/v1/approvals/{id}/approve", "approve", "Approve, and go on with the task");
    table.add(route.role(Role::Approver), approve);
    let route = post("/api/v1/approvals/{id}/deny", "deny", "Refuse, and end the task as denied");
    table.add(route.role(Role::Approver), deny);
}

#[derive(Serialize, JsonSchema)]
struct Approvals {
    approvals: Vec<ApprovalRow>,
}

async fn list(State(app): App, Query(which): Query<Selection>) -> Reply<Json<Approvals>> {
    Ok(Json(Approvals { approvals: app.runtime.approvals(which.open, which.limit.into()).await? }))
}

#[derive(Deserialize, JsonSchema)]
struct OfApproval {
    /// The request's id.
    id: ApprovalId,
}

async fn show(
    State(app): App,
    Path(OfApproval { id }): Path<OfApproval>,
) -> Reply<Json<ApprovalCase>> {
    Ok(Json(app.runtime.approval(id).await?))
}

/// An approver's yes, with a passphrase or a signature. A rehearsal needs neither.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Consent {
    /// That of the request that was read.
    fingerprint: Digest,
    /// Opens an approver's key on the server. If it is the account's too, a signer runs for this task.
    passphrase: Option<String>,
    /// Made on the approver's own machine, with `avalanche-ai approvals sign`.
    #[schemars(with = "Option<std::collections::BTreeMap<String, String>>")]
    signature: Option<Approval>,
}

async fn approve(
    State(app): App,
    client: Client,
    Path(OfApproval { id }): Path<OfApproval>,
    Query(waiting): Query<Waiting>,
    Body(consent): Body<Consent>,
) -> Reply<Progress> {
    match to_the_end(decide(app.clone(), client, id, consent)).await?? {
        Decided::Complete(started) => waiting.on(started, &app.runtime).await,
        Decided::Partly(started) => Ok(Progress::Finished(started.finished().await?)),
    }
}

enum Decided {
    Complete(Started),
    /// A quorum needs more approvers, so the task is about to park again.
    Partly(Started),
}

async fn decide(
    app: Arc<Shared>,
    client: Client,
    id: ApprovalId,
    consent: Consent,
) -> Reply<Decided> {
    let Consent { fingerprint, passphrase, signature } = consent;
    let proof = match (passphrase, signature) {
        (Some(_), Some(_)) => {
            return Err(Refusal::malformed("give a passphrase or a signature, not both"));
        }
        (Some(passphrase), None) => Proof::Keys((app.keys)(passphrase)?),
        (None, Some(signature)) => Proof::Signature(signature),
        (None, None) => Proof::None,
    };
    // Before anything is recorded, so that a full server does not leave an approval unused.
    let place = Place::take(&app)?;
    let (actor, is_guess) = (client.actor(), matches!(proof, Proof::Keys(_)));
    let approving = app.runtime.approve(id, fingerprint, proof, &actor);
    let given = match is_guess {
        true => app.guesses.attempt(&client, approving).await?,
        false => approving.await?,
    };
    let decided = if given.is_complete { Decided::Complete } else { Decided::Partly };
    let work = |runtime: Runtime, options| async move { runtime.carry_out(given, options).await };
    Ok(decided(place.start(Options::default(), work)))
}

/// An approver's no.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Objection {
    /// Kept in the ledger, after the token's name.
    reason: Option<String>,
}

async fn deny(
    State(app): App,
    client: Client,
    Path(OfApproval { id }): Path<OfApproval>,
    Body(Objection { reason }): Body<Objection>,
) -> Reply<Json<Task>> {
    let reason = reason.filter(|it| !it.trim().is_empty()).map(|it| format!(": {it}"));
    let reason = format!("refused by {}{}", client.actor(), reason.unwrap_or_default());
    Ok(Json(to_the_end(async move { app.runtime.deny(id, &reason).await }).await??))
}
