//! Noticing that the operator's policy is gone.
//!
//! A missing or empty `policy.toml` is a valid policy with no caps. So the ledger keeps the last one
//! that was in force, and writes stop when nothing is left of it, until somebody confirms that.

use std::{fs, io, path::PathBuf, sync::Arc};

use avalanche_ai_evidence::record::{PolicyCheck, Record};
use avalanche_ai_policy::Policy;
use avalanche_ai_store::Register;
use avalanche_ai_types::{Digest, Problem, Result, text::shorten};
use serde::{Deserialize, Serialize};

use crate::{database::Database, spending::Spending};

/// A policy has come into force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PolicyAdopted {
    policy: Digest,
    /// The ids of the operator's own rules. Release 0.1.0 recorded only the digest.
    rules: Vec<String>,
}

impl Record for PolicyAdopted {
    const KIND: &'static str = "policy-adopted";
}

impl PolicyAdopted {
    fn of(policy: &Policy) -> Self {
        Self { policy: policy.digest(), rules: policy.own_rules().map(str::to_owned).collect() }
    }

    fn is_empty(&self) -> bool {
        self.policy == Policy::baseline().digest()
    }

    /// Whether `next` has nothing left of this one. Any lesser change is an ordinary edit.
    fn is_lost_in(&self, next: &Self) -> bool {
        next.is_empty() && !self.is_empty() || next.rules.is_empty() && !self.rules.is_empty()
    }
}

fn register() -> Register<PolicyAdopted> {
    Register::named("")
}

/// The policies that have been in force.
pub struct PolicyHistory {
    db: Database,
    loaded: Arc<Policy>,
    file: PathBuf,
    spending: Spending,
}

impl PolicyHistory {
    pub(crate) fn new(
        db: Database,
        loaded: Arc<Policy>,
        file: PathBuf,
        spending: Spending,
    ) -> Self {
        Self { db, loaded, file, spending }
    }

    /// Records the policy that this process has loaded, unless that would hide the loss of one.
    pub async fn note_loaded(&self) -> Result<()> {
        let loaded = PolicyAdopted::of(&self.loaded);
        let adopted = match register().last(&**self.db.store()).await? {
            Some(last) if last == loaded || last.is_lost_in(&loaded) => return Ok(()),
            None if loaded.is_empty() => match self.last_checked_policy().await? {
                earlier if earlier.is_empty() => return Ok(()),
                earlier => earlier,
            },
            _ => loaded,
        };
        let mut batch = self.spending.record_stored_spending().await?;
        batch.records.push(register().draft(&adopted)?);
        self.db.commit(batch).await
    }

    /// Accepts the policy that this process has loaded, also if nothing is left of the last one.
    /// Says whether writes had been stopped.
    pub async fn confirm_loaded(&self) -> Result<bool> {
        let loaded = PolicyAdopted::of(&self.loaded);
        let last = register().last(&**self.db.store()).await?;
        let was_lost = last.is_some_and(|last| last.is_lost_in(&loaded));
        if was_lost {
            self.db.commit(register().draft(&loaded)?).await?;
        }
        Ok(was_lost)
    }

    /// Whether the policy that this process has loaded is still the one in the file.
    pub fn is_current(&self) -> bool {
        self.on_disk().is_some_and(|(policy, _)| policy.digest() == self.loaded.digest())
    }

    /// The policy in the file, and what has become of the file if it has no rules. None if it is broken.
    fn on_disk(&self) -> Option<(Policy, &'static str)> {
        match fs::read_to_string(&self.file) {
            Ok(text) => Policy::parse(&text).ok().map(|policy| (policy, "has no rules any more")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Some((Policy::baseline(), "is gone"))
            }
            Err(_) => None,
        }
    }

    /// Fails if the last policy in force is gone from its file, or this process runs without it.
    pub async fn check_present(&self) -> Result<()> {
        let Some(last) = register().last(&**self.db.store()).await? else { return Ok(()) };
        let path = &self.file;
        // A file that is broken now stops the next start, and this process keeps what it loaded.
        let (fate, hint) = match self.on_disk() {
            Some((policy, fate)) if last.is_lost_in(&PolicyAdopted::of(&policy)) => (
                fate,
                "Put the file back. To go on without its rules, run `avalanche-ai policy confirm`.",
            ),
            _ if last.is_lost_in(&PolicyAdopted::of(&self.loaded)) => {
                ("had no rules when this process started", "Restart the process.")
            }
            _ => return Ok(()),
        };
        let had = match last.rules.join(", ") {
            rules if rules.is_empty() => format!("was {}", last.policy),
            rules => format!("had the rules {}", shorten(&rules, 300)),
        };
        let message = format!(
            "{} {fate}, so writes are stopped. The last policy in force {had}",
            path.display()
        );
        Err(Problem::failed("policy-missing", message, hint))
    }

    /// The policy under which the ledger's latest task began, which is all that a ledger from
    /// release 0.1.0 says of its policy.
    async fn last_checked_policy(&self) -> Result<PolicyAdopted> {
        let (store, mut policy) = (self.db.store(), Policy::baseline().digest());
        let size = store.size().await?;
        if let Some(last) = store.entries(size.saturating_sub(1)..size).await?.pop() {
            for entry in store.task_entries(last.header.task).await? {
                policy = entry.body::<PolicyCheck>()?.map_or(policy, |check| check.policy);
            }
        }
        Ok(PolicyAdopted { policy, rules: Vec::new() })
    }
}
