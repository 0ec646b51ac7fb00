//! Where Avalanche differs from Ethereum, with anvil standing for Ethereum.

use alloy_primitives::{address, bytes};
use alloy_sol_types::{SolCall, SolValue, sol};
use avalanche_ai_simulate::{Call, Fork, Status};
use avalanche_ai_testkit::{Anvil, Proxy};
use avalanche_ai_types::{Address, B256, Bytes, U256};
use serde_json::json;

use crate::*;

const WARP: Address = address!("0200000000000000000000000000000000000005");

#[tokio::test]
async fn clearing_a_slot_earns_no_refund() {
    let anvil = Anvil::start();
    let code = bytes!("6001600055600060005500");
    assert_eq!(run(&anvil, &[creation(&code)]).await.outcomes[0].gas_used, 75_342);
    let on_ethereum = anvil.transact(json!({"from": ALICE, "data": code}));
    assert_eq!(on_ethereum.receipt["gasUsed"], format!("{:#x}", 60_274));
}

#[tokio::test]
async fn calls_run_in_the_next_block_where_prevrandao_is_one() {
    sol!(function surroundings(););
    let anvil = Anvil::start();
    let stunts = deploy(&anvil, "Stunts");
    let hash = evm(anvil.url()).head().await.unwrap().hash;
    let output = &run(&anvil, &[call(stunts, surroundingsCall {})]).await.outcomes[0].output;
    assert_eq!(<(U256, U256, B256)>::abi_decode(output).unwrap(), (n(1), n(2), hash));
}

#[tokio::test]
async fn p256_costs_6900_gas_and_retired_precompiles_revert() {
    let anvil = Anvil::start();
    let p256 = address!("0000000000000000000000000000000000000100");
    let retired = address!("0100000000000000000000000000000000000002");
    let outcomes = run(&anvil, &[pay(ALICE, p256, 0), pay(ALICE, retired, 1)]).await.outcomes;
    assert_eq!(outcomes[0].gas_used, 21_000 + 6900);
    assert_eq!(outcomes[1].status, Status::Reverted);
}

#[tokio::test]
async fn the_node_answers_for_a_stateful_precompile_and_the_rest_is_still_measured() {
    let anvil = Anvil::start();
    let stunts = deploy(&anvil, "Stunts");
    anvil.rpc("anvil_setCode", json!([WARP, "0x602a60005260206000f3"]));
    let through = call(stunts, relayCall { to: WARP, data: bytes!("4213cf78") });
    let simulation = run(&anvil, &[through, pay(ALICE, BOB, 5)]).await;

    let answer = Bytes::abi_decode(&simulation.outcomes[0].output).unwrap();
    assert_eq!(U256::from_be_slice(&answer), n(42));
    assert!(simulation.is_inconclusive());
    assert_eq!(simulation.outcomes[0].precompiles, [WARP]);
    assert!(simulation.gaps[0].contains(&WARP.to_string()));
    assert_eq!(simulation.effects.transfers.len(), 1);
}

#[tokio::test]
async fn only_an_l1_has_an_allow_list_and_its_refusal_is_the_revert_reason() {
    let allow_list = address!("0200000000000000000000000000000000000000");
    let set_admin = Call { data: bytes!("704b6c02"), ..pay(ALICE, allow_list, 0) };
    assert!(!run(&Anvil::start(), std::slice::from_ref(&set_admin)).await.is_inconclusive());

    let anvil = Anvil::with(99_999, &[]);
    let node = Proxy::start(anvil.url());
    node.rewrite(|request, reply| {
        if request["method"] == "eth_call" {
            *reply = avalanche_ai_testkit::rpc_error(request, -32000, "cannot modify allow list");
        }
    });
    let mut fork = Fork::latest(&evm_on(node.url(), 99_999)).await.unwrap();
    let problem = fork.prepare(&[set_admin]).await.unwrap_err();
    assert!(problem.message.contains("cannot modify allow list"), "{problem}");
}

#[tokio::test]
async fn a_helicon_header_makes_a_generous_limit_cost_half_of_itself() {
    let anvil = Anvil::start();
    let stunts = deploy(&anvil, "Stunts");
    let hungry = [call(stunts, demandGasCall { least: n(1_000_000) })];
    let before = run(&anvil, &hungry).await.outcomes.remove(0);
    assert_eq!(before.gas_charged, before.gas_used);

    let node = Proxy::start(anvil.url());
    node.rewrite(|request, reply| {
        if request["method"] == "eth_getBlockByNumber" {
            reply["result"]["settledHeight"] = json!("0x0");
        }
    });
    let after = fork(node.url()).await.run(&hungry).await.unwrap().outcomes.remove(0);
    assert_eq!((after.gas_used, after.gas_charged), (before.gas_used, after.gas_limit.div_ceil(2)));
}

#[tokio::test]
async fn the_origin_of_a_revert_is_the_innermost_call_that_gave_its_reason() {
    let anvil = Anvil::start();
    let [outer, inner] = [deploy(&anvil, "Stunts"), deploy(&anvil, "Stunts")];
    let data = refuseCall { why: "closed".into() }.abi_encode().into();
    let outcome =
        run(&anvil, &[call(outer, relayCall { to: inner, data })]).await.outcomes.remove(0);
    assert!(outcome.failure().unwrap().contains("closed"));
    assert_eq!(outcome.origin_of_failure().map(|it| (it.depth, it.to)), Some((1, inner)));
}
