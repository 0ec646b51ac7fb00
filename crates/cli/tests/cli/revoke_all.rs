//! Revoking many approvals at once, and asking about one spender.

use avalanche_ai_testkit::{Anvil, Proxy, Token, World, rpc_error};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

use crate::{defi::approve, paying::PAYER};

const SHOP: Address = Address::repeat_byte(0xa1);
const THIEF: Address = Address::repeat_byte(0xb2);

/// Lists USDC. The shop may take 12.5 of it and 1 of another token, and the thief all of both.
fn exposed(anvil: &Anvil, url: &str) -> (World, Address) {
    let [usdc, gold] = ["USDC", "GOLD"].map(|it| Token::new(it, 6).deploy(anvil));
    for (token, limit) in [(usdc, 12_500_000), (gold, 1_000_000)] {
        anvil.approve(token, PAYER, SHOP, U256::from(limit));
        anvil.approve(token, PAYER, THIEF, U256::MAX);
    }
    let listed = format!("networks.local.tokens.USDC.address = '{usdc}'");
    (World::at(url).with_account().configure(&listed), gold)
}

#[test]
fn all_revokes_what_matches_and_then_finds_nothing() {
    let anvil = Anvil::start();
    let (world, gold) = exposed(&anvil, anvil.url());
    let revoke = |arguments| world.call("approval_revoke", arguments);
    let live = || world.call("approvals_scan", json!({})).ok().fact("live_approvals").to_owned();
    revoke(json!({"spender": THIEF})).fails(2, "all=true");
    revoke(json!({"all": true, "token_id": 1})).fails(2, "token_id");
    for (arguments, steps) in [
        (json!({"all": true}), "the 4 live"),
        (json!({"all": true, "spender": SHOP}), "the 2 live"),
        (json!({"all": true, "token": gold, "unlimited_only": true}), "the 1 unlimited"),
    ] {
        assert!(revoke(arguments).exits(4).text("/approval/title").contains(steps));
    }
    revoke(json!({"token": "USDC", "spender": SHOP, "unlimited_only": true})).ok();

    approve(&world, revoke(json!({"all": true, "unlimited_only": true}))).ok();
    assert_eq!(live(), "2");
    approve(&world, revoke(json!({"all": true}))).ok();
    assert_eq!(live(), "0");
    let none = revoke(json!({"all": true})).ok();
    assert!(none.answer().contains("nothing to revoke") && none.json["approval"].is_null());
}

#[test]
fn a_scan_with_gaps_never_says_that_all_is_revoked() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    anvil.mine(30);
    let (world, _) = exposed(&anvil, proxy.url());
    let world = world.configure("networks.local.log_range = 20");
    proxy.rewrite(|call, reply| {
        if call["method"] == "eth_getLogs" && call["params"][0]["fromBlock"] == "0x0" {
            *reply = rpc_error(call, -32000, "history has been pruned");
        }
    });
    let revoke = || world.call("approval_revoke", json!({"all": true}));

    let done = approve(&world, revoke()).ok();

    assert!(
        done.answer().contains("may not be all") && done.answer().contains("from_block=0"),
        "{}",
        done.answer()
    );
    revoke().fails(1, "not-all-revoked");
}

#[test]
fn one_spenders_allowance_is_read_with_no_scan() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let (world, _) = exposed(&anvil, proxy.url());
    let ask =
        |spender| world.call("approvals_scan", json!({"token": "USDC", "spender": spender})).ok();

    assert!(ask(SHOP).answer().contains("can take 12.5 USDC"));
    assert!(ask(Address::repeat_byte(7)).answer().contains("can take 0 USDC"));
    assert_eq!(proxy.count("eth_getLogs"), 0);
    assert_eq!(
        world.call("approvals_scan", json!({"spender": THIEF})).ok().fact("live_approvals"),
        "2"
    );
}
