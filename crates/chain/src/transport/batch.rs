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
        let ticket = self.enqueue(call);
        ticket.gather().await;
        ticket.answer().await
    }

    pub(crate) fn enqueue(&self, call: Call) -> Ticket {
        let mut open = lock(&self.open);
        if let Some(batch) = open.upgrade()
            && let Some(calls) = lock(&batch.calls).as_mut()
        {
            calls.push(call);
            return Ticket { batch: Arc::clone(&batch), index: calls.len() - 1 };
        }
        let calls = Arc::new(Mutex::new(Some(vec![call])));
        let (session, queued) = (Arc::clone(&self.session), Arc::clone(&calls));
        let answers = async move {
            let calls = lock(&queued).take().unwrap_or_default();
            session.send(&calls).await.into()
        };
        let batch = Arc::new(Batch { calls, answers: answers.boxed().shared() });
        *open = Arc::downgrade(&batch);
        Ticket { batch, index: 0 }
    }
}

/// One call's place in a batch.
#[derive(Clone)]
pub(crate) struct Ticket {
    batch: Arc<Batch>,
    index: usize,
}

impl Ticket {
    /// Lets other futures add their calls. It counts polls as turns, so it must not be [`Shared`].
    pub(crate) async fn gather(&self) {
        let size = || lock(&self.batch.calls).as_ref().map(Vec::len);
        let mut quiet = 0;
        while quiet < QUIET_TURNS {
            let before @ Some(_) = size() else { break };
            tokio::task::yield_now().await;
            quiet = if size() == before { quiet + 1 } else { 0 };
        }
    }

    /// Sends the batch if it has not left yet.
    pub(crate) async fn answer(self) -> Result<Answer, ChainError> {
        let answer = self.batch.answers.clone().await.get(self.index).cloned();
        answer.ok_or_else(|| Problem::internal("a batch lost a call").into())
    }
}
