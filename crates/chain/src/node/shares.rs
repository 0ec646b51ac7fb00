//! Delegation fees, in the P-Chain's own unit.

use std::{fmt, str::FromStr};

use avalanche_ai_types::{Decimal, NanoAvax, Problem, U256};

const MILLION: u64 = 1_000_000;

/// A part of a whole in millionths, as the P-Chain keeps a delegation fee. Its text is a percentage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shares(u64);

impl Shares {
    /// The lowest delegation fee, 2%.
    pub const MIN_FEE: Self = Self(20_000);

    /// `millionths` of a whole, if that is no more than the whole.
    pub fn new(millionths: u64) -> Option<Self> {
        (millionths <= MILLION).then_some(Self(millionths))
    }

    /// The percentage.
    pub fn percent(self) -> Decimal {
        Decimal::from_units(U256::from(self.0), 4)
    }

    /// What a delegator keeps of `reward` after this fee.
    pub fn deduct_from(self, reward: NanoAvax) -> NanoAvax {
        let kept = MILLION - self.0;
        // Like the chain, this rounds early only where the product does not fit 64 bits.
        let exact = kept.checked_mul(reward.0).map(|product| product / MILLION);
        NanoAvax(exact.unwrap_or(kept * (reward.0 / MILLION)))
    }
}

impl FromStr for Shares {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let percent: Decimal = text.trim().trim_end_matches('%').parse()?;
        let millionths = u64::try_from(percent.to_units(4)?).ok();
        millionths.and_then(Self::new).ok_or_else(|| {
            Problem::input("bad-amount", format!("{percent}% is over 100%"), "Give 0 to 100.")
        })
    }
}

impl fmt::Display for Shares {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.percent().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fee_rounds_as_the_chain_does() {
        let fee: Shares = "2.0000".parse().unwrap();
        assert_eq!(fee.deduct_from(NanoAvax(999)).0, 979);
        assert_eq!(fee.deduct_from(NanoAvax(20_000_000_999_999)).0, 19_600_000_000_000);
        assert!("100.0001".parse::<Shares>().is_err());
    }
}
