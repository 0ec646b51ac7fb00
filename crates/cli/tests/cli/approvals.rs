//! An approval is decided once, used once, and covers exactly what was read.

use avalanche_ai_testkit::{Anvil, Proxy, Ran, Token, World};
use avalanche_ai_types::U256;
use serde_json::json;

use crate::{
    bundles::Handover,
    paying::{PAYEE, PAYER, approval, approve, approve_only, avax, pay, race, resume, warnings},
};

/// The verdict on approvals, and its reason, that an auditor gets from a task's bundle.
fn audited(world: World, task: &Ran) -> String {
    let ours = Handover::of(world, task);
    let report = ours.verify(&ours.bundle).ok();
    format!("{}: {}", report.text("/approvals/verdict"), report.text("/approvals/detail"))
}

#[test]
fn racing_processes_decide_once_and_pay_once() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let parked = pay(&world, "2").exits(4);
    let decided =
        race(&world, &vec![vec!["approvals", "approve", approval(&parked), "--no-resume"]; 5]);
    let refused = decided.iter().filter(|it| it.json["error"]["code"] == "already-decided");
    assert_eq!((refused.count(), anvil.balance(PAYEE)), (4, U256::ZERO));
    assert!(world.cli(&["tasks", "show", parked.id()]).answer().contains("tasks resume"));
    world.cli(&["approvals", "deny", approval(&parked)]).fails(2, "approvals revoke");

    race(&world, &vec![vec!["tasks", "resume", parked.id()]; 5]);
    resume(&world, &parked).ok();
    approve(&world, &parked).fails(2, "already used");
    assert_eq!(anvil.balance(PAYEE), avax(2));
}

#[test]
fn one_changed_byte_voids_an_approval() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let parked = pay(&world, "2").exits(4);
    approve_only(&world, &parked);
    world.sql("UPDATE records SET body = replace(body, '\"value\":\"2000', '\"value\":\"9000') WHERE kind = 'approval-requested'");
    resume(&world, &parked).exits(5);
    assert_eq!(anvil.balance(PAYEE), U256::ZERO);
}

#[test]
fn a_wrong_passphrase_loses_nothing() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account().with_passphrase("not the passphrase");
    let parked = pay(&world, "1").exits(4);
    assert_eq!(approve(&world, &parked).text("/error/code"), "wrong-passphrase");
    approve(&world.with_passphrase(World::PASSPHRASE), &parked).ok();
    assert_eq!(anvil.balance(PAYEE), avax(1));
}

#[test]
fn a_denial_a_revocation_and_a_cancellation_each_end_the_request() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let [denied, revoked, cancelled] = [(); 3].map(|()| pay(&world, "1").exits(4));
    let ended =
        world.cli(&["approvals", "deny", approval(&denied), "--reason", "wrong invoice"]).ok();
    assert!(
        ended.text("/status") == "denied" && ended.text("/error/message").contains("wrong invoice")
    );
    approve_only(&world, &revoked);
    assert_eq!(
        world.cli(&["approvals", "revoke", approval(&revoked)]).ok().text("/status"),
        "denied"
    );
    assert_eq!(world.cli(&["tasks", "cancel", cancelled.id()]).ok().text("/status"), "cancelled");
    for parked in [denied, revoked, cancelled] {
        approve(&world, &parked).fails(2, "already");
    }
    assert_eq!(anvil.balance(PAYEE), U256::ZERO);
}

#[test]
fn an_expired_request_cannot_be_approved() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account().policy("approval_expiry = \"1s\"");
    let parked = world.call("transfer", json!({"to": PAYEE, "amount": "1"}));
    std::thread::sleep(std::time::Duration::from_millis(1100));
    approve(&world, &parked);
    resume(&world, &parked).fails(3, "expired");
    assert_eq!(anvil.balance(PAYEE), U256::ZERO);
}

#[test]
fn a_changed_policy_asks_anew_and_lost_funds_fail_the_task() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let first = pay(&world, "5").exits(4);
    let world = world.policy("approval_expiry = \"2h\"");
    let second = approve(&world, &first).exits(4);
    assert_ne!(approval(&first), approval(&second));
    assert!(warnings(&world, &second).contains(&"changed".to_owned()));

    anvil.set_balance(PAYER, avax(1));
    assert_eq!(approve(&world, &second).text("/error/code"), "insufficient-funds");
    assert_eq!(anvil.balance(PAYEE), U256::ZERO);
}

