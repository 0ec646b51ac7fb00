//! The chain as JSON-RPC, from a node that lags, prunes, loses replies or is down.

use std::time::Duration;

use alloy_primitives::{Address, B256, Bytes, U64, U128, U256, address, hex, keccak256};
use avalanche_ai_chain::RpcError;
use fastrand::Rng;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    chain::{Block, CHAIN_ID, Chain, Effect, SHOP, TOKEN, Tx},
    world::{ACCOUNT, EPOCH},
};

pub(crate) const SEND: &str = "eth_sendRawTransaction";

/// The contracts are paused while this address has a balance.
const SWITCH: Address = address!("0000000000000000000000000000000000005117");
/// Reverts if [`SWITCH`] has a balance, and otherwise stops.
const SHOP_CODE: &[u8] = &hex!("615117 31 15 600b 57 5f5ffd 5b00");
/// A token with 18 decimals, which keeps a holder's balance in the slot of that address.
const TOKEN_CODE: &[u8] = &hex!(
    "5f35 60e0 1c"                                   // The selector.
    "80 6370a08231 14 6025 57"                       // To `balanceOf`,
    "80 63313ce567 14 602d 57"                       // to `decimals`,
    "63a9059cbb 14 603a 57 5f5ffd"                   // to `transfer`, or revert.
    "5b 600435 54 6033 56"                           // 25: `balanceOf`.
    "5b 6012 6033 56"                                // 2d: `decimals`.
    "5b 5f52 60205ff3"                               // 33: Return one word.
    "5b 5f 615117 31 6033 57"                        // 3a: `transfer` is false while paused.
    "602435 80 3354 03 3355 80 600435 54 01 600435 55" // Move the amount.
    "5f52 600435 33"                                 // Emit `Transfer`, and return true.
    "7fddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef 60205fa3 6001 6033 56"
);
/// What the account holds of the coin and of the token, whatever it has paid.
const PLENTY: u128 = 10_u128.pow(24);
const TIMED_OUT: &str = "upstream timed out";

type Reply = Result<Value, RpcError>;

/// What is wrong with the node. The default is a healthy one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    /// How far behind one of the two nodes behind a load balancer is.
    pub lag: Duration,
    /// For how many blocks before the last it has state, if not for all.
    pub kept_states: Option<usize>,
    /// For how many blocks before the last it finds transactions by hash, if not for all.
    pub kept_index: Option<usize>,
    pub loses_replies: bool,
    pub is_down: bool,
}

/// The chain as one node sees it.
struct View<'a> {
    node: Node,
    blocks: &'a [Block],
    pool: Vec<&'a Tx>,
}

impl Node {
    /// Requests that travel together get the same `luck`, and so reach the same node.
    pub(crate) fn answer(
        self,
        chain: &mut Chain,
        now: Duration,
        mut luck: Rng,
        (method, params): (&str, &Value),
    ) -> Reply {
        let is_lost = self.loses_replies && luck.u8(..if method == SEND { 2 } else { 30 }) == 0;
        if self.is_down || (is_lost && (method != SEND || luck.bool())) {
            return Err(RpcError::new(TIMED_OUT));
        }
        if method == SEND {
            let tx = Tx::decode(&param::<Bytes>(params, 0));
            let (hash, offered) = (tx.hash, chain.offer(tx, now));
            // A gateway that tried twice gives the node's answer to the second try.
            let lost = luck.choice([TIMED_OUT, "nonce too low"]).filter(|_| is_lost);
            return lost.map_or(offered, Err).map(|()| json!(hash)).map_err(RpcError::new);
        }
        let time = if luck.bool() { now.saturating_sub(self.lag) } else { now };
        let blocks = &chain.blocks[..chain.blocks.partition_point(|it| it.time <= time)];
        let next_nonce = blocks.last().unwrap().next_nonce;
        let pool = chain.pool.iter().filter(|it| it.since <= time && !it.is_forgotten);
        let pool = pool.map(|it| &it.tx).filter(|tx| tx.nonce >= next_nonce).collect();
        View { node: self, blocks, pool }.answer(method, params)
    }
}

fn param<T: DeserializeOwned>(params: &Value, index: usize) -> T {
    T::deserialize(&params[index]).unwrap()
}

