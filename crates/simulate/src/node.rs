//! A node as the source of a fork's state.

use alloy_primitives::U64;
use alloy_sol_types::{Revert, SolError};
use async_trait::async_trait;
use avalanche_ai_chain::{AccessListItem, Block, CallRequest, ChainError, Evm, Method};
use avalanche_ai_types::{Address, Bytes, Result, Timestamp, U256};
use futures::future::{join, join_all, try_join_all};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Call,
    engine::{Answer, Env, Key, Source, Value},
    rules::{Marks, Rules},
};

/// The gas for asking a node what a call reads. Nodes want the sender to be able to afford it.
const FORESIGHT_GAS: u64 = 2_000_000;

/// The most reads that are made on a node's word that they will be needed.
const MAX_FORESEEN: usize = 4000;

/// What a stateful precompile is taken to cost where the node will not estimate it.
const PRECOMPILE_GAS: u64 = 200_000;

impl Env {
    /// The block after the one that `evm` is pinned to: at least one second later, and after the
    /// latest block no earlier than now.
    pub(crate) async fn after(evm: &Evm) -> Result<Self> {
        let (head, header) = tokio::try_join!(evm.head(), evm.header())?;
        let mut env = Self::of(evm.network().chain_id(), &header);
        env.number += 1;
        // An idle Avalanche chain makes no blocks, so its last one can be hours old.
        // Blocks can share a second, but a pool or a market skips its costliest updates within
        // one, and a gas limit measured without them fails a moment later.
        let now = if header.number == head.number { Timestamp::now().seconds() } else { 0 };
        env.time = env.time.saturating_add(1).max(now);
        Ok(env)
    }

    /// The block with this header.
    pub(crate) fn of<T>(chain_id: u64, block: &Block<T>) -> Self {
        let c_chain = block.ext_data_hash.is_some() || block.settled_height.is_some();
        let marks = (c_chain || block.block_gas_cost.is_some()).then_some(Marks {
            c_chain,
            granite: block.timestamp_milliseconds.is_some(),
            helicon: block.settled_height.is_some(),
        });
        Self {
            chain_id,
            number: block.number,
            time: block.timestamp,
            coinbase: block.miner,
            base_fee: block.base_fee_per_gas.map_or(0, |fee| fee.try_into().unwrap_or(u64::MAX)),
            gas_limit: block.gas_limit,
            rules: Rules::of(chain_id, block.timestamp, marks),
        }
    }
}

/// The state at the block that the view is pinned to.
pub(crate) struct Node(pub(crate) Evm);

impl Node {
    async fn value(&self, key: &Key) -> Result<Value> {
        let evm = &self.0;
        Ok(match key {
            Key::Balance(account) => Value::Word(evm.balance(*account).await?),
            Key::Nonce(account) => Value::Word(U256::from(evm.nonce(*account).await?)),
            Key::Code(account) => Value::code(evm.code(*account).await?),
            Key::Slot(account, slot) => Value::Word(evm.storage(*account, *slot).await?),
            Key::BlockHash(number) => Value::Word(evm.at(*number).header().await?.hash.into()),
            Key::Precompile { from, to, input } => {
                Value::Answer(self.ask(*from, *to, input).await?)
            }
        })
    }

    async fn ask(&self, from: Address, precompile: Address, input: &Bytes) -> Result<Answer> {
        let call = CallRequest { from: Some(from), ..CallRequest::new(precompile, input.clone()) };
        match join(self.0.call_raw(&call), self.0.estimate_gas(&call)).await {
            (Ok(output), estimate) => {
                let calldata: u64 = input.iter().map(|&byte| if byte == 0 { 4 } else { 16 }).sum();
                let gas =
                    estimate.map_or(PRECOMPILE_GAS, |all| all.saturating_sub(21_000 + calldata));
                Ok(Answer { reverted: false, output, gas })
            }
            (Err(ChainError::Reverted { data, .. }), _) => Ok(Answer::revert(data)),
            // Precompiles fail with plain errors, such as "cannot modify allow list".
            (Err(ChainError::Rejected { message, .. }), _) => {
                Ok(Answer::revert(Revert::from(message).abi_encode().into()))
            }
            (Err(error), _) => Err(error.into()),
        }
    }

    async fn access_list(&self, call: &Call) -> Option<Vec<AccessListItem>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply {
            access_list: Vec<AccessListItem>,
        }
        let Call { from, to, value, data } = call.clone();
        let request = CallRequest { from: Some(from), to, value, data, gas: Some(FORESIGHT_GAS) };
        let params = json!([request.to_json(), U64::from(self.0.pinned_block()?)]);
        Some(self.0.request::<Reply>(Method::CreateAccessList, params).await.ok()?.access_list)
    }
}

#[async_trait]
impl Source for Node {
    async fn read(&self, keys: &[Key]) -> Result<Vec<Value>> {
        try_join_all(keys.iter().map(|key| self.value(key))).await
    }

    async fn moved_on(&self, env: &Env) -> Result<Option<Env>> {
        if self.0.pinned_block() < Some(env.number) {
            return Ok(None);
        }
        Env::after(&self.0).await.map(Some)
    }

    async fn foresee(&self, calls: &[Call]) -> Vec<Key> {
        let lists = join_all(calls.iter().map(|call| self.access_list(call))).await;
        let keys = lists.into_iter().flatten().flatten().flat_map(
            |AccessListItem { address, storage_keys }| {
                let slots =
                    storage_keys.into_iter().map(move |slot| Key::Slot(address, slot.into()));
                slots.chain(Key::account(address))
            },
        );
        keys.take(MAX_FORESEEN).collect()
    }
}
