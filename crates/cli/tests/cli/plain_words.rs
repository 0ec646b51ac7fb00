//! The built-in planner, from a sentence to the chain.

use avalanche_ai_testkit::{Anvil, Artifact, Ran, Token, World, npm};
use avalanche_ai_types::{Address, U256};

use crate::paying::{PAYEE, PAYER, approve, avax, grant, hash, unlocked};

const BOB: Address = Address::repeat_byte(0xb2);
const COUNTER: &str = "// SPDX-License-Identifier: MIT
pragma solidity ^0.8.0;
contract Counter { uint256 public number; function setNumber(uint256 n) public { number = n; } }";

/// A world whose account holds 1,000 USDC, with the contacts alice and bob.
fn office(anvil: &Anvil) -> (World, Address) {
    let usdc = Token::new("USDC", 6).deploy(anvil);
    anvil.mint(usdc, PAYER, 1_000_000_000);
    let listed = format!("networks.local.tokens.USDC.address = '{usdc}'");
    let world = World::on(anvil).with_account().configure(&listed);
    world.run(&format!("Save {PAYEE} as alice")).ok();
    world.run(&format!("Add the contact bob with the address {BOB}")).ok();
    (world, usdc)
}

#[track_caller]
fn order(world: &World, objective: &str) -> Ran {
    approve(world, &world.run(objective).exits(4)).ok()
}

#[test]
fn under_a_standing_approval_nothing_is_paid_that_was_not_wholly_understood() {
    let anvil = Anvil::start();
    let (world, _) = office(&anvil);
    grant(&world, &["--cap", "50 AVAX"]);
    unlocked(&world, || {
        let shown = world.run("Send 3 AVAX to alice, just a dry run").ok();
        assert!(shown.answer().contains("nothing was sent"));
        for (objective, code, named) in [
            ("Send 2 AVAX to dave, not alice", 2, "`dave`"),
            ("Send 2 AVAX to Alice Jones", 2, "`Alice Jones`"),
            ("Send 2 AVAX to alice and dave", 2, "contacts add"),
            ("Pay alice 2 AVAX from the Safe", 2, "`Safe`"),
            ("Send 7 300 AVAX to alice", 2, "is not an amount"),
            ("Send 2 AVAX to alice on Base", 3, "Base"),
            ("Send 2 AVAX to alice tomorrow", 2, "type this: Send 2 AVAX to alice on local"),
            ("Approve alice to spend 100 USDC for 7 days", 2, "allowances do not expire"),
        ] {
            world.run(objective).fails(code, named);
        }
        assert_eq!(anvil.balance(PAYEE), U256::ZERO);

        let paid = world.run("Pay alice 3 x 0.5 AVAX plus 100% bonus").ok();
        assert!(paid.answer().starts_with("Understood as: Send 3 AVAX to alice, on local."));
    });
    assert_eq!(anvil.balance(PAYEE), avax(3));
}

#[test]
fn payments_are_made_as_said_and_found_again() {
    let anvil = Anvil::start();
    let (world, usdc) = office(&anvil);
    world.file("payroll.csv", "name,amount\nalice,1\nbob,2\n");
    let held = || [PAYEE, BOB].map(|it| anvil.token_balance(usdc, it).to::<u64>() / 1_000_000);

    order(&world, "Send 100 USDC to alice and 200 USDC to bob");
    assert_eq!(held(), [100, 200]);
    order(&world, "Split 100 USDC between alice and bob for invoice 42");
    assert_eq!(held(), [150, 250]);
    let last = order(&world, "Send half my USDC to bob");
    assert_eq!(held(), [150, 550]);
    assert!(world.run("Explain my last transaction").ok().answer().contains(hash(&last)));
    order(&world, &format!("Pay payroll.csv in {usdc} except bob"));
    assert_eq!(held(), [151, 550]);

    let found = world.run("Was bob paid 300 USDC?").ok();
    assert!(found.answer().contains(hash(&last)), "{}", found.answer());
    assert!(
        world
            .run("Export a payment of 1 USDC to bob")
            .exits(4)
            .answer()
            .contains("only exports it")
    );
    assert!(world.run("What is my address?").ok().answer().contains(&PAYER.to_string()));
    assert!(world.run("List my contacts").ok().answer().contains(&format!("bob: {BOB}")));
    world.cli(&["run", "Remove bob from my contacts", "--dry-run"]).ok();
    assert_eq!(world.cli(&["contacts"]).each("/contacts", "name"), ["alice", "bob"]);
}

#[test]
fn the_owner_and_the_spender_of_an_allowance_are_not_mixed_up() {
    let anvil = Anvil::start();
    let (world, _) = office(&anvil);
    let question = "How much USDC can alice spend from my wallet?";
    order(&world, "Let alice spend 70 USDC");
    assert!(world.run(question).ok().answer().contains("70 USDC"));

    order(&world, "Revoke all approvals for alice");

    assert!(!world.run(question).ok().answer().contains("70 USDC"));
    assert_eq!(world.run("My wallet was hacked").ok().tools()[0], "approvals_scan");
}

