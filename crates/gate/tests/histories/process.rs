//! One process of the product. Each use of the store or the node takes a seeded time, which decides
//! how processes interleave, and is a point at which the process may be killed.

use std::{ops::Range, sync::Arc, time::Duration};

use async_trait::async_trait;
use avalanche_ai_chain::{Embedded, RpcError};
use avalanche_ai_evidence::Entry;
use avalanche_ai_store::{Batch, Document, Lock, Query, Row, Store, StoreError};
use avalanche_ai_types::{Digest, Result, TaskId};
use fastrand::Rng;
use serde_json::Value;
use tokio::{runtime::Handle, sync::watch};

use crate::{
    node::SEND,
    product::Time,
    world::{Lane, World},
};

tokio::task_local! {
    static RUNNING: Arc<Process>;
}

/// Where a process was when it died.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Point {
    AtRead,
    BeforeCommit,
    AfterCommit,
    BeforeSend,
    AfterSend,
}

pub(crate) struct Process {
    pub lane: Lane,
    pub start: Duration,
    world: World,
    time: Time,
    seed: u64,
    is_fragile: bool,
    death: watch::Sender<Option<Point>>,
}

impl Process {
    /// One that `is_fragile` is likely to crash.
    pub(crate) fn new(world: World, time: Time, lane: Lane, seed: u64, is_fragile: bool) -> Self {
        Self {
            lane,
            start: world.now(),
            world,
            time,
            seed,
            is_fragile,
            death: watch::Sender::new(None),
        }
    }

    /// Runs `work` until it ends or the process dies, which drops it and so frees its locks.
    pub(crate) async fn run<T>(self: Arc<Self>, work: impl Future<Output = T>) -> Result<T, Point> {
        let mut death = self.death.subscribe();
        tokio::select! {
            biased;
            point = death.wait_for(Option::is_some) => Err(point.unwrap().unwrap()),
            done = RUNNING.scope(self.clone(), work) => Ok(done),
        }
    }

    pub(crate) fn kill(&self, point: Point) {
        self.death.send_modify(|death| *death = death.or(Some(point)));
    }

    /// Depends only on the time, so the order in which concurrent reads arrive changes nothing.
    fn luck(&self) -> Rng {
        Rng::with_seed(self.seed ^ u64::try_from(self.world.now().as_millis()).unwrap()).fork()
    }

    /// Lets time and other processes go on. It never returns in a process that has died.
    async fn reach(&self, point: Point) {
        let mut luck = self.luck();
        let pause = if luck.u8(..40) == 0 { luck.u64(..400) } else { 0 };
        // Most points are reads, and a crash at one is much like a crash at the next.
        let odds = if point == Point::AtRead { 200 } else { 8 };
        let is_fatal = self.is_fragile && luck.u8(..odds) == 0;
        self.world.wait(self.lane, Duration::from_millis(pause)).await;
        self.time.set(self.world.now());
        if is_fatal {
            self.kill(point);
        }
        if self.death.borrow().is_some() {
            std::future::pending::<()>().await;
        }
    }
}

/// The world's node, as whichever process is running reaches it.
pub(crate) struct ProcessNode;

#[async_trait]
impl Embedded for ProcessNode {
    async fn request(&self, method: &str, params: &Value) -> Result<Value, RpcError> {
        let process = RUNNING.get();
        process.reach(if method == SEND { Point::BeforeSend } else { Point::AtRead }).await;
        let reply = {
            let state = &mut *process.world.state();
            state.node.answer(&mut state.chain, state.now, process.luck(), (method, params))
        };
        if method == SEND {
            process.reach(Point::AfterSend).await;
        }
        reply
    }
}

/// The real store, as one process reaches it.
pub(crate) struct ProcessStore(pub Arc<Process>, pub Arc<dyn Store>);

impl ProcessStore {
    async fn reading(&self) -> &dyn Store {
        self.0.reach(Point::AtRead).await;
        &*self.1
    }
}

/// Paused time stands still for a blocking task, but not for the store's own thread of writes.
async fn commit(store: Arc<dyn Store>, batch: Batch) -> Result<Vec<Entry>, StoreError> {
    let commit = move || Handle::current().block_on(store.commit(batch));
    tokio::task::spawn_blocking(commit).await.unwrap()
}

#[async_trait]
impl Store for ProcessStore {
    async fn commit(&self, batch: Batch) -> Result<Vec<Entry>, StoreError> {
        self.0.reach(Point::BeforeCommit).await;
        let committed = commit(self.1.clone(), batch).await;
        self.0.reach(Point::AfterCommit).await;
        committed
    }

    async fn get(&self, collection: &'static str, key: &str) -> Result<Option<Document>> {
        self.reading().await.get(collection, key).await
    }

    async fn list(&self, query: Query) -> Result<Vec<Document>> {
        self.reading().await.list(query).await
    }

    async fn count(&self, collection: &'static str, tag: Option<&str>) -> Result<u64> {
        self.reading().await.count(collection, tag).await
    }

    async fn size(&self) -> Result<u64> {
        self.reading().await.size().await
    }

    async fn rows(&self, range: Range<u64>) -> Result<Vec<Row>> {
        self.reading().await.rows(range).await
    }

    async fn completed(&self, indexes: Vec<u64>) -> Result<Vec<Vec<Digest>>> {
        self.reading().await.completed(indexes).await
    }

    async fn task_entries(&self, task: TaskId) -> Result<Vec<Entry>> {
        self.reading().await.task_entries(task).await
    }

    async fn last_entry(&self, task: TaskId) -> Result<Option<Entry>> {
        self.reading().await.last_entry(task).await
    }

    async fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        self.reading().await.try_lock(name).await
    }
}
