//! The sandbox's state at one block, as a source for the engine.

use std::sync::Arc;

use async_trait::async_trait;
use avalanche_ai_chain::Evm;
use avalanche_ai_types::{Bytes, Problem, Result, SANDBOX_CHAIN_ID, U256};
use futures::future::try_join_all;

use super::archive::{Archive, Block};
use crate::{
    engine::{Env, Key, Lazy, Source, Value},
    node::Node,
    rules::{BURN_ADDRESS, Rules},
};

/// The base fee, which never moves: 1 gwei.
pub(super) const BASE_FEE: u64 = 1_000_000_000;

pub(super) const BLOCK_GAS_LIMIT: u64 = 40_000_000;

pub(super) struct Snapshot {
    archive: Archive,
    pub(super) block: Block,
    /// Documents before this one make up the state.
    sequence: u64,
}

impl Snapshot {
    /// The state after one of the sandbox's own blocks.
    pub(super) async fn at(archive: &Archive, number: u64) -> Result<Self> {
        let (block, sequence) = archive.block(number).await?.ok_or_else(|| {
            let message = format!("the sandbox has no block {number}");
            Problem::failed("no-block", message, "It may just have been reset. Try again.")
        })?;
        Ok(Self { archive: archive.clone(), block, sequence })
    }

    /// An engine on this state, for a block with this number and time.
    pub(super) fn engine(self, number: u64, time: u64) -> Lazy {
        let env = Env {
            chain_id: SANDBOX_CHAIN_ID,
            number,
            time,
            coinbase: BURN_ADDRESS,
            base_fee: BASE_FEE,
            gas_limit: BLOCK_GAS_LIMIT,
            rules: Rules::of(SANDBOX_CHAIN_ID, time, None),
        };
        Lazy::new(Arc::new(self), env)
    }

    /// What the sandbox has never written.
    async fn inherit(&self, keys: &[Key]) -> Result<Vec<Value>> {
        let Some(origin) = self.archive.origin()? else {
            return keys.iter().map(blank).collect();
        };
        let values = Node(origin.clone()).read(keys).await.map_err(|problem| match &*problem.code {
            "state-pruned" => Problem::failed(
                "state-pruned",
                format!("{} has pruned the block that the sandbox was forked at", origin.network().name()),
                "Fork it again with `avalanche-ai sandbox reset --fork`, or use an archive node.",
            ),
            _ => problem,
        })?;
        self.archive.remember(keys.iter().zip(&values)).await?;
        Ok(values)
    }
}

fn blank(key: &Key) -> Result<Value> {
    match key {
        Key::Code(_) => Ok(Value::code(Bytes::new())),
        Key::Precompile { to, .. } => Err(Problem::failed(
            "no-precompile",
            format!("an empty sandbox does not have the precompile {to}"),
            "Fork a network that has it, with `avalanche-ai sandbox reset --fork NETWORK`.",
        )),
        _ => Ok(Value::Word(U256::ZERO)),
    }
}

#[async_trait]
impl Source for Snapshot {
    async fn read(&self, keys: &[Key]) -> Result<Vec<Value>> {
        let own =
            try_join_all(keys.iter().map(|key| self.archive.value(key, self.sequence))).await?;
        let unwritten = keys.iter().zip(&own).filter(|(_, value)| value.is_none());
        let unwritten: Vec<Key> = unwritten.map(|(key, _)| key.clone()).collect();
        let inherited =
            if unwritten.is_empty() { Vec::new() } else { self.inherit(&unwritten).await? };
        let mut inherited = inherited.into_iter();
        Ok(own.into_iter().filter_map(|value| value.or_else(|| inherited.next())).collect())
    }
}

impl Archive {
    /// The forked network at the forked block, or none for a sandbox that started empty.
    pub(super) fn origin(&self) -> Result<Option<&Evm>> {
        match (&self.head.fork, &self.origin) {
            (Some(fork), None) => Err(Problem::input(
                "unknown-network",
                format!(
                    "the sandbox is a fork of {} (chain id {}), which the settings no longer have",
                    fork.network, fork.chain_id
                ),
                "Restore that network, or start over with `avalanche-ai sandbox reset`.",
            )),
            (_, origin) => Ok(origin.as_ref()),
        }
    }
}
