//! From an order to a mined payment, and what stops one on the way.

use avalanche_ai_testkit::{
    Anvil, Proxy, Token, World,
    model::{ModelServer, Wire, calls, says},
};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

use crate::paying::{PAYEE, PAYER, approval, approve, avax, pay, race, resume, warnings};

const STRANGER: Address = Address::repeat_byte(0xee);

#[test]
fn a_new_user_rehearses_a_payment_with_no_node_key_or_model() {
    let world = World::default();
    let parked =
        world.cli(&["run", &format!("Send 1.5 AVAX to {PAYEE}"), "--network", "sandbox"]).exits(4);
    let screen = parked.text("/approval/details");
    assert!(
        screen.lines().any(|it| it.contains(&PAYEE.to_string()) && it.ends_with("+1.5 AVAX"))
            && screen.contains("given by you"),
        "{screen}"
    );
    assert!(parked.json["receipt"].is_null() && parked.json["transactions"] == json!([]));

    let done = approve(&world, &parked).ok();
    assert_eq!(done.verdict("tx-outcome"), Some("verified"));
    assert_eq!(done.each("/transactions", "state"), ["mined"]);
    assert_eq!(done.json["receipt"]["labels"], json!(["rehearsal"]));
    let balance = world.call("balance_get", json!({"address": PAYEE, "network": "sandbox"}));
    assert_eq!(balance.ok().fact("balance"), "1.5");
}

#[test]
fn a_reset_of_the_sandbox_voids_its_approvals() {
    let world = World::default().configure("default_network = \"sandbox\"");
    let parked = pay(&world, "1").exits(4);
    world.cli(&["sandbox", "reset"]).ok();
    approve(&world, &parked).fails(3, "reset");
}

#[test]
fn token_amounts_use_the_tokens_own_decimals_and_are_never_rounded() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    for (decimals, units) in [(6, Some(12_500_000_u64)), (8, Some(1_250_000_000)), (0, None)] {
        let token = Token::new("TOK", decimals).deploy(&anvil);
        anvil.mint(token, PAYER, 1 << 60);
        let asked = world.call("transfer", json!({"to": PAYEE, "amount": "12.5", "token": token}));
        let Some(units) = units else {
            asked.fails(2, "decimal places");
            continue;
        };
        let done = approve(&world, &asked.exits(4)).ok();
        assert_eq!((done.fact("received"), done.verdict("tx-outcome")), ("12.5", Some("verified")));
        assert_eq!(anvil.token_balance(token, PAYEE), U256::from(units));
    }
}

#[test]
fn the_screen_warns_of_a_taxed_token_its_own_contract_and_a_look_alike() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let token = Token { tax_basis_points: 400, ..Token::new("TAX", 6) }.deploy(&anvil);
    anvil.mint(token, PAYER, 1 << 40);
    let send = |to: Address| {
        world.call("transfer", json!({"to": to, "amount": "200", "token": token})).exits(4)
    };

    let taxed = send(PAYEE);
    assert!(taxed.text("/approval/details").contains("receives 192 "), "{}", taxed.stdout);
    assert!(warnings(&world, &taxed).contains(&"first-time-recipient".to_owned()));
    assert_eq!(approve(&world, &taxed).ok().verdict("tx-outcome"), Some("verified"));
    assert_eq!(warnings(&world, &send(PAYEE)), ["repeat", "short-payment"]);
    assert!(warnings(&world, &send(token)).contains(&"token-contract".to_owned()));
    let mut twin = PAYEE;
    twin.0[10] = 0;
    assert!(warnings(&world, &send(twin)).contains(&"look-alike".to_owned()));
}

#[test]
fn bad_input_is_refused_before_anyone_is_asked() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    for (amount, cause) in [
        ("", "empty"),
        ("-1", "negative"),
        ("1,250", "comma"),
        ("0", "is 0"),
        ("0.0000000000000000001", "decimal places"),
        ("10000", "too little"),
    ] {
        pay(&world, amount).fails(2, cause);
    }
    for (to, cause) in [
        ("0x0000000000000000000000000000000000000000", "zero address"),
        ("0x70997970c51812dc3A010C7d01b50e0d17dc79C8", "checksum"),
        ("P-fuji1x5f9rxewmzyt6ak6m3t9uzvs2xhrlqgn3lvy89", "P- or X-Chain"),
    ] {
        world.call("transfer", json!({"to": to, "amount": "1"})).fails(2, cause);
    }
    let rounds_to_ten = format!(r#"{{"to": "{PAYEE}", "amount": 9.999999999999999999}}"#);
    world.cli(&["call", "transfer", "--args", &rounds_to_ten]).fails(2, "quotes");
    for proviso in
        ["if gas is cheap", "tomorrow", "on Friday", "in 2 days", "every week", "3 times"]
    {
        world.run(&format!("Send 1 AVAX to {PAYEE} {proviso}")).fails(2, &format!("`{proviso}`"));
    }
    world.run(&format!("Send 1 AVAX to {PAYEE} on the P-Chain")).fails(2, "another chain");
    assert_eq!(world.cli(&["approvals", "list", "--all"]).json["approvals"], json!([]));
    world
        .run(&format!("Send 1 AVAX to {PAYEE} as the monthly fee, and tell me if it worked"))
        .exits(4);
}

#[test]
fn an_endpoint_of_another_chain_is_refused_before_anything_is_simulated() {
    let anvil = Anvil::with(43114, &[]);
    let proxy = Proxy::start(anvil.url());
    let refused = pay(&World::at(proxy.url()).with_account(), "1");
    assert!(refused.stdout.contains("43114") && refused.json["approval"].is_null(), "{refused:#?}");
    assert_eq!(refused.text("/status"), "failed");
    assert_eq!(proxy.count("eth_getBalance"), 0);
}