#[test]
fn two_of_two_waits_for_an_approver_on_another_machine() {
    let anvil = Anvil::start();
    let elsewhere = World::default().with_passphrase("another long phrase");
    let made = elsewhere.cli(&["signer", "approver", "ann"]).ok();
    let world = World::on(&anvil).with_account();
    let ann = format!("ann={}", made.text("/key"));
    world
        .cli(&["signer", "enrol", "--approver", "operator", "--approver", &ann, "--quorum", "2"])
        .ok();

    let [parked, other] = ["1", "9"].map(|amount| pay(&world, amount).exits(4));
    assert!(parked.answer().contains("Needs both approvers: operator, ann; has none yet."));
    let tally = "Needs both approvers: operator, ann; has 1 (operator)";
    assert!(approve(&world, &parked).exits(4).answer().contains(tally));
    assert!(world.plain(&["approvals", "show", approval(&parked)]).stdout.contains(tally));
    elsewhere
        .file("request.json", world.cli(&["approvals", "export", approval(&parked)]).ok().stdout);
    world.file("ann.json", elsewhere.cli(&["approvals", "sign", "request.json"]).ok().stdout);
    let import = |id| world.cli(&["approvals", "approve", id, "--signature", "ann.json"]);
    import(approval(&other)).fails(5, "not over this request");
    let paid = import(approval(&parked)).ok();
    assert_eq!(anvil.balance(PAYEE), avax(1));
    let verdict = audited(world, &paid);
    assert!(verdict.starts_with("verified") && verdict.contains(made.text("/key")), "{verdict}");
    assert_eq!(verdict.matches("ed25519:").count(), 2);
}

#[test]
fn a_standing_approval_pays_unattended_within_its_cap_until_it_is_revoked() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let granted =
        world.cli(&["approvals", "grant", "--to", &PAYEE.to_string(), "--cap", "5 AVAX/24h"]).ok();
    let parked = pay(&world, "2").exits(4);
    assert!(parked.answer().contains("locked"), "{}", parked.answer());

    world.cli(&["signer", "unlock", "--for", "60s"]).ok();
    let (resumed, unattended, over) = (resume(&world, &parked), pay(&world, "2"), pay(&world, "2"));
    let revoked = world.cli(&["approvals", "revoke", granted.id()]);
    let after = pay(&world, "0.1");
    world.cli(&["signer", "lock"]).ok();
    let [_, unattended, _] = [resumed, unattended, revoked].map(Ran::ok);
    assert!(over.exits(4).answer().contains("left of its cap"));
    after.exits(4);
    assert_eq!(anvil.balance(PAYEE), avax(4));
    assert!(audited(world, &unattended).starts_with("verified: signed by ed25519:"));
}

#[test]
fn grant_asks_and_approves_in_one_step_and_its_bundle_verifies() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let done =
        world.cli(&["approvals", "grant", "transfer", &format!("to={PAYEE}"), "amount=1"]).ok();
    assert_eq!(anvil.balance(PAYEE), avax(1));
    let approver = world.cli(&["signer", "list"]).ok().text("/approvers/0/key").to_owned();
    assert_eq!(audited(world, &done), format!("verified: signed by {approver}"));
}

#[test]
fn an_approval_that_is_withheld_or_only_rehearsed_is_unverifiable() {
    let world = World::default().configure("default_network = \"sandbox\"");
    let paid = approve(&world, &pay(&world, "1").exits(4)).ok();
    let ours = Handover::of(world, &paid);
    let partial = ours.world.cli(&["receipts", "export", &ours.id, "--withhold", "approval-given"]);
    for (bundle, reason) in [(&ours.bundle, "as a rehearsal"), (&partial.ok().stdout, "withheld")] {
        let report = ours.verify(bundle).ok();
        assert_eq!(report.text("/approvals/verdict"), "unverifiable");
        assert!(report.text("/approvals/detail").contains(reason));
    }
}

#[test]
fn an_approval_outlasts_a_node_that_is_down() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let world = World::at(proxy.url()).with_account();
    let parked = pay(&world, "1").exits(4);
    proxy.hide("eth_");
    assert_eq!(approve(&world, &parked).exits(4).text("/approval/state"), "approved");
    resume(&world.configure(&format!("networks.local.rpc_url = \"{}\"", anvil.url())), &parked)
        .ok();
    assert_eq!(anvil.balance(PAYEE), avax(1));
}

#[test]
fn other_effects_than_the_approved_ones_ask_anew() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let token = Token::new("TOK", 6).deploy(&anvil);
    anvil.mint(token, PAYER, 1 << 40);
    let first =
        world.call("transfer", json!({"to": PAYEE, "amount": "5", "token": token})).exits(4);
    // The token now keeps 4% of each transfer.
    let taxing = Token { tax_basis_points: 400, ..Token::new("TOK", 6) }.deploy(&anvil);
    anvil.rpc("anvil_setCode", json!([token, anvil.rpc("eth_getCode", json!([taxing, "latest"]))]));
    let ended = approve(&world, &first);
    assert_eq!(ended.json["transactions"], json!([]));
    assert_eq!(world.cli(&["approvals", "show", approval(&first)]).text("/state"), "superseded");
}

#[test]
fn a_file_that_changed_after_its_preview_is_not_overwritten() {
    let world = World::default().with_passphrase(World::PASSPHRASE);
    let path = world.file("notes.txt", "old\n");
    let first = world.call("file_write", json!({"path": "notes.txt", "content": "new\n"})).exits(4);
    world.file("notes.txt", "edited meanwhile\n");
    let second = approve(&world, &first).exits(4);
    assert!(second.text("/approval/details").contains("-edited meanwhile"));
    approve(&world, &second).ok();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "new\n");
}
