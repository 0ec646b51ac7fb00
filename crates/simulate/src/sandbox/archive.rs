//! The sandbox's blocks and state, as documents in the store.
//!
//! Each change to a key is a document of its own, tagged with the key and written just before its
//! block. So the value at a block is the newest such document that is older than the block's.

use std::{collections::HashMap, sync::Arc};

use alloy_primitives::{Log, hex};
use avalanche_ai_chain::Evm;
use avalanche_ai_store::{Batch, Document, Query, Store, Write};
use avalanche_ai_types::{Address, B256, Bytes, Result, U256, UnsignedTx, random_bytes, wire};
use serde::{Deserialize, Serialize};

use crate::engine::{Key, Value};

const HEAD: (&str, &str) = ("sandbox", "head");
const CHAIN: &str = "sandbox-chain";

/// How many documents are read or deleted at a time.
const PAGE: usize = 500;

/// The block of another network that a sandbox starts from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The network's name.
    pub network: String,
    /// Its chain id.
    pub chain_id: u64,
    /// Its last block that the sandbox shares.
    pub block: u64,
}

/// Which sandbox this is, and how far it has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// Changes at each reset.
    pub generation: String,
    /// What it is a fork of.
    pub fork: Option<Origin>,
    /// Its latest block.
    pub block: u64,
}

impl Head {
    pub(super) fn genesis(fork: Option<Origin>) -> Result<Self> {
        let block = fork.as_ref().map_or(0, |origin| origin.block.saturating_add(1));
        Ok(Self { generation: hex::encode(random_bytes::<8>()?), fork, block })
    }

    pub(super) async fn load(store: &dyn Store) -> Result<Option<Self>> {
        store.get(HEAD.0, HEAD.1).await?.as_ref().map(Document::read).transpose()
    }
}

/// A block holds one transaction, or none where coins were handed out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Block {
    pub(super) number: u64,
    pub(super) hash: B256,
    pub(super) parent: B256,
    pub(super) time: u64,
    pub(super) mined: Option<Mined>,
}

/// A transaction and its receipt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Mined {
    pub(super) hash: B256,
    pub(super) tx: UnsignedTx,
    pub(super) succeeded: bool,
    pub(super) gas_charged: u64,
    #[serde(with = "wire::text")]
    pub(super) gas_price: u128,
    pub(super) logs: Vec<Log>,
}

/// One generation's documents.
#[derive(Clone)]
pub(super) struct Archive {
    pub(super) store: Arc<dyn Store>,
    pub(super) head: Head,
    /// The forked network at the forked block, if the settings have it.
    pub(super) origin: Option<Evm>,
}

impl Archive {
    fn name(&self, name: impl std::fmt::Display) -> String {
        format!("{}/{name}", self.head.generation)
    }

    fn name_of(&self, key: &Key) -> String {
        self.name(match key {
            Key::Balance(address) => format!("balance/{address:x}"),
            Key::Nonce(address) => format!("nonce/{address:x}"),
            Key::Code(address) => format!("code/{address:x}"),
            Key::Slot(address, slot) => format!("slot/{address:x}/{slot:x}"),
            Key::BlockHash(number) => format!("block-hash/{number}"),
            Key::Precompile { to, .. } => format!("precompile/{to:x}"),
        })
    }

    async fn get(&self, name: impl std::fmt::Display) -> Result<Option<Document>> {
        self.store.get(CHAIN, &self.name(name)).await
    }

    /// A block of the sandbox's own, with the sequence that its changes come before.
    pub(super) async fn block(&self, number: u64) -> Result<Option<(Block, u64)>> {
        let Some(document) = self.get(format!("block/{number}")).await? else { return Ok(None) };
        Ok(Some((document.read()?, document.sequence)))
    }

    /// The block that has this hash, or that holds the transaction with this hash.
    pub(super) async fn find(&self, hash: B256) -> Result<Option<Block>> {
        let Some(number) = self.get(format!("hash/{hash}")).await? else { return Ok(None) };
        Ok(self.block(number.read()?).await?.map(|(block, _)| block))
    }

