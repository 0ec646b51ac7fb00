//! A log scan within a budget, which says how far it got.

use std::{
    ops::{ControlFlow, RangeInclusive},
    pin::pin,
    time::{Duration, Instant},
};

use avalanche_ai_chain::{Evm, Log, LogFilter, Order};
use avalanche_ai_gate::{Context, Output};
use avalanche_ai_types::{Fact, Problem, Result};
use futures::StreamExt;
use serde_json::json;

/// On a public endpoint, about 4 million blocks.
const MAX_WINDOWS: u64 = 2000;
const MAX_TIME: Duration = Duration::from_secs(120);

/// The most windows that [`recent_logs`] reads, where an endpoint takes only narrow ones.
const MAX_RECENT_WINDOWS: usize = 24;

/// The blocks to scan.
pub(crate) struct Span {
    pub(crate) blocks: RangeInclusive<u64>,
    /// Whether they end where they do only because that was the latest block.
    pub(crate) is_open: bool,
}

impl From<RangeInclusive<u64>> for Span {
    fn from(blocks: RangeInclusive<u64>) -> Self {
        Self { blocks, is_open: false }
    }
}

/// Which of the blocks asked for a scan has seen.
#[derive(Clone, Debug)]
pub(crate) struct Coverage {
    pub(crate) seen: RangeInclusive<u64>,
    /// The rest, and why the scan stopped before it.
    unseen: Option<(RangeInclusive<u64>, String)>,
}

/// Shows `visit` each matching log in `order`. When it breaks, with its reason, it is still shown
/// the rest of that block, so that a later scan can go on from the next one.
///
/// A node may drop the pinned block while a long scan runs. An open span then grows to the block
/// that takes its place, so that the events and the state that is read next tell of the same
/// moment. The logs of those blocks come last, oldest first.
pub(crate) async fn scan(
    context: &Context,
    filters: Vec<LogFilter>,
    span: impl Into<Span>,
    order: Order,
    mut visit: impl FnMut(Log) -> ControlFlow<String> + Send,
) -> Result<Coverage> {
    let Span { blocks, is_open } = span.into();
    let last = *blocks.end();
    let mut coverage = within_budget(context, filters.clone(), blocks, order, &mut visit).await?;
    if is_open && *coverage.seen.end() == last {
        let since = (last + 1).max(*coverage.seen.start())..=context.evm().live_pin().await?;
        if !since.is_empty() {
            let more = within_budget(context, filters, since, Order::OldestFirst, visit).await?;
            coverage.seen = *coverage.seen.start()..=*more.seen.end();
            coverage.unseen = coverage.unseen.or(more.unseen);
        }
    }
    Ok(coverage)
}

/// The matching logs of the last [`log_range`](avalanche_ai_chain::Network::log_range) blocks, or
/// of as many as the endpoint readily gives, newest first, and the first block that they cover.
pub(crate) async fn recent_logs(evm: &Evm, filter: LogFilter) -> Result<(Vec<Log>, u64)> {
    let last = evm.pin().await?;
    let blocks = (last + 1).saturating_sub(evm.network().log_range())..=last;
    let mut windows =
        pin!(evm.scan(vec![filter], blocks, Order::NewestFirst).take(MAX_RECENT_WINDOWS));
    let (mut logs, mut first) = (Vec::new(), last + 1);
    while let Some(Ok(window)) = windows.next().await {
        logs.extend(window.logs);
        first = *window.blocks.start();
    }
    Ok((logs, first))
}

