//! Approving with a passphrase. This crate handles no key: the command line lends it [`Keys`].

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use avalanche_ai_policy::{Approval, ApprovalRequest, Quorum};
use avalanche_ai_runtime::Runtime;
use avalanche_ai_types::{Address, Problem, Result};
use tokio::task::spawn_blocking;
use zeroize::Zeroizing;

use super::{
    client::Client,
    refusal::{Refusal, Reply},
};

const WRONG_PASSPHRASE: &str = "wrong-passphrase";
const MAX_WRONG_PASSPHRASES: usize = 5;
const WRONG_PASSPHRASE_WINDOW: Duration = Duration::from_secs(15 * 60);

pub(super) type Passphrase = Arc<Zeroizing<String>>;

/// The keys on the server's machine. Both methods block while they derive a key.
pub trait Keys: Send + Sync {
    /// Signs as an approver whom `quorums` list, and who is not among the `earlier` ones.
    fn approve(
        &self,
        request: &ApprovalRequest,
        quorums: &[Quorum],
        earlier: &[Approval],
        passphrase: &str,
    ) -> Result<Approval>;

    /// Attaches a signer for the request's account to the runtime, unless one is running or the
    /// passphrase is not the account's.
    fn start_signer(&self, request: &ApprovalRequest, passphrase: &str) -> Result<()>;
}

/// [`Keys`], with a limit on guesses, and with no account left open.
pub(super) struct Vault {
    keys: Arc<dyn Keys>,
    /// When each token gave a wrong passphrase. Held during an attempt, so that guesses cannot
    /// race past the limit, and only one derivation takes its memory at a time.
    wrong: tokio::sync::Mutex<HashMap<Arc<str>, Vec<Instant>>>,
    /// How many tasks need each account's signer.
    users: Arc<Mutex<HashMap<Address, usize>>>,
}

/// A signer that runs for one approved task. It ends with the last of these for its account.
pub(super) struct OpenAccount {
    account: Address,
    runtime: Runtime,
    users: Arc<Mutex<HashMap<Address, usize>>>,
}

impl Vault {
    pub(super) fn new(keys: Arc<dyn Keys>) -> Self {
        Self { keys, wrong: Default::default(), users: Arc::default() }
    }

    /// Does `attempt`, unless the client has given too many wrong passphrases.
    pub(super) async fn attempt(
        &self,
        client: &Client,
        attempt: impl FnOnce(&dyn Keys) -> Result<Approval> + Send + 'static,
    ) -> Reply<Approval> {
        let mut wrong = self.wrong.lock().await;
        let wrong = wrong.entry(client.name.clone()).or_default();
        wrong.retain(|time| time.elapsed() < WRONG_PASSPHRASE_WINDOW);
        if let Some(first) = wrong.first().filter(|_| wrong.len() >= MAX_WRONG_PASSPHRASES) {
            let seconds = WRONG_PASSPHRASE_WINDOW.saturating_sub(first.elapsed()).as_secs() + 1;
            let message = format!("this token has given {} wrong passphrases", wrong.len());
            let minutes = seconds.div_ceil(60);
            let hint = format!("Try again in {minutes} min, or approve on the command line.");
            let problem = Problem::denied("too-many-attempts", message, hint);
            return Err(Refusal::too_many(problem, seconds));
        }
        let keys = self.keys.clone();
        let outcome = spawn_blocking(move || attempt(&*keys)).await.map_err(Problem::internal)?;
        if outcome.as_ref().is_err_and(|problem| problem.code == WRONG_PASSPHRASE) {
            wrong.push(Instant::now());
        }
        Ok(outcome?)
    }

    pub(super) async fn open(
        &self,
        runtime: &Runtime,
        account: Address,
        request: Arc<ApprovalRequest>,
        passphrase: Passphrase,
    ) -> Result<OpenAccount> {
        *self.users.lock().unwrap_or_else(PoisonError::into_inner).entry(account).or_default() += 1;
        let open = OpenAccount { account, runtime: runtime.clone(), users: self.users.clone() };
        let (keys, _one_derivation) = (self.keys.clone(), self.wrong.lock().await);
        let start = move || keys.start_signer(&request, &passphrase).map(|()| open);
        spawn_blocking(start).await.map_err(Problem::internal)?
    }
}

impl Drop for OpenAccount {
    fn drop(&mut self) {
        let mut users = self.users.lock().unwrap_or_else(PoisonError::into_inner);
        let count = users.entry(self.account).or_default();
        *count = count.saturating_sub(1);
        if *count == 0 {
            self.runtime.signer().detach(self.account);
        }
    }
}
