//! Keeping a view at one block.
//!
//! A node that is no archive keeps the state of its last few blocks only, which since Helicon can
//! be a matter of seconds. A view stays at one block for as long as the node has it, and then moves
//! on to the latest.

use std::sync::Arc;

use alloy_primitives::U64;
use avalanche_ai_types::{Address, PinnedRead};
use futures::future::join_all;
use serde_json::json;
use tokio::task::unconstrained;

use super::{Block, Evm, Replayed, Result, pin::Head, replay::number};
use crate::{ChainError, MAX_TRACED_READS, Method, Trace, transport::lock};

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
            None => self.pin.first.get_or_init(|| Head::ask(&self.batcher)).block().await,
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
        let latest = Head::ask(&self.batcher).block().await?;
        let is_later = latest.number > dropped;
        lock(&self.pin.later).extend(is_later.then_some(latest));
        Ok(is_later)
    }
}
