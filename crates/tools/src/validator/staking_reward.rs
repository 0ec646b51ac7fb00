//! What would this stake earn?

use avalanche_ai_chain::node::{Shares, StakingRules, Validator};
use avalanche_ai_gate::{Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Chain, Decimal, Fact, NanoAvax, NodeId, Problem, Result, Timestamp};
use avalanche_ai_words::grammar::{Forms, Roles, need};
use futures::{future::OptionFuture, try_join};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{assumed_rules, check_stake};
use crate::primary::{at_height, avax, date, duration, instant, percent, period_of, span};

const SUBJECT: &str = "stake";

pub(super) struct StakingReward;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The AVAX to stake. Leave out both this and days for the network's limits and rate.
    amount: Option<Decimal>,
    /// For how many days, from now.
    days: Option<Decimal>,
    /// The validator to delegate to, whose fee, room and end then count.
    node_id: Option<NodeId>,
    /// A delegation fee in percent, in place of a validator's. Default: the lowest, 2.
    fee: Option<Decimal>,
}

impl Tool for StakingReward {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "staking_reward",
        "What would this much AVAX earn over this many days, as a validator and as a delegator? \
         Exact, by the P-Chain's formula at today's supply. Or: what are the limits of staking?",
    );

    const FORMS: Forms = Forms {
        says: "[{amount!}the terms of staking][the reward for staking {amount} AVAX for {days} days][ with {node_id}][ at a fee of {fee}%]",
        example: "What would I earn staking 2000 AVAX for a year?",
        asks: &[
            "!worth staking|delegating",
            "earn|yield|make|return * stake|delegate|validate",
            "stake|delegate|validate * earn|yield|make|return",
            "earn * <coins>",
            "<coins> * earn",
            "staking|delegation|validator|delegator apr|apy|yield|rate|return => _terms=true",
            "apr|apy * stake|delegate => _terms=true",
            "staking|delegation reward",
            "!minimum|min|maximum|max * stake|delegate|delegation|validator|validate => _terms=true",
            "staking|validator requirement => _terms=true",
            "reward * <coins>",
            "!become|run * validator => _terms=true",
            "need * to validate|stake|delegate => _terms=true",
        ],
        roles: &[
            "<amount:coins>",
            "<days:days>",
            "<node_id+:node-id>",
            "<fee:percent> [delegation] fee|commission",
            "fee|commission [of] <fee:percent>",
        ],
        harmless: "avax reward amount period duration validator delegator estimate expect over \
            require will work would",
        needs: &[
            need("amount|_terms", "How much AVAX?"),
            need("days|_terms", "For how long, such as 90 days?"),
        ],
        build: |mut roles| {
            if !(roles.has("amount") && roles.has("days")) {
                roles = Roles::default();
            }
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

impl ReadTool for StakingReward {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (node, network, now) = (context.node(), context.network().name(), Timestamp::now());
        let (amount, period) = match (args.amount, args.days) {
            (Some(amount), Some(days)) => (NanoAvax::try_from(amount)?, period_of(days)?),
            (None, None) if args.node_id.is_none() && args.fee.is_none() => {
                return terms(&context).await;
            }
            _ => {
                let message = "a reward needs both an amount and a number of days";
                return Err(Problem::input("bad-argument", message, "Give amount and days."));
            }
        };
        let validator = async {
            OptionFuture::from(args.node_id.map(|id| node.validator(id))).await.transpose()
        };
        let (rules, supply, height, validator) =
            try_join!(node.staking_rules(), node.supply(), node.height(Chain::P), validator)?;
        let validator = validator.flatten();
        let fee = fee(&args, validator.as_ref())?;

        let least = (rules.min_validator_stake, rules.min_validation_period(now));
        let as_validator = check_stake("validator", (amount, period), least);
        let least = (rules.min_delegator_stake, rules.min_delegation_period());
        let as_delegator = check_stake("delegator", (amount, period), least).and_then(|()| {
            validator.as_ref().map_or(Ok(()), |it| check_fit(it, amount, now.plus(period)))
        });
        let only_delegates = args.node_id.is_some() || args.fee.is_some();
        if only_delegates || as_validator.is_err() {
            as_delegator.clone()?;
        }

        let gross = rules.reward(amount, now, period, supply);
        let mut lines =
            vec![format!("{amount} AVAX staked on {network} for {} from now:", span(period))];
        let mut facts = Vec::new();
        let roles = [
            ("validator", as_validator, gross, String::new()),
            ("delegator", as_delegator, fee.deduct_from(gross), format!(" after a {fee}% fee")),
        ];
        for (role, allowed, reward, after) in roles.into_iter().skip(only_delegates.into()) {
            if let Err(problem) = allowed {
                lines.push(format!("- not as a {role}: {problem}"));
                continue;
            }
            let over = |amount: NanoAvax, seconds: u64| u128::from(amount.0) * u128::from(seconds);
            let year = StakingRules::MAX_PERIOD.seconds();
            let rate = percent(over(reward, year), over(amount, period.seconds()));
            lines.push(format!(
                "- as a {role} it earns {reward} AVAX{after}, which is {rate}% a year"
            ));
            facts.push(avax(SUBJECT, &format!("{role}_reward"), reward));
            facts.push(Fact::new(SUBJECT, format!("{role}_yearly_rate"), rate).unit("%"));
        }
        let required = rules.required_uptime(validator.as_ref().map_or(now, |it| it.start));
        let so_far = validator.as_ref().and_then(|it| Some((it.node_id, it.uptime?)));
        lines.push(format!(
            "The stake is locked until {}. The reward is paid then, and only if the validator's uptime is at least {required}%.{}",
            date(now.plus(period)),
            so_far.map(|(id, uptime)| format!(" {id} has {uptime}% so far.")).unwrap_or_default()
        ));
        facts.extend(so_far.map(|(id, uptime)| Fact::new(id, "uptime", uptime).unit("%")));
        facts.extend([
            Fact::new(SUBJECT, "delegation_fee", fee).unit("%"),
            Fact::new(SUBJECT, "required_uptime", required).unit("%"),
            avax(SUBJECT, "amount", amount),
            duration(SUBJECT, "period", period),
            instant(SUBJECT, "end_time", now.plus(period)),
            avax(network, "supply", supply),
            avax(network, "min_validator_stake", rules.min_validator_stake),
            avax(network, "min_delegator_stake", rules.min_delegator_stake),
        ]);
        Ok(Output::new(lines.join("\n"))
            .facts(at_height(facts, height))
            .gaps(assumed_rules(&rules)))
    }
}

/// What the network asks of stakers, and what a year of staking yields.
async fn terms(context: &Context) -> Result<Output> {
    let (node, network, now) = (context.node(), context.network().name(), Timestamp::now());
    let (rules, supply, height) =
        try_join!(node.staking_rules(), node.supply(), node.height(Chain::P))?;
    let (stake, year) = (StakingRules::MAX_WEIGHT, StakingRules::MAX_PERIOD);
    let rate = percent(rules.reward(stake, now, year, supply).0.into(), stake.0.into());
    let (validator, delegator) = (rules.min_validator_stake, rules.min_delegator_stake);
    let (validation, delegation) =
        (rules.min_validation_period(now), rules.min_delegation_period());
    let required = rules.required_uptime(now);
    let summary = format!(
        "On {network} a validator stakes at least {validator} AVAX for at least {}, and a delegator \
         at least {delegator} AVAX for at least {}. The longest period is {}, and it yields {rate}% \
         before any delegation fee, if the validator's uptime is at least {required}%.",
        span(validation),
        span(delegation),
        span(year)
    );
    let facts = vec![
        avax(network, "min_validator_stake", validator),
        avax(network, "min_delegator_stake", delegator),
        duration(network, "min_validation_period", validation),
        duration(network, "min_delegation_period", delegation),
        duration(network, "max_period", year),
        Fact::new(network, "yearly_rate", rate).unit("%"),
        Fact::new(network, "required_uptime", required).unit("%"),
    ];
    Ok(Output::new(summary).facts(at_height(facts, height)).gaps(assumed_rules(&rules)))
}

fn fee(args: &Args, validator: Option<&Validator>) -> Result<Shares> {
    match (args.node_id, args.fee) {
        (Some(_), Some(_)) => Err(Problem::input(
            "bad-argument",
            "node_id and fee are both given, and a validator has its own fee",
            "Leave one out.",
        )),
        (Some(id), None) => validator.and_then(|it| it.delegation_fee).ok_or_else(|| {
            let message = format!("{id} is not a current validator with a known fee");
            Problem::input("not-a-validator", message, "validator_search finds one that is.")
        }),
        (None, Some(percent)) => percent.to_string().parse(),
        (None, None) => Ok(Shares::MIN_FEE),
    }
}

fn check_fit(validator: &Validator, amount: NanoAvax, until: Timestamp) -> Result<()> {
    let id = validator.node_id;
    let message = match StakingRules::room(validator) {
        _ if validator.end < until => {
            format!("{id} ends on {}, before the delegation would", date(validator.end))
        }
        Some(room) if room < amount => format!("{id} has room for only {room} AVAX"),
        _ => return Ok(()),
    };
    Err(Problem::input("delegation-does-not-fit", message, "validator_search finds one that fits."))
}
