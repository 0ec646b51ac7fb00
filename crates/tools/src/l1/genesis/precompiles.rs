//! The rules of precompile configs, in a genesis and in its upgrades.

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_types::{Address, U256, text::suggest};

use super::{
    Severity, fees,
    findings::Findings,
    json::{Node, Table, address},
};
use crate::l1::precompile::{AllowList, Role};

const WARP: &str = "warpConfig";

pub(super) fn keys() -> impl Iterator<Item = &'static str> {
    AllowList::ALL.map(AllowList::key).into_iter().chain([WARP])
}

/// One precompile's config.
struct Config {
    path: String,
    /// None for Warp.
    list: Option<AllowList>,
    time: Option<u64>,
    disables: bool,
    members: BTreeMap<Address, Role>,
    minted: Vec<Address>,
}

/// The configs of a chain, as far as they have been read.
pub(super) struct Precompiles {
    durango: u64,
    genesis: Vec<Config>,
    /// Each key's latest time, and whether it was then disabled.
    latest: BTreeMap<String, (u64, bool)>,
}

impl Precompiles {
    pub(super) fn of_genesis(config: &Table, durango: u64, findings: &mut Findings) -> Self {
        let mut all = Self { durango, genesis: Vec::new(), latest: BTreeMap::new() };
        for (key, node) in config.members() {
            let Some(known) = keys().find(|it| it.eq_ignore_ascii_case(key)) else { continue };
            if known != key {
                let problem = "is ignored, since a precompile's key must match in letter case";
                findings.warn(&node.path, problem, format!("Write `{known}`."));
                continue;
            }
            let Some(table) = node.present().and_then(|it| it.table(findings)) else { continue };
            let read = all.read(key, &table, findings);
            match read.time {
                Some(time) => drop(all.latest.insert(key.to_owned(), (time, read.disables))),
                None if table.get("blockTimestamp").is_none() => {
                    let fix = format!(
                        "Add it, for example as {durango}, with a genesis timestamp no earlier."
                    );
                    findings.warn(
                        &table.path_of("blockTimestamp"),
                        "is missing, so the precompile never activates",
                        fix,
                    );
                }
                None => {}
            }
            all.genesis.push(read);
        }
        all
    }

    fn read(&self, key: &str, table: &Table, findings: &mut Findings) -> Config {
        let list = AllowList::ALL.into_iter().find(|list| list.key() == key);
        let mut config = Config {
            path: table.path.clone(),
            list,
            time: table.get("blockTimestamp").and_then(|it| it.integer(findings)),
            disables: table.get("disable").and_then(|it| it.flag(findings)) == Some(true),
            members: list.map(|_| members(table, findings)).unwrap_or_default(),
            minted: Vec::new(),
        };
        let own: &[&str] = match list {
            None => {
                warp(table, findings);
                &["quorumNumerator", "requirePrimaryNetworkSigners"]
            }
            Some(AllowList::Minter) => {
                config.minted =
                    table.get("initialMint").map(|it| mint(&it, findings)).unwrap_or_default();
                &["initialMint"]
            }
            Some(AllowList::FeeManager) => {
                table.get("initialFeeConfig").and_then(|it| fees::check(&it, false, findings));
                &["initialFeeConfig"]
            }
            Some(AllowList::RewardManager) => {
                rewards(table, findings);
                &["initialRewardConfig"]
            }
            Some(AllowList::Deployer | AllowList::Transactions) => &[],
        };
        let roles = Role::LISTED.map(|(_, key)| key);
        let roles = if list.is_some() { &roles[..] } else { &[] };
        table.allow_only(&[&["blockTimestamp", "disable"], roles, own].concat(), findings);

        let has_managers = config.members.values().any(|role| *role == Role::Manager);
        let durango = self.durango;
        if let Some(time) =
            config.time.filter(|time| *time < durango && (list.is_none() || has_managers))
        {
            let what = if list.is_none() { "Warp needs" } else { "managers need" };
            findings.error(
                &table.path_of("blockTimestamp"),
                format!(
                    "is {time}, and {what} the Durango upgrade, which is active from {durango}"
                ),
                format!("Set it to {durango} or later, and the genesis timestamp to the same."),
            );
        }
        config
    }

    /// Checks a `precompileUpgrades` list against what came before it.
    pub(super) fn upgrade(&mut self, upgrades: &Node, findings: &mut Findings) {
        let mut previous = 0;
        for upgrade in upgrades.list(findings) {
            let Some(upgrade) = upgrade.table(findings) else { continue };
            let members: Vec<_> = upgrade.members().collect();
            let [(key, node)] = members.as_slice() else {
                let problem = format!("has {} keys", members.len());
                findings.error(&upgrade.path, problem, "Give each upgrade exactly one precompile.");
                continue;
            };
            if !keys().any(|known| known == *key) {
                findings.error(&node.path, "is not a precompile", suggest(key, keys()));
                continue;
            }
            let Some(table) = node.table(findings) else { continue };
            table.require("blockTimestamp", "Add the time at which it takes effect.", findings);
            let config = self.read(key, &table, findings);
            let Some(time) = config.time else { continue };
            let last = self.latest.insert((*key).to_owned(), (time, config.disables));
            let path = table.path_of("blockTimestamp");
            if time < previous {
                let problem = format!("is {time}, before the upgrade above it, at {previous}");
                findings.error(&path, problem, "List upgrades in order of time.");
            } else if let Some((last, _)) = last.filter(|(last, _)| time <= *last) {
                let problem = format!("is {time}, and this precompile last changed at {last}");
                findings.error(&path, problem, "Make it strictly later.");
            }
            previous = time;
            match (last.is_none_or(|(_, disabled)| disabled), config.disables) {
                (true, true) => findings.error(
                    &table.path,
                    "disables a precompile that is not active",
                    "Remove this upgrade.",
                ),
                (false, false) => findings.error(
                    &table.path,
                    "enables a precompile that is already active",
                    "Put an earlier upgrade with \"disable\": true before it.",
                ),
                (true, false) => config.warn_of_no_admin(findings),
                (false, true) => {}
            }
        }
    }

