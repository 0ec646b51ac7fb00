//! A rule's conditions, and which calls and spending they cover. Matching neither parses nor allocates.

use avalanche_ai_types::{Address, Environment};

use crate::{
    filter::{Addresses, AssetName, Capabilities, Filter, NetworkName},
    limit::Cap,
    money::{Outflow, OutflowKind, Spent},
    request::{Request, Target},
};

/// Conditions that must all hold. An absent one always does.
#[derive(Clone, Debug)]
pub(crate) struct When {
    pub capability: Option<Capabilities>,
    pub tool: Option<Filter<String>>,
    pub domain: Option<Filter<String>>,
    pub actor: Option<Filter<String>>,
    pub network: Option<Filter<NetworkName>>,
    pub environment: Option<Filter<Environment>>,
    pub to: Option<Addresses>,
    pub contract: Option<Addresses>,
    pub asset: Option<Filter<AssetName>>,
    pub cap: Option<Cap>,
}

impl When {
    pub(crate) fn covers_network(&self, call: &Call<'_>) -> bool {
        let network = |filter: &Filter<NetworkName>| {
            call.network.is_some_and(|name| filter.admits(|it| it.is(name, call.chain_id)))
        };
        let environment = |filter: &Filter<Environment>| {
            call.environment.is_some_and(|environment| filter.admits(|it| *it == environment))
        };
        self.network.as_ref().is_none_or(network)
            && self.environment.as_ref().is_none_or(environment)
    }

    /// Whether an earlier call counts towards this rule's cap.
    pub(crate) fn covers_spent(&self, spent: &Spent) -> bool {
        let call = Call {
            capabilities: spent.capabilities.iter().copied().collect(),
            actor: &spent.actor,
            tool: Some(&spent.tool),
            domain: spent.domain.as_deref(),
            ..Call::default()
        };
        self.covers_caller(&call)
            && self.covers_contracts(&spent.contracts)
            && self.covers_assets(&spent.outflows)
    }

    /// Whether an outflow counts towards this rule's cap. A cap on recipients leaves out fees,
    /// and takes in an outflow whose recipient is unknown.
    pub(crate) fn covers_outflow(&self, outflow: &Outflow) -> bool {
        self.to.as_ref().is_none_or(|to| {
            outflow.kind != OutflowKind::Fee && outflow.to.is_none_or(|it| to.admits(it))
        })
    }

    pub(crate) fn covers_caller(&self, call: &Call<'_>) -> bool {
        let named =
            |filter: &Filter<String>, name: &str| filter.admits(|it| it.eq_ignore_ascii_case(name));
        // A direct call is outside every domain. A task that has not started is in none yet.
        let domain = call.domain.or(call.tool.map(|_| ""));
        let actor = |filter: &Filter<String>| {
            // `mcp:cursor via http:alice` is both, or a token could shed its rules by using MCP.
            let names = || call.actor.split(" via ").flat_map(|name| [name, actor_kind(name)]);
            filter.admits(|it| names().any(|name| it.eq_ignore_ascii_case(name)))
        };
        self.capability.is_none_or(|wanted| wanted.overlaps(call.capabilities))
            && self.tool.as_ref().is_none_or(|it| call.tool.is_some_and(|tool| named(it, tool)))
            && self.domain.as_ref().is_none_or(|it| domain.is_some_and(|domain| named(it, domain)))
            && self.actor.as_ref().is_none_or(actor)
    }

    pub(crate) fn covers_contracts(&self, contracts: &[Address]) -> bool {
        self.contract.as_ref().is_none_or(|filter| contracts.iter().any(|it| filter.admits(*it)))
    }

    pub(crate) fn covers_assets(&self, outflows: &[Outflow]) -> bool {
        self.asset.as_ref().is_none_or(|filter| {
            let mut moved = outflows.iter().filter(|it| it.kind != OutflowKind::Fee);
            // A cap that is narrowed to the coin must not miss its wrapped form.
            let or_wrapped = self.cap.is_some() && !filter.negated;
            moved.any(|Outflow { asset, .. }| {
                filter.admits(|name| name.is(asset) || or_wrapped && name.is_wrapped_as(asset))
            })
        })
    }
}

/// `mcp` of `mcp:claude`.
pub(crate) fn actor_kind(actor: &str) -> &str {
    actor.split_once(':').map_or(actor, |(kind, _)| kind)
}

/// A request without its money, in the form in which rules compare it.
#[derive(Default)]
pub(crate) struct Call<'a> {
    pub capabilities: Capabilities,
    pub actor: &'a str,
    pub tool: Option<&'a str>,
    pub domain: Option<&'a str>,
    pub network: Option<&'a str>,
    pub chain_id: Option<u64>,
    pub environment: Option<Environment>,
}

impl<'a> Call<'a> {
    pub(crate) fn of(request: &Request<'a>) -> Self {
        Self {
            capabilities: request.known_capabilities().collect(),
            actor: request.actor,
            tool: request.tool,
            domain: request.domain,
            ..Self::on(request.network)
        }
    }

    pub(crate) fn on(target: Target<'a>) -> Self {
        let Target::Known { name, chain_id, .. } = target else { return Self::default() };
        Self {
            network: Some(name),
            chain_id: Some(chain_id),
            environment: target.environment(),
            ..Self::default()
        }
    }
}
