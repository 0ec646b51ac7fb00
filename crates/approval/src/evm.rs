//! What a request for an EVM chain will do.

use std::collections::BTreeMap;

use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Effects, Environment, I256, U256, UnsignedTx, wire,
};
use serde::{Deserialize, Serialize};

use crate::{action::Action, beneficiary::Beneficiary};

/// Transactions of one account, and what they did in simulation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EvmPayload {
    /// How they reach the chain.
    pub mode: Mode,
    /// The chain.
    pub network: BoundNetwork,
    /// The exact transactions, in the order in which they are sent. There is at least one.
    pub transactions: Vec<UnsignedTx>,
    /// What each of them is for, as the tool words it.
    pub labels: Vec<String>,
    /// The least that must come back. Without one, that is all that came back in simulation.
    pub minimum: Option<Minimum>,
    /// What they did in simulation, all together.
    pub effects: Effects,
    /// Whether the simulation could not model all of them. Only a fresh approval covers that.
    pub inconclusive: bool,
    /// The coin, and each token in `effects`.
    pub assets: Vec<AssetInfo>,
    /// Who receives value or authority, and where each address came from.
    pub beneficiaries: Vec<Beneficiary>,
}

/// How approved transactions reach their chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The signer signs them, and the outbox sends them.
    Send,
    /// They are handed over unsigned, for a wallet or a Safe to sign.
    Export,
    /// The outbox sends them to the sandbox, which takes them with no key.
    Rehearse,
}

impl Mode {
    /// The mode of a write on `network`.
    pub fn of(network: &BoundNetwork, is_export: bool) -> Self {
        match (is_export, network.is_sandbox()) {
            (true, _) => Self::Export,
            (false, true) => Self::Rehearse,
            (false, false) => Self::Send,
        }
    }

    /// Whether the transactions leave from here, and not from somebody's wallet.
    pub fn sends(self) -> bool {
        match self {
            Self::Send | Self::Rehearse => true,
            Self::Export => false,
        }
    }
}

/// The chain to which a request is bound.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoundNetwork {
    /// Its name here.
    pub name: String,
    /// Its chain id.
    pub chain_id: u64,
    /// What is at stake on it.
    pub environment: Environment,
    /// For the sandbox, a value that each reset changes.
    pub generation: Option<String>,
}

impl BoundNetwork {
    /// Whether it is the sandbox, where nothing is at stake.
    pub fn is_sandbox(&self) -> bool {
        self.generation.is_some()
    }
}

/// The least of an asset by which the sender's balance must rise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Minimum {
    /// What is received.
    pub asset: AssetId,
    /// How much, in base units.
    #[serde(with = "wire::text")]
    pub amount: U256,
}

impl EvmPayload {
    /// The account that the transactions are from.
    pub fn sender(&self) -> Address {
        self.transactions.first().map(|tx| tx.from).unwrap_or_default()
    }

    /// What the bytes of plain payments add up to, by asset and recipient.
    pub fn payments(&self) -> BTreeMap<(AssetId, Address), U256> {
        let mut sums = BTreeMap::<_, U256>::new();
        for action in self.transactions.iter().filter_map(Action::of) {
            if let Action::Pay { asset, to, amount } = action {
                let sum = sums.entry((asset, to)).or_default();
                *sum = sum.saturating_add(amount);
            }
        }
        sums
    }
}

/// By how much `effects` change an account's balance of an asset.
pub fn change_of(effects: &Effects, account: Address, asset: AssetId) -> I256 {
    let found =
        effects.balance_changes.iter().find(|it| (it.account, it.asset) == (account, asset));
    found.map_or(I256::ZERO, |it| it.change)
}
