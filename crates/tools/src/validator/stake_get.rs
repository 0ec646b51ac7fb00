//! What has an address staked, and when does it return?

mod search;

use avalanche_ai_gate::{Account, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Chain, Fact, NanoAvax, NodeId, Result, Timestamp};
use avalanche_ai_words::grammar::{Forms, Lack};
use futures::{future::join, try_join};
use schemars::JsonSchema;
use search::{Search, Stake};
use serde::Deserialize;

use super::outlook::Renewal;
use crate::primary::{Gaps, Restaked, at_height, avax, date, duration, instant, span};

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
    );

    const FORMS: Forms = Forms {
        says: "the stake of {address}[ with {node_id}]",
        example: "When does my stake return?",
        asks: &[
            "!much * i|we [have] stake",
            "!much * <address+:other> [have|has] staked",
            "<whose> stake|delegation|delegations",
            "<whose> staking rewards|position",
            "have|has|am|is|are * staked|delegated|delegating|staking",
            "stake|delegation * return|back|unlock|end|expire",
            "stake|delegation|reward * <avax-address>",
            "^ stake of",
            "<avax-address> * stake|staked|delegate|delegation",
        ],
        roles: &[
            "<node_id:node-id>",
            "<address+:other>",
            "<address:whose>",
            "of|for <address:party>",
        ],
        harmless: "avax p reward pending earn earned validator active ended locked expect when \
            will who total hold",
        build: |mut roles| {
            // "When does NodeID-…'s stake end?" is about the validator's own.
            if roles.has("node_id") && !roles.has("address") {
                return Err(Lack::Other);
            }
            roles.default_to("address", MY_WALLET);
            Ok(roles.each())
        },
        ..Forms::NONE
    };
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
        let restaked = Restaked::read(node, &validators, &keys).await;
        let search = Search { context: &context, keys: &keys, rules: &rules, total };
        let mut stakes = search.among(validators, &mut gaps).await?;
        stakes.sort_by_key(|it| it.end);

        let staked = total.map(|total| [total, restaked.amount].into_iter().sum::<NanoAvax>());
        let mut facts = Vec::from_iter(staked.map(|staked| avax(address, "staked", staked)));
        facts.extend(restaked.fact(address));
        let mut lines = vec![match staked {
            Some(NanoAvax(0)) if stakes.is_empty() => format!(
                "{address} has nothing staked on {network}. Stake that has ended is back in its \
                 balance, and pchain_tx_get on the staking transaction says whether it was rewarded."
            ),
            Some(staked) => {
                format!("{address} has {staked} AVAX staked on {network}{}.", restaked.in_words())
            }
            None => {
                let found: NanoAvax = stakes.iter().map(|it| it.amount).sum();
                format!("Stakes of {found} AVAX on {network} pay their rewards to {address}.")
            }
        }];
        restaked.gaps.into_iter().for_each(|gap| gaps.note(gap));
        lines.extend(stakes.iter().take(MAX_LINES).map(Stake::line));
        if stakes.len() > MAX_LINES {
            lines.push(format!("- and {} more, which end later", stakes.len() - MAX_LINES));
        }
        let found: NanoAvax = stakes.iter().map(Stake::own).sum();
        if let Some(rest) = total.map(|total| total.less(found)).filter(|rest| rest.0 > 0) {
            facts.push(avax(address, "staked_but_not_located", rest));
            gaps.note(format!(
                "where {rest} AVAX of it is staked, and until when. Stakes are found by their reward \
                 address; pchain_tx_get takes the staking transaction's id."
            ));
        }
        facts.extend(stakes.iter().flat_map(Stake::facts));
        Ok(Output::new(lines.join("\n")).facts(at_height(facts, height)).gaps(gaps.finish()?))
    }
}

impl Stake {
    fn line(&self) -> String {
        let Self { role, node_id, amount, .. } = self;
        let (end, left) = (date(self.end), span(self.end.since(Timestamp::now())));
        let then = if self.renewal == Renewal::Renews { "is staked again" } else { "returns" };
        let mut line = format!("- {amount} AVAX {role} {node_id} {then} on {end}, in {left}");
        line.extend(self.reward.map(|reward| format!(", with a reward of {reward} AVAX")));
        line.extend(self.short_uptime.map(|(uptime, required)| {
            format!(". The reward is in doubt: the uptime is {uptime}% and {required}% is needed")
        }));
        line.extend(self.staked_by_others().map(|amount| {
            format!(". {amount} AVAX of it was staked by another address, and returns there")
        }));
        if matches!(self.renewal, Renewal::AtRisk(_) | Renewal::Removed(_)) {
            line += &format!(".{}", self.renewal.in_words());
        }
        line
    }

    fn staked_by_others(&self) -> Option<NanoAvax> {
        self.principal.map(|it| it.all.less(it.own)).filter(|it| it.0 > 0)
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
        facts.extend(self.staked_by_others().map(|it| avax(&subject, "staked_by_others", it)));
        if let Some((uptime, required)) = self.short_uptime {
            facts.push(Fact::new(self.node_id, "uptime", uptime).unit("%"));
            facts.push(Fact::new(self.node_id, "required_uptime", required).unit("%"));
        }
        facts
    }
}
