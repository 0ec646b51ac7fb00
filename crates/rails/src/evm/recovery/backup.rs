//! A home folder that was lost whole, and restored from a backup.
//!
//! Its signer's journal is then as old as its database, so neither knows what was paid since. The
//! chain still counts the account's transactions. If there are more than this home knows, a person
//! must look before the account pays again.

use std::{fs, ops::Range};

use avalanche_ai_approval::{ApprovalRequest, BoundNetwork};
use avalanche_ai_books::{Books, ChainKey};
use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_evidence::record::Record;
use avalanche_ai_signer_client::file_problem;
use avalanche_ai_store::Register;
use avalanche_ai_types::{Address, Period, Result, Timestamp, text::count};
use serde::{Deserialize, Serialize};

use crate::outbox::Outbox;

/// How long after a restore the outbox is searched for the account's last transaction, and how far.
const WATCH_PERIOD: Period = Period::from_days(90);
const NEWEST_SUBMISSIONS: usize = 200;

/// The journal of a backup has become an account's own.
#[derive(Serialize, Deserialize)]
struct JournalRestored {
    account: Address,
    time: Timestamp,
}

impl Record for JournalRestored {
    const KIND: &'static str = "journal-restored";
}

/// Takes up the journal of a backup, if the account has no other. The caller holds the account.
pub(crate) async fn restore_journal(books: &Books, account: Address) -> Result<()> {
    let files = books.signer.folder().account(account);
    if !files.has_only_backup() {
        return Ok(());
    }
    // It is recorded before the file is moved, so that no crash leaves an old journal that passes
    // for the present one.
    let record = JournalRestored { account, time: books.db.now() };
    books.db.commit(Register::named(account).draft(&record)?).await?;
    let backup = files.journal_backup();
    fs::rename(&backup, files.journal()).map_err(|error| file_problem(&backup, error))
}

/// Why `request` may have been paid already, by the home folder that was lost. That holds for
/// a request from the backup, and for new ones until the account has paid on that chain again.
pub(crate) async fn paid_since(
    books: &Books,
    outbox: &Outbox,
    request: &ApprovalRequest,
) -> Result<Option<String>> {
    let Some((account, network)) = request.signing_account().zip(request.network()) else {
        return Ok(None);
    };
    let nonces = nonces_since_backup(books, outbox, account, network, request).await?;
    let unknown = usize::try_from(nonces.end.saturating_sub(nonces.start)).unwrap_or(usize::MAX);
    Ok((unknown > 0).then(|| {
            format!(
                "this home was restored from a backup, and {account} has sent {} that it does not know, from nonce {} on",
                count(unknown, "transaction"),
                nonces.start,
            )
        }))
}

async fn nonces_since_backup(
    books: &Books,
    outbox: &Outbox,
    account: Address,
    network: &BoundNetwork,
    request: &ApprovalRequest,
) -> Result<Range<u64>> {
    let restored = Register::<JournalRestored>::named(account).last(&**books.db.store()).await?;
    let restored = restored.map(|it| it.time).filter(|it| request.created < it.plus(WATCH_PERIOD));
    let Some(restored) = restored else { return Ok(0..0) };
    let mut submissions = outbox.submissions(false, NEWEST_SUBMISSIONS).await?;
    submissions.retain(|it| it.from == account && it.chain == ChainKey::of(network));
    let nonces = |is_new: bool| {
        let submissions = submissions.iter().filter(move |it| (it.time >= restored) == is_new);
        submissions.flat_map(|it| &it.txs).map(|tx| tx.status.nonce)
    };
    let start = nonces(false).max().map_or(0, |last| last.saturating_add(1));
    Ok(match nonces(true).filter(|nonce| *nonce >= start).min() {
        Some(first_new) if request.created < restored => start..first_new,
        Some(_) => 0..0,
        None => {
            let evm = Evm::new(books.chains.networks.resolve(&network.name)?, Trace::default());
            start..evm.pending_nonce(account).await?
        }
    })
}
