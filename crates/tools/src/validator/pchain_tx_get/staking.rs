//! What came of a staking transaction: its periods, and whether their rewards were paid.

use avalanche_ai_chain::{
    Node,
    node::{PlatformTx, RewardTx, Settlement, TxKind},
};
use avalanche_ai_types::{Fact, NanoAvax, Period, Timestamp};
use futures::future::try_join;

use super::Story;
use crate::{
    primary::{avax, date, duration, instant, span},
    validator::outlook::Renewal,
};

/// Whose stake a reward is for, which decides what else is paid with it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Staker {
    Delegator,
    Validator,
    AutoRenewed,
}

impl Staker {
    fn of(tx: &PlatformTx) -> Self {
        match tx.kind {
            Some(TxKind::AddDelegator | TxKind::AddPermissionlessDelegator) => Self::Delegator,
            _ => Self::Validator,
        }
    }
}

impl Story {
    pub(super) async fn staking(&mut self, tx: &PlatformTx, node: &Node) {
        match (tx.kind, tx.staking_tx, tx.end()) {
            (Some(TxKind::AddAutoRenewedValidator), ..) => {
                self.renewal_terms(tx, "First period");
                self.auto_renewed(tx, node).await;
            }
            (Some(TxKind::SetAutoRenewedValidatorConfig), ..) => {
                self.added_by(tx, node).await;
                self.renewal_terms(tx, "Next period");
            }
            (Some(TxKind::RewardAutoRenewedValidator), Some(stake), Some(end)) => {
                self.added_by(tx, node).await;
                self.facts.push(instant(self.id, "end_time", end));
                self.lines.push(format!("It settles the period that ended on {}.", date(end)));
                self.settle(RewardTx::of_period(stake, end), Staker::AutoRenewed, node).await;
            }
            (Some(TxKind::RewardValidator), Some(stake), _) => {
                let added_by = self.added_by(tx, node).await;
                let staker = added_by.as_ref().map_or(Staker::Validator, Staker::of);
                self.settle(RewardTx::of_term(stake), staker, node).await;
            }
            (.., Some(end)) => self.fixed_term(tx, end, node).await,
            _ => {}
        }
    }

    /// The transaction that made the stake which `tx` is about. Only that one names the node.
    async fn added_by(&mut self, tx: &PlatformTx, node: &Node) -> Option<PlatformTx> {
        let read = node.platform_tx(tx.staking_tx?).await;
        let added_by = self.gaps.optional("its staking transaction", read)??;
        self.detail("Node", Fact::new(self.id, "node_id", added_by.node_id()?));
        Some(added_by)
    }

    async fn fixed_term(&mut self, tx: &PlatformTx, end: Timestamp, node: &Node) {
        let has_ended = end <= Timestamp::now();
        self.facts.push(instant(self.id, "end_time", end));
        let ends = if has_ended { "ended" } else { "ends" };
        self.lines.push(format!("It {ends} on {}.", date(end)));
        if has_ended && tx.staked(self.avax).0 > 0 {
            self.settle(RewardTx::of_term(self.id), Staker::of(tx), node).await;
        }
    }

    fn renewal_terms(&mut self, tx: &PlatformTx, label: &str) {
        if let Some(period) = tx.period() {
            self.facts.push(duration(self.id, "period", period));
            self.lines.push(match period == Period::default() {
                true => format!("- {label}: none. The validator stops when its period ends"),
                false => format!("- {label}: {}", span(period)),
            });
        }
        if let Some(share) = tx.restaked_share() {
            let share = Fact::new(self.id, "restaked_share", share).unit("%");
            self.detail("Share of each reward that is restaked", share);
        }
        for owner in tx.validator_authority.iter().flat_map(|it| &it.addresses) {
            self.detail("May change these terms", Fact::new(self.id, "authority", owner));
        }
    }

