//! What callers ask.

use alloy_primitives::U64;
use avalanche_ai_types::{Address, B256, Bytes, U256};
use serde_json::{Value, json};

/// A message to run without sending it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallRequest {
    /// The sender. Nodes default to the zero address.
    pub from: Option<Address>,
    /// The recipient, or none for a deployment.
    pub to: Option<Address>,
    /// The wei sent along.
    pub value: U256,
    /// Calldata or init code.
    pub data: Bytes,
    /// A gas limit. Nodes default to their own cap.
    pub gas: Option<u64>,
}

impl CallRequest {
    /// A call of `to` with `data`.
    pub fn new(to: Address, data: impl Into<Bytes>) -> Self {
        Self { to: Some(to), data: data.into(), ..Self::default() }
    }

    /// The JSON-RPC form. It has no fee fields, which some nodes let distort an estimate.
    pub fn to_json(&self) -> Value {
        without_nulls(json!({
            "from": self.from,
            "to": self.to,
            "value": (!self.value.is_zero()).then_some(self.value),
            "data": self.data,
            "gas": self.gas.map(U64::from),
        }))
    }
}

/// Which logs to get.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogFilter {
    /// The contracts. Empty means any.
    pub addresses: Vec<Address>,
    /// For each topic position, the values that match. Empty means any.
    pub topics: Vec<Vec<B256>>,
}

impl LogFilter {
    pub(super) fn to_json(&self, from: u64, to: u64) -> Value {
        let topics: Vec<_> =
            self.topics.iter().map(|any| (!any.is_empty()).then_some(any)).collect();
        without_nulls(json!({
            "fromBlock": U64::from(from),
            "toBlock": U64::from(to),
            "address": (!self.addresses.is_empty()).then_some(&self.addresses),
            "topics": topics,
        }))
    }
}

fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(members) = &mut object {
        members.retain(|_, value| !value.is_null());
    }
    object
}
