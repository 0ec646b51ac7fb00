//! Who must approve a request, and their decisions.

use avalanche_ai_evidence::record::{ApprovalGiven, ApprovalState, Case};
use avalanche_ai_policy::{Approvable, Approval, ApprovalRequest, Approver, Quorum, Signatories};
use avalanche_ai_store::StoreError;
use avalanche_ai_types::{Address, ApprovalId, Digest, Problem, Result, TaskId};

use super::{
    filed::{ApprovalRow, Filed},
    realm::{Realm, bound_network},
    request::{expired, is_rehearsal, sender, sends},
    witness::Revocation,
};
use crate::Gate;

impl Gate {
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

    /// Each quorum of a case, with how it stands in words.
    pub(super) fn tallies(&self, case: &Case) -> Result<Vec<(Quorum, String)>> {
        let signed = Signatories::of(&case.asked.request, &case.signatures())?;
        let mut quorums = self.quorums(&case.asked.request)?;
        quorums.dedup();
        Ok(quorums.into_iter().map(|quorum| (quorum.clone(), signed.tally(&quorum))).collect())
    }

    pub(super) fn is_approved(&self, case: &Case) -> Result<bool> {
        if case.state != ApprovalState::Approved {
            return Ok(false);
        }
        let signed = Signatories::of(&case.asked.request, &case.signatures())?;
        Ok(signed.unmet(&self.quorums(&case.asked.request)?).is_none())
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
        expired(filed.request(), self.now()).map_or(Ok(filed), Err)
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
        let _caught_up = self.caught_up(self.filed(id).await?.request(), None).await?;
        loop {
            let filed = self.filed(id).await?;
            let decided =
                state == ApprovalState::Denied && filed.case.state != ApprovalState::Pending;
            if decided || !filed.case.state.is_open() {
                return Err(filed.already_decided());
            }
            // Signatures stay in the ledger, where a restored copy would find them still good.
            let signer =
                Self::signing_account(filed.request()).filter(|_| !filed.case.given.is_empty());
            let mut batch = filed.closing(state, reason)?;
            if let Some(account) = signer {
                let expires = Some(filed.request().expires);
                batch.records.push(Revocation { account, id, expires }.draft()?);
            }
            match self.store().commit(batch).await {
                Err(StoreError::Conflict { .. }) => continue,
                committed => committed?,
            };
            if let Some(account) = signer {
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
