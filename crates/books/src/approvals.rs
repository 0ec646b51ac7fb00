//! Requests for approval: who must approve each, and their decisions.

use std::sync::Arc;

use avalanche_ai_approval::{
    Approvable, Approval, ApprovalRequest, Approver, BoundNetwork, Payload, Quorum, Signatories,
    Warning, screen, screen_with_tallies,
};
use avalanche_ai_evidence::record::{ApprovalGiven, ApprovalRequested, ApprovalState, Case};
use avalanche_ai_signer_client::SignerClient;
use avalanche_ai_store::Query;
use avalanche_ai_types::{ApprovalId, Digest, Problem, Result};

use crate::{
    chains::Chains,
    database::Database,
    stored_case::{APPROVALS, ApprovalRow, OPEN, OPEN_FILE, StoredCase, twin_tag},
};

/// The requests for approval.
pub struct Approvals {
    db: Database,
    chains: Arc<Chains>,
    signer: SignerClient,
}

impl Approvals {
    pub(crate) fn new(db: Database, chains: Arc<Chains>, signer: SignerClient) -> Self {
        Self { db, chains, signer }
    }

    /// The newest requests first: all of them, or those that can still be used.
    pub async fn list(&self, open_only: bool, limit: usize) -> Result<Vec<ApprovalRow>> {
        let tags = Vec::from_iter(open_only.then(|| OPEN.to_owned()));
        let mut rows: Vec<ApprovalRow> =
            self.db.list(Query { tags, limit, ..Query::all(APPROVALS) }).await?;
        let now = self.db.now();
        // An expiry is recorded only when somebody comes back to the request.
        for row in rows.iter_mut().filter(|row| row.state.is_open() && now >= row.expires) {
            row.state = ApprovalState::Expired;
        }
        Ok(rows)
    }

    /// A request, as the ledger tells it.
    pub async fn case(&self, id: ApprovalId) -> Result<Case> {
        Ok(self.stored(id).await?.case)
    }

    /// A request, ready to be changed.
    pub async fn stored(&self, id: ApprovalId) -> Result<StoredCase> {
        self.find(id).await?.ok_or_else(|| {
            let hint = "`avalanche-ai approvals list --all` shows the ids.";
            Problem::input("unknown-approval", format!("there is no {id}"), hint)
        })
    }

    /// The same, or none if this database does not have it.
    pub async fn find(&self, id: ApprovalId) -> Result<Option<StoredCase>> {
        // The row is read before the records. If the request changes in between, the version is
        // stale and the next commit is refused, which is the safe way to be wrong.
        let Some(document) = self.db.store().get(APPROVALS, &id.to_string()).await? else {
            return Ok(None);
        };
        let entries = self.db.store().task_entries(document.read::<ApprovalRow>()?.task).await?;
        entries.iter().try_for_each(|entry| entry.check())?;
        let case = Case::all(&entries)?.into_iter().find(|case| case.asked.request.id == id);
        Ok(case.map(|case| StoredCase { case, version: document.version }))
    }

    /// A warning, if an earlier request for exactly the same can still be used.
    pub async fn warn_of_twin(&self, payload: &Payload) -> Result<Option<Warning>> {
        let Some(tag) = twin_tag(payload)? else { return Ok(None) };
        let twin: Option<ApprovalRow> = self.db.newest(Query::all(APPROVALS).tag(tag)).await?;
        Ok(twin.filter(|it| self.db.now() < it.expires).map(|ApprovalRow { id, .. }| {
            Warning::repeat(format!(
                "Exactly this is already asked for in {id}. Approving both does it twice."
            ))
        }))
    }

    /// The requests that name a file and can still be used, the newest first.
    pub async fn waiting_files(&self) -> Result<Vec<ApprovalRequested>> {
        let mut waiting = Vec::new();
        for row in self.db.list::<ApprovalRow>(Query::all(APPROVALS).tag(OPEN_FILE)).await? {
            if self.db.now() < row.expires {
                waiting.push(self.case(row.id).await?.asked);
            }
        }
        Ok(waiting)
    }

    /// Who must sign a request: policy's quorums and the account's. With neither, any approver on
    /// this machine will do, and a rehearsal needs nobody's key.
    pub fn quorums(&self, request: &ApprovalRequest) -> Result<Vec<Quorum>> {
        let (folder, mut quorums) = (self.signer.folder(), request.quorums.clone());
        if let Some(account) = request.signing_account() {
            quorums.push(folder.enrolment(account)?.quorum);
        } else if quorums.is_empty() && !request.network().is_some_and(BoundNetwork::is_sandbox) {
            let approvers = folder.approvers()?;
            if approvers.is_empty() {
                let hint = "`avalanche-ai approvals approve` makes a key on first use.";
                return Err(Problem::input("no-approver", "there is no approver here yet", hint));
            }
            quorums.push(Quorum::new(1, approvers)?);
        }
        Ok(quorums)
    }

    /// Each quorum of a case, with how it stands in words.
    pub fn tallies(&self, case: &Case) -> Result<Vec<(Quorum, String)>> {
        let signed = Signatories::of(&case.asked.request, &case.signatures())?;
        let mut quorums = self.quorums(&case.asked.request)?;
        quorums.dedup();
        Ok(quorums.into_iter().map(|quorum| (quorum.clone(), signed.tally(&quorum))).collect())
    }

    /// The screen of a request, with every quorum that it needs here and who has approved so far.
    pub fn screen(&self, case: &Case) -> Result<String> {
        match self.tallies(case) {
            Ok(tallies) => {
                screen_with_tallies(&case.asked.request, tallies.into_iter().map(|(_, it)| it))
            }
            // The account's approvers are on another machine, or there is no approver yet.
            Err(_) => screen(&case.asked.request),
        }
    }

    /// Whether its signatures meet its quorums as they are now, which may have changed since.
    pub fn is_approved(&self, case: &Case) -> Result<bool> {
        if case.state != ApprovalState::Approved {
            return Ok(false);
        }
        let signed = Signatories::of(&case.asked.request, &case.signatures())?;
        Ok(signed.unmet(&self.quorums(&case.asked.request)?).is_none())
    }

    /// A request that still needs an approver. The error says why it does not.
    pub async fn undecided(&self, id: ApprovalId) -> Result<Case> {
        Ok(self.awaiting(id).await?.case)
    }

    async fn awaiting(&self, id: ApprovalId) -> Result<StoredCase> {
        let stored = self.stored(id).await?;
        if !stored.case.state.is_open() || self.is_approved(&stored.case)? {
            return Err(stored.already_decided());
        }
        if let Some(network) = stored.request().network() {
            self.chains.still_bound(network).await?;
        }
        stored.request().check_unexpired(self.db.now())?;
        Ok(stored)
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
            let mut stored = self.awaiting(id).await?;
            let request = stored.request();
            if request.fingerprint()? != fingerprint {
                let message = format!("{id} is not the request that was read");
                return Err(Problem::unverified("bad-approval", message, "Read it again."));
            }
            let (quorums, earlier) = (self.quorums(request)?, stored.case.signatures());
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
            let state = if complete { ApprovalState::Approved } else { stored.case.state };
            let given = ApprovalGiven {
                id,
                approver,
                actor: actor.to_owned(),
                signature: signature.clone(),
                complete,
            };
            if !self.db.try_commit(stored.becoming(state, &given)?).await? {
                continue;
            }
            stored.case.state = state;
            stored.case.given.push(given);
            return Ok(stored.case);
        }
    }
}

/// Whose signature this is, if it holds, counts, and has not been given before.
pub(crate) fn signatory(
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
