//! A store that checks its records, signs checkpoints and proves receipts.

mod as_store;
mod check;
mod key;
mod mirror;
mod prove;

use std::{
    ops::Range,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use avalanche_ai_evidence::{
    Checkpoint, VerifierKey,
    tree::{Head, Tip},
};
use avalanche_ai_types::{Problem, Result};
use tokio::sync::Mutex;

use self::{key::KeyFile, mirror::Mirror};
use crate::{Expect, Store, StoreError, Write};

/// A commit carries a new checkpoint once this many records follow the stored one. That bounds the
/// work of starting, and costs no sync of its own.
const CHECKPOINT_INTERVAL: u64 = 32;

/// The collection and key of the document that holds the latest checkpoint.
const LATEST: (&str, &str) = ("ledger", "checkpoint");

/// The files that a ledger keeps outside its store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LedgerFiles {
    /// The private key, which is made when it is first needed. A team's servers share one.
    pub key: PathBuf,
    /// A JSONL file to keep up to date with the records.
    pub mirror: Option<PathBuf>,
}

/// A [`Store`] that never signs or proves a record that it has not checked.
pub struct Ledger {
    store: Arc<dyn Store>,
    key: KeyFile,
    mirror: Option<Mirror>,
    /// How far this process has checked the records. `None` until it has read the checkpoint.
    checked: Mutex<Option<Tip>>,
    /// The largest size that this process has seen the ledger have.
    seen: AtomicU64,
    /// The largest size of which this process knows a stored checkpoint.
    signed: AtomicU64,
}

impl Ledger {
    /// Checks the records since the last checkpoint, and brings the mirror up to date.
    pub async fn open(store: Arc<dyn Store>, files: LedgerFiles) -> Result<Self> {
        let ledger = Self::unchecked(store, files);
        let size = ledger.head().await?.size;
        if let Some(mirror) = &ledger.mirror {
            mirror.catch_up(&*ledger.store, size).await?;
        }
        Ok(ledger)
    }

    /// Reads nothing yet, so that a damaged ledger can still be verified and exported.
    pub fn unchecked(store: Arc<dyn Store>, files: LedgerFiles) -> Self {
        Self {
            store,
            key: KeyFile::new(files.key),
            mirror: files.mirror.map(Mirror::new),
            checked: Mutex::default(),
            seen: AtomicU64::default(),
            signed: AtomicU64::default(),
        }
    }

    /// The key with which others check this ledger's checkpoints and bundles.
    pub async fn key(&self) -> Result<VerifierKey> {
        // A ledger that has been signed must not get a second key by accident.
        self.stored_checkpoint().await?;
        Ok(self.key.get_or_create().await?.public().clone())
    }

    /// Checks the latest records, then signs and stores a checkpoint of them all.
    pub async fn checkpoint(&self) -> Result<Checkpoint> {
        self.publish(self.head().await?).await
    }

    /// Binds a ledger that was never signed to this key, so that no two servers each make their own.
    pub async fn claim(&self) -> Result<()> {
        if self.stored_checkpoint().await?.is_some() {
            return Ok(());
        }
        let first = self.key.get_or_create().await?.sign(self.head().await?)?;
        match self.store.commit(store_checkpoint(&first)?.expect(Expect::Absent).into()).await {
            Err(StoreError::Conflict { .. }) => self.stored_checkpoint().await.map(drop),
            committed => Ok(committed.map(drop)?),
        }
    }

    /// Signs the ledger anew after its key file was lost or replaced, once its chain checks out.
    ///
    /// Nothing vouches for the records before that but checkpoints kept elsewhere.
    pub async fn adopt_key(&self, progress: &mut (dyn FnMut(u64, u64) + Send)) -> Result<Head> {
        let mut tip = Tip::default();
        self.walk(&mut tip, self.store.size().await?, progress).await?;
        Ok(self.publish(tip.head()).await?.head())
    }

    /// The first records of `range` as JSONL, unchecked. Takes them off `range`.
    pub async fn export_page(&self, range: &mut Range<u64>) -> Result<Vec<u8>> {
        mirror::next_lines(&*self.store, range).await
    }

    async fn publish(&self, head: Head) -> Result<Checkpoint> {
        let checkpoint = self.key.get_or_create().await?.sign(head)?;
        if head.size > self.signed.load(Relaxed) || head.size == 0 {
            self.store.commit(store_checkpoint(&checkpoint)?.into()).await?;
            self.signed.fetch_max(head.size, Relaxed);
        }
        Ok(checkpoint)
    }

    /// A checkpoint of the records that are durable already, if one is due and nobody is at it.
    async fn due_checkpoint(&self) -> Result<Option<Checkpoint>> {
        let unsigned = self.seen.load(Relaxed).saturating_sub(self.signed.load(Relaxed));
        let turn = (unsigned >= CHECKPOINT_INTERVAL).then(|| self.checked.try_lock().ok());
        let Some(mut checked) = turn.flatten() else { return Ok(None) };
        let head = self.advance(&mut checked).await?;
        self.key.get_or_create().await?.sign(head).map(Some)
    }

    async fn stored_checkpoint(&self) -> Result<Option<Checkpoint>> {
        let Some(stored) = self.store.get(LATEST.0, LATEST.1).await? else { return Ok(None) };
        let key = self.key.get().await?;
        let checkpoint = Checkpoint::open(&stored.read::<String>()?, key.public());
        checkpoint.map(Some).map_err(|problem| self.key.explain(problem))
    }
}

fn store_checkpoint(checkpoint: &Checkpoint) -> Result<Write> {
    Write::put(LATEST.0, LATEST.1, &checkpoint.note())
}

fn truncated(size: u64, signed: u64) -> Problem {
    let message =
        format!("record {size} is missing: a checkpoint has {signed} records, the ledger {size}");
    let hint = "The ledger was cut short, or restored from an older backup. Find a fuller copy.";
    Problem::unverified("ledger-truncated", message, hint)
}

fn rewritten(signed: u64) -> Problem {
    let message = format!("the first {signed} records are not those that a checkpoint signed");
    let hint =
        "History was rewritten. Compare with a backup, an export or the mirror to see where.";
    Problem::unverified("ledger-rewritten", message, hint)
}
