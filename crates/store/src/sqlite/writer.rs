//! Group commit: batches that arrive while one transaction syncs share the next.

use std::{iter, sync::Arc, sync::mpsc, thread};

use avalanche_ai_evidence::Entry;
use avalanche_ai_types::{Problem, Result};
use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::oneshot;

use super::{
    Failure, documents,
    mark::Mark,
    pool::Pool,
    records::{Appender, Known},
};
use crate::{Batch, StoreError};

/// Bounds how long the first batch of a group, and other processes, wait.
const MAX_GROUP: usize = 256;

type Outcome = Result<Vec<Entry>, StoreError>;
type Job = (Batch, oneshot::Sender<Outcome>);

/// The handle of the thread that writes. The thread ends when this is dropped.
pub(super) struct Writer(mpsc::Sender<Job>);

impl Writer {
    pub(super) fn start(pool: Arc<Pool>, mark: Mark) -> Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let thread = thread::Builder::new().name("store-writer".into());
        thread.spawn(move || serve(&pool, mark, &queue)).map_err(Problem::internal)?;
        Ok(Self(jobs))
    }

    pub(super) async fn commit(&self, batch: Batch) -> Outcome {
        let (reply, outcome) = oneshot::channel();
        self.0.send((batch, reply)).map_err(Problem::internal)?;
        outcome.await.map_err(Problem::internal)?
    }
}

fn serve(pool: &Pool, mut mark: Mark, queue: &mpsc::Receiver<Job>) {
    let mut known = Known::default();
    while let Ok((first, reply)) = queue.recv() {
        let mut replies = vec![reply];
        // Lazy, so that batches which arrive while the earlier ones are written still join.
        let others = queue.try_iter().take(MAX_GROUP - 1).map(|(batch, reply)| {
            replies.push(reply);
            batch
        });
        let outcomes = pool
            .with_writers(|db| commit_group(db, &mut known, iter::once(first).chain(others)))
            .inspect_err(|_| known = Known::default())
            .unwrap_or_else(|problem| vec![Err(problem.into()); replies.len()]);
        if let Some(last) = outcomes.iter().flatten().flatten().next_back() {
            // The group is durable whatever becomes of the mark, which is allowed to lag.
            let _ = mark.set(last.header.index + 1);
        }
        for (reply, outcome) in replies.into_iter().zip(outcomes) {
            // A caller that stopped waiting needs no answer.
            let _ = reply.send(outcome);
        }
    }
}

/// A conflict is found before its batch writes anything, and so leaves the rest of the group alone.
fn commit_group(
    db: &mut Connection,
    known: &mut Known,
    batches: impl Iterator<Item = Batch>,
) -> Result<Vec<Outcome>, Failure> {
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let mut appender = Appender::new(&transaction, known)?;
    let mut outcomes = Vec::new();
    for Batch { records, writes } in batches {
        if let Some(conflict) = documents::first_conflict(&transaction, &writes)? {
            outcomes.push(Err(conflict));
            continue;
        }
        writes.into_iter().try_for_each(|write| documents::apply(&transaction, write))?;
        let entries = records.into_iter().map(|draft| appender.append(draft));
        outcomes.push(Ok(entries.collect::<Result<_, _>>()?));
    }
    drop(appender);
    transaction.commit()?;
    Ok(outcomes)
}
