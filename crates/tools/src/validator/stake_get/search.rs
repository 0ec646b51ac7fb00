//! Finding an address's stakes. A node lists stakes by reward address only, and gives delegations
//! for one validator at a time.

use std::cmp::Reverse;

use avalanche_ai_chain::node::{StakingRules, Validator};
use avalanche_ai_gate::Context;
use avalanche_ai_types::{AvaxAddress, Decimal, Id, NanoAvax, NodeId, Result, Timestamp};
use futures::future::{join_all, try_join_all};

use crate::{primary::Gaps, validator::outlook::Renewal};

/// The most validators whose delegations are read.
const MAX_SEARCHED: usize = 200;
/// The most stakes whose transactions are read, to see whose AVAX they hold.
const MAX_TRACED: usize = 200;

/// A validation or delegation that pays the address.
pub(super) struct Stake {
    pub(super) role: &'static str,
    pub(super) tx_id: Option<Id>,
    pub(super) node_id: NodeId,
    /// Its weight, which includes any restaked rewards.
    pub(super) amount: NanoAvax,
    pub(super) end: Timestamp,
    pub(super) renewal: Renewal,
    pub(super) reward: Option<NanoAvax>,
    /// The validator's uptime and what it needs, while the first is the lower.
    pub(super) short_uptime: Option<(Decimal, u64)>,
    /// What its transaction staked, if that was read.
    pub(super) principal: Option<Principal>,
    /// Whether its weight can have grown since its transaction.
    compounds: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Principal {
    pub(super) all: NanoAvax,
    /// The part that returns to the address.
    pub(super) own: NanoAvax,
}

impl Stake {
    /// How much of the node's total for the address it accounts for. Without the transaction, a
    /// stake is taken to be that of its reward address, as most are.
    pub(super) fn own(&self) -> NanoAvax {
        self.principal.map_or(self.amount, |it| it.own)
    }
}

pub(super) struct Search<'a> {
    pub(super) context: &'a Context,
    pub(super) keys: &'a [AvaxAddress],
    pub(super) rules: &'a StakingRules,
    /// What the node says that the address has staked, which leaves out restaked rewards.
    pub(super) total: Option<NanoAvax>,
}

impl Search<'_> {
    /// Reads delegations, the most popular validators' first, until the total is accounted for.
    pub(super) async fn among(
        &self,
        mut validators: Vec<Validator>,
        gaps: &mut Gaps,
    ) -> Result<Vec<Stake>> {
        let validations = validators.iter().filter_map(|it| self.validation(it));
        let delegations = validators.iter().flat_map(|it| self.delegations(it));
        let mut stakes = Vec::new();
        self.add(&mut stakes, validations.chain(delegations).collect()).await?;
        validators.retain(|it| it.delegators.is_empty() && it.delegator_count != Some(0));
        validators.sort_by_key(|it| Reverse(it.delegator_count));
        let mut searched = 0;
        while searched < validators.len() && !self.is_accounted_for(&stakes) {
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
            let found = read.iter().flatten().flat_map(|it| self.delegations(it)).collect();
            self.add(&mut stakes, found).await?;
            searched += read.len();
            self.context.progress(
                "validators",
                searched as u64,
                validators.len().min(MAX_SEARCHED) as u64,
            );
        }
        Ok(stakes)
    }

    /// A weight that may hold restaked rewards would end the search before it has found everything.
    fn is_accounted_for(&self, stakes: &[Stake]) -> bool {
        let counted = stakes.iter().filter(|it| it.principal.is_some() || !it.compounds);
        self.total.is_some_and(|total| total <= counted.map(Stake::own).sum())
    }

    /// Adds `found` to `stakes`, each with what its transaction staked.
    async fn add(&self, stakes: &mut Vec<Stake>, mut found: Vec<Stake>) -> Result<()> {
        if found.is_empty() {
            return Ok(());
        }
        let node = self.context.node();
        let avax = node.avax_asset().await?;
        let traced = found.iter().take(MAX_TRACED.saturating_sub(stakes.len()));
        let principal = async |tx_id: Option<Id>| {
            let tx = node.platform_tx_fields(tx_id?).await.ok()?;
            Some(Principal { all: tx.staked(avax), own: tx.staked_by(avax, self.keys) })
        };
        let reads: Vec<_> = traced.map(|it| it.tx_id).collect();
        let principals = join_all(reads.into_iter().map(principal)).await;
        found.iter_mut().zip(principals).for_each(|(stake, read)| stake.principal = read);
        stakes.extend(found);
        Ok(())
    }

    fn validation(&self, validator: &Validator) -> Option<Stake> {
        validator.pays_any_to(self.keys).then(|| self.own_stake(validator))
    }

    fn delegations(&self, validator: &Validator) -> Vec<Stake> {
        let own = validator.delegators.iter().filter(|it| it.reward_owner.includes_any(self.keys));
        own.map(|it| Stake {
            role: "delegated to",
            tx_id: Some(it.tx_id),
            amount: it.stake,
            end: it.end,
            renewal: Renewal::Ends,
            reward: validator
                .delegation_fee
                .zip(it.potential_reward)
                .map(|(fee, it)| fee.deduct_from(it)),
            compounds: false,
            ..self.own_stake(validator)
        })
        .collect()
    }

    fn own_stake(&self, validator: &Validator) -> Stake {
        let required = self.rules.required_uptime(validator.start);
        let gets_reward = validator.validation_reward_owner.includes_any(self.keys);
        Stake {
            role: "validating as",
            tx_id: validator.tx_id,
            node_id: validator.node_id,
            amount: validator.stake,
            end: validator.end,
            renewal: Renewal::of(validator, self.rules),
            reward: validator.potential_reward.filter(|_| gets_reward),
            short_uptime: validator
                .uptime
                .filter(|it| *it < required.into())
                .map(|it| (it, required)),
            principal: None,
            compounds: validator.is_auto_renewed(),
        }
    }
}
