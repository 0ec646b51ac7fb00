//! What the ledger notices when its database is edited, and what it proves when it is not.

use std::{fs, ops::Range};

use avalanche_ai_evidence::{Bundle, Checkpoint, tree::Tip};
use avalanche_ai_store::{Batch, Ledger, Store};
use avalanche_ai_types::{Problem, TaskId};
use rusqlite::params;

use crate::{answer, receipt, sqlite::Home, task};

/// Ten tasks of ten records. The stored checkpoint covers the first 80.
async fn hundred_records() -> (Home, Vec<TaskId>) {
    let (home, tasks) = (Home::new(), Vec::from_iter((0..10).map(|_| task())));
    let ledger = home.ledger().await.unwrap();
    for &task in &tasks {
        let records = (0..9).map(|n| answer(task, n)).chain([receipt(task)]).collect();
        ledger.commit(Batch { records, writes: vec![] }).await.unwrap();
    }
    (home, tasks)
}

async fn full_check(home: &Home) -> Result<u64, Problem> {
    home.unchecked().await.verify(&mut |_, _| ()).await.map(|head| head.size)
}

/// Replaces the records in `range` as a careful forger would, with every hash of their own right.
async fn forge(home: &Home, range: Range<u64>) {
    let store = home.store().await;
    let completed = store.completed(Tip::records(range.start)).await.unwrap();
    let mut tip = Tip::resume(range.start, &completed).unwrap();
    for old in store.entries(range).await.unwrap() {
        let new = answer(old.header.task, "forged").seal(tip.size(), tip.last());
        let completed: Vec<u8> = tip.push(new.hash()).iter().flat_map(|hash| hash.0).collect();
        let (header, index) = (&new.header, i64::try_from(new.header.index).unwrap());
        let sql = "UPDATE records SET prev = ?, time = ?, kind = 'answer', digest = ?,
            completed = ?, salt = ?, body = ? WHERE idx = ?";
        let (time, salt, body) = (header.time.millis(), new.salt(), new.body_text());
        let values = params![header.prev.0, time, header.digest.0, completed, salt, body, index];
        home.database().execute(sql, values).unwrap();
    }
}

#[tokio::test]
async fn an_honest_ledger_verifies_and_reports_its_progress() {
    let (home, _) = hundred_records().await;
    let (ledger, mut progress) = (home.ledger().await.unwrap(), Vec::new());
    let head = ledger.verify(&mut |done, of| progress.push((done, of))).await.unwrap();
    assert_eq!(progress.last(), Some(&(100, 100)));
    let (signed, key) = (ledger.checkpoint().await.unwrap(), ledger.key().await.unwrap());
    assert_eq!(Checkpoint::open(signed.note(), &key).unwrap().head(), head);
}

#[tokio::test]
async fn an_edit_of_any_column_is_found_at_its_index() {
    let edits = [
        "body = replace(body, '3', '4')",
        "body = ' ' || body",
        "salt = zeroblob(16)",
        "salt = x'00'",
        "v = 2",
        "prev = zeroblob(32)",
        "time = time + 1",
        "time = -1",
        "kind = 'plan'",
        "digest = zeroblob(32)",
        "task = ' ' || task",
        "task = (SELECT task FROM records WHERE idx = 0)",
        "task_start = 0",
        "completed = unhex(substr(hex(completed), 1, 64))",
        "idx = 1000",
    ];
    let statements = edits.map(|edit| format!("UPDATE records SET {edit} WHERE idx = 43"));
    let others = [
        "DELETE FROM records WHERE idx = 43",
        "UPDATE records SET idx = -1 WHERE idx = 43; UPDATE records SET idx = 43 WHERE idx = 44;
         UPDATE records SET idx = 44 WHERE idx = -1",
    ];
    for sql in statements.iter().map(String::as_str).chain(others) {
        let (home, tasks) = hundred_records().await;
        home.database().execute_batch(sql).unwrap();
        let problem = full_check(&home).await.unwrap_err();
        assert!(problem.message.starts_with("record 43: "), "{sql}: {problem}");
        assert!(home.unchecked().await.checked_task(tasks[4]).await.is_err(), "{sql}");
    }
}

#[tokio::test]
async fn a_record_that_was_hashed_again_is_found_at_its_index() {
    let (home, tasks) = hundred_records().await;
    forge(&home, 42..43).await;
    assert!(full_check(&home).await.unwrap_err().message.starts_with("record 42: the link"));
    let problem = home.ledger().await.unwrap().checked_task(tasks[4]).await.unwrap_err();
    assert!(problem.message.starts_with("record 42: "), "{problem}");
}

