use std::fs;

use avalanche_ai_signer::{AccountKey, MAX_KEYSTORE_BYTES};
use avalanche_ai_testkit::{Anvil, shared};
use avalanche_ai_types::{Address, Result};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::support::*;

fn open(file: impl AsRef<[u8]>, passphrase: &str) -> Result<Address> {
    Ok(AccountKey::from_keystore(file.as_ref(), || Ok(phrase(passphrase)))?.0.address())
}

fn own_keystore() -> (String, Address) {
    let desk = Desk::new();
    (fs::read_to_string(desk.files().keystore()).unwrap(), desk.account)
}

#[test]
#[ignore = "reads ../shared"]
fn the_public_vectors_open_to_their_addresses() {
    let folder = shared("vectors/keystore");
    let expected: Vec<Value> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for case in expected {
        let text = |field| case[field].as_str().unwrap();
        let opened = open(fs::read(folder.join(text("file"))).unwrap(), text("password"));
        match text("file") {
            "spec-scrypt-r1-p8.json" => assert!(opened.unwrap_err().message.contains("RFC 7914")),
            file => assert_eq!(opened.unwrap().to_string(), text("address"), "{file}"),
        }
    }
}

#[test]
fn a_keystore_opens_however_an_editor_or_another_wallet_saved_it() {
    let (file, address) = own_keystore();
    for variant in [
        format!("\u{FEFF}{}", file.replace('\n', "\r\n")),
        file.replace("\"crypto\"", "\"Crypto\""),
        file.replace("\"address\": \"", "\"address\": \"0x"),
        file.replace("\"address\"", "\"x-note\""),
    ] {
        assert_eq!(open(variant, "own"), Ok(address));
    }
}

#[test]
fn a_keystore_that_is_damaged_or_would_exhaust_the_machine_is_refused() {
    let file: Value = serde_json::from_str(&own_keystore().0).unwrap();
    let pbkdf2 = |c: u32, prf| {
        let mut crypto = file["crypto"].clone();
        crypto["kdf"] = json!("pbkdf2");
        crypto["kdfparams"] = json!({ "c": c, "prf": prf, "salt": "00" });
        crypto
    };
    for (pointer, value, words) in [
        ("/crypto/kdfparams/n", json!(1_u64 << 40), "too much memory or time"),
        ("/crypto/kdfparams/r", json!(u32::MAX), "too much memory or time"),
        ("/crypto/kdfparams/p", json!(1 << 20), "too much memory or time"),
        ("/crypto/kdfparams/n", json!(1000), "RFC 7914"),
        ("/crypto/kdfparams/n", json!(0), "RFC 7914"),
        ("/crypto", pbkdf2(u32::MAX, "hmac-sha256"), "PBKDF2 rounds"),
        ("/crypto", pbkdf2(1, "hmac-sha512"), "hmac-sha256"),
        ("/crypto/cipher", json!("aes-128-cbc"), "its cipher is aes-128-cbc"),
        ("/crypto/ciphertext", json!("00".repeat(64)), "64 bytes"),
        ("/crypto/cipherparams/iv", json!("00".repeat(16)), "not that of the address"),
        ("/version", json!(1), "its version is 1"),
        ("/id", json!("x".repeat(MAX_KEYSTORE_BYTES)), "larger than"),
    ] {
        let mut damaged = file.clone();
        *damaged.pointer_mut(pointer).unwrap() = value;
        let problem = open(damaged.to_string(), "own").unwrap_err();
        assert!(problem.code == "bad-keystore" && problem.message.contains(words), "{problem:?}");
    }
}

#[test]
fn a_bare_key_given_by_mistake_is_never_repeated() {
    let key = format!("{:x}", Anvil::KEYS[0]);
    let problems = [
        open(format!("\"{key}\""), "").unwrap_err(),
        open(format!("{{\"crypto\": \"{key}\"}}"), "").unwrap_err(),
        AccountKey::from_hex(&format!("{key}0")).err().unwrap(),
    ];
    assert!(!format!("{problems:?}").contains(key.get(..8).unwrap()), "{problems:?}");
    assert_eq!(code(AccountKey::from_hex(&"0".repeat(64))), "bad-key");
}

#[test]
fn no_changed_byte_makes_a_keystore_open_to_another_key() {
    let (file, address) = own_keystore();
    let config = ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(place in 0..file.len(), byte in b'0'..=b'f')| {
        let mut damaged = file.clone().into_bytes();
        damaged[place] = byte;
        prop_assert!(open(damaged, "own").ok().is_none_or(|opened| opened == address));
    });
}
