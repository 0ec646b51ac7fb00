//! Signed notes.

use avalanche_ai_evidence::{Checkpoint, LedgerKey, MAX_CHECKPOINT_BYTES, VerifierKey, tree::Tip};
use avalanche_ai_types::Digest;
use proptest::prelude::*;
use serde_json::Value;

use crate::{log::Log, seeded, vector};

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
#[ignore = "reads ../shared"]
fn a_public_log_is_reproduced_byte_for_byte() {
    let log = vector("note/checkpoint-log.json");
    let key: LedgerKey = text(&log["signer_key"]).parse().unwrap();
    assert_eq!(key.public().to_string(), log["verifier_key"]);
    let mut tip = Tip::default();
    for (size, expected) in log["checkpoints"].as_array().unwrap().iter().enumerate() {
        if size > 0 {
            tip.push(Digest::of(&[&[0], text(&log["entries"][size - 1]).as_bytes()]));
        }
        let signed = key.sign(tip.head()).unwrap();
        assert_eq!(signed.note(), expected["note"]);
        assert_eq!(Checkpoint::open(signed.note(), key.public()).unwrap(), signed);
    }
}

#[test]
#[ignore = "reads ../shared"]
fn public_checkpoints_open_with_any_one_of_their_keys() {
    let (notes, witness) = (vector("note/signed-notes.json"), vector("note/witness.json"));
    // The first case is a note, but not a checkpoint.
    for (place, case) in notes.as_array().unwrap().iter().enumerate() {
        for key in case["verifier_keys"].as_array().unwrap() {
            let opened = Checkpoint::open(text(&case["note"]), &text(key).parse().unwrap());
            assert_eq!(opened.is_ok(), place > 0, "{}", case["name"]);
        }
    }
    let key = text(&witness["log_verifier_key"]).parse().unwrap();
    assert_eq!(Checkpoint::open(text(&witness["cosigned_note"]), &key).unwrap().head().size, 15);
}

#[test]
fn a_private_key_given_as_a_verifier_key_is_not_repeated() {
    let private = LedgerKey::generate().unwrap();
    let problem = private.parse::<VerifierKey>().unwrap_err();
    assert_eq!(problem.message, "that is a ledger's private key, which must stay with its owner");
}

#[test]
fn a_verifier_key_is_logged_as_it_is_written() {
    let key = LedgerKey::generate().unwrap().parse::<LedgerKey>().unwrap();
    assert_eq!(format!("{:?}", key.public()), key.public().to_string());
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn no_changed_character_goes_unnoticed(place: prop::sample::Index, new in "[ -~\n—]?") {
        let key = Log::new().key;
        let signed = key.sign(Tip::default().head()).unwrap();
        let mut pieces: Vec<String> = signed.note().chars().map(String::from).collect();
        *place.get_mut(&mut pieces) = new;
        let note = pieces.concat();
        prop_assert_eq!(Checkpoint::open(&note, key.public()).is_ok(), note == signed.note());
    }
}

#[test]
fn a_note_over_the_limit_is_refused_for_its_size() {
    let key = Log::new().key;
    let fault = |bytes| Checkpoint::open(&"z".repeat(bytes), key.public()).unwrap_err().message;
    assert_eq!(fault(MAX_CHECKPOINT_BYTES), "the checkpoint is malformed");
    assert_eq!(fault(MAX_CHECKPOINT_BYTES + 1), "the checkpoint is over the limit of 64 KiB");
}
