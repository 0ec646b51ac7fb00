//! Who has room for a delegation, at what fee, and what would it earn?

use std::{cmp::Reverse, collections::BTreeMap};

use avalanche_ai_chain::node::{Shares, StakingRules, Validator};
use avalanche_ai_gate::{Fill, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Chain, Decimal, Fact, NanoAvax, NodeId, Problem, Result, Timestamp, text::count,
};
use avalanche_ai_words::{Kind, Words};
use futures::try_join;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{assumed_rules, check_stake, outlook::Renewal};
use crate::primary::{
    at_height, avax, avax_in, date, days_in, duration, instant, period_of, platform_cli, span,
};

const MAX_RESULTS: usize = 100;
/// Validators with this many points of uptime above what they need come first, whatever their fee.
const SAFE_MARGIN: u64 = 5;

pub(super) struct ValidatorSearch;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The AVAX to delegate. Default: the network's minimum.
    amount: Option<Decimal>,
    /// For how many days. Default: the network's minimum.
    days: Option<Decimal>,
    /// The highest delegation fee, in percent.
    max_fee: Option<Decimal>,
    /// The lowest uptime, in percent. Default: what each needs for a reward.
    min_uptime: Option<Decimal>,
    /// Compare only these NodeIDs.
    #[serde(default)]
    node_ids: Vec<NodeId>,
    /// List the validators whose period ends within this many days, in place of those with room.
    ending_within_days: Option<Decimal>,
    /// How many to list, at most 100. Default: 5.
    limit: Option<usize>,
}

impl Tool for ValidatorSearch {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "validator_search",
        "Which Primary Network validators can take this delegation, best first, and what would it \
         earn with each after the fee? Or: whose period ends soon?",
        &[
            "who * delegate",
            "where * delegate",
            "which validator",
            "what validators",
            "find * validator",
            "list validators",
            "show * validators",
            "many validators",
            "best validator",
            "good validator",
            "cheapest validator",
            "top * validators",
            "recommend * validator",
            "validators with",
            "should * delegate",
            "delegate <amount>",
            "room for",
            "lowest fee",
            "compare",
            "validators * expiring",
            "where * stake <amount>",
            "who * stake with",
            "pick * validator",
            "choose * validator",
            "suggest * validator",
        ],
    );

    fn fill(words: &Words) -> Fill {
        let percent = |cues| words.before(Kind::Percent, cues).or(words.after(Kind::Percent, cues));
        let limit = words.count_of("validator");
        if words.has_any(&["expiring", "validators * ending", "validators end", "ends within"]) {
            let days = days_in(words).unwrap_or(7.into());
            return Ok(vec![json!({"ending_within_days": days, "limit": limit.unwrap_or(10)})]);
        }
        let node_ids = words.node_ids();
        if node_ids.len() == 1 {
            return Ok(Vec::new());
        }
        Ok(vec![json!({
            "amount": avax_in(words),
            "days": days_in(words),
            "max_fee": percent(&["fee", "delegation fee", "commission", "fee under", "fee below", "fee of"]),
            "min_uptime": percent(&["uptime", "uptime above", "uptime over", "uptime of"]),
            "node_ids": Some(node_ids).filter(|ids| !ids.is_empty()),
            "limit": limit,
        })])
    }
}

impl ReadTool for ValidatorSearch {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let limit = args.limit.unwrap_or(5);
        if !(1..=MAX_RESULTS).contains(&limit) {
            let message = format!("limit is {limit}, and must be from 1 to {MAX_RESULTS}");
            return Err(Problem::input("bad-argument", message, "Narrow the search instead."));
        }
        let (node, network) = (context.node(), context.network());
        let (mut all, rules, supply, height) = try_join!(
            node.validators(),
            node.staking_rules(),
            node.supply(),
            node.height(Chain::P)
        )?;
        let mut gaps = Vec::from_iter(assumed_rules(&rules));
        if !args.node_ids.is_empty() {
            all.retain(|it| args.node_ids.contains(&it.node_id));
            let absent = args.node_ids.iter().filter(|id| all.iter().all(|it| it.node_id != **id));
            gaps.extend(absent.map(|id| format!("{id}, which is not validating now")));
        }
        let mut found = Found {
            network: network.name(),
            lines: Vec::new(),
            facts: vec![Fact::new(network.name(), "validators", all.len())],
        };
        match args.ending_within_days {
            Some(days) => found.ending(all, days, &rules, limit)?,
            None => {
                if let Some(arguments) = found.with_room(all, &args, &rules, supply, limit)? {
                    let command = platform_cli(network, &arguments);
                    found
                        .lines
                        .push(format!("To delegate to the first, use a wallet, or: {command}"));
                }
            }
        }
        Ok(Output::new(found.lines.join("\n")).facts(at_height(found.facts, height)).gaps(gaps))
    }
}

struct Found<'a> {
    network: &'a str,
    lines: Vec<String>,
    facts: Vec<Fact>,
}

/// A validator that can take the delegation.
struct Offer {
    validator: Validator,
    fee: Shares,
    uptime: Decimal,
    room: NanoAvax,
}

