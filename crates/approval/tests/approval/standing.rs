use alloy_primitives::keccak256;
use avalanche_ai_approval::{
    ApprovalRequest, Charge, Origin, StandingApproval, StandingCap, Window,
};
use avalanche_ai_types::{Address, AssetId, AssetInfo, Capability, U256, UnsignedTx};

use crate::support::*;

const WRAPPER: Address = Address::repeat_byte(0x55);

fn cap(amount: &str, asset: AssetInfo, window: Window) -> StandingCap {
    StandingCap { amount: units(amount, &asset), asset, window }
}

fn standing() -> StandingApproval {
    StandingApproval {
        id: "approval-00000000000000aa".parse().unwrap(),
        created: noon(),
        expires: noon().plus(hours(48)),
        reason: "Suppliers".into(),
        account: ME,
        chain_id: 43_113,
        tools: StandingApproval::TOOLS.map(String::from).into(),
        recipients: [ACME].into(),
        wrapper: Some(WRAPPER),
        counts_wrapped: false,
        names: Default::default(),
        caps: vec![
            cap("10", avax(), Window::Rolling(hours(24))),
            cap("100", usdc(), Window::Total),
            cap("60", usdc(), Window::Call),
        ],
    }
}

fn calldata(signature: &str, words: &[U256]) -> Vec<u8> {
    let words = words.iter().flat_map(U256::to_be_bytes::<32>);
    keccak256(signature).into_iter().take(4).chain(words).collect()
}

fn token_call(function: &str, to: Address, amount: &str) -> UnsignedTx {
    let words = [to.into_word().into(), units(amount, &usdc())];
    transaction(USDC, "0", calldata(&format!("{function}(address,uint256)"), &words))
}

#[track_caller]
fn assert_uncovered(standing: &StandingApproval, request: &ApprovalRequest, words: &str) {
    let problem = standing.covers(request, &[], noon()).unwrap_err();
    assert!(problem.message.contains(words), "{problem:?}");
}

#[test]
fn charges_are_read_from_the_bytes_with_fees_and_allowances() {
    let batch = request([
        transaction(ACME, "1", vec![]),
        token_call("transfer", ACME, "20"),
        token_call("approve", ACME, "5"),
        token_call("approve", BOB, "0"),
        transaction(WRAPPER, "2", calldata("deposit()", &[])),
        transaction(WRAPPER, "0", calldata("withdraw(uint256)", &[U256::from(7)])),
    ]);
    assert_eq!(
        standing().covers(&batch, &[], noon()).unwrap(),
        [
            Charge { time: noon(), asset: AssetId::Native, amount: units("3.006", &avax()) },
            Charge { time: noon(), asset: AssetId::Token(USDC), amount: units("25", &usdc()) },
        ]
    );
}

#[test]
fn what_the_request_claims_cannot_widen_what_its_bytes_do() {
    let honest = token_call("transfer", ACME, "1");
    let with_data = |edit: fn(&mut Vec<u8>)| {
        let mut data = honest.data.to_vec();
        edit(&mut data);
        transaction(USDC, "0", data)
    };
    for (transaction, words) in [
        (transaction(BOB, "1", vec![]), "not among its recipients"),
        (token_call("transfer", BOB, "1"), "not among its recipients"),
        (token_call("approve", BOB, "1"), "not among its recipients"),
        (token_call("transfer", ACME, "61"), "62 USDC is more than the 60 USDC left"),
        (transaction(ACME, "10", vec![]), "10.002 AVAX, with the highest fee, is more"),
        (UnsignedTx { max_fee_per_gas: u128::MAX, ..honest.clone() }, "with the highest fee"),
        (UnsignedTx { to: Some(BOB), ..honest.clone() }, "no cap on the token"),
        (UnsignedTx { to: Some(BOB), ..token_call("approve", BOB, "0") }, "no cap on the token"),
        (UnsignedTx { chain_id: 43_112, ..honest.clone() }, "on chain 43113"),
        (UnsignedTx { from: BOB, ..honest.clone() }, "it is for"),
        (UnsignedTx { nonce: Some(1), ..honest.clone() }, "no replacement"),
        (UnsignedTx { to: None, ..honest.clone() }, "not one that its tools make"),
        (transaction(USDC, "1", honest.data.to_vec()), "not one that its tools make"),
        (transaction(BOB, "1", calldata("deposit()", &[])), "not one that its tools make"),
        (token_call("increaseAllowance", ACME, "1"), "not one that its tools make"),
        (with_data(|data| data.push(0)), "not one that its tools make"),
        (with_data(|data| data[4] = 1), "not one that its tools make"),
    ] {
        assert_uncovered(&standing(), &request([honest.clone(), transaction]), words);
    }
    let payments_only = StandingApproval { tools: ["transfer".into()].into(), ..standing() };
    assert_uncovered(
        &payments_only,
        &request([token_call("approve", ACME, "1")]),
        "its tools make",
    );
}

