//! A database from a backup has forgotten what the signer's journal still knows.

use std::fs;

use avalanche_ai_testkit::{Anvil, Proxy, Ran, World};
use serde_json::{Value, json};

use crate::paying::{
    PAYEE, PAYER, approval, approve, approve_only, avax, daily_cap, grant, hash, pay, resume,
    unlocked,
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

fn invoice(world: &World, amount: &str) -> Ran {
    world.call("transfer", json!({"to": PAYEE, "amount": amount, "idempotency_key": "invoice-7"}))
}

fn paid_and_forgotten(world: &World, amount: &str) -> Ran {
    let parked = pay(world, amount).exits(4);
    approve_only(world, &parked);
    forgetting(world, || resume(world, &parked))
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
    assert_eq!(hash(&resume(&world, &most_of_the_funds).ok()), hash(&most_of_the_funds));

    let before_a_new_policy = paid_and_forgotten(&world, "2");
    resume(&world.policy("approval_expiry = \"2h\""), &before_a_new_policy).ok();
    assert_eq!(anvil.balance(PAYEE), avax(9002));
}

#[test]
fn a_forgotten_idempotency_key_still_pays_once() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let first = forgetting(&world, || approve(&world, &invoice(&world, "2")));

    assert_eq!(hash(&invoice(&world, "2").ok()), hash(&first));
    invoice(&world, "3").fails(2, "idempotency-conflict");
    assert_eq!(anvil.balance(PAYEE), avax(2));
}

#[test]
fn a_forgotten_task_comes_back_and_ends_with_a_receipt_that_verifies() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let order = format!("Send 2 AVAX to {PAYEE}");
    let first = forgetting(&world, || approve(&world, &world.run(&order)));

    assert_eq!(world.cli(&["tasks", "list"]).ok().each("/tasks", "id"), [first.id()]);
    let again = resume(&world, &first).ok();
    assert_eq!((hash(&again), again.verdict("tx-outcome")), (hash(&first), Some("verified")));
    let bundle = world.plain(&["receipts", "export", first.id()]).ok().stdout;
    let key = world.cli(&["evidence", "key"]).ok();
    let bundle = world.file("bundle.json", bundle);
    world.cli(&["verify", bundle.to_str().unwrap(), "--key", key.text("/key")]).ok();
    assert_eq!(anvil.balance(PAYEE), avax(2));
}

#[test]
fn a_forgotten_payment_file_is_not_paid_again_unasked() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    grant(&world, &["--cap", "50 AVAX", "--tools", "batch_pay"]);
    world.file("pay.csv", format!("address,amount\n{PAYEE},3"));
    let run = || world.call("batch_pay", json!({"file": "pay.csv"}));

    let again = unlocked(&world, || {
        forgetting(&world, run);
        run()
    });
    assert!(matches!(again.code, Some(0 | 4)), "{again:#?}");
    assert_eq!(anvil.balance(PAYEE), avax(3));
}

#[test]
fn a_restored_request_is_not_paid_again_on_a_node_with_no_transaction_index() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let world = World::at(proxy.url()).with_account().configure("limits.mining_wait = \"1s\"");
    let parked = pay(&world, "2").exits(4);
    let first = forgetting(&world, || approve(&world, &parked));
    proxy.rewrite(|call, reply| {
        let by_hash = ["eth_getTransactionByHash", "eth_getTransactionReceipt"];
        if by_hash.iter().any(|it| call["method"] == *it) {
            reply["result"] = Value::Null;
        }
    });

    approve(&world, &parked).fails(2, "already used");
    let resumed = resume(&world, &parked);
    assert_eq!((hash(&resumed), resumed.text("/approval/id")), (hash(&first), approval(&parked)));
    assert_eq!(anvil.balance(PAYEE), avax(2));
}

#[test]
fn a_restored_request_that_was_signed_is_shown_as_signed_and_cannot_be_called_off() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let parked = pay(&world, "2").exits(4);
    let first = forgetting(&world, || approve(&world, &parked));

    assert_eq!(world.cli(&["approvals", "list", "--all"]).each("/approvals", "state"), ["used"]);
    assert_eq!(world.cli(&["tasks", "list"]).each("/tasks", "status"), ["running"]);
    let shown = world.cli(&["tasks", "show", parked.id()]);
    assert!(shown.answer().contains(hash(&first)), "{}", shown.answer());
    for verb in ["deny", "revoke"] {
        world.cli(&["approvals", verb, approval(&parked)]).fails(2, "already used");
    }
    let cancelled = world.cli(&["tasks", "cancel", parked.id()]);
    assert_eq!((cancelled.text("/status"), hash(&cancelled)), ("completed", hash(&first)));
}