impl View<'_> {
    fn answer(&self, method: &str, params: &Value) -> Reply {
        let address = || param::<Address>(params, 0);
        Ok(match method {
            "eth_chainId" => json!(U64::from(CHAIN_ID)),
            "eth_blockNumber" => json!(U64::from(self.height())),
            "eth_baseFee" => json!(U128::from(self.blocks[self.height()].base_fee)),
            "eth_maxPriorityFeePerGas" => json!(U64::ONE),
            "eth_getBlockByNumber" => self.block(self.number(&params[0])?, params[1] == true),
            "eth_getTransactionCount" if params[1] == "pending" => {
                let is_free = |nonce: &u64| self.pool.iter().all(|tx| tx.nonce != *nonce);
                json!((self.blocks[self.height()].next_nonce..).find(is_free).map(U64::from))
            }
            "eth_getTransactionCount" => {
                let count = self.state(&params[1])?.next_nonce;
                json!(U64::from(if address() == ACCOUNT { count } else { 0 }))
            }
            "eth_getBalance" => match (address(), self.state(&params[1])?.is_paused) {
                (ACCOUNT, _) | (SWITCH, true) => json!(U128::from(PLENTY)),
                _ => json!(U64::ZERO),
            },
            "eth_getCode" => self.state(&params[1]).map(|_| match address() {
                SHOP => json!(Bytes::from(SHOP_CODE)),
                TOKEN => json!(Bytes::from(TOKEN_CODE)),
                _ => json!("0x"),
            })?,
            "eth_getStorageAt" => {
                self.state(&params[2])?;
                let is_own = param::<B256>(params, 1) == ACCOUNT.into_word();
                json!(B256::from(U256::from(if is_own { PLENTY } else { 0 })))
            }
            "eth_call" => match (self.state(&params[1])?, params[0]["data"].as_str()) {
                (_, Some("0x313ce567")) => json!(B256::with_last_byte(18)),
                _ => return Err(RpcError::reverted(&Bytes::new())),
            },
            "eth_getTransactionByHash" => match self.find(param(params, 0)) {
                Some((number, place)) => self.transaction(number, place),
                None => {
                    let pooled = self.pool.iter().find(|tx| tx.hash == param::<B256>(params, 0));
                    pooled.map(|tx| transaction(tx)).into()
                }
            },
            "eth_getTransactionReceipt" => self
                .find(param(params, 0))
                .map(|(number, place)| self.receipt(number, place))
                .into(),
            _ => return Err(RpcError::no_method(method)),
        })
    }

    fn height(&self) -> usize {
        self.blocks.len() - 1
    }

    fn number(&self, block: &Value) -> Result<usize, RpcError> {
        let number = block.as_str().unwrap().parse().map_or(self.height(), |it: U64| it.to());
        (number <= self.height()).then_some(number).ok_or_else(|| RpcError::new("header not found"))
    }

    fn oldest(&self, kept: Option<usize>) -> usize {
        kept.map_or(0, |kept| self.height().saturating_sub(kept))
    }

    fn state(&self, block: &Value) -> Result<&Block, RpcError> {
        match self.number(block)? {
            old if old < self.oldest(self.node.kept_states) => {
                Err(RpcError::new("missing trie node"))
            }
            number => Ok(&self.blocks[number]),
        }
    }

    /// A transaction's block, and its place in it.
    fn find(&self, hash: B256) -> Option<(usize, usize)> {
        (self.oldest(self.node.kept_index)..=self.height()).find_map(|number| {
            Some((number, self.blocks[number].mined.iter().position(|(tx, _)| tx.hash == hash)?))
        })
    }

    fn block(&self, number: usize, is_full: bool) -> Value {
        let block = &self.blocks[number];
        let transactions = block.mined.iter().enumerate().map(|(place, (tx, _))| match is_full {
            true => self.transaction(number, place),
            false => json!(tx.hash),
        });
        // With no atomic transactions, the C-Chain gives the hash of an empty RLP string.
        let atomic = if block.has_atomic_export { [1] } else { [0x80] };
        json!({
            "number": U64::from(number),
            "hash": B256::from(U256::from(number)),
            "timestamp": U64::from((EPOCH + block.time).as_secs()),
            "gasLimit": U64::from(15_000_000),
            "baseFeePerGas": U128::from(block.base_fee),
            "extDataHash": keccak256(atomic),
            "transactions": transactions.collect::<Value>(),
        })
    }

    fn transaction(&self, number: usize, place: usize) -> Value {
        let mut json = transaction(&self.blocks[number].mined[place].0);
        json["blockNumber"] = json!(U64::from(number));
        json["transactionIndex"] = json!(U64::from(place));
        json
    }

    fn receipt(&self, number: usize, place: usize) -> Value {
        let block = &self.blocks[number];
        let (tx, effect) = &block.mined[place];
        let paid = tx.call.payment().filter(|it| it.is_token && *effect == Effect::Succeeded);
        let log = paid.map(|payment| {
            let event = keccak256("Transfer(address,address,uint256)");
            json!({
                "address": TOKEN,
                "topics": [event, ACCOUNT.into_word(), payment.to.into_word()],
                "data": tx.call.data.slice(36..),
                "blockNumber": U64::from(number),
                "transactionHash": tx.hash,
                "logIndex": U64::from(place),
            })
        });
        json!({
            "transactionHash": tx.hash,
            "transactionIndex": U64::from(place),
            "blockNumber": U64::from(number),
            "from": ACCOUNT,
            "to": tx.call.to,
            "status": U64::from(*effect != Effect::Reverted),
            "gasUsed": U64::from(if [SHOP, TOKEN].contains(&tx.call.to) { 24_000 } else { 21_000 }),
            "effectiveGasPrice": U128::from(block.base_fee),
            "logs": Vec::from_iter(log),
        })
    }
}

fn transaction(tx: &Tx) -> Value {
    json!({
        "hash": tx.hash,
        "from": ACCOUNT,
        "to": tx.call.to,
        "nonce": U64::from(tx.nonce),
        "value": tx.call.value,
        "input": tx.call.data,
        "gas": U64::from(tx.gas_limit),
        "maxFeePerGas": U128::from(tx.max_fee),
        "maxPriorityFeePerGas": U128::from(tx.tip),
    })
}
