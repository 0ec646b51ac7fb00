//! A home folder that was lost whole, and restored from a backup.
//!
//! Its signer's journal is then as old as its database, so neither knows what was paid since. The
//! chain still counts the account's transactions. If there are more than this home knows, a person
//! must look before the account pays again.

use std::{fs, ops::Range};

use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_evidence::record::Record;
use avalanche_ai_policy::ApprovalRequest;
use avalanche_ai_signer_client::file_problem;
use avalanche_ai_store::Register;
use avalanche_ai_types::{Address, Period, Result, Timestamp, text::count};
use serde::{Deserialize, Serialize};

use super::realm::{Realm, bound_network};
use crate::Gate;

/// How long after a restore the outbox is searched for the account's last transaction, and how far.
const VIGIL: Period = Period::from_days(90);
const NEWEST_SHIPMENTS: usize = 200;

/// The journal of a backup has become an account's own.
#[derive(Serialize, Deserialize)]
struct JournalRestored {
    account: Address,
    time: Timestamp,
}

impl Record for JournalRestored {
    const KIND: &'static str = "journal-restored";
}

impl Gate {
    /// Takes up the journal of a backup, if the account has no other. The caller holds the account.
    pub(super) async fn restore_journal(&self, account: Address) -> Result<()> {
        let files = self.means().signer.folder().account(account);
        if !files.has_only_backup() {
            return Ok(());
        }
        // The record first, so that no crash leaves an old journal that passes for the present one.
        let record = JournalRestored { account, time: self.now() };
        self.store().commit(Register::named(account).draft(&record)?.into()).await?;
        let backup = files.journal_backup();
        fs::rename(&backup, files.journal()).map_err(|error| file_problem(&backup, error))
    }

    /// Why `request` may have been paid already, by the home folder that was lost. That holds for
    /// a request from the backup, and for new ones until the account has paid on that chain again.
    pub(super) async fn paid_since_backup(
        &self,
        request: &ApprovalRequest,
    ) -> Result<Option<String>> {
        let Some(account) = Self::signing_account(request) else { return Ok(None) };
        let nonces = self.nonces_since_backup(account, request).await?;
        let unknown =
            usize::try_from(nonces.end.saturating_sub(nonces.start)).unwrap_or(usize::MAX);
        Ok((unknown > 0).then(|| {
            format!(
                "this home was restored from a backup, and {account} has sent {} that it does not know, from nonce {} on",
                count(unknown, "transaction"),
                nonces.start,
            )
        }))
    }

    async fn nonces_since_backup(
        &self,
        account: Address,
        request: &ApprovalRequest,
    ) -> Result<Range<u64>> {
        let restored = Register::<JournalRestored>::named(account).last(&**self.store()).await?;
        let restored = restored.map(|it| it.time).filter(|it| request.created < it.plus(VIGIL));
        let Some(restored) = restored else { return Ok(0..0) };
        let network = bound_network(request)?;
        let mut shipments = self.outbox(false, NEWEST_SHIPMENTS).await?;
        shipments.retain(|it| it.from == account && it.realm == Realm::of(network));
        let nonces = |is_new: bool| {
            let shipments = shipments.iter().filter(move |it| (it.time >= restored) == is_new);
            shipments.flat_map(|it| &it.parcels).map(|parcel| parcel.status.nonce)
        };
        let start = nonces(false).max().map_or(0, |last| last.saturating_add(1));
        Ok(match nonces(true).filter(|nonce| *nonce >= start).min() {
            Some(first_new) if request.created < restored => start..first_new,
            Some(_) => 0..0,
            None => {
                let evm = Evm::new(self.networks().resolve(&network.name)?, Trace::default());
                start..evm.pending_nonce(account).await?
            }
        })
    }
}
