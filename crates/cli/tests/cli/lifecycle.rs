//! An objective from intent to receipt.

use avalanche_ai_testkit::{
    Anvil, World,
    model::{ModelServer, Wire, calls, says, stalls},
};
use serde_json::json;

fn how_much() -> String {
    format!("How much AVAX does {} hold?", Anvil::ACCOUNTS[0])
}

#[test]
fn the_planner_answers_from_a_real_node_and_ends_in_a_receipt() {
    let anvil = Anvil::start();

    let task = World::on(&anvil).cli(&["run", &how_much(), "--network", "local"]).ok();

    assert_eq!(task.text("/status"), "completed");
    assert_eq!(task.tools(), ["balance_get"]);
    assert_eq!(task.fact("balance"), "10000");
    assert!(task.answer().contains("10000 AVAX") && task.answer().contains("local"));
    assert_eq!(task.verdict("chain-id"), Some("verified"));
    assert_eq!(task.text("/receipt/driver"), "built-in planner");
}

#[test]
fn a_model_answers_through_the_same_gate() {
    let anvil = Anvil::start();
    let script =
        [calls("balance_get", json!({"address": Anvil::ACCOUNTS[0]})), says("10,000 AVAX.")];
    let model = ModelServer::start(Wire::DeepSeek, script);

    let task = World::on(&anvil).with_model(&model).run(&how_much()).ok();

    assert_eq!(task.answer(), "10,000 AVAX.\n\nNetwork: local.");
    assert!(model.requests()[1].last_result().contains("balance: 10000 AVAX"));
    assert_eq!(task.verdict("chain-id"), Some("verified"));
}

#[test]
fn verbose_shows_the_stages_and_then_the_answer_its_facts_and_the_receipt() {
    let anvil = Anvil::start();

    let ran = World::on(&anvil).plain(&["run", &how_much(), "--verbose"]).ok();

    let in_order = |text: &str, parts: &[&str]| {
        let places: Vec<_> = parts.iter().map(|part| text.find(part).expect(part)).collect();
        assert!(places.is_sorted(), "{text}");
    };
    in_order(&ran.stderr, &["intent", "policy check", "plan", "tools", "verification", "receipt"]);
    in_order(
        &ran.stdout,
        &["10000 AVAX", "Facts on local at block 0", "chain-id", "Receipt task-"],
    );
    assert!(!ran.stdout.contains('\x1b') && !ran.stderr.contains('\x1b'));
}

#[test]
fn every_ended_task_has_a_receipt_with_the_disclaimer() {
    let world = World::default();
    let ended = [
        (world.call("calculate", json!({"expression": "1 + 1"})).ok(), "completed"),
        (world.run(&how_much()).exits(1), "failed"),
        (world.run("what is the weather in Lisbon").fails(2, "validator, l1, treasury"), "failed"),
        (world.call("balance_gte", json!({})).fails(2, "Did you mean `balance_get`"), "failed"),
        (world.cli(&["run", &how_much(), "--network", "fujii"]).fails(3, "mainnet"), "denied"),
    ];

    for (task, status) in ended {
        assert_eq!(task.text("/status"), status);
        assert!(task.text("/receipt/disclaimer").contains("does not attest"));
        assert_eq!(world.cli(&["tasks", "show", task.id()]).ok().json, task.json);
        assert_eq!(world.cli(&["receipts", "show", task.id()]).ok().json, task.json["receipt"]);
    }
    assert_eq!(world.cli(&["receipts", "list"]).each("/receipts", "id").len(), 5);
    assert_eq!(world.cli(&["tasks", "list", "--status", "denied"]).each("/tasks", "id").len(), 1);
}

#[test]
fn an_unknown_verifier_and_a_task_with_no_network_are_unverifiable() {
    let task = World::default()
        .cli(&["call", "calculate", "expression=1+1", "--verify", "vibes"])
        .exits(7);

    assert_eq!(task.verdict("vibes"), Some("unverifiable"));
    assert_eq!(task.verdict("chain-id"), Some("unverifiable"));
}

#[test]
fn a_secret_is_refused_before_it_is_stored_or_sent() {
    let model = ModelServer::start(Wire::Compatible, [says("never asked")]);
    let world = World::default().with_model(&model);
    world.cli(&["context", "set", "account", &Anvil::ACCOUNTS[1].to_string()]).ok();
    let phrase = "test test test test test test test test test test test junk";
    let key = Anvil::KEYS[1].to_string();

    for ran in [
        world.run(&format!("balance of the wallet {phrase}")),
        world.run(&format!("what is the balance of {key}")),
        world.call("tx_get", json!({ "hash": key })),
        world.cli(&["memory", "remember", phrase]),
        world.cli(&["context", "set", "note", phrase]),
    ] {
        let ran = ran.fails(2, "secret-in-input");
        assert!(!ran.stdout.contains(phrase) && !ran.stdout.contains(&key[2..]));
    }

    assert!(model.requests().is_empty());
    assert!(!world.home_holds(phrase) && !world.home_holds(&key[2..]));
}

