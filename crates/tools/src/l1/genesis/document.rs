//! The rules of a genesis as a whole: its header, its accounts and its chain id.

use std::collections::BTreeSet;

use alloy_primitives::address;
use avalanche_ai_types::{Address, Environment, U256};

use super::{
    Severity, fees,
    findings::Findings,
    json::{self, Node, Table},
    precompiles::{self, Precompiles},
    schedule::{self, Target},
};

/// The account of Avalanche's tutorials, whose key is published.
const EWOQ: Address = address!("8db97C7cEcE249c2b98bDC0226Cc4C2A57BF52FC");

/// The chain ids of Subnet-EVM's sample files.
const SAMPLE_CHAIN_IDS: [u64; 2] = [43_214, 99_999];

const QUANTITIES: [&str; 6] =
    ["nonce", "timestamp", "number", "gasUsed", "excessBlobGas", "blobGasUsed"];
const WIDE_QUANTITIES: [&str; 3] = ["difficulty", "airdropAmount", "baseFeePerGas"];
const HASHES: [&str; 3] = ["mixHash", "parentHash", "airdropHash"];
const OTHER_FIELDS: [&str; 5] = ["config", "alloc", "gasLimit", "extraData", "coinbase"];
const FORK_BLOCKS: [&str; 12] = [
    "homesteadBlock",
    "daoForkBlock",
    "eip150Block",
    "eip155Block",
    "eip158Block",
    "byzantiumBlock",
    "constantinopleBlock",
    "petersburgBlock",
    "istanbulBlock",
    "muirGlacierBlock",
    "berlinBlock",
    "londonBlock",
];
const OTHER_SETTINGS: [&str; 9] = [
    "chainId",
    "feeConfig",
    "allowFeeRecipients",
    "eip150Hash",
    "daoForkSupport",
    "shanghaiTime",
    "cancunTime",
    "initialMinDelayMS",
    UPGRADES,
];
const UPGRADES: &str = "precompileUpgrades";

/// What a genesis is checked against.
pub(super) struct Setting<'a> {
    pub(super) target: Target,
    /// The chain ids of other networks, with their names.
    pub(super) taken: Vec<(u64, &'a str)>,
    /// The text of `upgrade.json`.
    pub(super) upgrades: Option<&'a str>,
}

pub(super) fn check(text: &str, setting: &Setting, findings: &mut Findings) -> Option<()> {
    let root = Node::parse(text, "$", findings)?.table(findings)?;
    if root.get("config").is_none() && root.get(UPGRADES).is_some() {
        let fix = "Give the genesis as `file`, and this as `upgrade_file`.";
        findings.error(&root.path, "is an upgrade file, not a genesis", fix);
        return None;
    }
    let gas_limit = header(&root, findings);
    let alloc = root.require("alloc", "Add it, with a funded account.", findings);
    let mut funded = alloc.as_ref().and_then(|alloc| accounts(alloc, findings));

    let config =
        root.require("config", "Add it, with at least a chainId.", findings)?.table(findings)?;
    let known = FORK_BLOCKS
        .into_iter()
        .chain(OTHER_SETTINGS)
        .chain(schedule::keys())
        .chain(precompiles::keys());
    config.allow_only(&known.collect::<Vec<_>>(), findings);
    for block in FORK_BLOCKS.iter().filter_map(|key| config.get(key)) {
        block.integer::<U256>(findings);
    }
    config.get("allowFeeRecipients").and_then(|it| it.flag(findings));
    chain_id(&config, setting, findings);
    let (fee_limit, whose) = match config.get("feeConfig") {
        Some(node) => (fees::check(&node, true, findings), "config.feeConfig.gasLimit"),
        None => (Some(fees::DEFAULT_GAS_LIMIT), "the default fee config's"),
    };
    if let Some((header, fees)) = gas_limit.zip(fee_limit).filter(|(header, fees)| header != fees) {
        let problem = format!("is {header}, and {whose} is {fees}");
        findings.error(
            &root.path_of("gasLimit"),
            problem,
            format!("Make them equal: \"{fees:#x}\" here."),
        );
    }

    let durango = schedule::check(&config, setting.target, findings);
    let mut precompiles = Precompiles::of_genesis(&config, durango, findings);
    for misplaced in [&root, &config].into_iter().filter_map(|table| table.get(UPGRADES)) {
        findings.warn(
            &misplaced.path,
            "is ignored in a genesis",
            "Move it to upgrade.json, and check that as `upgrade_file`.",
        );
    }
    let upgrades =
        setting.upgrades.and_then(|text| Node::parse(text, "upgrade:$", findings)?.table(findings));
    if let Some(upgrades) = upgrades {
        upgrades.allow_only(&[UPGRADES, "stateUpgrades", "networkUpgradeOverrides"], findings);
        upgrades.get(UPGRADES).into_iter().for_each(|it| precompiles.upgrade(&it, findings));
    }

    let funded = funded.as_mut()?;
    funded.extend(precompiles.minted());
    let path = root.path_of("alloc");
    if funded.is_empty() {
        let problem = "funds no account that has a key, so nobody can pay for gas";
        findings.add(
            Severity::Lockout,
            &path,
            problem,
            "Give an address whose key you hold a balance.",
        );
    }
    precompiles.check_access(&config, funded, findings);
    let public = precompiles.listing(EWOQ).or(funded.contains(&EWOQ).then_some(&path));
    if let Some(path) = public.filter(|_| setting.target != Target::Local) {
        let problem = format!("has {EWOQ}, the tutorials' account, whose key everybody knows");
        findings.warn(path, problem, "Use an address of your own.");
    }
    Some(())
}

