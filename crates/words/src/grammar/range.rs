//! Stretches of the past, in blocks or on the calendar. Everything is in UTC.

use avalanche_ai_types::Timestamp;
use jiff::{ToSpan, civil::Date, tz::TimeZone};

use super::{
    slot::{Found, Taken},
    text::Text,
};
use crate::{Kind, number, stem::among, time};

const LINKS: &str = "to and through thru until till";

/// A day, a month or a moment, and the token after it. An unclear date stays as typed, so that the
/// tool names the fault.
struct Span {
    start: String,
    end: String,
    next: usize,
    is_instant: bool,
}

/// A month, quarter or year that is named by its number or by its place before this one.
fn on_the_calendar(text: &Text<'_>, at: usize) -> Option<(Date, Date, usize)> {
    let now = jiff::Timestamp::from_millisecond(text.now.millis()).ok()?;
    let today = TimeZone::UTC.to_datetime(now).date();
    let year =
        |at: usize| text.word(at).parse::<i16>().ok().filter(|year| (2015..2200).contains(year));
    let quarter = Date::new(today.year(), (today.month() - 1) / 3 * 3 + 1, 1).ok()?;
    // "The last month" is the 30 days up to now, and "last month" the one before this.
    let is_previous = text.word(at) == "previous"
        || (text.word(at) == "last" && text.tokens.before(at, 1) != "the");
    let (first, months, next) = match (text.word(at), text.tokens.next(at + 1)) {
        (_, "month") if is_previous => (today.first_of_month() - 1.month(), 1, at + 2),
        (_, "quarter") if is_previous => (quarter - 3.months(), 3, at + 2),
        (_, "year") if is_previous => (today.first_of_year() - 1.year(), 12, at + 2),
        ("this", "quarter") => (quarter, 3, at + 2),
        ("ytd", _) => (today.first_of_year(), 12, at + 1),
        (word @ ("q1" | "q2" | "q3" | "q4"), _) => {
            let month = word.get(1..)?.parse::<i8>().ok()? * 3 - 2;
            let latest = today.year() - i16::from(month > today.month());
            let first = Date::new(year(at + 1).unwrap_or(latest), month, 1).ok()?;
            (first, 3, at + 1 + usize::from(year(at + 1).is_some()))
        }
        _ => {
            let is_year = among(text.tokens.before(at, 1), "in for during since of")
                && text.value(at, Kind::Number).is_some();
            (Date::new(year(at).filter(|_| is_year)?, 1, 1).ok()?, 12, at + 1)
        }
    };
    Some((first, first.checked_add(months.months()).ok()?, next))
}

fn span(text: &Text<'_>, at: usize) -> Option<Span> {
    let written = |start: Timestamp, end: Timestamp, next| Span {
        start: format!("{start:#}"),
        end: format!("{end:#}"),
        next,
        is_instant: start == end,
    };
    let midnight = |date: Date| {
        Some(Timestamp::from_millis(TimeZone::UTC.to_timestamp(date.into()).ok()?.as_millisecond()))
    };
    if let Some((first, after, next)) = on_the_calendar(text, at) {
        return Some(written(midnight(first)?, midnight(after)?, next));
    }
    let start =
        at + usize::from(text.word(at) == "last" && text.value(at + 1, Kind::Time).is_some());
    text.value(start, Kind::Time)?;
    let (moment, next) = time::moment(text.tokens, start)?;
    Some(match moment.resolve(text.now) {
        Some((start, end)) => written(start, end, next),
        None => {
            let typed = text.typed(start..next).to_owned();
            Span { start: typed.clone(), end: typed, next, is_instant: true }
        }
    })
}

/// One moment. A day is its first instant.
pub(super) fn instant(text: &Text<'_>, at: usize) -> Option<Found> {
    span(text, at).map(|span| Found::one(span.start, at..span.next))
}

