//! Whatever crashes, races or is lost, a payment is made once or not at all.

use std::{thread, time::Duration};

use avalanche_ai_testkit::{Anvil, Fault, Proxy, Ran, World};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

use crate::paying::{PAYEE, PAYER, approval, approve, avax, hash, pay, race, resume, warnings};

const SEND: &str = "eth_sendRawTransaction";

/// Approves in a process that is killed as soon as `due`.
fn approve_and_die(world: &World, parked: &Ran, due: impl Fn() -> bool) {
    let mut child = world.command(&["approvals", "approve", approval(parked)]).spawn().unwrap();
    while !due() && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
}

/// A world in which a payment of 3 AVAX is pending, on a chain that mines only when told to.
fn stuck(anvil: &Anvil) -> (World, Ran) {
    anvil.rpc("evm_setAutomine", json!([false]));
    let world = World::on(anvil).with_account().configure("limits.mining_wait = \"1s\"");
    let pending = approve(&world, &pay(&world, "3").exits(4)).exits(1);
    assert_eq!(
        (pending.text("/status"), pending.each("/transactions", "state")),
        ("running", vec!["pending"])
    );
    assert!(pending.json["receipt"].is_null() && pending.answer().contains(hash(&pending)));
    (world, pending)
}

#[test]
fn twenty_parallel_transfers_all_land_once() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let to = format!("to={PAYEE}");
    for ran in
        race(&world, &vec![vec!["approvals", "grant", "transfer", &to, "amount=1", "--again"]; 20])
    {
        assert_eq!(ran.ok().verdict("tx-outcome"), Some("verified"));
    }
    assert_eq!(anvil.balance(PAYEE), avax(20));
}

#[test]
fn a_process_killed_at_any_request_to_the_node_pays_exactly_once() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let world = World::at(proxy.url()).with_account();
    let whole = pay(&world, "1").exits(4);
    proxy.reset_counts();
    approve(&world, &whole).ok();
    let requests = proxy.requests().len();
    proxy.latency(Duration::from_millis(5));

    let mut left_running = 0;
    for (paid, request) in (2..).zip(1..=requests) {
        let parked = pay(&world, "1").exits(4);
        proxy.reset_counts();
        approve_and_die(&world, &parked, || proxy.requests().len() >= request);
        // Listed first, since showing a task repairs its row.
        let listed = world.cli(&["tasks", "list", "--limit", "1"]).ok();
        let shown = world.cli(&["tasks", "show", parked.id()]);
        assert_eq!(listed.each("/tasks", "status"), [shown.text("/status")], "at {request}");
        left_running += usize::from(shown.text("/status") == "running");
        assert_eq!(resume(&world, &parked).ok().each("/transactions", "state"), ["mined"]);
        assert_eq!(anvil.balance(PAYEE), avax(paid), "killed at request {request}");
    }
    assert!(left_running > 0, "no kill fell between the approval's use and the receipt");
}

#[test]
fn a_send_or_its_reply_that_is_lost_pays_once() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let world = World::at(proxy.url()).with_account();
    for (paid, fault, sends) in [(3, Fault::DropAfter, 1), (6, Fault::DropBefore, 2)] {
        proxy.fail_on(SEND, fault).reset_counts();
        approve(&world, &pay(&world, "3").exits(4)).ok();
        assert_eq!((anvil.balance(PAYEE), proxy.count(SEND)), (avax(paid), sends));
    }
}

#[test]
fn the_next_command_sends_what_a_dead_process_left_and_a_rerun_pays_no_row_twice() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let world = World::at(proxy.url()).with_account();
    let payees: Vec<_> = (1..=12).map(|n| Address::repeat_byte(0x10 + n)).collect();
    let rows: String = payees.iter().map(|payee| format!("{payee},1\n")).collect();
    world.file("pay.csv", format!("address,amount\n{rows}"));
    let batch = || world.call("batch_pay", json!({"file": "pay.csv"}));

    let parked = batch().exits(4);
    proxy.latency(Duration::from_millis(10));
    approve_and_die(&world, &parked, || proxy.count(SEND) >= 5);
    assert_eq!(anvil.balance(payees[11]), U256::ZERO);
    world.cli(&["outbox", "list"]).ok();
    assert!(payees.iter().all(|&payee| anvil.balance(payee) == avax(1)));

    assert!(batch().ok().answer().contains("and they are paid"));
    assert_eq!(warnings(&world, &batch().exits(4)), ["repeat"]);
    assert!(payees.iter().all(|&payee| anvil.balance(payee) == avax(1)));
}

#[test]
fn a_payment_that_is_asked_for_twice_says_so_while_the_first_waits() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let is_a_repeat = |parked: &Ran| warnings(&world, parked).contains(&"repeat".to_owned());
    let asked = ["1", "1", "2"].map(|amount| pay(&world, amount).exits(4));
    assert_eq!(asked.each_ref().map(is_a_repeat), [false, true, false]);
    world.cli(&["approvals", "deny", approval(&asked[2])]);
    assert!(!is_a_repeat(&pay(&world, "2").exits(4)));
}

