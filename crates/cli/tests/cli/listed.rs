//! Mainnet's listed tokens, feeds and Safes, on an anvil that has code at their addresses.

use alloy_sol_types::SolValue;
use avalanche_ai_testkit::{Anvil, Artifact, Exchanges, Token, World};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

use crate::{
    export::{deploy_safe, on_mainnet},
    paying::{PAYEE, PAYER, avax},
};

const USDC: &str = "0xB97EF9Ef8734C71904D8002F8b6Bc66Dd9c48a6E";
const USDC_E: &str = "0xA7D7079b0FEaD91F3e65f86E8915Cb59c1a4C664";

/// Puts the code of `contract` at `address` too, with its first word of storage.
fn copy(anvil: &Anvil, contract: Address, address: &str) -> Address {
    let code = anvil.rpc("eth_getCode", json!([contract, "latest"]));
    anvil.rpc("anvil_setCode", json!([address, code]));
    let first = anvil.rpc("eth_getStorageAt", json!([contract, "0x0", "latest"]));
    anvil.rpc("anvil_setStorageAt", json!([address, "0x0", first]));
    address.parse().unwrap()
}

/// A mainnet on which the payer holds `units` of each token.
fn holding(tokens: &[(&str, u8, u128)]) -> (Anvil, World) {
    let anvil = Anvil::with(43_114, &[]);
    for &(address, decimals, units) in tokens {
        let token = copy(&anvil, Token::new("T", decimals).deploy(&anvil), address);
        anvil.mint(token, PAYER, units);
    }
    let world = on_mainnet(anvil.url());
    (anvil, world)
}

#[test]
fn a_portfolio_has_the_bridged_and_staked_tokens_and_says_which_it_looked_at() {
    let (_anvil, world) = holding(&[
        (USDC, 6, 0),
        (USDC_E, 6, 800_000_000),
        ("0x152b9d0FdC40C096757F570A51E494bd4b943E50", 8, 50_000_000),
        ("0x2b2C81e08f1Af8835a78Bb2A90AE924ACE0eA4bE", 18, 3 * 10_u128.pow(18)),
    ]);
    let ran = world.call("portfolio", json!({"address": PAYER})).ok();
    assert!(ran.answer().contains("0.5 BTC.b, 3 sAVAX, 800 USDC.e\n"), "{}", ran.answer());
    assert!(ran.answer().contains("Tokens looked at: BTC.b, sAVAX, USDC, USDC.e."));
    for (symbol, balance) in [("usdc.e", "800"), ("BTC.b", "0.5"), ("sAVAX", "3"), ("USDC", "0")] {
        assert_eq!(
            world.run(&format!("What is the {symbol} balance of {PAYER}?")).ok().fact("balance"),
            balance
        );
    }
    world
        .call("balance_get", json!({"address": PAYER, "token": "DAI"}))
        .fails(2, "Did you mean `DAI.e`?");
}

#[test]
fn a_bridged_symbol_works_in_an_order_and_in_policy() {
    let (_anvil, world) = holding(&[(USDC_E, 6, 800_000_000)]);
    let world = world.policy(
        "[[rule]]\nid = 'ceiling'\nwhy = 'No large payments.'\nverdict = 'deny'\nwhen = { above = '100 USDC.e' }",
    );
    let order =
        |amount| world.run(&format!("Send {amount} USDC.e from {PAYER} to {PAYEE} and export it"));
    order(101).fails(3, "ceiling");
    assert!(order(100).stdout.contains(&format!("Send 100 USDC.e to {PAYEE}")));
}

#[test]
fn a_refused_payment_names_the_twin_that_the_account_holds() {
    let (_anvil, world) = holding(&[(USDC, 6, 0), (USDC_E, 6, 800_000_000)]);
    world.file(
        "pay.csv",
        format!("address,amount,token\n{PAYEE},300,USDC\n{},200,USDC", Anvil::ACCOUNTS[1]),
    );
    for (tool, mut arguments) in [
        ("transfer", json!({"to": PAYEE, "amount": "500", "token": "USDC"})),
        ("batch_pay", json!({"file": "pay.csv"})),
    ] {
        (arguments["from"], arguments["export"]) = (json!(PAYER), json!(true));
        let words = "holds 0 USDC, too little for 500 USDC. It does hold 800 USDC.e";
        world.call(tool, arguments).fails(2, "insufficient-funds").fails(2, words);
    }
}

