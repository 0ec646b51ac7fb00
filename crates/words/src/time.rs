//! Periods, dates and times of day. Everything is in UTC unless an offset is typed.

use avalanche_ai_types::{Period, Timestamp};
use jiff::{
    ToSpan,
    civil::{Date, Time, Weekday},
    tz::TimeZone,
};

use crate::{
    number::count,
    stem::among,
    token::{Gap, Shape, Tokens},
};

const DAY: u64 = 86_400;
const MONTHS: &str = "january february march april may june july august september october \
    november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const OTHER_ZONES: &str = "est edt cst cdt mst mdt pst pdt cet cest bst ist jst et pt";

/// The period that starts at `at`, and where it ends. A month is 30 days and a year 365.
pub(crate) fn period(tokens: &Tokens, at: usize) -> Option<(Period, usize)> {
    let (word, name) = (tokens.word(at), tokens.next(at + 1));
    let is_attached = tokens.gap(at + 1) == Gap::Attached;
    let unit = match name.strip_suffix('s').unwrap_or(name) {
        "second" if word != "a" => 1,
        "sec" => 1,
        "minute" | "min" => 60,
        "hour" | "hr" | "h" => 3600,
        "day" | "d" => DAY,
        "week" | "wk" | "w" => 7 * DAY,
        "fortnight" => 14 * DAY,
        "month" | "mo" => 30 * DAY,
        "quarter" => 90 * DAY,
        "year" | "yr" | "y" => 365 * DAY,
        "m" if is_attached && among(tokens.before(at, 1), "last past") => 60,
        _ => return None,
    };
    let seconds = match word {
        "a" | "an" if tokens.before(at, 1) == "half" => unit / 2,
        "a" | "an" | "last" | "past" | "previous" | "next" => unit,
        _ => match count(word) {
            Some(whole) => whole.checked_mul(unit)?,
            None => {
                let hundredths =
                    word.parse::<avalanche_ai_types::Decimal>().ok()?.to_units(2).ok()?;
                u64::try_from(hundredths).ok()?.checked_mul(unit)? / 100
            }
        },
    };
    Some((Period::from_seconds(seconds), at + 2))
}

/// A time as it was said, which may depend on when it was said.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Moment {
    Exact(Timestamp),
    Ago(Period),
    On(Day, Option<Time>),
    /// It reads more than one way, as `03/04/2026` does, or names no real time.
    Unclear,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Day {
    /// `days` are the first and the last. Without them it is the whole month.
    Date {
        year: Option<i16>,
        month: i8,
        days: Option<(i8, i8)>,
    },
    FromToday(i8),
    Last(Weekday),
    ThisWeek,
    ThisMonth,
    ThisYear,
}

/// The moment that starts at `at`, and where it ends.
pub(crate) fn moment(tokens: &Tokens, at: usize) -> Option<(Moment, usize)> {
    if let Some((period, end)) = period(tokens, at) {
        return (tokens.next(end) == "ago").then_some((Moment::Ago(period), end + 1));
    }
    let word = tokens.word(at);
    if tokens.is(at, Shape::Number) && word.contains('t') {
        let end = at + 1 + usize::from(tokens.next(at + 1) == "z");
        return Some((tokens.typed(at..end).parse().map_or(Moment::Unclear, Moment::Exact), end));
    }
    let skip = |at: usize, link| at + usize::from(tokens.word(at) == link);
    let (day, time, end) = if let Some((day, end)) = day(tokens, at) {
        match clock(tokens, skip(end, "at")) {
            Some((time, end)) => (day, Some(time), end),
            None => (day, None, end),
        }
    } else {
        let (time, end) = clock(tokens, at)?;
        let (day, end) = day(tokens, skip(end, "on")).unwrap_or((Some(Day::FromToday(0)), end));
        (day, Some(time), end)
    };
    let moment = match (day, time) {
        (None, _) | (_, Some(None)) => Moment::Unclear,
        (Some(day), time) => Moment::On(day, time.flatten()),
    };
    Some((moment, end))
}

