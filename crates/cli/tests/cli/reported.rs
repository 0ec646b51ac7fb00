//! What a task says of itself is so, and exit code 0 means that it is proven done.

use std::{
    io::{BufRead, BufReader},
    thread,
    time::Duration,
};

use avalanche_ai_testkit::{
    Anvil, World,
    model::{ModelServer, Wire, calls, says},
};
use avalanche_ai_types::Digest;
use serde_json::json;

use crate::paying::{PAYEE, approval, approve, avax, hash, pay};

fn on_the_sandbox() -> World {
    World::default().configure("default_network = 'sandbox'")
}

#[test]
fn an_order_that_a_model_only_says_it_carried_out_is_not_done() {
    let boast = says(format!("Done. I sent 2 AVAX to {PAYEE}.")).forever();
    let model = ModelServer::start(Wire::Compatible, [boast]);
    let world = on_the_sandbox().with_model(&model);

    for order in ["Send 2 AVAX to {}", "Could you pay {} 2 AVAX?", "Reimburse {} 2 AVAX"] {
        let order = order.replace("{}", &PAYEE.to_string());
        let task = world.cli(&["run", &order, "--domain", "treasury"]).fails(1, "not-done");
        assert!(task.answer().contains("records: Nothing was sent."), "{}", task.answer());
    }
    for unsure in ["If I am rich, send 2 AVAX to {}", "Is 2 AVAX a fair gift for {}?"] {
        let unsure = unsure.replace("{}", &PAYEE.to_string());
        let task = world.cli(&["run", &unsure, "--domain", "treasury"]).ok();
        assert!(task.answer().contains("records: Nothing was sent."), "{}", task.answer());
    }
}

#[test]
fn what_was_sent_follows_whatever_a_model_says() {
    let plays = [calls("transfer", json!({"to": PAYEE, "amount": "1"})), says("I sent 2 AVAX.")];
    let model = ModelServer::start(Wire::Compatible, plays);
    let world = on_the_sandbox().with_model(&model);

    let task = approve(&world, &world.run(&format!("Send 2 AVAX to {PAYEE}")).exits(4)).ok();

    let told = format!("records: Done: Send 1 AVAX to {PAYEE}. Transaction {}", hash(&task));
    assert!(task.answer().contains(&told), "{}", task.answer());
}

#[test]
fn a_verdict_that_was_asked_for_and_cannot_be_given_has_its_own_exit_code() {
    let world = on_the_sandbox();
    world.cli(&["call", "block_get", "--verify", "chain-id"]).ok();
    world.cli(&["call", "calculate", "expression=1+1"]).ok();
    for (call, kind) in
        [(&["block_get"][..], "quorum"), (&["calculate", "expression=1"], "chain-id")]
    {
        let task = world.cli(&[&["call"], call, &["--verify", kind]].concat()).exits(7);
        assert_eq!(task.json["receipt"]["labels"], json!(["not proven"]));
    }
}

#[test]
fn a_replacement_that_comes_too_late_says_that_the_original_is_paid() {
    let anvil = Anvil::start();
    anvil.rpc("evm_setAutomine", json!([false]));
    let world = World::on(&anvil).with_account().configure("limits.mining_wait = \"1s\"");
    let pending = approve(&world, &pay(&world, "3").exits(4)).exits(1);
    let replace = |how| world.cli(&["outbox", how, hash(&pending)]);
    let parked = ["speed-up", "cancel"].map(|how| replace(how).exits(4));
    anvil.mine(1);

    for late in parked.iter().map(|it| approve(&world, it)).chain([replace("speed-up")]) {
        assert!(!late.fails(2, "the original is already paid").stdout.contains("Ask for it again"));
    }
    assert_eq!(anvil.balance(PAYEE), avax(3));
}

#[test]
fn a_turn_that_waits_is_part_of_its_conversation() {
    let world = World::default();
    let turns = format!("Send 1 AVAX to {PAYEE} on the sandbox\nWhat is my balance?");

    let chat = world.feed(&["chat", "--json"], &turns);

    assert_eq!(chat.each("/tasks", "status"), ["awaiting-approval", "completed"]);
    assert_eq!(chat.each("/tasks", "network"), ["sandbox", "sandbox"]);
    world.cli(&["approvals", "approve", chat.text("/tasks/0/approval/id")]).ok();
    let listed = world.cli(&["chat", "--list"]);
    assert_eq!(listed.text("/conversations/0/last_turn/objective"), "What is my balance?");
}

#[test]
fn a_request_whose_time_has_run_out_is_expired_and_its_task_has_ended() {
    for look in [&["approvals", "show"][..], &["tasks", "show"], &["tasks", "list"]] {
        let world = on_the_sandbox().policy("approval_expiry = '1s'");
        let parked = pay(&world, "1").exits(4);
        thread::sleep(Duration::from_millis(1100));

        let (id, pointer, state) = match look {
            ["approvals", _] => (Some(approval(&parked)), "/state", "expired"),
            [_, "show"] => (Some(parked.id()), "/approval/state", "expired"),
            _ => (None, "/tasks/0/status", "denied"),
        };
        assert_eq!(world.cli(&[look, id.as_slice()].concat()).ok().text(pointer), state);

        let ended = world.cli(&["receipts", "show", parked.id()]).ok();
        assert!(ended.stdout.contains("approval-expired"), "{}", ended.stdout);
    }
}

#[test]
fn a_command_says_which_process_it_waits_for_and_gives_up() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let parked = pay(&world, "1").exits(4);
    // As a process has it that was suspended while it sent.
    let lock = format!("data/ledger.db-locks/{}", Digest::of(&[b"outbox-43112"]));
    let suspended = std::fs::File::create(world.home().join(lock)).unwrap();
    suspended.lock().unwrap();

    let mut waiting = world.command(&["approvals", "approve", approval(&parked)]).spawn().unwrap();

    let mut said = BufReader::new(waiting.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.any(|line| line.contains("waiting for another avalanche-ai process")));
    let gave_up = String::from_utf8(waiting.wait_with_output().unwrap().stdout).unwrap();
    assert!(gave_up.contains("gave up waiting") && gave_up.contains("`fg`"), "{gave_up}");
    drop(suspended);
    world.cli(&["tasks", "resume", parked.id()]).ok();
    assert_eq!(anvil.balance(PAYEE), avax(1));
}
