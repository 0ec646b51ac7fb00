//! What has an address staked, and when does it return?

use std::cmp::Reverse;

use avalanche_ai_chain::node::{StakingRules, Validator};
use avalanche_ai_gate::{Account, Context, Fill, Missing, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    AvaxAddress, Chain, Decimal, Fact, Id, NanoAvax, NodeId, Result, Timestamp,
};
use avalanche_ai_words::Words;
use futures::{
    future::{join, try_join_all},
    try_join,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::primary::{Gaps, at_height, avax, date, duration, instant, span};

/// The most validators whose delegations are read. A node lists those of one at a time.
const MAX_SEARCHED: usize = 200;
/// The most stakes that the summary lists. All are among the facts.
const MAX_LINES: usize = 10;

pub(super) struct StakeGet;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// A P-Chain address, or a name for one.
    address: Account,
    /// The validator that it is staked with, which saves a search.
    node_id: Option<NodeId>,
}

impl Tool for StakeGet {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "stake_get",
        "What has this P-Chain address staked or delegated, with whom, for what reward, and when \
         does it return?",
        &[
            "my stake",
            "my delegation",
            "have * staked",
            "much * have * staked",
            "stake * return",
            "stake * back",
            "stake * unlock",
            "stake * <avax-address>",
            "<avax-address> * stake",
            "delegation * <avax-address>",
            "reward * <avax-address>",
            "<avax-address> * delegating",
        ],
    );

    fn fill(words: &Words) -> Fill {
        let mut addresses = words.avax_addresses();
        if addresses.is_empty() {
            addresses = words.accounts();
        }
        if addresses.is_empty() {
            return Err(Missing("a P-Chain address"));
        }
        let node_id = words.node_ids().first().copied();
        Ok(addresses.iter().map(|it| json!({"address": it, "node_id": node_id})).collect())
    }
}

/// A validation or delegation whose reward goes to the address.
struct Stake {
    role: &'static str,
    tx_id: Option<Id>,
    node_id: NodeId,
    amount: NanoAvax,
    end: Timestamp,
    /// Whether it is staked again at its end.
    renews: bool,
    reward: Option<NanoAvax>,
    /// The validator's uptime and what it needs, while the first is the lower.
    short_uptime: Option<(Decimal, u64)>,
}

impl ReadTool for StakeGet {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (node, network) = (context.node(), context.network().name());
        let address = context.avax_address(&args.address)?.on(Chain::P);
        let keys = node.own_addresses(&[address], Chain::P).await?;
        let validators = async {
            match args.node_id {
                Some(id) => node.validator(id).await.map(Vec::from_iter),
                None => node.validators().await,
            }
        };
        let rest = async { try_join!(validators, node.staking_rules(), node.height(Chain::P)) };
        let (total, rest) = join(node.staked(&keys), rest).await;
        let mut gaps = Gaps::default();
        let (validators, rules, height) = rest?;
        let total = gaps.optional("the total stake", total);
        let search = Search { context: &context, keys: &keys, rules: &rules, total };
        let mut stakes = search.among(validators, &mut gaps).await?;
        stakes.sort_by_key(|it| it.end);

        let found: NanoAvax = stakes.iter().map(|it| it.amount).sum();
        let mut facts = Vec::from_iter(total.map(|total| avax(address, "staked", total)));
        let mut lines = vec![match total {
            Some(NanoAvax(0)) if stakes.is_empty() => format!(
                "{address} has nothing staked on {network}. Stake that has ended is back in its \
                 balance, and pchain_tx_get on the staking transaction says whether it was rewarded."
            ),
            Some(total) => format!("{address} has {total} AVAX staked on {network}."),
            None => format!("Stakes of {found} AVAX on {network} pay their rewards to {address}."),
        }];
        lines.extend(stakes.iter().take(MAX_LINES).map(Stake::line));
        if stakes.len() > MAX_LINES {
            lines.push(format!("- and {} more, which end later", stakes.len() - MAX_LINES));
        }
        if let Some(rest) = total.map(|total| total.less(found)).filter(|rest| rest.0 > 0) {
            facts.push(avax(address, "staked_but_not_located", rest));
            gaps.note(format!(
                "where {rest} AVAX of it is staked, and until when. Stakes are found by their reward \
                 address; pchain_tx_get takes the staking transaction's id."
            ));
        } else if total.is_some_and(|total| found > total) {
            lines.push(
                "Some of these pay it their rewards and were staked by another address.".into(),
            );
        }
        facts.extend(stakes.iter().flat_map(Stake::facts));
        Ok(Output::new(lines.join("\n")).facts(at_height(facts, height)).gaps(gaps.finish()?))
    }
}

