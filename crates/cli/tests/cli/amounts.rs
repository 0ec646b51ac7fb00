//! Shares of a balance, dollars, memos and several payments in one call.

use alloy_sol_types::SolValue;
use avalanche_ai_testkit::{Anvil, Artifact, Exchanges, Ran, Token, World};
use avalanche_ai_types::{Address, U256};
use serde_json::{Value, json};

use crate::{
    defi::approve,
    paying::{PAYEE, PAYER, avax, grant, pay, unlocked, warnings},
};

const OTHER: Address = Address::repeat_byte(0xb2);

/// A world whose account holds 100.000001 USDC.
fn with_usdc(anvil: &Anvil) -> (World, Address) {
    let usdc = Token::new("USDC", 6).deploy(anvil);
    anvil.mint(usdc, PAYER, 100_000_001);
    let listed = format!("networks.local.tokens.USDC.address = '{usdc}'");
    (World::on(anvil).with_account().configure(&listed), usdc)
}

fn screen(task: &Ran) -> &str {
    task.text("/approval/details")
}

fn is_dust(wei: U256) -> bool {
    wei < avax(1) / U256::from(100)
}

#[test]
fn a_share_is_rounded_down_and_fixed_when_it_is_proposed() {
    let anvil = Anvil::start();
    let (world, usdc) = with_usdc(&anvil);
    let send =
        |amount| world.call("transfer", json!({"to": PAYEE, "amount": amount, "token": "USDC"}));

    let half = send("50%");
    anvil.mint(usdc, PAYER, 7);
    approve(&world, half).ok();
    assert_eq!(anvil.token_balance(usdc, PAYEE), U256::from(50_000_000));
    approve(&world, send("ALL")).ok();
    assert_eq!(anvil.token_balance(usdc, PAYER), U256::ZERO);

    send("all").fails(2, "comes to nothing");
    for amount in ["0%", "101%", "-5%", "$0", "$", "%", "$5%", "most"] {
        send(amount).exits(2);
    }
}

#[test]
fn all_of_the_coin_leaves_the_highest_fees_unless_a_contract_pays() {
    let anvil = Anvil::start();
    let (world, usdc) = with_usdc(&anvil);
    anvil.set_balance(usdc, avax(3));
    let export = json!({"to": PAYEE, "amount": "all", "from": usdc, "export": true});
    assert!(
        world.call("transfer", export).exits(4).text("/approval/title").starts_with("Send 3 AVAX")
    );

    let also = json!([{"to": OTHER, "amount": "50%"}, {"to": OTHER, "amount": 5, "token": "USDC"}]);
    let parked = world.call("transfer", json!({"to": PAYEE, "amount": "50%", "also": also}));
    assert!(screen(&parked).contains("fees can take up to"));
    approve(&world, parked).ok();
    assert!(is_dust(anvil.balance(PAYER)) && anvil.balance(PAYEE) == anvil.balance(OTHER));

    anvil.set_balance(PAYER, avax(2));
    approve(&world, pay(&world, "all")).ok();
    assert!(is_dust(anvil.balance(PAYER)));
    anvil.set_balance(PAYER, U256::from(5));
    pay(&world, "all").fails(2, "comes to nothing");
}

#[test]
fn swap_and_wrap_take_the_same_amounts() {
    let anvil = Anvil::start();
    let dex = Exchanges::deploy(&anvil);
    let (world, usdc) = with_usdc(&anvil);
    dex.v2_pool(usdc, 1000, 20_000_000_000);
    let world = world.configure(&dex.toml());
    let done = |tool, arguments| approve(&world, world.call(tool, arguments)).ok();

    anvil.set_balance(PAYER, avax(4));
    done("wrap", json!({"amount": "all"}));
    assert!(is_dust(anvil.balance(PAYER)));
    anvil.set_balance(PAYER, avax(1));
    done("wrap", json!({"amount": "all", "unwrap": true}));
    assert!(anvil.balance(PAYER) > avax(4));
    done("swap", json!({"sell": "AVAX", "buy": "USDC", "amount": "all"}));
    assert!(is_dust(anvil.balance(PAYER)));
    anvil.set_balance(PAYER, avax(1));
    assert!(
        done("swap", json!({"sell": "USDC", "buy": "AVAX", "amount": "$20"}))
            .answer()
            .contains("Swap 20 USDC")
    );
    done("swap", json!({"sell": "USDC", "buy": "AVAX", "amount": "100%"}));
    assert_eq!(anvil.token_balance(usdc, PAYER), U256::ZERO);
}

