//! One task's records, on their way to the ledger.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use avalanche_ai_evidence::{
    Draft, Entry,
    record::{ApprovalUsed, Decision, Receipt, Record, Status, TaskState},
};
use avalanche_ai_store::{Batch, StoreError, Write};
use avalanche_ai_types::{Problem, Result, TaskId, Timestamp};

use crate::database::{Database, unless_conflict};

/// Collects a task's records, and commits them together: a commit costs a disk flush, however
/// many records it holds. Clones share one journal.
#[derive(Clone)]
pub struct Journal(Arc<Shared>);

struct Shared {
    task: TaskId,
    db: Database,
    state: Mutex<State>,
    /// Held across a commit, so that records reach the ledger in the order in which they were noted.
    committing: tokio::sync::Mutex<()>,
    row: OnceLock<Box<Row>>,
}

/// Gives the write that lists the task under a status.
type Row = dyn Fn(Status) -> Result<Write> + Send + Sync;

struct State {
    durable: Vec<Entry>,
    noted: Vec<Draft>,
    writes: Vec<Write>,
    calls: u32,
}

impl Journal {
    /// The journal of a task whose records so far are `durable`.
    pub fn new(db: Database, task: TaskId, durable: Vec<Entry>) -> Result<Self> {
        let state = Mutex::new(State { durable, noted: Vec::new(), writes: Vec::new(), calls: 0 });
        let (committing, row) = Default::default();
        let journal = Self(Arc::new(Shared { task, db, state, committing, row }));
        let calls = journal.records::<Decision>()?.iter().map(|it| it.call).max();
        journal.state().calls = calls.unwrap_or(0);
        Ok(journal)
    }

    /// Adds `row` to every commit that sets the task's status, so that no crash can leave a listing
    /// at odds with the ledger. Only the first call counts.
    pub fn list_with(&self, row: impl Fn(Status) -> Result<Write> + Send + Sync + 'static) {
        self.0.row.get_or_init(|| Box::new(row));
    }

    /// Whose journal it is.
    pub fn task(&self) -> TaskId {
        self.0.task
    }

    /// Adds a record to the next commit, and returns its time.
    pub fn note(&self, record: &impl Record) -> Result<Timestamp> {
        let draft = Draft::new(self.0.task, record)?.at(self.0.db.now());
        let time = draft.time();
        self.state().noted.push(draft);
        Ok(time)
    }

    /// Adds an unconditional document write to the next commit.
    pub fn write(&self, write: Write) {
        self.state().writes.push(write);
    }

    /// Returns once everything noted so far is durable.
    pub async fn flush(&self) -> Result<()> {
        Ok(self.commit(Batch::default()).await?)
    }

    /// Commits everything noted so far and `extra`, all or nothing. After a failure, such as a
    /// conflict, what was noted stays for the next commit and `extra` is dropped.
    pub async fn commit(&self, extra: Batch) -> Result<(), StoreError> {
        // Spawned, so that a caller who is cancelled midway cannot leave records both durable and
        // still waiting.
        let journal = self.clone();
        let commit = tokio::spawn(async move { journal.commit_in_order(extra).await });
        commit.await.map_err(Problem::internal)?
    }

    /// As [`Self::commit`], and false if somebody else has changed one of the documents first.
    pub async fn try_commit(&self, extra: Batch) -> Result<bool> {
        unless_conflict(self.commit(extra).await)
    }

    async fn commit_in_order(&self, extra: Batch) -> Result<(), StoreError> {
        let _committing = self.0.committing.lock().await;
        let (mut records, mut writes) = {
            let state = self.state();
            (state.noted.clone(), state.writes.clone())
        };
        let taken = (records.len(), writes.len());
        let extra = self.0.db.stamped(extra);
        records.extend(extra.records);
        writes.extend(extra.writes);
        if let Some((row, status)) = self.0.row.get().zip(records.iter().rev().find_map(status)) {
            writes.push(row(status)?);
        }
        if records.is_empty() && writes.is_empty() {
            return Ok(());
        }
        let entries = self.0.db.store().commit(Batch { records, writes }).await?;
        let mut state = self.state();
        state.noted.drain(..taken.0);
        state.writes.drain(..taken.1);
        // A commit can also carry records of registers, which belong to no task.
        state.durable.extend(entries.into_iter().filter(|it| it.header.task == self.0.task));
        Ok(())
    }

    /// The task's records of one kind, in order, durable or not.
    pub fn records<R: Record>(&self) -> Result<Vec<R>> {
        let state = self.state();
        let durable = state.durable.iter().filter_map(|entry| entry.body::<R>().transpose());
        let mut records = durable.collect::<Result<Vec<R>, _>>()?;
        records.extend(state.noted.iter().filter_map(Draft::body::<R>));
        Ok(records)
    }

    /// When the task began, once it has a durable record.
    pub fn started(&self) -> Option<Timestamp> {
        self.state().durable.first().map(|entry| entry.header.time)
    }

    /// The task's durable records.
    pub fn entries(&self) -> Vec<Entry> {
        self.state().durable.clone()
    }

    /// As [`Self::records`], once any commit that a cancelled caller left under way has ended.
    pub async fn settled_records<R: Record>(&self) -> Result<Vec<R>> {
        tokio::task::yield_now().await;
        let _committing = self.0.committing.lock().await;
        self.records()
    }

    /// Makes sure that no later call gets `number`.
    pub fn count_call(&self, number: u32) {
        let mut state = self.state();
        state.calls = state.calls.max(number);
    }

    /// Takes the number of the task's next call.
    pub fn next_call(&self) -> u32 {
        let mut state = self.state();
        state.calls = state.calls.saturating_add(1);
        state.calls
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The status in which a record leaves its task, if it sets one.
fn status(record: &Draft) -> Option<Status> {
    match record.kind() {
        Receipt::KIND => record.body().map(|it: Receipt| it.status),
        TaskState::KIND => record.body().map(|it: TaskState| it.status),
        ApprovalUsed::KIND => Some(Status::Running),
        _ => None,
    }
}
