//! The blocks at which a view has read state.

use std::sync::{Arc, Mutex, OnceLock};

use alloy_primitives::U64;
use futures::future::{BoxFuture, FutureExt, Shared};
use serde_json::json;
use tokio::sync::Semaphore;

use super::{
    Block,
    tracing::{host, trace},
};
use crate::{
    ChainError, Method,
    transport::{Batcher, Call, Expect, Session, Ticket, lock, parse},
};

type Result<T> = std::result::Result<T, ChainError>;

/// What the clones of a view share.
pub(super) struct Pin {
    pub(super) first: OnceLock<Head>,
    /// The blocks that it has moved on to, in order.
    pub(super) later: Mutex<Vec<Arc<Block>>>,
    /// Held while it moves, so that reads that fail together move it once.
    pub(super) moving: tokio::sync::Mutex<()>,
    /// A read names its block only when it is about to be sent. In a long queue, the block would be
    /// gone by its turn.
    pub(super) turns: Semaphore,
}

/// A request for the latest block.
pub(super) struct Head {
    ticket: Ticket,
    block: Shared<BoxFuture<'static, Result<Arc<Block>>>>,
}

impl Pin {
    pub(super) fn new(reads_at_once: usize) -> Self {
        let (first, later, moving) = Default::default();
        Self { first, later, moving, turns: Semaphore::new(reads_at_once) }
    }

    /// The blocks that it has been at, in order.
    pub(super) fn blocks(&self) -> Vec<u64> {
        let first = self.first.get().and_then(|head| head.block.peek()?.as_ref().ok());
        first.into_iter().chain(&*lock(&self.later)).map(|block| block.number).collect()
    }
}

impl Head {
    /// Adds the request to the batch that is being gathered.
    pub(super) fn ask(batcher: &Arc<Batcher>) -> Self {
        let (method, params) = (Method::GetBlockByNumber, json!(["latest", false]));
        let ticket = batcher.enqueue(Call { method, params, expect: Expect::Present });
        let block = latest(Arc::clone(&batcher.session), ticket.clone()).boxed().shared();
        Self { ticket, block }
    }

    pub(super) async fn block(&self) -> Result<Arc<Block>> {
        self.ticket.gather().await;
        self.block.clone().await
    }
}

async fn latest(session: Arc<Session>, ticket: Ticket) -> Result<Arc<Block>> {
    let method = Method::GetBlockByNumber;
    let answer = ticket.answer().await?;
    let endpoint = host(&session, &answer);
    let head: Block = parse(endpoint, method.name(), &answer.reply?)?;
    // Facts hold the number as a JSON number, which is exact only so far.
    if head.number > 1 << 53 {
        return Err(ChainError::malformed(endpoint, "its latest block's number is absurd"));
    }
    trace(&session, endpoint, method, json!([U64::from(head.number), false]), Ok(&head));
    Ok(Arc::new(head))
}
