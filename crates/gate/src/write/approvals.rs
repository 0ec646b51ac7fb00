//! Requests for approval. The ledger says where each stands. Its row serves listings, and the
//! row's version makes every change of state happen once, whichever processes race for it.

use avalanche_ai_evidence::{
    Draft,
    record::{
        ApprovalClosed, ApprovalGiven, ApprovalRequested, ApprovalState, ApprovalUsed, Case,
        Record, StandingGranted,
    },
};
use avalanche_ai_policy::{
    Approvable, Approval, ApprovalRequest, Approver, Quorum, Signatories, Warning,
};
use avalanche_ai_store::{Batch, Expect, Query, StoreError, Write};
use avalanche_ai_types::{
    Address, ApprovalId, Capability, Digest, Problem, Result, TaskId, Timestamp,
    text::{one_line, shorten},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    realm::{Realm, bound_network},
    repeats,
};
use crate::Gate;

const APPROVALS: &str = "approvals";
const OPEN: &str = "open";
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

    fn becoming(&self, state: ApprovalState, record: &impl Record) -> Result<Batch> {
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

    fn already_decided(&self) -> Problem {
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
    let write = Write::put(APPROVALS, row.id, &row)?.tags(tags.filter(|_| state.is_open()));
    Ok(Batch { records: vec![Draft::new(row.task, record)?], writes: vec![write.expect(expect)] })
}

/// Whether the request is for the sandbox, where nothing is at stake.
pub(super) fn is_rehearsal(request: &ApprovalRequest) -> bool {
    request.network.as_ref().is_some_and(|network| network.generation.is_some())
}

/// Whether the request's transactions are sent from here, and not exported.
pub(super) fn sends(request: &ApprovalRequest) -> bool {
    request.permissions.contains(&Capability::TxSign)
}

pub(super) fn sender(request: &ApprovalRequest) -> Address {
    request.transactions.first().map(|tx| tx.from).unwrap_or_default()
}

pub(super) fn expired(request: &ApprovalRequest) -> Option<Problem> {
    (Timestamp::now() >= request.expires).then(|| {
        let message = format!("{} expired at {:#}", request.id, request.expires);
        Problem::denied("approval-expired", message, "Nothing was done under it. Ask again.")
    })
}

impl Gate {
    /// The newest requests first: all of them, or those that can still be used.
    pub async fn approvals(&self, open_only: bool, limit: usize) -> Result<Vec<ApprovalRow>> {
        let tags = Vec::from_iter(open_only.then(|| OPEN.to_owned()));
        let query = Query { tags, limit, ..Query::all(APPROVALS) };
        let mut rows = Vec::new();
        for document in self.store().list(query).await? {
            let mut row: ApprovalRow = document.read()?;
            if row.state.is_open() && Timestamp::now() >= row.expires {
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
        Ok(twin.filter(|it| Timestamp::now() < it.expires).map(|ApprovalRow { id, .. }| Warning {
            code: "repeat".to_owned(),
            message: format!(
                "Exactly this is already asked for in {id}. Approving both does it twice."
            ),
        }))
    }

    /// A request, as the ledger tells it.
    pub async fn case(&self, id: ApprovalId) -> Result<Case> {
        Ok(self.filed(id).await?.case)
    }

    pub(super) async fn filed(&self, id: ApprovalId) -> Result<Filed> {
        let unknown = || {
            let hint = "`avalanche-ai approvals list --all` shows the ids.";
            Problem::input("unknown-approval", format!("there is no {id}"), hint)
        };
        // The version first: records that are newer than it can only cause a conflict.
        let document = self.store().get(APPROVALS, &id.to_string()).await?.ok_or_else(unknown)?;
        let entries = self.store().task_entries(document.read::<ApprovalRow>()?.task).await?;
        entries.iter().try_for_each(|entry| entry.check())?;
        let case = Case::all(&entries)?.into_iter().find(|case| case.asked.request.id == id);
        Ok(Filed { case: case.ok_or_else(unknown)?, version: document.version })
    }

    /// The account whose signer must be running to carry a request out.
    pub fn signing_account(request: &ApprovalRequest) -> Option<Address> {
        (sends(request) && !is_rehearsal(request)).then(|| sender(request))
    }

    /// Who must sign a request: policy's quorums and the account's. With neither, any approver on
    /// this machine will do, and a rehearsal needs nobody's key.
    pub fn quorums(&self, request: &ApprovalRequest) -> Result<Vec<Quorum>> {
        let (folder, mut quorums) = (self.means().signer.folder(), request.quorums.clone());
        if let Some(account) = Self::signing_account(request) {
            quorums.push(folder.enrolment(account)?.quorum);
        } else if quorums.is_empty() && !is_rehearsal(request) {
            let approvers = folder.approvers()?;
            if approvers.is_empty() {
                let hint = "`avalanche-ai approvals approve` makes a key on first use.";
                return Err(Problem::input("no-approver", "there is no approver here yet", hint));
            }
            quorums.push(Quorum::new(1, approvers)?);
        }
        Ok(quorums)
    }

    /// The first quorum of a case that its signatures do not meet, and how many it lacks.
    pub(super) fn unmet(&self, case: &Case) -> Result<Option<(Quorum, usize)>> {
        let signed = Signatories::of(&case.asked.request, &case.signatures())?;
        let quorums = self.quorums(&case.asked.request)?;
        Ok(signed.unmet(&quorums).map(|quorum| (quorum.clone(), signed.missing(quorum))))
    }

    pub(super) fn is_approved(&self, case: &Case) -> Result<bool> {
        Ok(case.state == ApprovalState::Approved && self.unmet(case)?.is_none())
    }

    /// Whether this machine could carry an open request out now, with nobody's help.
    pub async fn is_ready(&self, row: &ApprovalRow) -> Result<bool> {
        if !row.state.is_open() {
            return Ok(false);
        }
        let case = self.case(row.id).await?;
        let request = &case.asked.request;
        let Some(account) = Self::signing_account(request) else { return self.is_approved(&case) };
        if self.means().signer.unlocked_until(account)?.is_none() {
            return Ok(false);
        }
        let realm = Realm::of(bound_network(request)?);
        Ok(self.is_approved(&case)?
            || !case.asked.by_hand && self.covering(&realm, request).await?.is_ok())
    }

    /// A request that still needs an approver. The error says why it does not.
    pub async fn undecided(&self, id: ApprovalId) -> Result<Case> {
        Ok(self.awaiting(id).await?.case)
    }

    async fn awaiting(&self, id: ApprovalId) -> Result<Filed> {
        let filed = self.filed(id).await?;
        if !filed.case.state.is_open() || self.is_approved(&filed.case)? {
            return Err(filed.already_decided());
        }
        if let Some(network) = &filed.request().network {
            self.still_bound(network).await?;
        }
        let Some(expired) = expired(filed.request()) else { return Ok(filed) };
        Err(self.sent_unrecorded(filed.request()).await?.unwrap_or(expired))
    }

    /// Adds an approval of the request that has this `fingerprint`, which is the one that the
    /// approver read. Only a rehearsal may go without a `signature`.
    pub async fn approve(
        &self,
        id: ApprovalId,
        fingerprint: Digest,
        signature: Option<Approval>,
        actor: &str,
    ) -> Result<Case> {
        loop {
            let mut filed = self.awaiting(id).await?;
            let request = filed.request();
            if request.fingerprint()? != fingerprint {
                let message = format!("{id} is not the request that was read");
                return Err(Problem::unverified("bad-approval", message, "Read it again."));
            }
            let (quorums, earlier) = (self.quorums(request)?, filed.case.signatures());
            let approver = match &signature {
                Some(signature) => signatory(request, &quorums, &earlier, signature)?.name,
                None if quorums.is_empty() => actor.to_owned(),
                None => {
                    let message = format!("{id} needs an approver's signature");
                    let hint = format!("Run `avalanche-ai approvals approve {id}`.");
                    return Err(Problem::denied("bad-approval", message, hint));
                }
            };
            let all: Vec<_> = earlier.into_iter().chain(signature.clone()).collect();
            let complete = Signatories::of(request, &all)?.unmet(&quorums).is_none();
            let state = if complete { ApprovalState::Approved } else { filed.case.state };
            let given = ApprovalGiven {
                id,
                approver,
                actor: actor.to_owned(),
                signature: signature.clone(),
                complete,
            };
            match self.store().commit(filed.becoming(state, &given)?).await {
                Err(StoreError::Conflict { .. }) => continue,
                committed => committed?,
            };
            filed.case.state = state;
            filed.case.given.push(given);
            return Ok(filed.case);
        }
    }

    /// Ends a request that is not used yet, and gives its task. One that is approved can be
    /// revoked, and no longer denied.
    pub async fn close(
        &self,
        id: ApprovalId,
        state: ApprovalState,
        reason: &str,
    ) -> Result<TaskId> {
        avalanche_ai_words::screen(reason, &[])?;
        loop {
            let filed = self.filed(id).await?;
            let decided =
                state == ApprovalState::Denied && filed.case.state != ApprovalState::Pending;
            if decided || !filed.case.state.is_open() {
                return Err(filed.already_decided());
            }
            match self.store().commit(filed.closing(state, reason)?).await {
                Err(StoreError::Conflict { .. }) => continue,
                committed => committed?,
            };
            // Signatures stay in the ledger, where a restored copy would find them still good.
            if let Some(account) = Self::signing_account(filed.request())
                && !filed.case.given.is_empty()
            {
                self.means().signer.revoke(account, id).await?;
            }
            return Ok(filed.request().task);
        }
    }
}

/// Whose signature this is, if it holds, counts, and has not been given before.
pub(super) fn signatory(
    subject: &impl Approvable,
    quorums: &[Quorum],
    earlier: &[Approval],
    signature: &Approval,
) -> Result<Approver> {
    let key = signature.approver();
    if !Signatories::of(subject, std::slice::from_ref(signature))?.contains(key) {
        let message = "the signature is not over this request";
        return Err(Problem::unverified("bad-approval", message, "Export it, and sign it again."));
    }
    let Some(approver) = quorums.iter().flat_map(Quorum::approvers).find(|it| it.key == key) else {
        let hint = "`avalanche-ai signer list` and policy.toml name those who may.";
        return Err(Problem::denied(
            "not-an-approver",
            format!("{key} may not approve this"),
            hint,
        ));
    };
    if earlier.iter().any(|it| it.approver() == key) {
        let message = format!("{} has already approved this", approver.name);
        return Err(Problem::input("already-decided", message, "Another approver must sign."));
    }
    Ok(approver.clone())
}