    /// The blocks from `first` to `last` that have logs, oldest first.
    pub(super) async fn blocks_with_logs(&self, first: u64, last: u64) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        let mut before = self.block(last).await?.map(|(_, sequence)| sequence + 1);
        while before.is_some() {
            let query = Query { before, limit: PAGE, ..Query::all(CHAIN).tag(self.name("logs")) };
            before = None;
            for document in self.store.list(query).await? {
                let block: Block = document.read()?;
                before = (block.number > first).then_some(document.sequence);
                if block.number < first {
                    break;
                }
                blocks.push(block);
            }
        }
        blocks.reverse();
        Ok(blocks)
    }

    /// What the sandbox last wrote to `key` before `sequence`, or else remembers of its origin.
    pub(super) async fn value(&self, key: &Key, sequence: u64) -> Result<Option<Value>> {
        let name = self.name_of(key);
        let query = Query { before: Some(sequence), limit: 1, ..Query::all(CHAIN).tag(&name) };
        let mut document = self.store.list(query).await?.pop();
        if document.is_none() && self.head.fork.is_some() {
            document = self.store.get(CHAIN, &format!("{name}@origin")).await?;
        }
        let Some(document) = document else { return Ok(None) };
        let bytes: Bytes = document.read()?;
        Ok(Some(match key {
            Key::Code(_) => Value::code(bytes),
            _ => Value::Word(U256::try_from_be_slice(&bytes).unwrap_or_default()),
        }))
    }

    /// Keeps what was read from the origin, whose node may soon prune that block's state.
    pub(super) async fn remember(&self, read: impl Iterator<Item = (&Key, &Value)>) -> Result<()> {
        let state = read.filter(|(key, _)| !matches!(key, Key::Precompile { .. }));
        let writes = state.map(|(key, value)| {
            Write::put(CHAIN, format!("{}@origin", self.name_of(key)), &value.bytes())
        });
        self.commit(writes.collect::<Result<_>>()?).await
    }

    /// Adds the next block, and makes this generation the current one. The caller holds the lock.
    pub(super) async fn append(
        &mut self,
        block: &Block,
        changes: &HashMap<Key, Value>,
    ) -> Result<()> {
        let number = block.number;
        let mut writes = Vec::new();
        let hash = (Key::BlockHash(number), Value::Word(block.hash.into()));
        for (key, value) in changes.iter().chain([(&hash.0, &hash.1)]) {
            let name = self.name_of(key);
            writes
                .push(Write::put(CHAIN, format!("{name}@{number}"), &value.bytes())?.tags([name]));
        }
        let has_logs = block.mined.as_ref().is_some_and(|mined| !mined.logs.is_empty());
        let tags = has_logs.then(|| self.name("logs"));
        writes.push(Write::put(CHAIN, self.name(format!("block/{number}")), block)?.tags(tags));
        for hash in block.mined.iter().map(|mined| mined.hash).chain([block.hash]) {
            writes.push(Write::put(CHAIN, self.name(format!("hash/{hash}")), &number)?);
        }
        if let Some(Mined { tx: UnsignedTx { from, nonce: Some(nonce), .. }, .. }) = block.mined {
            writes.push(Write::delete(CHAIN, self.name(queue_name(from, nonce))));
        }
        self.head.block = number;
        writes.push(Write::put(HEAD.0, HEAD.1, &self.head)?);
        self.commit(writes).await
    }

    /// Sets a transaction aside until its sender reaches its nonce.
    pub(super) async fn enqueue(&self, from: Address, nonce: u64, bytes: &Bytes) -> Result<()> {
        self.commit(vec![Write::put(CHAIN, self.name(queue_name(from, nonce)), bytes)?]).await
    }

    pub(super) async fn queued(&self, from: Address, nonce: u64) -> Result<Option<Bytes>> {
        self.get(queue_name(from, nonce)).await?.as_ref().map(Document::read).transpose()
    }

    /// Deletes what earlier generations left.
    pub(super) async fn sweep(&self) -> Result<()> {
        let (ours, mut before) = (self.name(""), None);
        loop {
            let page = self.store.list(Query { before, limit: PAGE, ..Query::all(CHAIN) }).await?;
            let Some(oldest) = page.last() else { return Ok(()) };
            before = Some(oldest.sequence);
            let stale = page.iter().filter(|document| !document.key.starts_with(&ours));
            self.commit(stale.map(|document| Write::delete(CHAIN, &document.key)).collect())
                .await?;
        }
    }

    async fn commit(&self, writes: Vec<Write>) -> Result<()> {
        if !writes.is_empty() {
            self.store.commit(Batch { records: Vec::new(), writes }).await?;
        }
        Ok(())
    }
}

fn queue_name(from: Address, nonce: u64) -> String {
    format!("queued/{from:x}/{nonce}")
}
