//! Bundles as strangers send them.

use std::sync::LazyLock;

use avalanche_ai_evidence::{
    MAX_BODY_BYTES, MAX_BODY_DEPTH, MAX_BUNDLE_BYTES,
    record::{Answer, Recall, Receipt, Status},
};
use avalanche_ai_types::{Problem, ProblemKind, TaskId, Verdict};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{log::Log, seeded};

/// A ledger of three tasks, and the bundle of the middle one: records 7 to 13.
struct Sample {
    log: Log,
    file: String,
    other: Value,
}

static SAMPLE: LazyLock<Sample> = LazyLock::new(|| {
    let mut log = Log::new();
    let [other, task, _] =
        ["first", "naïve \"text\" \u{1f} 😀", "third"].map(|text| log.task(text));
    let other = serde_json::from_str(&log.bundle(other).to_json().unwrap()).unwrap();
    Sample { file: log.bundle(task).to_json().unwrap(), other, log }
});

fn refusal(file: impl AsRef<[u8]>) -> Problem {
    SAMPLE.log.verify(file).unwrap_err()
}

#[track_caller]
fn assert_refused(edit: impl FnOnce(&mut Vec<Value>), message: &str) {
    let mut bundle: Value = serde_json::from_str(&SAMPLE.file).unwrap();
    edit(bundle["entries"].as_array_mut().unwrap());
    let problem = refusal(bundle.to_string());
    assert_eq!(problem.kind, ProblemKind::Unverified);
    assert!(problem.message.contains(message), "{problem}");
}

#[test]
fn layout_key_order_and_escapes_do_not_matter() {
    let mut bundle: Value = serde_json::from_str(&SAMPLE.file).unwrap();
    let header = bundle["entries"][0]["header"].as_object_mut().unwrap();
    *header = header.clone().into_iter().rev().collect();
    let saved = format!("\u{feff}{bundle:#}").replace('\n', "\r\n").replace('ï', "\\u00EF");
    assert_eq!(SAMPLE.log.verify(saved).unwrap().records.len(), 7);
}

#[test]
fn an_edit_is_found_at_its_record() {
    assert_refused(|it| it[4]["body"]["text"] = json!("2 AVAX"), "entries[4]: record 11: its body");
    assert_refused(|it| it[4]["salt"] = json!("0".repeat(32)), "record 11: its body");
    assert_refused(|it| it[2]["header"]["kind"] = json!("plan"), "record 9: its header and proof");
    assert_refused(|it| it[2]["proof"] = json!([]), "record 9: its header and proof");
}

#[test]
fn entries_cannot_be_moved_repeated_dropped_or_borrowed() {
    assert_refused(|it| it.swap(1, 2), "record 8: it is out of order, after record 9");
    assert_refused(|it| it.insert(1, it[0].clone()), "record 7: it is out of order");
    assert_refused(|it| drop(it.remove(3)), "record 10, which the receipt cites, is missing");
    assert_refused(|it| drop(it.pop()), "does not end with a readable receipt");
    assert_refused(Vec::clear, "does not end with a readable receipt");
    let foreign = SAMPLE.other["entries"][0].clone();
    assert_refused(|it| it.insert(0, foreign), "entries[0]: record 0: it is of task-");
}

#[test]
fn nothing_rides_along_that_no_hash_covers() {
    assert_refused(|it| it[1]["note"] = json!("paid"), "entries[1].note: unknown field");
    assert_refused(|it| it[1]["header"]["x"] = json!(1), "entries[1].header: unknown field `x`");
    assert_refused(|it| it[1]["salt"] = Value::Null, "entries[1].salt: invalid type");
    assert_refused(|it| drop(it[1].as_object_mut().unwrap().remove("salt")), "or neither");
    assert_refused(|it| it[1] = json!([]), "entries[1]: invalid type: sequence");
    let with_key = SAMPLE.file.replacen('{', r#"{"key":"mine","#, 1);
    assert!(refusal(with_key).message.contains("unknown field `key`"));
    assert!(refusal(format!("{}{{}}", SAMPLE.file)).message.contains("trailing characters"));
}

#[test]
fn each_value_has_one_spelling() {
    let respell = |pointer: &'static str, change: fn(&str) -> String| {
        move |entries: &mut Vec<Value>| {
            let value = entries[0].pointer_mut(pointer).unwrap();
            *value = change(value.as_str().unwrap()).into();
        }
    };
    assert_refused(respell("/header/time", |it| it.replace('Z', "+00:00")), "one valid spelling");
    assert_refused(respell("/header/task", |it| format!(" {it}")), "one valid spelling");
    assert_refused(respell("/header/prev", str::to_uppercase), "is not a digest");
    assert_refused(respell("/salt", |it| format!("0x{it}")), "32 lower-case hex digits");
    assert_refused(|it| it[0]["header"]["index"] = json!(7.0), "no floats");
    assert_refused(|it| it[0]["header"]["v"] = json!(2), "version 2 is not known");
}

