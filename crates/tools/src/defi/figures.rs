//! Prices and rates, worked out as exact fractions and rounded only to be shown.

use avalanche_ai_types::{Decimal, U256};
use num_bigint::{BigInt, Sign};
use num_rational::BigRational;
use num_traits::{One, Zero};

/// The significant digits of a price.
const PRICE_DIGITS: u8 = 6;

/// `units` base units, in whole units.
pub(super) fn exact(units: U256, decimals: u8) -> BigRational {
    BigRational::new(BigInt::from_bytes_be(Sign::Plus, &units.to_be_bytes::<32>()), ten(decimals))
}

/// `a / b`, or 0 where `b` is.
pub(super) fn over(a: BigRational, b: BigRational) -> BigRational {
    if b.is_zero() { b } else { a / b }
}

/// The nearest number with so many places, within what a `Decimal` holds.
pub(super) fn rounded(value: &BigRational, places: u8) -> Decimal {
    let units = match (value * ten(places)).round().to_integer().to_bytes_be() {
        (Sign::Minus, _) => U256::ZERO,
        (_, bytes) => U256::try_from_be_slice(&bytes).unwrap_or(U256::MAX),
    };
    Decimal::from_units(units, places)
}

/// The same, never above `value`.
pub(super) fn rounded_down(value: &BigRational, places: u8) -> Decimal {
    rounded(&((value * ten(places)).floor() / ten(places)), places)
}

/// A price, to [`PRICE_DIGITS`] digits however small it is.
pub(super) fn price(value: &BigRational) -> Decimal {
    let enough = BigRational::from(ten(PRICE_DIGITS - 1));
    rounded(value, (2..60).find(|places| value * ten(*places) >= enough).unwrap_or(60))
}

/// A share of 1 as a percentage.
pub(super) fn percent(share: &BigRational) -> Decimal {
    rounded(&(share * ten(2)), 2)
}

/// By how many percent `got` falls short of `due`.
pub(crate) fn shortfall(got: U256, due: U256) -> Decimal {
    percent(&over(exact(due.saturating_sub(got), 0), exact(due, 0)))
}

/// What is left of 1 after taking `share`.
pub(super) fn rest(share: BigRational) -> BigRational {
    BigRational::one() - share
}

fn ten(power: u8) -> BigInt {
    BigInt::from(10).pow(power.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_price_keeps_six_digits_at_any_size() {
        let shown = |units: u64, decimals| price(&exact(U256::from(units), decimals)).to_string();
        assert_eq!(shown(123_456_789, 7), "12.3457");
        assert_eq!(shown(123_456_789, 20), "0.00000000000123457");
        assert_eq!(shown(123_456_789, 1), "12345678.9");
        assert_eq!(shown(0, 1), "0");
    }

    #[test]
    fn getting_more_than_is_due_or_being_due_nothing_is_no_shortfall() {
        let short = |got: u64, due: u64| shortfall(U256::from(got), U256::from(due)).to_string();
        assert_eq!([short(192, 200), short(201, 200), short(0, 0)], ["4", "0", "0"]);
    }
}
