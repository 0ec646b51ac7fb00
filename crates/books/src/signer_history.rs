//! What the ledger keeps about each account's signer: how far its files have got, and what has been
//! revoked. With that, a signer notices an older copy of its files and a deleted revocation.

use std::collections::HashMap;

use avalanche_ai_evidence::{Draft, record::Record};
use avalanche_ai_signer_client::{Mark, SignerClient};
use avalanche_ai_store::Register;
use avalanche_ai_types::{Address, ApprovalId, B256, Result, Timestamp};
use serde::{Deserialize, Serialize};

use crate::database::Database;

/// The database has taken in all that an account's journal says, up to a mark.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SignerSeen {
    /// The account.
    pub account: Address,
    /// How far its files had got.
    pub mark: Mark,
    /// The last transaction of which the journal has only the hash, and the database nothing. It
    /// stays until a person has approved a request that warns of it.
    pub unexplained: Option<B256>,
}

impl Record for SignerSeen {
    const KIND: &'static str = "signer-seen";
}

impl SignerSeen {
    /// The record to commit.
    pub fn draft(&self) -> Result<Draft> {
        Register::named(self.account).draft(self)
    }
}

/// An account must sign nothing more under an approval.
#[derive(Serialize, Deserialize)]
pub struct Revocation {
    /// The account.
    pub account: Address,
    /// The request or the standing approval.
    pub id: ApprovalId,
    /// When the approval would have ended anyway, if that is known.
    pub expires: Option<Timestamp>,
}

impl Record for Revocation {
    const KIND: &'static str = "revocation";
}

impl Revocation {
    /// The record to commit.
    pub fn draft(&self) -> Result<Draft> {
        Register::named(self.account).draft(self)
    }
}

/// Each account's [`SignerSeen`] and [`Revocation`] records.
#[derive(Clone)]
pub struct SignerHistory {
    db: Database,
    signer: SignerClient,
}

impl SignerHistory {
    pub(crate) fn new(db: Database, signer: SignerClient) -> Self {
        Self { db, signer }
    }

    /// The furthest that the ledger has seen the files of `account` get.
    pub async fn seen(&self, account: Address) -> Result<Option<SignerSeen>> {
        Register::named(account).last(&**self.db.store()).await
    }

    /// The revoked approvals of `account`, each with its expiry if that is known.
    pub async fn revocations(
        &self,
        account: Address,
    ) -> Result<HashMap<ApprovalId, Option<Timestamp>>> {
        let all = Register::<Revocation>::named(account).all(&**self.db.store()).await?;
        Ok(all.into_iter().map(|(_, it)| (it.id, it.expires)).collect())
    }

    /// Takes the files of `account` as they are, after a reset has written them afresh.
    pub async fn note_reset(&self, account: Address) -> Result<()> {
        let files = self.signer.folder().account(account);
        if let Some((mark, _)) = files.since(None)? {
            let seen = SignerSeen { account, mark, unexplained: None };
            self.db.commit(seen.draft()?).await?;
        }
        Ok(())
    }
}