    fn active(&self) -> impl Iterator<Item = &Config> {
        self.genesis.iter().filter(|it| it.time.is_some() && !it.disables)
    }

    pub(super) fn minted(&self) -> impl Iterator<Item = Address> {
        self.active().flat_map(|it| &it.minted).copied()
    }

    /// The path of a list on which `account` has a role.
    pub(super) fn listing(&self, account: Address) -> Option<&str> {
        self.active().find(|it| it.members.contains_key(&account)).map(|it| it.path.as_str())
    }

    /// Checks that somebody can use the chain, and each of its lists.
    pub(super) fn check_access(
        &self,
        config: &Table,
        funded: &BTreeSet<Address>,
        findings: &mut Findings,
    ) {
        if !self.genesis.iter().any(|it| it.list.is_none()) && !self.latest.contains_key(WARP) {
            findings.warn(
                &config.path_of(WARP),
                "is missing, so there is no ICM, and no validator manager can run on this chain",
                format!("Add {{\"blockTimestamp\": {}}}.", self.durango),
            );
        }
        let senders = self.active().find(|it| it.list == Some(AllowList::Transactions));
        let may_send = |account| senders.is_none_or(|it| it.members.contains_key(account));
        for (config, list) in self.active().filter_map(|it| Some((it, it.list?))) {
            config.warn_of_no_admin(findings);
            let mut members = config.members.keys();
            if members.len() == 0 {
                continue;
            }
            let power = list.power();
            if !members.clone().any(may_send) {
                let problem = format!(
                    "has no member on the transaction allow list, so at first nobody can {power}"
                );
                findings.warn(
                    &config.path,
                    problem,
                    "Add one of its members to txAllowListConfig.",
                );
            } else if !members.any(|it| funded.contains(it)) && !funded.is_empty() {
                let is_fatal = list == AllowList::Transactions;
                let (severity, when) = if is_fatal {
                    (Severity::Lockout, "")
                } else {
                    (Severity::Warning, "at first ")
                };
                let problem = format!("has no funded member, so {when}nobody can {power}");
                findings.add(
                    severity,
                    &config.path,
                    problem,
                    "Give one of its members a balance in alloc.",
                );
            }
        }
    }
}

impl Config {
    fn warn_of_no_admin(&self, findings: &mut Findings) {
        let Some(list) = self.list else { return };
        let path = format!("{}.adminAddresses", self.path);
        let fix = "Add an address whose key you hold.";
        if self.members.is_empty() && list.restricts() {
            let problem =
                format!("is empty, as are the other roles, so nobody can {}", list.power());
            findings.add(Severity::Lockout, &path, problem, fix);
        } else if !self.members.values().any(|role| *role == Role::Admin) {
            findings.warn(&path, "names no admin, and only a network upgrade can add one", fix);
        }
    }
}

fn members(table: &Table, findings: &mut Findings) -> BTreeMap<Address, Role> {
    let mut members = BTreeMap::new();
    for (role, key) in Role::LISTED {
        for item in table.get(key).map(|it| it.list(findings)).unwrap_or_default() {
            let Some(account) = item.address(findings) else { continue };
            match members.get(&account) {
                Some(first) => findings.error(
                    &item.path,
                    format!("repeats {account}, which already has the role {first}"),
                    "List it once. An admin or a manager is also enabled.",
                ),
                None => drop(members.insert(account, role)),
            }
        }
    }
    members
}

fn mint(node: &Node, findings: &mut Findings) -> Vec<Address> {
    let Some(table) = node.table(findings) else { return Vec::new() };
    let minted = table.members().filter_map(|(key, node)| {
        let account = address(key, true, &node.path, findings);
        if node.quantity::<U256>(findings)?.is_zero() {
            findings.error(&node.path, "is 0", "Mint a positive amount, or remove the entry.");
        }
        account
    });
    minted.collect()
}

fn rewards(table: &Table, findings: &mut Findings) {
    let Some(table) = table.get("initialRewardConfig").and_then(|it| it.table(findings)) else {
        return;
    };
    table.allow_only(&["allowFeeRecipients", "rewardAddress"], findings);
    let to_validators = table.get("allowFeeRecipients").and_then(|it| it.flag(findings));
    let recipient = table.get("rewardAddress").and_then(|it| it.address(findings));
    if to_validators == Some(true) && recipient.is_some_and(|it| !it.is_zero()) {
        findings.error(&table.path, "sets both allowFeeRecipients and rewardAddress", "Keep one.");
    }
}

fn warp(table: &Table, findings: &mut Findings) {
    table.get("requirePrimaryNetworkSigners").and_then(|it| it.flag(findings));
    let Some(node) = table.get("quorumNumerator") else { return };
    if let Some(quorum @ (1..33 | 101..)) = node.integer::<u64>(findings) {
        findings.error(
            &node.path,
            format!("is {quorum}"),
            "Use 33 to 100, or 0 for the default of 67.",
        );
    }
}