impl Found<'_> {
    fn ending(
        &mut self,
        mut all: Vec<Validator>,
        days: Decimal,
        rules: &StakingRules,
        limit: usize,
    ) -> Result<()> {
        let (network, total) = (self.network, count(all.len(), "validator"));
        let by = Timestamp::now().plus(period_of(days)?);
        all.retain(|it| it.end <= by);
        all.sort_by_key(|it| (it.end, it.node_id));
        let shown = if all.len() > limit { format!(" The first {limit}:") } else { String::new() };
        let (matches, by) = (all.len(), date(by));
        self.lines
            .push(format!("Of {total} on {network}, {matches} end their period by {by}.{shown}"));
        self.facts.push(Fact::new(network, "matches", matches));
        for validator in all.iter().take(limit) {
            let Validator { node_id, end, stake, .. } = *validator;
            let renews = Renewal::of(validator, rules).in_words();
            self.lines
                .push(format!("- {node_id} with {stake} AVAX ends on {}.{renews}", date(end)));
            self.facts.extend([instant(node_id, "end_time", end), avax(node_id, "stake", stake)]);
        }
        Ok(())
    }

    /// Returns the `platform-cli` arguments for the best, if the caller gave a whole delegation.
    fn with_room(
        &mut self,
        all: Vec<Validator>,
        args: &Args,
        rules: &StakingRules,
        supply: NanoAvax,
        limit: usize,
    ) -> Result<Option<String>> {
        let least = (rules.min_delegator_stake, rules.min_delegation_period());
        let amount = args.amount.map_or(Ok(least.0), NanoAvax::try_from)?;
        let period = args.days.map_or(Ok(least.1), period_of)?;
        check_stake("delegator", (amount, period), least)?;
        let (network, now, total) = (self.network, Timestamp::now(), count(all.len(), "validator"));
        let (mut offers, mut refused) = (Vec::new(), BTreeMap::<_, usize>::new());
        for validator in all {
            match offer(validator, (amount, now.plus(period)), args, rules) {
                Ok(offer) => offers.push(offer),
                Err(reason) => *refused.entry(reason).or_default() += 1,
            }
        }
        offers.sort_by_cached_key(|it| {
            let safe = Decimal::from(rules.required_uptime(it.validator.start) + SAFE_MARGIN);
            (it.uptime < safe, it.fee, Reverse(it.uptime), Reverse(it.room), it.validator.node_id)
        });
        let (matches, gross) = (offers.len(), rules.reward(amount, now, period, supply));
        let order = if matches > 1 { " Best first, by safe uptime and then fee:" } else { "" };
        self.lines.push(format!(
            "Of {total} on {network}, {matches} can take {amount} AVAX for {}.{order}",
            span(period)
        ));
        self.facts.extend([
            Fact::new(network, "matches", matches),
            avax("delegation", "amount", amount),
            duration("delegation", "period", period),
            avax("delegation", "reward_before_fee", gross),
        ]);
        for (Offer { validator, fee, uptime, room }, rank) in offers.iter().take(limit).zip(1..) {
            let (id, reward) = (validator.node_id, fee.deduct_from(gross));
            self.lines.push(format!(
                "{rank}. {id}: you earn {reward} AVAX after its {fee}% fee; uptime {uptime}%, room for {room} AVAX, ends {}",
                date(validator.end)
            ));
            self.facts.extend([
                avax(id, "reward", reward),
                Fact::new(id, "delegation_fee", fee).unit("%"),
                Fact::new(id, "uptime", uptime).unit("%"),
                avax(id, "room", *room),
                instant(id, "end_time", validator.end),
            ]);
        }
        if !refused.is_empty() {
            let reasons: Vec<_> = refused.iter().map(|(why, n)| format!("{n} {why}")).collect();
            self.lines.push(format!("Left out: {}.", reasons.join(", ")));
            self.facts.extend(refused.iter().map(|(why, n)| Fact::new(why, "left_out", n)));
        }
        let Some(best) = offers.first() else { return Ok(None) };
        self.lines.push(
            "The stake is locked to the end, and earns nothing if the validator's uptime falls \
             short. Rewards are at today's supply."
                .into(),
        );
        let (id, seconds) = (best.validator.node_id, period.seconds());
        let duration = if seconds % 3600 == 0 {
            format!("{}h", seconds / 3600)
        } else {
            format!("{seconds}s")
        };
        Ok(args.amount.and(args.days).map(|_| {
            format!("validator add-permissionless-delegator --node-id {id} --stake {amount} --duration {duration}")
        }))
    }
}

/// The validator's offer, or the first reason why it has none.
fn offer(
    validator: Validator,
    (amount, until): (NanoAvax, Timestamp),
    args: &Args,
    rules: &StakingRules,
) -> Result<Offer, &'static str> {
    let (Some(fee), Some(uptime), Some(room)) =
        (validator.delegation_fee, validator.uptime, StakingRules::room(&validator))
    else {
        return Err("with no fee, uptime or room reported");
    };
    let least_uptime = args.min_uptime.unwrap_or(rules.required_uptime(validator.start).into());
    let faults = [
        (validator.end < until, "ending too soon"),
        (room < amount, "without the room"),
        (uptime < least_uptime, "with too little uptime"),
        (validator.connected == Some(false), "not connected"),
        (args.max_fee.is_some_and(|most| fee.percent() > most), "with a higher fee"),
    ];
    let fault = faults.into_iter().find_map(|(is_so, reason)| is_so.then_some(reason));
    fault.map_or(Ok(Offer { validator, fee, uptime, room }), Err)
}
