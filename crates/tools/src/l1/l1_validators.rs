//! When do an L1's validators run out of AVAX, and when does the L1 stop?

use avalanche_ai_chain::{Network, node::ValidatorFee};
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Chain, Decimal, Fact, Id, NanoAvax, Period, Result, Timestamp, text::count,
};
use avalanche_ai_words::grammar::Forms;
use futures::try_join;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    runway::{Runway, Weights, timeline},
    subnet::subnet_id,
};
use crate::primary::{
    at_height, avax, date, duration, instant, percent, period_of, platform_cli, span,
};

/// The most validators that have facts of their own. All of them count in the totals and dates.
const MAX_LISTED: usize = 500;
/// The most validators, and top-ups, that the summary lists.
const MAX_LINES: usize = 6;
/// After this long without a P-Chain block, the answer says how old its balances are.
const STALE: Period = Period::from_seconds(3600);

/// The share of active weight that each thing needs, by avalanchego's defaults.
const THRESHOLDS: [(u8, &str, &str); 3] = [
    (80, "health", "the nodes' health checks fail"),
    (75, "consensus", "blocks slow down and can stop"),
    (67, "warp", "Warp has no quorum, so ICM messages and validator changes stop"),
];

pub(super) struct L1Validators;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The L1's subnet id. Default: that of the network, if it is an L1.
    subnet_id: Option<Id>,
    /// The id of one of its chains, in place of subnet_id.
    blockchain_id: Option<Id>,
    /// How many days from now the top-ups should last. Default: 30.
    days: Option<Decimal>,
}

impl Tool for L1Validators {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "l1_validators",
        "When does each validator of this L1 run out of AVAX, and when does its active weight fall \
         below what consensus and Warp need? With the top-ups that last a number of days.",
    );

    const FORMS: Forms = Forms {
        says: "the runway of [{subnet_id!}{blockchain_id!}this network's L1][the subnet {subnet_id}][the blockchain {blockchain_id}][, with top-ups for {days} days]",
        example: "When do the validators of subnet ID run out of AVAX?",
        asks: &[
            "!runway|halt",
            "!run out|dry|low",
            "top up",
            "validator balance",
            "validator * subnet|l1|funded",
            "l1|subnet validator",
            "l1|subnet * stop|alive|running|last",
            "active weight",
            "inactive",
            "how long",
            "continuous fee",
            "cost * validator",
            "validator of <id>",
            "!who validate [subnet|l1] <id>",
            "!validator on|of|for|in|does <id>",
            "<id> validator",
            "!<node-id> on|in|of <id>",
            "!<node-id> part of <id>",
        ],
        roles: &["<days:days>", "<:node-id>"],
        common: super::subnet::IDS,
        harmless: "subnet l1 avax money fund fee balance keep left until before validator more \
            last cover cost when will first who remaining next day each within weight flag would",
        ..Forms::NONE
    };
}

impl ReadTool for L1Validators {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (node, network) = (context.node(), context.network());
        let period = args.days.map_or(Ok(Period::from_days(30)), period_of)?;
        let id = subnet_id(&context, args.subnet_id, args.blockchain_id).await?;
        // The first error is the one that explains a wrong id.
        let (subnet, rest) = futures::join!(node.subnet(id), async {
            try_join!(node.subnet_validators(id), node.validator_fee(), node.height(Chain::P))
        });
        let (subnet, (validators, fee, height)) = (subnet?, rest?);
        let now = Timestamp::now().max(fee.timestamp);
        let mut runways: Vec<_> = validators.into_iter().map(|it| Runway::new(it, fee)).collect();
        runways.sort_by_key(|it| (it.stops, it.validator.node_id));

        let mut report = Report { id, now, fee, lines: Vec::new(), facts: Vec::new() };
        let steps = timeline(&runways, now);
        report.overview(&runways, &steps, subnet.is_l1(), network);
        if !runways.is_empty() {
            report.thresholds(&steps);
            report.validators(&runways);
        }
        if subnet.is_l1() {
            report.top_ups(&runways, period, network);
        }
        report.validator_facts(&runways, period);

        let mut gaps = Vec::new();
        if runways.len() > MAX_LISTED {
            gaps.push(format!("details of the validators after the first {MAX_LISTED} to stop"));
        }
        if now.since(fee.timestamp) > STALE {
            gaps.push(format!(
                "anything since the node's last P-Chain block, on {}. Balances are as of then, and \
                 the runways allow for the fees since.",
                date(fee.timestamp)
            ));
        }
        Ok(Output::new(report.lines.join("\n")).facts(at_height(report.facts, height)).gaps(gaps))
    }
}

struct Report {
    id: Id,
    now: Timestamp,
    fee: ValidatorFee,
    lines: Vec<String>,
    facts: Vec<Fact>,
}

