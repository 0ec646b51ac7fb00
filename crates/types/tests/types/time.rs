use avalanche_ai_types::{Period, Timestamp};
use proptest::prelude::*;

use crate::{refusal, seeded};

#[test]
fn every_spelling_of_an_instant_reads_alike() {
    for typed in [
        "2026-03-01",
        " 2026-03-01 00:00 ",
        "2026-03-01T00:00:00.0004Z",
        "2026-03-01T01:00:00+01:00",
        "2026-03-01T01:00:00+01:00[Europe/Paris]",
    ] {
        assert_eq!(typed.parse(), Ok(Timestamp::from_seconds(1_772_323_200)), "{typed}");
    }
    let instant = Timestamp::from_millis(1_772_323_200_050);
    assert_eq!(format!("{instant} {instant:#}"), "2026-03-01T00:00:00.050Z 2026-03-01T00:00:00Z");
}

#[test]
fn an_unclear_time_is_refused() {
    for typed in ["03/01/2026", "2026-02-30", "", "2026-03-01T01:00[Europe/Paris]"] {
        assert_eq!(refusal::<Timestamp>(typed).code, "bad-time");
    }
}

#[test]
fn arithmetic_stops_at_the_ends_of_time() {
    let (now, forever) = (Timestamp::from_seconds(1000), Period::from_days(u64::MAX));
    assert_eq!(now.minus(forever), Timestamp::default());
    assert_eq!(now.plus(forever), Timestamp::from_seconds(u64::MAX));
    assert!(now.plus(forever).to_string().starts_with("9999-"));
    assert_eq!(now.since(now.plus(forever)), Period::default());
    assert_eq!(now.since(Timestamp::from_seconds(10)), Period::from_seconds(990));
}

#[test]
fn periods_read_as_people_write_them() {
    for (typed, shown) in [
        ("90s", "1m 30s"),
        ("1h 30m", "1h 30m"),
        ("24H", "1d"),
        ("15 Minutes", "15m"),
        ("2 weeks", "14d"),
        ("1.5h", "1h 30m"),
        ("PT5M", "5m"),
        ("0s", "0s"),
    ] {
        assert_eq!(typed.parse::<Period>().unwrap().to_string(), shown);
    }
}

#[test]
fn a_period_of_no_fixed_length_is_refused() {
    // A spending cap for `1M`, read as one minute, would be no cap at all.
    for typed in ["1 month", "1M", "1 M", "P1M", "1y", "-5m", "5m ago", "500ms", "30", ""] {
        assert_eq!(refusal::<Period>(typed).code, "bad-period");
    }
}

#[test]
fn a_period_too_long_to_be_read_back_is_refused() {
    assert_eq!(refusal::<Period>("501200012h").code, "bad-period");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn instants_survive_as_text_and_sort_as_text(a in 0..1i64 << 48, b in 0..1i64 << 48) {
        let (a, b) = (Timestamp::from_millis(a), Timestamp::from_millis(b));
        prop_assert_eq!(a.to_string().parse(), Ok(a));
        prop_assert_eq!(a.to_string().cmp(&b.to_string()), a.cmp(&b));
    }

    #[test]
    fn periods_survive_as_text(seconds in 0..1u64 << 36) {
        let period = Period::from_seconds(seconds);
        prop_assert_eq!(period.to_string().parse(), Ok(period));
    }
}
