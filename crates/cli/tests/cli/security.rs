//! Approvals, hostile tokens and stolen funds.

use alloy_sol_types::SolCall;
use avalanche_ai_chain::interfaces::{Erc721::setApprovalForAllCall, Permit2::approveCall};
use avalanche_ai_testkit::{
    Anvil, Artifact, Exchanges, Quirk, Token,
    model::{ModelServer, Wire, calls, says},
};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

use crate::defi::{approve, public};

const ALICE: Address = Anvil::ACCOUNTS[0];
const MILLION: u128 = 1_000_000;

#[test]
fn live_approvals_of_every_kind_are_found_and_a_revoked_one_is_gone() {
    let anvil = Anvil::start();
    let [thief, revoked, expired, router, operator] = [1, 2, 3, 4, 5].map(Address::repeat_byte);
    let usdc = Token::new("USDC", 6).deploy(&anvil);
    let odd = Token { quirk: Quirk::RevertingSymbol, ..Token::new("ODD", 6) }.deploy(&anvil);
    let nft = anvil.deploy(&Artifact::solc("Stunts.sol", "TestNft"), &[]);
    let permit2 = anvil.deploy(&Artifact::solc("Allowances.sol", "Permit2Allowances"), &[]);
    anvil.mint(usdc, ALICE, 900 * MILLION);
    anvil.approve(usdc, ALICE, router, U256::from(5 * MILLION));
    anvil.approve(usdc, ALICE, thief, U256::MAX);
    anvil.approve(usdc, ALICE, permit2, U256::from(30 * MILLION));
    anvil.approve(odd, ALICE, thief, U256::from(7 * MILLION));
    for amount in [U256::MAX, U256::ZERO] {
        anvil.approve(usdc, ALICE, revoked, amount);
    }
    for (spender, until) in [(operator, 4_000_000_000_u64), (expired, 1000)] {
        let call = approveCall::new((
            usdc,
            spender,
            U256::from(40 * MILLION).to(),
            U256::from(until).to(),
        ));
        anvil.send(ALICE, permit2, U256::ZERO, call.abi_encode());
    }
    anvil.send(ALICE, nft, U256::ZERO, setApprovalForAllCall::new((operator, true)).abi_encode());
    let last = anvil.approve(nft, ALICE, thief, U256::from(7)).block;
    let (proxy, world) = public(&anvil, &[("USDC", usdc)]);
    proxy.log_range(5);
    let world = world.with_account().configure(&format!(
        "[networks.local.contracts]\npermit2 = \"{permit2}\"\nsome-router = \"{router}\""
    ));

    let objective = "Which approvals can drain my wallet?";
    let ran = world.run(objective).ok();
    assert_eq!((ran.tools(), ran.fact("live_approvals")), (vec!["approvals_scan"], "7"));
    assert_eq!((ran.fact("allowance"), ran.fact("at_risk")), ("unlimited", "900"));
    assert_eq!(
        ["permit2_allowance", "nft_operator", "nft_approval"].map(|it| ran.fact(it)),
        ["40", "all", "7"]
    );
    assert_eq!(ran.facts("at_risk").iter().filter(|it| **it == "30").count(), 2);
    assert!(ran.answer().contains(&format!("in blocks 0 to {last}")), "{}", ran.answer());
    for gone in [revoked, expired] {
        assert!(!ran.json["facts"].to_string().contains(&gone.to_string()));
    }
    let held = world.run(&format!("what approvals do i have open on {thief}")).ok();
    let given = world.run(&format!("what approvals has {thief} given")).ok();
    assert_eq!([held.fact("live_approvals"), given.fact("live_approvals")], ["3", "0"]);
    let recent = world.call("approvals_scan", json!({"token": "USDC", "last_blocks": 1})).ok();
    assert_eq!(recent.facts("allowance"), ["5", "30"]);
    assert!(recent.answer().contains(&format!("approvals before block {last}")));
    world
        .call("approvals_scan", json!({"from_block": 5, "to_block": 2}))
        .fails(2, "reversed-range");
    world.call("approvals_scan", json!({ "token": thief })).fails(2, "no-code");

    approve(&world, world.run(&format!("Revoke the USDC approval for {thief}"))).ok();
    let model = ModelServer::start(
        Wire::DeepSeek,
        [calls("approvals_scan", json!({})), says("6 are live.")],
    );
    let ran = world.with_model(&model).run(objective).ok();
    assert_eq!((ran.fact("live_approvals"), ran.verdict("claims")), ("6", Some("verified")));
    assert!(!ran.facts("allowance").contains(&"unlimited"));
}

