//! Is this node validating, until when, and will it get its reward?

use std::cmp::Reverse;

use avalanche_ai_chain::node::{StakingRules, Validator};
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Chain, Decimal, Fact, NodeId, Result, Timestamp, text::count};
use avalanche_ai_words::grammar::{Forms, need};
use futures::try_join;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    assumed_rules,
    outlook::{Renewal, spare_downtime},
};
use crate::primary::{at_height, avax, date, duration, instant, span};

/// The most delegations that are listed.
const MAX_DELEGATIONS: usize = 25;

pub(super) struct ValidatorGet;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The validator's NodeID.
    node_id: NodeId,
}

impl Tool for ValidatorGet {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "validator_get",
        "Is this node validating the Primary Network, until when, and is its uptime enough for its \
         reward? Also its stake, fee, delegations and room for more.",
    );

    const FORMS: Forms = Forms {
        says: "the validator {node_id}",
        example: "Is NodeID-… going to get its reward?",
        asks: &[
            "!<node-id> * staking period",
            "delegate * <node-id>",
            "uptime * <node-id>",
            "<node-id> * uptime|reward|end|expire|online|offline|healthy|room|capacity|validate|track|fee|stake|doing",
            "delegator|delegation|room|capacity|fee|stake|status|reward * <node-id>",
            "validator|node|about <node-id>",
            "<node-id>",
            "uptime",
            "!health * <node-id>",
        ],
        roles: &["<node_id+:node-id>"],
        harmless: "validator node stop delegation period enough active primary good reliable \
            healthy left free space charge when will why due behind unlock until day more expect \
            own connected would",
        needs: &[need("node_id", "Which validator? Give its NodeID.")],
        ..Forms::NONE
    };
}

impl ReadTool for ValidatorGet {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args { node_id }, context) = permit.open();
        let (node, network) = (context.node(), context.network().name());
        let (validator, rules, height) =
            try_join!(node.validator(node_id), node.staking_rules(), node.height(Chain::P))?;
        let validating = Fact::new(node_id, "validating", validator.is_some()).at_height(height);
        let Some(validator) = validator else {
            let summary = format!(
                "{node_id} is not validating the Primary Network on {network}. Its period may have \
                 ended, or it may be on another network or validate only an L1 (see l1_validators)."
            );
            return Ok(Output::new(summary).fact(validating));
        };
        let now = Timestamp::now();
        let (required, left) = (rules.required_uptime(validator.start), validator.end.since(now));
        let mut facts = vec![
            instant(node_id, "end_time", validator.end),
            duration(node_id, "time_left", left),
            Fact::new(node_id, "required_uptime", required).unit("%"),
        ];
        let renewal = Renewal::of(&validator, &rules);
        facts.push(Fact::new(node_id, "renews", renewal == Renewal::Renews));
        facts.push(Fact::new(node_id, "renewal", renewal.name()));
        let renewal = renewal.in_words();
        let (until, left) = (date(validator.end), span(left));
        let mut lines = vec![format!(
            "{node_id} validates on {network} until {until}, {left} from now.{renewal}"
        )];
        let mut gaps = Vec::from_iter(assumed_rules(&rules));
        match validator.uptime {
            Some(uptime) => lines.push(outlook(&validator, uptime, required, now, &mut facts)),
            None => gaps.push("its uptime, which this node does not report".to_owned()),
        }
        if validator.connected == Some(false) {
            lines.push(
                "The answering node is not connected to it, so it may be offline now.".into(),
            );
        }
        lines.push(stake(&validator, &mut facts));
        lines.push(
            "Uptime is one node's opinion, and the validators vote on the reward. node_health, on \
             the validator's own node, gives their view."
                .into(),
        );
        if validator.delegators.len() > MAX_DELEGATIONS {
            gaps.push(format!("the delegations after the {MAX_DELEGATIONS} largest"));
        }
        facts.extend(delegations(validator));
        Ok(Output::new(lines.join("\n"))
            .fact(validating)
            .facts(at_height(facts, height))
            .gaps(gaps))
    }
}

fn outlook(
    validator: &Validator,
    uptime: Decimal,
    required: u64,
    now: Timestamp,
    facts: &mut Vec<Fact>,
) -> String {
    let (id, spare) = (validator.node_id, spare_downtime(validator, uptime, required, now));
    let standing = format!("its uptime is {uptime}% and it needs {required}%");
    let (outlook, line) = match spare.map(span) {
        Some(spare) if uptime >= required.into() => (
            "on-track",
            format!(
                "It is on track for its reward: {standing}. It can be offline for {spare} more."
            ),
        ),
        Some(spare) => (
            "at-risk",
            format!(
                "Its reward is at risk: {standing}. It can still get there if it is offline for \
                 less than {spare} more."
            ),
        ),
        None => (
            "out-of-reach",
            format!(
                "Its reward is out of reach: {standing}, and staying online to the end would not \
                 make that up. The stake still returns in full."
            ),
        ),
    };
    facts.push(Fact::new(id, "uptime", uptime).unit("%"));
    facts.push(Fact::new(id, "reward_outlook", outlook));
    facts.extend(spare.map(|spare| duration(id, "spare_downtime", spare)));
    line
}

fn stake(validator: &Validator, facts: &mut Vec<Fact>) -> String {
    let id = validator.node_id;
    let mut parts = vec![format!("It stakes {} AVAX", validator.stake)];
    facts.push(avax(id, "stake", validator.stake));
    if let Some(reward) = validator.potential_reward {
        parts.push(format!(" for a reward of {reward} AVAX"));
        facts.push(avax(id, "potential_reward", reward));
    }
    if let Some(fee) = validator.delegation_fee {
        parts.push(format!(", and charges delegators {fee}%"));
        facts.push(Fact::new(id, "delegation_fee", fee).unit("%"));
    }
    let delegated = validator.delegator_count.zip(validator.delegator_weight);
    if let Some(((number, sum), room)) = delegated.zip(StakingRules::room(validator)) {
        let delegations = count(usize::try_from(number).unwrap_or(usize::MAX), "delegation");
        parts
            .push(format!(". It has {delegations} with {sum} AVAX, and room for {room} AVAX more"));
        facts.push(Fact::new(id, "delegations", number));
        facts.extend([avax(id, "delegated", sum), avax(id, "room", room)]);
    }
    facts.extend(validator.accrued_delegatee_reward.map(|it| avax(id, "accrued_fees", it)));
    facts.extend(validator.connected.map(|it| Fact::new(id, "connected", it)));
    facts.push(instant(id, "start_time", validator.start));
    facts.extend(validator.tx_id.map(|it| Fact::new(id, "tx_id", it)));
    let owners = &validator.validation_reward_owner.addresses;
    facts.extend(owners.iter().map(|it| Fact::new(id, "reward_address", it)));
    parts.concat() + "."
}

fn delegations(mut validator: Validator) -> impl Iterator<Item = Fact> {
    validator.delegators.sort_by_key(|it| Reverse(it.stake));
    validator.delegators.into_iter().take(MAX_DELEGATIONS).flat_map(|it| {
        let owner =
            it.reward_owner.addresses.first().map(|owner| Fact::new(it.tx_id, "delegator", owner));
        [avax(it.tx_id, "delegation", it.stake), instant(it.tx_id, "delegation_end", it.end)]
            .into_iter()
            .chain(owner)
    })
}
