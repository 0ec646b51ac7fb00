//! Who has room for a delegation, at what fee, and what would it earn?

use std::{cmp::Reverse, collections::BTreeMap};

use avalanche_ai_chain::node::{Shares, StakingRules, Validator};
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Chain, Decimal, Fact, NanoAvax, NodeId, Problem, Result, Timestamp, text::count,
};
use avalanche_ai_words::grammar::{Forms, Lack};
use futures::try_join;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{assumed_rules, check_stake, outlook::Renewal};
use crate::primary::{at_height, avax, date, duration, instant, period_of, platform_cli, span};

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
    );

    const FORMS: Forms = Forms {
        says: "[{ending_within_days!}how many validators there are, and which to delegate to][validators whose period ends within {ending_within_days} days][ among {node_ids}][, for {amount} AVAX][, for {days} days][, with a fee of at most {max_fee}%][, with an uptime of at least {min_uptime}%]",
        example: "Who should I delegate 500 AVAX to for 90 days?",
        asks: &[
            "!much * staked * (network|total|overall|altogether) wide",
            "!total stake * network",
            "who|where|whom * delegate",
            "who|where * stake (with|<coins>)",
            "which|what validator",
            "many validator",
            "find|list|show|recommend|pick|choose|suggest|search * validator",
            "best|good|cheapest|top|reliable * validator",
            "validators with",
            "should * delegate",
            "room for",
            "lowest fee",
            "!compare * <node-id>",
            "!validator * expire|end => _ending=true",
        ],
        roles: &[
            "at least <days:days>",
            "at least <amount:coins>",
            "(by stake|by weight|by size|largest|biggest|most stake) => _by_size=true",
            "<amount:coins>",
            "<days:days>",
            "<max_fee:percent> [max] [delegation] fee|commission",
            "<min_uptime:percent> [or more] uptime",
            "fee|commission [of|under|below|at most|less than|no more than] <max_fee:percent>",
            "uptime [of|above|over|at least|of at least|more than] <min_uptime:percent>",
            "<limit:count> validator",
            "top <limit:count>",
            "<node_ids+:node-id>",
            "charge <max_fee:percent>",
            "uptime (above|over|of) <min_uptime:quantity>",
        ],
        harmless: "stake delegate delegation avax earn good low high uptime fee another next \
            within soon reward better active capacity take cheap left wide who where best whose \
            primary would",
        build: |mut roles| {
            if roles.all("node_ids").len() == 1 {
                return Err(Lack::Other);
            }
            if roles.has("_by_size") {
                let hint =
                    "Ask \"Who should I delegate 500 AVAX to for 90 days?\", or about one NodeID.";
                return Err(Lack::refusal(
                    "validators are ranked by uptime and fee, and not by size",
                    hint,
                ));
            }
            if roles.has("_ending") {
                let days = roles.take("days").unwrap_or_else(|| "7".to_owned());
                roles.set("ending_within_days", days);
                roles.default_to("limit", "10");
            }
            Ok(vec![roles.arguments(&["node_ids"])])
        },
        ..Forms::NONE
    };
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
