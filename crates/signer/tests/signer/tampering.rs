//! What a program with a shell and no passphrase can do to the signer's files.

use std::fs;

use avalanche_ai_signer::{AccountKey, Terms};
use avalanche_ai_signer_client::{
    Authorization, SignRequest, Witness,
    journal::{Event, Tail},
};
use avalanche_ai_types::Timestamp;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn it_cannot_approve_with_a_key_of_its_own_or_enrol_one() {
    let desk = Desk::new();
    let intruder = desk.keyring.add_approver("intruder", &phrase("its own")).unwrap();
    let ask = desk.payment();
    let authorization = Authorization::Fresh(vec![intruder.approve(&ask.request).unwrap()]);
    let ask = SignRequest { authorization, ..ask };
    assert_eq!(code(desk.sign(&ask)), "quorum-not-met");

    let mut running = desk.open().unwrap();
    let path = desk.files().enrolment();
    let mut enrolment: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    enrolment["quorum"]["approvers"][0]["key"] = json!(intruder.approver().key);
    fs::write(&path, enrolment.to_string()).unwrap();
    assert_eq!(code(running.sign(&ask, Timestamp::now())), "signer-tampered");
    assert_eq!(code(desk.open()), "signer-tampered");
}

#[test]
fn a_journal_that_is_edited_shortened_swapped_or_deleted_stops_the_signer() {
    let desk = Desk::new();
    desk.sign(&desk.payment()).unwrap();
    let path = desk.files().journal();
    let journal = fs::read_to_string(&path).unwrap();
    let head = journal.split_inclusive('\n').next().unwrap();
    let other = desk.keyring.add(&AccountKey::random().unwrap(), &phrase("x"), &terms()).unwrap();

    for damaged in [
        journal.replace("\"nonce\":0", "\"nonce\":1"),
        head.to_owned(),
        head.replace(head.split(' ').nth(1).unwrap(), &"0".repeat(20)),
        fs::read_to_string(desk.folder.account(other.address).journal()).unwrap(),
        String::new(),
    ] {
        fs::write(&path, &damaged).unwrap();
        assert_eq!(code(desk.open()), "signer-tampered", "{damaged}");
    }
    fs::remove_file(&path).unwrap();
    assert_eq!(code(desk.open()), "signer-tampered");
}

#[test]
fn a_running_signer_notices_an_older_copy_of_either_file() {
    for path_of in [|it: &Desk| it.files().journal(), |it: &Desk| it.files().enrolment()] {
        let desk = Desk::new();
        let older = fs::read(path_of(&desk)).unwrap();
        let (mut running, ask) = (desk.open().unwrap(), desk.payment());
        desk.keyring.enrol(desk.account, &phrase("own"), &Terms::default()).unwrap();
        running.sign(&ask, Timestamp::now()).unwrap();

        fs::write(path_of(&desk), older).unwrap();
        assert_eq!(code(running.sign(&desk.payment(), Timestamp::now())), "signer-tampered");
    }
}

#[test]
fn a_reset_mends_the_files_and_cannot_make_an_old_approval_pay_again() {
    let desk = Desk::new();
    let ask = desk.payment();
    desk.sign(&ask).unwrap();
    fs::remove_file(desk.files().journal()).unwrap();
    fs::remove_file(desk.files().enrolment()).unwrap();

    assert_eq!(
        code(desk.keyring.reset(desk.account, &phrase("guess"), &terms())),
        "wrong-passphrase"
    );
    desk.keyring.reset(desk.account, &phrase("own"), &terms()).unwrap();
    assert_eq!(code(desk.sign(&at(&ask, &[(0, 1)]))), "approval-void");
    assert_eq!(code(desk.sign(&desk.payment())), "ok");
}

#[test]
fn a_crash_before_the_head_is_written_is_not_tampering() {
    let desk = Desk::new();
    let path = desk.files().journal();
    let torn = fs::read_to_string(&path).unwrap() + "{\"signed\":{\"time\":" + &"9".repeat(900);
    fs::write(&path, torn).unwrap();

    let ask = desk.payment();
    assert_eq!(code(desk.sign(&ask)), "ok");
    assert_eq!(code(desk.sign(&at(&ask, &[(0, 1)]))), "already-signed");
}

#[test]
fn a_signer_that_opens_refuses_a_journal_that_did_not_grow_from_the_ledgers_mark() {
    let desk = Desk::new();
    let older = fs::read(desk.files().journal()).unwrap();
    desk.sign(&desk.payment()).unwrap();
    let mark = desk.files().since(None).unwrap().map(|(mark, _)| mark);
    let witness = Witness { mark, revoked: Vec::new() };
    desk.sign(&desk.payment()).unwrap();
    assert_eq!(code(desk.open_with(&witness)), "ok");

    // Shorter than the mark, as long, and longer.
    fs::write(desk.files().journal(), older).unwrap();
    for _ in 0..3 {
        assert_eq!(code(desk.open_with(&witness)), "signer-tampered");
        desk.sign(&desk.payment()).unwrap();
    }
}

#[test]
fn a_revocation_that_only_the_ledger_knows_is_sealed_for_good() {
    let desk = Desk::new();
    let ask = desk.payment();
    desk.open_with(&Witness { mark: None, revoked: vec![ask.request.id] }).unwrap();
    assert_eq!(code(desk.sign(&ask)), "approval-revoked");
}

#[test]
fn the_parser_gives_every_line_of_a_damaged_journal_or_none() {
    let desk = Desk::new();
    for _ in 0..3 {
        desk.sign(&desk.payment()).unwrap();
    }
    let path = desk.files().journal();
    let journal = fs::read(&path).unwrap();
    let config =
        ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() };
    proptest!(config, |(place in 0..journal.len(), byte: u8)| {
        let mut damaged = journal.clone();
        damaged[place] = byte;
        fs::write(&path, damaged).unwrap();
        if let Ok(events) = Tail::read(&path, 0).and_then(|tail| tail.events()) {
            prop_assert!(matches!(events[..], [Event::Signed(_), Event::Signed(_), Event::Signed(_)]));
        }
    });
}
