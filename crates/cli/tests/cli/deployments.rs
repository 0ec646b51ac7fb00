//! Contracts by the names that they were deployed under, and their functions by name alone.

use avalanche_ai_testkit::{Anvil, Artifact, Ran, World, npm};
use serde_json::{Value, json};

use crate::{
    defi::approve,
    paying::{PAYEE, PAYER},
};

fn call(world: &World, contract: impl ToString, function: &str, args: Value) -> Ran {
    world.call(
        "contract_call",
        json!({"address": contract.to_string(), "function": function, "args": args}),
    )
}

fn changes_state(task: Ran) -> bool {
    task.json["calls"][0]["output"]["changes_state"].as_bool().unwrap()
}

#[test]
fn a_function_with_no_abi_is_found_in_the_bytecode_and_told_to_read_or_write() {
    let anvil = Anvil::start();
    let counter = anvil.deploy(&Artifact::solc("Counter.sol", "Counter"), &[]);
    let world = World::on(&anvil).with_account();
    let call = |function, args| call(&world, counter, function, args);

    assert!(changes_state(call("setNumber", json!(["42"])).ok()));
    assert!(changes_state(call("next()(uint256)", json!([])).ok()));
    assert!(changes_state(call("reset", json!(["1"])).fails(1, "not the owner")));
    assert!(!changes_state(call("number", json!([])).ok()));
    assert!(!changes_state(call("above", json!(["1"])).fails(1, "too low")));
    call("add", json!(["1"])).fails(2, "add(uint64) or add(uint8)");
    call("add", json!(["300"])).ok();
    call("subtract", json!(["1"])).fails(2, "unknown-function");

    approve(
        &world,
        world.call(
            "contract_send",
            json!({"address": counter, "function": "setNumber", "args": ["42"]}),
        ),
    )
    .ok();
    assert_eq!(call("number()(uint256)", json!([])).ok().fact("number"), "42");
}

#[test]
fn the_latest_deployment_has_the_name_on_its_own_network_unless_a_contact_does() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let Artifact { abi, bytecode } = Artifact::solc("Counter.sol", "Counter");
    world.file("Counter.json", json!({"abi": abi, "bytecode": bytecode}).to_string());
    let deploy = |network| {
        world.call("contract_deploy", json!({"artifact": "Counter.json", "network": network}))
    };
    let number = |network| {
        world.call(
            "contract_call",
            json!({"address": "counter", "function": "number", "network": network}),
        )
    };

    let parked = deploy("local");
    assert!(parked.text("/approval/title").starts_with("Deploy the contract Counter"));
    number("local").fails(2, "unknown-name");
    approve(&world, parked).ok();
    approve(
        &world,
        world.call(
            "contract_send",
            json!({"address": "Counter", "function": "setNumber", "args": [7]}),
        ),
    )
    .ok();
    assert_eq!(number("local").ok().fact("number"), "7");
    number("sandbox").fails(2, "unknown-name");

    approve(&world, deploy("local")).ok();
    assert!(number("local").ok().answer().contains(&PAYER.create(2).to_string()));
    approve(&world, deploy("sandbox")).ok();
    number("sandbox").ok();
    world.cli(&["sandbox", "reset"]).ok();
    number("sandbox").fails(2, "unknown-name");

    world.cli(&["contacts", "add", "Counter", &PAYEE.to_string()]).ok();
    number("local").fails(2, &PAYEE.to_string());
}

#[test]
fn a_contract_that_is_not_built_is_found_among_the_sources() {
    let world = World::default()
        .configure("default_network = 'sandbox'")
        .configure(&format!("solc = {:?}", npm("solc/solc.js")));
    let source =
        "pragma solidity ^0.8.0;\n// contract Ghost\ncontract Counter { uint256 public number; }\n";
    world.file("src/Things.sol", source);
    world.file("lib/other/Counter.sol", source);
    let deploy = |name| world.call("contract_deploy", json!({"artifact": name}));

    assert!(
        deploy("Counter")
            .exits(4)
            .text("/approval/title")
            .starts_with("Deploy the contract Counter")
    );
    deploy("Ghost").fails(2, "Counter");
    world.file("src/Old.sol", source);
    deploy("Counter").fails(2, "src/Old.sol:Counter, src/Things.sol:Counter");
}
