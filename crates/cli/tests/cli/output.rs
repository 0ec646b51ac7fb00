//! What a person reads: the answer first and alone, with names and whole units around a write.

use avalanche_ai_testkit::{Anvil, Quirk, Ran, Token, World};
use avalanche_ai_types::Address;
use serde_json::json;

use crate::paying::{PAYEE, PAYER, approval, pay};

fn lines(ran: &Ran) -> Vec<&str> {
    ran.stderr.lines().chain(ran.stdout.lines()).collect()
}

fn with_acme(world: World) -> World {
    world.cli(&["contacts", "add", "acme", &PAYEE.to_string()]).ok();
    world
}

fn sandbox() -> World {
    with_acme(World::default().configure("default_network = 'sandbox'"))
}

/// An unlisted token of 6 decimals, of which the payer holds 100.
fn token(anvil: &Anvil, symbol: &str, quirk: Quirk) -> Address {
    let token = Token { quirk, ..Token::new(symbol, 6) }.deploy(anvil);
    anvil.mint(token, PAYER, 100_000_000);
    token
}

#[test]
fn a_balance_is_its_answer_and_one_closing_line() {
    let world = sandbox();
    let asked = [
        world.plain(&["run", "How much AVAX do I have?"]),
        world.plain(&["call", "balance_get", "address=me"]),
    ];
    for ran in asked.map(Ran::ok) {
        let (answer, closing) = ran.stdout.trim_end().rsplit_once('\n').unwrap();
        assert!(lines(&ran).len() <= 5 && ran.stderr.is_empty(), "{ran:?}");
        assert!(answer.contains("10000 AVAX"), "{answer}");
        assert!(closing.starts_with("Receipt task-") && closing.contains("chain-id verified"));
    }
    let chat = world.feed(&["chat"], "How much AVAX do I have?\n").ok();
    assert!(chat.stdout.lines().count() <= 5 && chat.stderr.contains("--resume"), "{chat:?}");
    assert!(world.run("How much AVAX do I have?").ok().stderr.is_empty());
}

#[test]
fn an_error_comes_first_and_once_and_names_the_account() {
    let ran = sandbox().plain(&["call", "transfer", "to=acme", "amount=20000"]).exits(2);

    let [error, help, closing] = lines(&ran)[..] else { panic!("{ran:?}") };
    assert!(error.starts_with("error: my wallet (0x") && help.starts_with("help: "), "{ran:?}");
    assert!(closing.contains(": failed"), "{closing}");
}

#[test]
fn a_verdict_that_could_not_be_given_stays_in_view() {
    let ran = sandbox().plain(&["call", "balance_get", "address=me", "--verify", "quorum"]);

    assert!(ran.exits(7).stdout.contains("\nquorum: not checked: "));
}

#[test]
fn an_answer_that_is_among_the_facts_is_followed_by_them() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let address = format!("address={}", token(&anvil, "GEM", Quirk::None));

    let ran = world.plain(&["call", "contract_call", &address, "function=symbol()(string)"]).ok();

    assert!(ran.stdout.contains("\"GEM\" (untrusted text)"), "{}", ran.stdout);
}

#[test]
fn a_payment_is_told_with_names_from_its_request_to_its_end() {
    let world = sandbox();
    let parked = world.plain(&["call", "transfer", "to=acme", "amount=1.5"]).exits(4);
    let title = format!("Send 1.5 AVAX to acme ({PAYEE})");

    assert!(parked.stdout.starts_with(&format!("Waiting for approval: {title}.")), "{parked:?}");
    let named = parked.stdout.matches(&format!("acme ({PAYEE})")).count();
    assert_eq!(parked.stdout.matches(&PAYEE.to_string()).count(), named, "{}", parked.stdout);
    assert!(parked.stdout.contains("from         my wallet (0x"), "{}", parked.stdout);
    assert!(parked.stderr.is_empty() && !parked.stdout.contains("base units"));

    let id = parked.stdout.split_whitespace().last().unwrap();
    let done = world.plain(&["approvals", "approve", id]).ok();
    let [answer, closing] = lines(&done)[..] else { panic!("{done:?}") };
    assert!(answer.starts_with(&format!("Done: {title}.")), "{answer}");
    let task = closing.split([' ', ':']).nth(1).unwrap();
    assert_eq!(world.plain(&["tasks", "resume", task]).ok().stdout, done.stdout);
    assert!(world.plain(&["tasks", "show", task]).ok().stdout.contains("\nFacts on sandbox"));
}

#[test]
fn the_signed_names_stay_when_the_address_book_changes() {
    let world = sandbox();
    let parked = pay(&world, "1").exits(4);
    world.cli(&["contacts", "remove", "acme"]).ok();

    let shown = world.cli(&["approvals", "show", approval(&parked)]).ok();

    assert_eq!(shown.text("/details"), parked.text("/approval/details"));
}

#[test]
fn a_symbol_from_the_chain_passes_for_no_contact_and_no_listed_token() {
    let anvil = Anvil::start();
    let world = with_acme(World::on(&anvil).with_account());
    for symbol in ["acme", "USDC"] {
        let token = token(&anvil, symbol, Quirk::None);
        let amount = format!("10 {symbol} (the unlisted token {token})");

        let paid = world.call("transfer", json!({"to": "acme", "amount": "10", "token": token}));
        let allowed = json!({"spender": "acme", "amount": "10", "token": token});

        for parked in [paid, world.call("token_approve", allowed)].map(|it| it.exits(4)) {
            let screen = parked.text("/approval/details");
            let unmarked = screen.replace(&amount, "");
            assert!(parked.text("/approval/title").contains(&amount), "{screen}");
            assert!(!unmarked.contains(&format!("10 {symbol}")), "{screen}");
            assert!(!screen.contains("10000000 "), "{screen}");
        }
    }
}

#[test]
fn decimals_that_cannot_be_read_are_said_to_be_so() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let token = token(&anvil, "GEM", Quirk::RevertingDecimals);
    let send =
        json!({"address": token, "function": "transfer(address,uint256)", "args": [PAYEE, "7"]});

    let parked = world.call("contract_send", send).exits(4);

    let screen = parked.text("/approval/details");
    assert!(screen.contains(&format!("The decimals of {token} cannot be read")), "{screen}");
}

#[test]
fn a_deployment_has_its_contracts_name_unless_that_is_a_sentence() {
    let world = sandbox();
    let title = |file: &str, name: Option<&str>| {
        world.file(
            file,
            json!({"abi": [], "bytecode": "0x60016000f3", "contractName": name}).to_string(),
        );
        let parked = world.call("contract_deploy", json!({"artifact": file})).exits(4);
        parked.text("/approval/title").to_owned()
    };

    assert_eq!(title("Counter.json", None), "Deploy the contract Counter");
    assert_eq!(title("a.json", Some("Vault")), "Deploy the contract Vault");
    assert_eq!(title("b.json", Some("Vault, which is audited")), "Deploy a contract of 5 bytes");
}

#[test]
fn a_standing_approval_and_its_refusal_have_names() {
    let world = sandbox();
    world.cli(&["contacts", "add", "bob", &PAYER.to_string()]).ok();

    let granted = world.plain(&["approvals", "grant", "--to", "acme", "--cap", "5 AVAX"]).ok();
    let parked = world.call("transfer", json!({"to": "bob", "amount": "1"})).exits(4);

    assert!(granted.stderr.contains(&format!("Recipients\n  acme ({PAYEE})")), "{granted:?}");
    assert!(parked.answer().contains(&format!("bob ({PAYER}) is not among its recipients")));
}
