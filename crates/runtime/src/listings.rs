//! What is set up: tools, domains, networks, and what policy would say.

use avalanche_ai_chain::Network;
use avalanche_ai_gate::{ToolInfo, target};
use avalanche_ai_policy::{Permission, Request, Target};
use avalanche_ai_types::{Capability, Environment, Result, Risk, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Runtime, domains::Domain};

/// A tool.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ToolListing {
    pub name: String,
    pub description: String,
    pub capabilities: Vec<Capability>,
    pub risk: Risk,
    pub read_only: bool,
    /// The domains that may call it.
    pub domains: Vec<String>,
    pub usage: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

/// A domain.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DomainListing {
    pub id: String,
    pub title: String,
    /// The most that its tools may need.
    pub capabilities: Vec<Capability>,
    pub risk: Risk,
    pub tools: Vec<String>,
    pub examples: Vec<String>,
    pub prompt: String,
}

/// A network.
#[derive(Debug, Serialize, JsonSchema)]
pub struct NetworkListing {
    pub name: String,
    pub aliases: Vec<String>,
    pub chain_id: u64,
    pub environment: Environment,
    /// The coin's symbol.
    pub symbol: String,
    /// The hosts of its EVM endpoints.
    pub endpoints: Vec<String>,
    /// The host of its P-Chain, X-Chain, info and health APIs.
    pub node: Option<String>,
    /// The symbols in its registry.
    pub tokens: Vec<String>,
    /// Whether tasks that name no network use it.
    pub default: bool,
}

/// A request to put to policy, without running anything.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    /// Added to the tool's, if a tool is named.
    pub capabilities: Vec<String>,
    /// Default: the tool's, or else that of the capabilities.
    pub risk: Option<Risk>,
    pub network: Option<String>,
    pub tool: Option<String>,
    pub domain: Option<String>,
    pub actor: Option<String>,
}

/// What policy would say.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Ruling {
    pub verdict: Verdict,
    /// The rules that give the verdict.
    pub rules: Vec<String>,
    /// One for each rule.
    pub reasons: Vec<String>,
    pub network: String,
}

#[doc(hidden)]
impl Runtime {
    pub fn list_tool(&self, tool: &ToolInfo) -> ToolListing {
        let callers = self.domains().iter().filter(|domain| domain.mask().admits(tool));
        ToolListing {
            name: tool.name.clone(),
            description: tool.description.clone(),
            capabilities: tool.capabilities.clone(),
            risk: tool.risk,
            read_only: tool.is_read_only(),
            domains: callers.map(|domain| domain.id.clone()).collect(),
            usage: tool.usage(),
            schema: tool.schema().clone(),
        }
    }

    pub fn list_domain(&self, domain: &Domain) -> DomainListing {
        let mask = domain.mask();
        let tools = self.gate().catalog().tools().filter(|tool| mask.admits(tool));
        DomainListing {
            id: domain.id.clone(),
            title: domain.title.clone(),
            capabilities: domain.capabilities.clone(),
            risk: domain.risk,
            tools: tools.map(|tool| tool.name.clone()).collect(),
            examples: domain.examples.clone(),
            prompt: domain.prompt.trim().to_owned(),
        }
    }

    /// Every network, or the one of this `name`.
    pub async fn list_networks(&self, name: Option<&str>) -> Result<Vec<NetworkListing>> {
        let networks = self.gate().networks();
        let default = networks.resolve(self.layers(None).await?.network()).ok();
        let list = |network: &Network| NetworkListing {
            name: network.name().to_owned(),
            aliases: network.aliases().to_vec(),
            chain_id: network.chain_id(),
            environment: network.environment(),
            symbol: network.symbol().to_owned(),
            endpoints: network.endpoints().into_iter().map(str::to_owned).collect(),
            node: network.node_endpoint().map(str::to_owned),
            tokens: network.registry().tokens().map(|token| token.symbol.clone()).collect(),
            default: default.as_ref().is_some_and(|it| it.name() == network.name()),
        };
        Ok(match name {
            Some(name) => vec![list(&*networks.resolve(name)?)],
            None => networks.iter().map(|network| list(network)).collect(),
        })
    }

    /// What policy would say of a request.
    pub async fn ask_policy(&self, question: &Question) -> Result<Ruling> {
        let tool =
            question.tool.as_deref().map(|name| self.gate().catalog().tool(name)).transpose()?;
        let domain = question.domain.as_deref().map(|id| self.domains().get(id)).transpose()?;
        let asked = question.capabilities.iter().map(|name| Permission::from(name.as_str()));
        let of_tool = tool.into_iter().flat_map(|tool| tool.capabilities.iter().copied());
        let known = question.capabilities.iter().filter_map(|name| name.parse().ok());
        let implied = Risk::of(known).max(tool.map_or(Risk::Low, |tool| tool.risk));
        let layers = self.layers(question.network.as_deref()).await?;
        let network = self.gate().networks().resolve(layers.network());
        let decision = self.gate().policy().evaluate(&Request {
            capabilities: &asked.chain(of_tool.map(Permission::from)).collect::<Vec<_>>(),
            risk: question.risk.unwrap_or(implied),
            actor: question.actor.as_deref().unwrap_or("operator"),
            tool: tool.map(|tool| tool.name.as_str()),
            domain: domain.map(|domain| domain.id.as_str()),
            network: network.as_deref().map_or(Target::Unknown(layers.network()), target),
            money: None,
        });
        let network = network.as_deref().map_or(layers.network(), Network::name).to_owned();
        Ok(Ruling {
            verdict: decision.verdict,
            rules: decision.rules,
            reasons: decision.reasons,
            network,
        })
    }
}