#[test]
fn a_call_is_a_read_or_an_order_by_what_its_function_does() {
    let anvil = Anvil::start();
    let world =
        World::on(&anvil).with_account().configure(&format!("solc = {:?}", npm("solc/solc.js")));
    world.file("src/Counter.sol", COUNTER);

    assert!(world.run("Compile Counter.sol").ok().answer().contains("src/Counter.sol compiles"));
    order(&world, "Deploy Counter");
    order(&world, "Call setNumber(42) on Counter");

    world.run("What is Counter's latest figure?").fails(2, "What functions does Counter have?");
    let read = world.run("Call number() on Counter").ok();
    assert_eq!(read.tools(), ["contract_call"]);
    assert!(read.answer().contains("42"), "{}", read.answer());
}

#[test]
fn a_conversation_asks_for_what_is_missing_and_keeps_its_network() {
    let world = World::default();
    let turns = format!("Send 5 on the sandbox\n{PAYEE}\nAVAX");

    let chat = world.feed(&["chat", "--json"], &turns);

    assert!(chat.text("/tasks/0/error/message").contains("Who is to be paid?"));
    assert!(chat.text("/tasks/1/error/message").contains("Of which asset"));
    assert_eq!(chat.text("/tasks/2/network"), "sandbox");
    assert!(chat.text("/tasks/2/approval/title").starts_with("Send 5 AVAX"));
}

#[test]
fn a_question_in_a_conversation_is_no_error() {
    let chat = World::default().feed(&["chat", "--network", "sandbox"], "Send 5 AVAX\n");

    assert_eq!(chat.stdout.trim(), "Who is to be paid?");
    assert!(!chat.stderr.contains("error"), "{}", chat.stderr);
}

#[test]
fn a_terminal_asks_for_what_is_missing_and_then_for_approval() {
    let world = World::default();

    let ran = world
        .type_at(&["run", "Send 5", "--network", "sandbox"], &format!("{PAYEE}\nAVAX\ny\n"))
        .ok();

    for shown in ["Who is to be paid?", "Of which asset", "Approve?"] {
        assert!(ran.stdout.contains(shown), "{}", ran.stdout);
    }
    let held = world.run(&format!("How much AVAX does {PAYEE} have on the sandbox?")).ok();
    assert_eq!(held.fact("balance"), "5");
}

#[test]
fn a_question_about_transfers_keeps_its_direction_its_other_party_and_its_count() {
    let anvil = Anvil::start();
    let (world, usdc) = office(&anvil);
    order(&world, "Send 100 USDC to alice and 20 USDC to bob and 3 USDC to alice");
    let flows = |question: &str| {
        let ran = world.run(question).ok();
        assert_eq!(ran.tools(), ["address_activity"], "{question}");
        [ran.facts("total_in"), ran.facts("total_out")].concat().join(" ")
    };

    assert_eq!(flows("Show my transfers"), "1000 123");
    assert_eq!(flows("How much USDC did I spend in the last 2 days?"), "123");
    assert_eq!(flows("Who paid me?"), "1000");
    assert_eq!(flows("Show my USDC transfers to alice"), "103");
    assert!(!world.run("Who paid me?").ok().answer().contains("Out:"));
    assert_eq!(flows("Show my transfers from alice"), "");
    assert_eq!(flows("Show my last 2 transfers"), "0 23");
    order(&world, "Send 2 AVAX to bob");
    let listed = world.run("Show my last 3 transactions").ok();
    assert!(listed.answer().lines().next().unwrap().contains("leaving out AVAX"));
    assert_eq!(world.run("What did I spend in the last 2 days?").ok().facts("total"), ["2", "123"]);
    assert_eq!(world.run("List my last 1 payments").ok().facts("total"), ["2"]);
    let events = world.plain(&["run", &format!("Inspect {usdc} and list its events")]).ok();
    for shown in ["claimed symbol: USDC", "transferFrom", &format!("to: {BOB}")] {
        assert!(events.stdout.contains(shown), "{}", events.stdout);
    }
}

#[test]
fn wrapping_is_no_spending() {
    let anvil = Anvil::start();
    let wavax = anvil.deploy(&Artifact::npm("@uniswap/v2-periphery/build/WETH9.json"), &[]);
    let listed = format!("networks.local.tokens.WAVAX.address = '{wavax}'");
    let world = World::on(&anvil).with_account().configure(&listed);
    order(&world, "Wrap 4 AVAX");
    order(&world, &format!("Send 1 AVAX to {BOB}"));

    let spent = world.run("What did I spend in the last 2 days?").ok();

    assert_eq!(spent.facts("total"), ["1"]);
    assert_eq!(spent.fact("not_counted"), "it only wraps the coin");
}

#[test]
fn my_last_transaction_is_not_an_older_one_when_another_wallet_has_sent_since() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let paid = order(&world, &format!("Send 1 AVAX to {BOB}"));
    anvil.send(PAYER, BOB, avax(1), []);

    let refused = world.run("Why did my last transaction fail?").fails(2, "another wallet");

    assert!(refused.text("/error/hint").contains(hash(&paid)));
}
