//! Chain state as keys and values. One key is one request to a node.

use std::collections::{HashMap, HashSet};

use alloy_primitives::keccak256;
use avalanche_ai_types::{Address, B256, Bytes, U256};
use revm::state::Bytecode;

/// Something that execution can depend on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Key {
    Balance(Address),
    Nonce(Address),
    Code(Address),
    Slot(Address, U256),
    BlockHash(u64),
    /// What a stateful precompile says to a call.
    Precompile {
        from: Address,
        to: Address,
        input: Bytes,
    },
}

impl Key {
    /// Everything but storage that makes up an account.
    pub(crate) fn account(address: Address) -> [Self; 3] {
        [Self::Balance(address), Self::Nonce(address), Self::Code(address)]
    }
}

/// What a [`Key`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Word(U256),
    Code(B256, Bytecode),
    Answer(Answer),
}

impl Value {
    /// Code is always plain bytecode: Avalanche has no EIP-7702 delegations.
    pub(crate) fn code(code: Bytes) -> Self {
        Self::Code(keccak256(&code), Bytecode::new_legacy(code))
    }

    pub(crate) fn word(&self) -> U256 {
        if let Self::Word(word) = self { *word } else { U256::ZERO }
    }

    /// The value as the JSON-RPC API and the sandbox's documents spell it out.
    pub(crate) fn bytes(&self) -> Bytes {
        match self {
            Self::Word(word) => B256::from(*word).into(),
            Self::Code(_, code) => code.original_bytes(),
            Self::Answer(answer) => answer.output.clone(),
        }
    }
}

/// A node's word on a call to a stateful precompile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Answer {
    pub(crate) reverted: bool,
    pub(crate) output: Bytes,
    pub(crate) gas: u64,
}

impl Answer {
    pub(crate) fn revert(output: Bytes) -> Self {
        Self { reverted: true, output, gas: 0 }
    }
}

/// What transactions and overrides have changed since the forked block.
#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    pub(crate) values: HashMap<Key, Value>,
    /// Accounts that were created or destroyed, whose old storage does not count.
    pub(crate) wiped: HashSet<Address>,
}