#[test]
fn the_objective_can_name_the_network_but_not_contradict_the_flag() {
    let anvil = Anvil::with(43113, &[]);
    let world = World::default().configure(&format!("networks.fuji.rpc_url = '{}'", anvil.url()));
    let objective = format!("balance of {} on Fuji", Anvil::ACCOUNTS[0]);

    assert_eq!(world.run(&objective).ok().text("/facts/0/network"), "fuji");
    world.cli(&["run", &objective, "--network", "43113"]).ok();
    world.cli(&["run", &objective, "--network", "local"]).fails(2, "two-networks");
}

#[test]
fn the_planner_says_what_is_missing() {
    let task = World::default().run("call totalSupply()").fails(2, "missing-input");

    assert!(task.tools().is_empty());
}

#[test]
fn a_later_step_sees_the_facts_of_an_earlier_one() {
    let anvil = Anvil::start();
    let balance = calls("balance_get", json!({"address": Anvil::ACCOUNTS[0]}));
    let model =
        ModelServer::start(Wire::Anthropic, [balance, says("Funded."), says("It can stake.")]);
    let world = World::on(&anvil).with_model(&model);

    let task =
        world.run("check my wallet balance, then find a validator to delegate my stake to").ok();

    assert_eq!(task.each("/steps", "domain").len(), 2);
    assert!(task.answer().starts_with("Funded.\n\nIt can stake."));
    let requests = model.requests();
    assert_ne!(requests[0].system(), requests[2].system());
    assert!(requests[2].mentions("balance: 10000 AVAX") && requests[2].mentions("Funded."));
    assert_eq!(task.each("/memories", "tier"), ["working"]);
    assert!(world.cli(&["memory", "list", "--tier", "working"]).each("/memories", "id").is_empty());
}

/// Starts a task and kills its process while the model thinks, after one call.
fn interrupted(world: &World, model: &ModelServer) -> String {
    let mut child = world.command(&["run", &how_much()]).spawn().unwrap();
    model.wait_for_requests(2);
    let id = world.cli(&["tasks", "list"]).each("/tasks", "id")[0].to_owned();
    world.cli(&["tasks", "resume", &id]).fails(1, "task-busy");
    child.kill().unwrap();
    child.wait().unwrap();
    id
}

fn stalling_after_one_call() -> ModelServer {
    let balance = calls("balance_get", json!({"address": Anvil::ACCOUNTS[0]}));
    ModelServer::start(Wire::Anthropic, [balance, stalls(), says("10000 AVAX on local.")])
}

#[test]
fn another_process_takes_over_a_killed_task_without_repeating_its_calls() {
    let (anvil, model) = (Anvil::start(), stalling_after_one_call());
    let world = World::on(&anvil).with_model(&model);
    let id = interrupted(&world, &model);
    assert_eq!(world.cli(&["tasks", "show", &id]).text("/status"), "running");
    assert!(world.cli(&["doctor", "--network", "local"]).stdout.contains(&id));

    let task = world.cli(&["tasks", "resume", &id]).ok();

    assert_eq!(task.tools(), ["balance_get"]);
    assert_eq!(task.answer(), "10000 AVAX on local.");
    assert_eq!(world.cli(&["tasks", "resume", &id]).ok().json, task.json);
}

#[test]
fn a_killed_task_can_be_cancelled() {
    let (anvil, model) = (Anvil::start(), stalling_after_one_call());
    let world = World::on(&anvil).with_model(&model);
    let id = interrupted(&world, &model);

    assert_eq!(world.cli(&["tasks", "cancel", &id]).ok().text("/receipt/status"), "cancelled");
}

#[test]
fn a_state_edited_on_disk_is_not_resumed() {
    let (anvil, model) = (Anvil::start(), stalling_after_one_call());
    let world = World::on(&anvil).with_model(&model);
    let id = interrupted(&world, &model);
    world.sql("UPDATE documents SET body = replace(body, '10000', '99999') WHERE collection = 'task-state'");

    world.cli(&["tasks", "resume", &id]).fails(5, "state-edited");

    assert_eq!(model.requests().len(), 2);
}

#[test]
fn the_ledger_wins_over_a_row_edited_on_disk() {
    let world = World::default();
    let task = world.run(&how_much()).exits(1);
    world.sql("UPDATE documents SET body = replace(body, 'failed', 'completed') WHERE collection = 'task'");

    assert_eq!(world.cli(&["tasks", "show", task.id()]).text("/status"), "failed");
    assert_eq!(world.cli(&["tasks", "list"]).each("/tasks", "status"), ["failed"]);
}

#[test]
fn a_task_ends_when_its_time_is_up() {
    let model = ModelServer::start(Wire::Compatible, [stalls()]);
    let world = World::default().with_model(&model).configure("limits.max_time = '1s'");

    assert_eq!(world.run(&how_much()).fails(1, "time-budget").text("/receipt/status"), "failed");
}

#[test]
fn a_task_ends_when_its_tokens_are_spent() {
    let sum = calls("calculate", json!({"expression": "1 + 1"}));
    let model = ModelServer::start(Wire::Compatible, [sum, says("never asked")]);
    let world = World::default().with_model(&model).configure("limits.max_tokens = 10");

    world.run(&how_much()).fails(1, "token-budget");

    assert_eq!(model.requests().len(), 1);
}
