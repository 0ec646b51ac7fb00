//! The bytes of one record.

use avalanche_ai_evidence::{
    Draft, Entry, Header, MAX_BODY_BYTES, MAX_BODY_DEPTH,
    record::{Answer, Intent, Recall, Receipt, Status},
};
use avalanche_ai_types::{Digest, TaskId, Verdict, canonical_json};
use serde_json::{Value, json};

use crate::log::Log;

/// The example of `docs/evidence-format.md`. Its hashes were computed with Python's hashlib.
#[test]
fn the_documented_example_has_the_documented_hashes() {
    let header = json!({
        "v": 1, "index": 0, "prev": "0".repeat(64), "time": "2026-01-01T00:00:00.000Z",
        "task": "task-0123456789abcdef", "kind": "answer",
        "digest": "0cfba33f780e9a3a8c826b316b21f2737f1a93e3c8a34410c98f001e1b96c97a",
    });
    let parsed: Header = serde_json::from_value(header.clone()).unwrap();
    let entry = Entry::from_parts(parsed, [0x11; 16], r#"{"text":"1.5 AVAX"}"#.to_owned());
    entry.check().unwrap();
    assert_eq!(
        entry.hash().to_string(),
        "57fbf8194ebdf3de692be06200dd8b32835babecfa4d7fdd8191457c2739e951"
    );

    let mut line = Vec::new();
    entry.write_line(&mut line);
    assert_eq!(
        serde_json::from_slice::<Value>(&line).unwrap(),
        json!({"header": header, "salt": "11".repeat(16), "body": {"text": "1.5 AVAX"}})
    );
}

#[test]
fn a_sealed_draft_hashes_its_canonical_header_and_keeps_its_body() {
    let answer = Answer::new("é\n");
    let seal = || Draft::new(TaskId::random().unwrap(), &answer).unwrap().seal(7, Digest([9; 32]));
    let entry = seal();
    let canonical = canonical_json(&entry.header).unwrap();
    assert_eq!(entry.hash(), Digest::of(&[&[0], canonical.as_bytes()]));
    assert_eq!(entry.body().unwrap(), Some(answer.clone()));
    assert_eq!(entry.body::<Intent>().unwrap(), None);
    assert_ne!(entry.header.digest, seal().header.digest, "equal bodies must not be linkable");
}

#[test]
fn a_body_that_no_verifier_would_read_is_not_drafted() {
    let task = TaskId::random().unwrap();
    let nested = |depth| Recall { entries: vec![(2..depth).fold(json!(0), |it, _| json!([it]))] };
    assert!(Draft::new(task, &nested(MAX_BODY_DEPTH)).is_ok());
    assert_eq!(Draft::new(task, &nested(MAX_BODY_DEPTH + 1)).unwrap_err().code, "record-too-large");
    let long = Answer::new("x".repeat(MAX_BODY_BYTES));
    assert_eq!(Draft::new(task, &long).unwrap_err().code, "record-too-large");
    assert!(Draft::new(task, &Recall { entries: vec![json!(1.5)] }).is_err());
}

#[test]
fn a_record_has_the_time_of_its_draft() {
    let draft = Draft::new(TaskId::random().unwrap(), &Answer::new("")).unwrap();
    assert_eq!(draft.time(), draft.seal(0, Digest::default()).header.time);
}

#[test]
fn an_integer_in_a_bundle_may_be_as_large_as_one_in_a_record() {
    let (mut log, task) = (Log::new(), TaskId::random().unwrap());
    log.append(task, &Recall { entries: vec![json!(1_u64 << 53)] });
    log.append(task, &Receipt::new(task, Status::Completed, "", Verdict::Allow));
    log.verify(log.bundle(task).to_json().unwrap()).unwrap();
}
