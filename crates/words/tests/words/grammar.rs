//! The grammar's own parts, through three small tools. The real tools' forms are tested with the planner.

use avalanche_ai_words::{
    Lexicon,
    grammar::{Entry, Forms, Grammar, Mood, Reading},
};
use serde_json::{Value, json};

const BLOCK: Forms = Forms { asks: &["^ block"], roles: &["<time:time>"], ..Forms::NONE };
const SCAN: Forms = Forms { asks: &["!scan"], roles: &["<_:range>"], ..Forms::NONE };
const SEND: Forms = Forms { asks: &["^ send"], roles: &["<amount,token:money>"], ..Forms::NONE };

pub(crate) fn readings(text: &str) -> Vec<Reading> {
    let entry = |(name, mood, forms)| Entry { name, mood, forms, shared: &[], shared_says: "" };
    let tools = [
        ("block", Mood::Question, &BLOCK),
        ("scan", Mood::Question, &SCAN),
        ("send", Mood::Order, &SEND),
    ];
    let now = "2026-03-11T10:00:00Z".parse().unwrap();
    let requests =
        Grammar::new(tools.map(entry)).unwrap().read(text, &Lexicon::default(), now, &|_| 0);
    requests.into_iter().filter_map(|it| it.reading).collect()
}

fn tools(text: &str) -> Vec<&'static str> {
    readings(text).iter().map(|it| it.entry.name).collect()
}

fn ask(text: &str) -> Value {
    readings(text)[0].roles.arguments(&[]).into()
}

#[test]
fn only_an_imperative_is_an_order() {
    for text in ["Send it", "can you please send it", "check it, then send it", "fuji: sned it"] {
        assert!(tools(text).contains(&"send"), "{text}");
    }
    for text in [
        "did I send it",
        "don't send it",
        "what if I send it",
        "can I send it",
        "sends",
        "did I wrap and send it",
        "don't swap and send it",
    ] {
        assert!(!tools(text).contains(&"send"), "{text}");
    }
}

#[test]
fn times_are_resolved_against_now_and_unclear_ones_stay_as_typed() {
    for (text, time) in [
        ("at 2026-03-01T14:30:00Z?", "2026-03-01T14:30:00Z"),
        ("at 2026-03-01T14:30:00+02:00", "2026-03-01T12:30:00Z"),
        ("on 2026-03-01 14:30 UTC", "2026-03-01T14:30:00Z"),
        ("on March 1st, 2025 at 3pm", "2025-03-01T15:00:00Z"),
        ("the 24th of Dec", "2025-12-24T00:00:00Z"),
        ("at noon yesterday", "2026-03-10T12:00:00Z"),
        ("3 days ago", "2026-03-08T10:00:00Z"),
        ("last Monday", "2026-03-09T00:00:00Z"),
        ("on 25/12/2025", "2025-12-25T00:00:00Z"),
        ("on 03/04/2025", "03/04/2025"),
        ("on 2026-02-30", "2026-02-30"),
        ("today at 9am EST", "today at 9am EST"),
    ] {
        assert_eq!(ask(&format!("block {text}"))["time"], time, "{text}");
    }
    assert_eq!(ask("block, may I see it"), json!({}));
}

#[test]
fn a_range_covers_whole_days_and_stays_open_at_now() {
    for (text, since, until) in [
        ("last week", "2026-03-04T10", None),
        ("this week", "2026-03-09T00", None),
        ("since 1 March", "2026-03-01T00", None),
        ("yesterday", "2026-03-10T00", Some("2026-03-11T00")),
        ("Mar 4–6", "2026-03-04T00", Some("2026-03-07T00")),
        ("in February", "2026-02-01T00", Some("2026-03-01T00")),
        ("last month", "2026-02-01T00", Some("2026-03-01T00")),
        ("last quarter", "2025-10-01T00", Some("2026-01-01T00")),
        ("from 2026-01-01 to 2026-01-31", "2026-01-01T00", Some("2026-02-01T00")),
    ] {
        let (range, full) = (ask(&format!("scan {text}")), |hour| format!("{hour}:00:00Z"));
        assert_eq!(
            [&range["since"], &range["until"]],
            [&json!(full(since)), &json!(until.map(full))],
            "{text}"
        );
    }
}

#[test]
fn blocks_are_told_from_other_numbers() {
    for text in ["blocks 10,000 to 15000", "blocks 10000-15000", "from block #10000 to block 15000"]
    {
        assert_eq!(
            ask(&format!("scan {text}")),
            json!({"from_block": "10000", "to_block": "15000"}),
            "{text}"
        );
    }
    assert_eq!(ask("scan 3 hops over the last five blocks"), json!({"last_blocks": "5"}));
}

#[test]
fn arithmetic_is_exact_or_not_understood() {
    for (text, amount) in [
        ("1,250", "1250"),
        ("2.5k", "2500"),
        ("3 x 0.1", "0.3"),
        ("1200/4", "300"),
        ("twenty five", "25"),
    ] {
        assert_eq!(ask(&format!("send {text} AVAX"))["amount"], amount, "{text}");
    }
    // These go to the tool as they were typed, and the tool refuses them.
    for text in ["1/3", "1,25", "-5"] {
        assert_eq!(ask(&format!("send {text} AVAX"))["amount"], text);
    }
}
