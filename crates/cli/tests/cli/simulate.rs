//! The `simulate` tool.

use avalanche_ai_testkit::{Anvil, Artifact, Token, World};
use serde_json::json;

const CAROL: &str = "0xcacacacacacacacacacacacacacacacacacacaca";

#[test]
fn a_what_if_in_words_shows_what_a_taxed_token_really_delivers_and_sends_nothing() {
    let (anvil, alice) = (Anvil::start(), Anvil::ACCOUNTS[0]);
    let token = Token { tax_basis_points: 400, ..Token::new("TAX", 6) }.deploy(&anvil);
    let block = anvil.mint(token, alice, 1_000_000_000).block;
    let world =
        World::on(&anvil).configure(&format!("networks.local.tokens.TAX.address = \"{token}\""));
    let ran =
        world.run(&format!("What would happen if I send 200 TAX from {alice} to {CAROL}?")).ok();
    assert_eq!(ran.tools(), ["simulate"]);
    assert_eq!(
        (ran.facts("balance_decrease"), ran.facts("balance_increase")),
        (vec!["200"], vec!["8", "192"])
    );
    assert_eq!(ran.verdict("chain-id"), Some("verified"));
    assert_eq!(anvil.block_number(), block);

    let ran =
        world.run(&format!("Simulate approve({CAROL}, 5000000) on {token} from {alice}")).ok();
    assert_eq!(ran.fact("allowance"), "5");
}

#[test]
fn a_sequence_shows_a_custom_error_with_its_trace_and_goes_on() {
    let anvil = Anvil::start();
    let artifact = Artifact::solc("Stunts.sol", "Stunts");
    let (stunts, world) = (anvil.deploy(&artifact, &[]), World::on(&anvil));
    world.file("stunts.json", artifact.abi.to_string());
    let take = json!({"to": stunts, "function": "take", "args": [0]});
    let calls = json!([take, take, {"to": stunts, "function": "tickets"}]);
    let ran =
        world.call("simulate", json!({"from": CAROL, "calls": calls, "abi": "stunts.json"})).ok();
    assert_eq!(ran.facts("status"), ["success", "reverted", "success"]);
    assert_eq!((ran.fact("reason"), ran.fact("returned")), ("TooLate(taken: 1)", "1"));
    let text = ran.text("/calls/0/output/text");
    assert!(text.contains("take(expected: 0)") && text.contains("Ticket(number: 1)"), "{text}");
}

#[test]
fn overrides_and_a_past_block_change_the_state_that_it_runs_on() {
    let anvil = Anvil::start();
    let (stunts, world) =
        (anvil.deploy(&Artifact::solc("Stunts.sol", "Stunts"), &[]), World::on(&anvil));
    let pay = json!({"from": CAROL, "to": Anvil::ACCOUNTS[1], "amount": "3"});
    assert_eq!(world.call("simulate", pay.clone()).ok().fact("reason"), "out of funds");
    let calls = json!([pay, {"to": stunts, "function": "take(uint256)", "args": ["41"]}]);
    let overrides =
        json!([{"address": CAROL, "balance": "3"}, {"address": stunts, "storage": {"0": "0x29"}}]);
    let ran =
        world.call("simulate", json!({"from": CAROL, "calls": calls, "overrides": overrides})).ok();
    assert_eq!(ran.facts("status"), ["success", "success"]);

    let early = world
        .call("simulate", json!({"from": CAROL, "to": stunts, "function": "tickets()", "block": 0}))
        .ok();
    assert!(early.text("/calls/0/output/gaps/0").contains("ran no code"));
    assert_eq!(early.json["facts"][0]["block"], 0);
}

#[test]
fn a_deployment_that_clears_a_slot_gets_no_refund() {
    let arguments = json!({"data": "0x6001600055600060005500", "network": "sandbox"});
    assert_eq!(World::default().call("simulate", arguments).ok().fact("gas_used"), "75342");
}

#[test]
fn unclear_input_is_refused_with_its_cause() {
    let world = World::default().configure("default_network = \"sandbox\"");
    let refusals = [
        (json!({}), "either one call"),
        (json!({"to": CAROL, "calls": [{"to": CAROL}]}), "either one call"),
        (json!({"amount": "1"}), "`to` is missing"),
        (json!({"to": CAROL, "amount": "1", "value": "1"}), "neither just a payment"),
        (json!({"to": CAROL, "token": "AVAX"}), "neither just a payment"),
        (json!({"to": CAROL, "amount": "1,5"}), "comma"),
        (json!({"to": CAROL, "data": "0x123"}), "not hex"),
        (json!({"to": CAROL, "data": "0x", "function": "f()"}), "`data` with neither"),
        (json!({"calls": [{"to": CAROL, "vaule": "1"}]}), "vaule"),
        (json!({"calls": vec![json!({"to": CAROL}); 51]}), "limit of 50"),
        (json!({"to": CAROL, "block": 9}), "block-not-found"),
    ];
    for (arguments, cause) in refusals {
        world.call("simulate", arguments).fails(2, cause);
    }
}
