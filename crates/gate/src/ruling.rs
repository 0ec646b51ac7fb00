//! Asking policy about a call.

use avalanche_ai_chain::Network;
use avalanche_ai_policy::{Decision, Money, Permission, Policy, Request, Target};
use avalanche_ai_types::{Capability, Problem, Result, Risk, Verdict};

use crate::{info::ToolInfo, scope::Scope};

/// What a call needs of policy.
#[derive(Clone)]
pub(crate) struct Needs {
    pub(crate) tool: String,
    pub(crate) capabilities: Vec<Capability>,
    pub(crate) risk: Risk,
}

impl Needs {
    /// What a call of `tool` needs. An export changes no chain, so it needs less.
    pub(crate) fn of(tool: &ToolInfo, is_export: bool) -> Self {
        let mut capabilities = tool.capabilities.clone();
        capabilities.retain(|capability| !(is_export && capability.changes_chain()));
        let risk = if is_export { Risk::of(capabilities.iter().copied()) } else { tool.risk };
        Self { tool: tool.name.clone(), capabilities, risk }
    }

    /// What `policy` says of the call. Its rules about money wait until that is known.
    pub(crate) fn ruling(
        &self,
        policy: &Policy,
        scope: &Scope,
        network: Target,
        money: Option<&Money>,
    ) -> Decision {
        let capabilities: Vec<_> =
            self.capabilities.iter().copied().map(Permission::from).collect();
        policy.evaluate(&Request {
            capabilities: &capabilities,
            risk: self.risk,
            actor: &scope.actor,
            tool: Some(&self.tool),
            domain: scope.mask.as_ref().map(|mask| mask.domain.as_str()),
            network,
            money,
        })
    }
}

/// A network as policy sees it.
pub fn target(network: &Network) -> Target<'_> {
    let (name, chain_id) = (network.name(), network.chain_id());
    Target::Known { name, chain_id, environment: network.environment() }
}

/// Passes only a ruling that needs nobody's approval.
pub(crate) fn allowed(ruling: &Decision) -> Result<()> {
    if ruling.verdict == Verdict::Allow { Ok(()) } else { Err(refusal(ruling)) }
}

/// A ruling as the error of the call or task that it stopped.
pub fn refusal(ruling: &Decision) -> Problem {
    let message = format!("denied by {}: {}", ruling.rules.join(", "), ruling.reasons.join(" "));
    Problem::denied("denied", message, "`avalanche-ai policy show` lists the rules.")
}
