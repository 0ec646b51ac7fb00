//! The store in a PostgreSQL database, which the servers of a team share.

mod connect;
mod documents;
mod group;
mod import;
mod locks;
mod pooler;
mod records;
mod schema;
mod url;
mod writer;

use std::{
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use async_trait::async_trait;
use avalanche_ai_evidence::Entry;
use avalanche_ai_types::{Digest, Problem, Result, TaskId};
use tokio::sync::Semaphore;
use tokio_postgres::Client;

pub(crate) use self::import::Import;
pub use self::url::PostgresUrl;
use self::{
    connect::{Connector, Failure},
    writer::Writer,
};
use crate::{Batch, Document, Lock, Query, Row, Store, StoreError};

/// With the writer's, a process has at most one more connection than this.
const MAX_READERS: usize = 4;

/// On how many connections in a row a piece of work is tried.
const ATTEMPTS: u32 = 5;

/// Begins a transaction that has the ledger to itself. A pair of keys never meets a named lock's.
const TAKE_TURN: &str = "BEGIN; SELECT pg_advisory_xact_lock(43114, 1)";

pub(crate) struct Postgres {
    connector: Arc<Connector>,
    readers: Semaphore,
    idle: Mutex<Vec<Arc<Client>>>,
    writer: Writer,
}

impl Postgres {
    pub(crate) async fn open(url: &PostgresUrl) -> Result<Self> {
        let connector = Arc::new(Connector::new(url)?);
        let first = connector.connect().await?;
        schema::migrate(&first, url).await.map_err(|failure| connector.explain(failure))?;
        Ok(Self {
            writer: Writer::start(Arc::clone(&connector))?,
            connector,
            readers: Semaphore::new(MAX_READERS),
            idle: Mutex::new(vec![Arc::new(first)]),
        })
    }

    /// Lends a connection to `read`, and another if that one turns out to be lost.
    async fn read<T, F>(&self, read: impl Fn(Arc<Client>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let _turn = self.readers.acquire().await.map_err(Problem::internal)?;
        let mut attempts = 0;
        loop {
            attempts += 1;
            let idle = self.idle().pop();
            let db = match idle {
                Some(db) => db,
                None => Arc::new(self.connector.reconnect().await?),
            };
            let result = read(Arc::clone(&db)).await;
            if result.as_ref().is_err_and(Failure::ends_session) {
                // What ended this one has most likely ended the others.
                self.idle().clear();
                self.connector.note_lost_session();
                if attempts < ATTEMPTS {
                    continue;
                }
            } else {
                self.idle().push(db);
            }
            return result.map_err(|failure| self.connector.explain(failure));
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Arc<Client>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Store for Postgres {
    async fn commit(&self, batch: Batch) -> Result<Vec<Entry>, StoreError> {
        self.writer.commit(batch).await
    }

    async fn get(&self, collection: &'static str, key: &str) -> Result<Option<Document>> {
        self.read(|db| async move { documents::get(&db, collection, key).await }).await
    }

    async fn list(&self, query: Query) -> Result<Vec<Document>> {
        let query = &query;
        self.read(|db| async move { documents::list(&db, query).await }).await
    }

    async fn count(&self, collection: &'static str, tag: Option<&str>) -> Result<u64> {
        self.read(|db| async move { documents::count(&db, collection, tag).await }).await
    }

    async fn size(&self) -> Result<u64> {
        self.read(|db| async move { records::size(&db).await }).await
    }

    async fn rows(&self, Range { start, end }: Range<u64>) -> Result<Vec<Row>> {
        self.read(|db| async move { records::page(&db, start..end).await }).await
    }

    async fn completed(&self, indexes: Vec<u64>) -> Result<Vec<Vec<Digest>>> {
        let indexes = &indexes;
        self.read(|db| async move { records::completed(&db, indexes).await }).await
    }

    async fn task_entries(&self, task: TaskId) -> Result<Vec<Entry>> {
        self.read(|db| async move { records::of_task(&db, task).await }).await
    }

    async fn last_entry(&self, task: TaskId) -> Result<Option<Entry>> {
        self.read(|db| async move { records::last_of_task(&db, task).await }).await
    }

    async fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        self.writer.try_lock(name).await
    }
}

/// One value of each item, as an array for `unnest`.
fn column<'a, T, U>(items: &'a [T], value: impl FnMut(&'a T) -> U) -> Vec<U> {
    items.iter().map(value).collect()
}

fn unsigned(row: &tokio_postgres::Row, column: usize) -> Result<u64, Failure> {
    Ok(u64::try_from(row.try_get::<_, i64>(column)?).map_err(Problem::internal)?)
}