impl Report {
    fn overview(&mut self, runways: &[Runway], steps: &[Weights], is_l1: bool, network: &Network) {
        let (id, network, price) = (self.id, network.name(), self.fee.price.0);
        let validators = count(runways.len(), "validator");
        let active = steps.first().map(|it| percent(it.active, it.total)).unwrap_or_default();
        let daily = NanoAvax(price.saturating_mul(Period::from_days(1).seconds()));
        self.lines.push(if is_l1 {
            format!(
                "L1 {id} on {network} has {validators}, with {active}% of their weight active. \
                 Each pays {price} nAVAX a second ({daily} AVAX a day) from its own balance."
            )
        } else {
            format!(
                "Subnet {id} on {network} has {validators}. It is not an L1, so they pay no fee."
            )
        });
        let shortest = runways.first().map(|it| it.stops.since(self.now)).unwrap_or_default();
        self.facts.extend([
            Fact::new(id, "validators", runways.len()),
            Fact::new(
                id,
                "inactive_validators",
                runways.partition_point(|it| it.stops <= self.now),
            ),
            Fact::new(id, "active_weight", active).unit("%"),
            duration(id, "shortest_runway", shortest),
        ]);
        if is_l1 {
            self.facts.push(Fact::new(id, "fee_per_second", price).unit("nAVAX"));
            self.facts.push(avax(id, "fee_per_day", daily));
        }
    }

    /// One line for each instant at which thresholds are crossed.
    fn thresholds(&mut self, steps: &[Weights]) {
        let crossed = |it: (u8, _, _)| Some((*steps.iter().find(|step| step.is_below(it.0))?, it));
        let crossings: Vec<_> = THRESHOLDS.into_iter().filter_map(crossed).collect();
        for together in crossings.chunk_by(|one, next| one.0.from == next.0.from) {
            let Some(&(step, _)) = together.first() else { continue };
            let (left, active) = (step.from.since(self.now), percent(step.active, step.total));
            let when = if step.from == self.now {
                format!("Only {active}% of the weight is active NOW")
            } else {
                format!(
                    "On {}, in {}, active weight falls to {active}%",
                    date(step.from),
                    span(left)
                )
            };
            let effects =
                together.iter().map(|(_, (least, _, effect))| format!("below {least}% {effect}"));
            self.lines.push(format!("{when}: {}.", effects.collect::<Vec<_>>().join("; ")));
            for (_, (least, name, _)) in together {
                self.facts.extend([
                    Fact::new(self.id, format!("{name}_threshold"), least).unit("%"),
                    instant(self.id, &format!("{name}_lost_at"), step.from),
                    duration(self.id, &format!("{name}_lost_in"), left),
                ]);
            }
            self.facts.push(Fact::new(self.id, "active_weight_then", active).unit("%"));
        }
    }

    fn validators(&mut self, runways: &[Runway]) {
        for Runway { validator, stops } in runways.iter().take(MAX_LINES) {
            let when = format!("on {}, in {}", date(*stops), span(stops.since(self.now)));
            let fate = match validator.balance {
                Some(_) if *stops <= self.now => "has run out, and is inactive now".to_owned(),
                Some(balance) => format!("has {balance} AVAX, which runs out {when}"),
                None => format!("pays no fee, and its period ends {when}"),
            };
            self.lines
                .push(format!("- {} (weight {}) {fate}", validator.node_id, validator.weight));
        }
        if let Some(later) = runways.len().checked_sub(MAX_LINES).filter(|it| *it > 0) {
            self.lines.push(format!("- and {later} more, which last at least as long"));
        }
    }

    fn top_ups(&mut self, runways: &[Runway], period: Period, network: &Network) {
        let needs =
            |it: &Runway| it.validator.validation_id.zip(it.top_up(self.fee, self.now, period));
        let top_ups: Vec<_> = runways.iter().filter_map(needs).collect();
        let (total, lasting): (NanoAvax, _) = (top_ups.iter().map(|it| it.1).sum(), span(period));
        self.facts.extend([
            duration(self.id, "top_up_period", period),
            avax(self.id, "total_top_up", total),
        ]);
        if top_ups.is_empty() {
            self.lines.push(format!("At this fee, no validator needs a top-up to last {lasting}."));
            return;
        }
        self.lines.push(format!(
            "To last {lasting} at this fee, add {total} AVAX in all. Anyone with AVAX on the P-Chain \
             can, with one IncreaseL1ValidatorBalanceTx for each validation id:"
        ));
        for (id, amount) in top_ups.iter().take(MAX_LINES) {
            let arguments =
                format!("l1 increase-validator-balance --validation-id {id} --balance {amount}");
            self.lines.push(format!("  {}", platform_cli(network, &arguments)));
        }
        if top_ups.len() > MAX_LINES {
            self.lines.push(format!(
                "  and {} more, which are among the facts",
                top_ups.len() - MAX_LINES
            ));
        }
        self.lines.push(
            "A top-up reactivates a validator, but one that comes late may not restart a halted chain.".into(),
        );
    }

    fn validator_facts(&mut self, runways: &[Runway], period: Period) {
        for runway @ Runway { validator, stops } in runways.iter().take(MAX_LISTED) {
            let id = validator.node_id;
            self.facts.extend(validator.balance.map(|it| avax(id, "balance", it)));
            self.facts.push(duration(id, "runway", stops.since(self.now)));
            self.facts.extend((*stops > self.now).then(|| instant(id, "stops_at", *stops)));
            self.facts.push(Fact::new(id, "weight", validator.weight));
            self.facts.extend(validator.validation_id.map(|it| Fact::new(id, "validation_id", it)));
            self.facts
                .extend(runway.top_up(self.fee, self.now, period).map(|it| avax(id, "top_up", it)));
        }
    }
}
