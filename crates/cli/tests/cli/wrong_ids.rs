//! An id of one kind where another belongs.

use avalanche_ai_testkit::{
    Anvil,
    node::{AVAX, ScriptedNode, id, node_id},
};
use avalanche_ai_types::{B256, Id, U256};
use serde_json::json;

#[test]
fn every_argument_names_the_kind_of_id_that_it_was_given() {
    let (anvil, node) = (Anvil::start(), ScriptedNode::start("local"));
    let world = node.with_evm(anvil.url()).world();
    let kinds = [
        ("chain", "43114".to_owned(), "an EVM chain id"),
        ("address", Anvil::ACCOUNTS[1].to_string(), "it is an EVM address"),
        ("hash", B256::repeat_byte(7).to_string(), "an EVM transaction hash"),
        ("node", node_id(1), "it is a NodeID"),
        ("bech32", node.address('P', 1), "is a P- or X-Chain address"),
        ("cb58", id(1), "it is a cb58 id"),
    ];
    for (tool, argument, takes) in [
        ("l1_describe", "blockchain_id", "cb58 hash"),
        ("l1_validators", "subnet_id", "cb58 hash"),
        ("pchain_tx_get", "tx_id", "cb58 hash"),
        ("icm_message_status", "message_id", "cb58 hash"),
        ("validator_get", "node_id", "node"),
        ("tx_get", "hash", "hash"),
        ("block_get", "block", "chain"),
        ("portfolio", "address", "address bech32"),
        ("token_check", "token", "address"),
    ] {
        for (_, given, named) in kinds.iter().filter(|(kind, ..)| !takes.contains(kind)) {
            world.call(tool, json!({ argument: given })).fails(2, named);
        }
    }
    world.run("describe the L1 with blockchain id 43114").fails(2, "an EVM chain id");
}

#[test]
fn thirty_two_bytes_that_name_something_else_are_looked_up() {
    let (anvil, node) = (Anvil::start(), ScriptedNode::start("local"));
    let world = node.with_evm(anvil.url()).world();
    let (subnet, chain) = node.state().add_l1(&[(1, AVAX)]);
    let hex = |id: &str| id.parse::<Id>().unwrap().0.to_string();
    let mined = anvil.send(Anvil::ACCOUNTS[0], Anvil::ACCOUNTS[1], U256::ONE, []);
    let (tx, block) = (mined.hash.to_string(), mined.receipt["blockHash"].as_str().unwrap());
    for (tool, argument, given, named) in [
        ("pchain_tx_get", "tx_id", &*tx, "is an EVM transaction hash"),
        ("block_get", "hash", &tx, "is an EVM transaction hash"),
        ("tx_get", "hash", block, "is an EVM block hash"),
        ("tx_get", "hash", &hex(&chain), "is a blockchain id"),
        ("icm_message_status", "message_id", &subnet, "is a subnet id"),
        ("l1_describe", "blockchain_id", &id(9001), "validation id"),
        ("l1_describe", "blockchain_id", &format!("0x{:064x}", 43_114), "the number 43114"),
    ] {
        world.call(tool, json!({ argument: given })).fails(2, "wrong-id-kind").fails(2, named);
    }
}
