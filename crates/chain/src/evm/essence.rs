//! The part of a reply on which all honest nodes agree, whatever software they run.
//!
//! Stored evidence holds digests of these forms, so they never change. Each is made of arrays,
//! lower-case hex strings, booleans and nulls, so its compact JSON is also its RFC 8785 form.

use alloy_primitives::{U64, U128};
use avalanche_ai_types::{B256, Bytes, Digest, U256};
use serde::{Serialize, de::DeserializeOwned};

use super::{Block, Log, Receipt, Transaction};
use crate::ChainError;

pub(super) trait Essence: DeserializeOwned {
    fn essence(&self) -> impl Serialize;

    /// Whether asking again later must give the same answer.
    fn is_final(&self) -> bool {
        true
    }
}

/// The digest of an outcome, if it is one that another node must repeat.
pub(super) fn digest<T: Essence>(outcome: Result<&T, &ChainError>) -> Option<Digest> {
    let json = match outcome {
        Ok(reply) if reply.is_final() => serde_json::to_vec(&reply.essence()),
        // Each node has its own gas cap, and some gateways drop the data of a revert.
        Err(ChainError::Reverted { message, .. }) if !ran_out_of_gas(message) => {
            serde_json::to_vec("reverted")
        }
        _ => return None,
    };
    json.ok().map(|json| Digest::of(&[&json]))
}

fn ran_out_of_gas(message: &str) -> bool {
    let message = message.to_lowercase().replace(' ', "");
    message.contains("outofgas") && !message.contains("revert")
}

macro_rules! is_its_own_essence {
    ($($type:ty),+) => {$(
        impl Essence for $type {
            fn essence(&self) -> impl Serialize {
                self
            }
        }
    )+};
}

is_its_own_essence!(U64, U256, B256, Bytes);

impl<T: Essence> Essence for Option<T> {
    fn essence(&self) -> impl Serialize {
        self.as_ref().map(T::essence)
    }

    fn is_final(&self) -> bool {
        self.as_ref().is_some_and(T::is_final)
    }
}

impl<T: Essence> Essence for Vec<T> {
    fn essence(&self) -> impl Serialize {
        self.iter().map(T::essence).collect::<Vec<_>>()
    }
}

impl<T: Essence> Essence for Block<T> {
    fn essence(&self) -> impl Serialize {
        (
            U64::from(self.number),
            self.hash,
            self.parent_hash,
            U64::from(self.timestamp),
            self.miner,
            U64::from(self.gas_limit),
            U64::from(self.gas_used),
            self.base_fee_per_gas.map(U128::from),
            self.transactions.essence(),
        )
    }
}

impl Essence for Transaction {
    fn essence(&self) -> impl Serialize {
        (
            self.hash,
            self.block_number.map(U64::from),
            self.from,
            self.to,
            U64::from(self.nonce),
            self.value,
            U64::from(self.gas),
            &self.input,
        )
    }

    fn is_final(&self) -> bool {
        self.block_number.is_some()
    }
}

impl Essence for Receipt {
    fn essence(&self) -> impl Serialize {
        (
            self.transaction_hash,
            U64::from(self.block_number),
            self.succeeded,
            U64::from(self.gas_used),
            self.effective_gas_price.map(U128::from),
            self.contract_address,
            self.logs.essence(),
        )
    }
}

impl Essence for Log {
    fn essence(&self) -> impl Serialize {
        let place = (U64::from(self.block_number), U64::from(self.log_index));
        (self.transaction_hash, place.0, place.1, self.address, &self.topics, &self.data)
    }
}
