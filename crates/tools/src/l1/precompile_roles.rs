//! `precompile_roles`: who may deploy, transact, mint or set fees, and what is set.

use alloy_primitives::address;
use alloy_sol_types::sol;
use avalanche_ai_chain::{Evm, Method};
use avalanche_ai_gate::{Account, Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Address, Decimal, Fact, Result, U256};
use avalanche_ai_words::grammar::{Forms, Lack};
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    peers::warp_id,
    precompile::{AllowList, FEE_SETTINGS, FeeSetting, Members, Role, if_served},
};
use crate::history::Stretch;

/// The most accounts of one role that the summary spells out. The facts have all.
const MAX_SHOWN: usize = 8;

const BURN: Address = address!("0100000000000000000000000000000000000000");

sol! {
    function getFeeConfig() returns (uint256[8]);
    function currentRewardAddress() returns (address);
    function areFeeRecipientsAllowed() returns (bool);
}

pub(super) struct PrecompileRoles;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Only this account's roles: an address, a contact or "my wallet". Default: list everybody.
    address: Option<Account>,
    /// Only this precompile. Default: all.
    precompile: Option<AllowList>,
    #[serde(flatten)]
    stretch: Stretch,
}

impl Tool for PrecompileRoles {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "precompile_roles",
        "Who may deploy, transact, mint or set fees on this L1? The active precompiles with their \
         admins, managers and enabled accounts, the fee config, and where fees go.",
    );

    const FORMS: Forms = Forms {
        says: "the roles[ of {address}] on [{precompile!}the allow lists][the {precompile} list]",
        example: "Who may deploy contracts on this L1?",
        asks: &[
            "!^ (allow list|allowlist|whitelist) role|roles|status|check",
            "!precompile|allowlist|whitelist",
            "!allow list",
            "role",
            "admin * l1|chain|subnet|list",
            "who (can|may|is allowed to|is able to) deploy|transact",
            "who * send transactions",
            "who * mint * native|l1|chain|subnet|appchain",
            "who * set|change fee",
            "allowed to deploy|transact|mint",
            "can|may <account> deploy|transact",
            "native minter",
            "fee|reward manager",
            "!min|minimum base fee",
            "fees go",
        ],
        roles: &[
            "can|may|am|is <address:account>",
            "<address:other>",
            "<address:me>",
            "<_elsewhere:id>",
        ],
        common: super::precompile::LISTS,
        harmless: "l1 subnet appchain contract coin native enabled active admin manager list \
            config permission who",
        build: |mut roles| {
            // A chain that is named by its id is not the call's network.
            if roles.has("_elsewhere") {
                let hint = "Add that L1 under [networks.NAME] in config.toml, and ask with --network NAME.";
                return Err(Lack::refusal("allow lists are read on the L1's own network", hint));
            }
            if roles.all("precompile").len() > 1 {
                roles.take("precompile");
            }
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

impl ReadTool for PrecompileRoles {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let account = args.address.as_ref().map(|it| context.contract(it)).transpose()?;
        let lists = args.precompile.map_or_else(|| AllowList::ALL.to_vec(), |only| vec![only]);
        let evm = context.evm();
        let probes: Vec<_> =
            lists.iter().map(|it| it.role(evm, account.unwrap_or_default())).collect();
        let (roles, warp) = futures::try_join!(try_join_all(probes), warp_id(evm))?;
        let roles: Vec<_> = lists.iter().copied().zip(roles).collect();
        let active: Vec<_> = roles.iter().filter(|it| it.1.is_some()).map(|it| it.0).collect();
        let members = match account {
            None if !active.is_empty() => {
                Some(Members::read(&context, &active, args.stretch).await?)
            }
            _ => None,
        };

        let mut report = Report::default();
        report.lines.push(format!("On {}:", context.network().name()));
        for (list, role) in roles {
            report.facts.push(Fact::new(list, "active", role.is_some()));
            match (role, account, &members) {
                (Some(role), Some(account), _) => report.account(list, account, role),
                (Some(_), _, Some(members)) => report.members(list, members),
                _ => {
                    let who = if list.restricts() { "Anyone may" } else { "Nobody can" };
                    report
                        .lines
                        .push(format!("- {who} {}: the {list} is not active.", list.power()));
                }
            }
        }
        if account.is_none() && lists.contains(&AllowList::FeeManager) {
            report.fees(evm).await?;
        }
        if account.is_none() && active.contains(&AllowList::RewardManager) {
            report.rewards(&context).await?;
        }
        if account.is_none() && args.precompile.is_none() {
            report.facts.push(Fact::new("warp", "active", warp.is_some()));
            let state = if warp.is_some() { "active" } else { "not active, so ICM cannot work" };
            report.lines.push(format!("- Warp is {state}."));
        }

        let output = Output::new(report.lines.join("\n")).facts(report.facts).gaps(report.gaps);
        let Some(members) = members else { return Ok(output) };
        let unlisted = "roles given in the genesis or an upgrade, since the endpoint does not serve \
                        eth_getChainConfig. Ask about one account with address=.";
        Ok(members
            .coverage
            .describe(output)
            .gaps((!members.saw_config).then(|| unlisted.to_owned())))
    }
}

#[derive(Default)]
struct Report {
    lines: Vec<String>,
    facts: Vec<Fact>,
    gaps: Vec<String>,
}

impl Report {
    fn account(&mut self, list: AllowList, account: Address, role: Role) {
        let may = if role == Role::None { "may not" } else { "may" };
        let power = list.power();
        self.lines.push(format!("- {account} {may} {power}: its role on the {list} is {role}."));
        self.facts.push(Fact::new(format!("{account} on the {list}"), "role", role));
    }

    fn members(&mut self, list: AllowList, members: &Members) {
        let mut groups = Vec::new();
        for (role, _) in Role::LISTED {
            let accounts = members.with(list, role);
            self.facts.extend(accounts.iter().map(|it| Fact::new(list, role.to_string(), it)));
            let mut shown: Vec<_> =
                accounts.iter().take(MAX_SHOWN).map(Address::to_string).collect();
            if accounts.len() > MAX_SHOWN {
                shown.push(format!("and {} more", accounts.len() - MAX_SHOWN));
            }
            if !shown.is_empty() {
                groups.push(format!("{role} {}", shown.join(", ")));
            }
        }
        let who = match (groups.is_empty(), members.is_whole()) {
            (true, true) => "nobody".to_owned(),
            (true, false) => "nobody that could be found".to_owned(),
            (false, true) => groups.join("; "),
            (false, false) => format!("at least {}", groups.join("; ")),
        };
        let locked = if members.is_whole() && members.with(list, Role::Admin).is_empty() {
            " It has no admin, and only a network upgrade can give it one."
        } else {
            ""
        };
        self.lines.push(format!("- May {} ({list}): {who}.{locked}", list.power()));
    }

    async fn fees(&mut self, evm: &Evm) -> Result<()> {
        let Some(values) = fee_config(evm).await? else {
            let gap = "the fee config, since the endpoint does not serve eth_feeConfig. Only \
                       Subnet-EVM chains have one.";
            self.gaps.push(gap.to_owned());
            return Ok(());
        };
        let mut parts = Vec::new();
        for (FeeSetting { name, unit, .. }, value) in FEE_SETTINGS.into_iter().zip(values) {
            let value = Decimal::from_units(value, if unit == "gwei" { 9 } else { 0 });
            let fact = Fact::new("fee config", name, value);
            let fact = if unit.is_empty() { fact } else { fact.unit(unit) };
            parts.push(format!("{} {}", name.replace('_', " "), fact.reading()));
            self.facts.push(fact);
        }
        self.lines.push(format!("- Fee config: {}.", parts.join(", ")));
        Ok(())
    }

    async fn rewards(&mut self, context: &Context) -> Result<()> {
        let (evm, manager) = (context.evm(), AllowList::RewardManager.address());
        let (to_validators, recipient) = futures::try_join!(
            evm.call(manager, areFeeRecipientsAllowedCall {}),
            evm.call(manager, currentRewardAddressCall {}),
        )?;
        let (value, sentence) = match recipient {
            _ if to_validators => {
                ("validators".to_owned(), "go to whoever builds the block".to_owned())
            }
            BURN => ("burned".to_owned(), "are burned".to_owned()),
            _ => (recipient.to_string(), format!("go to {recipient}")),
        };
        self.facts.push(Fact::new(AllowList::RewardManager, "fees_go_to", value));
        self.lines.push(format!("- Fees {sentence}."));
        Ok(())
    }
}

/// From the fee manager, whose answer is traced, or else from the node.
async fn fee_config(evm: &Evm) -> Result<Option<Vec<U256>>> {
    if let Some(values) = evm.try_call(AllowList::FeeManager.address(), getFeeConfigCall {}).await?
    {
        return Ok(Some(values.to_vec()));
    }
    let at = |block: u64| evm.request(Method::FeeConfig, json!([format!("{block:#x}")]));
    let reply = if_served(evm.at_pin(at).await)?;
    let config = reply.as_ref().and_then(|reply| reply.get("feeConfig"));
    let setting = |key| config?.get(key).and_then(Value::as_u64).map(U256::from);
    Ok(FEE_SETTINGS.into_iter().map(|it| setting(it.key)).collect())
}
