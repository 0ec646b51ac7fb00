//! The `sandbox` commands, and reading the sandbox like any network.

use avalanche_ai_testkit::{Anvil, Token, World};
use serde_json::json;

const CAROL: &str = "0xcacacacacacacacacacacacacacacacacacacaca";

#[test]
fn a_new_user_has_a_funded_wallet_with_no_node() {
    let world = World::default();
    let status = world.cli(&["sandbox", "status"]).ok();
    assert_eq!((status.text("/balance"), &status.json["block"]), ("10000", &json!(0)));
    let paid =
        world.run(&format!("What would happen if I send 1.5 AVAX to {CAROL} on sandbox?")).ok();
    assert!(paid.answer().contains(&format!("{} gives 1.5 AVAX", status.text("/address"))));
    assert!(world.plain(&["sandbox"]).ok().stdout.contains("10000 AVAX"));
}

#[test]
fn funds_add_up_until_a_reset_starts_a_new_generation() {
    let world = World::default();
    world.cli(&["contacts", "add", "carol", CAROL]).ok();
    world.cli(&["sandbox", "fund", "carol", "2.5"]).ok();
    assert_eq!(world.cli(&["sandbox", "fund", CAROL, "1"]).ok().text("/balance"), "3.5");

    let (before, after) = (world.cli(&["sandbox"]).ok(), world.cli(&["sandbox", "reset"]).ok());
    assert_ne!(before.text("/generation"), after.text("/generation"));
    assert_eq!(world.cli(&["sandbox", "fund", CAROL, "1"]).ok().text("/balance"), "1");
}

#[test]
fn bad_input_and_a_dead_node_leave_the_sandbox_as_it_was() {
    let world = World::default();
    let before = world.cli(&["sandbox"]).ok();
    world.cli(&["sandbox", "fund", CAROL, "-1"]).fails(2, "negative");
    world.cli(&["sandbox", "fund", CAROL, "0.0000000000000000001"]).fails(2, "too-precise");
    world.cli(&["sandbox", "fund", CAROL, &"9".repeat(50)]).fails(2, "hold that much");
    world.cli(&["sandbox", "fund", "nobody", "1"]).fails(2, "unknown-name");
    world.cli(&["sandbox", "reset", "--fork", "fujii"]).fails(2, "unknown-network");
    world.cli(&["sandbox", "reset", "--fork", "sandbox"]).fails(2, "cannot fork itself");
    world.cli(&["sandbox", "reset", "--fork", "local"]).exits(1);
    assert_eq!(world.cli(&["sandbox"]).ok().json, before.json);
}

#[test]
fn a_fork_knows_its_origins_tokens_and_the_operators_own_wallet() {
    let (anvil, holder) = (Anvil::start(), Anvil::ACCOUNTS[1]);
    let token = Token::new("USDC", 6).deploy(&anvil);
    anvil.mint(token, holder, 5_000_000);
    let world =
        World::on(&anvil).configure(&format!("networks.local.tokens.USDC.address = \"{token}\""));
    world.cli(&["context", "set", "account", &holder.to_string()]).ok();
    let pay = |token| {
        world.call(
            "simulate",
            json!({"to": CAROL, "amount": "2", "token": token, "network": "sandbox"}),
        )
    };
    pay("USDC").fails(2, "unknown-token");
    assert!(!pay("AVAX").ok().answer().contains(&holder.to_string()));

    let status = world.cli(&["sandbox", "reset", "--fork", "local"]).ok();
    assert_eq!(status.json["fork"], json!({"network": "local", "chain_id": 43_112, "block": 2}));
    assert!(pay("USDC").ok().answer().contains(&format!("{holder} gives 2 USDC")));
    drop(anvil);
    assert_eq!(pay("USDC").ok().fact("status"), "success", "what was once read is kept");
}

#[test]
fn racing_and_killed_processes_leave_a_block_for_each_coin_and_no_other() {
    let world = World::default();
    world.cli(&["contacts"]).ok();
    let fund = |_| world.command(&["sandbox", "fund", CAROL, "1"]).spawn().unwrap();
    let mut children: Vec<_> = (0..8).map(fund).collect();
    for pair in children.chunks_mut(2) {
        assert!(pair[0].wait().unwrap().success());
        pair[1].kill().unwrap();
        pair[1].wait().unwrap();
    }
    let coins: u64 =
        world.cli(&["sandbox", "fund", CAROL, "1"]).ok().text("/balance").parse().unwrap();
    assert!((5..=9).contains(&coins));
    assert_eq!(world.cli(&["sandbox"]).ok().json["block"], coins);
}
