//! An objective from intent to receipt.

use avalanche_ai_testkit::{
    Anvil, World,
    model::{ModelServer, Wire, calls, says},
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
