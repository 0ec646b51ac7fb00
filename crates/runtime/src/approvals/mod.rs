//! The one approval flow: read a request, decide it, and go on with its task.
//!
//! The command line and the HTTP API only gather the approver's answer and show the outcome.

mod keys;
mod view;

use std::sync::Arc;

use avalanche_ai_approval::Approval;
use avalanche_ai_evidence::record::ApprovalState;
use avalanche_ai_types::{ApprovalId, Digest, Result, TaskId};

pub(crate) use self::keys::Signers;
pub use self::{
    keys::{Keys, SignerLease, WRONG_PASSPHRASE},
    view::{ApprovalCase, QuorumMember, QuorumProgress},
};
use crate::{
    Options, Runtime, Task,
    orchestrator::{IfBusy, Stop},
};

/// How an approver shows who they are.
pub enum Proof {
    /// Nothing, which is enough only for a rehearsal.
    None,
    /// A passphrase for the keys on this machine.
    Keys(Arc<dyn Keys>),
    /// A signature that was made on another machine.
    Signature(Approval),
}

/// An approval that is on record.
pub struct Given {
    /// The task that asked.
    pub task: TaskId,
    /// Whether every quorum is now met.
    pub is_complete: bool,
    /// What opened the approver's key, and may open the account too.
    keys: Option<Arc<dyn Keys>>,
}

impl Runtime {
    /// A request that still needs an approver. The error says why it does not.
    #[doc(hidden)]
    pub async fn undecided(&self, id: ApprovalId) -> Result<ApprovalCase> {
        let case = self.approval(id).await?;
        match self.gate().approvals().undecided(id).await {
            // The first approver makes a key as they approve, so having none yet is no refusal.
            Err(problem) if problem.code != "no-approver" => Err(problem),
            _ => Ok(case),
        }
    }

    /// Records an approver's yes to the request that has `fingerprint`, which is the one they read.
    #[doc(hidden)]
    pub async fn approve(
        &self,
        id: ApprovalId,
        fingerprint: Digest,
        proof: Proof,
        actor: &str,
    ) -> Result<Given> {
        let ApprovalCase { task, request, given, .. } = self.undecided(id).await?;
        let quorums = self.gate().approvals().quorums(&request)?;
        let (signature, keys) = match proof {
            Proof::Signature(signature) => (Some(signature), None),
            Proof::Keys(keys) if !quorums.is_empty() => {
                let earlier: Vec<_> = given.into_iter().filter_map(|it| it.signature).collect();
                let sign = move |keys: &dyn Keys| keys.approve(&request, &quorums, &earlier);
                (Some(self.signers().derive(&keys, sign).await?), Some(keys))
            }
            Proof::Keys(_) | Proof::None => (None, None),
        };
        let state = self.gate().approvals().approve(id, fingerprint, signature, actor).await?.state;
        Ok(Given { task, is_complete: state == ApprovalState::Approved, keys })
    }

    /// Goes on with a task after an approval. If the approver's passphrase is also the account's,
    /// a signer runs until the task stops.
    #[doc(hidden)]
    pub async fn carry_out(&self, given: Given, options: Options) -> Result<Task> {
        let _signer = match given.keys {
            Some(keys) => match self.lease_signer(given.task, &keys).await {
                // A co-approver need not know the account's passphrase. The task then stays parked.
                Err(problem) if problem.code == WRONG_PASSPHRASE => None,
                lease => lease?,
            },
            None => None,
        };
        self.resume(given.task, options).await
    }

    /// Refuses a request, and ends its task as denied.
    #[doc(hidden)]
    pub async fn deny(&self, id: ApprovalId, reason: &str) -> Result<Task> {
        self.refuse(id, ApprovalState::Denied, reason, IfBusy::Wait).await
    }

    /// Takes back a request that is not used yet, approved or not, and ends its task as denied.
    #[doc(hidden)]
    pub async fn revoke(&self, id: ApprovalId) -> Result<Task> {
        self.refuse(id, ApprovalState::Revoked, "the operator took it back", IfBusy::Wait).await
    }

    /// Closes a request whose time has run out, and ends its task as denied.
    pub(crate) async fn expire(&self, id: ApprovalId) -> Result<Task> {
        let reason = "its time ran out before it was used";
        self.refuse(id, ApprovalState::Expired, reason, IfBusy::Fail).await
    }

    /// Ends every task that waits for a request whose time has run out.
    pub(crate) async fn end_expired(&self) -> Result<()> {
        for request in self.gate().approvals().list(true, usize::MAX).await? {
            if request.state == ApprovalState::Expired {
                // If another process has the task, that one ends it.
                Box::pin(self.expire(request.id)).await.ok();
            }
        }
        Ok(())
    }

    async fn refuse(
        &self,
        id: ApprovalId,
        state: ApprovalState,
        reason: &str,
        if_busy: IfBusy,
    ) -> Result<Task> {
        let task = self.gate().close(id, state, reason).await?;
        self.stop(task, Stop::Done { answer: String::new(), failure: None }, if_busy).await
    }
}
