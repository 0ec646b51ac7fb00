//! One payment, as `transfer` and `batch_pay` make it.

use std::collections::BTreeMap;

use avalanche_ai_chain::interfaces::Erc20::transferCall;
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, AssetId, AssetInfo, Problem, Result, U256};

/// The most payments under one approval.
pub(super) const MAX_PAYMENTS: usize = 1000;

#[derive(Clone, Copy)]
pub(super) struct Payment<'a> {
    pub(super) to: Address,
    pub(super) asset: &'a AssetInfo,
    pub(super) units: U256,
}

impl Payment<'_> {
    pub(super) fn call(self, from: Address) -> Call {
        let Self { to, asset, units } = self;
        match asset.id {
            AssetId::Native => Call { from, to: Some(to), value: units, ..Call::default() },
            AssetId::Token(token) => {
                Call::function(from, token, &transferCall { to, amount: units })
            }
        }
    }
}

/// What the payments add up to in each asset.
pub(super) fn totals<'a>(
    payments: impl Iterator<Item = Payment<'a>>,
) -> Result<Vec<(&'a AssetInfo, U256)>> {
    let mut totals = BTreeMap::new();
    for Payment { asset, units, .. } in payments {
        let (_, total) = totals.entry(asset.id).or_insert((asset, U256::ZERO));
        *total = total.checked_add(units).ok_or_else(|| {
            Problem::input("bad-amount", "the amounts add up to more than can exist", "Check them.")
        })?;
    }
    Ok(totals.into_values().collect())
}
