//! Routing, and the operator's own domains.

use std::fs;

use avalanche_ai_runtime::domains::Domains;
use avalanche_ai_testkit::{
    Anvil, World,
    model::{ModelServer, Wire, calls, says},
};
use serde_json::json;

const GRANTS: &str = r#"id = "grants"
title = "Grants"
prompt = "Grantees are paid by milestone."
deny = ["block_get"]
keywords = ["grantee", "milestone"]
"#;

fn with_domain(descriptor: &str) -> World {
    let world = World::default();
    fs::create_dir_all(world.home().join("domains")).unwrap();
    fs::write(world.home().join("domains/grants.toml"), descriptor).unwrap();
    world
}

#[test]
fn route_shows_each_job_with_the_words_that_led_to_it() {
    let objective = "Swap 10 AVAX for USDC, then check NodeID-7Xhw2mDxuDS44j42TCB6U5579esbSt3Lg";
    let plan = World::default().cli(&["route", objective]).ok();

    assert_eq!(plan.each("/steps", "domain"), ["defi", "validator"]);
    assert_eq!(plan.json["steps"][1]["matched"], json!(["<node-id>"]));
}

#[test]
fn an_objective_about_another_avalanche_has_no_steps_and_does_not_run() {
    let (world, objective) = (World::default(), "Colorado Avalanche stats for the playoffs");

    assert_eq!(world.cli(&["route", objective]).ok().json["steps"], json!([]));
    world.run(objective).fails(2, "no domain matches");
}

#[test]
fn an_added_domain_gets_its_objectives_its_prompt_and_only_its_tools() {
    let model = ModelServer::start(Wire::Compatible, [calls("block_get", json!({})), says("No.")]);
    let world = with_domain(GRANTS).with_model(&model);

    let task = world.run(&format!("Is grantee {} due?", Anvil::ACCOUNTS[0])).exits(3);

    assert_eq!(task.each("/steps", "domain"), ["grants"]);
    let request = &model.requests()[0];
    assert!(request.system().ends_with("Grantees are paid by milestone."));
    let offers = |tool: &str| request.tools().iter().any(|it| *it == tool);
    assert!(offers("balance_get") && !offers("block_get"));
}

#[test]
fn a_descriptor_with_an_unknown_key_stops_the_program_at_its_line() {
    let world = with_domain(&GRANTS.replace("deny", "denny"));

    world.cli(&["domains"]).fails(2, "grants.toml: line 4: unknown field `denny`");
}

#[test]
fn a_built_in_domain_can_call_every_tool_that_it_names() {
    let world = World::default();

    for domain in Domains::load(&world.home().join("domains")).unwrap().iter() {
        let shown = world.cli(&["domains", "show", &domain.id]).ok();
        let tools = shown.json["tools"].as_array().unwrap();
        for named in domain.allow.iter().filter(|it| !it.ends_with("/*")) {
            assert!(tools.contains(&json!(named)), "{} cannot call {named}", domain.id);
        }
    }
}
