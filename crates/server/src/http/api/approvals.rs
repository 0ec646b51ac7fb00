//! The approvals inbox, and deciding.

use std::sync::Arc;

use avalanche_ai_evidence::record::ApprovalState;
use avalanche_ai_gate::{ApprovalRow, Gate};
use avalanche_ai_policy::{Approvable, Approval, ApprovalRequest, Quorum, Signatories};
use avalanche_ai_runtime::{Options, Task, config::Role};
use avalanche_ai_types::{ApprovalId, B256, Digest, Problem, TaskId, Timestamp};
use axum::{Json, extract::State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use zeroize::Zeroizing;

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
    let mut approvals = app.runtime.gate().approvals(which.open, which.limit.into()).await?;
    approvals.retain(|row| !which.open || row.state.is_open());
    Ok(Json(Approvals { approvals }))
}

#[derive(Deserialize, JsonSchema)]
struct OfApproval {
    /// The request's id.
    id: ApprovalId,
}

/// A request for approval, as the ledger tells it.
#[derive(Serialize, JsonSchema)]
struct ApprovalCase {
    id: ApprovalId,
    /// The task that waits for it.
    task: TaskId,
    state: ApprovalState,
    /// Why it was closed unused.
    reason: Option<String>,
    /// The job in a line.
    title: String,
    expires: Timestamp,
    /// The SHA-256 of the canonical JSON of `request`.
    fingerprint: Digest,
    /// What is signed: transactions, effects, beneficiaries with their origins, and warnings.
    #[schemars(with = "Map<String, Value>")]
    request: ApprovalRequest,
    /// `request` as the command line shows it.
    details: String,
    /// The block on whose state it was simulated.
    block: Option<u64>,
    /// For an export that was reconciled, the transactions that paid it.
    #[schemars(with = "Vec<String>")]
    settled_by: Vec<B256>,
    /// Each must be met.
    quorums: Vec<QuorumProgress>,
    /// Whether approving takes a passphrase or a signature. On the sandbox it takes neither.
    needs_signature: bool,
    /// Why this server cannot take an approval of it, such as that there is no approver yet.
    obstacle: Option<Problem>,
}

/// M of N approvers, and who of them has signed.
#[derive(Serialize, JsonSchema)]
struct QuorumProgress {
    needed: usize,
    /// How many more must sign.
    missing: usize,
    approvers: Vec<QuorumMember>,
}

#[derive(Serialize, JsonSchema)]
struct QuorumMember {
    name: String,
    /// Their public key.
    key: String,
    signed: bool,
}

impl QuorumProgress {
    fn of(quorum: &Quorum, signed: &Signatories) -> Self {
        let approvers = quorum.approvers().iter().map(|it| QuorumMember {
            name: it.name.clone(),
            key: it.key.to_string(),
            signed: signed.contains(it.key),
        });
        Self {
            needed: quorum.needed(),
            missing: signed.missing(quorum),
            approvers: approvers.collect(),
        }
    }
}

async fn show(
    State(app): App,
    Path(OfApproval { id }): Path<OfApproval>,
) -> Reply<Json<ApprovalCase>> {
    let case = app.runtime.gate().case(id).await?;
    let signed = Signatories::of(&case.asked.request, &case.signatures())?;
    let state = case.state_at(Timestamp::now());
    let details = app.runtime.gate().screen(&case)?;
    let request = case.asked.request;
    let (quorums, obstacle) = match app.runtime.gate().quorums(&request) {
        Ok(quorums) => (quorums, None),
        Err(problem) => (request.quorums.clone(), Some(problem)),
    };
    let settlement = app.runtime.gate().settlement(&request).await?;
    Ok(Json(ApprovalCase {
        id,
        task: request.task,
        state,
        reason: case.reason,
        title: request.title.clone(),
        expires: request.expires,
        fingerprint: request.fingerprint()?,
        details,
        block: case.asked.block,
        settled_by: settlement.map(|it| it.hashes).unwrap_or_default(),
        quorums: quorums.iter().map(|quorum| QuorumProgress::of(quorum, &signed)).collect(),
        needs_signature: !quorums.is_empty() || obstacle.is_some(),
        obstacle,
        request,
    }))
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
        Decided::Partly(task) => Ok(Progress::Finished(app.runtime.task(task).await?)),
    }
}

enum Decided {
    Complete(Started),
    /// A quorum needs more approvers.
    Partly(TaskId),
}

async fn decide(
    app: Arc<Shared>,
    client: Client,
    id: ApprovalId,
    consent: Consent,
) -> Reply<Decided> {
    let Consent { fingerprint, passphrase, signature } = consent;
    let passphrase = passphrase.map(|it| Arc::new(Zeroizing::new(it)));
    // Before anything is recorded, so that a full server does not leave an approval unused.
    let (place, gate) = (Place::take(&app)?, app.runtime.gate());
    let case = gate.undecided(id).await?;
    let (earlier, request) = (case.signatures(), Arc::new(case.asked.request));
    let quorums = gate.quorums(&request)?;
    let signature = match (signature, passphrase.clone()) {
        (Some(_), Some(_)) => {
            return Err(Refusal::malformed("give a passphrase or a signature, not both"));
        }
        (None, Some(passphrase)) if !quorums.is_empty() => {
            let request = request.clone();
            let signed = app.vault.attempt(&client, move |keys| {
                keys.approve(&request, &quorums, &earlier, &passphrase)
            });
            Some(signed.await?)
        }
        (signature, _) => signature,
    };
    let task = request.task;
    if gate.approve(id, fingerprint, signature, &client.actor()).await?.state
        != ApprovalState::Approved
    {
        return Ok(Decided::Partly(task));
    }
    let signer = match Gate::signing_account(&request).zip(passphrase) {
        Some((account, passphrase)) => {
            Some(app.vault.open(&app.runtime, account, request, passphrase).await?)
        }
        None => None,
    };
    Ok(Decided::Complete(place.start(Options::default(), move |runtime, options| async move {
        let outcome = runtime.resume_soon(task, options).await;
        drop(signer);
        outcome
    })))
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
