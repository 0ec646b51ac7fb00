//! The rewards that auto-renewed validators have staked again, which no balance includes.

use avalanche_ai_chain::{ChainError, Node, node::Validator};
use avalanche_ai_types::{AvaxAddress, Fact, NanoAvax};
use futures::future::{join_all, try_join};

use super::avax;

/// The restaked rewards that go to some keys.
#[derive(Default)]
pub(crate) struct Restaked {
    pub(crate) amount: NanoAvax,
    /// What was left out of the amount.
    pub(crate) gaps: Vec<String>,
}

impl Restaked {
    /// Those of `validators` that `keys` will be paid.
    pub(crate) async fn read(node: &Node, validators: &[Validator], keys: &[AvaxAddress]) -> Self {
        let own = validators.iter().filter(|it| it.is_auto_renewed() && it.pays_any_to(keys));
        let own: Vec<_> = own.filter_map(|it| Some((it, it.tx_id?))).collect();
        let mut reads = Vec::new();
        for (validator, tx_id) in &own {
            reads.push(async move {
                let (tx, asset) =
                    try_join(node.platform_tx_fields(*tx_id), node.avax_asset()).await?;
                Ok::<_, ChainError>(validator.restaked(&tx, asset))
            });
        }
        let mut all = Self::default();
        for ((validator, _), read) in own.iter().zip(join_all(reads).await) {
            let id = validator.node_id;
            match read {
                Ok(amount) if amount.0 == 0 || validator.pays_all_to(keys) => {
                    all.amount = [all.amount, amount].into_iter().sum();
                }
                // The P-Chain keeps the two parts apart, and its API gives only their sum.
                Ok(amount) => all.gaps.push(format!(
                    "your part of the {amount} AVAX that {id} has restaked. Its rewards and its \
                     fees go to different addresses, and a node does not say how much is which."
                )),
                Err(error) => all.gaps.push(format!("the rewards that {id} has restaked: {error}")),
            }
        }
        all
    }

    pub(crate) fn fact(&self, subject: impl ToString) -> Option<Fact> {
        (self.amount.0 > 0).then(|| avax(subject, "restaked_rewards", self.amount))
    }

    /// `, of which 5 AVAX is restaked rewards`, to follow an amount that includes them.
    pub(crate) fn in_words(&self) -> String {
        match self.amount {
            NanoAvax(0) => String::new(),
            amount => format!(", of which {amount} AVAX is restaked rewards"),
        }
    }
}
