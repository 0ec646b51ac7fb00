//! `evidence anchor`, and checking a ledger against what a chain keeps of it.

use std::fs;

use avalanche_ai_testkit::{Anvil, Ran, World};
use avalanche_ai_types::{B256, U256};
use serde_json::json;

use crate::{
    export::{deploy_safe, execute, on_mainnet},
    paying::{PAYEE, PAYER, approve},
};

/// Runs a task, and gives the ledger's size and root after it.
fn grow(world: &World) -> (u64, String) {
    world.call("calculate", json!({"expression": "1 + 1"})).ok();
    let head = world.cli(&["evidence", "verify"]).ok();
    (head.json["size"].as_u64().unwrap(), head.text("/root").to_owned())
}

fn check(world: &World, hash: impl ToString) -> Ran {
    world.cli(&["evidence", "verify", "--anchor", &hash.to_string()])
}

#[test]
fn an_anchor_exposes_truncation_and_rewriting_by_the_ledgers_own_owner() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let (one_task, _) = grow(&world);
    let (size, root) = grow(&world);
    let parked = world.cli(&["evidence", "anchor"]).exits(4);
    assert_eq!(anvil.block_number(), 0);
    let anchored = approve(&world, &parked).ok();
    assert_eq!(anchored.verdict("tx-outcome"), Some("verified"));

    let hash = anchored.text("/transactions/0/hash");
    let sent = anvil.rpc("eth_getTransactionByHash", json!([hash]));
    let prefix = alloy_primitives::hex::encode_prefixed("avalanche-ai.anchor/1");
    assert_eq!(sent["input"], format!("{prefix}{size:016x}{root}"));
    assert_eq!((&sent["to"], &sent["value"]), (&json!(PAYER), &json!("0x0")));

    let checked = check(&world, hash).ok();
    assert_eq!(checked.json["extends"], json!({"size": size, "root": root}));
    assert_eq!(checked.text("/anchor/from"), PAYER.to_string());
    let shown = world.plain(&["evidence", "verify", "--anchor", hash]).ok().stdout;
    assert!(shown.contains(&format!("sent by {PAYER}, in block 1 of local")), "{shown}");

    world.sql(&format!(
        "DELETE FROM records WHERE idx >= {one_task}; DELETE FROM documents; DELETE FROM tags"
    ));
    fs::remove_file(world.home().join("data/ledger.db-mark")).unwrap();
    // Or its journal would put the anchor's own records back.
    fs::remove_dir_all(world.home().join("data/signer")).unwrap();
    check(&world, hash).fails(5, "ledger-truncated");
    grow(&world);
    check(&world, hash).fails(5, "ledger-rewritten");
}

#[test]
fn on_mainnet_an_anchor_is_exported_and_found_inside_the_safes_execution() {
    let anvil = Anvil::with(43114, &[]);
    let (world, safe) = (on_mainnet(anvil.url()), deploy_safe(&anvil));
    let (size, _) = grow(&world);
    let parked = world.cli(&["evidence", "anchor", "--from", &safe.to_string()]).exits(4);
    let exported = approve(&world, &parked).ok();
    assert_eq!(exported.json["transactions"], json!([]));

    let hash = execute(&anvil, safe, &exported);
    assert_eq!(check(&world, hash).ok().json["extends"]["size"], size);
    world.cli(&["tasks", "reconcile", exported.id(), &hash.to_string()]).ok();
}

#[test]
fn what_is_no_mined_anchor_vouches_for_nothing() {
    let anvil = Anvil::start();
    let world = World::on(&anvil);
    check(&world, B256::repeat_byte(7)).fails(2, "is not known on local");
    check(&world, anvil.send(PAYER, PAYEE, U256::ONE, []).hash).fails(2, "anchors no ledger");

    anvil.rpc("evm_setAutomine", json!([false]));
    let data = alloy_primitives::Bytes::from([&b"avalanche-ai.anchor/1"[..], &[0; 40]].concat());
    let hash =
        anvil.rpc("eth_sendTransaction", json!([{"from": PAYER, "to": PAYER, "data": data}]));
    check(&world, hash.as_str().unwrap()).fails(2, "not mined yet");
    anvil.mine(1);
    // An anchor of no records, whose root is not the empty tree's.
    check(&world, hash.as_str().unwrap()).fails(5, "ledger-rewritten");
}
