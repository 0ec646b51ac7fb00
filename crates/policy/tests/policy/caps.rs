use avalanche_ai_policy::{Money, Outflow, OutflowKind, Policy, Spent};
use avalanche_ai_types::{
    Allowance, AssetId, AssetInfo, BalanceChange, Effects, I256, Transfer, U256, Verdict,
};
use serde_json::json;

use crate::support::*;

const DAILY: &str = "above = '20 AVAX', per = '24h'";

fn after(history: impl Into<Vec<Spent>>, amount: &str) -> Money {
    let mut call = money([pay(amount, avax(), ACME)]);
    call.history.spent = history.into();
    call
}

fn paid(hours_ago: u64, amount: &str) -> Spent {
    spent(hours_ago, pay(amount, avax(), BOB))
}

#[test]
fn a_cap_holds_to_the_last_base_unit() {
    let when = "above = ['5 AVAX', '0.5 USDC']";
    assert!(!denies(when, &money([pay("5", avax(), ACME), pay("0.5", usdc(), ACME)])));
    assert!(denies(when, &money([pay("5.000000000000000001", avax(), ACME)])));
    assert!(denies(when, &money([pay("0.25", usdc(), ACME), pay("0.250001", usdc(), BOB)])));
}

#[test]
fn fees_and_allowances_count_and_unlimited_ones_do_not_wrap_around() {
    assert!(denies("above = '5 AVAX'", &money([pay("5", avax(), ACME), fee("0.001")])));
    let unlimited =
        Outflow { kind: OutflowKind::Allowance, amount: U256::MAX, ..pay("0", usdc(), ACME) };
    assert!(denies("above = '5 USDC'", &money([unlimited, pay("1", usdc(), ACME)])));
}

#[test]
fn a_cap_on_a_recipient_counts_what_may_go_to_them_and_nothing_else() {
    let when = "to = 'acme', above = '5 AVAX'";
    assert!(!denies(when, &money([pay("5", avax(), ACME), pay("9", avax(), BOB), fee("1")])));
    let unexplained = Outflow { to: None, ..pay("1", avax(), BOB) };
    assert!(denies(when, &money([pay("5", avax(), ACME), unexplained])));
}

#[test]
fn a_rolling_cap_counts_its_window_its_chain_and_whatever_is_pending() {
    assert!(!denies(DAILY, &after([paid(23, "12")], "8")));
    assert!(denies(DAILY, &after([paid(23, "12")], "8.1")));
    assert!(!denies(DAILY, &after([paid(24, "12")], "20")));
    assert!(denies(DAILY, &after([Spent { pending: true, ..paid(99, "12") }], "20")));
    assert!(!denies(DAILY, &after([Spent { chain_id: 43_112, ..paid(1, "12") }], "20")));
}

#[test]
fn a_rolling_cap_counts_only_the_calls_that_its_rule_is_about() {
    let by_operator = Spent { actor: "operator".into(), ..paid(1, "20") };
    assert!(denies(DAILY, &after([by_operator.clone()], "1")));
    assert!(!denies(&format!("actor = 'agent', {DAILY}"), &after([by_operator], "1")));
    assert!(!denies(&format!("to = 'acme', {DAILY}"), &after([paid(1, "20")], "1")));
}

#[test]
fn a_denial_says_what_is_left_and_when_there_will_be_enough() {
    let reason = |amount| {
        let history = [paid(1, "7"), paid(22, "1"), paid(20, "4")];
        decide(&deny(DAILY), &after(history, amount)).reasons.remove(0)
    };
    assert_eq!(
        reason("12"),
        "No. 12 AVAX, counting allowances and fees, is more than the 8 AVAX left of 20 AVAX per 1d. \
         Send less, or wait until 2026-03-02T16:00:00Z, when 13 AVAX will be left."
    );
    assert!(reason("21").ends_with("waiting will not free enough."));
}

