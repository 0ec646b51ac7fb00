//! `[store]`, `store copy` and `store backup`.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use avalanche_ai_testkit::{Postgres, World};
use serde_json::json;

fn calculate(world: &World) -> String {
    world.call("calculate", json!({"expression": "1 + 1"})).ok().id().to_owned()
}

#[test]
fn no_mistake_in_the_settings_shows_the_password_or_falls_back_to_sqlite() {
    let postgres = Postgres::start();
    let url = postgres.url();
    for (toml, exit, said) in [
        (format!("store = '{url}'"), 2, "bad-config"),
        (format!("store.url_env = '{url}'"), 2, "A URL goes in store.url"),
        (format!("store = {{url = '{url}', url_env = 'DB'}}"), 2, "Keep one"),
        ("store.url_env = 'DB'".to_owned(), 2, "DB, which is not set"),
        (format!("store.url = '{url}?sslmod=disable'"), 2, "bad-store-url"),
        (format!("store.url = '{url}s'"), 1, "\"teams\" does not exist"),
        (format!("store.url = '{}'", url.replace('@', "x@")), 1, "password authentication"),
        (format!("store.url = '{url}?sslmode=verify-full&sslrootcert=no.pem'"), 2, "no.pem"),
    ] {
        let world = World::default().configure(&toml);
        let ran = world.cli(&["tasks", "list"]).fails(exit, said);
        assert!(!format!("{ran:?}").contains(Postgres::PASSWORD), "{ran:?}");
        assert!(!world.home().join("data/ledger.db").exists());
    }
    postgres.crash();
    let ran = World::default().with_store(&postgres).cli(&["tasks", "list"]);
    ran.fails(1, &format!("cannot reach PostgreSQL at 127.0.0.1:{}/team", postgres.port()));
}

#[test]
fn a_url_from_the_environment_reaches_a_server_over_tls() {
    let postgres = Postgres::with_tls();
    let url =
        postgres.url_at(&format!("localhost:{}", postgres.port())) + "?sslrootcert=our%20ca.pem";
    let world = World::default().configure("store.url_env = 'DB'").env("DB", url);
    let pem = fs::read_to_string(postgres.authority()).unwrap();
    for saved in [pem.clone(), format!("\u{feff}{}", pem.replace('\n', "\r\n"))] {
        fs::write(world.home().join("our ca.pem"), saved).unwrap();
        calculate(&world);
    }
    assert!(!world.home_holds(Postgres::PASSWORD));
    fs::copy(postgres.stranger(), world.home().join("our ca.pem")).unwrap();
    world.cli(&["tasks", "list"]).fails(1, "store-tls");
}

#[test]
fn a_copied_home_keeps_its_receipts_checkpoints_and_contacts() {
    let (postgres, world) = (Postgres::start(), World::default());
    let tasks: Vec<_> = (0..8).map(|_| calculate(&world)).collect();
    world.cli(&["contacts", "add", "acme", "0x70997970C51812dc3A010C7d01b50e0d17dc79C8"]).ok();
    let key = world.cli(&["evidence", "key"]).ok().text("/key").to_owned();
    world.file("old.checkpoint", world.plain(&["evidence", "checkpoint"]).ok().stdout);
    let listings = |world: &World| {
        [["tasks", "list"], ["contacts", "list"], ["evidence", "export"]]
            .map(|it| world.cli(&it).ok().json)
    };
    let (before, config) = (listings(&world), fs::read(world.home().join("config.toml")).unwrap());
    world.cli(&["store", "copy"]).fails(2, "no-team-store");

    let world = world.with_store(&postgres);
    world.cli(&["tasks", "list"]).fails(2, "store-not-copied");
    world.cli(&["store", "copy"]).ok();
    world.cli(&["store", "copy"]).fails(2, "store-not-empty");
    let other = world.teammate();
    assert_eq!(listings(&other), before);
    for task in tasks.iter().chain([&calculate(&other)]) {
        other.file("bundle.json", other.plain(&["receipts", "export", task]).ok().stdout);
        other.cli(&["verify", "bundle.json", "--key", &key]).ok();
    }
    world.cli(&["evidence", "verify", "--checkpoint", "old.checkpoint"]).ok();
    world.cli(&["store", "backup", "copy"]).fails(2, "pg_dump");

    fs::write(world.home().join("config.toml"), config).unwrap();
    world.call("calculate", json!({"expression": "1"})).fails(1, "store-moved");
}

#[test]
fn a_backup_of_a_busy_home_verifies_holds_no_account_and_can_be_restored() {
    let world = World::default().with_account();
    let first = calculate(&world);
    world.cli(&["evidence", "checkpoint"]).ok();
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
    let [.., last] = backups.map(avalanche_ai_testkit::Ran::ok);
    world.cli(&["store", "backup", "c"]).fails(2, "backup-exists");
    assert!(!world.project().join("c/data/signer").exists());

    let restored = World::default();
    restored.cli(&["store", "backup", "none"]).fails(2, "no-ledger");
    fs::create_dir(restored.home().join("data")).unwrap();
    for file in ["data/ledger.db", "data/ledger.key"] {
        fs::copy(world.project().join("c").join(file), restored.home().join(file)).unwrap();
    }
    assert_eq!(restored.cli(&["evidence", "verify"]).ok().text("/root"), last.text("/root"));
    restored.cli(&["tasks", "show", &first]).ok();
    calculate(&restored);
}
