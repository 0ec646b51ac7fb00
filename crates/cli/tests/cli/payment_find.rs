//! `payment_find`.

use avalanche_ai_testkit::{Anvil, Proxy, Token, World, rpc_error};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

use crate::{
    export::{deploy_safe, execute, on_mainnet},
    paying::approve,
};

const ALICE: Address = Anvil::ACCOUNTS[0];
const BOB: Address = Anvil::ACCOUNTS[1];
const COIN: u64 = 1_000_000_000_000_000_000;

#[test]
fn forged_events_and_look_alike_payees_do_not_count_as_payment() {
    let anvil = Anvil::start();
    let [real, fake] = [(); 2].map(|()| Token::new("USDC", 6).deploy(&anvil));
    let mut look_alike = BOB;
    look_alike.0[10] ^= 1;
    for token in [real, fake] {
        anvil.mint(token, ALICE, 10_000_000_000);
    }
    let forged = anvil.transfer(fake, ALICE, BOB, 900_000_000);
    anvil.transfer(real, ALICE, look_alike, 900_000_000);
    anvil.transfer(real, ALICE, BOB, 0);
    anvil.transfer(real, ALICE, BOB, 90_000_000);
    let world =
        World::on(&anvil).configure(&format!("networks.local.tokens.USDC.address = \"{real}\""));
    let question = format!("Did {ALICE} pay {BOB} 900 USDC?");
    let ran = world.run(&question).ok();
    assert_eq!((ran.tools(), ran.fact("status")), (vec!["payment_find"], "not-found"));
    let reasons = ran.facts("not_counted");
    assert_eq!(reasons.len(), 4);
    for (reason, expected) in
        reasons.iter().zip(["amount differs", "moves nothing", "look-alike", "forge"])
    {
        assert!(reason.contains(expected), "{reason}");
    }
    assert_eq!(
        world.call("payment_find", json!({"hash": forged.hash})).ok().fact("status"),
        "not-found"
    );

    let paid = anvil.transfer(real, ALICE, BOB, 900_000_000);
    for objective in [
        question,
        format!("Has {BOB} been paid 900 USDC this week?"),
        format!("did payment {} go through", paid.hash),
    ] {
        let ran = world.run(&objective).ok();
        assert_eq!((ran.fact("status"), ran.facts("total")), ("paid", vec!["900"]), "{objective}");
    }
}

#[test]
fn an_old_coin_payment_is_found_by_the_senders_nonce_where_the_node_allows() {
    let anvil = Anvil::start();
    anvil.mine(3);
    let paid = anvil.send(ALICE, BOB, U256::from(3 * COIN), []);
    anvil.send(ALICE, Anvil::ACCOUNTS[2], U256::from(3 * COIN), []);
    anvil.mine(230);
    let proxy = Proxy::start(anvil.url());
    let world = World::at(proxy.url());
    let arguments =
        json!({"from": ALICE, "to": BOB, "amount": "3", "token": "AVAX", "from_block": 0});
    let ran = world.call("payment_find", arguments.clone()).ok();
    assert!(ran.fact("matches") == "1" && ran.answer().contains(&paid.hash.to_string()));
    assert!(proxy.count("eth_getBlockByNumber") < 10);

    proxy.rewrite(|call, reply| {
        if call["method"] == "eth_getTransactionCount" && call["params"][1] == "0x0" {
            *reply = rpc_error(call, -32000, "missing trie node");
        }
    });
    let ran = world.call("payment_find", arguments).ok();
    assert_eq!(ran.fact("status"), "not-found");
    assert!(
        ran.answer().contains("blocks 0 to 35, because older ones need an archive node"),
        "{}",
        ran.answer()
    );
}