#[test]
fn some_requests_always_need_a_person() {
    let payment = || request([transaction(ACME, "1", vec![])]);
    let from_mcp = edited(payment(), |it| it.beneficiaries[0].origin = Origin::McpClient);
    for (request, words) in [
        (from_mcp, "MCP client"),
        (edited(payment(), |it| it.inconclusive = true), "inconclusive"),
        (ApprovalRequest { tool: "contract_send".into(), ..payment() }, "not among its tools"),
        (
            ApprovalRequest { permissions: [Capability::LocalWrite].into(), ..payment() },
            "nothing else",
        ),
        (local(), "nothing else"),
    ] {
        assert_uncovered(&standing(), &request, words);
    }
}

#[test]
fn a_rolling_cap_frees_up_a_total_never_does_and_all_ends_at_expiry() {
    let coin = request([transaction(ACME, "6", vec![])]);
    let token = request([token_call("transfer", ACME, "60")]);
    let charged = [&coin, &token].map(|it| standing().covers(it, &[], noon()).unwrap()).concat();
    let covers = |it, later| standing().covers(it, &charged, noon().plus(hours(later))).is_ok();
    assert_eq!([23, 24, 47, 48].map(|later| covers(&coin, later)), [false, true, true, false]);
    assert!(!covers(&token, 47));
}

#[test]
fn one_without_bounds_is_refused_and_covers_nothing() {
    let with_caps = |caps| StandingApproval { caps, ..standing() };
    for (standing, words) in [
        (with_caps(vec![cap("1", usdc(), Window::Total)]), "no cap on the chain's coin"),
        (with_caps(vec![cap("9", avax(), Window::Call)]), "nothing limits how often"),
        (with_caps(vec![cap("9", avax(), Window::Rolling(hours(0)))]), "nothing limits how often"),
        (
            StandingApproval { tools: ["contract_deploy".into()].into(), ..standing() },
            "cannot cover",
        ),
        (StandingApproval { recipients: [].into(), ..standing() }, "no recipient"),
    ] {
        assert_uncovered(&standing, &request([transaction(ACME, "1", vec![])]), words);
    }
}

#[test]
fn a_cap_is_used_up_by_its_own_asset_alone() {
    let charged = [Charge { time: noon(), asset: AssetId::Native, amount: units("1", &avax()) }];
    assert_eq!(cap("100", usdc(), Window::Total).left(&charged, noon()), units("100", &usdc()));
}

#[test]
fn each_kind_of_transaction_needs_the_tool_that_makes_it() {
    let withdraw = |from| transaction(from, "0", calldata("withdraw(uint256)", &[U256::from(7)]));
    for (tool, transaction) in [
        ("token_approve", transaction(ACME, "1", vec![])),
        ("transfer", token_call("approve", ACME, "0")),
        ("transfer", withdraw(WRAPPER)),
        ("wrap", withdraw(BOB)),
    ] {
        let standing = StandingApproval { tools: [tool.into()].into(), ..standing() };
        let request = ApprovalRequest { tool: tool.into(), ..request([transaction]) };
        assert_uncovered(&standing, &request, "not one that its tools make");
    }
}

#[test]
fn the_wrapped_coin_is_charged_as_the_coin_unless_the_approval_is_older_than_that_rule() {
    let words = [ACME.into_word().into(), units("4", &avax())];
    let wrap_and_pay = request([
        transaction(WRAPPER, "4", calldata("deposit()", &[])),
        transaction(WRAPPER, "0", calldata("transfer(address,uint256)", &words)),
    ]);
    let counting = StandingApproval { counts_wrapped: true, ..standing() };
    assert_eq!(
        counting.covers(&wrap_and_pay, &[], noon()).unwrap(),
        [Charge { time: noon(), asset: AssetId::Native, amount: units("4.002", &avax()) }]
    );
    assert_uncovered(&standing(), &wrap_and_pay, "no cap on the token");
}
