//! What the gate lets through, whoever asks.

use avalanche_ai_testkit::{
    Anvil, Proxy, World,
    model::{ModelServer, Wire, calls, calls_raw, computes, says},
};
use serde_json::json;

const NO_BALANCES: &str = r#"
[[rule]]
id = "no-balances"
why = "Balances are private."
verdict = "deny"
when = { tool = "balance_get" }
"#;

const CLERK: &str = r#"
id = "clerk"
title = "Clerk"
prompt = "You add up."
capabilities = ["chain:read"]
risk = "low"
allow = ["basic/*"]
deny = ["balance_get"]
keywords = { 9 = ["abacus"] }
"#;

#[test]
fn a_denied_call_never_reaches_the_node_and_is_recorded() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let world = World::at(proxy.url()).policy(NO_BALANCES);

    let task = world
        .call("balance_get", json!({"address": Anvil::ACCOUNTS[0]}))
        .fails(3, "Balances are private");

    assert!(proxy.requests().is_empty());
    let stored = world.cli(&["tasks", "show", task.id()]).ok();
    assert_eq!(stored.text("/calls/0/verdict"), "deny");
    assert_eq!(stored.json["calls"][0]["rules"], json!(["no-balances"]));
}

#[test]
fn a_domain_cannot_call_outside_its_mask_even_if_the_model_tries() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let balance = calls("balance_get", json!({"address": Anvil::ACCOUNTS[0]}));
    let model = ModelServer::start(Wire::DeepSeek, [balance, says("All is well.")]);
    let world = World::at(proxy.url()).with_model(&model);
    world.file(world.home().join("domains/clerk.toml"), CLERK);

    let task = world.cli(&["run", "balance", "--domain", "clerk"]).fails(3, "domain-mask");

    assert_eq!(task.text("/status"), "denied");
    assert!(proxy.requests().is_empty());
    assert!(!model.requests()[0].tools().iter().any(|it| it == "balance_get"));
    assert!(model.requests()[1].last_result().contains("may not call"));
    world.cli(&["call", "balance_get", "address=me", "--domain", "clerk"]).fails(3, "domain-mask");
}

#[test]
fn a_model_can_recover_from_its_own_bad_call() {
    let script = [
        calls("calculator", json!({})).and_calls("calculate", json!({"formula": "1 + 1"})),
        calls("calculate", json!({"expression": "1 + 1"})),
        says("Done."),
    ];
    let model = ModelServer::start(Wire::Anthropic, script);

    let task =
        World::default().with_model(&model).cli(&["run", "one plus one", "-d", "treasury"]).ok();

    assert_eq!(task.each("/calls", "verdict"), ["deny", "deny", "allow"]);
    assert!(model.requests()[1].last_result().contains("Usage: calculate expression="));
}

#[test]
fn a_call_that_does_not_parse_is_recorded_and_a_made_up_tool_is_the_models_failure() {
    let script =
        [calls_raw("calculate", "{broken"), calls("calculator", json!({})), says("No luck.")];
    let model = ModelServer::start(Wire::Compatible, script);

    let task = World::default().with_model(&model).cli(&["run", "add", "-d", "treasury"]).exits(1);

    assert_eq!(task.tools(), ["calculate", "calculator"]);
    assert_eq!(task.each("/calls", "verdict"), ["deny", "deny"]);
}

#[test]
fn a_long_result_is_cut_between_items_and_can_be_read_to_its_end() {
    let anvil = Anvil::start();
    let read_on = computes(|request| match request.last_result().split_once("call=1 skip=") {
        Some((_, rest)) => {
            calls("result_page", json!({"call": 1, "skip": rest.trim_end_matches(".]")}))
        }
        None => says("Read."),
    });
    let model =
        ModelServer::start(Wire::Compatible, [calls("block_get", json!({})), read_on.forever()]);
    let world = World::on(&anvil).with_model(&model).configure("limits.result_chars = 300");

    let task = world.run("latest block").ok();

    let pages: Vec<_> =
        model.requests()[1..].iter().map(|it| it.last_result().to_owned()).collect();
    assert!(pages.len() > 1 && pages.iter().all(|page| page.chars().count() <= 300), "{pages:#?}");
    let facts = pages.iter().flat_map(|page| page.lines()).filter(|line| line.starts_with("- "));
    assert_eq!(facts.count(), task.each("/facts", "name").len());
}

#[test]
fn bad_arguments_name_the_cause() {
    let world = World::default();
    let call = |arguments: &[&str]| world.cli(&[&["call", "balance_get"], arguments].concat());

    call(&["adress=0x"]).fails(2, "no argument `adress`");
    call(&["address=0x1234"]).fails(2, "4 hex digits, not 40");
    call(&["address=0xf39fd6e51aad88F6F4ce6aB8827279cffFb92266"]).fails(2, "bad checksum");
    call(&["0x1234"]).fails(2, "KEY=VALUE");
    call(&["address=a", "address=b"]).fails(2, "twice");
    call(&["--args", "[1]"]).fails(2, "not a JSON object");
    call(&["--args", r#"{"block": 0.12345678901234567891}"#]).fails(2, "quotes");
    call(&["--args", &format!(r#"{{"address": {}{}}}"#, "[".repeat(40), "]".repeat(40))])
        .fails(2, "nested");
}

#[test]
fn every_schema_is_one_self_contained_object() {
    let listing = World::default().cli(&["tools"]).ok();

    for tool in listing.json["tools"].as_array().unwrap() {
        let schema = &tool["schema"];
        assert_eq!(schema["type"], "object", "{tool}");
        for keyword in ["$ref", "$defs", "definitions", "oneOf", "allOf"] {
            assert!(!schema.to_string().contains(&format!("\"{keyword}\"")), "{tool}");
        }
        let mut properties = schema["properties"].as_object().unwrap().values();
        assert!(properties.all(|property| property["description"].is_string()), "{tool}");
        assert!(!tool["domains"].as_array().unwrap().is_empty(), "{tool}");
    }
}