#[test]
fn a_failed_or_pending_transaction_is_not_a_payment() {
    let anvil = Anvil::start();
    let (world, refuser) = (World::on(&anvil), Token::new("T", 6).deploy(&anvil));
    let failed = anvil.transact(
        json!({"from": ALICE, "to": refuser, "value": U256::from(COIN), "gas": "0x20000"}),
    );
    assert_eq!(
        world.call("payment_find", json!({"hash": failed.hash})).ok().fact("status"),
        "failed"
    );
    let ran = world.call("payment_find", json!({"to": refuser, "token": "AVAX"})).ok();
    assert_eq!(
        (ran.fact("status"), ran.fact("not_counted")),
        ("not-found", "its transaction failed")
    );

    anvil.rpc("evm_setAutomine", json!([false]));
    let hash =
        anvil.rpc("eth_sendTransaction", json!([{"from": ALICE, "to": BOB, "value": "0x1"}]));
    assert_eq!(world.call("payment_find", json!({"hash": hash})).ok().fact("status"), "pending");
    let ran = world
        .run(&format!("did {ALICE} already pay invoice 2291 to {BOB}? the last try timed out"))
        .ok();
    assert!(ran.answer().contains("1 pending transaction"), "{}", ran.answer());
    world.call("payment_find", json!({"amount": "1"})).fails(2, "needs `to`");
}

#[test]
fn a_coin_payment_that_was_signed_here_is_found_beyond_the_blocks_that_are_read() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let parked = world.call("transfer", json!({"to": BOB, "amount": "3"})).exits(4);
    let paid = world.cli(&["approvals", "approve", parked.text("/approval/id")]).ok();
    anvil.mine(210);
    let ran = world.call("payment_find", json!({"to": BOB, "amount": "3", "token": "AVAX"})).ok();
    assert!(ran.fact("matches") == "1" && ran.answer().contains(paid.text("/transactions/0/hash")));
}

#[test]
fn an_export_is_named_with_its_task_until_it_is_reconciled_and_is_then_a_payment() {
    let anvil = Anvil::with(43_114, &[]);
    let (safe, world) = (deploy_safe(&anvil), on_mainnet(anvil.url()));
    anvil.set_balance(safe, U256::from(5 * COIN));
    let find = |amount: &str| {
        world.call("payment_find", json!({"to": BOB, "amount": amount, "token": "AVAX"})).ok()
    };
    let parked =
        world.call("transfer", json!({"to": BOB, "amount": "2", "from": safe, "export": true}));
    assert_eq!(find("2").fact("status"), "not-found", "nothing is exported before it is approved");
    let exported = approve(&world, &parked.exits(4)).ok();

    let open = find("2");
    assert_eq!((open.fact("status"), open.fact("exported_by")), ("pending", exported.id()));
    assert!(open.answer().contains("Do not pay again"), "{}", open.answer());
    let other_amount = find("3");
    assert_eq!((other_amount.fact("status"), other_amount.fact("to_be_sent")), ("not-found", "2"));
    assert!(world.call("payment_find", json!({"to": ALICE})).ok().facts("exported_by").is_empty());

    let executed = execute(&anvil, safe, &exported).to_string();
    assert_eq!(find("2").fact("status"), "pending", "a Safe's coins leave no event");
    world.cli(&["tasks", "reconcile", exported.id(), &executed]).ok();
    let settled = find("2");
    assert_eq!((settled.fact("status"), settled.fact("matches")), ("paid", "1"));
    assert!(settled.facts("exported_by").is_empty() && settled.answer().contains(&executed));
}

#[test]
fn a_wallets_export_that_the_chain_shows_too_counts_once() {
    let anvil = Anvil::with(43_114, &[]);
    let world = on_mainnet(anvil.url());
    let parked =
        world.call("transfer", json!({"to": BOB, "amount": "2", "from": ALICE, "export": true}));
    let exported = approve(&world, &parked.exits(4)).ok();
    let paid = anvil.send(ALICE, BOB, U256::from(2 * COIN), []).hash.to_string();
    let find = || world.call("payment_find", json!({"to": BOB, "token": "AVAX"})).ok();

    assert_eq!((find().fact("status"), find().fact("exported_by")), ("paid", exported.id()));
    world.cli(&["tasks", "reconcile", exported.id(), &paid]).ok();
    assert_eq!((find().fact("total"), find().facts("exported_by").len()), ("2", 0));
}
