//! The events of one stretch of work on a task, kept so that a dropped stream can resume.

use std::{collections::VecDeque, sync::Arc};

use avalanche_ai_runtime::{CancellationToken, Event};
use avalanche_ai_types::{Result, random_bytes};
use tokio::sync::watch;

/// The most bytes of events that a feed keeps. Past it, the oldest go.
const MAX_FEED_BYTES: usize = 256 << 10;

pub(super) struct Feed {
    /// Starts each event's id, so that an id from another server or stretch is not mistaken.
    epoch: u32,
    kept: watch::Sender<Kept>,
    /// Cancels the task.
    pub(super) cancel: CancellationToken,
}

#[derive(Default)]
struct Kept {
    events: VecDeque<Arc<str>>,
    /// The number of the first of `events`.
    first: usize,
    bytes: usize,
    closed: bool,
}

impl Feed {
    pub(super) fn new() -> Result<Self> {
        let epoch = u32::from_le_bytes(random_bytes()?);
        Ok(Self { epoch, kept: watch::Sender::default(), cancel: CancellationToken::new() })
    }

    pub(super) fn push(&self, event: &Event) {
        let Ok(json) = serde_json::to_string(event) else { return };
        self.kept.send_modify(|kept| {
            while kept.bytes + json.len() > MAX_FEED_BYTES
                && let Some(oldest) = kept.events.pop_front()
            {
                kept.bytes -= oldest.len();
                kept.first += 1;
            }
            kept.bytes += json.len();
            kept.events.push_back(json.into());
        });
    }

    pub(super) fn close(&self) {
        self.kept.send_modify(|kept| kept.closed = true);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.kept.borrow().events.is_empty()
    }

    pub(super) async fn closed(&self) {
        let _ = self.kept.subscribe().wait_for(|kept| kept.closed).await;
    }

    /// The id and JSON of the event after the one with the id `last`. None once there is no more.
    pub(super) async fn after(&self, last: &str) -> Option<(String, Arc<str>)> {
        let own = last.split_once('-').filter(|(epoch, _)| epoch.parse() == Ok(self.epoch));
        let last = own.and_then(|(_, number)| number.parse::<usize>().ok());
        let wanted = last.map_or(0, |number| number.saturating_add(1));
        let mut changes = self.kept.subscribe();
        let is_ready = |kept: &Kept| kept.closed || wanted < kept.first + kept.events.len();
        let kept = changes.wait_for(is_ready).await.ok()?;
        let number = wanted.max(kept.first);
        let event = kept.events.get(number - kept.first)?;
        Some((format!("{}-{number}", self.epoch), event.clone()))
    }
}
