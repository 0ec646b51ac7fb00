//! Logs over any range of blocks, from an endpoint that answers only for short ones.
//!
//! Providers refuse a large query in their own words, with an HTTP error, or by never answering.
//! So the wording decides nothing: if the endpoint answers for one block of a window that it
//! refused, the window was too wide.

use std::ops::RangeInclusive;

use futures::{
    FutureExt, Stream, StreamExt,
    future::{BoxFuture, try_join_all},
    stream::{self, FuturesOrdered},
};

use super::{Evm, Log, LogFilter, Result};
use crate::ChainError;

/// After this many answered windows in a row a scan tries wider ones again, since what was refused
/// may have been one busy stretch.
const WIDEN_AFTER: u32 = 32;

type Blocks = RangeInclusive<u64>;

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
    pub blocks: Blocks,
    /// Their logs in the scan's order, each once even if several filters match it.
    pub logs: Vec<Log>,
}

impl Evm {
    /// Scans `blocks` in adjoining windows, several at a time, and yields them in order. Memory
    /// does not grow with the range. Windows narrow until the endpoint answers, and the scan ends
    /// with an error at the first block that it refuses even alone.
    pub fn scan(
        &self,
        filters: Vec<LogFilter>,
        blocks: Blocks,
        order: Order,
    ) -> impl Stream<Item = Result<Window>> + Send + use<> {
        let widest = self.network().log_range().max(1);
        let scan = Scan {
            query: Query { evm: self.clone(), filters, order },
            unasked: Some(blocks.clone()).filter(|blocks| !blocks.is_empty()),
            all: blocks,
            asked: FuturesOrdered::new(),
            width: widest,
            widest,
            answered: 0,
            is_narrowing: false,
        };
        stream::try_unfold(scan, |mut scan| async move {
            Ok(scan.next().await?.map(|window| (window, scan)))
        })
    }
}

#[derive(Clone)]
struct Query {
    evm: Evm,
    filters: Vec<LogFilter>,
    order: Order,
}

impl Query {
    async fn window(self, blocks: Blocks) -> Result<Window> {
        let reads: Vec<_> =
            self.filters.iter().map(|filter| self.evm.logs(filter, blocks.clone())).collect();
        let mut logs = try_join_all(reads).await?.concat();
        logs.retain(|log| blocks.contains(&log.block_number));
        logs.sort_by_key(|log| (log.block_number, log.log_index));
        logs.dedup();
        if self.order == Order::NewestFirst {
            logs.reverse();
        }
        Ok(Window { blocks, logs })
    }
}

struct Scan {
    query: Query,
    all: Blocks,
    unasked: Option<Blocks>,
    asked: FuturesOrdered<BoxFuture<'static, (Blocks, Result<Window>)>>,
    /// The most blocks to ask for at once.
    width: u64,
    /// The limit in the settings, or a lower one that the endpoint has named.
    widest: u64,
    /// The windows answered since the width last changed.
    answered: u32,
    /// Whether no window of this width has been answered yet. Until one is, one is asked at a time.
    is_narrowing: bool,
}

impl Scan {
    async fn next(&mut self) -> Result<Option<Window>> {
        loop {
            self.ask();
            match self.asked.next().await {
                None => return Ok(None),
                Some((_, Ok(window))) => {
                    self.count_answer();
                    return Ok(Some(window));
                }
                Some((refused, Err(error))) => self.narrow(refused, error).await?,
            }
        }
    }

    fn ask(&mut self) {
        let at_once = if self.is_narrowing { 1 } else { self.query.evm.network().concurrency() };
        while self.asked.len() < at_once
            && let Some(unasked) = self.unasked.take()
        {
            let (blocks, rest) = cut(unasked, self.width, self.query.order);
            let window = self.query.clone().window(blocks.clone());
            self.asked.push_back(window.map(|window| (blocks, window)).boxed());
            self.unasked = rest;
        }
    }

    fn count_answer(&mut self) {
        self.is_narrowing = false;
        self.answered += 1;
        if self.answered == WIDEN_AFTER {
            (self.width, self.answered) = (self.width.saturating_mul(2).min(self.widest), 0);
        }
    }

    /// Starts again from a refused window with narrower ones, unless its width is not the trouble.
    async fn narrow(&mut self, refused: Blocks, error: ChainError) -> Result<()> {
        let (order, width) = (self.query.order, refused.end() - refused.start() + 1);
        if width == 1 || matches!(error, ChainError::Behind { .. } | ChainError::Other(_)) {
            return Err(error);
        }
        self.asked = FuturesOrdered::new();
        self.unasked = Some(match order {
            Order::OldestFirst => *refused.start()..=*self.all.end(),
            Order::NewestFirst => *self.all.start()..=*refused.end(),
        });
        self.width = match error {
            ChainError::LogLimit { max_blocks: Some(most), .. } if (1..width).contains(&most) => {
                self.widest = most;
                most
            }
            _ => {
                if !self.is_narrowing {
                    self.query.clone().window(cut(refused, 1, order).0).await?;
                }
                // Each further time-out would be another long wait.
                width.div_ceil(if error.is_timeout() { 8 } else { 2 })
            }
        };
        (self.is_narrowing, self.answered) = (true, 0);
        Ok(())
    }
}

/// At most `width` blocks from one end of a range, and the rest.
fn cut(blocks: Blocks, width: u64, order: Order) -> (Blocks, Option<Blocks>) {
    let (first, last) = blocks.into_inner();
    match order {
        _ if last - first < width => (first..=last, None),
        Order::OldestFirst => (first..=first + width - 1, Some(first + width..=last)),
        Order::NewestFirst => (last - width + 1..=last, Some(first..=last - width)),
    }
}