#[tokio::test]
async fn a_task_that_was_dropped_from_the_index_is_found() {
    let (home, _) = hundred_records().await;
    home.database().execute("DELETE FROM task_starts WHERE idx = 40", []).unwrap();
    let problem = full_check(&home).await.unwrap_err();
    assert_eq!(problem.message, "record 40: the index by task disagrees with its header");
}

#[tokio::test]
async fn starting_checks_the_records_after_the_checkpoint_and_no_others() {
    let (home, _) = hundred_records().await;
    let edit = |index: u32| {
        home.database().execute("UPDATE records SET body = '{}' WHERE idx = ?", [index]).unwrap()
    };
    edit(79);
    home.ledger().await.unwrap();
    edit(80);
    assert!(home.ledger().await.err().unwrap().message.starts_with("record 80: "));
}

#[tokio::test]
async fn the_stored_checkpoint_exposes_truncation_and_rewriting_at_the_next_start() {
    let (home, _) = hundred_records().await;
    forge(&home, 5..100).await;
    assert_eq!(home.ledger().await.err().unwrap().code, "ledger-rewritten");
    assert_eq!(full_check(&home).await.unwrap_err().code, "ledger-rewritten");

    home.truncate(70);
    assert_eq!(home.ledger().await.err().unwrap().code, "ledger-truncated");
    assert!(full_check(&home).await.unwrap_err().message.starts_with("record 70 is missing"));
}

#[tokio::test]
async fn a_checkpoint_kept_elsewhere_exposes_a_forger_who_has_the_key() {
    let (home, _) = hundred_records().await;
    let ledger = home.ledger().await.unwrap();
    let kept = ledger.checkpoint().await.unwrap().head();
    ledger.commit(answer(task(), "later").into()).await.unwrap();
    ledger.check_extends(kept).await.unwrap();

    let signed_anew = async || -> Ledger {
        home.database().execute("DELETE FROM documents", []).unwrap();
        let ledger = home.ledger().await.unwrap();
        ledger.checkpoint().await.unwrap();
        full_check(&home).await.unwrap();
        ledger
    };
    forge(&home, 5..101).await;
    assert_eq!(signed_anew().await.check_extends(kept).await.unwrap_err().code, "ledger-rewritten");
    home.truncate(5);
    assert_eq!(signed_anew().await.check_extends(kept).await.unwrap_err().code, "ledger-truncated");
}

#[tokio::test]
async fn a_running_ledger_signs_no_record_that_was_edited_behind_its_back() {
    let home = Home::new();
    let ledger = home.ledger().await.unwrap();
    let records = vec![answer(task(), ""); 40];
    ledger.commit(Batch { records, writes: vec![] }).await.unwrap();
    home.database().execute("UPDATE records SET body = '{}' WHERE idx = 7", []).unwrap();
    assert_eq!(ledger.checkpoint().await.unwrap_err().code, "bad-record");
    let refused = ledger.commit(answer(task(), "").into()).await.unwrap_err();
    assert_eq!(Problem::from(refused).code, "bad-record");
}

#[tokio::test]
async fn a_lost_key_is_not_replaced_until_the_operator_says_so() {
    let (home, _) = hundred_records().await;
    let old = home.ledger().await.unwrap().key().await.unwrap().to_string();
    fs::remove_file(home.file("ledger.key")).unwrap();
    assert_eq!(home.ledger().await.err().unwrap().code, "ledger-key-missing");
    assert_eq!(home.unchecked().await.key().await.unwrap_err().code, "ledger-key-missing");

    home.unchecked().await.adopt_key(&mut |_, _| ()).await.unwrap();
    assert_ne!(home.ledger().await.unwrap().key().await.unwrap().to_string(), old);
    assert_eq!(full_check(&home).await, Ok(100));
}

#[tokio::test]
async fn every_ended_task_has_a_bundle_that_verifies() {
    let (home, tasks) = hundred_records().await;
    let ledger = home.ledger().await.unwrap();
    let (key, running) = (ledger.key().await.unwrap(), task());
    let records = vec![answer(running, ""), answer(tasks[0], "after its receipt")];
    ledger.commit(Batch { records, writes: vec![] }).await.unwrap();

    for id in tasks {
        let file = ledger.bundle(id).await.unwrap().to_json().unwrap();
        let report =
            Bundle::parse(file.as_bytes()).unwrap().verify(&key).unwrap().report().unwrap();
        assert_eq!((report.receipt.id, report.records.len()), (id, 10));
    }
    assert_eq!(ledger.checked_task(running).await.unwrap().len(), 1);
    assert_eq!(ledger.bundle(running).await.unwrap_err().code, "no-receipt");
    assert_eq!(ledger.bundle(task()).await.unwrap_err().code, "unknown-task");
}