struct Search<'a> {
    context: &'a Context,
    keys: &'a [AvaxAddress],
    rules: &'a StakingRules,
    total: Option<NanoAvax>,
}

impl Search<'_> {
    /// Reads delegations, the most popular validators' first, until the total is accounted for.
    async fn among(&self, mut validators: Vec<Validator>, gaps: &mut Gaps) -> Result<Vec<Stake>> {
        let validations = validators.iter().filter_map(|it| self.validation(it));
        let delegations = validators.iter().flat_map(|it| self.delegations(it));
        let mut stakes: Vec<_> = validations.chain(delegations).collect();
        validators.retain(|it| it.delegators.is_empty() && it.delegator_count != Some(0));
        validators.sort_by_key(|it| Reverse(it.delegator_count));
        let mut searched = 0;
        while searched < validators.len() {
            if self.total.is_some_and(|total| total <= stakes.iter().map(|it| it.amount).sum()) {
                break;
            }
            if searched == MAX_SEARCHED {
                let rest = validators.len() - searched;
                gaps.note(format!(
                    "the delegations of {rest} more validators. Give node_id to look at one."
                ));
                break;
            }
            let batch = self.context.network().concurrency().min(MAX_SEARCHED - searched);
            let batch = validators.iter().skip(searched).take(batch);
            let read =
                try_join_all(batch.map(|it| self.context.node().validator(it.node_id))).await?;
            stakes.extend(read.iter().flatten().flat_map(|it| self.delegations(it)));
            searched += read.len();
            self.context.progress(
                "validators",
                searched as u64,
                validators.len().min(MAX_SEARCHED) as u64,
            );
        }
        Ok(stakes)
    }

    fn validation(&self, validator: &Validator) -> Option<Stake> {
        validator.validation_reward_owner.includes_any(self.keys).then(|| self.own_stake(validator))
    }

    fn delegations(&self, validator: &Validator) -> Vec<Stake> {
        let own = validator.delegators.iter().filter(|it| it.reward_owner.includes_any(self.keys));
        own.map(|it| Stake {
            role: "delegated to",
            tx_id: Some(it.tx_id),
            amount: it.stake,
            end: it.end,
            renews: false,
            reward: validator
                .delegation_fee
                .zip(it.potential_reward)
                .map(|(fee, it)| fee.deduct_from(it)),
            ..self.own_stake(validator)
        })
        .collect()
    }

    fn own_stake(&self, validator: &Validator) -> Stake {
        let required = self.rules.required_uptime(validator.start);
        Stake {
            role: "validating as",
            tx_id: validator.tx_id,
            node_id: validator.node_id,
            amount: validator.stake,
            end: validator.end,
            renews: validator.renews(),
            reward: validator.potential_reward,
            short_uptime: validator
                .uptime
                .filter(|it| *it < required.into())
                .map(|it| (it, required)),
        }
    }
}

impl Stake {
    fn line(&self) -> String {
        let Self { role, node_id, amount, .. } = self;
        let (end, left) = (date(self.end), span(self.end.since(Timestamp::now())));
        let then = if self.renews { "is staked again" } else { "returns" };
        let mut line = format!("- {amount} AVAX {role} {node_id} {then} on {end}, in {left}");
        line.extend(self.reward.map(|reward| format!(", with a reward of {reward} AVAX")));
        line.extend(self.short_uptime.map(|(uptime, required)| {
            format!(". The reward is in doubt: the uptime is {uptime}% and {required}% is needed")
        }));
        line
    }

    fn facts(&self) -> Vec<Fact> {
        let subject = self.tx_id.map_or(self.node_id.to_string(), |id| id.to_string());
        let mut facts = vec![
            avax(&subject, "stake", self.amount),
            Fact::new(&subject, "node_id", self.node_id),
            instant(&subject, "end_time", self.end),
            duration(&subject, "time_left", self.end.since(Timestamp::now())),
        ];
        facts.extend(self.reward.map(|reward| avax(&subject, "potential_reward", reward)));
        if let Some((uptime, required)) = self.short_uptime {
            facts.push(Fact::new(self.node_id, "uptime", uptime).unit("%"));
            facts.push(Fact::new(self.node_id, "required_uptime", required).unit("%"));
        }
        facts
    }
}
