//! Subnet-EVM's allow lists: which there are, their roles, and who holds them.

use std::{collections::BTreeSet, fmt, ops::ControlFlow};

use alloy_primitives::address;
use alloy_sol_types::{SolEvent, sol};
use avalanche_ai_chain::{ChainError, Evm, LogFilter, Method, Order};
use avalanche_ai_gate::Context;
use avalanche_ai_types::{Address, Problem, Result, U256};
use futures::{FutureExt, future::try_join_all};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::history::{Coverage, Stretch, scan};

/// The most accounts that are taken from events.
const MAX_ACCOUNTS: usize = 1000;

const FIRST: Address = address!("0200000000000000000000000000000000000000");
pub(super) const WARP: Address = address!("0200000000000000000000000000000000000005");

/// One field of a fee config.
#[derive(Clone, Copy)]
pub(super) struct FeeSetting {
    pub(super) key: &'static str,
    /// The name and unit of its fact.
    pub(super) name: &'static str,
    pub(super) unit: &'static str,
    pub(super) default: u64,
}

/// In the order of `getFeeConfig`.
pub(super) const FEE_SETTINGS: [FeeSetting; 8] = {
    const fn row(
        key: &'static str,
        name: &'static str,
        unit: &'static str,
        default: u64,
    ) -> FeeSetting {
        FeeSetting { key, name, unit, default }
    }
    [
        row("gasLimit", "gas_limit", "gas", 8_000_000),
        row("targetBlockRate", "target_block_rate", "seconds", 2),
        row("minBaseFee", "min_base_fee", "gwei", 25_000_000_000),
        row("targetGas", "target_gas", "gas", 15_000_000),
        row("baseFeeChangeDenominator", "base_fee_change_denominator", "", 36),
        row("minBlockGasCost", "min_block_gas_cost", "gas", 0),
        row("maxBlockGasCost", "max_block_gas_cost", "gas", 1_000_000),
        row("blockGasCostStep", "block_gas_cost_step", "gas", 200_000),
    ]
};

sol! {
    function readAllowList(address account) returns (uint256);
    event RoleSet(uint256 indexed role, address indexed account, address indexed sender, uint256 oldRole);
}

/// A precompile that has an allow list. Its number is the last byte of its address.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(super) enum AllowList {
    Deployer = 0,
    Minter = 1,
    Transactions = 2,
    FeeManager = 3,
    RewardManager = 4,
}

/// How an objective names an allow list.
pub(super) const LISTS: &[&str] = &[
    "deployer|deploy => precompile+=deployer",
    "minter|mint => precompile+=minter",
    "tx|transaction|transact => precompile+=transactions",
    "(fee manager|fee config|base fee|set fees) => precompile+=fee-manager",
    "(reward manager|fees go|fee recipient) => precompile+=reward-manager",
];

impl AllowList {
    pub(super) const ALL: [Self; 5] =
        [Self::Deployer, Self::Minter, Self::Transactions, Self::FeeManager, Self::RewardManager];

    pub(super) fn address(self) -> Address {
        FIRST | Address::with_last_byte(self as u8)
    }

    /// Its key in a genesis or an upgrade file.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Deployer => "contractDeployerAllowListConfig",
            Self::Minter => "contractNativeMinterConfig",
            Self::Transactions => "txAllowListConfig",
            Self::FeeManager => "feeManagerConfig",
            Self::RewardManager => "rewardManagerConfig",
        }
    }

    /// What any role on it allows, to follow "may".
    pub(super) fn power(self) -> &'static str {
        match self {
            Self::Deployer => "deploy contracts",
            Self::Minter => "mint the native coin",
            Self::Transactions => "send transactions",
            Self::FeeManager => "change the fee config",
            Self::RewardManager => "choose where fees go",
        }
    }

    /// Whether its power is everybody's while it is off. The others' is nobody's.
    pub(super) fn restricts(self) -> bool {
        matches!(self, Self::Deployer | Self::Transactions)
    }

    /// An account's role, or none if the precompile is not active.
    pub(super) async fn role(self, evm: &Evm, account: Address) -> Result<Option<Role>> {
        let role = |number: U256| {
            Role::ALL.into_iter().find(|it| U256::from(*it as u8) == number).ok_or_else(|| {
                let message = format!("the {self} gives {account} the unknown role {number}");
                Problem::failed(
                    "unexpected-return",
                    message,
                    "Check that the chain runs Subnet-EVM.",
                )
            })
        };
        evm.try_call(self.address(), readAllowListCall { account }).await?.map(role).transpose()
    }
}