#[test]
fn caps_count_what_the_database_forgot() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account().policy(&daily_cap("10 AVAX"));
    let standing = grant(&world, &["--cap", "7 AVAX"]);
    unlocked(&world, || forgetting(&world, || pay(&world, "6")));

    pay(&world, "5").fails(3, "daily-cap");
    let shown = world.cli(&["approvals", "show", standing.id()]).ok();
    assert_eq!(shown.each("/charges", "asset").len(), 1);
    assert!(pay(&world, "3").exits(4).answer().contains("left of its cap"));
}

#[test]
fn a_line_of_the_journal_that_cannot_be_read_stops_writes_and_is_reported() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let parked = pay(&world, "2").exits(4);
    forgetting(&world, || approve(&world, &parked));
    let journal = world.home().join(format!("data/signer/accounts/{PAYER}/journal"));
    let damaged = fs::read_to_string(&journal).unwrap().replace("{\"signed\"", "{\"sig ed\"");
    fs::write(journal, damaged).unwrap();

    world.cli(&["approvals", "deny", approval(&parked)]).fails(3, "cannot be read");
    assert!(resume(&world, &parked).answer().contains("cannot be read"));
    assert!(world.cli(&["doctor"]).exits(1).stdout.contains("cannot be read"));
    assert_eq!(anvil.balance(PAYEE), avax(2));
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
fn what_was_signed_for_a_nonce_that_is_now_taken_ends_as_never_mined() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let signed = signed_and_never_sent(&world, &anvil);
    let rival = anvil.send(PAYER, PAYER, avax(0), []).hash.to_string();
    resume(&world, &signed).fails(1, &rival);
    assert_eq!(anvil.balance(PAYEE), avax(0));
}

#[test]
fn a_later_payment_leaves_a_forgotten_one_its_nonce() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let signed = signed_and_never_sent(&world, &anvil);
    approve(&world, &pay(&world, "5").exits(4)).ok();
    assert_eq!(hash(&resume(&world, &signed).ok()), hash(&signed));
    assert_eq!(anvil.balance(PAYEE), avax(7));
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
    let granted = grant(&world, &["--cap", "5 AVAX/24h"]);
    forgetting(&world, || world.cli(&["approvals", "revoke", granted.id()]));
    assert_eq!(world.cli(&["approvals", "show", granted.id()]).text("/state"), "revoked");
    let parked = unlocked(&world, || pay(&world, "1")).exits(4);
    approve(&world, &parked).ok();
    assert_eq!(anvil.balance(PAYEE), avax(1));
}

/// Backs `world` up with a standing approval and an approved request, and then pays both that
/// request and [`invoice`]. Gives the request's task.
fn backed_up_and_then_paid(world: &World) -> Ran {
    let parked = pay(world, "20").exits(4);
    approve_only(world, &parked);
    grant(world, &["--cap", "9 AVAX"]);
    world.cli(&["store", "backup", "copy"]).ok();
    unlocked(world, || invoice(world, "2")).ok();
    resume(world, &parked).ok()
}

#[test]
fn a_backup_that_is_copied_over_the_home_folder_leaves_the_present_journal() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let paid = backed_up_and_then_paid(&world);
    for ending in ["", "-wal", "-shm", "-mark"] {
        fs::remove_file(world.home().join(format!("data/ledger.db{ending}"))).ok();
    }
    let backup = world.project().join("copy");
    let world = world.with_home(&backup);

    unlocked(&world, || invoice(&world, "2")).ok();
    assert_eq!(hash(&resume(&world, &paid).ok()), hash(&paid));
    assert_eq!(anvil.balance(PAYEE), avax(22));
    world.cli(&["store", "backup", "next"]).ok();
}

#[test]
fn a_home_that_was_lost_whole_asks_a_person_before_it_pays_again() {
    let anvil = Anvil::start();
    let lost = World::on(&anvil).with_account();
    let paid = backed_up_and_then_paid(&lost);
    let world = World::default().with_passphrase(World::PASSPHRASE);
    let world = world.with_home(&lost.project().join("copy"));
    let is_doubted = |task: Ran| {
        task.exits(4).text("/approval/details").contains("2 transactions that it does not know")
    };

    assert!(is_doubted(unlocked(&world, || invoice(&world, "2"))));
    approve(&world, &pay(&world, "1").exits(4)).ok();
    assert!(is_doubted(resume(&world, &paid)));
    unlocked(&world, || pay(&world, "3")).ok();
    assert_eq!(anvil.balance(PAYEE), avax(22 + 1 + 3));
}