#[test]
fn budgets_say_what_is_left_and_when_more_is() {
    let policy = deny("network = 'fuji', above = ['20 AVAX', '9.5 USDC'], per = '24h'");
    let history = after([paid(22, "1"), paid(20, "22.5")], "0").history;
    assert_eq!(policy.lookback(), Some(hours(24)));
    assert_eq!(
        json!(policy.budgets(FUJI, &history).unwrap()),
        json!([
            { "rule": "r", "verdict": "deny", "asset": "AVAX", "limit": "20", "per": "1d", "spent": "23.5",
              "left": "0", "next": { "at": "2026-03-02T16:00:00.000Z", "left": "20" } },
            { "rule": "r", "verdict": "deny", "asset": "USDC", "limit": "9.5", "per": "1d", "spent": "0",
              "left": "9.5", "next": null },
        ])
    );
    assert_eq!(policy.budgets(MAINNET, &history).unwrap(), []);
}

#[test]
fn a_rule_that_cannot_be_evaluated_denies_whatever_its_verdict() {
    let allow = |when| Policy::parse(&deny_file(when).replace("'deny'", "'allow'")).unwrap();
    let mut short_memory = after([], "1");
    short_memory.history.since = noon().minus(hours(23));
    for (when, call) in
        [(DAILY, short_memory), ("above = '0.0000001 USDC'", money([pay("1", usdc(), BOB)]))]
    {
        let decision = decide(&allow(when), &call);
        assert_eq!(decision.verdict, Verdict::Deny);
        assert!(decision.reasons[0].contains("cannot be evaluated"), "{decision:?}");
    }
}

#[test]
fn outflows_come_from_effects_so_calldata_and_missing_events_hide_nothing() {
    let token = AssetId::Token(USDC);
    let moved =
        |from, to, amount| Transfer { asset: token, from, to, amount: units(amount, &usdc()) };
    let effects = Effects {
        transfers: vec![moved(ME, ACME, "3"), moved(BOB, ME, "50"), moved(ME, ME, "7")],
        balance_changes: vec![BalanceChange {
            account: ME,
            asset: token,
            change: -I256::from_raw(units("10", &usdc())),
        }],
        allowances: vec![Allowance {
            token: USDC,
            owner: ME,
            spender: BOB,
            amount: units("2", &usdc()),
        }],
        ..Effects::default()
    };
    let transactions = [transaction(BOB, "0", vec![1]), transaction(BOB, "0", vec![2])];
    assert_eq!(
        Outflow::all_of(&transactions, &effects, &[avax(), usdc()]).unwrap(),
        [
            pay("3", usdc(), ACME),
            Outflow { to: None, ..pay("7", usdc(), ME) },
            Outflow { kind: OutflowKind::Allowance, ..pay("2", usdc(), BOB) },
            fee("0.002"),
        ]
    );
    assert!(Outflow::all_of(&transactions, &effects, &[avax()]).is_err());
}

#[test]
fn a_narrow_rolling_cap_counts_the_earlier_calls_that_it_is_about() {
    for narrowed in
        ["actor = 'agent'", "tool = 'transfer'", "domain = 'treasury'", "capability = 'tx:sign'"]
    {
        let when = format!("{narrowed}, {DAILY}");
        assert!(denies(&when, &after([paid(1, "20")], "1")), "{when}");
    }
}

#[test]
fn a_senders_gain_and_anothers_loss_are_no_outflows() {
    let changed = |account, change| BalanceChange { account, asset: AssetId::Token(USDC), change };
    let balance_changes = vec![changed(ME, I256::ONE), changed(BOB, I256::MINUS_ONE)];
    let effects = Effects { balance_changes, ..Effects::default() };
    let outflows = Outflow::all_of(&[transaction(BOB, "0", vec![1])], &effects, &[avax(), usdc()]);
    assert_eq!(outflows.unwrap(), [fee("0.001")]);
}

#[test]
fn a_cap_on_the_coin_counts_its_listed_wrapped_form_and_not_the_other_way_round() {
    let wavax = AssetInfo { id: AssetId::Token(BOB), symbol: "WAVAX".into(), ..avax() };
    let mixed = money([pay("3", avax(), ACME), pay("3", wavax.clone(), ACME)]);
    let wrapped = money([pay("6", wavax.clone(), ACME)]);
    assert!(denies("above = '5 AVAX'", &mixed));
    assert!(denies("asset = 'AVAX', above = '5 AVAX'", &wrapped));
    assert!(!denies("above = '5 WAVAX'", &mixed));
    assert!(!denies("asset = 'AVAX'", &wrapped));
    let look_alike = AssetInfo { listed: false, ..wavax };
    assert!(!denies("above = '5 AVAX'", &money([pay("6", look_alike, ACME)])));
}