#[test]
fn dollars_go_at_a_fresh_chainlink_rate_or_not_at_all() {
    let anvil = Anvil::start();
    let (world, _) = with_usdc(&anvil);
    let send = |world: &World, token: Value| {
        world.call("transfer", json!({"to": PAYEE, "amount": "$50", "token": token}))
    };
    send(&world, "AVAX".into()).fails(2, "unknown-feed");
    let feed =
        anvil.deploy(&Artifact::solc("Markets.sol", "Feed"), &3_000_000_000_i64.abi_encode());
    let world = world.configure(&format!("networks.local.contracts.chainlink-avax-usd = '{feed}'"));

    let parked = send(&world, "AVAX".into()).exits(4);
    assert!(screen(&parked).contains("1 AVAX is $30 by Chainlink"), "{}", screen(&parked));
    approve(&world, parked).ok();
    assert_eq!(anvil.balance(PAYEE), U256::from(1_666_666_666_666_666_666_u64));
    assert!(send(&world, "USDC".into()).exits(4).text("/approval/title").contains("50 USDC"));
    send(&world, json!(Token::new("USDC", 6).deploy(&anvil))).fails(2, "not a listed token");

    anvil.rpc("evm_increaseTime", json!([26 * 3600]));
    anvil.mine(1);
    send(&world, "AVAX".into()).fails(1, "stale-price");
}

#[test]
fn further_payments_share_one_approval_a_memo_and_one_check_of_funds() {
    let anvil = Anvil::start();
    let (world, usdc) = with_usdc(&anvil);
    let send = |amount: &str, also: Value| {
        let memo = "Invoice 42\nApproved";
        world.call(
            "transfer",
            json!({"to": PAYEE, "amount": amount, "token": "USDC", "also": [also], "memo": memo}),
        )
    };
    send("60", json!({"to": OTHER, "amount": "60"})).fails(2, "for 120 USDC");
    for (first, second) in [("all", "1"), ("1", "50%"), ("all", "all"), ("60%", "41%")] {
        send(first, json!({"to": OTHER, "amount": second})).fails(2, "ambiguous-amount");
    }
    send("1", json!({"to": OTHER, "amount": 1.5})).fails(2, "JSON number");
    send("1", json!({"to": OTHER, "amount": "1", "asset": "AVAX"})).fails(2, "asset");
    send("1", json!({"to": "nobody", "amount": "1"})).fails(2, "unknown-name");

    let parked = send("10", json!({"to": OTHER, "amount": "20"}));
    assert!(screen(&parked).contains("Make 2 payments, 30 USDC in all"));
    assert!(screen(&parked).contains("does not go on chain"));
    let paid = approve(&world, parked).ok();
    assert!(paid.text("/receipt/labels/0").contains("Invoice 42"));
    assert_eq!(
        [PAYEE, OTHER].map(|it| anvil.token_balance(usdc, it).to::<u64>()),
        [10_000_000, 20_000_000]
    );
}

#[test]
fn a_retry_pays_neither_a_share_nor_a_paid_payment_again() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account().configure("limits.mining_wait = '1s'");
    anvil.set_balance(PAYER, avax(100));
    anvil.rpc("evm_setAutomine", json!([false]));
    grant(&world, &["--cap", "100 AVAX"]);
    unlocked(&world, || {
        pay(&world, "10%").exits(1);
        anvil.mine(1);
        assert!(pay(&world, "10%").ok().answer().contains("Nothing new was done"));
    });
    assert_eq!(anvil.balance(PAYEE), avax(10));

    let both = || {
        world.call(
            "transfer",
            json!({"to": PAYEE, "amount": "1", "also": [{"to": OTHER, "amount": "2"}]}),
        )
    };
    approve(&world, both()).exits(1);
    anvil.rpc("anvil_setCode", json!([OTHER, "0x5f5ffd"]));
    anvil.mine(1);
    anvil.rpc("anvil_setCode", json!([OTHER, "0x"]));
    anvil.rpc("evm_setAutomine", json!([true]));
    let retry = both();
    assert!(warnings(&world, &retry).contains(&"partly-paid".to_owned()));
    approve(&world, retry).ok();
    assert_eq!([PAYEE, OTHER].map(|it| anvil.balance(it)), [avax(11), avax(2)]);
}
