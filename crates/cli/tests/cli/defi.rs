//! Quotes, pools, swaps and prices, against Uniswap's and Chainlink's own code.

use alloy_sol_types::SolValue;
use avalanche_ai_testkit::{
    Anvil, Artifact, Exchanges, Proxy, Quirk, Ran, Token, World,
    model::{ModelServer, Wire, calls, says},
};
use avalanche_ai_types::{Address, Decimal, Timestamp, U256};
use serde_json::json;

const ALICE: Address = Anvil::ACCOUNTS[0];
const MILLION: u128 = 1_000_000;

/// A world that reaches `anvil` through a public endpoint's limits, and lists `tokens`.
pub(crate) fn public(anvil: &Anvil, tokens: &[(&str, Address)]) -> (Proxy, World) {
    let proxy = Proxy::public(anvil.url());
    let list = |world: World, (symbol, token): &(&str, Address)| {
        world.configure(&format!("networks.local.tokens.{symbol}.address = \"{token}\""))
    };
    let world = tokens.iter().fold(World::at(proxy.url()), list);
    (proxy, world)
}

/// Approves what a task waits for, and lets it finish.
pub(crate) fn approve(world: &World, parked: Ran) -> Ran {
    crate::paying::approve(world, &parked.exits(4))
}

fn units(whole: &str, decimals: u8) -> U256 {
    whole.parse::<Decimal>().unwrap().to_units(decimals).unwrap()
}

#[test]
fn a_quote_takes_the_best_route_and_pools_show_their_prices() {
    let anvil = Anvil::start();
    let dex = Exchanges::deploy(&anvil);
    let usdc = Token::new("USDC", 6).deploy(&anvil);
    let old = Token { quirk: Quirk::Bytes32Symbol, ..Token::new("OLD", 8) }.deploy(&anvil);
    let deep = dex.v2_pool(usdc, 10_000, 200_000 * MILLION);
    dex.v3_pool(usdc, 1000, 20_000 * MILLION);
    dex.v2_pool(old, 1000, 1000 * 100 * MILLION);
    let (_proxy, world) = public(&anvil, &[("USDC", usdc)]);
    let world = world.configure(&dex.toml());

    // 1 AVAX gains more from the lower fee than it loses in the shallower pool, and 100 do not.
    let small = world.run("how much usdc would i get for 1 avax").ok();
    assert_eq!(
        (small.tools(), small.fact("route")),
        (vec!["swap_quote"], "uniswap-v3 (0.05% fee)")
    );
    let large = world.run("Quote 100 AVAX to USDC with 1% slippage").ok();
    assert_eq!(large.fact("route"), "uniswap-v2 (0.3% fee)");
    // 200,000 × 99.7 / 10,099.7
    assert_eq!(
        (large.fact("amount_out"), large.fact("minimum_out")),
        ("1974.316068", "1954.572908")
    );
    assert_eq!(large.fact("price_impact"), "0.99");
    assert_eq!(large.verdict("chain-id"), Some("verified"));

    let hop = world.call("swap_quote", json!({"sell": "USDC", "buy": old, "amount": 20})).ok();
    assert_eq!(hop.facts("pool").len(), 2);
    assert!(hop.answer().contains("OLD (the unlisted token"), "{}", hop.answer());

    let pools = world.run("How much liquidity is in the AVAX/USDC pools?").ok();
    assert_eq!((pools.tools(), pools.facts("price")), (vec!["pool_state"], vec!["20", "20"]));
    assert_eq!(pools.facts("reserve")[..2], ["10000", "200000"]);
    assert_eq!(
        world.run(&format!("Show the reserves of the pool {deep}")).ok().facts("fee"),
        ["0.3"]
    );
}

#[test]
fn each_trade_that_cannot_be_quoted_has_its_own_message() {
    let anvil = Anvil::start();
    let dex = Exchanges::deploy(&anvil);
    let [empty, lonely, narrow] =
        ["EMPTY", "LONELY", "NARROW"].map(|it| Token::new(it, 6).deploy(&anvil));
    dex.v2_pool(empty, 0, 0);
    dex.v3_pool(narrow, 1, MILLION);
    let (_proxy, world) =
        public(&anvil, &[("EMPTY", empty), ("LONELY", lonely), ("NARROW", narrow)]);
    world.run("Quote 1 AVAX to EMPTY").fails(2, "no-exchange");
    let world = world.configure(&dex.toml());
    let quote = |buy: &str, amount: &str| {
        world.call("swap_quote", json!({"sell": "AVAX", "buy": buy, "amount": amount}))
    };
    quote("EMPTY", "1").fails(1, "no-liquidity");
    quote("LONELY", "1").fails(1, "no-pool");
    quote("NARROW", "100000000000000").fails(1, "too-little-liquidity");
    quote("NARROW", "0.000000001").fails(2, "too little to buy");
    quote("NARROW", "0").fails(2, "the amount is 0");
    quote("WAVAX", "1").fails(2, "Use `wrap`");
    quote("DOGE", "1").fails(2, "unknown-token");
    quote(&Address::repeat_byte(7).to_string(), "1").fails(2, "no-code");
    world.run("Quote 1 AVAX to NARROW with 80% slippage").fails(2, "bad-slippage");
    world.run("Quote 1 AVAX to NARROW on pangolin").fails(2, "unknown-exchange");
    let pool = world.call("pool_state", json!({"pair": "EMPTY"})).ok();
    assert!(pool.facts("price").is_empty() && pool.answer().contains("no liquidity"));
}

