//! The ledger stands in for its store, so that every commit keeps checkpoint and mirror fresh.

use std::{ops::Range, sync::atomic::Ordering::Relaxed};

use async_trait::async_trait;
use avalanche_ai_evidence::Entry;
use avalanche_ai_types::{Digest, Result, TaskId};

use super::{Ledger, store_checkpoint};
use crate::{Batch, Document, Lock, Query, Row, Store, StoreError};

#[async_trait]
impl Store for Ledger {
    async fn commit(&self, mut batch: Batch) -> Result<Vec<Entry>, StoreError> {
        let mut claimed = None;
        if let Some(checkpoint) = self.due_checkpoint().await? {
            batch.writes.push(store_checkpoint(&checkpoint)?);
            // Counted before it is stored, or every commit of this group would sign one too.
            claimed = Some(self.signed.fetch_max(checkpoint.head().size, Relaxed));
        }
        let entries = self.store.commit(batch).await.inspect_err(|_| {
            if let Some(before) = claimed {
                self.signed.store(before, Relaxed);
            }
        })?;

        if let Some(size) = entries.last().map(|last| last.header.index + 1) {
            self.seen.fetch_max(size, Relaxed);
            if let Some(mirror) = &self.mirror {
                // The batch is durable, so the commit must not fail. The next commit tries the
                // mirror again, and the next start reports what is wrong with it.
                let _ = mirror.catch_up(&*self.store, size).await;
            }
        }
        Ok(entries)
    }

    async fn get(&self, collection: &'static str, key: &str) -> Result<Option<Document>> {
        self.store.get(collection, key).await
    }

    async fn list(&self, query: Query) -> Result<Vec<Document>> {
        self.store.list(query).await
    }

    async fn count(&self, collection: &'static str, tag: Option<&str>) -> Result<u64> {
        self.store.count(collection, tag).await
    }

    async fn size(&self) -> Result<u64> {
        self.store.size().await
    }

    async fn rows(&self, range: Range<u64>) -> Result<Vec<Row>> {
        self.store.rows(range).await
    }

    async fn completed(&self, indexes: Vec<u64>) -> Result<Vec<Vec<Digest>>> {
        self.store.completed(indexes).await
    }

    async fn task_entries(&self, task: TaskId) -> Result<Vec<Entry>> {
        self.store.task_entries(task).await
    }

    async fn last_entry(&self, task: TaskId) -> Result<Option<Entry>> {
        self.store.last_entry(task).await
    }

    async fn check_entries(&self, entries: &[Entry]) -> Result<()> {
        if entries.is_empty() { Ok(()) } else { self.prove_task(entries).await.map(drop) }
    }

    async fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        self.store.try_lock(name).await
    }

    async fn lock(&self, name: &str) -> Result<Lock> {
        self.store.lock(name).await
    }
}
