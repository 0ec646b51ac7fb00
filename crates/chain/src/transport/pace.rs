//! When the next request to an endpoint may start.

use std::{sync::Mutex, time::Duration};

use tokio::time::{Instant, sleep};

use super::{BACKOFF, lock};

/// How far requests may run ahead of the steady rate, so that a short burst does not wait.
const BURST: Duration = Duration::from_millis(500);

/// A steady rate, and the pauses that the endpoint asks for. Every view of a network shares it.
pub(super) struct Pace {
    interval: Duration,
    /// When the requests so far would have ended at the steady rate.
    due: Mutex<Instant>,
    paused_until: Mutex<Instant>,
}

impl Pace {
    pub(super) fn new(requests_per_second: Option<u32>) -> Self {
        let interval = requests_per_second.and_then(|it| Duration::from_secs(1).checked_div(it));
        let now = Instant::now();
        Self { interval: interval.unwrap_or_default(), due: now.into(), paused_until: now.into() }
    }

    /// Waits for a turn, or gives the rest of a pause that is too long to wait for.
    pub(super) async fn turn(&self) -> Result<(), Duration> {
        let mut wait = self.reserve(Instant::now());
        loop {
            let pause = lock(&self.paused_until).saturating_duration_since(Instant::now());
            if pause > BACKOFF.patience {
                return Err(pause);
            }
            wait = wait.max(pause);
            if wait.is_zero() {
                return Ok(());
            }
            sleep(std::mem::take(&mut wait)).await;
        }
    }

    /// Holds back every request for `pause`, or for an hour if that is less.
    pub(super) fn pause(&self, pause: Duration) {
        let mut until = lock(&self.paused_until);
        *until = (*until).max(Instant::now() + pause.min(Duration::from_secs(3600)));
    }

    fn reserve(&self, now: Instant) -> Duration {
        let mut due = lock(&self.due);
        let start = (*due).max(now);
        *due = start + self.interval;
        start.saturating_duration_since(now + BURST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_goes_at_once_and_the_rest_keep_to_the_rate() {
        let pace = Pace::new(Some(4));
        let now = Instant::now();
        let waits: Vec<u128> = (0..6).map(|_| pace.reserve(now).as_millis()).collect();
        assert_eq!(waits, [0, 0, 0, 250, 500, 750]);
    }
}
