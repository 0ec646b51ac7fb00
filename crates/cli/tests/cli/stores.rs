//! `[store]` and `store copy`.

use std::fs;

use avalanche_ai_testkit::{PgBouncer, Postgres, Served, World};
use serde_json::json;

pub(crate) fn calculate(world: &World) -> String {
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
fn a_pooler_that_shares_sessions_is_refused_before_anything_is_stored() {
    let (postgres, own) = (Postgres::start(), World::default());
    calculate(&own);
    let mut pooler = PgBouncer::start(&postgres, "");
    let setting = format!("store.url = '{}'", pooler.url());
    let (world, own) = (World::default().configure(&setting), own.configure(&setting));

    for mode in ["transaction", "statement"] {
        for pool in ["", "default_pool_size = 1", "server_round_robin = 1\nmin_pool_size = 4"] {
            pooler.restart(&format!("pool_mode = {mode}\n{pool}"));
            // The later ones meet a pool that is warm.
            for _ in 0..3 {
                world.cli(&["tasks", "list"]).fails(1, "store-pooled");
            }
            own.cli(&["store", "copy"]).fails(1, "pool_mode to session");
        }
    }

    assert_eq!(
        postgres.sql("SELECT count(*) FROM pg_namespace WHERE nspname = 'avalanche_ai'"),
        "0"
    );
}

#[test]
fn a_pooler_in_session_mode_works_until_it_restarts_in_transaction_mode() {
    let postgres = Postgres::start();
    let mut pooler = PgBouncer::start(&postgres, "pool_mode = session");
    let url = format!("store.url = '{}?connect_timeout=2'", pooler.url());
    let world = World::default().configure(&url);
    let served = Served::start(&world);
    let sum = json!({"tool": "calculate", "arguments": {"expression": "1"}});
    calculate(&world);
    served.post("calls?wait=true", sum.clone()).ok();
    let records = postgres.sql("SELECT count(*) FROM records");

    pooler.restart("pool_mode = transaction");

    served.post("calls?wait=true", sum).refused(503, "store-pooled");
    assert_eq!(postgres.sql("SELECT count(*) FROM records"), records);
}
