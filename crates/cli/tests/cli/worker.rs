//! A task goes on in the same way whether the command line, HTTP or MCP began it.

use std::{thread, time::Duration};

use avalanche_ai_testkit::{
    Anvil, McpClient, Ran, Served, World,
    model::{ModelServer, Wire, calls, says, stalls},
};
use avalanche_ai_types::U256;
use serde_json::json;

use crate::{
    paid_once::{Unattended, a_month_passes, go_on, pause},
    paying::{
        PAYEE, PAYER, approval, approve, approve_only, avax, grant, hash, pay, resume, unlocked,
    },
};

/// A world in which no command waits for a block, on a chain that mines only when told to.
fn slow(anvil: &Anvil) -> World {
    pause(anvil);
    World::on(anvil).with_account().configure("limits.mining_wait = \"0s\"")
}

fn show(world: &World, id: &str) -> Ran {
    world.cli(&["tasks", "show", id]).ok()
}

#[track_caller]
fn until_completed(served: &Served, id: &str) {
    served.until(&format!("tasks/{id}"), "/status", "completed");
}

/// Approves a parked task, and tries it while the signer is locked.
fn hold_up(world: &World, parked: &Ran) {
    approve_only(world, parked);
    let mut without_passphrase = world.command(&["tasks", "resume", parked.id()]);
    let tried = without_passphrase.env_remove("AVALANCHE_AI_PASSPHRASE").output().unwrap();
    Ran::from(tried).exits(4);
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    assert!((0..600).any(|_| {
        thread::sleep(Duration::from_millis(100));
        holds()
    }));
}

/// A model that pays 3 AVAX and then 4.
fn paying_twice() -> ModelServer {
    let pays = |amount| calls("transfer", json!({"to": PAYEE, "amount": amount}));
    ModelServer::start(Wire::Compatible, [pays("3"), pays("4"), says("Sent.")])
}

fn two_payments() -> String {
    format!("Send 3 AVAX to {PAYEE}, and then send 4 AVAX to {PAYEE}")
}

#[test]
fn a_server_ends_a_terminals_task_once_it_is_mined_and_a_retry_still_pays_nothing() {
    let anvil = Anvil::start();
    let world = slow(&anvil);
    let _unattended = Unattended::start(&world);
    let [retried, resumed] = ["3", "4"].map(|amount| pay(&world, amount).exits(1));
    go_on(&anvil);
    let served = Served::start(&world);
    until_completed(&served, retried.id());
    until_completed(&served, resumed.id());

    // Its caller last heard that it was not confirmed.
    assert_eq!(hash(&pay(&world, "3").ok()), hash(&retried));
    assert_eq!(anvil.balance(PAYEE), avax(3 + 4));
    // This one's caller is told, so the same call is the next payment.
    resume(&world, &resumed).ok();
    assert_ne!(hash(&pay(&world, "4")), hash(&resumed));
}

#[test]
fn an_mcp_server_ends_its_task_and_a_repeat_collects_it() {
    let anvil = Anvil::start();
    let world = slow(&anvil);
    world.cli(&["contacts", "add", "acme", &PAYEE.to_string()]).ok();
    let _unattended = Unattended::start(&world);
    let connect = || McpClient::stdio(&world.command(&["mcp"]));
    let pay = |client: &mut McpClient, amount| {
        client.call("transfer", json!({"to": "acme", "amount": amount}))["structuredContent"].take()
    };
    let mut client = connect();
    // The first is over the standing approval's cap, so it parks.
    let [repeated, read] = ["300", "4"].map(|amount| pay(&mut client, amount));
    world.cli(&["approvals", "approve", repeated["approval"]["id"].as_str().unwrap()]).exits(1);
    assert_eq!(read["status"], "running");
    go_on(&anvil);

    let mut client = connect();
    eventually(|| !world.cli(&["tasks", "list"]).each("/tasks", "status").contains(&"running"));
    let again = pay(&mut client, "300");
    assert_eq!((&again["id"], &again["status"]), (&repeated["id"], &json!("completed")));
    assert_eq!(anvil.balance(PAYEE), avax(300 + 4));
    client.call("task_get", json!({"id": read["id"]}));
    assert_ne!(pay(&mut client, "4")["transactions"][0]["hash"], read["transactions"][0]["hash"]);
}

