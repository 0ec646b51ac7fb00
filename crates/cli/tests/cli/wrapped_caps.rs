//! A cap on the coin counts its wrapped form, and counts the same funds once.

use avalanche_ai_testkit::{Anvil, Exchanges, Ran, World};
use serde_json::json;

use crate::paying::{PAYEE, approve, daily_cap, grant, pay, unlocked};

fn world_with_wavax(anvil: &Anvil) -> World {
    World::on(anvil).configure(&Exchanges::deploy(anvil).toml()).with_account()
}

fn wrap(world: &World, amount: &str, unwrap: bool) -> Ran {
    world.call("wrap", json!({"amount": amount, "unwrap": unwrap}))
}

fn pay_wrapped(world: &World, amount: &str) -> Ran {
    world.call("transfer", json!({"to": PAYEE, "amount": amount, "token": "WAVAX"}))
}

#[test]
fn a_policys_cap_on_the_coin_counts_the_wrapped_coin_when_it_is_paid() {
    let anvil = Anvil::start();
    let world = world_with_wavax(&anvil).policy(&daily_cap("10 AVAX"));
    approve(&world, &wrap(&world, "40", false).exits(4)).ok();
    approve(&world, &wrap(&world, "20", true).exits(4)).ok();

    pay_wrapped(&world, "11").fails(3, "daily-cap");
    approve(&world, &pay_wrapped(&world, "6").exits(4)).ok();
    pay(&world, "4").fails(3, "daily-cap");
    approve(&world, &pay(&world, "3").exits(4)).ok();
    pay_wrapped(&world, "1").fails(3, "daily-cap");
}

#[test]
fn a_standing_cap_on_the_coin_counts_the_wrapped_coin_when_it_is_paid() {
    let anvil = Anvil::start();
    let world = world_with_wavax(&anvil);
    grant(&world, &["--cap", "10 AVAX", "--cap", "100 WAVAX", "--tools", "transfer,wrap"]);

    let codes = unlocked(&world, || {
        let wrapped = [wrap(&world, "9", false), pay_wrapped(&world, "6")];
        let more = [pay(&world, "4"), pay(&world, "3"), pay_wrapped(&world, "1")];
        wrapped.iter().chain(&more).map(|it| it.code.unwrap()).collect::<Vec<_>>()
    });
    assert_eq!(codes, [0, 0, 4, 0, 4]);
}
