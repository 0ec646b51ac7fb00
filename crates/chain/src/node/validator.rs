//! The Primary Network's validators and delegators.

use avalanche_ai_types::{AvaxAddress, Decimal, Id, NanoAvax, NodeId, Timestamp};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::{Node, Result, Shares, loose};
use crate::NodeMethod;

/// Who may spend or claim something.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Owner {
    /// The keys.
    #[serde(deserialize_with = "loose::nullable")]
    pub addresses: Vec<AvaxAddress>,
}

impl Owner {
    /// Whether one of `addresses`, on any chain, is among its keys.
    pub fn includes_any(&self, addresses: &[AvaxAddress]) -> bool {
        self.addresses.iter().any(|own| addresses.iter().any(|it| it.bytes == own.bytes))
    }
}

/// A current validator of the Primary Network.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Validator {
    /// The node.
    #[serde(rename = "nodeID")]
    pub node_id: NodeId,
    /// The transaction that added it.
    #[serde(rename = "txID")]
    pub tx_id: Option<Id>,
    /// When its period began.
    #[serde(rename = "startTime", deserialize_with = "loose::time")]
    pub start: Timestamp,
    /// When its period ends.
    #[serde(rename = "endTime", deserialize_with = "loose::time")]
    pub end: Timestamp,
    /// Its own stake, with the rewards that it has restaked.
    #[serde(rename = "weight")]
    pub stake: NanoAvax,
    /// What its own stake earns if its uptime suffices.
    pub potential_reward: Option<NanoAvax>,
    /// The fees from delegations that have ended, paid when its own period ends.
    pub accrued_delegatee_reward: Option<NanoAvax>,
    /// Its cut of each delegator's reward.
    #[serde(default, deserialize_with = "loose::optional")]
    pub delegation_fee: Option<Shares>,
    /// Its uptime in percent, as the answering node saw it.
    #[serde(default, deserialize_with = "loose::optional")]
    pub uptime: Option<Decimal>,
    /// Whether the answering node is connected to it.
    pub connected: Option<bool>,
    /// Who gets its reward.
    #[serde(default, deserialize_with = "loose::nullable")]
    pub validation_reward_owner: Owner,
    /// Who gets its delegators' fees.
    #[serde(default, deserialize_with = "loose::nullable")]
    pub delegation_reward_owner: Owner,
    /// How many delegations it has.
    #[serde(default, deserialize_with = "loose::optional")]
    pub delegator_count: Option<u64>,
    /// Their sum.
    pub delegator_weight: Option<NanoAvax>,
    /// The delegations. A node lists them only when it is asked about one validator.
    #[serde(default, deserialize_with = "loose::nullable")]
    pub delegators: Vec<Delegator>,
    /// For an auto-renewed validator, the seconds of its next period. With 0 it stops.
    #[serde(default, deserialize_with = "loose::optional")]
    pub next_period: Option<u64>,
}

impl Validator {
    /// Whether it was added to renew itself (ACP-236), even if it has since been told to stop.
    pub fn is_auto_renewed(&self) -> bool {
        self.next_period.is_some()
    }
}

/// A current delegation.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delegator {
    /// The transaction that made it.
    #[serde(rename = "txID")]
    pub tx_id: Id,
    /// When it ends.
    #[serde(rename = "endTime", deserialize_with = "loose::time")]
    pub end: Timestamp,
    /// The stake.
    #[serde(rename = "weight")]
    pub stake: NanoAvax,
    /// Its reward before the validator's fee.
    pub potential_reward: Option<NanoAvax>,
    /// Who gets the reward.
    #[serde(default, deserialize_with = "loose::nullable")]
    pub reward_owner: Owner,
}

impl Node {
    /// Every current validator of the Primary Network, without their delegations.
    pub async fn validators(&self) -> Result<Vec<Validator>> {
        self.current_validators(Id::ZERO, &[]).await
    }

    /// One validator of the Primary Network with its delegations, if it is validating now.
    pub async fn validator(&self, node_id: NodeId) -> Result<Option<Validator>> {
        let listed: Vec<Validator> = self.current_validators(Id::ZERO, &[node_id]).await?;
        Ok(listed.into_iter().find(|it| it.node_id == node_id))
    }

    /// The AVAX that `addresses` have staked, as validators and as delegators, without the
    /// rewards that were restaked.
    pub async fn staked(&self, addresses: &[AvaxAddress]) -> Result<NanoAvax> {
        let addresses = self.own_addresses(addresses, avalanche_ai_types::Chain::P).await?;
        let params = json!({"addresses": addresses, "encoding": "hex"});
        self.field(NodeMethod::PlatformGetStake, params, "staked").await.map(NanoAvax)
    }

    pub(super) async fn current_validators<T: DeserializeOwned>(
        &self,
        subnet: Id,
        nodes: &[NodeId],
    ) -> Result<Vec<T>> {
        #[derive(Deserialize)]
        #[serde(bound = "T: DeserializeOwned")]
        struct Reply<T> {
            #[serde(deserialize_with = "loose::nullable")]
            validators: Vec<T>,
        }
        let params = json!({"subnetID": subnet, "nodeIDs": nodes});
        let reply: Reply<T> = self.call(NodeMethod::PlatformGetCurrentValidators, params).await?;
        Ok(reply.validators)
    }
}