/// The day that starts at `at`, which is `None` if it is unclear, and where it ends.
fn day(tokens: &Tokens, at: usize) -> Option<(Option<Day>, usize)> {
    let (word, next) = (tokens.word(at), tokens.next(at + 1));
    let named = match (word, next) {
        ("today", _) => Some((Day::FromToday(0), 1)),
        ("yesterday", _) => Some((Day::FromToday(-1), 1)),
        ("tomorrow", _) => Some((Day::FromToday(1), 1)),
        ("this", "morning") => Some((Day::FromToday(0), 2)),
        ("this", "week") => Some((Day::ThisWeek, 2)),
        ("this", "month") => Some((Day::ThisMonth, 2)),
        ("this", "year") => Some((Day::ThisYear, 2)),
        _ => WEEKDAYS
            .split(' ')
            .zip(0..)
            .find(|(name, _)| *name == word)
            .and_then(|(_, n)| Some((Day::Last(Weekday::from_monday_zero_offset(n).ok()?), 1))),
    };
    match named {
        Some((day, length)) => Some((Some(day), at + length)),
        None if tokens.is(at, Shape::Number) && word.contains(['-', '/', '.']) => {
            numeric_date(word).map(|day| (day, at + 1))
        }
        None => written_date(tokens, at).map(|(day, end)| (Some(day), end)),
    }
}

fn numeric_date(word: &str) -> Option<Option<Day>> {
    let parts: Vec<&str> = word.split(['-', '/', '.']).collect();
    let date = |year: &str, month: i8, day: i8| {
        Some(Day::Date { year: Some(year.parse().ok()?), month, days: Some((day, day)) })
    };
    match parts[..] {
        [year, month, day] if year.len() == 4 => {
            Some(date(year, month.parse().ok()?, day.parse().ok()?))
        }
        [first, second, year] if year.len() == 4 => {
            let (first, second): (i8, i8) = (first.parse().ok()?, second.parse().ok()?);
            let is_clear = first == second || first.max(second) > 12;
            Some(date(year, first.min(second), first.max(second)).filter(|_| is_clear))
        }
        _ => None,
    }
}

/// `March 1st, 2026`, `1 Mar`, `March 4-11`, `the 1st of March`, `in March`.
fn written_date(tokens: &Tokens, at: usize) -> Option<(Day, usize)> {
    let month = |at: usize| {
        let word = tokens.word(at);
        let is_it = |name: &str| name == word || (word.len() <= 4 && name.starts_with(word));
        let mut months = MONTHS.split_ascii_whitespace().zip(1..).filter(|_| word.len() >= 3);
        months.find(|(name, _)| is_it(name)).map(|(_, month)| month)
    };
    let ordinal = |at: usize| {
        let word = tokens.word(at);
        let (first, last) = word.split_once(['-', '–']).unwrap_or((word, word));
        let day: (i8, i8) = (first.parse().ok()?, last.parse().ok()?);
        let day = Some(day).filter(|&(first, last)| 1 <= first && first <= last && last <= 31)?;
        Some((day, at + 1 + usize::from(among(tokens.next(at + 1), "st nd rd th"))))
    };
    let (month, day, end) = match ordinal(at) {
        Some((day, end)) => {
            let end = end + usize::from(tokens.next(end) == "of");
            (month(end)?, Some(day), end + 1)
        }
        None => {
            let (month, day) = (month(at)?, ordinal(at + 1));
            (month, day.map(|(day, _)| day), day.map_or(at + 1, |(_, end)| end))
        }
    };
    let year = tokens.word(end).parse().ok().filter(|year| (1970..2200).contains(year));
    let is_date = day.is_some()
        || year.is_some()
        || among(tokens.before(at, 1), "in during since for of until last before after");
    is_date.then_some((Day::Date { year, month, days: day }, end + usize::from(year.is_some())))
}

/// The time of day that starts at `at`, which is `None` if it is unclear, and where it ends.
fn clock(tokens: &Tokens, at: usize) -> Option<(Option<Time>, usize)> {
    let (word, half) = (tokens.word(at), tokens.next(at + 1));
    let has_half = among(half, "am pm");
    let digits = match word {
        "noon" | "midday" => "12",
        "midnight" => "0",
        _ if tokens.is(at, Shape::Number) && has_half => word,
        _ if word
            .split_once(':')
            .is_some_and(|(hour, rest)| hour.len() <= 2 && rest.len() >= 2) =>
        {
            word
        }
        _ => return None,
    };
    let mut parts = digits.split(':').map(str::parse::<i8>);
    let mut part = || parts.next().unwrap_or(Ok(0)).ok();
    let (hour, minute, second) = (part()?, part()?, part()?);
    let hour = match half {
        "am" if hour == 12 => 0,
        "pm" if hour < 12 => hour + 12,
        _ => hour,
    };
    let end = at + 1 + usize::from(has_half);
    let zone = tokens.next(end);
    let has_offset = tokens.gap(end + 1) == Gap::Attached && among(zone, "utc gmt");
    let is_utc = !among(zone, OTHER_ZONES) && !has_offset;
    let end = end + usize::from(!is_utc || among(zone, "utc gmt z")) + usize::from(has_offset);
    Some((Time::new(hour, minute, second, 0).ok().filter(|_| is_utc), end))
}