impl fmt::Display for AllowList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deployer => "deployer allow list",
            Self::Minter => "native minter",
            Self::Transactions => "transaction allow list",
            Self::FeeManager => "fee manager",
            Self::RewardManager => "reward manager",
        })
    }
}

/// A role. Its number is the precompile's, which is no ranking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Role {
    None = 0,
    Enabled = 1,
    Admin = 2,
    Manager = 3,
}

impl Role {
    /// From the most powerful to the least.
    const ALL: [Self; 4] = [Self::Admin, Self::Manager, Self::Enabled, Self::None];

    /// The roles that a genesis can give, with the keys of their lists.
    pub(super) const LISTED: [(Self, &str); 3] = [
        (Self::Admin, "adminAddresses"),
        (Self::Manager, "managerAddresses"),
        (Self::Enabled, "enabledAddresses"),
    ];

    pub(super) fn outranks(self, other: Self) -> bool {
        Self::ALL.into_iter().take_while(|it| *it != other).any(|it| it == self)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Enabled => "enabled",
            Self::Admin => "admin",
            Self::Manager => "manager",
        })
    }
}

/// The reply to one of Subnet-EVM's own methods, or none if the endpoint does not serve it.
pub(super) fn if_served(reply: Result<Value, ChainError>) -> Result<Option<Value>> {
    match reply {
        Err(ChainError::MissingMethod { .. } | ChainError::Rejected { .. }) => Ok(None),
        reply => Ok(Some(reply?)),
    }
}

/// Who holds a role. A precompile cannot list them, so it is asked about every account that the
/// chain's config or an event has ever named.
pub(super) struct Members {
    held: Vec<(AllowList, Address, Role)>,
    /// Whether the endpoint told the genesis and its upgrades, whose roles leave no event.
    pub(super) saw_config: bool,
    pub(super) coverage: Coverage,
}

impl Members {
    pub(super) async fn read(
        context: &Context,
        lists: &[AllowList],
        stretch: Stretch,
    ) -> Result<Self> {
        let evm = context.evm();
        let (config, span) = futures::try_join!(
            evm.request(Method::GetChainConfig, json!([])).map(if_served),
            stretch.span(evm, None)
        )?;
        let filter = LogFilter {
            addresses: lists.iter().map(|list| list.address()).collect(),
            topics: vec![vec![RoleSet::SIGNATURE_HASH]],
        };
        let mut named = BTreeSet::new();
        let coverage = scan(context, vec![filter], span, Order::NewestFirst, |log| {
            let list = lists.iter().copied().find(|list| list.address() == log.address);
            named.extend(list.zip(log.topics.get(2).copied().map(Address::from_word)));
            if named.len() < MAX_ACCOUNTS {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(format!("one call lists at most {MAX_ACCOUNTS} accounts"))
            }
        })
        .await?;
        for (config, &list) in config.iter().flat_map(|it| lists.iter().map(move |list| (it, list)))
        {
            named.extend(configured(config, list).map(|account| (list, account)));
        }

        let reads: Vec<_> = named.iter().map(|&(list, account)| list.role(evm, account)).collect();
        let roles = try_join_all(reads).await?;
        let held = named.into_iter().zip(roles);
        let held =
            held.filter_map(|((list, account), role)| Some((list, account, role?))).collect();
        Ok(Self { held, saw_config: config.is_some(), coverage })
    }

    pub(super) fn with(&self, list: AllowList, role: Role) -> Vec<Address> {
        self.held.iter().filter(|it| (it.0, it.2) == (list, role)).map(|it| it.1).collect()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.saw_config && self.coverage.is_whole() && *self.coverage.seen.start() == 0
    }
}

/// The accounts that `eth_getChainConfig` names for a list, in the genesis or in an upgrade.
fn configured(config: &Value, list: AllowList) -> impl Iterator<Item = Address> {
    let upgrades = config.pointer("/upgrades/precompileUpgrades").and_then(Value::as_array);
    let tables =
        upgrades.into_iter().flatten().chain([config]).filter_map(move |it| it.get(list.key()));
    let lists = tables.flat_map(|table| Role::LISTED.map(|(_, key)| table.get(key)));
    lists.filter_map(|it| it?.as_array()).flatten().filter_map(|it| it.as_str()?.parse().ok())
}
