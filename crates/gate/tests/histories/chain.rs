//! A chain of one account's transactions. It is the truth that the product is compared with, so it
//! shares no code with the product.

use std::{fmt, time::Duration};

use alloy_consensus::TxEnvelope;
use alloy_eips::Decodable2718;
use alloy_primitives::{Address, B256, Bytes, U256, hex, keccak256};
use fastrand::Rng;

pub(crate) const CHAIN_ID: u64 = 43_112;
pub(crate) const USUAL_FEE: u128 = 25_000_000_000;

/// A contract that takes coins, and reverts while the contracts are paused.
pub(crate) const SHOP: Address = Address::repeat_byte(0x55);
/// A token whose `transfer` returns false while the contracts are paused.
pub(crate) const TOKEN: Address = Address::repeat_byte(0x70);
pub(crate) const PAYEES: [(&str, Address); 4] = [
    ("ann", Address::repeat_byte(0xa1)),
    ("bob", Address::repeat_byte(0xb2)),
    ("cy", Address::repeat_byte(0xc3)),
    ("shop", SHOP),
];

const WHOLE: U256 = U256::from_limbs([10_u64.pow(18), 0, 0, 0]);
const TRANSFER: [u8; 4] = hex!("a9059cbb");
/// How long a transaction is in the pool before it can be mined.
const BLOCK_TIME: Duration = Duration::from_millis(30);

/// A whole number of coins or tokens for one payee.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Payment {
    pub to: Address,
    pub amount: u64,
    pub is_token: bool,
}

/// What a transaction does.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Call {
    pub to: Address,
    pub value: U256,
    pub data: Bytes,
}

#[derive(Clone, Default)]
pub(crate) struct Tx {
    pub hash: B256,
    pub nonce: u64,
    pub call: Call,
    pub gas_limit: u64,
    pub max_fee: u128,
    pub tip: u128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Succeeded,
    Reverted,
    /// The transaction succeeded, and the token returned false.
    Refused,
}

#[derive(Clone, Default)]
pub(crate) struct Block {
    pub time: Duration,
    /// The account's next nonce after this block.
    pub next_nonce: u64,
    pub base_fee: u128,
    pub is_paused: bool,
    /// Whether it has an export to the P-Chain, which uses a nonce and is not a transaction.
    pub has_atomic_export: bool,
    pub mined: Vec<(Tx, Effect)>,
}

/// A transaction that the network was given.
pub(crate) struct Pooled {
    pub tx: Tx,
    pub since: Duration,
    /// Whether the product's node has lost it. Another validator can still mine it.
    pub is_forgotten: bool,
}

pub(crate) struct Chain {
    pub blocks: Vec<Block>,
    pub pool: Vec<Pooled>,
    pub is_mining: bool,
    random: Rng,
}

impl Payment {
    pub(crate) fn call(self) -> Call {
        let units = U256::from(self.amount) * WHOLE;
        if !self.is_token {
            return Call { to: self.to, value: units, data: Bytes::new() };
        }
        let data = [&TRANSFER[..], &self.to.into_word()[..], &units.to_be_bytes::<32>()].concat();
        Call { to: TOKEN, value: U256::ZERO, data: data.into() }
    }
}

impl fmt::Display for Payment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = PAYEES.iter().find(|it| it.1 == self.to).map_or("a stranger", |it| it.0);
        write!(f, "{} {} to {name}", self.amount, if self.is_token { "TOK" } else { "AVAX" })
    }
}

impl Call {
    /// None for a call that moves nothing, as a cancellation's.
    pub(crate) fn payment(&self) -> Option<Payment> {
        let (to, units) = match self.data.strip_prefix(&TRANSFER) {
            Some(words) => (Address::from_slice(&words[12..32]), U256::from_be_slice(&words[32..])),
            None => (self.to, self.value),
        };
        let payment = Payment { to, amount: (units / WHOLE).to(), is_token: self.to == TOKEN };
        (!units.is_zero()).then_some(payment)
    }
}