#[test]
fn every_view_gives_a_payment_the_same_state() {
    let anvil = Anvil::start();
    let world = slow(&anvil);
    let first = approve(&world, &world.run(&format!("Send 3 AVAX to {PAYEE}")).exits(4)).exits(1);
    let second = pay(&world, "4").exits(4);
    go_on(&anvil);
    // The account's next payment finds the first one mined, and leaves its task alone.
    approve(&world, &second);
    let shown = show(&world, first.id());
    assert_eq!((shown.text("/status"), shown.text("/transactions/0/state")), ("running", "mined"));
    assert!(!shown.answer().contains("pending"), "{}", shown.answer());

    let outbox = world.cli(&["outbox", "list", "--all"]).ok();
    assert_eq!(outbox.each("/transactions", "state"), ["mined"; 2]);
    assert_eq!(world.cli(&["tasks", "list"]).each("/tasks", "status"), ["completed"; 2]);

    let served = Served::start(&world);
    assert_eq!(served.get("outbox").json["transactions"], outbox.json["transactions"]);
    assert_eq!(served.get(&format!("tasks/{}", first.id())).json, show(&world, first.id()).json);
    let mut case = world.cli(&["approvals", "show", approval(&first)]).ok().json;
    case.as_object_mut().unwrap().remove("approvals");
    assert_eq!(served.get(&format!("approvals/{}", approval(&first))).json, case);
}

#[test]
fn a_server_sends_what_a_locked_signer_held_up_and_nothing_that_was_left_for_later() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let [held_up, only_signed] = ["5", "7"].map(|amount| pay(&world, amount).exits(4));
    grant(&world, &["--cap", "2 AVAX"]);
    let covered = pay(&world, "1").exits(4);
    hold_up(&world, &held_up);
    approve_only(&world, &only_signed);

    // The newest are looked at first, so the other two have been passed over by then.
    unlocked(&world, || until_completed(&Served::start(&world), held_up.id()));
    for left in [only_signed, covered] {
        assert_eq!(show(&world, left.id()).text("/status"), "awaiting-approval");
    }
    assert_eq!(anvil.balance(PAYEE), avax(5));
}

#[test]
fn a_server_sends_nothing_that_was_held_up_once_the_policy_has_changed() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let held_up = pay(&world, "5").exits(4);
    hold_up(&world, &held_up);
    let _served = Served::start(&world);
    let world = world.policy("approval_expiry = \"2h\"");

    unlocked(&world, || {
        eventually(|| show(&world, held_up.id()).answer().contains("policy has changed"))
    });

    assert_eq!(anvil.balance(PAYEE), U256::ZERO);
}

#[test]
fn a_payment_that_was_held_up_is_not_sent_if_its_retry_has_paid() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let held_up = pay(&world, "5").exits(4);
    hold_up(&world, &held_up);
    let _unattended = Unattended::start(&world);
    let retry = pay(&world, "5").ok();

    until_completed(&Served::start(&world), held_up.id());

    assert!(show(&world, held_up.id()).answer().contains(hash(&retry)));
    assert_eq!(anvil.balance(PAYEE), avax(5));
}

#[test]
fn denying_a_tasks_second_payment_does_not_make_a_retry_pay_the_first_again() {
    let (anvil, model) = (Anvil::start(), paying_twice());
    let world = slow(&anvil).with_model(&model);
    let _unattended = Unattended::start(&world);
    let task = world.run(&two_payments()).exits(1);
    go_on(&anvil);
    Served::start(&world).until(&format!("tasks/{}", task.id()), "/status", "awaiting-approval");
    world.cli(&["approvals", "deny", approval(&show(&world, task.id()))]);

    assert_eq!(hash(&pay(&world, "3").ok()), hash(&task));
    assert_eq!(anvil.balance(PAYEE), avax(3));
}

#[test]
fn a_cancelled_retry_does_not_pay_when_the_payment_that_it_had_joined_is_dropped() {
    let anvil = Anvil::start();
    let world = slow(&anvil);
    let _unattended = Unattended::start(&world);
    pay(&world, "3").exits(1);
    let (served, objective) = (Served::start(&world), format!("Send 3 AVAX to {PAYEE}"));
    let retry = served.post("tasks?wait=true", json!({"objective": objective})).ok();
    let retry = format!("tasks/{}", retry.text("/id"));
    assert_eq!(served.post(&format!("{retry}/cancel"), json!({})).text("/status"), "running");
    drop(served);
    anvil.rpc("anvil_dropAllTransactions", json!([]));
    go_on(&anvil);
    anvil.send(PAYER, PAYER, U256::ZERO, []);

    Served::start(&world).until(&retry, "/status", "failed");

    assert_eq!(anvil.balance(PAYEE), U256::ZERO);
}

#[test]
fn a_result_that_nobody_collected_does_not_stand_for_next_months_payment() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    world.cli(&["contacts", "add", "acme", &PAYEE.to_string()]).ok();
    let pay = || {
        let arguments = json!({"to": "acme", "amount": "5"});
        McpClient::stdio(&world.command(&["mcp"])).call("transfer", arguments)["structuredContent"]
            .take()
    };
    let first = pay();
    let id = first["id"].as_str().unwrap();
    hold_up(&world, &show(&world, id));
    unlocked(&world, || until_completed(&Served::start(&world), id));
    a_month_passes(&world);
    let past = "json_quote(strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-30 days'))";
    world
        .sql(&format!("UPDATE documents SET body = {past} WHERE collection = 'uncollected-tasks'"));

    let next = pay();

    assert_ne!(next["id"], first["id"]);
    assert_eq!(next["status"], "awaiting-approval");
}