#[test]
fn a_swap_pays_what_was_quoted_through_every_kind_of_router() {
    let anvil = Anvil::start();
    let dex = Exchanges::deploy(&anvil);
    let usdc = Token { quirk: Quirk::NoReturnValue, ..Token::new("USDC", 6) }.deploy(&anvil);
    let gold = Token::new("GOLD", 6).deploy(&anvil);
    for token in [usdc, gold] {
        dex.v2_pool(token, 1000, 20_000 * MILLION);
        dex.v3_pool(token, 1000, 20_000 * MILLION);
    }
    let (_proxy, world) = public(&anvil, &[("USDC", usdc), ("GOLD", gold)]);
    let world = world.configure(&dex.toml()).configure(&dex.other_routers()).with_account();
    for router in [dex.v2_router, dex.v3_router] {
        anvil.approve(usdc, ALICE, router, U256::ZERO);
    }

    for exchange in ["uniswap-v2", "uniswap-v3", "pangolin", "first"] {
        for (sell, buy) in [("AVAX", "USDC"), ("USDC", "GOLD"), ("USDC", "AVAX")] {
            let trade = json!({"sell": sell, "buy": buy, "amount": 5, "exchange": exchange});
            let quote = world.call("swap_quote", trade.clone()).ok();
            let token = [("USDC", usdc), ("GOLD", gold)].into_iter().find(|it| it.0 == buy);
            let held = || {
                token.map_or_else(|| anvil.balance(ALICE), |it| anvil.token_balance(it.1, ALICE))
            };
            let (before, block) = (held(), anvil.block_number());
            let swap = approve(&world, world.call("swap", trade)).ok();
            assert_eq!(swap.verdict("tx-outcome"), Some("verified"));
            let (fees, decimals) =
                token.map_or_else(|| (fees_since(&anvil, block), 18), |_| (U256::ZERO, 6));
            let quoted = units(quote.fact("amount_out"), decimals);
            assert_eq!(held() + fees - before, quoted, "{sell} for {buy} on {exchange}");
        }
    }
    let left = world.call("approvals_scan", json!({"token": "USDC"})).ok();
    assert!(!left.answer().contains("router"), "{}", left.answer());
}

fn fees_since(anvil: &Anvil, block: u64) -> U256 {
    let fee = |block: u64| {
        let receipts = anvil.rpc("eth_getBlockReceipts", json!([format!("{block:#x}")]));
        let number = |name| receipts[0][name].as_str().unwrap().parse::<U256>().unwrap();
        number("gasUsed") * number("effectiveGasPrice")
    };
    (block + 1..=anvil.block_number()).map(fee).sum()
}

#[test]
fn an_approved_swap_holds_for_hours_but_not_past_its_minimum_or_its_deadline() {
    let anvil = Anvil::start();
    let (dex, usdc) = (Exchanges::deploy(&anvil), Token::new("USDC", 6).deploy(&anvil));
    dex.v2_pool(usdc, 1000, 20_000 * MILLION);
    let (_proxy, world) = public(&anvil, &[("USDC", usdc)]);
    let world = world.configure(&dex.toml()).with_account();
    let objective = "Swap 10 AVAX for USDC with 0.5% slippage";

    let (late, moved) = (world.run(objective), world.run(objective));
    assert!(late.text("/approval/title").contains("at least 196.444448 USDC"), "{}", late.stdout);
    let hurried = world.run("Swap 10 AVAX for USDC with a deadline of 20 minutes");
    anvil.rpc("evm_increaseTime", json!([6 * 3600]));
    anvil.mine(1);
    approve(&world, hurried).fails(1, "EXPIRED");
    approve(&world, late).ok();
    approve(&world, moved).fails(1, "INSUFFICIENT_OUTPUT_AMOUNT");
    assert_eq!(anvil.token_balance(usdc, ALICE), U256::from(197_431_606));

    world.run("Swap 10 AVAX for at least 500 USDC").fails(1, "below-minimum");
    world.run("Swap 10 AVAX for at least 1 USDC").fails(2, "bad-slippage");
    world.run("Swap 5000 USDC for AVAX").fails(2, "too little to sell");
    world.run("Buy 100 USDC with AVAX").fails(2, "the amount to sell");
    assert_eq!(world.run("Should I swap 10 AVAX for USDC?").ok().tools(), ["swap_quote"]);

    let trade = json!({"sell": "AVAX", "buy": "USDC", "amount": "10", "slippage": "0.5"});
    let script = [calls("swap_quote", trade.clone()), calls("swap", trade), says("Done.")];
    let model = ModelServer::start(Wire::DeepSeek, script);
    let world = world.with_model(&model);
    assert_eq!(approve(&world, world.run(objective)).ok().verdict("tx-outcome"), Some("verified"));
}

