//! Reads that are awaited together go out together, with no timer and no background task.

use std::sync::{Arc, Mutex, Weak};

use avalanche_ai_types::Problem;
use futures::future::{BoxFuture, FutureExt, Shared};

use super::{Answer, Call, Session, lock};
use crate::ChainError;

/// How many turns of the scheduler must add no call before a batch leaves. Futures that one reply
/// wakes reach their next read a turn or two apart.
const QUIET_TURNS: u32 = 3;

pub(crate) struct Batcher {
    pub(crate) session: Arc<Session>,
    open: Mutex<Weak<Batch>>,
}

struct Batch {
    /// None once the batch has left.
    calls: Arc<Mutex<Option<Vec<Call>>>>,
    /// Any caller can drive this, so one that is dropped strands no other.
    answers: Shared<BoxFuture<'static, Arc<[Answer]>>>,
}

impl Batcher {
    pub(crate) fn new(session: Session) -> Self {
        Self { session: Arc::new(session), open: Mutex::default() }
    }

    pub(crate) async fn ask(&self, call: Call) -> Result<Answer, ChainError> {
        let (batch, index) = self.enqueue(call);
        let (mut size, mut quiet) = (index + 1, 0);
        while quiet < QUIET_TURNS {
            tokio::task::yield_now().await;
            let Some(now) = lock(&batch.calls).as_ref().map(Vec::len) else { break };
            quiet = if now == size { quiet + 1 } else { 0 };
            size = now;
        }
        let answers = batch.answers.clone().await;
        answers.get(index).cloned().ok_or_else(|| Problem::internal("a batch lost a call").into())
    }

    fn enqueue(&self, call: Call) -> (Arc<Batch>, usize) {
        let mut open = lock(&self.open);
        if let Some(batch) = open.upgrade()
            && let Some(calls) = lock(&batch.calls).as_mut()
        {
            calls.push(call);
            return (Arc::clone(&batch), calls.len() - 1);
        }
        let calls = Arc::new(Mutex::new(Some(vec![call])));
        let (session, queued) = (Arc::clone(&self.session), Arc::clone(&calls));
        let answers = async move {
            let calls = lock(&queued).take().unwrap_or_default();
            session.send(&calls).await.into()
        };
        let batch = Arc::new(Batch { calls, answers: answers.boxed().shared() });
        *open = Arc::downgrade(&batch);
        (batch, 0)
    }
}