/// Checks the fields of the first block, and gives its gas limit.
fn header(root: &Table, findings: &mut Findings) -> Option<u64> {
    root.allow_only(
        &[&QUANTITIES[..], &WIDE_QUANTITIES, &HASHES, &OTHER_FIELDS, &[UPGRADES]].concat(),
        findings,
    );
    for (key, node) in QUANTITIES.into_iter().filter_map(|key| Some((key, root.get(key)?))) {
        if node.quantity::<u64>(findings).is_some_and(|it| it != 0) && key == "number" {
            findings.error(&node.path, "is not 0", "Write \"0x0\".");
        }
    }
    root.require("difficulty", "Add it as \"0x0\".", findings);
    for node in WIDE_QUANTITIES.iter().filter_map(|key| root.get(key)) {
        node.quantity::<U256>(findings);
    }
    for (key, length) in HASHES.map(|key| (key, Some(32))).into_iter().chain([("extraData", None)])
    {
        if let Some(node) = root.get(key) {
            node.bytes(length, findings);
        }
    }
    root.get("coinbase").and_then(|it| it.address(findings));
    root.require("gasLimit", "Add it, equal to the fee config's.", findings)?.quantity(findings)
}

/// Checks `alloc`, and gives the accounts that can pay for gas, unless one could not be read.
fn accounts(alloc: &Node, findings: &mut Findings) -> Option<BTreeSet<Address>> {
    let (mut funded, errors) = (BTreeSet::new(), findings.count(Severity::Error));
    for (key, node) in alloc.table(findings)?.members() {
        let address = json::address(key, false, &node.path, findings);
        let Some(account) = node.table(findings) else { continue };
        account.allow_only(&["balance", "code", "storage", "nonce"], findings);
        let balance = account.require("balance", "Add it, if only as \"0x0\".", findings);
        let balance = balance.and_then(|it| it.quantity::<U256>(findings)).unwrap_or_default();
        account.get("nonce").and_then(|it| it.quantity::<u64>(findings));
        let has_code = account.get("code").is_some_and(|it| it.bytes(None, findings));
        for (slot, value) in
            account.get("storage").and_then(|it| it.table(findings)).iter().flat_map(Table::members)
        {
            value.slot(slot, findings);
        }
        funded.extend(address.filter(|it| !it.is_zero() && !balance.is_zero() && !has_code));
    }
    (findings.count(Severity::Error) == errors).then_some(funded)
}

fn chain_id(config: &Table, setting: &Setting, findings: &mut Findings) -> Option<()> {
    let fix = "Choose a number that no other chain uses.";
    let node = config.require("chainId", fix, findings)?;
    let id: u64 = node.integer::<U256>(findings)?.try_into().ok()?;
    let owner = match setting.taken.iter().find(|(taken, _)| *taken == id) {
        Some((_, name)) => format!("the network {name}"),
        None if Environment::of(id, Some(Environment::Testnet)).is_err() => {
            "a production chain".to_owned()
        }
        None if matches!(Environment::of(id, None), Ok(Environment::Local)) => {
            "development chains".to_owned()
        }
        None if SAMPLE_CHAIN_IDS.contains(&id) => "the sample genesis files".to_owned(),
        None if id == 0 => {
            findings.warn(&node.path, "is 0, for which wallets cannot sign", fix);
            return None;
        }
        None => return None,
    };
    let problem =
        format!("is {id}, the id of {owner}, so transactions can be replayed between them");
    findings.warn(&node.path, problem, fix);
    Some(())
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    /// Files of the keys that are looked for, each with any value, in any place.
    fn any_object() -> impl Strategy<Value = String> {
        let own = [&QUANTITIES[..], &OTHER_FIELDS, &OTHER_SETTINGS].concat();
        let inner = ["blockTimestamp", "adminAddresses", "disable", "targetGas", "balance", "é"];
        let keys = own.into_iter().chain(inner).chain(schedule::keys()).chain(precompiles::keys());
        let keys: Vec<_> = keys.collect();
        let object = move |value: BoxedStrategy<String>| {
            let member = (select(keys.clone()), value).prop_map(|(k, v)| format!("\"{k}\":{v}"));
            vec(member, 0..12).prop_map(|members| format!("{{{}}}", members.join(",")))
        };
        let scalar =
            r#"null|true|0|-?[1-9][0-9]{0,80}|1e999|18446744073709551615|"(0x)?[0-9a-fé]{0,66}""#;
        let within = object.clone();
        object(
            scalar
                .prop_recursive(3, 64, 6, move |it| {
                    let list =
                        vec(it.clone(), 0..3).prop_map(|items| format!("[{}]", items.join(",")));
                    prop_oneof![list, within(it)]
                })
                .boxed(),
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_file_is_checked_and_each_finding_has_a_path(config in any_object(), other in any_object()) {
            let genesis = format!(r#"{{"config": {config}, "alloc": {other}}}"#);
            let upgrades = format!(r#"{{"{UPGRADES}": [{config}, {other}]}}"#);
            let setting = Setting { target: Target::Fuji, taken: Vec::new(), upgrades: Some(&upgrades) };
            let mut findings = Findings::default();
            check(&genesis, &setting, &mut findings);
            prop_assert!(findings.count(Severity::Error) >= 2, "it has no gasLimit or difficulty");
            for finding in findings.sorted().0 {
                prop_assert!(finding.path.trim_start_matches("upgrade:").starts_with('$'));
            }
        }
    }
}