#[test]
fn an_idempotency_key_pays_once_and_fits_one_call_only() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let invoice = |amount| {
        world.call("transfer", json!({"to": PAYEE, "amount": amount, "idempotency_key": "inv-7"}))
    };
    let parked = invoice("2").exits(4);
    assert_eq!(approval(&invoice("2").exits(4)), approval(&parked));
    let rival = invoice("3").exits(4);
    let first = approve(&world, &parked).ok();
    assert_eq!(hash(&invoice("2").ok()), hash(&first));
    approve(&world, &rival).fails(2, "another call");
    assert_eq!(anvil.balance(PAYEE), avax(2));
}

#[test]
fn a_pending_payment_cannot_be_cancelled_as_a_task_and_may_still_revert() {
    let anvil = Anvil::start();
    let (world, pending) = stuck(&anvil);
    assert_eq!(world.cli(&["tasks", "cancel", pending.id()]).text("/status"), "running");
    anvil.rpc("anvil_setCode", json!([PAYEE, "0x60006000fd"]));
    anvil.mine(1);
    let failed = resume(&world, &pending).fails(1, "reverted");
    assert_eq!(failed.each("/transactions", "state"), ["reverted"]);
    assert_eq!(failed.verdict("tx-outcome"), Some("failed"));
    assert!(failed.json["transactions"][0]["gas_used"].as_u64().unwrap() >= 21_000);
}

#[test]
fn a_speed_up_pays_once_and_a_cancellation_pays_nothing() {
    for (command, exit, paid) in [("speed-up", 0, 3), ("cancel", 1, 0)] {
        let anvil = Anvil::start();
        let (world, pending) = stuck(&anvil);
        let asked = world.cli(&["outbox", command, hash(&pending)]).exits(4);
        approve(&world, &asked).exits(1);
        anvil.mine(1);
        resume(&world, &asked).ok();
        assert_eq!(
            resume(&world, &pending).exits(exit).each("/transactions", "state"),
            ["replaced"]
        );
        assert_eq!(anvil.balance(PAYEE), avax(paid));
    }
}

#[test]
fn a_nonce_that_was_used_elsewhere_names_what_took_it() {
    let anvil = Anvil::start();
    let (world, pending) = stuck(&anvil);
    anvil.rpc("anvil_dropTransaction", json!([hash(&pending)]));
    anvil.rpc("evm_setAutomine", json!([true]));
    let rival = anvil.send(PAYER, PAYER, U256::ZERO, []);
    anvil.mine(9);
    let failed = resume(&world, &pending).fails(1, &rival.hash.to_string());
    assert_eq!(failed.each("/transactions", "state"), ["dropped"]);
    assert_eq!(anvil.balance(PAYEE), U256::ZERO);
}

#[test]
fn a_node_that_withholds_a_receipt_never_makes_a_payment_look_dropped() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    proxy.rewrite(|call, reply| {
        if call["method"] == "eth_getTransactionReceipt" {
            reply["result"] = json!(null);
        }
    });
    let world = World::at(proxy.url()).with_account().configure("limits.mining_wait = \"1s\"");
    let invoice =
        || world.call("transfer", json!({"to": PAYEE, "amount": "2", "idempotency_key": "a"}));
    let parked = invoice().exits(4);
    let pending = approve(&world, &parked).exits(1);
    assert_eq!(pending.each("/transactions", "state"), ["pending"]);
    // In other words than the first, so that it is a task of its own.
    let retry = world
        .cli(&["call", "transfer", "idempotency_key=a", "amount=2", &format!("to={PAYEE}")])
        .exits(1);
    assert_ne!(retry.id(), parked.id());
    assert_eq!(world.cli(&["tasks", "cancel", retry.id()]).text("/status"), "running");

    proxy.rewrite(|_, _| {});
    assert_eq!(hash(&resume(&world, &retry).ok()), hash(&resume(&world, &parked).ok()));
    assert_eq!(anvil.balance(PAYEE), avax(2));
}

#[test]
fn a_node_that_counts_a_nonce_too_high_never_makes_a_payment_look_dropped() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let count_too_high = || {
        proxy.rewrite(|call, reply| {
            if call["method"] == "eth_getTransactionCount" {
                let count: U256 = reply["result"].as_str().unwrap().parse().unwrap();
                reply["result"] = json!(count + U256::ONE);
            }
        })
    };
    let world = World::at(proxy.url()).with_account().configure("limits.mining_wait = \"1s\"");
    anvil.send(PAYER, PAYER, U256::ZERO, []);
    anvil.rpc("evm_setAutomine", json!([false]));
    let pending = approve(&world, &pay(&world, "3").exits(4)).exits(1);
    count_too_high();
    assert_eq!(resume(&world, &pending).each("/transactions", "state"), ["pending"]);
    anvil.mine(1);
    anvil.rpc("evm_setAutomine", json!([true]));
    resume(&world, &pending).ok();

    let behind_a_gap = approve(&world, &pay(&world, "4").exits(4)).exits(1);
    proxy.heal();
    assert!(resume(&world, &behind_a_gap).answer().contains("it waits for nonce 2"));
    approve(&world, &pay(&world, "5").exits(4)).ok();
    anvil.mine(1);
    resume(&world, &behind_a_gap).ok();
    assert_eq!(anvil.balance(PAYEE), avax(12));
}
