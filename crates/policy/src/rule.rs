//! An operator's rule, and whether it matches. Matching neither parses nor allocates.

use std::{collections::BTreeSet, fmt, sync::Arc};

use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Capability, Environment, Verdict, text::quoted,
};

use crate::{
    Beneficiary, Money, Outflow, OutflowKind, Quorum, Request, RuleSummary, Spent, Target,
    cap::{Cap, Excess},
    money::is_wrapped,
    names::Mention,
};

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub id: String,
    pub why: String,
    pub verdict: Verdict,
    pub when: When,
    pub quorum: Option<Quorum>,
    /// The outside names in `when` and in the examples.
    pub mentions: Vec<Mention>,
}

impl Rule {
    pub(crate) fn summary(&self) -> RuleSummary<'_> {
        RuleSummary { id: &self.id, verdict: self.verdict, why: &self.why }
    }
}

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

pub(crate) enum Outcome<'a> {
    Miss,
    /// With the cap that was passed, if the rule has one.
    Match(Option<Excess<'a>>),
}

/// Why a rule cannot be evaluated, as a clause.
pub(crate) type Unevaluable = String;

impl When {
    pub(crate) fn test<'a>(
        &'a self,
        call: &Call<'_>,
        money: Option<&'a Money>,
    ) -> Result<Outcome<'a>, Unevaluable> {
        if !self.covers_caller(call) || !self.covers_network(call) {
            return Ok(Outcome::Miss);
        }
        if self.to.is_none()
            && self.contract.is_none()
            && self.asset.is_none()
            && self.cap.is_none()
        {
            return Ok(Outcome::Match(None));
        }
        let Some(money) = money else { return Ok(Outcome::Miss) };
        if !self.covers_contracts(&money.contracts) || !self.covers_assets(&money.outflows) {
            return Ok(Outcome::Miss);
        }
        if let Some(to) = &self.to {
            money.beneficiaries.iter().try_for_each(|it| to.check_name(it))?;
            if !money.beneficiaries.iter().any(|it| to.admits(it.address)) {
                return Ok(Outcome::Miss);
            }
        }
        let Some(cap) = &self.cap else { return Ok(Outcome::Match(None)) };
        let excess = cap.excess(self, call.chain_id, money)?;
        Ok(if excess.is_some() { Outcome::Match(excess) } else { Outcome::Miss })
    }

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

    fn covers_caller(&self, call: &Call<'_>) -> bool {
        let named =
            |filter: &Filter<String>, name: &str| filter.admits(|it| it.eq_ignore_ascii_case(name));
        // A direct call is outside every domain. A task that has not started is in none yet.
        let domain = call.domain.or(call.tool.map(|_| ""));
        let actor = |filter: &Filter<String>| {
            // `mcp:cursor via http:alice` is both, or a token could shed its rules by using MCP.
            let names = || call.actor.split(" via ").flat_map(|name| [name, actor_kind(name)]);
            filter.admits(|it| names().any(|name| it.eq_ignore_ascii_case(name)))
        };
        self.capability.is_none_or(|wanted| wanted.0 & call.capabilities.0 != 0)
            && self.tool.as_ref().is_none_or(|it| call.tool.is_some_and(|tool| named(it, tool)))
            && self.domain.as_ref().is_none_or(|it| domain.is_some_and(|domain| named(it, domain)))
            && self.actor.as_ref().is_none_or(actor)
    }

    fn covers_contracts(&self, contracts: &[Address]) -> bool {
        self.contract.as_ref().is_none_or(|filter| contracts.iter().any(|it| filter.admits(*it)))
    }

    fn covers_assets(&self, outflows: &[Outflow]) -> bool {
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

/// A set of capabilities, one bit each.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Capabilities(u32);

impl FromIterator<Capability> for Capabilities {
    fn from_iter<I: IntoIterator<Item = Capability>>(capabilities: I) -> Self {
        Self(capabilities.into_iter().fold(0, |bits, it| bits | 1 << it as u32))
    }
}

/// `[a, b]`, or `{ not = [a, b] }`.
#[derive(Clone, Debug)]
pub(crate) struct Filter<T> {
    pub items: Vec<T>,
    pub negated: bool,
}

impl<T> Filter<T> {
    pub(crate) fn admits(&self, is_it: impl Fn(&T) -> bool) -> bool {
        self.items.iter().any(is_it) != self.negated
    }
}

/// A [`Filter`] of addresses, which can be long.
#[derive(Clone, Debug)]
pub(crate) struct Addresses {
    /// A named list is kept once, however many rules use it.
    pub lists: Vec<Arc<BTreeSet<Address>>>,
    /// The entries of `[addresses]` from which some of them came.
    pub names: Vec<String>,
    pub negated: bool,
}

impl Addresses {
    fn contains(&self, address: &Address) -> bool {
        self.lists.iter().any(|list| list.contains(address))
    }

    fn admits(&self, address: Address) -> bool {
        self.contains(&address) != self.negated
    }

    /// A rule about `acme` must not quietly stop matching when the contact `acme` is repointed.
    fn check_name(&self, beneficiary: &Beneficiary) -> Result<(), Unevaluable> {
        let Beneficiary { address, name: Some(name), .. } = beneficiary else { return Ok(()) };
        if self.names.iter().any(|it| it.eq_ignore_ascii_case(name)) && !self.contains(address) {
            let name = quoted(name);
            return Err(format!("the contact {name} is {address}, and in policy.toml it is not"));
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum NetworkName {
    Name(String),
    ChainId(u64),
}

impl NetworkName {
    fn is(&self, name: &str, chain_id: Option<u64>) -> bool {
        match self {
            Self::Name(it) => it.eq_ignore_ascii_case(name),
            Self::ChainId(it) => Some(*it) == chain_id,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum AssetName {
    /// Any contract can call itself USDC, so a symbol means the registry's asset alone.
    Symbol(String),
    Token(Address),
}

impl AssetName {
    pub(crate) fn is(&self, asset: &AssetInfo) -> bool {
        match self {
            Self::Symbol(symbol) => asset.listed && asset.symbol.eq_ignore_ascii_case(symbol),
            Self::Token(address) => asset.id == AssetId::Token(*address),
        }
    }

    pub(crate) fn is_wrapped_as(&self, asset: &AssetInfo) -> bool {
        matches!(self, Self::Symbol(symbol) if is_wrapped(asset, symbol))
    }
}

impl fmt::Display for AssetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Symbol(symbol) => symbol.fmt(f),
            Self::Token(address) => address.fmt(f),
        }
    }
}
