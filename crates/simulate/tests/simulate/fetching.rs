//! How many times a simulation has to wait for the node.

use std::time::Duration;

use alloy_sol_types::{SolCall, SolValue, sol};
use avalanche_ai_simulate::{Fork, MAX_ROUNDS, MAX_TRANSACTIONS};
use avalanche_ai_testkit::{Anvil, Artifact, Proxy, Token};
use avalanche_ai_types::{Address, AssetId, Bytes};

use crate::*;

/// A token behind a proxy, as USDC is, of which Alice holds 1,000,000.
fn proxied_token(anvil: &Anvil) -> Address {
    let proxy = Artifact::npm("@openzeppelin/contracts/build/contracts/ERC1967Proxy.json");
    let mint = Bytes::from(mintCall { to: ALICE, amount: n(1_000_000) }.abi_encode());
    anvil.deploy(&proxy, &(Token::new("T", 6).deploy(anvil), mint).abi_encode_params())
}

fn distant(anvil: &Anvil) -> Proxy {
    let node = Proxy::public(anvil.url());
    node.latency(Duration::from_millis(50));
    node
}

#[tokio::test]
async fn a_transfer_of_a_proxied_token_takes_four_round_trips_with_its_metadata() {
    let anvil = Anvil::start();
    let token = proxied_token(&anvil);
    let node = distant(&anvil);
    let evm = evm(node.url());
    evm.asset(AssetId::Token(token)).await.unwrap();
    let calls = [call(token, transferCall { to: CAROL, amount: n(5) })];
    Fork::latest(&evm).await.unwrap().prepare(&calls).await.unwrap();
    assert_eq!(node.round_trips(), 4);
}

#[tokio::test]
async fn a_node_without_access_lists_gives_the_same_result() {
    let anvil = Anvil::start();
    let calls = [call(proxied_token(&anvil), transferCall { to: CAROL, amount: n(5) })];
    let node = Proxy::public(anvil.url());
    node.hide("eth_createAccessList");
    assert_eq!(fork(node.url()).await.run(&calls).await.unwrap(), run(&anvil, &calls).await);
}

#[tokio::test]
async fn two_hundred_transfers_share_their_requests() {
    let anvil = Anvil::start();
    let token = proxied_token(&anvil);
    let node = Proxy::public(anvil.url());
    let row = |row| call(token, transferCall { to: Address::repeat_byte(row), amount: n(5) });
    let calls: Vec<_> = (1..=200).map(row).collect();
    let prepared = fork(node.url()).await.prepare(&calls).await.unwrap();
    assert_eq!(changes(&prepared.simulation.effects, AssetId::Token(token))[&ALICE], -1000);
    assert!(node.requests().len() <= 9, "{}", node.requests().len());
}

#[tokio::test]
async fn work_past_a_limit_is_refused() {
    sol! {
        function link(uint256 steps);
        function chase(uint256 steps);
    }
    let anvil = Anvil::start();
    let stunts = deploy(&anvil, "Stunts");
    let steps = n(MAX_ROUNDS as u128 + 1);
    anvil.send(ALICE, stunts, n(0), linkCall { steps }.abi_encode());
    let mut fork = fork(anvil.url()).await;
    assert_eq!(
        fork.view(call(stunts, chaseCall { steps })).await.unwrap_err().code,
        "too-much-state"
    );
    let calls = vec![pay(ALICE, BOB, 1); MAX_TRANSACTIONS + 1];
    assert_eq!(fork.run(&calls).await.unwrap_err().code, "too-many-transactions");
}
