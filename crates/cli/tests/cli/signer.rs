//! Accounts, approvers and enrolment.

use std::fs;

use avalanche_ai_testkit::{Anvil, World, cast};
use serde_json::{Value, json};

fn address(number: usize) -> String {
    Anvil::ACCOUNTS[number].to_string()
}

fn key(number: usize) -> String {
    format!("{:x}", Anvil::KEYS[number])
}

#[test]
fn cast_opens_a_new_account_whose_keystore_has_the_standard_cost() {
    let world = World::default().env("AVALANCHE_AI_PASSPHRASE", "grüne Lärchen");
    let ran = world.cli(&["signer", "new"]).ok();
    let keystore = ran.text("/keystore");
    let file: Value = serde_json::from_slice(&fs::read(keystore).unwrap()).unwrap();
    assert_eq!(file["crypto"]["kdfparams"]["n"], 262_144);

    let opened =
        cast(&["wallet", "address", "--keystore", keystore, "--password", "grüne Lärchen"]);
    assert_eq!(opened.trim(), ran.text("/address"));
    assert_eq!(ran.each("/approvers", "name"), ["operator"]);
    assert_eq!(ran.json["chain_ids"], json!([1337, 31_337, 43_112, 43_113]));
}

#[test]
fn a_keystore_from_cast_is_imported_and_a_wrong_passphrase_loses_nothing() {
    let world = World::default().with_passphrase("a guess");
    let folder = world.project().display().to_string();
    let import = ["wallet", "import", "dev", "--keystore-dir", &folder, "--private-key", &key(1)];
    cast(&[&import[..], &["--unsafe-password", "tall larches"]].concat());

    world.cli(&["signer", "import", "dev"]).fails(2, "wrong-passphrase");
    assert_eq!(
        world.cli(&["signer", "list"]).ok().json,
        json!({ "accounts": [], "approvers": [] })
    );

    let world = world.with_passphrase("tall larches");
    assert_eq!(world.cli(&["signer", "import", "dev"]).ok().text("/address"), address(1));
    world.cli(&["signer", "import", "dev"]).fails(2, "account-exists");
    assert!(!world.home_holds(&key(1)) && !world.home_holds("tall larches"));
}

#[test]
fn a_key_in_the_wrong_place_is_refused_and_never_repeated() {
    let world = World::default().with_account();
    world.file("key.txt", key(1));
    for (ran, code) in [
        (world.cli(&["signer", "import", &key(1)]), "secret-in-input"),
        (world.cli(&["signer", "import", "key.txt"]), "bad-keystore"),
        (world.feed(&["signer", "import", "--json"], &format!("{}0\n", key(1))), "bad-key"),
        (world.run(&format!("Explain transaction 0x{}", key(0))), "secret-in-input"),
    ] {
        let ran = ran.fails(2, code);
        assert!(!ran.stdout.contains(&key(0)) && !ran.stdout.contains(&key(1)));
    }
    assert!(!world.home_holds(&key(0)));
}

#[test]
fn with_no_terminal_and_no_variable_nothing_waits_for_a_passphrase() {
    World::default().cli(&["signer", "new"]).fails(2, "AVALANCHE_AI_PASSPHRASE");
}

#[test]
fn my_wallet_is_the_only_account_or_the_default_one() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let balance = || world.call("balance_get", json!({ "address": "my wallet" }));
    assert_eq!(balance().ok().text("/facts/0/subject"), address(0));

    world.feed(&["signer", "import"], &format!("0x{}\r\n", key(1))).ok();
    balance().fails(2, "no-account");
    world.cli(&["signer", "unlock", "--for", "1m"]).fails(2, "none is the default");

    world.feed(&["signer", "import", "--default"], &key(2)).ok();
    assert_eq!(balance().ok().text("/facts/0/subject"), address(2));
}

#[test]
fn an_approver_from_another_machine_is_enrolled_by_their_public_key() {
    let theirs =
        World::default().with_passphrase("Ben's own").cli(&["signer", "approver", "ben"]).ok();
    let ben = format!("ben={}", theirs.text("/key"));
    let world = World::default().with_account();
    let enrol = ["signer", "enrol", "--approver", "operator", "--approver", &ben];
    world.cli(&enrol).fails(2, "--quorum");
    world.cli(&[&enrol[..], &["--quorum", "2"]].concat()).ok();
    world.cli(&["signer", "enrol", "--chain", "fuji"]).ok();

    let world = world.with_passphrase("a guess");
    world.cli(&["signer", "enrol", "--quorum", "1"]).fails(2, "wrong-passphrase");
    let listed = world.cli(&["signer", "list"]).ok();
    assert_eq!(listed.each("/accounts/0/approvers", "name"), ["operator", "ben"]);
    let account = &listed.json["accounts"][0];
    assert_eq!((&account["quorum"], &account["chain_ids"]), (&json!(2), &json!([43_113])));
}

#[test]
fn only_chains_that_are_not_mainnet_can_be_enrolled() {
    let networks = "networks.prod = { chain_id = 777, rpc_url = 'http://127.0.0.1:9' }
        networks.test = { chain_id = 778, rpc_url = 'http://127.0.0.1:9', environment = 'testnet' }";
    let world = World::default().configure(networks).with_account();
    for chain in ["mainnet", "43114", "prod"] {
        world.cli(&["signer", "enrol", "--chain", chain]).fails(3, "deny-mainnet-state-change");
    }
    world.cli(&["signer", "enrol", "--chain", "779"]).fails(2, "unknown-network");
    let listed = world.cli(&["signer", "list"]).ok();
    assert_eq!(listed.json["accounts"][0]["chain_ids"], json!([778, 1337, 31_337, 43_112, 43_113]));
}
