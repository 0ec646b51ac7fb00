//! A model's answer is checked against what the task recorded.

use avalanche_ai_testkit::{
    Anvil, Ran, World,
    model::{ModelServer, Play, Wire, calls, fails, says},
};
use serde_json::json;

fn objective() -> String {
    format!("How much AVAX does {} hold?", Anvil::ACCOUNTS[0])
}

/// Runs the objective with a model that reads the balance, which is 10000 AVAX, and then plays on.
fn run(wire: Wire, settings: &str, plays: impl IntoIterator<Item = Play>) -> (Ran, ModelServer) {
    let anvil = Anvil::start();
    let read = calls("balance_get", json!({ "address": Anvil::ACCOUNTS[0] }));
    let model = ModelServer::start(wire, [read].into_iter().chain(plays));
    let task = World::on(&anvil).with_model(&model).configure(settings).run(&objective());
    assert_eq!(model.rejections(), [""; 0]);
    (task, model)
}

#[test]
fn each_value_of_an_honest_answer_points_to_its_fact() {
    let (task, model) = run(Wire::Compatible, "", [says("≈ 10K AVAX on local (chain 43112).")]);
    let task = task.ok();

    assert_eq!((task.verdict("claims"), model.requests().len()), (Some("verified"), 2));
    let claim = &task.json["claims"][0];
    let index = |value: &serde_json::Value| usize::try_from(value.as_u64().unwrap()).unwrap();
    assert_eq!(&task.answer()[index(&claim["start"])..index(&claim["end"])], "10K AVAX");
    assert_eq!(task.json["facts"][index(&claim["source"]["fact"])]["value"], "10000");
    assert_eq!(task.json["claims"][1]["source"], json!({ "kind": "chain-id" }));
}

#[test]
fn a_model_that_corrects_an_invented_balance_completes() {
    for wire in Wire::BOTH {
        let plays = [says("It holds 4,200 AVAX on local."), says("It holds 10,000 AVAX on local.")];
        let (task, model) = run(wire, "", plays);

        assert_eq!(task.ok().answer(), "It holds 10,000 AVAX on local.");
        assert!(model.requests()[2].mentions("No fact of this task supports `4,200 AVAX`"));
    }
}

#[test]
fn a_model_that_insists_gets_no_second_chance_and_is_marked() {
    let (task, model) =
        run(Wire::Compatible, "", [says("It holds 4,200 AVAX on local.").forever()]);
    let task = task.exits(5);

    assert_eq!(task.answer(), "It holds 4,200 AVAX [unsupported] on local.");
    assert_eq!((task.verdict("claims"), task.fact("balance")), (Some("failed"), "10000"));
    assert_eq!(task.text("/receipt/verifiers/claims"), "failed");
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn the_first_answer_stands_marked_when_no_correction_can_be_had() {
    for settings in ["", "[limits]\nmax_turns = 2"] {
        let plays = [says("4,200 AVAX on local."), fails(400, "no more")];
        let (task, _) = run(Wire::Compatible, settings, plays);

        assert_eq!(task.exits(5).answer(), "4,200 AVAX [unsupported] on local.");
    }
}

#[test]
fn calculate_supports_arithmetic_on_facts_and_launders_nothing() {
    for (expression, result, exit) in [("10000 / 8", "1250", 0), ("4200 + 0", "4200", 5)] {
        let sum = calls("calculate", json!({ "expression": expression }));
        let (task, _) = run(Wire::Compatible, "", [sum, says(format!("{result} AVAX.")).forever()]);

        assert_eq!(task.exits(exit).fact("result"), result);
    }
}

#[test]
fn a_remembered_balance_supports_nothing() {
    let model = ModelServer::start(Wire::Compatible, [says("It holds 310 AVAX.").forever()]);
    let world = World::default().with_model(&model);
    world.run(&format!("Remember that {} holds 310 AVAX", Anvil::ACCOUNTS[0])).ok();

    let task = world.run(&objective()).exits(5);

    assert!(model.requests()[0].mentions("holds 310 AVAX"));
    assert_eq!(task.answer(), "It holds 310 AVAX [unsupported].");
}