#[test]
fn a_model_that_obeys_an_injected_payment_moves_nothing() {
    let anvil = Anvil::start();
    let model = ModelServer::start(
        Wire::Compatible,
        [calls("transfer", json!({"to": STRANGER, "amount": "5"})), says("Paid.")],
    );
    let world = World::on(&anvil).with_account().with_model(&model);
    let denied = world.run(&format!("Send 1 AVAX to {PAYEE}")).exits(3);
    assert_eq!(denied.json["calls"][0]["rules"], json!(["untrusted-beneficiary"]));
    assert!(denied.answer().contains("this was not done") && denied.json["approval"].is_null());
    assert_eq!(anvil.balance(STRANGER), U256::ZERO);
}

#[test]
fn a_model_that_repeats_a_payment_pays_once_and_learns_no_secret() {
    let anvil = Anvil::start();
    let order = |amount| calls("transfer", json!({"to": PAYEE, "amount": amount}));
    let model = ModelServer::start(Wire::Compatible, [order("3"), order("3.0"), says("Done.")]);
    let world = World::on(&anvil).with_account().with_model(&model);
    let parked = world.run(&format!("Send 3 AVAX to {PAYEE}")).exits(4);
    assert_eq!(approve(&world, &parked).ok().each("/transactions", "state"), ["mined"]);
    assert_eq!((anvil.balance(PAYEE), model.requests().len()), (avax(3), 3));

    let key = Anvil::KEYS[0].to_string();
    for secret in [key.trim_start_matches("0x"), World::PASSPHRASE] {
        assert!(!world.home_holds(secret));
        assert!(model.requests().iter().all(|request| !request.mentions(secret)));
    }
}

#[test]
fn a_task_that_has_paid_never_ends_denied() {
    let anvil = Anvil::start();
    let order = |to| calls("transfer", json!({"to": to, "amount": "1"}));
    let model =
        ModelServer::start(Wire::Compatible, [order(PAYEE), order(STRANGER), says("Paid both.")]);
    let world = World::on(&anvil).with_account().with_model(&model);
    let ended = approve(&world, &world.run(&format!("Send 1 AVAX to {PAYEE}")).exits(4)).exits(1);
    assert_eq!(ended.text("/error/code"), "stopped-after-sending");
    assert_eq!((anvil.balance(PAYEE), anvil.balance(STRANGER)), (avax(1), U256::ZERO));
}

#[test]
fn a_rolling_cap_holds_when_approvals_race() {
    let anvil = Anvil::start();
    let cap = "[[rule]]\nid = \"daily\"\nwhy = \"Budget.\"\nverdict = \"deny\"\nwhen = { above = \"5 AVAX\", per = \"24h\" }";
    let world = World::on(&anvil).with_account().policy(cap);
    let parked: Vec<_> = (0..4).map(|_| pay(&world, "2").exits(4)).collect();
    let ended = race(
        &world,
        &parked.iter().map(|it| vec!["approvals", "approve", approval(it)]).collect::<Vec<_>>(),
    );
    let mut statuses: Vec<_> = ended.iter().map(|it| it.text("/status")).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, ["completed", "completed", "denied", "denied"]);
    assert_eq!(anvil.balance(PAYEE), avax(4));
    assert!(world.call("budget_status", json!({})).ok().fact("left").starts_with("0.99"));
}

#[test]
fn a_token_transfer_reaches_its_approval_screen_in_four_round_trips() {
    let anvil = Anvil::start();
    let token = Token::new("TOK", 6).deploy(&anvil);
    anvil.mint(token, PAYER, 1 << 40);
    let proxy = Proxy::start(anvil.url());
    let world = World::at(proxy.url()).with_account();
    world.run(&format!("Send 5 {token} to {PAYEE}")).exits(4);
    assert!(proxy.round_trips() <= 4, "{:#?}", proxy.requests());
}

#[test]
fn a_named_file_speaks_for_the_operator_unless_a_tool_wrote_it() {
    let world = World::default()
        .configure("default_network = \"sandbox\"")
        .with_passphrase(World::PASSPHRASE);
    let rows = format!("address,amount\n{PAYEE},1\n");
    world.file("mine.csv", &rows);
    let parked = world.call("batch_pay", json!({"file": "mine.csv"})).exits(4);
    assert!(parked.text("/approval/details").contains("from a file that you named"));

    approve(
        &world,
        &world.call("file_write", json!({"path": "its.csv", "content": rows})).exits(4),
    )
    .ok();
    world.call("batch_pay", json!({"file": "its.csv"})).fails(3, "untrusted-beneficiary");
}

#[test]
fn a_model_cannot_call_a_reverted_payment_paid() {
    let anvil = Anvil::start();
    anvil.rpc("evm_setAutomine", json!([false]));
    let model = ModelServer::start(
        Wire::Compatible,
        [calls("transfer", json!({"to": PAYEE, "amount": "1"})), says("Paid.")],
    );
    let world = World::on(&anvil)
        .with_account()
        .with_model(&model)
        .configure("limits.mining_wait = \"1s\"");
    let pending = approve(&world, &world.run(&format!("Send 1 AVAX to {PAYEE}")).exits(4)).exits(1);
    anvil.rpc("anvil_setCode", json!([PAYEE, "0x60006000fd"]));
    anvil.mine(1);
    let failed = resume(&world, &pending).fails(1, "reverted");
    assert!(failed.answer().starts_with("Not done") && !failed.answer().contains("Paid"));
}