#[test]
fn a_taxed_token_is_allowed_for_or_refused_for_its_tax_and_slippage_stays() {
    let anvil = Anvil::start();
    let dex = Exchanges::deploy(&anvil);
    let taxed = Token { tax_basis_points: 400, ..Token::new("TAX", 6) }.deploy(&anvil);
    dex.v2_pool(taxed, 1000, 20_000 * MILLION);
    dex.v3_pool(taxed, 1000, 19_200 * MILLION);
    let (_proxy, world) = public(&anvil, &[("TAX", taxed)]);
    let world = world.configure(&dex.toml()).with_account();

    let quote = world.run("Quote 200 TAX to AVAX").ok();
    assert_eq!((quote.fact("transfer_tax"), quote.facts("minimum_out").len()), ("4", 0));
    for (sell, buy) in [("TAX", "AVAX"), ("AVAX", "TAX")] {
        let trade = json!({"sell": sell, "buy": buy, "amount": 20, "exchange": "uniswap-v3"});
        world.call("swap", trade).fails(1, "TAX keeps 4% of a transfer");
    }
    let parked = world.run("swap 200 TAX to AVAX").exits(4);
    // 192 arrive in a pool of 19,200 and 1,000 AVAX: 1,000 × 191.424 / 19,391.424.
    let screen = parked.text("/approval/details");
    for expected in ["Expected: 9.87158", "slippage 0.5%", "taxes transfers", "at least 9.82222"] {
        assert!(screen.contains(expected), "{expected} is not in {screen}");
    }
    assert_eq!(approve(&world, parked).ok().verdict("tx-outcome"), Some("verified"));
}

#[test]
fn a_price_comes_with_its_age_and_a_stale_or_broken_feed_is_an_error() {
    let anvil = Anvil::start();
    let feed =
        |answer: i64| anvil.deploy(&Artifact::solc("Markets.sol", "Feed"), &answer.abi_encode());
    let (avax, btc, broken) = (feed(2_050_000_000), feed(8_200_000_000_000), feed(-1));
    let (_proxy, world) = public(&anvil, &[]);
    let world = world.configure(&format!(
        "[networks.local.contracts]\nchainlink-avax-usd = \"{avax}\"\nchainlink-btc-usd = \"{btc}\""
    ));

    let ran = world.run("What is the price of AVAX?").ok();
    assert_eq!((ran.tools(), ran.fact("price")), (vec!["oracle_price"], "20.5"));
    assert!(ran.fact("updated_at").parse::<Timestamp>().is_ok());
    assert_eq!(world.run("What is 250 AVAX worth in USD?").ok().fact("worth"), "5125");
    let price = |pair: &str| world.call("oracle_price", json!({ "pair": pair }));
    assert_eq!(price("btc/wavax").ok().fact("price"), "4000");
    assert_eq!(price("USD/AVAX").ok().fact("price"), "0.0487805");
    assert!(price(&feed(7).to_string()).ok().answer().contains("unlisted feed"));
    price("DOGE").fails(2, "unknown-feed");
    price(&broken.to_string()).fails(1, "bad-price");
    price(&ALICE.to_string()).fails(2, "no-code");
    price(&Token::new("T", 6).deploy(&anvil).to_string()).fails(2, "not-a-feed");

    anvil.rpc("evm_increaseTime", json!([26 * 3600]));
    anvil.mine(1);
    world.run("is the chainlink BTC/USD feed stale?").fails(1, "stale-price");
    world.call("oracle_price", json!({"pair": "AVAX", "max_age": "2d"})).ok();
}
