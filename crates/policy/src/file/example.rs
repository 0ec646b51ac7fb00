//! A rule's `matches` and `misses`, run through the code that judges real calls.

use avalanche_ai_approval::{Beneficiary, Origin};
use avalanche_ai_types::{AssetId, AssetInfo, Capability, Result, Timestamp};

use super::{
    reader::Reader,
    syntax::{Example, bad},
};
use crate::{
    filter::AssetName,
    limit::Limit,
    money::{Money, Outflow, OutflowKind, Spent},
    names::NameKind,
    rule::{Outcome, Rule},
    when::{Call, actor_kind},
};

/// An example's assets have no contract to ask, so all get as many decimals as the coin.
const DECIMALS: u8 = 18;

pub(super) fn check(
    reader: &mut Reader,
    rule: &Rule,
    example: &Example,
    should_match: bool,
) -> Result<()> {
    let network = example.network.as_ref().map(|word| word.0.as_str());
    let names = [
        (NameKind::Tool, example.tool.as_deref()),
        (NameKind::Domain, example.domain.as_deref()),
        (NameKind::Actor, example.actor.as_deref().map(actor_kind)),
        (NameKind::Network, network),
    ];
    for (kind, name) in names {
        if let Some(name) = name {
            reader.name(kind, name);
        }
    }
    let capabilities: Vec<Capability> =
        example.capability.0.iter().map(|it| it.parse()).collect::<Result<_>>()?;
    let chain_id = network.and_then(|it| it.parse().ok()).unwrap_or_default();
    let call = Call {
        capabilities: capabilities.iter().copied().collect(),
        actor: example.actor.as_deref().unwrap_or_default(),
        tool: example.tool.as_deref(),
        domain: example.domain.as_deref(),
        network,
        chain_id: Some(chain_id),
        environment: example.environment,
    };
    let money = money(reader, example, capabilities, chain_id)?;
    let fault = match rule.when.test(&call, Some(&money)) {
        Ok(Outcome::Miss) if should_match => "does not match this example of `matches`".to_owned(),
        Ok(Outcome::Match(_)) if !should_match => "matches this example of `misses`".to_owned(),
        Ok(_) => return Ok(()),
        Err(cause) => format!("cannot be evaluated on this example: {cause}"),
    };
    let hint = "Correct the rule or the example. An example has only the fields that it gives.";
    Err(bad(format!("rule `{}` {fault}", rule.id), hint))
}

fn money(
    reader: &mut Reader,
    example: &Example,
    capabilities: Vec<Capability>,
    chain_id: u64,
) -> Result<Money> {
    let addresses = |text: &Option<String>| -> Result<Vec<_>> {
        text.as_ref().map_or(Ok(vec![]), |it| Ok(reader.addresses(it)?.iter().copied().collect()))
    };
    let (recipients, contracts) = (addresses(&example.to)?, addresses(&example.contract)?);
    let mut outflows = |amount: &Option<String>| -> Result<Vec<Outflow>> {
        let Some(amount) = amount else { return Ok(Vec::new()) };
        let Limit { asset, amount, .. } = reader.amount(amount)?;
        let (id, symbol) = match asset {
            AssetName::Symbol(symbol) => (AssetId::Native, symbol),
            AssetName::Token(address) => (AssetId::Token(address), String::new()),
        };
        Ok(vec![Outflow {
            kind: OutflowKind::Payment,
            asset: AssetInfo { id, symbol, decimals: DECIMALS, listed: true },
            to: recipients.first().copied(),
            amount: amount.to_units(DECIMALS)?,
        }])
    };
    let mut money = Money { outflows: outflows(&example.amount)?, ..Money::default() };
    money.history.spent.push(Spent {
        time: Timestamp::default(),
        pending: true,
        chain_id,
        capabilities,
        actor: example.actor.clone().unwrap_or_default(),
        tool: example.tool.clone().unwrap_or_default(),
        domain: example.domain.clone(),
        contracts: contracts.clone(),
        outflows: outflows(&example.spent)?,
    });
    let beneficiary = |address| Beneficiary { address, origin: Origin::Operator, name: None };
    Ok(Money {
        beneficiaries: recipients.into_iter().map(beneficiary).collect(),
        contracts,
        ..money
    })
}
