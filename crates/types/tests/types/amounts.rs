use avalanche_ai_types::{Decimal, NanoAvax, U256, Wei};
use proptest::prelude::*;
use serde_json::{from_value, json};

use crate::{refusal, seeded};

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

#[test]
fn every_spelling_of_a_number_reads_alike() {
    for (typed, shown) in
        [(" 1.50 ", "1.5"), (".5", "0.5"), ("5.", "5"), ("007", "7"), ("0.00", "0"), ("100", "100")]
    {
        assert_eq!(decimal(typed), decimal(shown));
        assert_eq!(decimal(typed).to_string(), shown);
    }
}

#[test]
fn what_is_no_plain_number_is_refused_with_its_cause() {
    for (typed, cause) in [
        ("", "empty"),
        (".", "empty"),
        ("-1", "negative"),
        ("−1", "negative"),
        ("1,500", "comma"),
        ("1e18", "more than digits"),
        ("1.2.3", "more than digits"),
        ("1_000", "more than digits"),
        ("0x10", "more than digits"),
        ("١", "more than digits"),
        (&"9".repeat(78), "too many digits"),
        (&format!("0.{}1", "0".repeat(255)), "too many digits"),
    ] {
        let problem = refusal::<Decimal>(typed);
        assert_eq!(problem.code, "bad-amount");
        assert!(problem.message.contains(cause), "{problem}");
    }
}

#[test]
fn base_units_are_exact_or_refused() {
    assert_eq!(decimal("1.000000000000000001").to_units(18), Ok(U256::from(10u64.pow(18) + 1)));
    assert_eq!(decimal("0.1234560").to_units(6), Ok(U256::from(123_456)));
    assert_eq!(decimal("0.1234567").to_units(6).unwrap_err().code, "too-precise");
    assert_eq!(Decimal::from_units(U256::MAX, 0).to_units(1).unwrap_err().code, "bad-amount");
}

#[test]
fn zero_has_base_units_however_many_decimals_a_token_claims() {
    assert_eq!(decimal("0").to_units(u8::MAX), Ok(U256::ZERO));
}

#[test]
fn truncation_never_rounds_up() {
    assert_eq!(decimal("1.999").truncate(2), decimal("1.99"));
    assert_eq!(decimal("1.5").truncate(4), decimal("1.5"));
    assert!(Decimal::from_units(U256::MAX, 255).truncate(2).is_zero());
}

#[test]
fn the_two_units_of_avax_show_the_same_coins() {
    let amount = NanoAvax(1_500_000_001);
    assert_eq!(amount.to_string(), "1.500000001");
    assert_eq!(Wei::from(amount).to_string(), "1.500000001");
}

#[test]
fn json_carries_amounts_as_strings_and_refuses_floats() {
    assert_eq!(json!([decimal("1.50"), Wei(U256::from(7)), NanoAvax(7)]), json!(["1.5", "7", "7"]));
    assert_eq!(from_value::<Decimal>(json!(3)).unwrap(), decimal("3"));
    assert!(from_value::<Decimal>(json!(0.1)).is_err());
    assert!(from_value::<Decimal>(json!(-3)).is_err());
}

fn units() -> impl Strategy<Value = U256> {
    (any::<[u8; 32]>(), 0..=256usize).prop_map(|(bytes, cut)| U256::from_be_bytes(bytes) >> cut)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn base_units_survive_being_shown_and_read(units in units(), decimals: u8) {
        let shown = Decimal::from_units(units, decimals).to_string();
        prop_assert_eq!(decimal(&shown).to_units(decimals), Ok(units));
    }

    #[test]
    fn numbers_order_as_their_padded_digits_do(a in (units(), any::<u8>()), b in (units(), any::<u8>())) {
        let padded = |(units, decimals): (U256, u8)| {
            format!("{:0>400}", units.to_string() + &"0".repeat(usize::from(u8::MAX - decimals)))
        };
        let order = Decimal::from_units(a.0, a.1).cmp(&Decimal::from_units(b.0, b.1));
        prop_assert_eq!(order, padded(a).cmp(&padded(b)));
    }
}
