//! How long to wait before trying again.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};

/// The delay that a server asks for, in `retry-after-ms` or in `Retry-After` as seconds or a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    if let Some(delay) = header("retry-after-ms").and_then(seconds) {
        return Some(delay / 1000);
    }
    let text = header(RETRY_AFTER.as_str())?;
    seconds(text).or_else(|| {
        let date = httpdate::parse_http_date(text).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

/// Delays that double, with jitter, for a limited number of retries.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    /// How often to try again after the first attempt.
    pub retries: u32,
    /// The delay before the first retry.
    pub first: Duration,
    /// The longest delay of our own choosing.
    pub ceiling: Duration,
    /// The longest delay that a server may ask for. Above it we give up, and never come early.
    pub patience: Duration,
}

impl Backoff {
    /// The delay after `failures` failed attempts, or none when it is time to give up.
    pub fn delay(&self, failures: u32, asked: Option<Duration>) -> Option<Duration> {
        if failures > self.retries {
            return None;
        }
        if let Some(asked) = asked {
            return (asked <= self.patience).then_some(asked);
        }
        let doubled = self.first.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1)));
        Some(doubled.min(self.ceiling) / 100 * fastrand::u32(75..=100))
    }
}
