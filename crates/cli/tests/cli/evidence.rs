//! The ledger: `evidence verify`, `export`, `checkpoint` and `key`, and the mirror.

use std::fs;

use avalanche_ai_testkit::{Ran, World};
use serde_json::{Value, json};

fn sum(world: &World) -> Ran {
    world.call("calculate", json!({"expression": "1200 + 34"}))
}

fn edit(world: &World, sql: &str) {
    let database = rusqlite::Connection::open(world.home().join("data/ledger.db")).unwrap();
    database.execute_batch(sql).unwrap();
}

fn size(world: &World) -> u64 {
    world.cli(&["evidence", "verify"]).ok().json["size"].as_u64().unwrap()
}

#[test]
fn an_edited_record_stops_tasks_and_is_named_while_the_rest_can_be_exported() {
    let world = World::default();
    assert_eq!(size(&world), 0);
    sum(&world).ok();
    let records = size(&world);
    edit(&world, "UPDATE records SET body = '{}' WHERE idx = 2");

    world.cli(&["evidence", "verify"]).fails(5, "record 2: its body does not match");
    world.cli(&["evidence", "checkpoint"]).fails(5, "record 2: ");
    sum(&world).fails(5, "record 2: ");
    assert_eq!(world.plain(&["evidence", "export"]).ok().stdout.lines().count() as u64, records);

    edit(&world, "UPDATE records SET salt = x'00' WHERE idx = 3");
    let export = world.cli(&["evidence", "export"]).fails(5, "record 3: ");
    assert_eq!(export.json["entries"].as_array().unwrap().len(), 3);
}

#[test]
fn an_edit_under_the_checkpoint_is_found_when_its_task_is_shown_or_exported() {
    let world = World::default();
    let task = sum(&world).ok();
    world.plain(&["evidence", "checkpoint"]).ok();
    edit(&world, "UPDATE records SET body = replace(body, '1200', '1300') WHERE idx = 0");
    sum(&world).ok();
    world.cli(&["tasks", "show", task.id()]).fails(5, "record 0: ");
    world.cli(&["receipts", "export", task.id()]).fails(5, "record 0: ");
}

#[test]
fn a_checkpoint_kept_elsewhere_exposes_truncation_and_a_rewritten_history() {
    let world = World::default();
    sum(&world).ok();
    let one_task = size(&world);
    let task = sum(&world).ok();
    let note = world.plain(&["evidence", "checkpoint"]).ok().stdout;
    let verify = |content: &str| {
        world.file("kept", content);
        world.cli(&["evidence", "verify", "--checkpoint", "kept"])
    };
    let as_mailed = format!("\u{feff}{}", note.trim_end().replace('\n', " \r\n"));
    let as_json = world.cli(&["evidence", "checkpoint"]).ok().stdout;
    let in_a_bundle = world.plain(&["receipts", "export", task.id()]).ok().stdout;
    sum(&world).ok();
    for kept in [&note, &as_mailed, &as_json, &in_a_bundle] {
        assert_eq!(verify(kept).ok().json["extends"]["size"], 2 * one_task);
    }
    verify(&note.replace(&format!("\n{}\n", 2 * one_task), "\n1\n")).fails(5, "its signature");
    verify(&World::default().plain(&["evidence", "checkpoint"]).stdout).fails(5, "wrong-key");
    verify("hello").fails(5, "malformed");

    // Somebody with the whole home folder drops two tasks, then runs others in their place.
    edit(
        &world,
        &format!(
            "DELETE FROM records WHERE idx >= {one_task}; DELETE FROM documents; DELETE FROM tags"
        ),
    );
    world.cli(&["evidence", "verify"]).fails(5, &format!("record {one_task} is missing"));
    fs::remove_file(world.home().join("data/ledger.db-mark")).unwrap();
    assert_eq!(size(&world), one_task);
    verify(&note).fails(5, "ledger-truncated");
    sum(&world).ok();
    verify(&note).fails(5, "ledger-rewritten");
}

#[test]
fn a_lost_key_stops_tasks_until_a_new_one_is_adopted() {
    let world = World::default();
    sum(&world).ok();
    world.file("kept", world.plain(&["evidence", "checkpoint"]).ok().stdout);
    let old = world.cli(&["evidence", "key"]).ok();
    fs::remove_file(world.home().join("data/ledger.key")).unwrap();
    sum(&world).fails(1, "evidence key --adopt");

    assert_ne!(world.cli(&["evidence", "key", "--adopt"]).ok().text("/key"), old.text("/key"));
    sum(&world).ok();
    world.cli(&["evidence", "verify", "--checkpoint", "kept", "--key", old.text("/key")]).ok();
}

#[test]
fn processes_that_start_together_keep_one_ledger_and_one_mirror() {
    let world = World::default().configure("evidence.mirror = \"../project/audit/ledger.jsonl\"");
    let start = |_| world.command(&["call", "calculate", "expression=1+1"]).spawn().unwrap();
    for child in Vec::from_iter((0..10).map(start)) {
        Ran::from(child.wait_with_output().unwrap()).ok();
    }

    let export = world.plain(&["evidence", "export"]).ok().stdout;
    assert_eq!(fs::read_to_string(world.project().join("audit/ledger.jsonl")).unwrap(), export);
    let entries: Vec<Value> = export.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(entries.len() as u64, size(&world));
    assert_eq!(entries.iter().filter(|it| it["header"]["kind"] == "receipt").count(), 10);
    assert_eq!(world.cli(&["evidence", "export"]).ok().json, json!({ "entries": entries }));

    let key = world.cli(&["evidence", "key"]).ok();
    let arguments = json!({"file": "audit/ledger.jsonl", "key": key.text("/key")});
    world.call("receipt_verify", arguments).fails(3, "protected-file");
}
