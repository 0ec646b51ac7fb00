//! What every backend provides.

use std::{fmt, ops::Range, time::Duration};

use async_trait::async_trait;
use avalanche_ai_evidence::{Draft, Entry};
use avalanche_ai_types::{Digest, Problem, Result, TaskId, text::quoted};
use tokio::time::Instant;

use crate::{Document, Query, Write};

/// The most rows in a page, and the bytes of bodies after which it ends.
pub(crate) const PAGE_ROWS: usize = 2048;
pub(crate) const PAGE_BYTES: usize = 2 << 20;

const LOCK_WAIT: Duration = Duration::from_secs(30);

/// A bound or an index as a database holds it. Nothing stored is above `i64::MAX`.
pub(crate) fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

/// The records and documents of one profile or team. Any number of processes may share one.
#[async_trait]
pub trait Store: Send + Sync {
    /// Applies the whole batch or none of it, and returns its entries once they are durable.
    ///
    /// A receipt's `evidence` is filled in. Dropping the future does not withdraw the batch.
    async fn commit(&self, batch: Batch) -> Result<Vec<Entry>, StoreError>;

    /// The document under `key`.
    async fn get(&self, collection: &'static str, key: &str) -> Result<Option<Document>>;

    /// The documents that match, newest first.
    async fn list(&self, query: Query) -> Result<Vec<Document>>;

    /// How many documents the collection has, or how many of them have `tag`.
    async fn count(&self, collection: &'static str, tag: Option<&str>) -> Result<u64>;

    /// One more than the last record's index.
    async fn size(&self) -> Result<u64>;

    /// The first rows in `range`: as many as fit a few megabytes, and none only if it has none.
    ///
    /// A page ends before a malformed row. One that would start with it is a `bad-record` problem.
    async fn rows(&self, range: Range<u64>) -> Result<Vec<Row>>;

    /// For each index, the tree hashes that its record completes; none if it is missing.
    async fn completed(&self, indexes: Vec<u64>) -> Result<Vec<Vec<Digest>>>;

    /// The records of `task`, in order and unchecked.
    async fn task_entries(&self, task: TaskId) -> Result<Vec<Entry>>;

    /// The last record of `task`, unchecked.
    async fn last_entry(&self, task: TaskId) -> Result<Option<Entry>>;

    /// Checks records of one task against their digests. A ledger also proves them to be its own.
    async fn check_entries(&self, entries: &[Entry]) -> Result<()> {
        entries.iter().try_for_each(Entry::check)
    }

    /// Takes the lock `name`, unless somebody holds it, in this process or another.
    ///
    /// A lock is lost with its connection to a database server. Until it is dropped, the commits
    /// that it may have guarded then fail with `lock-lost`: those of the task that it is named
    /// after, or else all of this process. So hold any other lock only briefly.
    async fn try_lock(&self, name: &str) -> Result<Option<Lock>>;

    /// Waits for the lock `name`, and fails with `lock-busy` after 30 seconds: its holder may be
    /// a process that was suspended.
    async fn lock(&self, name: &str) -> Result<Lock> {
        // Polling, unlike a blocked thread or connection, ends when the future is dropped.
        let (start, mut pause) = (Instant::now(), Duration::from_millis(1));
        loop {
            if let Some(lock) = self.try_lock(name).await? {
                return Ok(lock);
            }
            if start.elapsed() >= LOCK_WAIT {
                return Err(Problem::failed(
                    "lock-busy",
                    format!(
                        "gave up waiting for another avalanche-ai process, which is using the {name}"
                    ),
                    "If it was suspended with Ctrl-Z, bring it back with `fg`. Ending it loses nothing.",
                ));
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }

    /// The records in `range`, in order and unchecked.
    async fn entries(&self, mut range: Range<u64>) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        while !range.is_empty() {
            let rows = self.rows(range.clone()).await?;
            range.start = rows.last().map_or(range.end, |row| row.entry.header.index + 1);
            entries.extend(rows.into_iter().map(|row| row.entry));
        }
        Ok(entries)
    }
}

/// What one commit changes.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// Records to append, next to each other and in this order.
    pub records: Vec<Draft>,
    /// Documents to change, in this order.
    pub writes: Vec<Write>,
}

impl Batch {
    /// Adds the records and writes of `other` after its own.
    pub fn extend(&mut self, other: Self) {
        self.records.extend(other.records);
        self.writes.extend(other.writes);
    }
}

impl From<Write> for Batch {
    fn from(write: Write) -> Self {
        Self { records: Vec::new(), writes: vec![write] }
    }
}

impl From<Draft> for Batch {
    fn from(record: Draft) -> Self {
        Self { records: vec![record], writes: Vec::new() }
    }
}

/// A record with what the store keeps beside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The record.
    pub entry: Entry,
    /// The tree hashes that it completes, its own first.
    pub completed: Vec<Digest>,
}

/// Why a batch was not committed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// A document was not as a [`Write`] expected. Nothing was changed.
    #[error("{} in {collection} was changed by somebody else", quoted(key))]
    Conflict {
        /// The document's collection.
        collection: &'static str,
        /// The document's key.
        key: String,
    },
    /// The store failed.
    #[error(transparent)]
    Other(#[from] Problem),
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Other(problem) => problem,
            StoreError::Conflict { .. } => {
                Self::failed("conflict", error.to_string(), "Look at it again, then retry.")
            }
        }
    }
}

/// A held lock. It is released when it is dropped, or when its process dies.
#[must_use = "a lock is released when it is dropped"]
pub struct Lock {
    _guard: Box<dyn Send + Sync>,
}

impl Lock {
    pub(crate) fn new(guard: impl Send + Sync + 'static) -> Self {
        Self { _guard: Box::new(guard) }
    }
}

impl fmt::Debug for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Lock")
    }
}
