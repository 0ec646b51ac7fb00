//! Blocks, transactions, receipts and logs, as a node spells them.

use alloy_primitives::{U64, U128};
use avalanche_ai_types::Address;
use serde_json::{Value, json};

use super::{
    archive::Block,
    snapshot::{BASE_FEE, BLOCK_GAS_LIMIT},
};
use crate::rules::BURN_ADDRESS;

impl Block {
    pub(super) fn to_json(&self, full: bool) -> Value {
        let hash = || self.mined.as_ref().map(|mined| json!(mined.hash));
        let transaction = if full { self.transaction() } else { hash() };
        json!({
            "number": U64::from(self.number),
            "hash": self.hash,
            "parentHash": self.parent,
            "timestamp": U64::from(self.time),
            "miner": BURN_ADDRESS,
            "difficulty": U64::ONE,
            "gasLimit": U64::from(BLOCK_GAS_LIMIT),
            "gasUsed": U64::from(self.mined.as_ref().map_or(0, |mined| mined.gas_charged)),
            "baseFeePerGas": U64::from(BASE_FEE),
            "transactions": Vec::from_iter(transaction),
        })
    }

    pub(super) fn transaction(&self) -> Option<Value> {
        let mined = self.mined.as_ref()?;
        let tx = &mined.tx;
        Some(json!({
            "hash": mined.hash,
            "type": "0x2",
            "chainId": U64::from(tx.chain_id),
            "from": tx.from,
            "to": tx.to,
            "nonce": tx.nonce.map(U64::from),
            "value": tx.value.0,
            "input": tx.data,
            "gas": U64::from(tx.gas_limit),
            "gasPrice": U128::from(mined.gas_price),
            "maxFeePerGas": U128::from(tx.max_fee_per_gas),
            "maxPriorityFeePerGas": U128::from(tx.max_priority_fee_per_gas),
            "blockHash": self.hash,
            "blockNumber": U64::from(self.number),
            "transactionIndex": U64::ZERO,
        }))
    }

    pub(super) fn receipt(&self) -> Option<Value> {
        let mined = self.mined.as_ref()?;
        let tx = &mined.tx;
        let created: Option<Address> =
            tx.nonce.filter(|_| tx.to.is_none()).map(|n| tx.from.create(n));
        Some(json!({
            "transactionHash": mined.hash,
            "transactionIndex": U64::ZERO,
            "blockHash": self.hash,
            "blockNumber": U64::from(self.number),
            "from": tx.from,
            "to": tx.to,
            "status": U64::from(mined.succeeded),
            "gasUsed": U64::from(mined.gas_charged),
            "effectiveGasPrice": U128::from(mined.gas_price),
            "contractAddress": created,
            "logs": self.logs(|_| true),
        }))
    }

    pub(super) fn logs(&self, wanted: impl Fn(&alloy_primitives::Log) -> bool) -> Vec<Value> {
        let Some(mined) = &self.mined else { return Vec::new() };
        let logs = mined.logs.iter().enumerate().filter(|(_, log)| wanted(log));
        let spell = |(index, log): (usize, &alloy_primitives::Log)| {
            json!({
                "address": log.address,
                "topics": log.topics(),
                "data": log.data.data,
                "blockHash": self.hash,
                "blockNumber": U64::from(self.number),
                "transactionHash": mined.hash,
                "transactionIndex": U64::ZERO,
                "logIndex": U64::from(index),
            })
        };
        logs.map(spell).collect()
    }
}
