//! The rules that hold under every policy file.

use avalanche_ai_approval::Origin;
use avalanche_ai_types::{Capability, Environment, Risk, Verdict, text::quoted};

use crate::{
    decision::{Decision, RuleSummary},
    request::{Permission, Request, Target},
};

const fn rule(id: &'static str, verdict: Verdict, why: &'static str) -> RuleSummary<'static> {
    RuleSummary { id, verdict, why }
}

const ALLOW: RuleSummary<'_> = rule(
    "baseline-allow",
    Verdict::Allow,
    "Reading, simulating and generating code change nothing.",
);
const APPROVAL: RuleSummary<'_> = rule(
    "baseline-approval",
    Verdict::RequireApproval,
    "Writing files, running programs, and preparing or sending transactions need an approval.",
);
const MAINNET: RuleSummary<'_> = rule(
    "deny-mainnet-state-change",
    Verdict::Deny,
    "Nothing is signed, sent or operated on mainnet. Export the transactions for a wallet to sign.",
);
const UNCOVERED: RuleSummary<'_> =
    rule("default-deny", Verdict::Deny, "What no rule covers is denied.");
const INVALID: RuleSummary<'_> =
    rule("invalid-permission", Verdict::Deny, "An unknown capability is denied.");
const UNDERSTATED: RuleSummary<'_> = rule(
    "risk-understatement",
    Verdict::Deny,
    "A call may not declare less risk than its capabilities carry.",
);
const UNKNOWN_NETWORK: RuleSummary<'_> =
    rule("unknown-network", Verdict::Deny, "A network that does not resolve is denied.");
const UNTRUSTED: RuleSummary<'_> = rule(
    "untrusted-beneficiary",
    Verdict::Deny,
    "Value and authority go only to addresses that the operator gave.",
);

pub(crate) const RULES: [RuleSummary<'_>; 8] =
    [ALLOW, APPROVAL, MAINNET, UNCOVERED, INVALID, UNDERSTATED, UNKNOWN_NETWORK, UNTRUSTED];

/// How many untrusted beneficiaries a denial names. A batch can have thousands.
const NAMED_BENEFICIARIES: usize = 3;

pub(crate) fn evaluate(request: &Request<'_>, environment: Option<Environment>) -> Decision {
    let mut decision = Decision::undecided();
    let risk = Risk::of(request.known_capabilities());
    let unknown = request.capabilities.iter().find_map(|permission| match permission {
        Permission::Unknown(name) => Some(name),
        Permission::Known(_) => None,
    });

    if environment == Some(Environment::Mainnet)
        && request.known_capabilities().any(Capability::changes_chain)
    {
        decision.add(MAINNET, || None);
    }
    if let Some(name) = unknown {
        decision.add(INVALID, || Some(format!("{} is not a capability.", quoted(name))));
    }
    if unknown.is_some() || request.capabilities.is_empty() {
        decision.add(UNCOVERED, || None);
    }
    if request.risk < risk {
        let declared = request.risk;
        decision.add(UNDERSTATED, || Some(format!("It declares {declared} and carries {risk}.")));
    }
    if let Target::Unknown(name) = request.network {
        decision.add(UNKNOWN_NETWORK, || Some(format!("{} is not configured.", quoted(name))));
    }
    if let Some(untrusted) = untrusted_beneficiaries(request) {
        decision.add(UNTRUSTED, || Some(format!("The operator never gave {untrusted}.")));
    }
    decision.add(if risk == Risk::Low { ALLOW } else { APPROVAL }, || None);
    decision
}

fn untrusted_beneficiaries(request: &Request<'_>) -> Option<String> {
    let beneficiaries = request.money?.beneficiaries.iter();
    let mut untrusted = beneficiaries.filter(|it| it.origin == Origin::Untrusted);
    let named: Vec<String> =
        untrusted.by_ref().take(NAMED_BENEFICIARIES).map(|it| it.address.to_string()).collect();
    match untrusted.count() {
        _ if named.is_empty() => None,
        0 => Some(named.join(", ")),
        more => Some(format!("{} and {more} more", named.join(", "))),
    }
}
