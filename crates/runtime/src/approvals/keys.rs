//! Opening keys with a passphrase. This crate handles neither: its caller lends it [`Keys`].

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use avalanche_ai_approval::{Approval, ApprovalRequest, Quorum};
use avalanche_ai_evidence::record::ApprovalState;
use avalanche_ai_signer_client::Witness;
use avalanche_ai_types::{Address, Problem, Result, TaskId};

use crate::Runtime;

/// The code of the error when a passphrase does not open a key.
pub const WRONG_PASSPHRASE: &str = "wrong-passphrase";

/// The keys on this machine, with a passphrase to try on them. Both methods block for as long as
/// it takes to derive a key.
pub trait Keys: Send + Sync {
    /// Signs as an approver whom `quorums` list, and who is not among the `earlier` ones.
    fn approve(
        &self,
        request: &ApprovalRequest,
        quorums: &[Quorum],
        earlier: &[Approval],
    ) -> Result<Approval>;

    /// Starts a signer for `account`, and attaches it to the runtime's signer client.
    fn start_signer(&self, account: Address, witness: Witness) -> Result<()>;
}

/// What the tasks of one process share when they open keys.
#[derive(Default)]
pub(crate) struct Signers {
    /// A derivation takes much memory, so only one runs at a time.
    deriving: tokio::sync::Mutex<()>,
    /// How many tasks need each account's signer.
    leases: Mutex<HashMap<Address, usize>>,
}

/// Keeps an account's signer running. The signer ends when the last lease on it is dropped, so a
/// passphrase that was typed for one task never leaves the account open for later ones.
pub struct SignerLease {
    runtime: Runtime,
    account: Address,
}

impl Signers {
    /// Does `work`, which derives a key, on a thread that may block.
    pub(super) async fn derive<T: Send + 'static>(
        &self,
        keys: &Arc<dyn Keys>,
        work: impl FnOnce(&dyn Keys) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (keys, _deriving) = (Arc::clone(keys), self.deriving.lock().await);
        tokio::task::spawn_blocking(move || work(&*keys)).await.map_err(Problem::internal)?
    }

    fn leases(&self) -> MutexGuard<'_, HashMap<Address, usize>> {
        self.leases.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runtime {
    /// The account that must sign next for a task, if the task is approved and the signer is locked.
    #[doc(hidden)]
    pub async fn locked_account(&self, task: TaskId) -> Result<Option<Address>> {
        let approval = self.task(task).await?.approval;
        let Some(approval) = approval.filter(|it| it.state == ApprovalState::Approved) else {
            return Ok(None);
        };
        let request = self.gate().approvals().case(approval.id).await?.asked.request;
        let Some(account) = request.signing_account() else { return Ok(None) };
        Ok(self.signer().unlocked_until(account)?.is_none().then_some(account))
    }

    /// Starts the signer of a task's [locked account](Self::locked_account), if it has one.
    #[doc(hidden)]
    pub async fn lease_signer(
        &self,
        task: TaskId,
        keys: &Arc<dyn Keys>,
    ) -> Result<Option<SignerLease>> {
        let Some(account) = self.locked_account(task).await? else { return Ok(None) };
        let witness = self.gate().books().witness(account).await?;
        *self.signers().leases().entry(account).or_default() += 1;
        let lease = SignerLease { runtime: self.clone(), account };
        // The lease goes along to the thread, so that the signer ends even if nobody waits for it.
        let start = move |keys: &dyn Keys| keys.start_signer(account, witness).map(|()| lease);
        self.signers().derive(keys, start).await.map(Some)
    }
}

impl Drop for SignerLease {
    fn drop(&mut self) {
        let mut leases = self.runtime.signers().leases();
        let count = leases.entry(self.account).or_default();
        *count = count.saturating_sub(1);
        if *count == 0 {
            self.runtime.signer().detach(self.account);
        }
    }
}
