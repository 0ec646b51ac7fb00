//! Requests for approval, as they are stored. The ledger says where each stands. Its row serves
//! listings, and the row's version makes every change of state happen once, whichever processes
//! race for it.

use avalanche_ai_evidence::{
    Draft,
    record::{
        ApprovalClosed, ApprovalRequested, ApprovalState, ApprovalUsed, Case, Record,
        StandingGranted,
    },
};
use avalanche_ai_policy::{ApprovalRequest, Warning};
use avalanche_ai_store::{Batch, Expect, Query, Write};
use avalanche_ai_types::{
    ApprovalId, Problem, Result, TaskId, Timestamp,
    text::{one_line, shorten},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::repeats;
use crate::Gate;

const APPROVALS: &str = "approvals";
const OPEN: &str = "open";
const OPEN_FILE: &str = "open-file";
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
pub(super) struct Filed {
    pub(super) case: Case,
    version: u64,
}

impl Filed {
    /// The batch that files a new request.
    pub(super) fn opening(asked: &ApprovalRequested) -> Result<Batch> {
        change(&asked.request, ApprovalState::Pending, Expect::Absent, asked)
    }

    pub(super) fn request(&self) -> &ApprovalRequest {
        &self.case.asked.request
    }

    /// The batch that consumes the approval.
    pub(super) fn using(&self, standing: Option<StandingGranted>) -> Result<Batch> {
        self.becoming(ApprovalState::Used, &ApprovalUsed { id: self.request().id, standing })
    }

    /// The batch that ends the request unused.
    pub(super) fn closing(&self, state: ApprovalState, reason: &str) -> Result<Batch> {
        let reason = one_line(&shorten(reason, MAX_REASON_CHARS));
        self.becoming(state, &ApprovalClosed { id: self.request().id, state, reason })
    }

    pub(super) fn becoming(&self, state: ApprovalState, record: &impl Record) -> Result<Batch> {
        change(self.request(), state, Expect::Version(self.version), record)
    }

    /// The error of a call whose request was closed.
    pub(super) fn refusal(&self) -> Problem {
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

    pub(super) fn already_decided(&self) -> Problem {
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
        network: request.network.as_ref().map(|network| network.name.clone()),
        expires: request.expires,
    };
    let tags = [OPEN.to_owned()].into_iter().chain(repeats::calls_key(request)?);
    let tags = tags.chain(request.arguments.get("file").map(|_| OPEN_FILE.to_owned()));
    let write = Write::put(APPROVALS, row.id, &row)?.tags(tags.filter(|_| state.is_open()));
    Ok(Batch { records: vec![Draft::new(row.task, record)?], writes: vec![write.expect(expect)] })
}

impl Gate {
    /// The newest requests first: all of them, or those that can still be used.
    pub async fn approvals(&self, open_only: bool, limit: usize) -> Result<Vec<ApprovalRow>> {
        let tags = Vec::from_iter(open_only.then(|| OPEN.to_owned()));
        let query = Query { tags, limit, ..Query::all(APPROVALS) };
        let mut rows = Vec::new();
        for document in self.store().list(query).await? {
            let mut row: ApprovalRow = document.read()?;
            if row.state.is_open() && self.now() >= row.expires {
                row.state = ApprovalState::Expired;
            }
            rows.push(row);
        }
        Ok(rows)
    }

    /// A warning, if an earlier request for exactly the same calls can still be used.
    pub(super) async fn asked_before(&self, request: &ApprovalRequest) -> Result<Option<Warning>> {
        let Some(calls) = repeats::calls_key(request)? else { return Ok(None) };
        let newest = self.store().list(Query { limit: 1, ..Query::all(APPROVALS).tag(calls) });
        let twin = newest.await?.pop().map(|it| it.read::<ApprovalRow>()).transpose()?;
        Ok(twin.filter(|it| self.now() < it.expires).map(|ApprovalRow { id, .. }| {
            repeats::repeat_warning(format!(
                "Exactly this is already asked for in {id}. Approving both does it twice."
            ))
        }))
    }

    /// The requests that name a file and can still be used, the newest first.
    pub(super) async fn waiting_files(&self) -> Result<Vec<ApprovalRequested>> {
        let mut waiting = Vec::new();
        for document in self.store().list(Query::all(APPROVALS).tag(OPEN_FILE)).await? {
            let row: ApprovalRow = document.read()?;
            if self.now() < row.expires {
                waiting.push(self.case(row.id).await?.asked);
            }
        }
        Ok(waiting)
    }

    /// A request, as the ledger tells it.
    pub async fn case(&self, id: ApprovalId) -> Result<Case> {
        Ok(self.filed(id).await?.case)
    }

    pub(super) async fn filed(&self, id: ApprovalId) -> Result<Filed> {
        self.find_filed(id).await?.ok_or_else(|| {
            let hint = "`avalanche-ai approvals list --all` shows the ids.";
            Problem::input("unknown-approval", format!("there is no {id}"), hint)
        })
    }

    pub(super) async fn find_filed(&self, id: ApprovalId) -> Result<Option<Filed>> {
        // The version first: records that are newer than it can only cause a conflict.
        let Some(document) = self.store().get(APPROVALS, &id.to_string()).await? else {
            return Ok(None);
        };
        let entries = self.store().task_entries(document.read::<ApprovalRow>()?.task).await?;
        entries.iter().try_for_each(|entry| entry.check())?;
        let case = Case::all(&entries)?.into_iter().find(|case| case.asked.request.id == id);
        Ok(case.map(|case| Filed { case, version: document.version }))
    }
}
