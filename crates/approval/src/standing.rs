//! Approval in advance, within limits, so that an agent can work unattended.

use std::collections::BTreeSet;

use avalanche_ai_types::{Address, ApprovalId, AssetId, AssetInfo, Period, Timestamp, U256, wire};
use serde::{Deserialize, Serialize};

use crate::address_names::AddressNames;

/// What an operator signs in advance.
///
/// It satisfies `require-approval`, once its signatures meet the same quorums as a fresh approval.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StandingApproval {
    /// Its name when it is listed or revoked.
    pub id: ApprovalId,
    /// When it was made.
    pub created: Timestamp,
    /// From this instant on it covers nothing.
    pub expires: Timestamp,
    /// What it is for, in the operator's words.
    pub reason: String,
    /// The one account that pays.
    pub account: Address,
    /// The one chain.
    pub chain_id: u64,
    /// Some of [`Self::TOOLS`].
    pub tools: BTreeSet<String>,
    /// Who may be paid, or given an allowance.
    pub recipients: BTreeSet<Address>,
    /// The wrapped coin's contract, if the network lists one.
    pub wrapper: Option<Address>,
    /// Whether the wrapped coin counts against the coin's caps when it leaves, in place of the coin
    /// when it is wrapped. One that was signed under release 0.1.0 keeps the meaning it had then.
    pub counts_wrapped: bool,
    /// An asset with no cap cannot be moved. Fees count against the coin's.
    pub caps: Vec<StandingCap>,
    /// The names that are shown beside its addresses.
    pub names: AddressNames,
}

/// The most of one asset that may leave under a standing approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StandingCap {
    /// Which asset. Only its id is compared.
    pub asset: AssetInfo,
    /// How much, in base units.
    #[serde(with = "wire::text")]
    pub amount: U256,
    /// Within what time.
    pub window: Window,
}

/// What a [`StandingCap`] adds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Window {
    /// Each call by itself.
    Call,
    /// All calls in any period of this length.
    Rolling(Period),
    /// All calls ever.
    Total,
}

/// What one call took of one asset under a standing approval. A stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Charge {
    /// When.
    pub time: Timestamp,
    /// Of what.
    pub asset: AssetId,
    /// Payments, allowances and the highest fee, in base units.
    #[serde(with = "wire::text")]
    pub amount: U256,
}

impl StandingCap {
    /// What one more call may take, in base units.
    pub fn left(&self, charged: &[Charge], now: Timestamp) -> U256 {
        let counts = |charge: &&Charge| match self.window {
            _ if charge.asset != self.asset.id => false,
            Window::Call => false,
            Window::Rolling(period) => charge.time.plus(period) > now,
            Window::Total => true,
        };
        charged.iter().filter(counts).fold(self.amount, |left, it| left.saturating_sub(it.amount))
    }
}
