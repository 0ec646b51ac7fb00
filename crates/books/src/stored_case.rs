//! A request for approval as it is stored, and the batches that change its state.
//!
//! The ledger says where a request stands. Its row serves listings, and the row's version makes
//! each change of state happen once, whichever processes race for it.

use avalanche_ai_approval::{ApprovalRequest, Payload};
use avalanche_ai_evidence::{
    Draft,
    record::{
        ApprovalClosed, ApprovalRequested, ApprovalState, ApprovalUsed, Case, Record,
        StandingGranted,
    },
};
use avalanche_ai_simulate::Call;
use avalanche_ai_store::{Batch, Expect, Write};
use avalanche_ai_types::{
    ApprovalId, Problem, Result, TaskId, Timestamp,
    text::{one_line, shorten},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::chains::ChainKey;

pub(crate) const APPROVALS: &str = "approvals";
pub(crate) const OPEN: &str = "open";
pub(crate) const OPEN_FILE: &str = "open-file";
const MAX_REASON_CHARS: usize = 500;

/// A request in a listing.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ApprovalRow {
    /// The request's id.
    pub id: ApprovalId,
    /// Where it stands.
    pub state: ApprovalState,
    /// The task that asked.
    pub task: TaskId,
    /// The job in a line.
    pub title: String,
    /// Who asked.
    pub actor: String,
    /// Its network, unless it is a local call.
    pub network: Option<String>,
    /// When it expires.
    pub expires: Timestamp,
}

/// A case as it was read, with the version that a change of it must still find.
pub struct StoredCase {
    /// What the ledger says of the request.
    pub case: Case,
    pub(crate) version: u64,
}

impl StoredCase {
    /// The batch that files a new request.
    pub fn opening(asked: &ApprovalRequested) -> Result<Batch> {
        change(&asked.request, ApprovalState::Pending, Expect::Absent, asked)
    }

    /// The request.
    pub fn request(&self) -> &ApprovalRequest {
        &self.case.asked.request
    }

    /// The batch that consumes the approval.
    pub fn using(&self, standing: Option<StandingGranted>) -> Result<Batch> {
        self.becoming(ApprovalState::Used, &ApprovalUsed { id: self.request().id, standing })
    }

    /// The batch that ends the request unused.
    pub fn closing(&self, state: ApprovalState, reason: &str) -> Result<Batch> {
        let reason = one_line(&shorten(reason, MAX_REASON_CHARS));
        self.becoming(state, &ApprovalClosed { id: self.request().id, state, reason })
    }

    pub(crate) fn becoming(&self, state: ApprovalState, record: &impl Record) -> Result<Batch> {
        change(self.request(), state, Expect::Version(self.version), record)
    }

    /// The error of a call whose request was closed.
    pub fn refusal(&self) -> Problem {
        let code = match self.case.state {
            ApprovalState::Denied => "approval-denied",
            ApprovalState::Revoked => "approval-revoked",
            ApprovalState::Expired => "approval-expired",
            _ => "approval-void",
        };
        let (id, state) = (self.request().id, self.case.state.name());
        let reason = self.case.reason.as_deref().unwrap_or_default();
        Problem::denied(code, format!("{id} is {state}: {reason}"), "Nothing was done under it.")
    }

    /// The error of a decision that comes too late.
    pub fn already_decided(&self) -> Problem {
        let ApprovalRequest { id, task, .. } = self.request();
        let hint = match self.case.state {
            ApprovalState::Approved => format!(
                "`avalanche-ai tasks resume {task}` goes on; `avalanche-ai approvals revoke {id}` takes it back."
            ),
            _ => format!(
                "`avalanche-ai tasks resume {task}` goes on with its task, or shows its end."
            ),
        };
        Problem::input(
            "already-decided",
            format!("{id} is already {}", self.case.state.name()),
            hint,
        )
    }
}

/// The tag that open requests for the same calls on the same chain share.
pub(crate) fn twin_tag(payload: &Payload) -> Result<Option<String>> {
    match payload {
        Payload::Local(_) => Ok(None),
        Payload::Evm(payload) => {
            let calls = payload.transactions.iter().map(Call::from);
            ChainKey::of(&payload.network).calls_key(calls).map(Some)
        }
    }
}

fn change(
    request: &ApprovalRequest,
    state: ApprovalState,
    expect: Expect,
    record: &impl Record,
) -> Result<Batch> {
    let row = ApprovalRow {
        id: request.id,
        state,
        task: request.task,
        title: request.title.clone(),
        actor: request.actor.clone(),
        network: request.network().map(|network| network.name.clone()),
        expires: request.expires,
    };
    let tags = [OPEN.to_owned()].into_iter().chain(twin_tag(&request.payload)?);
    let tags = tags.chain(request.arguments.get("file").map(|_| OPEN_FILE.to_owned()));
    let write = Write::put(APPROVALS, row.id, &row)?.tags(tags.filter(|_| state.is_open()));
    Ok(Batch { records: vec![Draft::new(row.task, record)?], writes: vec![write.expect(expect)] })
}
