//! Lists of records that belong to no task.
//!
//! A document can be edited or deleted without a trace, and a record cannot. So what guards money,
//! such as the address book and the spending that caps count, is also kept in a register.

use std::marker::PhantomData;

use avalanche_ai_evidence::{Draft, record::Record};
use avalanche_ai_types::{Digest, Result, TaskId};

use crate::Store;

/// An append-only list of records of one kind, found by its name.
pub struct Register<R> {
    /// Its records carry this in place of a task's id, so the index by task finds them.
    id: TaskId,
    kind: PhantomData<fn() -> R>,
}

impl<R: Record> Register<R> {
    /// The register of `R` that is called `name`. No I/O.
    pub fn named(name: impl ToString) -> Self {
        let digest = Digest::of(&[R::KIND.as_bytes(), b"\n", name.to_string().as_bytes()]);
        Self { id: TaskId::from_digest(digest), kind: PhantomData }
    }

    /// What to commit in order to append `record`.
    pub fn draft(&self, record: &R) -> Result<Draft> {
        Draft::new(self.id, record)
    }

    /// Its records in order, checked, each with its index in the ledger.
    pub async fn all(&self, store: &dyn Store) -> Result<Vec<(u64, R)>> {
        let entries = store.task_entries(self.id).await?;
        store.check_entries(&entries).await?;
        let mut records = Vec::new();
        for entry in entries {
            records.extend(entry.body()?.map(|record| (entry.header.index, record)));
        }
        Ok(records)
    }

    /// Its last record, checked. The cost does not grow with the register.
    pub async fn last(&self, store: &dyn Store) -> Result<Option<R>> {
        let Some(entry) = store.last_entry(self.id).await? else { return Ok(None) };
        store.check_entries(std::slice::from_ref(&entry)).await?;
        entry.body()
    }
}
