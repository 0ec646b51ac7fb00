//! Requests for approval, as every interface shows them.

use avalanche_ai_approval::{Approvable, ApprovalRequest, Quorum, Signatories};
use avalanche_ai_evidence::record::{ApprovalGiven, ApprovalState};
use avalanche_ai_gate::ApprovalRow;
use avalanche_ai_types::{ApprovalId, B256, Digest, Problem, Result, TaskId, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::Runtime;

/// A request for approval, as the ledger tells it.
#[derive(Serialize, JsonSchema)]
pub struct ApprovalCase {
    pub id: ApprovalId,
    /// The task that waits for it.
    pub task: TaskId,
    pub state: ApprovalState,
    /// Why it was closed unused.
    pub reason: Option<String>,
    /// The job in a line.
    pub title: String,
    pub expires: Timestamp,
    /// The SHA-256 of the canonical JSON of `request`.
    pub fingerprint: Digest,
    /// What is signed: transactions, effects, beneficiaries with their origins, and warnings.
    #[schemars(with = "Map<String, Value>")]
    pub request: ApprovalRequest,
    /// `request` as the command line shows it.
    pub details: String,
    /// The block on whose state it was simulated.
    pub block: Option<u64>,
    /// For an export that was reconciled, the transactions that paid it.
    #[schemars(with = "Vec<String>")]
    pub settled_by: Vec<B256>,
    /// Each must be met.
    pub quorums: Vec<QuorumProgress>,
    /// Whether approving takes a passphrase or a signature. On the sandbox it takes neither.
    pub needs_signature: bool,
    /// Why this server cannot take an approval of it, such as that there is no approver yet.
    pub obstacle: Option<Problem>,
    /// The approvals that it has so far.
    #[serde(skip)]
    pub given: Vec<ApprovalGiven>,
}

/// M of N approvers, and who of them has signed.
#[derive(Serialize, JsonSchema)]
pub struct QuorumProgress {
    pub needed: usize,
    /// How many more must sign.
    pub missing: usize,
    pub approvers: Vec<QuorumMember>,
}

#[derive(Serialize, JsonSchema)]
pub struct QuorumMember {
    pub name: String,
    /// Their public key.
    pub key: String,
    pub signed: bool,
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

impl Runtime {
    /// The newest requests first: all of them, or those that can still be used.
    #[doc(hidden)]
    pub async fn approvals(&self, open_only: bool, limit: usize) -> Result<Vec<ApprovalRow>> {
        // First, so that expired requests do not use up the limit.
        self.end_expired().await?;
        let mut rows = self.gate().approvals().list(open_only, limit).await?;
        rows.retain(|row| !open_only || row.state.is_open());
        Ok(rows)
    }

    /// All that an approver reads of a request.
    #[doc(hidden)]
    pub async fn approval(&self, id: ApprovalId) -> Result<ApprovalCase> {
        let gate = self.gate();
        // Reading its task proves the request against the ledger, and closes it if it has expired.
        self.task(gate.approvals().case(id).await?.asked.request.task).await?;
        let case = gate.approvals().case(id).await?;
        let signed = Signatories::of(&case.asked.request, &case.signatures())?;
        let (state, details) = (case.state_at(Timestamp::now()), gate.approvals().screen(&case)?);
        let request = case.asked.request;
        let (quorums, obstacle) = match gate.approvals().quorums(&request) {
            Ok(quorums) => (quorums, None),
            Err(problem) => (request.quorums.clone(), Some(problem)),
        };
        Ok(ApprovalCase {
            id,
            task: request.task,
            state,
            reason: case.reason,
            title: request.title.clone(),
            expires: request.expires,
            fingerprint: request.fingerprint()?,
            details,
            block: case.asked.block,
            settled_by: gate
                .outbox()
                .settlement(&request)
                .await?
                .map(|it| it.hashes)
                .unwrap_or_default(),
            quorums: quorums.iter().map(|quorum| QuorumProgress::of(quorum, &signed)).collect(),
            needs_signature: !quorums.is_empty() || obstacle.is_some(),
            obstacle,
            given: case.given,
            request,
        })
    }
}