#[test]
fn behind_its_callers_back_a_task_uses_no_standing_approval() {
    let (anvil, model) = (Anvil::start(), paying_twice());
    let world = slow(&anvil).with_model(&model);
    let _unattended = Unattended::start(&world);
    let task = world.run(&two_payments()).exits(1);
    go_on(&anvil);
    world.cli(&["outbox", "list"]).ok();
    assert_eq!(model.requests().len(), 1, "a short command asked the model");

    Served::start(&world).until(&format!("tasks/{}", task.id()), "/status", "awaiting-approval");
    assert_eq!(anvil.balance(PAYEE), avax(3));
    resume(&world, &task);
    assert_eq!(show(&world, task.id()).each("/transactions", "hash").len(), 2);
}

#[test]
fn a_process_without_the_model_leaves_its_task_alone() {
    let (anvil, model) = (Anvil::start(), paying_twice());
    let world = slow(&anvil).with_model(&model);
    let task = approve(&world, &world.run(&two_payments()).exits(4)).exits(1);
    go_on(&anvil);
    let world = world.configure("model.provider = 'none'");
    world.cli(&["outbox", "list"]).ok();
    let shown = show(&world, task.id());
    assert_eq!((shown.text("/status"), shown.text("/transactions/0/state")), ("running", "mined"));
}

#[test]
fn a_cancellation_that_came_too_late_for_one_payment_stops_the_next() {
    let (anvil, model) = (Anvil::start(), paying_twice());
    let world = slow(&anvil).with_model(&model);
    let _unattended = Unattended::start(&world);
    let served = Served::start(&world);
    let task = served.post("tasks?wait=true", json!({"objective": two_payments()})).ok();
    let task = format!("tasks/{}", task.text("/id"));
    for _ in 0..2 {
        assert_eq!(served.post(&format!("{task}/cancel"), json!({})).text("/status"), "running");
    }
    drop(served);
    go_on(&anvil);

    let ended = Served::start(&world).until(&task, "/status", "failed");
    assert_eq!(ended.text("/error/code"), "stopped-after-sending");
    assert_eq!(anvil.balance(PAYEE), avax(3));
}

#[test]
fn a_terminal_and_a_server_cancel_each_others_tasks() {
    let model = ModelServer::start(Wire::Compatible, [stalls(), stalls()]);
    let world = World::default().with_model(&model);
    let (served, question) = (Served::start(&world), "What is my balance on the sandbox?");
    let servers = served.post("tasks", json!({"objective": question})).status(202);
    model.wait_for_requests(1);
    let mut terminal = world.command(&["run", question]).spawn().unwrap();
    model.wait_for_requests(2);

    let cancelled = world.cli(&["tasks", "cancel", servers.text("/id")]).ok();
    assert_eq!(cancelled.text("/status"), "cancelled");
    let terminals = served.get("tasks?status=running");
    served.post(&format!("tasks/{}/cancel", terminals.text("/tasks/0/id")), json!({})).ok();
    assert_eq!(terminal.wait().unwrap().code(), Some(130));
}

#[test]
fn a_request_that_the_ledger_does_not_prove_is_neither_shown_nor_approved() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let parked = pay(&world, "2").exits(4);
    let (served, case) = (Served::start(&world), format!("approvals/{}", approval(&parked)));
    // Another task's records follow, so the ledger's newest are sound.
    pay(&world, "3").exits(4);
    let first = "SELECT min(idx) FROM records WHERE kind = 'approval-requested'";
    world.sql(&format!("UPDATE records SET time = time + 1 WHERE idx = ({first})"));
    world.cli(&["approvals", "approve", approval(&parked)]).exits(5);
    served.get(&case).status(500);
    let fingerprint = parked.text("/approval/fingerprint");
    let consent = json!({"passphrase": World::PASSPHRASE, "fingerprint": fingerprint});
    served.post(&format!("{case}/approve"), consent).status(500);
    assert_eq!(served.get("approvals").each("/approvals", "state"), ["pending"; 2]);
    assert_eq!(anvil.balance(PAYEE), U256::ZERO);
}

#[test]
fn an_expired_request_takes_no_place_in_the_inbox() {
    let world = World::default().configure("default_network = \"sandbox\"");
    let (served, waiting) = (Served::start(&world), pay(&world, "1").exits(4));
    let world = world.policy("approval_expiry = \"1s\"");
    let expired = pay(&world, "2");
    thread::sleep(Duration::from_millis(1100));
    let inbox = served.get("approvals?open=true&limit=1");
    assert_eq!(inbox.each("/approvals", "id"), [approval(&waiting)]);
    assert_eq!(served.get("tasks?status=denied").each("/tasks", "id"), [expired.id()]);
}