async fn within_budget(
    context: &Context,
    filters: Vec<LogFilter>,
    blocks: RangeInclusive<u64>,
    order: Order,
    mut visit: impl FnMut(Log) -> ControlFlow<String> + Send,
) -> Result<Coverage> {
    let (deadline, total) = (Instant::now() + MAX_TIME, length(&blocks));
    let mut windows = pin!(context.evm().scan(filters, blocks.clone(), order));
    let mut coverage = Coverage { seen: blocks.clone(), unseen: None };
    let (mut reached, mut count) = (None, 0);
    while let Some(window) = windows.next().await {
        let window = match (window, reached) {
            (Ok(window), _) => window,
            (Err(error), None) => return Err(error.into()),
            (Err(error), Some(edge)) => {
                return Ok(Coverage::up_to(blocks, edge, order, Problem::from(error).message));
            }
        };
        let mut stop = None;
        for log in window.logs {
            let block = log.block_number;
            if stop.as_ref().is_some_and(|(edge, _)| *edge != block) {
                break;
            }
            stop = visit(log).break_value().map(|why| (block, why)).or(stop);
        }
        let edge =
            *if order == Order::OldestFirst { window.blocks.end() } else { window.blocks.start() };
        count += 1;
        if stop.is_none() && (count >= MAX_WINDOWS || Instant::now() > deadline) {
            stop = Some((edge, "the scan used up its budget".to_owned()));
        }
        if let Some((edge, why)) = stop {
            coverage = Coverage::up_to(blocks, edge, order, why);
            break;
        }
        reached = Some(edge);
        let done = Coverage::up_to(blocks.clone(), edge, order, String::new());
        context.progress("blocks", length(&done.seen), total);
    }
    Ok(coverage)
}

fn length(blocks: &RangeInclusive<u64>) -> u64 {
    blocks.end().saturating_add(1).saturating_sub(*blocks.start())
}

impl Coverage {
    fn up_to(blocks: RangeInclusive<u64>, edge: u64, order: Order, why: String) -> Self {
        let (first, last) = blocks.into_inner();
        let (seen, rest) = match order {
            Order::OldestFirst => (first..=edge, (edge < last).then(|| edge + 1..=last)),
            Order::NewestFirst => (edge..=last, (edge > first).then(|| first..=edge - 1)),
        };
        Self { seen, unseen: rest.map(|rest| (rest, why)) }
    }

    /// Forgets the blocks that were not seen, once it is known that they hold nothing.
    pub(crate) fn needs_no_more(&mut self) {
        self.unseen = None;
    }

    /// Whether every block that was asked for was seen.
    pub(crate) fn is_whole(&self) -> bool {
        self.unseen.is_none()
    }

    /// `in blocks 10 to 20`, to end a sentence.
    pub(crate) fn in_words(&self) -> String {
        let only = if self.is_whole() { "" } else { " (only part of the range)" };
        match (self.seen.start(), self.seen.end()) {
            _ if self.seen.is_empty() => "in that time, in which no block was made".to_owned(),
            (first, last) if first == last => format!("in block {first}{only}"),
            (first, last) => format!("in blocks {first} to {last}{only}"),
        }
    }

    /// Adds what was scanned to an output, and how to go on with what was not.
    pub(crate) fn describe(&self, output: Output) -> Output {
        let ends = |subject, blocks: &RangeInclusive<u64>| {
            [
                Fact::new(subject, "from_block", blocks.start()),
                Fact::new(subject, "to_block", blocks.end()),
            ]
        };
        let range = |blocks: &RangeInclusive<u64>| json!({"from_block": blocks.start(), "to_block": blocks.end()});
        let seen = Some(&self.seen).filter(|seen| !seen.is_empty());
        let output = output
            .facts(seen.into_iter().flat_map(|seen| ends("scanned", seen)))
            .with("scanned", seen.map(range))
            .with("not_scanned", self.unseen.as_ref().map(|(rest, _)| range(rest)));
        let unseen = self.unseen.iter().flat_map(|(rest, _)| ends("not scanned", rest));
        output.facts(unseen).gaps(self.gap())
    }

    /// The blocks that were not seen, why, and how to go on with them.
    pub(crate) fn gap(&self) -> Option<String> {
        let (rest, why) = self.unseen.as_ref()?;
        let (first, last) = (rest.start(), rest.end());
        Some(format!(
            "blocks {first} to {last}, because {why}. Go on with from_block={first} to_block={last}."
        ))
    }
}
