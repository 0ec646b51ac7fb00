//! What nodes answer. Unknown fields are ignored, and only those that every node sends are needed.

use alloy_primitives::U64;
use avalanche_ai_types::{Address, B256, Bytes, Timestamp, U256, Wei};
use serde::{Deserialize, Deserializer, de::Error};

/// A block, with its transactions as hashes or, as `Block<Transaction>`, in full.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Block<T = B256> {
    /// Its height.
    #[serde(deserialize_with = "quantity")]
    pub number: u64,
    /// Its hash, as the node gives it. Avalanche's header layout is not Ethereum's.
    pub hash: B256,
    /// The hash of the block before.
    #[serde(default)]
    pub parent_hash: B256,
    /// Seconds since 1970. Several blocks can share one.
    #[serde(deserialize_with = "quantity")]
    pub timestamp: u64,
    /// Milliseconds since 1970, from the Granite upgrade on.
    #[serde(default, deserialize_with = "optional")]
    pub timestamp_milliseconds: Option<u64>,
    /// Who gets the fees.
    #[serde(default)]
    pub miner: Address,
    /// The most gas that it could use.
    #[serde(default, deserialize_with = "quantity")]
    pub gas_limit: u64,
    /// The gas that it used. After Helicon, the sum of its transactions' limits.
    #[serde(default, deserialize_with = "quantity")]
    pub gas_used: u64,
    /// The base fee in wei. After Helicon, an upper bound.
    #[serde(default, deserialize_with = "optional")]
    pub base_fee_per_gas: Option<u128>,
    /// What Avalanche's EVM gives as PREVRANDAO.
    #[serde(default)]
    pub difficulty: U256,
    /// What Ethereum's EVM gives as PREVRANDAO.
    pub mix_hash: Option<B256>,
    /// Avalanche's surcharge on fast blocks. Only Avalanche nodes send it.
    pub block_gas_cost: Option<U256>,
    /// The hash of its imports and exports. Only the C-Chain has it.
    pub ext_data_hash: Option<B256>,
    /// The last block that it settles. Only the C-Chain after Helicon has it.
    #[serde(default, deserialize_with = "optional")]
    pub settled_height: Option<u64>,
    /// Its transactions, in order.
    #[serde(default = "Vec::new")]
    pub transactions: Vec<T>,
}

impl<T> Block<T> {
    /// When it was made, as exactly as the node says.
    pub fn time(&self) -> Timestamp {
        let millis = self.timestamp_milliseconds.and_then(|it| i64::try_from(it).ok());
        millis.map_or_else(|| Timestamp::from_seconds(self.timestamp), Timestamp::from_millis)
    }
}

/// A transaction, mined or pending.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Transaction {
    /// Its hash.
    pub hash: B256,
    /// The sender.
    pub from: Address,
    /// The recipient, or none for a deployment.
    pub to: Option<Address>,
    /// The sender's nonce.
    #[serde(deserialize_with = "quantity")]
    pub nonce: u64,
    /// The wei sent along.
    pub value: U256,
    /// Calldata or init code.
    pub input: Bytes,
    /// The gas limit.
    #[serde(deserialize_with = "quantity")]
    pub gas: u64,
    /// The EIP-2718 type.
    #[serde(default, rename = "type", deserialize_with = "optional")]
    pub kind: Option<u8>,
    /// The chain that it was signed for.
    #[serde(default, deserialize_with = "optional")]
    pub chain_id: Option<u64>,
    /// The price of a type 0 or 1 transaction. For type 2, nodes differ in what they put here.
    #[serde(default, deserialize_with = "optional")]
    pub gas_price: Option<u128>,
    /// The fee ceiling of a type 2 transaction.
    #[serde(default, deserialize_with = "optional")]
    pub max_fee_per_gas: Option<u128>,
    /// The tip of a type 2 transaction.
    #[serde(default, deserialize_with = "optional")]
    pub max_priority_fee_per_gas: Option<u128>,
    /// Its access list, which also carries signed Warp messages.
    #[serde(default, deserialize_with = "list")]
    pub access_list: Vec<AccessListItem>,
    /// Its block, or none while it is pending.
    #[serde(default, deserialize_with = "optional")]
    pub block_number: Option<u64>,
    /// Its place in that block.
    #[serde(default, deserialize_with = "optional")]
    pub transaction_index: Option<u64>,
}

/// One account of an access list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AccessListItem {
    /// The account.
    pub address: Address,
    /// Its slots.
    #[serde(default, deserialize_with = "list")]
    pub storage_keys: Vec<B256>,
}

/// What became of a mined transaction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// The transaction.
    pub transaction_hash: B256,
    /// Its place in its block.
    #[serde(default, deserialize_with = "quantity")]
    pub transaction_index: u64,
    /// Its block.
    #[serde(deserialize_with = "quantity")]
    pub block_number: u64,
    /// That block's hash.
    #[serde(default)]
    pub block_hash: B256,
    /// The sender.
    #[serde(default)]
    pub from: Address,
    /// The recipient, or none for a deployment.
    pub to: Option<Address>,
    /// Whether it ran to its end. If not, it changed nothing and still paid its fee.
    #[serde(rename = "status", deserialize_with = "status")]
    pub succeeded: bool,
    /// The gas that was charged.
    #[serde(deserialize_with = "quantity")]
    pub gas_used: u64,
    /// The wei paid for each unit of gas.
    #[serde(default, deserialize_with = "optional")]
    pub effective_gas_price: Option<u128>,
    /// The contract that it deployed.
    pub contract_address: Option<Address>,
    /// Its events, in order.
    #[serde(default, deserialize_with = "list")]
    pub logs: Vec<Log>,
}

impl Receipt {
    /// The fee that was paid, if the node gives the price.
    pub fn fee(&self) -> Option<Wei> {
        self.effective_gas_price.map(|price| Wei(U256::from(price) * U256::from(self.gas_used)))
    }
}

/// An event in a mined transaction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Log {
    /// The contract that emitted it.
    pub address: Address,
    /// Its signature's hash, then its indexed values.
    #[serde(default, deserialize_with = "list")]
    pub topics: Vec<B256>,
    /// Its other values.
    #[serde(default)]
    pub data: Bytes,
    /// Its block.
    #[serde(deserialize_with = "quantity")]
    pub block_number: u64,
    /// Its transaction.
    pub transaction_hash: B256,
    /// Its place among the block's logs.
    #[serde(deserialize_with = "quantity")]
    pub log_index: u64,
}

/// Reads hex text, decimal text or a JSON number, all of which Avalanche nodes send.
fn quantity<'de, D: Deserializer<'de>, T: TryFrom<U256>>(from: D) -> Result<T, D::Error> {
    narrow(U256::deserialize(from)?)
}

fn optional<'de, D: Deserializer<'de>, T: TryFrom<U256>>(from: D) -> Result<Option<T>, D::Error> {
    Option::<U256>::deserialize(from)?.map(narrow).transpose()
}

fn narrow<T: TryFrom<U256>, E: Error>(number: U256) -> Result<T, E> {
    T::try_from(number).map_err(|_| E::custom(format_args!("{number} is out of range")))
}

/// Go writes an empty list as `null`.
fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

fn status<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    U64::deserialize(from).map(|status| status == U64::ONE)
}
