//! The named locks of one process, and what it may no longer commit once it has lost them.

use std::collections::HashSet;

use avalanche_ai_types::{Digest, Problem, TaskId};
use tokio_postgres::{Client, types::Type};

use super::{Failure, column};
use crate::Batch;

#[derive(Default)]
pub(super) struct Locks {
    /// Held by the present session. PostgreSQL would grant it one of these a second time.
    held: HashSet<String>,
    /// Held by an earlier session, and not yet dropped by holders who do not know.
    lost: HashSet<String>,
    /// Tasks with a commit of unknown outcome, which their writers must not offer again.
    in_doubt: HashSet<TaskId>,
}

impl Locks {
    /// Notes that the session has ended. Its locks are not taken again: somebody else may have
    /// held them meanwhile, and changed what their holders have read.
    pub(super) fn lose_all(&mut self) {
        self.lost.extend(self.held.drain());
    }

    pub(super) fn doubt(&mut self, batch: &Batch) {
        self.in_doubt.extend(batch.records.iter().map(|draft| draft.task()));
    }

    /// Whether somebody in this process has the lock, or believes so.
    pub(super) fn is_taken(&self, name: &str) -> bool {
        self.held.contains(name) || self.lost.contains(name)
    }

    pub(super) fn note_taken(&mut self, name: &str) {
        // A task's new holder reads its records afresh.
        if let Ok(task) = name.parse() {
            self.in_doubt.remove(&task);
        }
        self.held.insert(name.to_owned());
    }

    /// Forgets a lock if it was lost, and says whether it was.
    pub(super) fn forget_lost(&mut self, name: &str) -> bool {
        self.lost.remove(name)
    }

    /// Forgets a lock, and says whether the session still has to give it back.
    pub(super) fn forget(&mut self, name: &str) -> bool {
        !self.forget_lost(name) && self.held.remove(name)
    }

    /// Why `batch` must not be committed, if it may rest on a lost lock or repeat a commit.
    pub(super) fn objection(&self, batch: &Batch) -> Option<Problem> {
        if batch.records.iter().any(|draft| self.in_doubt.contains(&draft.task())) {
            return Some(unknown_outcome("the connection was lost earlier"));
        }
        let guards = |name: &&String| match name.parse::<TaskId>() {
            Ok(task) => {
                batch.records.iter().any(|draft| draft.task() == task)
                    || batch.writes.iter().any(|write| write.key == **name)
            }
            Err(_) => true,
        };
        self.lost.iter().find(guards).map(|name| {
            let message = format!("the lock on {name} was lost with the connection to PostgreSQL");
            Problem::failed("lock-lost", message, GO_ON)
        })
    }
}

const GO_ON: &str = "Do not ask for the same again before you have looked at `avalanche-ai tasks \
    list`. `avalanche-ai tasks resume ID` goes on from what was committed.";

pub(super) fn unknown_outcome(cause: &str) -> Problem {
    let message = format!("it is not known whether a commit was stored: {cause}");
    Problem::failed("commit-unknown", message, GO_ON)
}

pub(super) async fn try_take(db: &Client, name: &str) -> Result<bool, Failure> {
    let sql = "SELECT pg_try_advisory_lock($1)";
    Ok(db.query_typed_one(sql, &[(&key(name), Type::INT8)]).await?.try_get(0)?)
}

pub(super) async fn give_back(db: &Client, names: &[String]) -> Result<(), Failure> {
    let sql = "SELECT pg_advisory_unlock(key) FROM unnest($1) key";
    db.query_typed(sql, &[(&column(names, |name| key(name)), Type::INT8_ARRAY)]).await?;
    Ok(())
}

fn key(name: &str) -> i64 {
    let [a, b, c, d, e, f, g, h, ..] = Digest::of(&[name.as_bytes()]).0;
    i64::from_be_bytes([a, b, c, d, e, f, g, h])
}