/// A date or time in UTC, as far as it was written out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    year: Option<i16>,
    month: Option<i8>,
    day: Option<i8>,
    time: Option<Time>,
}

impl Stamp {
    /// All parts of `instant`.
    pub fn of(instant: Timestamp) -> Self {
        let instant = jiff::Timestamp::from_millisecond(instant.millis()).unwrap_or_default();
        let at = TimeZone::UTC.to_datetime(instant);
        let (year, month, day) = (Some(at.year()), Some(at.month()), Some(at.day()));
        Self { year, month, day, time: Some(at.time()) }
    }

    /// The year, if it was written.
    pub fn year(self) -> Option<i16> {
        self.year
    }

    /// Whether it is `full` with nothing changed, and perhaps some parts or the seconds left out.
    pub fn abridges(self, full: Self) -> bool {
        let same_time = |(short, full): (Time, Time)| {
            (short.hour(), short.minute()) == (full.hour(), full.minute())
                && (short.second() == 0 || short.second() == full.second())
        };
        (self.year.is_none() || self.year == full.year)
            && (self.month.is_none() || self.month == full.month)
            && (self.day.is_none() || self.day == full.day)
            && (self.time.is_none() || self.time.zip(full.time).is_some_and(same_time))
    }
}

impl Moment {
    /// What it spells out, where that does not depend on the present.
    pub(crate) fn stamps(self) -> Vec<Stamp> {
        match self {
            Self::Exact(instant) => vec![Stamp::of(instant)],
            Self::On(Day::Date { year, month, days }, time) => {
                let stamp = |day| Stamp { year, month: Some(month), day, time };
                let (first, last) = days.unzip();
                if first == last { vec![stamp(first)] } else { vec![stamp(first), stamp(last)] }
            }
            Self::On(_, time) => vec![Stamp { time, ..Stamp::default() }],
            Self::Ago(_) | Self::Unclear => Vec::new(),
        }
    }

    /// When it starts and ends. Both are the same unless it is a whole day, week, month or year.
    pub(crate) fn resolve(self, now: Timestamp) -> Option<(Timestamp, Timestamp)> {
        let (day, time) = match self {
            Self::Exact(instant) => return Some((instant, instant)),
            Self::Ago(period) => return Some((now.minus(period), now.minus(period))),
            Self::Unclear => return None,
            Self::On(day, time) => (day, time),
        };
        let today =
            TimeZone::UTC.to_datetime(jiff::Timestamp::from_millisecond(now.millis()).ok()?);
        let (first, length) = day.resolve(today.date())?;
        let instant = |date: Date| {
            let instant = TimeZone::UTC.to_timestamp(date.to_datetime(time.unwrap_or_default()));
            Some(Timestamp::from_millis(instant.ok()?.as_millisecond()))
        };
        let last = if time.is_some() { first } else { first.checked_add(length).ok()? };
        instant(first).zip(instant(last))
    }
}

impl Day {
    /// Its first date and its length. Without a year, it is the latest such day that has begun.
    fn resolve(self, today: Date) -> Option<(Date, jiff::Span)> {
        Some(match self {
            Self::Date { year, month, days } => {
                let day = days.map_or(1, |(first, _)| first);
                let is_ahead = (month, day) > (today.month(), today.day());
                let year = year.unwrap_or(today.year() - i16::from(is_ahead));
                let first = Date::new(year, month, day).ok()?;
                (first, days.map_or(1.month(), |(_, last)| (last - day + 1).days()))
            }
            Self::FromToday(days) => (today.checked_add(days.days()).ok()?, 1.day()),
            Self::Last(weekday) => (today.nth_weekday(-1, weekday).ok()?, 1.day()),
            Self::ThisWeek => {
                let since_monday = today.weekday().to_monday_zero_offset();
                (today.checked_sub(since_monday.days()).ok()?, 1.week())
            }
            Self::ThisMonth => (today.first_of_month(), 1.month()),
            Self::ThisYear => (today.first_of_year(), 1.year()),
        })
    }
}
