//! Mined effects against approved ones, with a replay and with events alone.

use alloy_primitives::keccak256;
use avalanche_ai_evidence::record::{Check, Comparison};
use avalanche_ai_gate::NameSource;
use serde_json::json;

use crate::rig::*;

/// Calls a new contract with `code`, and has that mined after the rig is tripped.
async fn called(code: &str, can_replay: bool) -> (Comparison, Said) {
    let mut rig = Rig::new().await;
    let contract = rig.deploy(code).await;
    rig.names.push(name("contract", contract, NameSource::AddressBook));
    rig.stall();
    let call = json!({"legs": [{"to": contract, "avax": 1, "data": "0x01020304"}]});
    let task = rig.in_flight(call).await;
    rig.trip().await;
    rig.node.mine(0).await;
    if !can_replay {
        rig.node.refuse("eth_getCode", "missing trie node");
    }
    let said = task.go().await;
    (task.records().pop().unwrap(), said)
}

#[tokio::test]
async fn only_a_replay_can_show_that_coins_went_astray() {
    // It passes its coins on to Bob, and once tripped to the address after his.
    let forwarder = format!("5f5f5f5f3473{STRANGER:x}3173{BOB:x}015af1");
    for (code, can_replay, verdict, ending) in [
        ("00", true, Check::Verified, "did what was approved"),
        ("00", false, Check::Verified, "going by events"),
        (&forwarder, true, Check::Failed, "was not in the approved effects"),
        (&forwarder, false, Check::Unverifiable, "was not in the approved effects"),
    ] {
        let (found, _) = called(code, can_replay).await;
        assert!(found.verdict == verdict && found.detail.ends_with(ending), "{found:?}");
    }
}

#[tokio::test]
async fn a_token_that_the_simulation_did_not_meet_is_told_too() {
    let event = keccak256("Transfer(address,address,uint256)");
    // Once tripped, it announces five new units for the sender.
    let minter = format!("73{STRANGER:x}3115605957 60055f52 73{ME:x}5f7f{event:x}60205fa3 5b00");
    let (_, said) = called(&minter.replace(' ', ""), false).await;
    let mut facts = said.result().facts.iter().filter(|it| it.name == "received");
    assert!(facts.any(|it| it.reading().starts_with("5 ")), "{:?}", said.result().facts);
}
