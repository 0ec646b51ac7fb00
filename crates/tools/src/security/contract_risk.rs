//! `contract_risk`: who can upgrade, mint, pause or block.

use avalanche_ai_gate::{Account, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Capability, Fact, Result, text::count};
use avalanche_ai_words::grammar::{Forms, need};
use futures::future::{OptionFuture, join};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    powers::{Finding, Power, findings, unnamed},
    suspects::suspects,
};
use crate::inspection::{Controller, inspect};

/// The powers whose absence is worth a sentence.
const ASKED: [Power; 4] = [Power::Upgrade, Power::Mint, Power::Pause, Power::Block];

pub(super) struct ContractRisk;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The contract: an address, a listed symbol or a name.
    address: Account,
    /// More accounts to try its privileged functions from, such as old holders of a role.
    #[serde(default)]
    holders: Vec<Account>,
}

impl Tool for ContractRisk {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::ChainRead, Capability::ChainSimulate],
        ..Spec::read(
            "contract_risk",
            "Who can upgrade, mint, pause or block in this contract, and is that one key, a Safe \
             or a timelock? Each finding with its evidence, and what could not be checked.",
        )
    };

    const FORMS: Forms = Forms {
        says: "who has powers over {address}",
        example: "Who can upgrade, mint or pause 0x…?",
        asks: &[
            "!what can * admin|owner|deployer|issuer|team",
            "!admin|owner of <contract> do",
            "!able to upgrade|mint|pause|freeze|blacklist",
            "!can <contract> be upgrade|mint|pause|freeze|blacklist",
            "!can|could * upgrade|mint|pause|freeze|blacklist|block|rug",
            "who control",
            "owner can",
            "!upgradeable|upgradable|pausable|mintable|renounced|timelock|backdoor|centralization|centralized",
            "admin key|power|right|function",
            "privilege|audit",
            "contract * risk|safe|dangerous|risky",
            "risk|risky|review * contract",
            "!red flag",
            "security review|check",
            "<contract> have * blacklist|pause|mint",
            "code * swapped|changed|replaced",
            "!risk check|review|assessment",
            "why * <other> * risky",
        ],
        roles: &["<address+:contract>", "contract|of <address:party>", "^ audit <address:party>"],
        harmless: "contract token team owner ownership admin hold upgrade mint pause freeze \
            blacklist fund anyone they more new transfer key issuer dev review establish power \
            who switch holder",
        needs: &[need("address", "Which contract?")],
        ..Forms::NONE
    };
}

impl ReadTool for ContractRisk {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (address, evm) = (context.contract(&args.address)?, context.evm());
        let given = args.holders.iter().map(|it| context.contract(it)).collect::<Result<_>>()?;
        let found = inspect(evm, address).await?;
        let (suspects, untried) = suspects(evm, &found, given).await?;
        let owner = OptionFuture::from(found.owner.map(|it| Controller::of(evm, it)));
        let (findings, owner) = join(findings(evm, &found, &suspects), owner).await;
        let (findings, owner) = (findings?, owner.transpose()?);

        let (network, block) = (context.network().name(), evm.pin().await?);
        let powers = count(findings.len(), "power");
        let mut summary =
            vec![format!("Found {powers} over {address} on {network} at block {block}.")];
        summary.extend(findings.iter().map(Finding::sentence));
        let absent = ASKED.iter().filter(|&&it| findings.iter().all(|found| found.power != it));
        let absent: Vec<&str> = absent.map(|it| it.name()).collect();
        if !absent.is_empty() {
            summary.push(format!(
                "No function with a usual name was found to: {}. That does not prove that nobody can.",
                absent.join(", ")
            ));
        }
        summary.extend(found.proxy_sentences());
        summary.extend(owner.iter().map(|it| format!("Its owner is {it}.")));

        let mut controllers: Vec<&Controller> =
            findings.iter().flat_map(Finding::controllers).chain(&owner).collect();
        controllers.sort_by_key(|it| it.address());
        controllers.dedup_by_key(|it| it.address());
        let mut facts: Vec<Fact> = findings.iter().flat_map(|it| it.facts(address)).collect();
        facts.extend(absent.iter().map(|it| Fact::new(address, "power_not_found", it)));
        facts.extend(found.proxy_facts());
        facts.extend(found.owner.map(|it| Fact::new(address, "owner", it)));
        facts.extend(controllers.iter().flat_map(|it| it.facts()));

        let unnamed = unnamed(&found).count();
        let unnamed = (unnamed > 0)
            .then(|| format!("what {} with no known name can change.", count(unnamed, "function")));
        let always = "the source code, bugs, and holders that the contract does not name. \
                      Functions are judged by their names, and a trial shows only this block.";
        let listed = findings
            .iter()
            .map(|it| json!({"power": it.power, "holders": it.who(), "evidence": it.evidence}));
        Ok(Output::new(summary.join("\n"))
            .facts(facts)
            .gaps(found.gaps.iter().cloned().chain(untried).chain(unnamed))
            .gaps(controllers.iter().filter_map(|it| it.blind_spot()))
            .gaps([always.to_owned()])
            .with("findings", listed.collect::<Vec<_>>()))
    }
}
