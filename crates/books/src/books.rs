//! The books, put together.

use std::{path::PathBuf, sync::Arc};

use avalanche_ai_policy::Policy;
use avalanche_ai_signer_client::{SignerClient, Witness};
use avalanche_ai_types::{Address, Result};

use crate::{
    approvals::Approvals, chains::Chains, database::Database, policy_history::PolicyHistory,
    signer_history::SignerHistory, spending::Spending, standing::StandingApprovals,
    written_files::WrittenFiles,
};

/// Everything that is kept, and the means to read it. A rail and the gate share one.
pub struct Books {
    /// The store and the clock.
    pub db: Database,
    /// The networks that are set up.
    pub chains: Arc<Chains>,
    /// The way to the signer's process and its public files.
    pub signer: SignerClient,
    /// Requests for approval.
    pub approvals: Approvals,
    /// Approvals that were given in advance.
    pub standing_approvals: StandingApprovals,
    /// What counts against policy's caps.
    pub spending: Spending,
    /// The last policy that was in force.
    pub policy_history: PolicyHistory,
    /// How far each account's signer has got, and what it must refuse.
    pub signer_history: SignerHistory,
    /// The files that tools have written.
    pub written_files: WrittenFiles,
}

impl Books {
    /// The books in `db`, under the `policy` that was loaded from `policy_file`. No I/O.
    pub fn new(
        db: Database,
        chains: Chains,
        signer: SignerClient,
        policy: Arc<Policy>,
        policy_file: PathBuf,
    ) -> Self {
        let chains = Arc::new(chains);
        let spending = Spending::new(db.clone(), Arc::clone(&chains), Arc::clone(&policy));
        let signer_history = SignerHistory::new(db.clone(), signer.clone());
        Self {
            approvals: Approvals::new(db.clone(), Arc::clone(&chains), signer.clone()),
            standing_approvals: StandingApprovals::new(
                db.clone(),
                Arc::clone(&chains),
                signer.clone(),
                signer_history.clone(),
            ),
            policy_history: PolicyHistory::new(db.clone(), policy, policy_file, spending.clone()),
            written_files: WrittenFiles::new(db.clone()),
            db,
            chains,
            signer,
            spending,
            signer_history,
        }
    }

    /// What to tell the signer of `account` as it opens.
    pub async fn witness(&self, account: Address) -> Result<Witness> {
        let now = self.db.now();
        let mut revoked = self.signer_history.revocations(account).await?;
        revoked.retain(|_, expires| expires.is_none_or(|it| now < it));
        // Release 0.1.0 noted the revocation of a standing approval in its document alone.
        for standing in self.standing_approvals.list().await? {
            let terms = &standing.granted.standing;
            if standing.revoked && terms.account == account && now < terms.expires {
                revoked.insert(terms.id, Some(terms.expires));
            }
        }
        let mark = self.signer_history.seen(account).await?.map(|seen| seen.mark);
        Ok(Witness { mark, revoked: revoked.into_keys().collect() })
    }
}
