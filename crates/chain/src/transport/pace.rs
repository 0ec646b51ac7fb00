//! When the next post to a host may start.

use std::{collections::VecDeque, iter, sync::Mutex, time::Duration};

use tokio::time::{Instant, sleep, sleep_until};

use super::{BACKOFF, lock};

const SECOND: Duration = Duration::from_secs(1);

/// A limit on the calls in any one second, and the pauses that the host asks for. Providers count
/// each call of a batch, so this does too. Every view of a network shares it.
pub(crate) struct Pace {
    calls_per_second: Option<usize>,
    /// When each recent or waiting call starts, earliest first.
    starts: Mutex<VecDeque<Instant>>,
    paused_until: Mutex<Instant>,
}

impl Pace {
    pub(crate) fn new(calls_per_second: Option<usize>) -> Self {
        Self { calls_per_second, starts: Mutex::default(), paused_until: Instant::now().into() }
    }

    /// The most calls that may start together.
    pub(super) fn burst(&self) -> usize {
        self.calls_per_second.unwrap_or(usize::MAX)
    }

    /// Waits until a post of `calls` may start, or gives the rest of a pause that is too long to
    /// wait for.
    pub(super) async fn turn(&self, calls: usize) -> Result<(), Duration> {
        loop {
            match self.rest_of_pause() {
                pause if pause > BACKOFF.patience => return Err(pause),
                Duration::ZERO => {}
                pause => sleep(pause).await,
            }
            let now = Instant::now();
            let start = self.reserve(calls, now);
            if start > now {
                sleep_until(start).await;
            }
            // Posts that a new pause holds back take new turns, or they would all start at its end.
            if self.rest_of_pause().is_zero() {
                return Ok(());
            }
        }
    }

    /// Holds back every request for `pause`, or for an hour if that is less.
    pub(super) fn pause(&self, pause: Duration) {
        let mut until = lock(&self.paused_until);
        *until = (*until).max(Instant::now() + pause.min(Duration::from_secs(3600)));
    }

    fn rest_of_pause(&self) -> Duration {
        lock(&self.paused_until).saturating_duration_since(Instant::now())
    }

    fn reserve(&self, calls: usize, now: Instant) -> Instant {
        let Some(limit) = self.calls_per_second else { return now };
        let mut starts = lock(&self.starts);
        let over = starts.partition_point(|start| *start + SECOND <= now);
        starts.drain(..over);
        // The newest call that must be a second old before these fit under the limit.
        let in_the_way = starts.iter().rev().nth(limit.saturating_sub(calls));
        let earliest = [in_the_way.map(|start| *start + SECOND), starts.back().copied()];
        let start = earliest.into_iter().flatten().fold(now, Instant::max);
        starts.extend(iter::repeat_n(start, calls));
        start
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, proptest};

    use super::*;

    #[test]
    fn a_post_waits_for_as_many_turns_as_it_has_calls() {
        let (pace, now) = (Pace::new(Some(40)), Instant::now());
        let waits = [2, 38, 1, 40, 40].map(|calls| (pace.reserve(calls, now) - now).as_secs());
        assert_eq!(waits, [0, 0, 1, 2, 3]);
    }

    proptest! {
        #[test]
        fn no_second_holds_more_calls_than_the_limit(posts in vec((1..=10_usize, 0..700_u64), 1..40)) {
            let (pace, mut now, mut started) = (Pace::new(Some(10)), Instant::now(), Vec::new());
            for (calls, idle) in posts {
                now += Duration::from_millis(idle);
                started.push((pace.reserve(calls, now), calls));
            }
            for &(from, _) in &started {
                let within = started.iter().filter(|(at, _)| (from..from + SECOND).contains(at));
                assert!(within.map(|(_, calls)| calls).sum::<usize>() <= 10);
            }
        }
    }
}
