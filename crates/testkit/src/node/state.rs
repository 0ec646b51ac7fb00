//! What a scripted node knows. Amounts are in nAVAX, times in seconds, and keys are numbers.

use std::{
    collections::BTreeMap,
    time::{Duration, UNIX_EPOCH},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use bech32::{Bech32, Hrp};
use serde_json::{Value, json};

use super::encode::{cb58, id};

/// One AVAX.
pub const AVAX: u64 = 1_000_000_000;
/// One day.
pub const DAY: u64 = 86_400;

/// Everything that a node answers from.
pub struct State {
    /// The time of the last P-Chain block.
    pub time: u64,
    /// When Helicon activated: at first, 200 days ago.
    pub helicon: u64,
    /// The AVAX in existence.
    pub supply: u64,
    /// What an L1 validator pays a second.
    pub validator_fee: u64,
    /// The Primary Network's validators. The node itself is number 1.
    pub validators: Vec<Validator>,
    /// The subnets.
    pub subnets: Vec<Subnet>,
    /// The unspent outputs of all chains.
    pub utxos: Vec<Utxo>,
    /// P-Chain transactions, by id.
    pub transactions: BTreeMap<String, Transaction>,
    /// Whether its chains have caught up. Until then their APIs answer HTTP 503.
    pub bootstrapped: bool,
    /// The health checks that fail, with their errors.
    pub failing: Vec<(&'static str, &'static str)>,
    /// Its peers' versions. Its own is 1.15.0.
    pub peers: Vec<&'static str>,
    pub(super) network: &'static str,
    pub(super) latency: Duration,
    pub(super) hidden: Vec<String>,
    pub(super) answers: BTreeMap<String, Value>,
    pub(super) asked: Vec<String>,
    pub(super) evm: Option<String>,
}

/// A validator of the Primary Network.
#[derive(Clone, Debug)]
pub struct Validator {
    /// The number of its [`node_id`](super::node_id), and of its transaction's [`id`].
    pub number: u32,
    /// The key that staked and gets the reward.
    pub key: u8,
    /// The key that staked, if that is another.
    pub staker: Option<u8>,
    /// The key that gets its delegators' fees, if that is another.
    pub fee_key: Option<u8>,
    /// What its transaction staked.
    pub stake: u64,
    /// The rewards of earlier periods that were added to that.
    pub restaked: u64,
    /// The days since its start.
    pub days_done: u64,
    /// The days to its end.
    pub days_left: u64,
    /// Its uptime in percent.
    pub uptime: f32,
    /// Its delegation fee in percent.
    pub fee: f32,
    /// Whether the node is connected to it.
    pub connected: bool,
    /// The seconds of its next period, if it is auto-renewed.
    pub next_period: Option<u64>,
    /// Its delegations.
    pub delegators: Vec<Delegator>,
}

impl Validator {
    /// One with 2,000 AVAX, a 2% fee and 99.5% uptime, 100 days into 300. Each stake here has a
    /// potential reward of a twentieth of itself.
    pub fn new(number: u32) -> Self {
        Self {
            number,
            key: 0,
            staker: None,
            fee_key: None,
            restaked: 0,
            stake: 2000 * AVAX,
            days_done: 100,
            days_left: 200,
            uptime: 99.5,
            fee: 2.0,
            connected: true,
            next_period: None,
            delegators: Vec::new(),
        }
    }

    pub(super) fn staker(&self) -> u8 {
        self.staker.unwrap_or(self.key)
    }
}

/// A delegation.
#[derive(Clone, Copy, Debug)]
pub struct Delegator {
    /// The key that staked and gets the reward.
    pub key: u8,
    /// The stake.
    pub stake: u64,
    /// The days to its end.
    pub days_left: u64,
}

/// A subnet.
#[derive(Clone, Debug)]
pub struct Subnet {
    /// Its id.
    pub id: String,
    /// Whether it is an L1. The manager is then on its first chain.
    pub converted: bool,
    /// The ids of its chains.
    pub chains: Vec<String>,
    /// Its validators.
    pub validators: Vec<L1Validator>,
}

/// A validator of a subnet.
#[derive(Clone, Copy, Debug)]
pub struct L1Validator {
    /// The number of its [`node_id`](super::node_id). Its validation [`id`] has 9,000 more.
    pub number: u32,
    /// Its weight.
    pub weight: u64,
    /// Its balance. One from before the conversion has none, and ends in 10 days.
    pub balance: Option<u64>,
}

/// An unspent output.
#[derive(Clone, Debug)]
pub struct Utxo {
    /// The chain that it is on, or waits to be imported on.
    pub chain: char,
    /// The chain that it was exported from, while it waits.
    pub source: Option<char>,
    /// Its asset's id, unless that is AVAX.
    pub asset: Option<String>,
    /// The asset's base units.
    pub amount: u64,
    /// Its owners.
    pub keys: Vec<u8>,
    /// How many of them must sign.
    pub threshold: u32,
    /// Until when it can be neither spent nor staked.
    pub locktime: u64,
    /// Until when it can only be staked.
    pub stake_only_until: Option<u64>,
}

impl Utxo {
    /// Liquid AVAX with one owner.
    pub fn new(chain: char, key: u8, amount: u64) -> Self {
        Self {
            chain,
            source: None,
            asset: None,
            amount,
            keys: vec![key],
            threshold: 1,
            locktime: 0,
            stake_only_until: None,
        }
    }

    /// AVAX that was exported and not yet imported.
    pub fn exported(from: char, to: char, key: u8, amount: u64) -> Self {
        Self { source: Some(from), ..Self::new(to, key, amount) }
    }
}

/// A P-Chain transaction.
#[derive(Clone, Debug)]
pub struct Transaction {
    /// Its type id in the codec.
    pub type_id: u32,
    /// Its `unsignedTx` as JSON.
    pub fields: Value,
    /// `Committed`, `Aborted`, `Processing` or `Dropped`.
    pub status: &'static str,
    /// The AVAX that its stake was rewarded with.
    pub rewards: Vec<u64>,
}

impl Transaction {
    /// A committed one.
    pub fn new(type_id: u32, fields: Value) -> Self {
        Self { type_id, fields, status: "Committed", rewards: Vec::new() }
    }
}

impl State {
    pub(super) fn new(network: &'static str) -> Self {
        let time = UNIX_EPOCH.elapsed().unwrap().as_secs();
        Self {
            time,
            helicon: time - 200 * DAY,
            supply: 480_000_000 * AVAX,
            validator_fee: 512,
            validators: Vec::new(),
            subnets: Vec::new(),
            utxos: Vec::new(),
            transactions: BTreeMap::new(),
            bootstrapped: true,
            failing: Vec::new(),
            peers: vec!["1.15.0"; 3],
            network,
            latency: Duration::ZERO,
            hidden: Vec::new(),
            answers: BTreeMap::new(),
            asked: Vec::new(),
            evm: None,
        }
    }

    /// Adds an L1 whose validators, numbered from 1, have these weights and balances. It has one
    /// Subnet-EVM chain, with chain id 99999. Returns its subnet id and that blockchain id.
    pub fn add_l1(&mut self, validators: &[(u64, u64)]) -> (String, String) {
        let number = 8000 + 2 * u32::try_from(self.subnets.len()).unwrap();
        let (subnet, chain) = (id(number), id(number + 1));
        let genesis = json!({"config": {
            "chainId": 99_999,
            "feeConfig": {"gasLimit": 12_000_000, "minBaseFee": 25_000_000_000_u64, "targetBlockRate": 2},
            "warpConfig": {"blockTimestamp": 1_720_000_000},
        }});
        let creation = json!({
            "subnetID": subnet,
            "chainName": "Dispatch",
            "vmID": cb58(&[b"subnetevm".as_slice(), &[0; 23]].concat()),
            "genesisData": STANDARD.encode(genesis.to_string()),
        });
        self.transactions.insert(subnet.clone(), Transaction::new(16, json!({})));
        self.transactions.insert(chain.clone(), Transaction::new(15, creation));
        let validators = (validators.iter().zip(1..))
            .map(|(&(weight, balance), number)| L1Validator {
                number,
                weight,
                balance: Some(balance),
            })
            .collect();
        let chains = vec![chain.clone()];
        self.subnets.push(Subnet { id: subnet.clone(), converted: true, chains, validators });
        (subnet, chain)
    }

    /// The id of AVAX.
    pub fn avax_asset(&self) -> String {
        match self.network {
            "mainnet" => "FvwEAhmxKfeiG8SnEvq42hc6whRyY3EFYAvebMqDNDGCgxN5Z".into(),
            "fuji" => "U8iRqJoiJm8xZHAacmvYyZVwqQx6uDNtQeP3CQ6fcgQk3JqnK".into(),
            _ => id(7000),
        }
    }

    /// The blockchain id of `'P'`, `'X'` or `'C'`.
    pub fn blockchain_id(&self, chain: char) -> String {
        match (self.network, chain) {
            (_, 'P') => cb58(&[0; 32]),
            ("mainnet", 'C') => "2q9e4r6Mu3U68nU1fYjgbR6JvwrRx36CohpAX5UQxse55x1Q5".into(),
            ("mainnet", _) => "2oYMBNV4eNHyqk2fjjV5nVQLDbtmNJzq5s3qs3Lo6ftnC6FByM".into(),
            ("fuji", 'C') => "yH8D7ThNJkxmtkuv2jgBa4P1Rn3Qpr4pPr7QYNfcdoS6k6HWp".into(),
            ("fuji", _) => "2JVSBoinj9C2J33VntvzYtVJNZdN2NKiwwKjcumHUWEb5DbBrm".into(),
            _ => id(7000 + u32::from(chain)),
        }
    }

    pub(super) fn hrp(&self) -> &'static str {
        if self.network == "mainnet" { "avax" } else { self.network }
    }

    pub(super) fn address(&self, chain: char, key: u8) -> String {
        let hrp = Hrp::parse(self.hrp()).unwrap();
        format!("{chain}-{}", bech32::encode::<Bech32>(hrp, &[key; 20]).unwrap())
    }
}
