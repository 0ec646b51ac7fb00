//! The block at which a view reads state.
//!
//! A node that is no archive keeps the state of its last few blocks only, which since Helicon can
//! be a matter of seconds. A view stays at one block for as long as the node has it, and then moves
//! on to the latest.

use std::sync::{Arc, Mutex, OnceLock};

use alloy_primitives::U64;
use avalanche_ai_types::{Address, PinnedRead};
use futures::future::{BoxFuture, FutureExt, Shared, join_all};
use serde_json::json;
use tokio::{sync::Semaphore, task::unconstrained};

use super::{Block, Evm, Replayed, Result, host, replay::number, trace};
use crate::{
    ChainError, MAX_TRACED_READS, Method, Trace,
    transport::{Call, Expect, Session, Ticket, lock, parse},
};

/// How often one read follows the node to a later block before it gives up.
const MAX_MOVES: usize = 5;

/// The most values of dropped blocks that are read again to see whether they still hold.
const MAX_COMPARED: usize = 40;

const READS_OF_STATE: [Method; 5] = [
    Method::GetBalance,
    Method::GetTransactionCount,
    Method::GetCode,
    Method::GetStorageAt,
    Method::Call,
];

/// What the clones of a view share.
pub(super) struct Pin {
    first: OnceLock<Head>,
    /// The blocks that it has moved on to, in order.
    later: Mutex<Vec<Arc<Block>>>,
    /// Held while it moves, so that reads that fail together move it once.
    moving: tokio::sync::Mutex<()>,
    /// A read names its block only when it is about to be sent. In a long queue, the block would be
    /// gone by its turn.
    turns: Semaphore,
}

/// A request for the latest block.
struct Head {
    ticket: Ticket,
    block: Shared<BoxFuture<'static, Result<Arc<Block>>>>,
}

/// Values that a view read before its pin moved, and that are not known to hold at the new block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Drift {
    /// The oldest block that one is from.
    pub from: u64,
    /// The block that the view is at.
    pub to: u64,
    /// Whether one is known to have changed. Otherwise they could not be compared.
    pub changed: bool,
}

impl Pin {
    pub(super) fn new(reads_at_once: usize) -> Self {
        let (first, later, moving) = Default::default();
        Self { first, later, moving, turns: Semaphore::new(reads_at_once) }
    }

    /// The blocks that it has been at, in order.
    fn blocks(&self) -> Vec<u64> {
        let first = self.first.get().and_then(|head| head.block.peek()?.as_ref().ok());
        first.into_iter().chain(&*lock(&self.later)).map(|block| block.number).collect()
    }
}

impl Head {
    async fn block(&self) -> Result<Arc<Block>> {
        self.ticket.gather().await;
        self.block.clone().await
    }
}

impl Evm {
    /// The block at which state is read, if that is settled yet. Does no I/O.
    pub fn pinned_block(&self) -> Option<u64> {
        self.at.or_else(|| self.pin.blocks().pop())
    }

    /// The number of the block at which state is read.
    pub async fn pin(&self) -> Result<u64> {
        match self.at {
            Some(block) => Ok(block),
            None => Ok(self.head().await?.number),
        }
    }

    /// The block that was the latest when the view last asked, also after [`Evm::at`].
    pub async fn head(&self) -> Result<Arc<Block>> {
        let later = lock(&self.pin.later).last().cloned();
        match later {
            Some(block) => Ok(block),
            None => self.pin.first.get_or_init(|| self.ask_for_head()).block().await,
        }
    }

    /// As [`Evm::pin`], after making sure that the node still has the state of that block.
    pub async fn live_pin(&self) -> Result<u64> {
        self.at_pin(|block| self.touch_state(block)).await?;
        self.pin().await
    }

    /// Makes a read that names the pinned block, and again at a later block if the node has
    /// dropped that one. A block that was chosen with [`Evm::at`] is never left.
    pub async fn at_pin<T, Read>(&self, read: impl Fn(u64) -> Read) -> Result<T>
    where
        Read: Future<Output = Result<T>>,
    {
        if let Some(block) = self.at {
            return read(block).await;
        }
        self.head().await?;
        // Yielding to the scheduler here would split the batch that is being gathered.
        let _turn = unconstrained(self.pin.turns.acquire()).await;
        for _ in 0..MAX_MOVES {
            let block = self.pin().await?;
            let outcome = read(block).await;
            let is_dropped = match &outcome {
                Err(ChainError::Pruned { .. }) => true,
                // A provider may say so in words of its own, or with an HTTP error.
                Err(error) if error.is_refusal() => self.touch_state(block).await.is_err(),
                _ => false,
            };
            if !is_dropped || !self.move_past(block).await? {
                return outcome;
            }
        }
        read(self.pin().await?).await
    }

    /// Whether what the view has read may be a mix of several blocks' states. A value that is the
    /// same now as before the pin moved is taken to have held in between.
    pub async fn drift(&self) -> Option<Drift> {
        let mut dropped = self.pin.blocks();
        let to = dropped.pop().filter(|_| !dropped.is_empty())?;
        let reads = self.batcher.session.trace.observed().reads;
        if reads.len() >= MAX_TRACED_READS {
            return Some(Drift { from: *dropped.first()?, to, changed: false });
        }
        let old: Vec<(u64, PinnedRead)> = (reads.into_iter())
            .filter(|read| read.chain_id == self.network().chain_id())
            .filter(|read| READS_OF_STATE.iter().any(|method| method.name() == read.method))
            .filter_map(|read| Some((number(read.params.as_array()?.last()?)?, read)))
            .filter(|(block, _)| dropped.contains(block))
            .collect();
        let from = old.iter().map(|(block, _)| *block).min()?;
        if old.len() > MAX_COMPARED {
            return Some(Drift { from, to, changed: false });
        }
        let now = Self::new(Arc::clone(self.network()), Trace::default());
        let again: Vec<_> = old.iter().map(|(_, read)| now.replay_at_pin(read)).collect();
        let again = join_all(again).await;
        let changed = again.contains(&Replayed::Differs);
        again.iter().any(|it| *it != Replayed::Agrees).then_some(Drift { from, to, changed })
    }

    /// The cheapest read that needs the state of `block`.
    async fn touch_state(&self, block: u64) -> Result<U64> {
        self.request(Method::GetTransactionCount, json!([Address::ZERO, U64::from(block)])).await
    }

    /// Moves the pin to the latest block. False if the node has none after `dropped`.
    async fn move_past(&self, dropped: u64) -> Result<bool> {
        let _moving = unconstrained(self.pin.moving.lock()).await;
        if self.pin().await? > dropped {
            return Ok(true);
        }
        let latest = self.ask_for_head().block().await?;
        let is_later = latest.number > dropped;
        lock(&self.pin.later).extend(is_later.then_some(latest));
        Ok(is_later)
    }

    fn ask_for_head(&self) -> Head {
        let (method, params) = (Method::GetBlockByNumber, json!(["latest", false]));
        let ticket = self.batcher.enqueue(Call { method, params, expect: Expect::Present });
        let block = latest(Arc::clone(&self.batcher.session), ticket.clone()).boxed().shared();
        Head { ticket, block }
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
