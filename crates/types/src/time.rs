//! Instants and lengths of time.

use std::{fmt, str::FromStr, time::Duration};

use jiff::{SignedDuration, civil, fmt::temporal::DateTimePrinter, tz::TimeZone};

use crate::{Problem, Result, serde_as_text, text::quoted};

/// An instant, to the millisecond, written as `2026-01-01T00:00:00.000Z`.
///
/// The alternate form, `{:#}`, leaves out the milliseconds. Reading also takes an offset, or a bare
/// date or time of day, which is then in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(jiff::Timestamp);

impl Timestamp {
    /// The system clock's reading.
    pub fn now() -> Self {
        Self::from_millis(jiff::Timestamp::now().as_millisecond())
    }

    /// Milliseconds since 1970, clamped to the years 1970 to 9999.
    pub fn from_millis(millis: i64) -> Self {
        let millis = millis.clamp(0, jiff::Timestamp::MAX.as_second() * 1000);
        Self(jiff::Timestamp::from_millisecond(millis).unwrap_or_default())
    }

    /// Seconds since 1970, clamped to the year 9999.
    pub fn from_seconds(seconds: u64) -> Self {
        Self::from_millis(i64::try_from(seconds).unwrap_or(i64::MAX).saturating_mul(1000))
    }

    /// Milliseconds since 1970.
    pub fn millis(self) -> i64 {
        self.0.as_millisecond()
    }

    /// Whole seconds since 1970.
    pub fn seconds(self) -> u64 {
        self.0.as_second().unsigned_abs()
    }

    /// The instant `period` later.
    #[must_use]
    pub fn plus(self, period: Period) -> Self {
        Self::from_millis(self.millis().saturating_add(period.millis()))
    }

    /// The instant `period` earlier.
    #[must_use]
    pub fn minus(self, period: Period) -> Self {
        Self::from_millis(self.millis().saturating_sub(period.millis()))
    }

    /// The whole seconds from `earlier` to this instant, or none if `earlier` is later.
    pub fn since(self, earlier: Self) -> Period {
        Period::from_seconds(self.seconds().saturating_sub(earlier.seconds()))
    }
}

impl FromStr for Timestamp {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        text.parse::<jiff::Timestamp>()
            .or_else(|error| {
                // A zone's name in brackets would be ignored, and the time read as UTC.
                if text.contains('[') {
                    Err(error)
                } else {
                    TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>()?)
                }
            })
            .map(|instant| Self::from_millis(instant.as_millisecond()))
            .map_err(|_| {
                let hint =
                    "Write 2026-03-01, or 2026-03-01T14:30:00Z. Without an offset it is UTC.";
                Problem::input("bad-time", format!("{} is not a time", quoted(text)), hint)
            })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = if f.alternate() { 0 } else { 3 };
        f.pad(&DateTimePrinter::new().precision(Some(places)).timestamp_to_string(&self.0))
    }
}

serde_as_text!(Timestamp);

/// A length of time in whole seconds, written as `90s`, `15m`, `1h 30m`, `7d` or `2 weeks`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Period(u64);

impl Period {
    /// A period of `seconds`.
    pub const fn from_seconds(seconds: u64) -> Self {
        Self(seconds)
    }

    /// A period of `days` times 24 hours.
    pub const fn from_days(days: u64) -> Self {
        Self(days.saturating_mul(86_400))
    }

    /// The length in seconds.
    pub const fn seconds(self) -> u64 {
        self.0
    }

    fn millis(self) -> i64 {
        i64::try_from(self.0).unwrap_or(i64::MAX).saturating_mul(1000)
    }
}

impl From<Period> for Duration {
    fn from(period: Period) -> Self {
        Self::from_secs(period.0)
    }
}

impl FromStr for Period {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        // A capital M alone may mean months, except after the T of ISO 8601.
        let mut units = text.split(|c: char| !c.is_alphabetic());
        let may_be_months = !text.contains('T') && units.any(|unit| unit == "M");
        text.trim()
            .to_lowercase()
            .parse::<jiff::Span>()
            .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
            .ok()
            .filter(|_| !may_be_months)
            .filter(|length: &SignedDuration| !length.is_negative() && length.subsec_nanos() == 0)
            // It is stored in days, of which fewer can be read than of hours.
            .filter(|length| jiff::Span::new().try_days(length.as_hours() / 24).is_ok())
            .map(|length| Self(length.as_secs().unsigned_abs()))
            .ok_or_else(|| {
                let hint = "Give whole seconds, minutes, hours, days or weeks: 90s, 15m, 24h, 30d.";
                Problem::input("bad-period", format!("{} is not a period", quoted(text)), hint)
            })
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.0 / 86_400, 'd'),
            (self.0 / 3600 % 24, 'h'),
            (self.0 / 60 % 60, 'm'),
            (self.0 % 60, 's'),
        ];
        let parts: Vec<String> =
            parts.iter().filter(|(n, _)| *n > 0).map(|(n, unit)| format!("{n}{unit}")).collect();
        f.pad(&if parts.is_empty() { "0s".to_owned() } else { parts.join(" ") })
    }
}

serde_as_text!(Period);
