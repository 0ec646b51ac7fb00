//! Trying every read tool on a real network, with arguments found on that network.

use std::{sync::Arc, time::Duration};

use avalanche_ai_chain::{Evm, Network, Node, NodeMethod, Trace};
use avalanche_ai_gate::{Reach, ToolInfo};
use avalanche_ai_types::{Id, Problem, ProblemKind, Result, text::shorten};
use futures::{StreamExt, join, stream};
use serde_json::{Map, Value, json};

use super::Finding;
use crate::{CancellationToken, Options, Runtime, Status};

/// How long one tool may take.
const PATIENCE: Duration = Duration::from_secs(60);
const TOOLS_AT_ONCE: usize = 3;
/// How far back a transaction is looked for, and how many blocks a scan covers.
const RECENT_BLOCKS: u64 = 20;

/// The arguments of tools that need more than, or other than, their required ones. Each is an
/// argument's name and the name of its sample.
const NEEDS: &[(&str, &[(&str, &str)])] = &[
    ("stake_get", &[("address", "p_address"), ("node_id", "node_id")]),
    ("staking_reward", &[("amount", "amount"), ("days", "days")]),
    ("portfolio", &[("address", "both_addresses")]),
    ("l1_describe", &[("subnet_id", "subnet_id")]),
    ("l1_validators", &[("subnet_id", "subnet_id")]),
    ("payment_find", &[("from", "address")]),
    ("icm_message_status", &[("hash", "hash")]),
    ("pool_state", &[("address", "token")]),
    ("funds_trace", &[("address", "address"), ("from_block", "from_block")]),
    ("approvals_scan", &[("address", "address"), ("from_block", "from_block")]),
    ("contract_call", &[("address", "token")]),
    ("contract_inspect", &[("address", "token")]),
    ("contract_risk", &[("address", "token")]),
    ("simulate", &[("from", "address"), ("to", "token"), ("function", "function")]),
];

impl Runtime {
    /// Calls each tool that reads a chain, through the gate, and says how it went.
    #[doc(hidden)]
    pub async fn try_read_tools(&self, network: &str) -> Vec<Finding> {
        let reached = self.check_network(network).await;
        let network = match reached.and_then(|_| self.gate().networks().resolve(network)) {
            Ok(network) => network,
            Err(problem) => return vec![Finding::of("live", Err(problem))],
        };
        let (on_evm, on_node) = join!(evm_samples(&network), node_samples(&network));
        let (mut findings, mut samples) = (Vec::new(), Map::new());
        for (name, found) in [("live samples (EVM)", on_evm), ("live samples (P-Chain)", on_node)] {
            match found {
                Ok(Value::Object(found)) => samples.extend(found),
                Ok(_) => {}
                Err(problem) => findings.push(Finding::of(name, Err(problem))),
            }
        }
        samples.retain(|_, sample| !sample.is_null());
        let both = ["address", "p_address"].iter().filter_map(|name| samples.get(*name).cloned());
        samples.insert("both_addresses".into(), both.collect());
        let tools = self.gate().catalog().tools();
        let tools = tools.filter(|it| it.is_read_only() && it.reach == Reach::Chain);
        let tries: Vec<_> =
            tools.map(|tool| self.try_tool(tool, &samples, network.name())).collect();
        findings.extend(stream::iter(tries).buffered(TOOLS_AT_ONCE).collect::<Vec<_>>().await);
        findings
    }

