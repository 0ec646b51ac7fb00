//! `lending_position`, against Aave's own code.

use avalanche_ai_testkit::{
    Aave, Anvil, Token,
    model::{ModelServer, Wire, calls, says},
};
use avalanche_ai_types::{Decimal, U256};
use serde_json::json;

use crate::defi::public;

const DOLLAR: i64 = 100_000_000;

#[test]
fn a_health_factor_is_the_pools_own_and_reaches_1_at_the_liquidation_price() {
    let (anvil, [_, lender, borrower, nobody]) = (Anvil::start(), Anvil::ACCOUNTS);
    let [wavax, usdc] =
        [("WAVAX", 18), ("USDC", 6)].map(|it| Token::new(it.0, it.1).deploy(&anvil));
    let mut aave = Aave::deploy(&anvil);
    aave.add_reserve(wavax, 18, 20 * DOLLAR);
    aave.add_reserve(usdc, 6, DOLLAR);
    aave.supply(lender, usdc, 2_000_000_000);
    aave.supply(borrower, wavax, 100 * 10_u128.pow(18));
    aave.borrow(borrower, usdc, 1_000_000_000);
    let (_proxy, world) = public(&anvil, &[("WAVAX", wavax), ("USDC", usdc)]);
    let objective = format!("How close is {borrower} to liquidation?");
    world.run(&objective).fails(2, "no-lending-pool");
    let world =
        world.configure(&format!("networks.local.contracts.aave-v3-pool = \"{}\"", aave.pool));

    let ran = world.run(&objective).ok();
    assert_eq!(ran.tools(), ["lending_position"]);
    let own = Decimal::from_units(aave.health_factor(borrower), 18).to_string();
    assert_eq!((ran.fact("health_factor"), &*own), (&*own, "1.6"));
    assert_eq!((ran.fact("collateral"), ran.fact("debt")), ("2000", "1000"));
    assert_eq!(ran.facts("liquidation_price"), ["12.5", "1.6"]);
    assert!(ran.answer().contains("WAVAX falls 37.5%") && ran.answer().contains("USDC rises 60%"));

    let rates = world.run("whats the borrow apy for usdc").ok();
    assert_eq!((rates.fact("borrow_apy"), rates.fact("supply_apy")), ("5.13", "2.53"));
    assert_eq!(world.call("lending_position", json!({})).ok().facts("utilization"), ["0", "50"]);
    let of = |user| world.call("lending_position", json!({ "address": user })).ok();
    assert!(
        of(lender).answer().contains("no debt") && of(lender).facts("health_factor").is_empty()
    );
    assert!(of(nobody).answer().contains("nothing supplied"));
    world.call("lending_position", json!({ "token": nobody })).fails(2, "unknown-reserve");
    world.call("lending_position", json!({ "pool": usdc })).fails(2, "not-a-pool");
    world.call("lending_position", json!({ "pool": nobody })).fails(2, "no-code");

    let one = U256::from(10_u64.pow(18));
    aave.set_price(wavax, 1251 * DOLLAR / 100);
    assert!(aave.health_factor(borrower) > one);
    aave.set_price(wavax, 1249 * DOLLAR / 100);
    assert!(aave.health_factor(borrower) < one);
    assert!(of(borrower).answer().contains("can be liquidated now"));

    // 1,000 / (100 × 95%)
    aave.set_price(wavax, 20 * DOLLAR);
    aave.enter_efficiency_mode(borrower);
    assert_eq!(of(borrower).fact("liquidation_price"), "10.5263");

    let script = [
        calls("lending_position", json!({ "address": borrower })),
        says("Its health factor is 1.9, and liquidation starts at 10.53 USD."),
    ];
    let model = ModelServer::start(Wire::Anthropic, script);
    assert_eq!(world.with_model(&model).run(&objective).ok().verdict("claims"), Some("verified"));
}
