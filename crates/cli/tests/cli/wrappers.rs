//! Transactions with status 1 in which what they carried failed, against the wrappers' own bytecode.

use avalanche_ai_testkit::{Anvil, Artifact, Mined, Proxy, Token, World, calldata};
use avalanche_ai_types::{Address, B256, Bytes, U256};
use serde_json::json;

use crate::{
    export::deploy_safe,
    paying::{PAYEE, PAYER, avax},
};

const ZERO: Address = Address::ZERO;

/// With ample gas, since an estimate finds the least with which the wrapper alone succeeds.
fn mine(anvil: &Anvil, to: Address, value: U256, data: &Bytes) -> Mined {
    let transaction =
        json!({"from": PAYER, "to": to, "value": value, "data": data, "gas": "0x200000"});
    let mined = anvil.transact(transaction);
    assert!(mined.succeeded, "{}", mined.receipt);
    mined
}

fn wrapper(anvil: &Anvil, name: &str) -> Address {
    anvil.deploy(&Artifact::solc("Wrappers.sol", name), &[])
}

/// The calldata of a Safe transaction that does not revert if its call fails.
fn safe_call(to: Address, value: U256, data: &Bytes, gas_price: u64) -> Bytes {
    let execute = "execTransaction(address,uint256,bytes,uint8,uint256,uint256,uint256,address,address,bytes)";
    let by_the_sender = format!("{}{:064}01", PAYER.into_word(), 0);
    calldata(
        execute,
        &[&to, &value, data, &0, &200_000, &0, &gas_price, &ZERO, &ZERO, &by_the_sender],
    )
}

fn transfer(amount: u64) -> Bytes {
    calldata("transfer(address,uint256)", &[&PAYEE, &amount])
}

/// A world whose node has the state of its latest block only.
fn forgetful(anvil: &Anvil) -> (Proxy, World) {
    let proxy = Proxy::start(anvil.url());
    proxy.state_window(1, 0, |_| false);
    let world = World::at(proxy.url());
    (proxy, world)
}

/// Checks that every tool which tells a transaction's end gives `status`, and says `why`.
#[track_caller]
fn is_told(world: &World, mined: &Mined, status: &str, why: &str) {
    let paid = if status == "inner-failed" { "failed" } else { "not-found" };
    for (tool, status) in [("tx_get", status), ("tx_explain", status), ("payment_find", paid)] {
        let ran = world.call(tool, json!({"hash": mined.hash})).ok();
        let answer = ran.answer();
        assert_eq!(ran.fact("status"), status, "{tool}: {answer}");
        assert!(answer.contains(why) && !answer.contains("succeeded"), "{tool}: {answer}");
    }
}

#[track_caller]
fn succeeded(world: &World, mined: &Mined) {
    for tool in ["tx_get", "tx_explain"] {
        assert_eq!(world.call(tool, json!({"hash": mined.hash})).ok().fact("status"), "succeeded");
    }
}

#[test]
fn a_safe_execution_that_failed_paid_nobody_and_its_refund_is_no_payment() {
    let anvil = Anvil::start();
    let (safe, nothing) = (deploy_safe(&anvil), Bytes::new());
    anvil.set_balance(safe, avax(1));
    let (world, (_proxy, pruned)) = (World::on(&anvil), forgetful(&anvil));

    let too_much = safe_call(PAYEE, avax(2), &nothing, 0);
    let simulated =
        world.call("simulate", json!({"from": PAYER, "to": safe, "data": too_much})).ok();
    assert!(simulated.fact("status") == "inner-failed" && !simulated.answer().contains("succeeds"));
    let failed = mine(&anvil, safe, U256::ZERO, &too_much);
    is_told(&world, &failed, "inner-failed", "ExecutionFailure");
    is_told(&pruned, &failed, "inner-failed", "ExecutionFailure");

    let refunded = mine(&anvil, safe, U256::ZERO, &safe_call(PAYEE, avax(2), &nothing, 1));
    is_told(&world, &refunded, "inner-failed", "but a refund for gas");

    anvil.invoke(safe, safe, "enableModule(address)", &[&PAYER]);
    let by_module = "execTransactionFromModule(address,uint256,bytes,uint8)";
    let by_module = calldata(by_module, &[&PAYEE, &avax(2), &nothing, &0]);
    is_told(&world, &mine(&anvil, safe, U256::ZERO, &by_module), "inner-failed", "of its module");

    assert_eq!(anvil.balance(PAYEE), U256::ZERO);
    succeeded(&world, &mine(&anvil, safe, U256::ZERO, &safe_call(PAYEE, U256::ONE, &nothing, 0)));
}

