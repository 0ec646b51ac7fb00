//! `store backup`, and restoring what it wrote.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use avalanche_ai_testkit::{Anvil, Ran, World};
use serde_json::json;

use crate::{
    paying::{PAYEE, approve, avax, pay},
    stores::calculate,
};

fn restored(world: &World, backup: &str) -> World {
    World::default().with_passphrase(World::PASSPHRASE).with_home(&world.project().join(backup))
}

#[test]
fn a_backup_restored_into_a_new_home_has_its_settings_policy_keys_and_unfinished_work() {
    let anvil = Anvil::start();
    let cap = "[[rule]]\nid = 'cap'\nwhy = 'Enough.'\nverdict = 'deny'\nwhen = { above = '10 AVAX', per = '30d' }";
    let world =
        World::on(&anvil).configure("evidence.mirror = 'ledger.jsonl'").policy(cap).with_account();
    let notes = world.file(world.home().join("notes/why.txt"), "Ask Ann.");
    world.cli(&["contacts", "add", "acme", &PAYEE.to_string()]).ok();
    approve(&world, &pay(&world, "4").exits(4)).ok();
    let parked = pay(&world, "3").exits(4);
    world.cli(&["signer", "unlock", "--for", "5m"]).ok();

    world.cli(&["store", "backup", "copy"]).ok();

    let new = restored(&world, "copy");
    let has_signer = new.home_holds("\"socket\"");
    world.cli(&["signer", "lock"]).ok();
    assert!(!has_signer, "the copy names the running signer's socket");
    for listing in
        [["tasks", "list"], ["contacts", "list"], ["policy", "show"], ["evidence", "key"]]
    {
        let [was, is] = [&world, &new]
            .map(|it| it.cli(&listing).ok().stdout.replace(it.home().to_str().unwrap(), ""));
        assert_eq!(was, is);
    }
    assert_eq!(fs::read(new.home().join("notes/why.txt")).unwrap(), fs::read(notes).unwrap());
    approve(&new, &parked).ok();
    pay(&new, "3").fails(3, "cap");
    assert_eq!(anvil.balance(PAYEE), avax(4 + 3));
    new.cli(&["evidence", "verify"]).ok();
    let mirror = fs::read_to_string(new.home().join("ledger.jsonl")).unwrap();
    assert_eq!(mirror, new.plain(&["evidence", "export"]).ok().stdout);
}

#[test]
fn the_backup_of_a_young_home_has_the_key_that_the_home_goes_on_with() {
    let world = World::default();
    world.cli(&["store", "backup", "none"]).fails(2, "no-ledger");
    calculate(&world);

    let made = world.cli(&["store", "backup", "copy"]).ok();

    assert_eq!(made.json["files"], json!(["config.toml", "data/ledger.key"]));
    let [was, is] =
        [&world, &restored(&world, "copy")].map(|it| it.cli(&["evidence", "key"]).ok().json);
    assert_eq!(was, is);
    world.cli(&["store", "backup", "copy"]).fails(2, "backup-exists");
    fs::remove_file(world.home().join("data/ledger.key")).unwrap();
    world.cli(&["store", "backup", "keyless"]).fails(1, "ledger-key-missing");
    assert!(!world.project().join("keyless").exists());
}

#[test]
fn a_backup_of_a_busy_home_verifies_and_can_be_restored() {
    let world = World::default().configure("evidence.mirror = 'ledger.jsonl'");
    let first = calculate(&world);
    let done = AtomicBool::new(false);
    let backups = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                calculate(&world);
            }
        });
        let backups = ["a", "b", "c"].map(|name| world.plain(&["store", "backup", name, "--json"]));
        done.store(true, Relaxed);
        backups
    });
    let [.., last] = backups.map(Ran::ok);

    let new = restored(&world, "c");

    assert_eq!(new.cli(&["evidence", "verify"]).ok().text("/root"), last.text("/root"));
    new.cli(&["tasks", "show", &first]).ok();
    calculate(&new);
}

#[test]
fn a_backup_names_the_profiles_and_backups_that_it_leaves_out() {
    let world = World::default();
    calculate(&world);
    world.cli(&["tasks", "list", "--profile", "team"]).ok();
    let back_up = |name: &str| {
        world.cli(&["store", "backup", world.home().join(name).to_str().unwrap()]).ok().json
    };

    back_up("backups/monday");
    let second = back_up("backups/tuesday");

    assert_eq!(second["other_homes"], json!(["backups/monday", "profiles/team"]));
    assert_eq!(second["files"], json!(["config.toml", "data/ledger.key"]));
}

#[cfg(unix)]
#[test]
fn a_backup_is_private_holds_what_links_lead_to_and_is_closed_to_tools() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let world = World::default().with_account();
    let rules = world.file("../dotfiles/policy.toml", "approval_expiry = '1h'");
    symlink(&rules, world.home().join("policy.toml")).unwrap();
    symlink(world.home(), world.home().join("loop")).unwrap();
    calculate(&world);

    let made = world.cli(&["store", "backup", "copy"]).ok();

    fs::remove_file(rules).unwrap();
    let copy = world.project().join("copy");
    assert_eq!(fs::read_to_string(copy.join("policy.toml")).unwrap(), "approval_expiry = '1h'");
    for file in made.json["files"].as_array().unwrap() {
        let mode = copy.join(file.as_str().unwrap()).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{file}");
    }
    let other = World::default();
    for path in ["copy/config.toml", "copy/data/signer/approvers/operator.json"] {
        let path = format!("path={path}");
        other
            .cli(&["call", "file_read", &path, "--project", world.project().to_str().unwrap()])
            .fails(3, "protected-file");
    }
    world.cli(&["store", "backup", "dangling"]).fails(1, "policy.toml");
}
