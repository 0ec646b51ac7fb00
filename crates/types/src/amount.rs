//! Exact amounts. Nothing here rounds unless its name says so.

use std::{cmp::Ordering, fmt, str::FromStr};

use alloy_primitives::U512;
use serde::{Deserialize, Serialize};

use crate::{Problem, Result, U256, serde_as_text, text::quoted, wire};

/// A non-negative decimal number in whole units, such as `1.5`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decimal {
    // Has no trailing zero while `scale` is above 0, so equal numbers are equal structs.
    digits: U256,
    scale: u8,
}

impl Decimal {
    /// The whole-unit value of `units` base units of an asset with `decimals` decimals.
    pub fn from_units(units: U256, decimals: u8) -> Self {
        let (mut digits, mut scale) = (units, decimals);
        let ten = U256::from(10);
        while scale > 0 && (digits % ten).is_zero() {
            digits /= ten;
            scale -= 1;
        }
        Self { digits, scale }
    }

    /// The base units of an asset with `decimals` decimals. Refuses to round.
    pub fn to_units(self, decimals: u8) -> Result<U256> {
        let shift = decimals.checked_sub(self.scale).ok_or_else(|| {
            Problem::input(
                "too-precise",
                format!("{self} has {} decimal places, and the asset has {decimals}", self.scale),
                format!("Give at most {decimals} decimal places. Amounts are never rounded."),
            )
        })?;
        (0..shift)
            .try_fold(self.digits, |units, _| units.checked_mul(U256::from(10)))
            .ok_or_else(|| bad_amount(&self.to_string(), "it is too large"))
    }

    /// The number with any places past `places` cut off, for ratios and estimates.
    #[must_use]
    pub fn truncate(self, places: u8) -> Self {
        let cut = self.scale.saturating_sub(places);
        let kept = U256::from(10).checked_pow(U256::from(cut)).map(|factor| self.digits / factor);
        Self::from_units(kept.unwrap_or_default(), self.scale - cut)
    }

    /// How many decimal places the number needs.
    pub fn places(self) -> u8 {
        self.scale
    }

    /// Whether the number is 0.
    pub fn is_zero(self) -> bool {
        self.digits.is_zero()
    }

    fn widened(self, scale: u8) -> U512 {
        let factor = U512::from(10).saturating_pow(U512::from(scale - self.scale));
        U512::from(self.digits).saturating_mul(factor)
    }
}

impl From<u64> for Decimal {
    fn from(whole: u64) -> Self {
        Self { digits: U256::from(whole), scale: 0 }
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let scale = self.scale.max(other.scale);
        self.widened(scale).cmp(&other.widened(scale))
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FromStr for Decimal {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.starts_with(['-', '−']) {
            return Err(bad_amount(text, "it is negative"));
        }
        if text.contains(',') {
            return Err(bad_amount(text, "a comma could mark decimals or thousands"));
        }
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        if whole.is_empty() && fraction.is_empty() {
            return Err(bad_amount(text, "it is empty"));
        }
        if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
            return Err(bad_amount(text, "it holds more than digits and one decimal point"));
        }
        let fraction = fraction.trim_end_matches('0');
        let digits = U256::from_str_radix(&format!("0{whole}{fraction}"), 10).ok();
        digits
            .zip(u8::try_from(fraction.len()).ok())
            .map(|(digits, scale)| Self { digits, scale })
            .ok_or_else(|| bad_amount(text, "it has too many digits"))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = usize::from(self.scale);
        let mut text = format!("{:0>width$}", self.digits.to_string(), width = scale + 1);
        if scale > 0 {
            text.insert(text.len() - scale, '.');
        }
        f.pad(&text)
    }
}

serde_as_text!(Decimal);

fn bad_amount(text: &str, cause: &str) -> Problem {
    Problem::input(
        "bad-amount",
        format!("{} is not an amount: {cause}", quoted(text)),
        "Write it in whole units with a decimal point and no separators, such as 1250.5.",
    )
}

/// Base units of an EVM chain's coin: 18 decimals. Displays in whole coins.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Wei(#[serde(with = "wire::text")] pub U256);

impl Wei {
    /// Decimal places in one coin.
    pub const DECIMALS: u8 = 18;
}

impl fmt::Display for Wei {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Decimal::from_units(self.0, Self::DECIMALS).fmt(f)
    }
}

/// Base units of AVAX on the P- and X-Chains: 9 decimals. Displays in AVAX.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct NanoAvax(#[serde(with = "wire::text")] pub u64);

impl NanoAvax {
    /// Decimal places in one AVAX.
    pub const DECIMALS: u8 = 9;

    /// What is left after taking `other`, or nothing.
    #[must_use]
    pub fn less(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// Saturates, at 25 times all the AVAX that can exist.
impl std::iter::Sum for NanoAvax {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        Self(amounts.fold(0, |total, amount| total.saturating_add(amount.0)))
    }
}

impl TryFrom<Decimal> for NanoAvax {
    type Error = Problem;

    fn try_from(avax: Decimal) -> Result<Self> {
        let units = u64::try_from(avax.to_units(Self::DECIMALS)?);
        units.map(Self).map_err(|_| bad_amount(&avax.to_string(), "it is too large"))
    }
}

impl From<NanoAvax> for Wei {
    fn from(amount: NanoAvax) -> Self {
        Self(U256::from(amount.0) * U256::from(1_000_000_000))
    }
}

impl fmt::Display for NanoAvax {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Decimal::from_units(U256::from(self.0), Self::DECIMALS).fmt(f)
    }
}
