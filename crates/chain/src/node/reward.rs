//! What became of a stake's reward: paid, forfeited, or staked again.

use avalanche_ai_types::{AvaxAddress, B256, Digest, Id, NanoAvax, Timestamp};
use futures::future::try_join3;

use super::{Node, PlatformTx, Result, TxKind, TxStatus, Validator};

/// The transaction with which the chain ends a staking period. The chain writes it by itself, with
/// no signature, so its id can be worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RewardTx {
    /// Its id.
    pub id: Id,
    /// The transaction under which a node lists what it paid.
    listed_under: Id,
}

impl RewardTx {
    /// The one that ends the stake of transaction `stake`, which has a fixed term.
    pub fn of_term(stake: Id) -> Self {
        Self {
            id: unsigned_id(TxKind::RewardValidator, &[stake.0.as_slice()]),
            listed_under: stake,
        }
    }

    /// The one that ends, at `end`, a period of the auto-renewed validator of transaction `stake`.
    pub fn of_period(stake: Id, end: Timestamp) -> Self {
        let fields = [stake.0.as_slice(), &end.seconds().to_be_bytes()];
        let id = unsigned_id(TxKind::RewardAutoRenewedValidator, &fields);
        Self { id, listed_under: id }
    }
}

/// The hash of the codec's version, the type, the fields, and an empty list of credentials.
fn unsigned_id(kind: TxKind, fields: &[&[u8]]) -> Id {
    let type_id = (kind as u32).to_be_bytes();
    Id(B256::new(Digest::of(&[&[0; 2], &type_id, &fields.concat(), &[0; 4]]).0))
}

/// How a staking period ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settlement {
    /// Whether the validators voted for the reward. None if this node knows of no vote.
    pub granted: Option<bool>,
    /// The AVAX that was paid. A granted reward comes first, and a validator's fees after it.
    pub payments: Vec<NanoAvax>,
}

impl Validator {
    /// The rewards of earlier periods that are now part of its stake, given the transaction that
    /// added it. They go to its reward addresses when it stops, and `platform.getStake` omits them.
    pub fn restaked(&self, added_by: &PlatformTx, avax: Id) -> NanoAvax {
        self.stake.less(added_by.staked(avax))
    }

    /// Whether its reward or its fees go to one of `keys`.
    pub fn pays_any_to(&self, keys: &[AvaxAddress]) -> bool {
        self.validation_reward_owner.includes_any(keys)
            || self.delegation_reward_owner.includes_any(keys)
    }

    /// Whether both its reward and its fees go to `keys`.
    pub fn pays_all_to(&self, keys: &[AvaxAddress]) -> bool {
        self.validation_reward_owner.includes_any(keys)
            && self.delegation_reward_owner.includes_any(keys)
    }
}

impl Node {
    /// What the transaction that ends a staking period decided, and what it paid.
    pub async fn settlement(&self, tx: RewardTx) -> Result<Settlement> {
        let (status, mut outputs, avax) = try_join3(
            self.platform_tx_status(tx.id),
            self.reward_outputs(tx.listed_under),
            self.avax_asset(),
        )
        .await?;
        outputs.retain(|it| it.asset == avax);
        outputs.sort_by_key(|it| it.index);
        let granted = match status {
            TxStatus::Committed => Some(true),
            TxStatus::Aborted => Some(false),
            _ => None,
        };
        Ok(Settlement { granted, payments: outputs.iter().map(|it| NanoAvax(it.amount)).collect() })
    }
}
