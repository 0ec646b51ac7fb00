//! The amounts that a rule caps.

use avalanche_ai_types::{AssetId, Decimal, Period, Result, U256};

use crate::{
    filter::{AssetName, Unevaluable},
    money::{Outflow, OutflowKind},
};

/// `above`, and `per` if the cap is a rolling one.
#[derive(Clone, Debug)]
pub(crate) struct Cap {
    pub limits: Vec<Limit>,
    pub per: Option<Period>,
}

/// An amount of one asset, such as `5 AVAX`.
#[derive(Clone, Debug)]
pub(crate) struct Limit {
    pub asset: AssetName,
    pub amount: Decimal,
    /// `amount` without its decimal point, so that scaling it is one multiplication.
    digits: U256,
}

impl Limit {
    pub(crate) fn new(amount: Decimal, asset: AssetName) -> Result<Self> {
        Ok(Self { asset, amount, digits: amount.to_units(amount.places())? })
    }

    /// A limit on the coin also counts its wrapped form. It leaves out wrapping and unwrapping,
    /// since the same funds count when they are paid.
    pub(crate) fn counts(&self, Outflow { kind, asset, .. }: &Outflow) -> bool {
        match kind {
            OutflowKind::Conversion => asset.id != AssetId::Native && self.asset.is(asset),
            _ => self.asset.is(asset) || self.asset.is_wrapped_as(asset),
        }
    }

    pub(crate) fn units(&self, decimals: u8) -> Result<U256, Unevaluable> {
        let Self { amount, asset, digits } = self;
        decimals
            .checked_sub(amount.places())
            .and_then(|shift| 10_u128.checked_pow(shift.into()))
            .and_then(|factor| digits.checked_mul(U256::from(factor)))
            .ok_or_else(|| format!("{amount} {asset} does not fit an asset of {decimals} decimals"))
    }
}
