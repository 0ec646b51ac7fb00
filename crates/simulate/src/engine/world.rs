//! One attempt at running transactions on the state that is known so far.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, HashMap},
    convert::Infallible,
};

use avalanche_ai_types::{Address, B256, Problem, Result, U256};
use revm::{
    DatabaseRef,
    state::{AccountInfo, Bytecode, EvmState},
};

use super::{
    Answer, Env, Execution, Key, Tx, Value, execute::execute, lazy::MAX_READS, state::Changes,
};

/// The most gas that code may burn in one simulation, in all its attempts, trials and measurements.
pub const MAX_WORK: u64 = 3_000_000_000;

/// The guess for a balance that is not known yet: enough that no transfer stops short for it.
const AMPLE: U256 = U256::from_limbs([0, 0, 1, 0]);

/// State that never waits: it guesses what it lacks, and notes it as missing.
pub(crate) struct World<'a> {
    pub(crate) env: Env,
    /// The block of the oldest known value, unless all are from the block before `env`.
    pub(crate) oldest_block: Option<u64>,
    known: &'a HashMap<Key, Value>,
    changes: Changes,
    missing: RefCell<BTreeSet<Key>>,
    work: Cell<u64>,
}

impl<'a> World<'a> {
    pub(super) fn new(
        env: Env,
        oldest_block: Option<u64>,
        known: &'a HashMap<Key, Value>,
        changes: Changes,
        work: u64,
    ) -> Self {
        Self {
            env,
            oldest_block,
            known,
            changes,
            missing: RefCell::default(),
            work: Cell::new(work),
        }
    }

    /// What it changed, what it guessed, and the work done so far.
    pub(super) fn finish(self) -> (Changes, BTreeSet<Key>, u64) {
        (self.changes, self.missing.into_inner(), self.work.get())
    }

    /// Whether this attempt has guessed, and so will be made again.
    pub(crate) fn is_guessing(&self) -> bool {
        !self.missing.borrow().is_empty()
    }

    fn get(&self, key: Key) -> Option<&Value> {
        if let Some(changed) = self.changes.values.get(&key) {
            return Some(changed);
        }
        if matches!(key, Key::Slot(address, _) if self.changes.wiped.contains(&address)) {
            return Some(&Value::Word(U256::ZERO));
        }
        let value = self.known.get(&key);
        let mut missing = self.missing.borrow_mut();
        if value.is_none() && missing.len() <= MAX_READS {
            missing.insert(key);
        }
        value
    }

    fn word(&self, key: Key) -> U256 {
        self.get(key).map_or(U256::ZERO, Value::word)
    }

    pub(crate) fn balance(&self, address: Address) -> U256 {
        self.get(Key::Balance(address)).map_or(AMPLE, Value::word)
    }

    pub(crate) fn nonce(&self, address: Address) -> u64 {
        self.word(Key::Nonce(address)).saturating_to()
    }

    pub(crate) fn has_code(&self, address: Address) -> bool {
        matches!(self.get(Key::Code(address)), Some(Value::Code(_, code)) if !code.is_empty())
    }

    pub(super) fn answer(&self, call: Key) -> Answer {
        match self.get(call) {
            Some(Value::Answer(answer)) => answer.clone(),
            _ => Answer::default(),
        }
    }

    pub(crate) fn set(&mut self, key: Key, value: Value) {
        self.changes.values.insert(key, value);
    }

    pub(crate) fn credit(&mut self, address: Address, wei: U256) {
        self.set(Key::Balance(address), Value::Word(self.balance(address).saturating_add(wei)));
    }

    /// Runs a transaction, free of charge, and changes nothing.
    pub(crate) fn execute(&self, tx: &Tx) -> Result<Execution> {
        if self.work.get() > MAX_WORK {
            return Err(Problem::input(
                "too-much-work",
                format!("the simulation burned more than its limit of {MAX_WORK} gas"),
                "Simulate fewer or lighter transactions at a time.",
            ));
        }
        let execution = execute(self, tx);
        let burned = execution.outcome.trace.first().map_or(0, |call| call.gas_used);
        self.work.set(self.work.get().saturating_add(burned));
        Ok(execution)
    }

    /// Runs a transaction as a block does: its sender first pays for the whole gas limit.
    /// [`settle`](Self::settle) must follow, once the execution is committed.
    pub(crate) fn execute_paid(&mut self, tx: &Tx) -> Result<Execution> {
        let rest = self.balance(tx.call.from).saturating_sub(tx.fee(tx.gas_limit));
        self.set(Key::Balance(tx.call.from), Value::Word(rest));
        self.execute(tx)
    }

    /// Returns the unused part of the fee, and gives the coinbase all the rest, base fee included.
    pub(crate) fn settle(&mut self, tx: &Tx, gas_charged: u64) {
        self.credit(tx.call.from, tx.fee(tx.gas_limit.saturating_sub(gas_charged)));
        self.credit(self.env.coinbase, tx.fee(gas_charged));
    }

    /// Keeps what an execution changed.
    pub(crate) fn commit(&mut self, state: &EvmState) {
        for (&address, account) in state.iter().filter(|(_, account)| account.is_touched()) {
            let gone = account.is_selfdestructed();
            if gone {
                self.changes
                    .values
                    .retain(|key, _| !matches!(key, Key::Slot(of, _) if *of == address));
            }
            let empty = AccountInfo::default();
            let info = if gone { &empty } else { &account.info };
            if gone || account.is_created() {
                self.changes.wiped.insert(address);
                let code = info.code.clone().unwrap_or_default();
                self.set(Key::Code(address), Value::Code(info.code_hash, code));
            }
            self.update(Key::Balance(address), info.balance);
            self.update(Key::Nonce(address), U256::from(info.nonce));
            for (&slot, value) in account.changed_storage_slots().filter(|_| !gone) {
                self.set(Key::Slot(address, slot), Value::Word(value.present_value));
            }
        }
    }

    fn update(&mut self, key: Key, word: U256) {
        if self.get(key.clone()) != Some(&Value::Word(word)) {
            self.set(key, Value::Word(word));
        }
    }
}

impl DatabaseRef for World<'_> {
    type Error = Infallible;

    fn basic_ref(&self, address: Address) -> Result<Option<AccountInfo>, Infallible> {
        let info = AccountInfo::from_balance(self.balance(address)).with_nonce(self.nonce(address));
        let info = match self.get(Key::Code(address)) {
            Some(Value::Code(hash, code)) => info.with_code_and_hash(code.clone(), *hash),
            _ => info,
        };
        Ok(Some(info).filter(|info| !info.is_empty()))
    }

    /// Never needed, since every account comes with its code.
    fn code_by_hash_ref(&self, _: B256) -> Result<Bytecode, Infallible> {
        Ok(Bytecode::default())
    }

    fn storage_ref(&self, address: Address, slot: U256) -> Result<U256, Infallible> {
        Ok(self.word(Key::Slot(address, slot)))
    }

    fn block_hash_ref(&self, number: u64) -> Result<B256, Infallible> {
        Ok(self.word(Key::BlockHash(number)).into())
    }
}