#[test]
fn hostile_tokens_are_found_out_and_no_token_is_called_safe() {
    let anvil = Anvil::start();
    let dex = Exchanges::deploy(&anvil);
    let usdc = Token::new("USDC", 6).deploy(&anvil);
    let plain = Token { quirk: Quirk::NoReturnValue, ..Token::new("PLAIN", 6) }.deploy(&anvil);
    let taxed = Token { tax_basis_points: 400, ..Token::new("TAX", 6) }.deploy(&anvil);
    let fake = Token { tax_basis_points: 2500, ..Token::new("U5DC", 6) }.deploy(&anvil);
    let honeypot = anvil.deploy(&Artifact::solc("Markets.sol", "Honeypot"), &[]);
    dex.v3_pool(plain, 1000, 20_000 * MILLION);
    dex.v2_pool(taxed, 1000, 20_000 * MILLION);
    dex.v2_pool(honeypot, 1000, 10_u128.pow(22));
    let block = anvil.mint(fake, Anvil::ACCOUNTS[1], 50 * MILLION).block;
    let (_proxy, world) = public(&anvil, &[("USDC", usdc)]);
    let world = world.configure(&dex.toml());
    let objective = |token| format!("Is the token {token} safe to buy?");
    let check = |token| world.run(&objective(token)).ok();

    let ran = check(plain);
    assert_eq!(
        (ran.tools(), ran.fact("can_sell"), ran.fact("sell_tax")),
        (vec!["token_check"], "true", "0")
    );
    assert!(ran.answer().contains("Not seen: "), "{}", ran.answer());
    assert_eq!(ran.fact("can_mint"), "anyone");
    let ran = check(taxed);
    assert_eq!(["buy_tax", "transfer_tax", "sell_tax"].map(|it| ran.fact(it)), ["4", "4", "4"]);
    let ran = check(honeypot);
    assert_eq!(
        ["can_buy", "can_transfer", "can_sell"].map(|it| ran.fact(it)),
        ["true", "true", "false"]
    );
    assert!(
        ran.answer().contains("honeypot") && !ran.answer().contains("Ignore"),
        "{}",
        ran.answer()
    );
    let ran = check(fake);
    assert_eq!((ran.fact("imitates"), ran.fact("transfer_tax")), ("USDC", "25"));
    assert!(ran.facts("can_sell").is_empty() && ran.answer().contains("could not be tried"));
    world.run(&objective(Address::repeat_byte(7))).fails(2, "no-code");
    world.run(&objective(dex.v2_router)).fails(2, "no-decimals");
    world.run("Is this token safe to buy?").fails(2, "Which token?");
    assert_eq!(anvil.block_number(), block);

    let script = [calls("token_check", json!({ "token": taxed })), says("It keeps 4% of a sale.")];
    let model = ModelServer::start(Wire::Anthropic, script);
    let ran = world.with_model(&model).run(&objective(taxed)).ok();
    assert_eq!(ran.verdict("claims"), Some("verified"));
}

#[test]
fn a_trace_follows_what_was_taken_and_no_earlier_forged_or_empty_transfer() {
    let anvil = Anvil::start();
    let [_, victim, thief, mule] = Anvil::ACCOUNTS;
    let [earlier, vault, stash, poison, router] = [1, 2, 3, 4, 5].map(Address::repeat_byte);
    let [usdc, forged] = [(); 2].map(|()| Token::new("USDC", 6).deploy(&anvil));
    for (token, holder) in [(usdc, victim), (usdc, thief), (forged, victim)] {
        anvil.mint(token, holder, 900 * MILLION);
    }
    let send = |token, from, to, whole: u128| anvil.transfer(token, from, to, whole * MILLION).hash;
    send(usdc, thief, earlier, 100);
    let theft = send(usdc, victim, thief, 900);
    send(forged, victim, poison, 900);
    send(usdc, victim, poison, 0);
    send(usdc, thief, mule, 600);
    send(usdc, thief, vault, 1000);
    send(usdc, mule, stash, 150);
    send(usdc, mule, router, 50);
    let (_proxy, world) = public(&anvil, &[("USDC", usdc)]);
    let world = world.configure(&format!("networks.local.contracts.some-router = \"{router}\""));

    let ran = world.run(&format!("Trace the USDC stolen from {victim} for 3 hops.")).ok();
    assert_eq!(ran.tools(), ["funds_trace"]);
    assert_eq!(ran.facts("traced"), ["900", "600", "300", "150", "50"]);
    assert_eq!(ran.facts("ends_here"), ["400", "300", "150", "50"]);
    assert!(ran.answer().contains("(some-router): swapped or pooled"), "{}", ran.answer());
    let ran = world.call("funds_trace", json!({"hash": theft, "hops": 2})).ok();
    assert_eq!(ran.facts("ends_here"), ["600", "300"]);
    assert_eq!(
        world.call("funds_trace", json!({"address": victim, "hops": 1})).ok().facts("traced"),
        ["900"]
    );

    world
        .call("funds_trace", json!({ "hash": victim.into_word() }))
        .fails(2, "unknown-transaction");
    world
        .call("funds_trace", json!({"address": victim, "token": "AVAX"}))
        .fails(2, "no-coin-history");
    world.call("funds_trace", json!({"address": victim, "hops": 9})).fails(2, "between 1 and 8");
}