impl Tx {
    pub(crate) fn decode(raw: &[u8]) -> Self {
        let envelope = TxEnvelope::decode_2718_exact(raw).unwrap();
        let tx = envelope.as_eip1559().unwrap().tx();
        assert_eq!(tx.chain_id, CHAIN_ID);
        Self {
            hash: keccak256(raw),
            nonce: tx.nonce,
            call: Call { to: tx.to.into_to().unwrap(), value: tx.value, data: tx.input.clone() },
            gas_limit: tx.gas_limit,
            max_fee: tx.max_fee_per_gas,
            tip: tx.max_priority_fee_per_gas,
        }
    }
}

impl Block {
    fn include(&mut self, tx: Tx) {
        let effect = match tx.call.to {
            SHOP if self.is_paused => Effect::Reverted,
            TOKEN if self.is_paused => Effect::Refused,
            _ => Effect::Succeeded,
        };
        self.next_nonce += 1;
        self.mined.push((tx, effect));
    }
}

impl Chain {
    pub(crate) fn new(random: Rng) -> Self {
        let genesis = Block { base_fee: USUAL_FEE, ..Block::default() };
        Self { blocks: vec![genesis], pool: Vec::new(), is_mining: true, random }
    }

    pub(crate) fn head(&self) -> &Block {
        self.blocks.last().unwrap()
    }

    /// Adds an empty block, for the caller to change.
    pub(crate) fn grow(&mut self, time: Duration) -> &mut Block {
        let Block { next_nonce, base_fee, is_paused, .. } = *self.head();
        self.blocks.push(Block { time, next_nonce, base_fee, is_paused, ..Block::default() });
        self.blocks.last_mut().unwrap()
    }

    /// Mines what has waited long enough. Of transactions that share a nonce, any one may win.
    pub(crate) fn mine(&mut self, now: Duration) {
        let mut room = 0;
        while self.is_mining {
            let Block { next_nonce, base_fee, .. } = *self.head();
            let is_due = |it: &&Pooled| {
                it.tx.nonce == next_nonce
                    && it.tx.max_fee >= base_fee
                    && it.since + BLOCK_TIME <= now
            };
            let due: Vec<_> = self.pool.iter().filter(is_due).collect();
            let Some(tx) = self.random.choice(due).map(|it| it.tx.clone()) else { return };
            if room == 0 {
                self.grow(now);
                room = self.random.u8(1..=3);
            }
            room -= 1;
            self.blocks.last_mut().unwrap().include(tx);
        }
    }

    /// Takes a transaction into the pool, or refuses it in a node's words.
    pub(crate) fn offer(&mut self, tx: Tx, now: Duration) -> Result<(), &'static str> {
        if tx.nonce < self.head().next_nonce {
            return Err("nonce too low");
        }
        for rival in self.pool.iter().filter(|it| it.tx.nonce == tx.nonce && !it.is_forgotten) {
            if rival.tx.hash == tx.hash {
                return Err("already known");
            } else if tx.max_fee * 10 < rival.tx.max_fee * 11 {
                return Err("replacement transaction underpriced");
            }
        }
        self.pool.retain(|it| it.tx.hash != tx.hash);
        self.pool.push(Pooled { tx, since: now, is_forgotten: false });
        Ok(())
    }

    /// The node restarts with an empty pool. Other validators still have some of what it had.
    pub(crate) fn forget_pool(&mut self) {
        self.pool.retain(|_| self.random.bool());
        self.pool.iter_mut().for_each(|it| it.is_forgotten = true);
    }

    /// Mines calls as another wallet with the same key sends them, ahead of all that is pooled.
    pub(crate) fn send_elsewhere(&mut self, calls: Vec<Call>, now: Duration) -> Vec<B256> {
        let block = self.grow(now);
        for call in calls {
            let (nonce, max_fee) = (block.next_nonce, block.base_fee);
            let hash = keccak256(nonce.to_be_bytes());
            block.include(Tx { hash, nonce, call, gas_limit: 100_000, max_fee, tip: 0 });
        }
        block.mined.iter().map(|(tx, _)| tx.hash).collect()
    }

    /// Every transaction, in the order of nonces.
    pub(crate) fn mined(&self) -> impl Iterator<Item = &(Tx, Effect)> {
        self.blocks.iter().flat_map(|block| &block.mined)
    }

    /// None if the transaction is not mined.
    pub(crate) fn effect(&self, hash: B256) -> Option<Effect> {
        self.mined().find(|(tx, _)| tx.hash == hash).map(|(_, effect)| *effect)
    }
}
