//! A database from a backup has forgotten what the signer's journal still knows.

use std::fs;

use avalanche_ai_testkit::{Anvil, Ran, World};
use serde_json::json;

use crate::paying::{
    PAYEE, PAYER, approval, approve, approve_only, avax, hash, pay, resume, warnings,
};

/// Puts the database back as it was before `act`.
fn forgetting(world: &World, act: impl FnOnce() -> Ran) -> Ran {
    let database = || {
        let files = fs::read_dir(world.home().join("data")).unwrap().map(|it| it.unwrap().path());
        files
            .filter(|it| it.is_file() && it.to_string_lossy().contains("ledger.db"))
            .collect::<Vec<_>>()
    };
    let copy: Vec<_> =
        database().into_iter().map(|path| (fs::read(&path).unwrap(), path)).collect();
    let ran = act().ok();
    database().into_iter().for_each(|path| fs::remove_file(path).unwrap());
    copy.into_iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
    ran
}

fn paid_and_forgotten(world: &World, amount: &str) -> Ran {
    let parked = pay(world, amount).exits(4);
    approve_only(world, &parked);
    let paid = forgetting(world, || resume(world, &parked));
    assert_eq!(world.cli(&["tasks", "show", paid.id()]).text("/status"), "awaiting-approval");
    paid
}

/// As after a crash between signing and sending.
fn signed_and_never_sent(world: &World, anvil: &Anvil) -> Ran {
    let snapshot = anvil.rpc("evm_snapshot", json!([]));
    let paid = paid_and_forgotten(world, "2");
    anvil.rpc("evm_revert", json!([snapshot]));
    assert_eq!(anvil.balance(PAYEE), avax(0));
    paid
}

#[test]
fn a_restored_copy_of_the_database_does_not_pay_again() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let first = paid_and_forgotten(&world, "2");
    assert_eq!(hash(&resume(&world, &first).ok()), hash(&first));
    assert_eq!(anvil.balance(PAYEE), avax(2));
}

#[test]
fn a_restored_request_that_no_longer_holds_is_neither_asked_anew_nor_called_unpaid() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let most_of_the_funds = paid_and_forgotten(&world, "9000");
    resume(&world, &most_of_the_funds).fails(1, hash(&most_of_the_funds));

    let before_a_new_policy = paid_and_forgotten(&world, "2");
    resume(&world.policy("approval_expiry = \"2h\""), &before_a_new_policy)
        .fails(1, "already-sent");
    assert_eq!(anvil.balance(PAYEE), avax(9002));
}

#[test]
fn what_was_signed_and_never_sent_goes_out_as_it_was_signed() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let signed = signed_and_never_sent(&world, &anvil);
    assert_eq!(hash(&resume(&world, &signed).ok()), hash(&signed));
    assert_eq!(anvil.balance(PAYEE), avax(2));
}

#[test]
fn what_was_signed_for_a_nonce_that_is_now_taken_is_asked_anew() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let signed = signed_and_never_sent(&world, &anvil);
    anvil.send(PAYER, PAYER, avax(0), []);
    let anew = resume(&world, &signed).exits(4);
    assert!(warnings(&world, &anew).contains(&"changed".to_owned()));
    approve(&world, &anew).ok();
    assert_eq!(anvil.balance(PAYEE), avax(2));
}

#[test]
fn a_signed_batch_keeps_its_nonces_while_the_first_is_free() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account().configure("limits.mining_wait = \"1s\"");
    world.file("pay.csv", format!("address,amount\n{PAYEE},1\n{},1", Anvil::ACCOUNTS[1]));
    let batch = world.call("batch_pay", json!({"file": "pay.csv"})).exits(4);
    approve_only(&world, &batch);
    let snapshot = anvil.rpc("evm_snapshot", json!([]));
    let signed = forgetting(&world, || resume(&world, &batch));
    anvil.rpc("evm_revert", json!([snapshot]));

    // Another payment gets the second nonce, behind a transaction that the node then drops.
    anvil.rpc("evm_setAutomine", json!([false]));
    let dropped = anvil.rpc("eth_sendTransaction", json!([{"from": PAYER, "to": PAYER}]));
    approve(&world, &pay(&world, "5").exits(4)).exits(1);
    anvil.rpc("anvil_dropTransaction", json!([dropped]));
    let hashes = |task: &Ran| task.each("/transactions", "hash").join(" ");
    assert_eq!(hashes(&resume(&world, &batch).exits(1)), hashes(&signed));
}

#[test]
fn a_forgotten_revocation_still_ends_an_approval() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let parked = pay(&world, "1").exits(4);
    approve_only(&world, &parked);
    forgetting(&world, || world.cli(&["approvals", "revoke", approval(&parked)]));
    resume(&world, &parked).fails(3, "approval-revoked");
    assert_eq!(anvil.balance(PAYEE), avax(0));
}

#[test]
fn a_forgotten_revocation_of_a_standing_approval_leaves_the_payment_to_a_person() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let granted =
        world.cli(&["approvals", "grant", "--to", &PAYEE.to_string(), "--cap", "5 AVAX/24h"]).ok();
    forgetting(&world, || world.cli(&["approvals", "revoke", granted.id()]));
    world.cli(&["signer", "unlock", "--for", "60s"]).ok();
    let parked = pay(&world, "1");
    world.cli(&["signer", "lock"]).ok();
    let parked = parked.exits(4);
    assert!(parked.answer().contains("was revoked"), "{}", parked.answer());
    approve(&world, &parked).ok();
    assert_eq!(anvil.balance(PAYEE), avax(1));
}
