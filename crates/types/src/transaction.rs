//! The exact transaction that is simulated, approved and signed.

use serde::{Deserialize, Serialize};

use crate::{Address, Bytes, U256, Wei, wire};

/// An unsigned EIP-1559 transaction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UnsignedTx {
    /// The chain on which alone it is valid.
    pub chain_id: u64,
    /// The sender.
    pub from: Address,
    /// The recipient, or none for a deployment.
    pub to: Option<Address>,
    /// The coins sent along.
    pub value: Wei,
    /// Calldata, or a deployment's init code.
    pub data: Bytes,
    /// The most gas that it may use.
    pub gas_limit: u64,
    /// The fee ceiling, in wei for each unit of gas.
    #[serde(with = "wire::text")]
    pub max_fee_per_gas: u128,
    /// The tip, in wei for each unit of gas.
    #[serde(with = "wire::text")]
    pub max_priority_fee_per_gas: u128,
    /// Set only where the nonce is part of what is approved: a deployment, whose address it fixes,
    /// and a replacement. Other transactions get theirs when they are sent.
    pub nonce: Option<u64>,
}

impl UnsignedTx {
    /// The most that the transaction can cost in fees.
    pub fn highest_fee(&self) -> Wei {
        Wei(U256::from(self.gas_limit) * U256::from(self.max_fee_per_gas))
    }
}