    async fn try_tool(
        &self,
        tool: &ToolInfo,
        samples: &Map<String, Value>,
        network: &str,
    ) -> Finding {
        let name = format!("tool {}", tool.name);
        let by_hand = format!("Try it yourself: avalanche-ai call {}", tool.usage());
        let arguments = match arguments(tool, samples) {
            Ok(arguments) => arguments,
            Err(lacking) => {
                let detail = format!("not tried: no sample of `{lacking}` was found on {network}");
                return Finding::warning(&name, detail, &by_hand);
            }
        };
        let cancel = CancellationToken::new();
        let options = Options::default().network(network).read_only().cancel_on(cancel.clone());
        let timer = tokio::spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            cancel.cancel();
        });
        let task = self.call(&tool.name, arguments.into(), options).await;
        timer.abort();
        let task = match task {
            Ok(task) => task,
            Err(problem) => return Finding::of(name, Err(problem)),
        };
        let gap = task.calls.first().and_then(|call| call.output.pointer("/gaps/0")?.as_str());
        match (task.status, task.error, gap) {
            (Status::Cancelled, ..) => {
                let detail = format!("stopped after {} s", PATIENCE.as_secs());
                Finding::warning(&name, detail, &by_hand)
            }
            (_, Some(problem), _) if problem.kind == ProblemKind::Failed => {
                Finding::of(name, Err(problem))
            }
            // The sample did not suit it, or policy forbids it: neither shows a fault.
            (_, Some(problem), _) => Finding::warning(&name, problem.message, &problem.hint),
            (_, None, Some(gap)) => {
                Finding::of(name, Ok(format!("answered, without {}", shorten(gap, 200))))
            }
            (_, None, None) => {
                let first = task.answer.lines().next().unwrap_or_default();
                Finding::of(name, Ok(shorten(first, 100).into_owned()))
            }
        }
    }
}

/// A sample for each argument that `tool` needs, or the name of one that has none.
fn arguments(tool: &ToolInfo, samples: &Map<String, Value>) -> Result<Map<String, Value>, String> {
    let required = tool.schema().get("required").and_then(Value::as_array).into_iter().flatten();
    // Without it, a scan could cover the whole chain.
    let scans = tool.schema().pointer("/properties/from_block").map(|_| "from_block");
    let usual = required.filter_map(Value::as_str).chain(scans).map(|name| (name, name));
    let special = NEEDS.iter().filter(|it| it.0 == tool.name).flat_map(|it| it.1).copied();
    let wanted: std::collections::BTreeMap<_, _> = usual.chain(special).collect();
    (wanted.into_iter())
        .map(|(name, sample)| Ok((name.to_owned(), samples.get(sample).ok_or(name)?.clone())))
        .collect()
}

async fn evm_samples(network: &Arc<Network>) -> Result<Value> {
    let evm = Evm::new(Arc::clone(network), Trace::default());
    let head = evm.pin().await?;
    let first = head.saturating_sub(RECENT_BLOCKS);
    let mut recent = None;
    for number in (first..=head).rev() {
        recent =
            evm.full_block(number).await?.and_then(|block| block.transactions.into_iter().next());
        if recent.is_some() {
            break;
        }
    }
    let registry = network.registry();
    let token = registry.token("WAVAX").or(registry.tokens().next()).map(|it| it.address);
    Ok(json!({
        "hash": recent.as_ref().map(|it| it.hash),
        "address": token.or(recent.map(|it| it.from)).map(|it| it.to_string()),
        "token": token.map(|it| it.to_string()),
        "function": "totalSupply()(uint256)",
        "from_block": first,
        "time": avalanche_ai_types::Timestamp::from_seconds(evm.header().await?.timestamp),
    }))
}

async fn node_samples(network: &Arc<Network>) -> Result<Value> {
    if network.node_endpoint().is_none() {
        return Ok(Value::Null);
    }
    let node = Node::new(Arc::clone(network), Trace::default());
    let (validators, rules, subnet) =
        join!(node.validators(), node.staking_rules(), some_subnet(&node));
    // The newest is the least likely to be from the genesis, whose transactions a node lacks.
    let validator = validators?.into_iter().max_by_key(|it| it.start);
    let validator = validator.as_ref();
    Ok(json!({
        "node_id": validator.map(|it| it.node_id),
        "tx_id": validator.and_then(|it| it.tx_id),
        "p_address": validator.and_then(|it| it.validation_reward_owner.addresses.first()),
        "amount": rules.map_err(Problem::from)?.min_delegator_stake.to_string(),
        "days": 30,
        "subnet_id": subnet,
    }))
}

/// The network's own subnet, or else any that has a chain. The method that lists them is
/// deprecated, so a node may well lack it.
async fn some_subnet(node: &Node) -> Option<Id> {
    let is_l1 = |id: &Id| *id != Id::ZERO;
    if let Some(own) = node.network().subnet_id().filter(is_l1) {
        return Some(own);
    }
    let listed: Value = node.call(NodeMethod::PlatformGetBlockchains, json!({})).await.ok()?;
    let chains = listed.get("blockchains")?.as_array()?.iter();
    chains.filter_map(|chain| chain.get("subnetID")?.as_str()?.parse().ok()).find(is_l1)
}
