//! A dry run shows the approval screen, and leaves nothing behind.

use avalanche_ai_testkit::{
    Anvil, Ran, Served, World,
    model::{ModelServer, Wire, calls, says},
};
use avalanche_ai_types::U256;
use serde_json::{Value, json};

use crate::paying::{
    PAYEE, PAYER, approve, approve_only, avax, daily_cap, grant, hash, pay, unlocked,
};

fn dry(world: &World, more: &[&str]) -> Ran {
    world.cli(&[&["call", "transfer", &format!("to={PAYEE}"), "--dry-run"], more].concat())
}

#[track_caller]
fn assert_shown(task: &Value, title: &str) {
    let output = &task["calls"].as_array().unwrap().last().unwrap()["output"];
    assert!(output["text"].as_str().unwrap().contains(title), "{task:#}");
    assert!(task["answer"].as_str().unwrap().contains("nothing was sent"), "{task:#}");
    assert_eq!((&task["approval"], &task["transactions"]), (&Value::Null, &json!([])));
    assert_eq!(task["receipt"]["labels"], json!(["dry run"]));
}

#[test]
fn it_is_never_signed_and_uses_up_no_cap_key_or_standing_approval() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account().policy(&daily_cap("5 AVAX"));
    grant(&world, &["--cap", "5 AVAX"]);
    unlocked(&world, || {
        let argument = json!({"to": PAYEE, "amount": "3", "dry_run": true, "idempotency_key": "k"});
        for task in [dry(&world, &["amount=3", "dry_run=false"]), world.call("transfer", argument)]
        {
            let task = task.ok();
            assert_shown(&task.json, "Send 3 AVAX");
            assert!(task.answer().contains("at once, under the standing"));
        }
        assert_shown(
            &world.cli(&["run", &format!("Send 3 AVAX to {PAYEE}"), "--dry-run"]).ok().json,
            "3 AVAX",
        );
        assert_shown(&dry(&world, &["amount=3", "export=true"]).ok().json, "Send 3 AVAX");
        assert_eq!(anvil.rpc("eth_getTransactionCount", json!([PAYER, "pending"])), "0x0");
        assert!(!world.home().join("exports").exists());
        assert!(!world.cli(&["approvals", "list", "--all"]).ok().stdout.contains("Send 3"));

        world.call("transfer", json!({"to": PAYEE, "amount": "3", "idempotency_key": "k"})).ok();
        let repeat = dry(&world, &["amount=3", "idempotency_key=k"]).ok();
        assert!(repeat.answer().contains("would do nothing new"));
        dry(&world, &["amount=2.5"]).fails(3, "daily-cap");
        dry(&world, &["amount=99999"]).fails(2, "insufficient-funds");
    });
    assert_eq!(anvil.balance(PAYEE), avax(3));
}

#[test]
fn it_does_not_go_on_with_an_approved_task_of_the_same_words() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let to = format!("to={PAYEE}");
    approve_only(
        &world,
        &world.cli(&["call", "transfer", &to, "amount=1", "idempotency_key=k"]).exits(4),
    );

    unlocked(&world, || dry(&world, &["amount=1", "idempotency_key=k"]).ok());

    assert_eq!(anvil.balance(PAYEE), U256::ZERO);
}

#[test]
fn every_command_that_writes_takes_the_flag() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account().configure("limits.mining_wait = '1s'");
    let to = format!("to={PAYEE}");
    let printed =
        world.plain(&["call", "transfer", &to, "amount=1", "-n", "sandbox", "--dry-run"]).ok();
    assert_eq!(printed.stdout.matches("Simulated effects").count(), 1, "{}", printed.stdout);
    assert_shown(&world.cli(&["evidence", "anchor", "--dry-run"]).ok().json, "Anchor");
    assert_shown(
        &world.cli(&["approvals", "grant", "transfer", &to, "amount=1", "--dry-run"]).ok().json,
        "Send",
    );
    grant(&world, &["--cap", "5 AVAX", "--dry-run"]);
    world.cli(&["run", "Remember that the sky is green", "--dry-run"]).ok();
    assert!(!world.cli(&["memory", "list"]).ok().stdout.contains("green"));
    world.cli(&["call", "file_write", "path=a.txt", "content=hello", "--dry-run"]).ok();
    assert!(!world.project().join("a.txt").exists());

    anvil.rpc("evm_setAutomine", json!([false]));
    let stuck = approve(&world, &pay(&world, "1").exits(4));
    for (action, title) in [("speed-up", "Speed up"), ("cancel", "Cancel")] {
        assert_shown(&world.cli(&["outbox", action, hash(&stuck), "--dry-run"]).ok().json, title);
    }

    let served = Served::start(&world);
    let call =
        json!({"tool": "transfer", "arguments": {"to": PAYEE, "amount": "2"}, "dry_run": true});
    assert_shown(&served.post("calls?wait=true", call).ok().json, "Send 2 AVAX");
    let run = json!({"objective": format!("Send 2 AVAX to {PAYEE}"), "dry_run": true});
    assert_shown(&served.post("tasks?wait=true", run).ok().json, "Send 2 AVAX");
}

#[test]
fn a_model_can_neither_leave_a_dry_run_nor_pass_one_off_as_the_payment() {
    let run = |dry_run: bool, words: &str, flags: &[&str]| {
        let transfer = calls("transfer", json!({"to": PAYEE, "amount": "1", "dry_run": dry_run}));
        let model = ModelServer::start(Wire::ALL[0], [transfer, says("There it is.")]);
        let world = World::default().configure("default_network = 'sandbox'").with_model(&model);
        world.cli(&[&["run", &format!("Send 1 AVAX to {PAYEE}{words}")], flags].concat())
    };

    assert_shown(&run(false, "", &["--dry-run"]).ok().json, "Send 1 AVAX");
    assert_shown(&run(true, " as a dry run", &[]).ok().json, "Send 1 AVAX");
    run(true, "", &[]).fails(1, "not-done");
}
