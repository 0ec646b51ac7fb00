use std::time::{Duration, SystemTime};

use avalanche_ai_http::{Backoff, retry_after};

const BACKOFF: Backoff = Backoff {
    retries: 100,
    first: Duration::from_secs(1),
    ceiling: Duration::from_secs(10),
    patience: Duration::from_secs(60),
};

fn asked(headers: &[(&str, &str)]) -> Option<Duration> {
    let headers =
        headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    retry_after(&headers.collect())
}

#[test]
fn a_delay_is_read_as_milliseconds_seconds_or_a_date() {
    let millis = |millis| Some(Duration::from_millis(millis));
    assert_eq!(asked(&[("retry-after", "1.5")]), millis(1500));
    assert_eq!(asked(&[("retry-after", "2"), ("retry-after-ms", "250")]), millis(250));
    assert_eq!(asked(&[("retry-after", "2"), ("retry-after-ms", "soon")]), millis(2000));
    assert_eq!(asked(&[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")]), millis(0));
    let in_an_hour = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
    assert!((3000..=3600).contains(&asked(&[("retry-after", &in_an_hour)]).unwrap().as_secs()));
}

#[test]
fn a_senseless_delay_is_passed_over() {
    for value in ["", "-1", "NaN", "inf", "1e99", "soon"] {
        assert_eq!(asked(&[("retry-after", value)]), None, "{value}");
    }
}

#[test]
fn delays_double_with_jitter_up_to_the_ceiling_and_then_run_out() {
    for (failures, seconds) in [(1, 1), (2, 2), (3, 4), (4, 8), (5, 10), (100, 10)] {
        let longest = Duration::from_secs(seconds);
        assert!((longest * 3 / 4..=longest).contains(&BACKOFF.delay(failures, None).unwrap()));
    }
    assert_eq!(BACKOFF.delay(101, None), None);
}

#[test]
fn a_servers_delay_is_kept_exactly_or_ends_the_attempts() {
    let patience = Some(BACKOFF.patience);
    assert_eq!(BACKOFF.delay(1, patience), patience);
    assert_eq!(BACKOFF.delay(1, Some(Duration::from_secs(61))), None);
    assert_eq!(BACKOFF.delay(101, patience), None);
}
