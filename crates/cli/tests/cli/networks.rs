//! Networks, and endpoints that misbehave.

use avalanche_ai_testkit::{Anvil, Fault, Proxy, Ran, World};
use serde_json::json;

fn balance(world: &World, network: &str) -> Ran {
    world.call("balance_get", json!({"address": Anvil::ACCOUNTS[0], "network": network}))
}

#[test]
fn an_added_l1_is_reached_by_name_alias_or_chain_id_and_has_its_own_coin() {
    let anvil = Anvil::with(99_999, &[]);
    let l1 = "[networks.beam-dev]\nchain_id = 99999\nsymbol = 'BEAM'\naliases = ['bd']";
    let world = World::default().configure(&format!("{l1}\nrpc_url = '{}'", anvil.url()));
    for name in ["Beam-Dev", "BD", "99999"] {
        let task = balance(&world, name).ok();
        assert!(task.answer().contains("10000 BEAM on beam-dev"), "{}", task.answer());
    }
    let status = world.call("network_status", json!({"network": "bd"})).ok();
    assert_eq!(status.fact("environment"), "mainnet");
}

#[test]
fn an_unknown_network_never_falls_back_to_another() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    for name in ["fujii", "54321"] {
        balance(&World::at(proxy.url()), name).fails(3, "sandbox, local, fuji, mainnet");
    }
    assert!(proxy.requests().is_empty());
}

#[test]
fn an_endpoint_on_another_chain_gives_no_fact_and_both_ids_are_named() {
    let mainnet = Anvil::with(43_114, &[]);
    let world = World::default().configure(&format!("networks.fuji.rpc_url = '{}'", mainnet.url()));
    let task = balance(&world, "fuji").fails(5, "43114").fails(5, "43113");
    assert_eq!(task.verdict("chain-id"), Some("failed"));
    assert!(task.facts("balance").is_empty());
}

#[test]
fn each_broken_endpoint_gets_its_own_error_and_a_receipt_and_keeps_its_key() {
    let anvil = Anvil::start();
    let text = |status, text: &str| Fault::Text(status, text.into());
    for (fault, said) in [
        (Fault::Stall, "did not answer within 1 s"),
        (Fault::RateLimited(Some(120)), "a pause of 120 s"),
        (Fault::Html(403), "HTTP 403 Forbidden with an HTML page"),
        (Fault::Html(200), "bad-reply"),
        (text(200, r#"{"jsonrpc": "2.0", "resu"#), "bad-reply"),
        (text(200, "[]"), "bad-reply"),
        (text(404, "no project sEcReTkEy123"), "/ext/bc/C/rpc"),
        (text(503, "chain is not done bootstrapping"), "bootstrapping"),
    ] {
        let proxy = Proxy::start(anvil.url());
        proxy.fail(20, fault);
        let world = World::at(format!("{}/v1/sEcReTkEy123", proxy.url()))
            .configure("networks.local.timeout = '1s'");
        let world = if said.contains("within") {
            world
        } else {
            world.configure("networks.local.timeout = '1m'")
        };

        let task = balance(&world, "local").fails(1, said);

        assert_eq!(task.text("/receipt/status"), "failed");
        let ledger = world.plain(&["evidence", "export"]).ok().stdout;
        assert!(![task.stdout, task.stderr, ledger].concat().contains("sEcReT"));
    }
}

#[test]
fn a_dead_endpoint_is_named_unless_another_takes_over() {
    balance(&World::default(), "local").fails(1, "127.0.0.1:9 cannot be reached");

    let anvil = Anvil::start();
    let world =
        World::default().configure(&format!("networks.local.rpc_urls = ['{}']", anvil.url()));
    let task = balance(&world, "local").ok();
    assert_eq!((task.fact("balance"), task.verdict("chain-id")), ("10000", Some("verified")));
}

#[test]
fn a_mistake_in_a_network_table_is_placed() {
    for (table, said) in [
        ("networks.local.rpc = 'x'", "unknown field `rpc`"),
        ("networks.local.rpc_url = 'localhost:8545'", "http://"),
        ("networks.local.batch_limit = 0", "line"),
        ("networks.l1.chain_id = 7", "[networks.l1]: `rpc_url` is missing"),
        ("networks.mainnet.environment = 'testnet'", "cannot be declared"),
    ] {
        balance(&World::default().configure(table), "local").fails(2, said);
    }
}