#[test]
fn a_refused_swap_or_coin_payment_names_the_twin_too() {
    let anvil = Anvil::start();
    let dex = Exchanges::deploy(&anvil);
    let [usdc, bridged] = ["USDC", "USDC.e"].map(|it| Token::new(it, 6).deploy(&anvil));
    dex.v2_pool(usdc, 100, 2_000_000_000);
    anvil.mint(bridged, PAYER, 800_000_000);
    let spare = anvil.token_balance(dex.wavax, PAYER) - avax(40);
    anvil.transfer(dex.wavax, PAYER, PAYEE, spare.to());
    anvil.set_balance(PAYER, avax(1));
    let tokens =
        format!("[networks.local.tokens]\nUSDC.address = '{usdc}'\n'USDC.e'.address = '{bridged}'");
    let world = World::on(&anvil).configure(&dex.toml()).configure(&tokens).with_account();
    world.run("Swap 500 USDC for AVAX").fails(2, "It does hold 800 USDC.e");
    world.run(&format!("Send 5 AVAX to {PAYEE}")).fails(2, "It does hold 40 WAVAX");
    world.run(&format!("Send 50 WAVAX to {PAYEE}")).fails(2, "It does hold 1 AVAX");
}

#[test]
fn a_safe_of_any_release_on_mainnet_is_recognized() {
    let (anvil, world) = holding(&[]);
    let safe = deploy_safe(&anvil);
    let slot = anvil.rpc("eth_getStorageAt", json!([safe, "0x0", "latest"]));
    let deployed = Address::from_word(serde_json::from_value(slot).unwrap());
    for release in [
        "0xd9Db270c1B5E3Bd161E8c8503c55cEABeE709552",
        "0x69f4D1788e39c87893C980c06EdF4b7f686e2938",
        "0xFf51A5898e281Db6DfC7855790607438dF2ca44b",
        "0xEdd160fEBBD92E350D4D398fb636302fccd67C7e",
    ] {
        let singleton = copy(&anvil, deployed, release).into_word();
        anvil.rpc("anvil_setStorageAt", json!([safe, "0x0", singleton]));
        anvil.mine(1);
        let ran = world.call("safe_inspect", json!({"address": safe})).ok();
        assert_eq!(ran.fact("singleton_listed"), "true");
    }
}

#[test]
fn a_price_is_stale_by_the_heartbeat_of_its_own_feed() {
    let (anvil, world) = holding(&[]);
    let feed = anvil.deploy(&Artifact::solc("Markets.sol", "Feed"), &U256::ONE.abi_encode());
    for (address, answer) in [
        ("0x0A77230d17318075983913bC2145DB16C7366156", 2_000_000_000_u64),
        ("0x2779D32d5166BAaa2B2b658333bA7e6Ec0C65743", 8_000_000_000_000),
        ("0x02D35d3a8aC3e1626d3eE09A78Dd87286F5E8e3a", 25_000_000),
    ] {
        anvil.invoke(PAYER, copy(&anvil, feed, address), "updateAnswer(int256)", &[&answer]);
    }
    let price = |world: &World, pair: &str| world.call("oracle_price", json!({ "pair": pair }));
    let wait = |seconds: u64| {
        anvil.rpc("evm_increaseTime", json!([seconds]));
        anvil.mine(1);
    };
    wait(600);
    price(&world, "AVAX").fails(1, "it should report every 2m");
    price(&world, "BTC/AVAX").fails(1, "stale-price");
    assert_eq!(price(&world, "JOE").ok().fact("price"), "0.25");
    wait(3600);
    price(&world, "JOE").fails(1, "it should report every 30m");

    let ran = world.run("What is the price of BTC.b?").ok();
    assert!(ran.fact("price") == "80000" && ran.answer().contains("whether BTC.b keeps its peg"));
    price(&world, "BTC.b/BTC").fails(2, "unknown-feed");

    let world = world.configure("networks.mainnet.heartbeats.chainlink-avax-usd = '6h'");
    assert_eq!(price(&world, "WAVAX").ok().fact("price"), "20");
}
