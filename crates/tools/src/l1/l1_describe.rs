//! What is this L1: its chains, their VM and fees, and who manages its validators?

use avalanche_ai_chain::{
    Method,
    node::{PlatformTx, Subnet, SubnetValidator},
};
use avalanche_ai_gate::{Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Address, Chain, Decimal, Fact, Id, NanoAvax, Problem, Result, U256, text::count,
};
use avalanche_ai_words::grammar::Forms;
use futures::{future::join_all, join, try_join};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::subnet::subnet_id;
use crate::primary::Gaps;

/// The most chains of one subnet that are described.
const MAX_CHAINS: usize = 20;

/// Subnet-EVM's precompiles, by their keys in a genesis.
const PRECOMPILES: [(&str, &str); 6] = [
    ("contractDeployerAllowListConfig", "deployer allow list"),
    ("contractNativeMinterConfig", "native minter"),
    ("txAllowListConfig", "transaction allow list"),
    ("feeManagerConfig", "fee manager"),
    ("rewardManagerConfig", "reward manager"),
    ("warpConfig", "Warp"),
];

/// Each setting of a fee config: its key, its fact's name and its unit.
const FEE_SETTINGS: [(&str, &str, &str); 4] = [
    ("gasLimit", "gas_limit", "gas"),
    ("minBaseFee", "min_base_fee", "gwei"),
    ("targetBlockRate", "target_block_rate", "s"),
    ("targetGas", "target_gas", "gas"),
];

pub(super) struct L1Describe;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The L1's subnet id. Default: that of the network, if it is an L1.
    subnet_id: Option<Id>,
    /// The id of one of its chains, in place of subnet_id.
    blockchain_id: Option<Id>,
}

impl Tool for L1Describe {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "l1_describe",
        "What is this L1 or subnet? Its chains with their VM, chain id, precompiles and fee config, \
         and its validator manager or owners.",
    );

    const FORMS: Forms = Forms {
        says: "what [{subnet_id!}{blockchain_id!}this network's L1][the subnet {subnet_id}][the blockchain {blockchain_id}] is",
        example: "Describe subnet ID",
        asks: &[
            "describe|about * subnet|l1|blockchain",
            "describe <id>",
            "what is subnet|blockchain|l1",
            "which|what chains",
            "!validator manager",
            "who manage * validator",
            "fee config",
            "vm",
            "who own subnet|l1",
            "convert * l1",
            "precompile * <id>",
            "subnet|blockchain|l1 <id>",
            "<id>",
        ],
        common: super::subnet::IDS,
        harmless: "subnet l1 blockchain run use id enabled config configuration who where",
        ..Forms::NONE
    };
}

impl ReadTool for L1Describe {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let node = context.node();
        let id = subnet_id(&context, args.subnet_id, args.blockchain_id).await?;
        let (subnet, rest) = join!(node.subnet(id), async {
            try_join!(node.blockchains(id), node.subnet_validators(id), node.height(Chain::P))
        });
        let (subnet, (chains, validators, height)) = (subnet?, rest?);
        let mut report =
            Report { height, lines: Vec::new(), facts: Vec::new(), gaps: Gaps::default() };
        report.subnet(id, &subnet, &validators, chains.len(), context.network().name());
        if chains.len() > MAX_CHAINS {
            report.gaps.note(format!("the chains after the first {MAX_CHAINS}"));
        }
        let read = async |chain: &Id| {
            (*chain, join!(node.platform_tx(*chain), live_fees(&context, *chain)))
        };
        for (chain, (creation, live)) in join_all(chains.iter().take(MAX_CHAINS).map(read)).await {
            let creation =
                report.gaps.optional(&format!("how chain {chain} was created"), creation);
            report.chain(chain, &creation.flatten().unwrap_or_default(), live);
        }
        Ok(Output::new(report.lines.join("\n")).facts(report.facts).gaps(report.gaps.finish()?))
    }
}

/// A chain's fee config as it stands, and where that was read.
struct LiveFees {
    config: Value,
    network: String,
    block: u64,
}

/// Asks the chain itself, if a network is set up for it.
async fn live_fees(context: &Context, chain: Id) -> Option<Result<LiveFees>> {
    let network = context.networks().iter().find(|it| it.blockchain_id() == Some(chain))?.name();
    let read = async {
        let evm = context.also_on(network)?.evm().clone();
        let block = evm.pin().await?;
        let reply: Value = evm.request(Method::FeeConfig, json!([format!("{block:#x}")])).await?;
        let config = reply.get("feeConfig").cloned().unwrap_or_default();
        Ok::<_, Problem>(LiveFees { config, network: network.to_owned(), block })
    };
    Some(read.await)
}

struct Report {
    height: u64,
    lines: Vec<String>,
    facts: Vec<Fact>,
    gaps: Gaps,
}

