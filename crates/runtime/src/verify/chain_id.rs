//! `chain-id`: every endpoint that was read serves the network that it is set up as.

use avalanche_ai_evidence::record::{Check, ToolResult};
use avalanche_ai_types::{ChainIdentity, Fact, IdentityKind};

use super::Judgement;

pub(super) fn judge(results: &[ToolResult]) -> Result<Judgement, &'static str> {
    let mut identities: Vec<&ChainIdentity> = Vec::new();
    for identity in results.iter().flat_map(|result| &result.observed.identities) {
        if !identities.contains(&identity) {
            identities.push(identity);
        }
    }
    let worst =
        identities.iter().map(|it| verdict(it)).max().ok_or("no network answered in this task")?;
    let details: Vec<_> =
        identities.iter().filter(|it| verdict(it) == worst).map(|it| detail(it)).collect();
    let facts = identities
        .iter()
        .map(|it| Fact::new(&it.endpoint, noun(it).replace(' ', "_"), it.reported).on(&it.network));
    Ok((worst, details.join("; "), facts.collect()))
}

fn verdict(identity: &ChainIdentity) -> Check {
    match identity.expected {
        Some(expected) if expected == identity.reported => Check::Verified,
        Some(_) => Check::Failed,
        None => Check::Unverifiable,
    }
}

fn detail(identity: &ChainIdentity) -> String {
    let ChainIdentity { network, endpoint, reported, .. } = identity;
    let said = format!("{endpoint} reports {} {reported}", noun(identity));
    match identity.expected {
        Some(expected) if expected == *reported => format!("{said}, which is {network}"),
        Some(expected) => format!("{said}, but {network} is {expected}"),
        None => format!("{said}, and the settings give none for {network}"),
    }
}

fn noun(identity: &ChainIdentity) -> &'static str {
    match identity.kind {
        IdentityKind::ChainId => "chain id",
        IdentityKind::NetworkId => "network id",
    }
}