#[test]
fn a_user_operation_that_failed_is_told_from_one_that_paid_in_the_same_bundle() {
    let anvil = Anvil::start();
    let entry_point = Artifact::npm("@account-abstraction/contracts/artifacts/EntryPoint.json");
    let (entry_point, account) = (anvil.deploy(&entry_point, &[]), wrapper(&anvil, "OpenAccount"));
    anvil.set_balance(account, avax(1));
    mine(&anvil, entry_point, avax(1), &calldata("depositTo(address)", &[&account]));
    let pair = |half: u128| B256::from((U256::from(half) << 128) | U256::from(half));
    let operation = |nonce: u64, to: Address, coins: u64| {
        let call = calldata("execute(address,uint256,bytes)", &[&to, &avax(coins), &"0x"]);
        format!("({account},{nonce},0x,{call},{},0,{},0x,0x)", pair(200_000), pair(1))
    };
    let bundle = |operations: &[String]| {
        let handle = "handleOps((address,uint256,bytes,bytes,bytes32,uint256,bytes32,bytes,bytes)[],address)";
        let data = calldata(handle, &[&format!("[{}]", operations.join(",")), &PAYER]);
        mine(&anvil, entry_point, U256::ZERO, &data)
    };
    let (world, other) = (World::on(&anvil), Address::repeat_byte(0xb2));

    is_told(&world, &bundle(&[operation(0, PAYEE, 2)]), "inner-failed", "user operation");

    let mixed = bundle(&[operation(1, PAYEE, 2), operation(2, other, 1)]);
    for (to, status) in [(Some(PAYEE), "failed"), (Some(other), "paid"), (None, "partly-paid")] {
        let ran = world.call("payment_find", json!({"hash": mixed.hash, "to": to})).ok();
        assert_eq!(ran.fact("status"), status, "{}", ran.answer());
    }
    succeeded(&world, &bundle(&[operation(3, PAYEE, 0)]));
}

#[test]
fn a_delivered_message_whose_execution_failed_did_not_succeed() {
    let anvil = Anvil::start();
    let chain = B256::repeat_byte(0xa1);
    let warp = format!("0x7f{chain:x}60005260206000f3");
    anvil.rpc("anvil_setCode", json!(["0x0200000000000000000000000000000000000005", warp]));
    let messenger = anvil.deploy(&Artifact::solc("SubnetEvm.sol", "Messenger"), &[]);
    let send = "sendCrossChainMessage((bytes32,address,(address,uint256),uint256,address[],bytes))";
    let order = format!("({chain},{PAYEE},({ZERO},0),100000,[],0x1234)");
    let sent = anvil.invoke(PAYER, messenger, send, &[&order]);
    let message = sent.receipt["logs"][0]["data"].as_str().unwrap();

    let delivery =
        mine(&anvil, messenger, U256::ZERO, &calldata("relay(bytes32,bytes)", &[&chain, &message]));
    is_told(&World::on(&anvil), &delivery, "inner-failed", "its execution failed");
}

#[test]
fn a_multicall_that_passed_over_a_failure_says_so_or_that_it_cannot_be_seen() {
    let anvil = Anvil::start();
    let (multicall, refuser) = (wrapper(&anvil, "Multicall"), Token::new("T", 6).deploy(&anvil));
    let pay = |to: Address| {
        let calls = format!("[({to},true,{},0x)]", avax(1));
        let data = calldata("aggregate3Value((address,bool,uint256,bytes)[])", &[&calls]);
        mine(&anvil, multicall, avax(1), &data)
    };
    let (world, (_proxy, pruned)) = (World::on(&anvil), forgetful(&anvil));

    let failed = pay(refuser);
    is_told(&world, &failed, "inner-failed", &format!("its call of {refuser} failed"));
    let unseen = pruned.call("tx_get", json!({"hash": failed.hash})).ok();
    assert!(unseen.fact("status") == "inner-unknown" && unseen.answer().contains("archive node"));
    let unseen = pruned.call("payment_find", json!({"hash": failed.hash})).ok();
    assert_eq!(unseen.fact("status"), "not-found", "{}", unseen.answer());
    succeeded(&world, &pay(PAYEE));
}

#[test]
fn a_transfer_that_returned_false_or_reached_no_token_paid_nothing() {
    let anvil = Anvil::start();
    let (token, safe) = (wrapper(&anvil, "PoliteToken"), deploy_safe(&anvil));
    anvil.mint(token, PAYER, 5);
    let (world, (_proxy, pruned)) = (World::on(&anvil), forgetful(&anvil));

    let refused = mine(&anvil, token, U256::ZERO, &transfer(6));
    is_told(&world, &refused, "inner-failed", "returned false from transfer");
    is_told(&pruned, &refused, "inner-failed", "reports no transfer");

    let by_safe = mine(&anvil, safe, U256::ZERO, &safe_call(token, U256::ZERO, &transfer(6), 0));
    is_told(&world, &by_safe, "inner-failed", "returned false from transfer");
    is_told(&pruned, &by_safe, "inner-unknown", "no event reports one");

    let astray = mine(&anvil, Address::repeat_byte(0xee), U256::ZERO, &transfer(1));
    is_told(&world, &astray, "inner-failed", "reports no transfer");

    let paid = mine(&anvil, token, U256::ZERO, &transfer(5));
    succeeded(&world, &paid);
    succeeded(&pruned, &paid);
}
