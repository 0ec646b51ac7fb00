//! The store, together with the clock that stamps what goes into it.

use std::{pin::pin, sync::Arc, time::Duration};

use avalanche_ai_store::{Batch, Lock, Query, Store, StoreError};
use avalanche_ai_types::{Result, Timestamp};
use serde::de::DeserializeOwned;

use crate::{
    chains::ChainKey,
    clock::Clock,
    event::{Event, Observer},
};

/// How long a process waits for another before it says so.
const QUIET_WAIT: Duration = Duration::from_secs(2);

/// Typed reads, commits and locks on a store. Clones share it.
#[derive(Clone)]
pub struct Database {
    store: Arc<dyn Store>,
    clock: Clock,
    waits: Observer,
}

impl Database {
    /// `waits` is told when this process has to wait for another.
    pub fn new(store: Arc<dyn Store>, clock: Clock, waits: Observer) -> Self {
        Self { store, clock, waits }
    }

    /// The store itself.
    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    /// The present.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// The document under `key`.
    pub async fn get<T: DeserializeOwned>(
        &self,
        collection: &'static str,
        key: impl ToString,
    ) -> Result<Option<T>> {
        self.store.get(collection, &key.to_string()).await?.map(|it| it.read()).transpose()
    }

    /// The documents that match, the newest first.
    pub async fn list<T: DeserializeOwned>(&self, query: Query) -> Result<Vec<T>> {
        self.store.list(query).await?.iter().map(|it| it.read()).collect()
    }

    /// The newest document that matches.
    pub async fn newest<T: DeserializeOwned>(&self, query: Query) -> Result<Option<T>> {
        Ok(self.list(Query { limit: 1, ..query }).await?.pop())
    }

    /// Commits all of `batch` or none of it.
    pub async fn commit(&self, batch: impl Into<Batch>) -> Result<()> {
        Ok(self.store.commit(self.stamped(batch.into())).await.map(drop)?)
    }

    /// The same, and false if somebody else has changed one of its documents first.
    pub async fn try_commit(&self, batch: Batch) -> Result<bool> {
        unless_conflict(self.store.commit(self.stamped(batch)).await.map(drop))
    }

    pub(crate) fn stamped(&self, Batch { records, writes }: Batch) -> Batch {
        let now = self.now();
        Batch { records: records.into_iter().map(|it| it.at(now)).collect(), writes }
    }

    /// The lock that is held, across processes, while a chain's caps are counted, its nonces are
    /// given out or its outbox changes. Two payments could otherwise both take the last of a cap.
    pub async fn lock_chain(&self, chain: &ChainKey) -> Result<Lock> {
        self.lock(&format!("outbox-{chain}"), &format!("sending on chain {}", chain.chain_id()))
            .await
    }

    /// Takes the lock `name`. If that is slow, it says what the process that holds it is `doing`.
    pub async fn lock(&self, name: &str, doing: &str) -> Result<Lock> {
        let mut locking = pin!(self.store.lock(name));
        let holder = format!("another avalanche-ai process, which is {doing}");
        let locked = match tokio::time::timeout(QUIET_WAIT, &mut locking).await {
            Ok(locked) => locked,
            Err(_) => {
                let message =
                    format!("waiting for {holder}. If it was suspended, bring it back with `fg`");
                self.waits.tell(Event::Notice { message });
                locking.await
            }
        };
        locked.map_err(|mut problem| {
            if problem.code == "lock-busy" {
                problem.message = format!("gave up waiting for {holder}");
            }
            problem
        })
    }
}

pub(crate) fn unless_conflict(committed: Result<(), StoreError>) -> Result<bool> {
    match committed {
        Ok(()) => Ok(true),
        Err(StoreError::Conflict { .. }) => Ok(false),
        Err(StoreError::Other(problem)) => Err(problem),
    }
}
