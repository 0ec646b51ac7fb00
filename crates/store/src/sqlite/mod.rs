//! The store in one SQLite file.

mod documents;
mod lock;
mod mark;
mod matches;
mod pool;
mod records;
mod schema;
pub(crate) mod transfer;
mod writer;

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use avalanche_ai_evidence::Entry;
use avalanche_ai_types::{Digest, Problem, Result, TaskId};
use rusqlite::Connection;
use tokio::sync::Semaphore;

use self::{mark::Mark, pool::Pool, writer::Writer};
use crate::{
    Batch, Document, Lock, Query, Row, Store, StoreError,
    files::{beside, blocking, unusable},
    store::signed,
};

/// Each reader has a connection and a page cache of its own.
const MAX_READERS: usize = 4;

pub(crate) struct Sqlite {
    pool: Arc<Pool>,
    readers: Semaphore,
    writer: Writer,
    locks: PathBuf,
}

impl Sqlite {
    pub(crate) async fn open(path: &Path) -> Result<Self> {
        let locks = beside(path, "-locks");
        let (mark, path) = (Mark::of(path), path.to_owned());
        let (pool, mark) = blocking(move || {
            let pool = Pool::open(path)?;
            pool.with(|db| mark.check(db))?;
            Ok((Arc::new(pool), mark))
        })
        .await?;
        let writer = Writer::start(Arc::clone(&pool), mark)?;
        Ok(Self { pool, readers: Semaphore::new(MAX_READERS), writer, locks })
    }

    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Connection) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T> {
        let _turn = self.readers.acquire().await.map_err(Problem::internal)?;
        let pool = Arc::clone(&self.pool);
        blocking(move || pool.with(|db| read(db))).await
    }

    /// Reads on the caller's thread. A reader never waits for a writer, and going to another thread
    /// and back takes longer than a walk down one index.
    async fn look_up<T>(&self, read: impl FnOnce(&Connection) -> Result<T, Failure>) -> Result<T> {
        let _turn = self.readers.acquire().await.map_err(Problem::internal)?;
        self.pool.with(|db| read(db))
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn commit(&self, batch: Batch) -> Result<Vec<Entry>, StoreError> {
        self.writer.commit(batch).await
    }

    async fn get(&self, collection: &'static str, key: &str) -> Result<Option<Document>> {
        self.look_up(|db| documents::get(db, collection, key)).await
    }

    async fn list(&self, query: Query) -> Result<Vec<Document>> {
        // With one tag it reads only what it returns. With more, it may search far to find little.
        match query.tags.len() {
            0 | 1 => self.look_up(|db| documents::list(db, &query)).await,
            _ => self.read(move |db| documents::list(db, &query)).await,
        }
    }

    async fn count(&self, collection: &'static str, tag: Option<&str>) -> Result<u64> {
        let tag = tag.map(str::to_owned);
        self.read(move |db| documents::count(db, collection, tag.as_deref())).await
    }

    async fn size(&self) -> Result<u64> {
        self.look_up(records::size).await
    }

    async fn rows(&self, range: Range<u64>) -> Result<Vec<Row>> {
        self.read(move |db| records::page(db, range)).await
    }

    async fn completed(&self, indexes: Vec<u64>) -> Result<Vec<Vec<Digest>>> {
        self.read(move |db| records::completed(db, &indexes)).await
    }

    async fn task_entries(&self, task: TaskId) -> Result<Vec<Entry>> {
        self.read(move |db| records::of_task(db, task)).await
    }

    async fn last_entry(&self, task: TaskId) -> Result<Option<Entry>> {
        self.look_up(|db| records::last_of_task(db, task)).await
    }

    async fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        let path = self.locks.join(Digest::of(&[name.as_bytes()]).to_string());
        let held = lock::try_lock(&path).map_err(|error| unusable(&path, error))?;
        Ok(held.map(Lock::new))
    }
}

/// An error on its way to the [`Pool`], which knows the file to name.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Problem(#[from] Problem),
}

fn unsigned(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<u64> {
    let number = row.get::<_, i64>(column)?;
    u64::try_from(number).map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, number))
}
