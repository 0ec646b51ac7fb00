//! Logs over any range of blocks, from an endpoint that answers only for short ones.

use std::{
    ops::RangeInclusive,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use futures::{Stream, StreamExt, future::try_join_all, stream};

use super::{Evm, Log, LogFilter, Result};
use crate::ChainError;

/// Which end of a range a scan starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// From the first block up.
    OldestFirst,
    /// From the last block down.
    NewestFirst,
}

/// Every matching log of some blocks.
#[derive(Debug)]
pub struct Window {
    /// The blocks.
    pub blocks: RangeInclusive<u64>,
    /// Their logs in the scan's order, each once even if several filters match it.
    pub logs: Vec<Log>,
}

impl Evm {
    /// Scans `blocks` in adjoining windows, several at a time, and yields them in order. Memory
    /// does not grow with the range. A window that the endpoint refuses is split, and later ones
    /// start as narrow.
    pub fn scan(
        &self,
        filters: Vec<LogFilter>,
        blocks: RangeInclusive<u64>,
        order: Order,
    ) -> impl Stream<Item = Result<Window>> + Send + use<> {
        let width = AtomicU64::new(self.network().log_range().max(1));
        let scan = Arc::new(Scan { evm: self.clone(), filters, order, width });
        let cutter = Arc::clone(&scan);
        let mut left = Some(blocks).filter(|blocks| !blocks.is_empty());
        let windows = std::iter::from_fn(move || {
            let (window, rest) = cut(left.take()?, cutter.width.load(Ordering::Relaxed), order);
            left = rest;
            Some(window)
        });
        let reads = stream::iter(windows).map(move |blocks| Arc::clone(&scan).window(blocks));
        reads.buffered(self.network().concurrency().max(1))
    }
}

struct Scan {
    evm: Evm,
    filters: Vec<LogFilter>,
    order: Order,
    /// The most blocks to ask for at once.
    width: AtomicU64,
}

impl Scan {
    async fn window(self: Arc<Self>, blocks: RangeInclusive<u64>) -> Result<Window> {
        let reads: Vec<_> = self.filters.iter().map(|it| self.read(it, blocks.clone())).collect();
        let mut logs = try_join_all(reads).await?.concat();
        logs.retain(|log| blocks.contains(&log.block_number));
        logs.sort_by_key(|log| (log.block_number, log.log_index));
        logs.dedup();
        if self.order == Order::NewestFirst {
            logs.reverse();
        }
        Ok(Window { blocks, logs })
    }

    async fn read(&self, filter: &LogFilter, blocks: RangeInclusive<u64>) -> Result<Vec<Log>> {
        let (mut logs, mut left) = (Vec::new(), Some(blocks));
        while let Some(blocks) = left.clone() {
            let (part, rest) = cut(blocks, self.width.load(Ordering::Relaxed), Order::OldestFirst);
            let asked = part.end() - part.start() + 1;
            match self.evm.logs(filter, part).await {
                Ok(found) => {
                    logs.extend(found);
                    left = rest;
                }
                Err(ChainError::LogLimit { max_blocks, .. }) if asked > 1 => {
                    let narrower =
                        max_blocks.filter(|it| (1..asked).contains(it)).unwrap_or(asked / 2);
                    self.width.fetch_min(narrower, Ordering::Relaxed);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(logs)
    }
}

/// At most `width` blocks from one end of a range, and the rest.
fn cut(
    blocks: RangeInclusive<u64>,
    width: u64,
    order: Order,
) -> (RangeInclusive<u64>, Option<RangeInclusive<u64>>) {
    let (first, last) = blocks.into_inner();
    match order {
        _ if last - first < width => (first..=last, None),
        Order::OldestFirst => (first..=first + width - 1, Some(first + width..=last)),
        Order::NewestFirst => (last - width + 1..=last, Some(first..=last - width)),
    }
}
