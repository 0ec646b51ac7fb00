//! Exact transactions, which anvil then has to mine as predicted.

use alloy_primitives::{U64, U128};
use alloy_sol_types::SolCall;
use avalanche_ai_testkit::{Anvil, Mined, Token};
use avalanche_ai_types::{ProblemKind, UnsignedTx, Wei};
use serde_json::json;

use crate::*;

pub(crate) fn mine(anvil: &Anvil, tx: &UnsignedTx) -> Mined {
    anvil.transact(json!({
        "from": tx.from,
        "to": tx.to,
        "value": tx.value.0,
        "data": tx.data,
        "gas": U64::from(tx.gas_limit),
        "maxFeePerGas": U128::from(tx.max_fee_per_gas),
        "maxPriorityFeePerGas": U128::from(tx.max_priority_fee_per_gas),
    }))
}

#[tokio::test]
async fn a_sequence_is_mined_with_the_predicted_gas_under_limits_below_twice_that() {
    let anvil = Anvil::start();
    let token = ALICE.create(1);
    let calls = [
        pay(ALICE, CAROL, 1),
        creation([&Token::artifact().bytecode[..], &Token::new("T", 6).arguments()].concat()),
        call(token, mintCall { to: ALICE, amount: n(100) }),
        call(token, transferCall { to: BOB, amount: n(40) }),
        call(token, transferCall { to: BOB, amount: n(40) }),
    ];
    let prepared = fork(anvil.url()).await.prepare(&calls).await.unwrap();
    assert_eq!(prepared.transactions[0].gas_limit, 21_000);
    let nonces: Vec<_> = prepared.transactions.iter().map(|tx| tx.nonce).collect();
    assert_eq!(nonces, [None, Some(1), None, None, None]);
    for (tx, outcome) in prepared.transactions.iter().zip(&prepared.simulation.outcomes) {
        let mined = mine(&anvil, tx);
        assert!(mined.succeeded);
        assert_eq!(mined.receipt["gasUsed"], json!(U64::from(outcome.gas_used)));
        assert!(tx.gas_limit < 2 * outcome.gas_used);
    }
}

#[tokio::test]
async fn the_limit_survives_the_recipient_emptying_their_balance_first() {
    let anvil = Anvil::start();
    let token = Token::new("T", 6).deploy(&anvil);
    anvil.mint(token, ALICE, 100);
    anvil.mint(token, BOB, 1);
    let calls = [call(token, transferCall { to: BOB, amount: n(40) })];
    let prepared = fork(anvil.url()).await.prepare(&calls).await.unwrap();
    anvil.transfer(token, BOB, CAROL, 1);
    assert!(mine(&anvil, &prepared.transactions[0]).succeeded);
}

#[tokio::test]
async fn an_inner_call_whose_failure_would_be_swallowed_gets_the_gas_that_it_demands() {
    let anvil = Anvil::start();
    let stunts = deploy(&anvil, "Stunts");
    let data = demandGasCall { least: n(640_000) }.abi_encode().into();
    let calls = [call(stunts, attemptCall { to: stunts, value: n(0), data })];
    let tx = fork(anvil.url()).await.prepare(&calls).await.unwrap().transactions.remove(0);
    assert!((671_000..710_000).contains(&tx.gas_limit), "{}", tx.gas_limit);
    mine(&anvil, &tx);
    assert_eq!(evm(anvil.url()).storage(stunts, n(0)).await.unwrap(), n(1));
}

#[tokio::test]
async fn a_fee_of_a_few_wei_is_not_rounded_up() {
    let anvil = Anvil::with(43_112, &["--base-fee", "3"]);
    let node = avalanche_ai_testkit::Proxy::start(anvil.url());
    node.rewrite(|request, reply| {
        if request["method"] == "eth_maxPriorityFeePerGas" {
            reply["result"] = json!("0x1");
        }
    });
    let prepared = fork(node.url()).await.prepare(&[pay(ALICE, BOB, 1)]).await.unwrap();
    assert_eq!(prepared.transactions[0].highest_fee(), Wei(n(7 * 21_000)));
}

#[tokio::test]
async fn one_wei_too_little_for_all_values_and_fees_is_refused_with_the_shortfall() {
    let anvil = Anvil::start();
    let calls = [pay(CAROL, BOB, 1000), pay(CAROL, BOB, 500)];
    let priced = fork(anvil.url()).await.prepare(&[pay(ALICE, BOB, 1)]).await.unwrap();
    let needed = n(1500) + priced.transactions[0].highest_fee().0 * n(2);
    let prepare = async |held| {
        anvil.set_balance(CAROL, held);
        fork(anvil.url()).await.prepare(&calls).await
    };
    assert!(prepare(needed).await.is_ok());
    for short in [n(1), needed - n(700), needed] {
        let problem = prepare(needed - short).await.unwrap_err();
        assert_eq!((&*problem.code, problem.kind), ("insufficient-funds", ProblemKind::Input));
        assert!(problem.hint.contains(&format!("Add {} AVAX", Wei(short))), "{problem:#}");
    }
}

#[tokio::test]
async fn a_contract_sends_without_gas_money_but_not_without_the_value() {
    let anvil = Anvil::start();
    let safe = deploy(&anvil, "Stunts");
    anvil.set_balance(safe, n(10));
    assert!(fork(anvil.url()).await.prepare(&[pay(safe, BOB, 10)]).await.is_ok());
    let problem = fork(anvil.url()).await.prepare(&[pay(safe, BOB, 11)]).await.unwrap_err();
    assert_eq!(problem.code, "insufficient-funds");
}

#[tokio::test]
async fn a_revert_names_its_transaction_and_its_reason() {
    let anvil = Anvil::start();
    let token = Token::new("T", 6).deploy(&anvil);
    anvil.mint(token, ALICE, 50);
    let send = call(token, transferCall { to: BOB, amount: n(40) });
    let problem = fork(anvil.url()).await.prepare(&[send.clone(), send]).await.unwrap_err();
    assert_eq!(problem.code, "reverted");
    assert!(problem.message.starts_with("transaction 2 of 2"), "{problem}");
    assert!(problem.message.contains("ERC20InsufficientBalance"), "{problem}");
}

#[tokio::test]
async fn a_recheck_notices_what_changed_since_the_approval() {
    let anvil = Anvil::start();
    let stunts = deploy(&anvil, "Stunts");
    let calls = [call(stunts, takeCall { expected: n(0) }), creation([0])];
    let prepared = fork(anvil.url()).await.prepare(&calls).await.unwrap();
    let recheck = async |transactions| fork(anvil.url()).await.recheck(transactions).await;
    assert_eq!(recheck(&prepared.transactions).await.unwrap(), prepared.simulation);

    mine(&anvil, &prepared.transactions[0]);
    assert_eq!(recheck(&prepared.transactions[..1]).await.unwrap_err().code, "reverted");
    assert!(recheck(&prepared.transactions[1..]).await.is_ok());
    anvil.send(ALICE, BOB, n(1), []);
    assert_eq!(recheck(&prepared.transactions[1..]).await.unwrap_err().code, "nonce-used");
}
