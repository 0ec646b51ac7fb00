//! What limits spending stays in force when a file is deleted or put back, or a row is edited.

use std::{fs, path::PathBuf};

use avalanche_ai_testkit::{Anvil, Ran, Served, World};
use avalanche_ai_types::{Address, Digest};
use serde_json::json;

use crate::paying::{
    PAYEE, PAYER, approval, approve, approve_only, avax, daily_cap, grant, pay, resume, unlocked,
};

const THIEF: Address = Address::repeat_byte(0xbb);

fn policy_file(world: &World) -> PathBuf {
    world.home().join("policy.toml")
}

fn signer_file(world: &World, name: &str) -> PathBuf {
    world.home().join(format!("data/signer/accounts/{PAYER}/{name}"))
}

/// The names of the checks that `doctor` fails.
fn ailments(world: &World) -> Vec<String> {
    let doctor = world.cli(&["doctor", "--network", "local"]);
    let checks = doctor.each("/checks", "name").into_iter().zip(doctor.each("/checks", "status"));
    checks.filter(|(_, status)| *status == "failed").map(|(name, _)| name.to_owned()).collect()
}

fn pay_name(world: &World, name: &str) -> Ran {
    world.call("transfer", json!({"to": name, "amount": "1"}))
}

#[test]
fn a_policy_that_is_deleted_or_emptied_stops_writes_until_somebody_confirms_it() {
    let anvil = Anvil::start();
    for left in [None, Some(""), Some("# [[rule]]"), Some("approval_expiry = '1h'")] {
        let world = World::on(&anvil).with_account().policy(&daily_cap("5 AVAX"));
        pay(&world, "9").fails(3, "daily-cap");
        match left {
            Some(text) => fs::write(policy_file(&world), text).unwrap(),
            None => fs::remove_file(policy_file(&world)).unwrap(),
        }
        world.call("balance_get", json!({"address": PAYER})).ok();
        world.sql("DELETE FROM documents WHERE collection != 'ledger'");

        pay(&world, "9").fails(1, "policy-missing").fails(1, "daily-cap");
        world
            .call("file_write", json!({"path": "a.txt", "content": "a"}))
            .fails(1, "policy confirm");
        assert_eq!(ailments(&world), ["policy"]);

        assert_eq!(world.cli(&["policy", "confirm"]).ok().json["confirmed"], true);
        pay(&world, "9").exits(4);
        assert!(ailments(&world).is_empty());
    }
}

#[test]
fn an_approved_payment_waits_for_a_policy_to_come_back_and_an_edit_needs_no_confirming() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account().policy(&daily_cap("5 AVAX"));
    let parked = pay(&world, "2").exits(4);
    approve_only(&world, &parked);
    fs::remove_file(policy_file(&world)).unwrap();
    assert!(resume(&world, &parked).exits(4).answer().contains("writes are stopped"));

    let world = world.policy(&daily_cap("5 AVAX"));
    resume(&world, &parked).ok();
    let world = world.policy(&daily_cap("50 AVAX"));
    pay(&world, "9").exits(4);
    assert_eq!(world.cli(&["policy", "confirm"]).ok().json["confirmed"], false);
}

#[test]
fn a_running_server_notices_a_lost_policy_and_never_writes_without_one_that_is_back() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account().policy(&daily_cap("5 AVAX"));
    let refusal = |served: &Served| {
        let call = json!({"tool": "transfer", "arguments": {"to": PAYEE, "amount": "1"}});
        served.post("calls?wait=true", call).text("/error/hint").to_owned()
    };
    let started_before = Served::start(&world);
    fs::remove_file(policy_file(&world)).unwrap();
    assert!(refusal(&started_before).contains("policy confirm"));

    let started_without = Served::start(&world);
    fs::write(policy_file(&world), daily_cap("5 AVAX")).unwrap();
    assert!(refusal(&started_without).contains("Restart"));
}

#[test]
fn an_edited_or_deleted_name_redirects_no_payment() {
    let anvil = Anvil::start();
    let (payee, thief) = (PAYEE.to_string(), THIEF.to_string());
    let redirect = format!("UPDATE documents SET body = replace(body, '{payee}', '{thief}')");
    for (edit, name) in [
        (format!("{redirect} WHERE collection = 'context'"), "alice"),
        (format!("{redirect} WHERE collection LIKE 'memory.%'"), "cold wallet"),
        ("UPDATE documents SET body = replace(body, 'contacts.bob', 'contacts.cy')".into(), "cy"),
        // The remembered label of the same name would take the contact's place.
        ("DELETE FROM documents WHERE key LIKE '%contacts.alice'".into(), "alice"),
    ] {
        let world = World::on(&anvil).with_account();
        world.cli(&["contacts", "add", "alice", &payee]).ok();
        world.cli(&["contacts", "add", "bob", &thief]).ok();
        world.run(&format!("Remember that the cold wallet is {payee}")).ok();
        world.run(&format!("Remember that alice is {thief}")).ok();
        pay_name(&world, "cold wallet").exits(4);

        world.sql(&edit);

        pay_name(&world, name).fails(5, "names-edited");
        world
            .cli(&["approvals", "grant", "--to", name, "--cap", "1 AVAX"])
            .fails(5, "names-edited");
        assert_eq!(ailments(&world), ["contacts"], "{edit}");
    }
}