    /// Where the validator that `tx` added stands now.
    async fn auto_renewed(&mut self, tx: &PlatformTx, node: &Node) {
        let Some(node_id) = tx.node_id() else { return };
        let read = try_join(node.validator(node_id), node.staking_rules()).await;
        let Some((current, rules)) = self.gaps.optional("whether it still validates", read) else {
            return;
        };
        // The same node can validate again under a later transaction.
        let current = current.filter(|it| it.tx_id == Some(self.id));
        self.facts.push(Fact::new(self.id, "validating", current.is_some()));
        let Some(validator) = current else {
            self.lines.push("It has stopped validating, and its stake has been returned.".into());
            return self.gaps.note(
                "its rewards. Each period's is paid by a transaction of its own, which a node \
                 does not list for a validator that has stopped.",
            );
        };
        let (restaked, renewal) =
            (validator.restaked(tx, self.avax), Renewal::of(&validator, &rules));
        self.facts.extend([
            avax(self.id, "current_stake", validator.stake),
            avax(self.id, "restaked_rewards", restaked),
            instant(self.id, "end_time", validator.end),
            Fact::new(self.id, "renewal", renewal.name()),
        ]);
        self.lines.push(format!(
            "It now stakes {} AVAX, of which {restaked} AVAX is restaked rewards. Its period ends \
             on {}.{}",
            validator.stake,
            date(validator.end),
            renewal.in_words()
        ));
        let previous = RewardTx::of_period(self.id, validator.start);
        let settlement = self.gaps.optional("its last reward", node.settlement(previous).await);
        // In the first period there is no earlier one, and so no vote.
        if let Some(settlement) = settlement.filter(|it| it.granted.is_some()) {
            self.facts.push(Fact::new(self.id, "reward_tx", previous.id));
            self.lines.push(format!("Transaction {} settled the period before.", previous.id));
            self.outcome(&settlement, Staker::AutoRenewed);
        }
    }

    async fn settle(&mut self, tx: RewardTx, staker: Staker, node: &Node) {
        if let Some(settlement) = self.gaps.optional("its reward", node.settlement(tx).await) {
            self.outcome(&settlement, staker);
        }
    }

    /// A validator is paid its delegators' fees even when it forfeits its reward, so a payment
    /// alone does not show that the reward was earned.
    fn outcome(&mut self, Settlement { granted, payments }: &Settlement, staker: Staker) {
        let (id, all) = (self.id, payments.iter().copied().sum::<NanoAvax>());
        let has_reward = payments.len() > usize::from(staker != Staker::Delegator);
        let Some(granted) = granted.or(has_reward.then_some(true)) else {
            self.facts.push(avax(id, "paid_out", all));
            self.lines.push(format!("{all} AVAX has been paid for it, besides the stake."));
            return self.gaps.note("whether its reward was earned: this node has no vote on it.");
        };
        let reward = payments.first().copied().filter(|_| granted).unwrap_or_default();
        let rest = all.less(reward);
        self.facts.extend([
            Fact::new(id, "reward", if granted { "earned" } else { "forfeited" }),
            avax(id, "reward_paid", reward),
        ]);
        self.lines.push(match (granted, staker) {
            (true, Staker::AutoRenewed) => format!(
                "The reward was earned, and {reward} AVAX was paid in rewards. What is not paid is \
                 restaked, and is paid with the last period's reward."
            ),
            (true, _) => format!("{reward} AVAX was paid in rewards."),
            (false, Staker::AutoRenewed) => "The reward was forfeited, because the uptime fell \
                short, and the chain removed the validator. The stake itself is never cut."
                .to_owned(),
            (false, _) => "The reward was forfeited, because the validator's uptime fell short. \
                The stake itself is never cut."
                .to_owned(),
        });
        let (name, what) = match (granted, staker) {
            (false, Staker::AutoRenewed) => {
                ("paid_out", "rewards restaked earlier and delegation fees")
            }
            _ => ("delegation_fees_paid", "delegation fees"),
        };
        if rest.0 > 0 {
            self.facts.push(avax(id, name, rest));
            self.lines.push(format!("The validator was paid {rest} AVAX in {what}."));
        }
    }
}