#[test]
fn a_duplicate_key_is_refused_at_every_level() {
    for (key, place) in [
        ("format", "duplicate field `format`"),
        ("proof", "entries[0]: duplicate field `proof`"),
        ("index", "entries[0].header: duplicate field `index`"),
        ("address", "entries[2].body.arguments: duplicate field `address`"),
    ] {
        let value = if key == "proof" { "[]" } else { r#""avalanche-ai.bundle/1""# };
        let file = SAMPLE.file.replacen(
            &format!("\"{key}\":"),
            &format!("\"{key}\":{value},\"{key}\":"),
            1,
        );
        assert!(refusal(&file).message.contains(place), "{}", refusal(&file));
    }
}

#[test]
fn another_key_does_not_open_it() {
    assert_eq!(Log::new().verify(&SAMPLE.file).unwrap_err().code, "wrong-key");
}

#[test]
fn a_receipt_without_the_disclaimer_is_refused() {
    let (mut log, task) = (Log::new(), TaskId::random().unwrap());
    let mut receipt = Receipt::new(task, Status::Completed, "", Verdict::Allow);
    receipt.disclaimer = "All of it is right.".into();
    log.append(task, &receipt);
    let problem = log.verify(log.bundle(task).to_json().unwrap()).unwrap_err();
    assert_eq!(problem.message, "record 0: the receipt lacks the fixed disclaimer");
}

#[test]
fn the_limits_refuse_what_is_beyond_them_and_nothing_that_a_ledger_holds() {
    assert_eq!(refusal(vec![b' '; MAX_BUNDLE_BYTES + 1]).code, "bundle-too-large");
    assert_eq!(refusal("[".repeat(1 << 20)).code, "bundle-too-deep");

    let (mut log, task) = (Log::new(), TaskId::random().unwrap());
    let deepest = (2..MAX_BODY_DEPTH).fold(json!(0), |inner, _| json!([inner]));
    log.append(task, &Recall { entries: vec![deepest] });
    log.append(task, &Receipt::new(task, Status::Completed, "", Verdict::Allow));
    log.verify(log.bundle(task).to_json().unwrap()).unwrap();
}

#[test]
fn withheld_bodies_leave_no_trace_and_are_reported() {
    let mut log = Log::new();
    let task = log.task("public");
    let mut bundle = log.bundle(task);
    for selector in ["Tool_Result", "4"] {
        bundle.withhold(&selector.parse().unwrap()).unwrap();
    }
    let file = bundle.to_json().unwrap();
    assert!(!file.contains("1.5 AVAX"));
    let report = log.verify(file).unwrap();
    assert_eq!((report.withheld, report.answer, report.facts), (vec![3, 4], None, vec![]));

    for refused in ["receipt", "6", "tool-results", "99"] {
        assert_eq!(bundle.withhold(&refused.parse().unwrap()).unwrap_err().code, "bad-withhold");
    }
}

proptest! {
    #![proptest_config(seeded(1024))]

    /// A change that only respells the JSON, such as `\u001F` for `\u001f`, changes nothing.
    #[test]
    fn random_changes_fail_unless_the_json_means_the_same(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..3, 0_u8..0x88), 1..3),
    ) {
        let mut file = SAMPLE.file.clone().into_bytes();
        for (place, how, byte) in edits {
            let place = place.index(file.len());
            match how {
                0 => file[place] = byte,
                1 => file.insert(place, byte),
                _ => drop(file.remove(place)),
            }
        }
        let meaning = |file: &[u8]| serde_json::from_slice::<Value>(file).ok();
        match SAMPLE.log.verify(&file) {
            Ok(_) => prop_assert_eq!(meaning(&file), meaning(SAMPLE.file.as_bytes())),
            Err(problem) => prop_assert_eq!(problem.kind, ProblemKind::Unverified),
        }
    }
}

#[test]
fn a_bundle_of_exactly_the_limit_is_read() {
    let padding = " ".repeat(MAX_BUNDLE_BYTES - SAMPLE.file.len());
    SAMPLE.log.verify(SAMPLE.file.clone() + &padding).unwrap();
}

#[test]
fn a_bundle_is_written_only_up_to_the_size_that_can_be_read() {
    let answers = 2 * MAX_BUNDLE_BYTES / MAX_BODY_BYTES;
    let written = |text_bytes: usize| {
        let (mut log, task) = (Log::new(), TaskId::random().unwrap());
        for index in 0..answers {
            log.append(task, &Answer::new("x".repeat((text_bytes + index) / answers)));
        }
        log.append(task, &Receipt::new(task, Status::Completed, "", Verdict::Allow));
        log.bundle(task).to_json().map(|file| file.len())
    };
    let room = MAX_BUNDLE_BYTES - written(0).unwrap();
    assert_eq!(written(room).unwrap(), MAX_BUNDLE_BYTES);
    assert_eq!(written(room + 1).unwrap_err().code, "bundle-too-large");
}

#[test]
fn text_in_strings_cannot_hide_nesting() {
    assert_eq!(refusal(r#"["]","#.repeat(200)).code, "bundle-too-deep");
    assert_eq!(refusal(r"\[".repeat(200)).code, "bundle-too-deep");
}

#[test]
fn withholding_what_a_task_lacks_names_it() {
    let mut log = Log::new();
    let task = log.task("X");
    for (selector, named) in [("99", "with index 99"), ("plan", "of kind `plan`")] {
        let problem = log.bundle(task).withhold(&selector.parse().unwrap()).unwrap_err();
        assert_eq!(problem.message, format!("this task has no record {named}"));
    }
}