#[test]
fn setting_an_edited_contact_again_mends_it_and_setting_another_does_not() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let add = |name| world.cli(&["contacts", "add", name, &PAYEE.to_string()]).ok();
    add("alice");
    world.sql(&format!("UPDATE documents SET body = replace(body, '{PAYEE}', '{THIEF}')"));

    add("bob");
    pay_name(&world, "alice").fails(5, &THIEF.to_string());
    add("alice");
    world.cli(&["contacts", "remove", "bob"]).ok();
    approve(&world, &pay_name(&world, "alice").exits(4)).ok();
    assert_eq!([PAYEE, THIEF].map(|it| anvil.balance(it)), [avax(1), avax(0)]);
}

#[test]
fn an_edited_or_deleted_count_resets_no_cap() {
    let anvil = Anvil::start();
    for edit in [
        "DELETE FROM documents WHERE collection = 'spending'",
        "DELETE FROM tags WHERE collection = 'spending'",
        "UPDATE documents SET body = replace(body, '\"3000', '\"3') WHERE collection = 'spending'",
        "DELETE FROM documents WHERE collection != 'ledger'",
    ] {
        let world = World::on(&anvil).with_account().policy(&daily_cap("10 AVAX"));
        approve(&world, &pay(&world, "3").exits(4)).ok();
        let export = json!({"to": PAYEE, "amount": "3", "export": true});
        approve(&world, &world.call("transfer", export).exits(4));

        world.sql(edit);

        pay(&world, "5").fails(3, "daily-cap");
        pay(&world, "3.5").exits(4);
    }
}

#[test]
fn an_edited_record_of_a_count_stops_payments() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account().policy(&daily_cap("10 AVAX"));
    approve(&world, &pay(&world, "6").exits(4)).ok();
    // Under a checkpoint, the check at start-up no longer reads the record.
    world.plain(&["evidence", "checkpoint"]).ok();
    let other = Digest::of(&[]);
    world.sql(&format!("UPDATE records SET digest = x'{other}' WHERE kind = 'charged'"));
    pay(&world, "5").fails(5, "bad-record");
}

#[test]
fn a_revocation_holds_though_its_note_is_deleted_while_the_signer_is_locked() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let parked = pay(&world, "20").exits(4);
    approve_only(&world, &parked);
    let standing = grant(&world, &["--cap", "5 AVAX"]);
    for id in [standing.id(), approval(&parked)] {
        world.cli(&["approvals", "revoke", id]);
    }

    fs::remove_dir_all(signer_file(&world, "revoked")).unwrap();
    world.sql("UPDATE documents SET body = replace(body, '\"revoked\":true', '\"revoked\":false')");

    assert_eq!(world.cli(&["approvals", "show", standing.id()]).text("/state"), "revoked");
    unlocked(&world, || pay(&world, "1")).exits(4);
    let journal = fs::read_to_string(signer_file(&world, "journal")).unwrap();
    for id in [standing.id(), approval(&parked)] {
        assert!(journal.contains(&json!({"revoked": id}).to_string()), "{journal}");
    }
}

#[test]
fn a_locked_signer_whose_files_were_put_back_signs_nothing_until_it_is_reset() {
    let anvil = Anvil::start();
    for names in [&["journal"][..], &["enrolment.json"], &["journal", "enrolment.json"]] {
        let world = World::on(&anvil).with_account();
        let paths = names.iter().map(|name| signer_file(&world, name));
        let copies: Vec<_> = paths.map(|path| (fs::read(&path).unwrap(), path)).collect();
        approve(&world, &pay(&world, "1").exits(4)).ok();
        world.cli(&["signer", "enrol", "--chain", "local"]).ok();
        let put_back = || copies.iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());

        put_back();

        world.cli(&["signer", "unlock", "--for", "1s"]).fails(3, "older copy");
        world.cli(&["signer", "enrol", "--chain", "local"]).fails(3, "older copy");
        pay(&world, "2").fails(3, "signer-tampered");
        assert_eq!(ailments(&world), ["signer"]);

        world.cli(&["signer", "enrol", "--reset"]).ok();
        approve(&world, &pay(&world, "2").exits(4)).ok();
        put_back();
        world.cli(&["signer", "unlock", "--for", "1s"]).fails(3, "signer-tampered");
    }
}
