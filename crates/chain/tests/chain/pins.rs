//! The pin, on a node that keeps little state.

use avalanche_ai_chain::{ChainError, Drift};
use avalanche_ai_testkit::{Anvil, Proxy, reads_state, rpc_error};
use avalanche_ai_types::U256;
use futures::future::try_join_all;

use crate::{ALICE, BOB, view};

#[tokio::test]
async fn the_pin_moves_once_when_its_state_is_gone_and_a_chosen_block_never() {
    let anvil = Anvil::with(43_112, &["--prune-history", "2"]);
    anvil.mine(1);
    let proxy = Proxy::start(anvil.url());
    let evm = view(proxy.url());
    evm.balance(ALICE).await.unwrap();
    anvil.mine(8);

    try_join_all((0..100).map(|slot| evm.storage(ALICE, U256::from(slot)))).await.unwrap();

    assert_eq!((evm.pinned_block(), proxy.count("eth_getBlockByNumber")), (Some(9), 2));
    assert_eq!(evm.drift().await, None, "the balance is still what it was");
    assert!(matches!(evm.at(1).balance(ALICE).await, Err(ChainError::Pruned { .. })));
}

#[tokio::test]
async fn a_value_that_changed_after_it_was_read_is_a_drift() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    proxy.state_window(1, 0, |_| false);
    let evm = view(proxy.url());
    evm.balance(BOB).await.unwrap();
    anvil.send(ALICE, BOB, U256::ONE, []);

    assert_eq!(evm.nonce(ALICE).await.unwrap(), 1);
    assert_eq!(evm.drift().await, Some(Drift { from: 0, to: 1, changed: true }));
}

#[tokio::test]
async fn dropped_state_is_told_from_another_refusal_by_behaviour() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let evm = view(proxy.url());
    evm.pin().await.unwrap();
    anvil.mine(1);

    proxy.rewrite(|call, reply| {
        if call["method"] == "eth_getCode" {
            *reply = rpc_error(call, -32000, "not today");
        }
    });
    assert!(evm.code(BOB).await.is_err() && evm.pinned_block() == Some(0));

    proxy.rewrite(|call, reply| {
        if reads_state(call) && call["params"][1] == "0x0" {
            *reply = rpc_error(call, 27, "Unknown state. First available state is 1");
        }
    });
    assert!(evm.code(BOB).await.is_ok() && evm.pinned_block() == Some(1));
}

#[tokio::test]
async fn a_node_whose_state_is_always_gone_is_given_up_on() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    proxy.state_window(1, 1, |_| true);
    assert!(matches!(view(proxy.url()).balance(BOB).await, Err(ChainError::Pruned { .. })));
    assert_eq!(proxy.count("eth_getBalance"), 6);
}