fn found<const N: usize>(
    roles: [(&'static str, Option<String>); N],
    at: usize,
    end: usize,
) -> Found {
    let taken = |(role, text): (_, Option<String>)| {
        Some(Taken { role: Err(role), text: text?, tokens: at..end, is_unknown: false })
    };
    Found { values: roles.into_iter().filter_map(taken).collect(), end }
}

/// The range that starts at `at`, with the word that leads it in.
pub(super) fn range(text: &Text<'_>, at: usize) -> Option<Found> {
    let lead =
        Some(text.word(at)).filter(|it| among(it, "since from between after before until till"));
    let start = at + usize::from(lead.is_some());
    let start = start + usize::from(lead.is_some() && text.word(start) == "the");
    blocks(text, at, start, lead).or_else(|| dates(text, at, start, lead))
}

fn blocks(text: &Text<'_>, at: usize, start: usize, lead: Option<&str>) -> Option<Found> {
    let all_time = match (text.word(at), text.tokens.next(at + 1)) {
        ("ever", _) => Some(at + 1),
        ("all", "time") => Some(at + 2),
        _ => None,
    };
    if let Some(end) = all_time {
        return Some(found([("from_block", Some(0.to_string()))], at, end));
    }
    if among(text.word(start), "last past previous latest")
        && text.goes_on_with(start + 2, "blocks")
    {
        let count = number::count(text.word(start + 1))?;
        return Some(found([("last_blocks", Some(count.to_string()))], at, start + 3));
    }
    let place = |from: usize| {
        let is_named = |&at: &usize| text.value(at, Kind::Block).is_some();
        (from..from + 3)
            .take_while(|&at| {
                is_named(&at) || among(text.word(at), "block blocks height number from between")
            })
            .find(is_named)
    };
    let first = place(start).filter(|_| among(text.word(start), "block blocks height"))?;
    let typed = text.word(first);
    let parse = |typed: &str| number::integer(typed).map(|it| it.to_string());
    let (from, to, end) = match typed.split_once("..").or_else(|| typed.split_once(['-', '–'])) {
        Some((from, to)) => (Some(parse(from)?), Some(parse(to)?), first + 1),
        None => match (place(first + 2).filter(|_| text.goes_on_with(first + 1, LINKS)), lead) {
            (Some(last), _) => (Some(parse(typed)?), Some(parse(text.word(last))?), last + 1),
            (None, Some("since" | "from")) => (Some(parse(typed)?), None, first + 1),
            (None, Some("after")) => {
                (Some(number::integer(typed)?.checked_add(1)?.to_string()), None, first + 1)
            }
            (None, Some("before")) => {
                (None, Some(number::integer(typed)?.checked_sub(1)?.to_string()), first + 1)
            }
            (None, Some("until" | "till")) => (None, Some(parse(typed)?), first + 1),
            (None, _) => (Some(parse(typed)?), Some(parse(typed)?), first + 1),
        },
    };
    Some(found([("from_block", from), ("to_block", to)], at, end))
}

fn dates(text: &Text<'_>, at: usize, start: usize, lead: Option<&str>) -> Option<Found> {
    let Some(first) = span(text, start) else {
        let counted = start
            + usize::from(
                among(text.word(start), "last past previous")
                    && time::period(text.tokens, start).is_none(),
            );
        let (period, end) = time::period(text.tokens, counted)?;
        let is_past = text.word(counted) != "next" && text.tokens.before(counted, 1) != "next";
        let since = format!("{:#}", text.now.minus(period));
        let role =
            if among(lead.unwrap_or_default(), "before until till") { "until" } else { "since" };
        return is_past.then(|| found([(role, Some(since))], at, end));
    };
    let second = text.goes_on_with(first.next, LINKS).then(|| span(text, first.next + 1)).flatten();
    let (since, until, end) = match (second, lead) {
        (Some(last), _) => (Some(first.start), Some(last.end), last.next),
        (None, Some("since")) => (Some(first.start), None, first.next),
        (None, Some("after")) => (Some(first.end), None, first.next),
        (None, Some("before")) => (None, Some(first.start), first.next),
        (None, Some("until" | "till")) => (None, Some(first.end), first.next),
        (None, _) => (Some(first.start), Some(first.end).filter(|_| !first.is_instant), first.next),
    };
    let is_over = |until: &String| until.parse::<Timestamp>().ok().is_none_or(|it| it < text.now);
    Some(found([("since", since), ("until", until.filter(is_over))], at, end))
}