impl Report {
    fn fact(&mut self, fact: Fact) {
        self.facts.push(fact.at_height(self.height));
    }

    fn subnet(
        &mut self,
        id: Id,
        subnet: &Subnet,
        validators: &[SubnetValidator],
        chains: usize,
        network: &str,
    ) {
        let inactive = validators.iter().filter(|it| it.balance == Some(NanoAvax(0))).count();
        let kind = if subnet.is_l1() { "an L1" } else { "not converted to an L1" };
        let idle =
            if inactive > 0 { format!(", {inactive} of them inactive") } else { String::new() };
        self.lines.push(format!(
            "Subnet {id} on {network} is {kind}. It has {} and {}{idle}.",
            count(chains, "chain"),
            count(validators.len(), "validator"),
        ));
        self.fact(Fact::new(id, "is_l1", subnet.is_l1()));
        self.fact(Fact::new(id, "chains", chains));
        self.fact(Fact::new(id, "validators", validators.len()));
        self.fact(Fact::new(id, "inactive_validators", inactive));
        if subnet.is_l1() {
            let (bytes, chain) = (&subnet.manager_address, subnet.manager_chain);
            let manager =
                Address::try_from(bytes.as_ref()).map_or(bytes.to_string(), |it| it.to_string());
            self.lines.push(format!("Its validator manager is {manager} on chain {chain}."));
            self.fact(Fact::new(id, "validator_manager", manager));
            self.fact(Fact::new(id, "validator_manager_chain", chain));
        } else {
            let owners: Vec<_> = subnet.control_keys.iter().map(ToString::to_string).collect();
            let threshold = subnet.threshold;
            self.lines.push(format!("It is governed by {threshold} of: {}.", owners.join(", ")));
            self.fact(Fact::new(id, "threshold", threshold));
            owners.iter().for_each(|owner| self.fact(Fact::new(id, "owner", owner)));
        }
    }

    fn chain(&mut self, id: Id, creation: &PlatformTx, live: Option<Result<LiveFees>>) {
        let config =
            creation.genesis().and_then(|it| it.get("config").cloned()).unwrap_or_default();
        let mut line = format!("Chain {id}");
        if let Some(name) = &creation.chain_name {
            self.fact(Fact::new(id, "name", name).untrusted());
        }
        if let Some(vm) = creation.vm_id {
            let is_stock =
                vm.0.strip_prefix(b"subnetevm").is_some_and(|rest| rest.iter().all(|it| *it == 0));
            line +=
                &if is_stock { " runs Subnet-EVM".to_owned() } else { format!(" runs VM {vm}") };
            self.fact(Fact::new(id, "vm_id", vm));
        }
        if let Some(chain_id) = config.get("chainId").and_then(Value::as_u64) {
            line += &format!(", with EVM chain id {chain_id}");
            self.fact(Fact::new(id, "chain_id", chain_id));
        }
        self.lines.push(line + ".");
        // One without a time is accepted, and never activates.
        let is_set = |key: &str| config.get(key).and_then(|it| it.get("blockTimestamp")).is_some();
        let precompiles: Vec<_> =
            PRECOMPILES.iter().filter(|it| is_set(it.0)).map(|it| it.1).collect();
        if !precompiles.is_empty() {
            self.lines.push(format!("- Precompiles in its genesis: {}", precompiles.join(", ")));
            precompiles
                .iter()
                .for_each(|name| self.fact(Fact::new(id, "genesis_precompile", name)));
        }
        let what = format!("the current fee config of chain {id}");
        if live.is_none() && !config.is_null() {
            self.gaps.note(format!(
                "{what}, and later upgrades. Add a network with its `blockchain_id` and `rpc_url`."
            ));
        }
        let live = live.and_then(|live| self.gaps.optional(&what, live));
        self.fees(id, config.get("feeConfig"), live.as_ref());
    }

    fn fees(&mut self, id: Id, at_genesis: Option<&Value>, live: Option<&LiveFees>) {
        let Some(config) = live.map(|it| &it.config).or(at_genesis) else { return };
        let mut parts = Vec::new();
        for (key, name, unit) in FEE_SETTINGS {
            let Some(number) = config.get(key).and_then(Value::as_u64) else { continue };
            let value = Decimal::from_units(U256::from(number), if unit == "gwei" { 9 } else { 0 });
            parts.push(format!("{} {value} {unit}", name.replace('_', " ")));
            match live {
                Some(live) => {
                    let fact = Fact::new(id, name, value).unit(unit);
                    self.facts.push(fact.on(&live.network).at_block(live.block));
                }
                None => self.fact(Fact::new(id, format!("genesis_{name}"), value).unit(unit)),
            }
        }
        let when = if live.is_some() { "now" } else { "in its genesis" };
        self.lines.push(format!("- Fee config {when}: {}", parts.join(", ")));
    }
}
