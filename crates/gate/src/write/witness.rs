//! What the ledger keeps about each account's signer: how far its files have got, and what has been
//! revoked. With that, a signer notices an older copy of its files and a deleted revocation.

use std::collections::HashMap;

use avalanche_ai_evidence::{Draft, record::Record};
use avalanche_ai_signer_client::{Mark, Witness};
use avalanche_ai_store::Register;
use avalanche_ai_types::{Address, ApprovalId, B256, Result, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Gate;

/// The database has taken in all that an account's journal says, up to a mark.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SignerSeen {
    pub(super) account: Address,
    pub(super) mark: Mark,
    /// The last transaction of which the journal has only the hash, and the database nothing. It
    /// stays until a person has approved a request that warns of it.
    pub(super) unexplained: Option<B256>,
}

impl Record for SignerSeen {
    const KIND: &'static str = "signer-seen";
}

impl SignerSeen {
    pub(super) fn draft(&self) -> Result<Draft> {
        Register::named(self.account).draft(self)
    }
}

/// An account must sign nothing more under an approval.
#[derive(Serialize, Deserialize)]
pub(super) struct Revocation {
    pub(super) account: Address,
    pub(super) id: ApprovalId,
    /// When the approval would have ended anyway, if that is known.
    pub(super) expires: Option<Timestamp>,
}

impl Record for Revocation {
    const KIND: &'static str = "revocation";
}

impl Revocation {
    pub(super) fn draft(&self) -> Result<Draft> {
        Register::named(self.account).draft(self)
    }
}

impl Gate {
    /// What to tell the signer of `account` as it opens.
    pub async fn witness(&self, account: Address) -> Result<Witness> {
        let now = self.now();
        let mut revoked = self.revocations(account).await?;
        revoked.retain(|_, expires| expires.is_none_or(|it| now < it));
        // Release 0.1.0 noted the revocation of a standing approval in its document alone.
        for standing in self.standings().await? {
            let terms = &standing.granted.standing;
            if standing.revoked && terms.account == account && now < terms.expires {
                revoked.insert(terms.id, Some(terms.expires));
            }
        }
        let mark = self.signer_seen(account).await?.map(|seen| seen.mark);
        Ok(Witness { mark, revoked: revoked.into_keys().collect() })
    }

    /// Takes the files of `account` as they are, after a reset has written them afresh.
    pub async fn signer_was_reset(&self, account: Address) -> Result<()> {
        let files = self.means().signer.folder().account(account);
        if let Some((mark, _)) = files.since(None)? {
            let seen = SignerSeen { account, mark, unexplained: None };
            self.store().commit(seen.draft()?.into()).await?;
        }
        Ok(())
    }

    pub(super) async fn signer_seen(&self, account: Address) -> Result<Option<SignerSeen>> {
        Register::named(account).last(&**self.store()).await
    }

    /// The revoked approvals of `account`, each with its expiry if that is known.
    pub(super) async fn revocations(
        &self,
        account: Address,
    ) -> Result<HashMap<ApprovalId, Option<Timestamp>>> {
        let all = Register::<Revocation>::named(account).all(&**self.store()).await?;
        Ok(all.into_iter().map(|(_, it)| (it.id, it.expires)).collect())
    }
}
