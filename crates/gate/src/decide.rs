//! The decisions on a request that also concern the signer.

use avalanche_ai_books::{ApprovalRow, Revocation};
use avalanche_ai_evidence::record::ApprovalState;
use avalanche_ai_types::{ApprovalId, Result, TaskId};

use crate::gate::Gate;

impl Gate {
    /// Whether this machine could carry an open request out now, with nobody's help.
    pub async fn is_ready(&self, row: &ApprovalRow) -> Result<bool> {
        if !row.state.is_open() {
            return Ok(false);
        }
        let case = self.approvals().case(row.id).await?;
        let Some(account) = case.asked.request.signing_account() else {
            return self.approvals().is_approved(&case);
        };
        Ok(self.books().signer.unlocked_until(account)?.is_some()
            && (self.approvals().is_approved(&case)?
                || self.standing_approvals().covering(&case.asked).await?.is_ok()))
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
        let request = self.approvals().case(id).await?.asked.request;
        // The signer may have signed it for a process that died. It is then used, and too late to close.
        let _caught_up = self.services.evm.recovery().hold(&request, None).await?;
        loop {
            let stored = self.approvals().stored(id).await?;
            let is_too_late =
                state == ApprovalState::Denied && stored.case.state != ApprovalState::Pending;
            if is_too_late || !stored.case.state.is_open() {
                return Err(stored.already_decided());
            }
            // Approvers' signatures stay in the ledger, where a restored copy would find them still
            // good. So the signer is told to refuse them.
            let account = request.signing_account().filter(|_| !stored.case.given.is_empty());
            let mut batch = stored.closing(state, reason)?;
            if let Some(account) = account {
                batch
                    .records
                    .push(Revocation { account, id, expires: Some(request.expires) }.draft()?);
            }
            if self.books().db.try_commit(batch).await? {
                if let Some(account) = account {
                    self.books().signer.revoke(account, id).await?;
                }
                return Ok(request.task);
            }
        }
    }
}
