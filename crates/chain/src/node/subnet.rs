//! Subnets, the L1s that they become, and what their validators pay.

use avalanche_ai_types::{AvaxAddress, Bytes, Id, NanoAvax, NodeId, Timestamp};
use serde::Deserialize;
use serde_json::json;

use super::{Node, Result, found, loose};
use crate::{ChainError, NodeMethod};

/// Who governs a subnet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Subnet {
    /// The keys that govern it until it becomes an L1.
    #[serde(deserialize_with = "loose::nullable")]
    pub control_keys: Vec<AvaxAddress>,
    /// How many of them must sign.
    #[serde(deserialize_with = "loose::scalar")]
    pub threshold: u32,
    #[serde(rename = "conversionID", deserialize_with = "loose::nullable")]
    conversion_id: Id,
    /// The chain of an L1's validator manager.
    #[serde(rename = "managerChainID", deserialize_with = "loose::nullable")]
    pub manager_chain: Id,
    /// The validator manager's address on that chain.
    #[serde(deserialize_with = "loose::nullable")]
    pub manager_address: Bytes,
}

impl Subnet {
    /// Whether it has been converted to an L1.
    pub fn is_l1(&self) -> bool {
        self.conversion_id != Id::ZERO
    }
}

/// A current validator of a subnet. One from before the conversion has an end and no balance.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct SubnetValidator {
    /// The node.
    #[serde(rename = "nodeID")]
    pub node_id: NodeId,
    /// Its weight in consensus, which has no unit.
    #[serde(deserialize_with = "loose::scalar")]
    pub weight: u64,
    /// What a top-up names it by.
    #[serde(rename = "validationID")]
    pub validation_id: Option<Id>,
    /// What it had left for fees at the last P-Chain block. With none it is inactive.
    pub balance: Option<NanoAvax>,
    /// When it leaves the set.
    #[serde(rename = "endTime", default, deserialize_with = "loose::optional_time")]
    pub end: Option<Timestamp>,
}

/// What each active L1 validator pays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct ValidatorFee {
    /// The fee for one second.
    pub price: NanoAvax,
    /// The time of the last P-Chain block, up to which fees have been taken.
    pub timestamp: Timestamp,
}

impl Node {
    /// The subnet `id`. For an id of another kind, the error says which kind it is.
    pub async fn subnet(&self, id: Id) -> Result<Subnet> {
        if id != Id::ZERO {
            let reply = self.call(NodeMethod::PlatformGetSubnet, json!({"subnetID": id})).await;
            if let Some(subnet) = found(reply)? {
                return Ok(subnet);
            }
        }
        Err(self.mistaken(id, "an L1's subnet id").await)
    }

    /// The subnet that validates `blockchain`. For an id of another kind, the error says which.
    pub async fn subnet_of(&self, blockchain: Id) -> Result<Id> {
        let params = json!({"blockchainID": blockchain});
        match self.field(NodeMethod::PlatformValidatedBy, params, "subnetID").await {
            Err(ChainError::Rejected { message, .. })
                if message.contains("not found") || message.contains("not a blockchain") =>
            {
                Err(self.mistaken(blockchain, "a blockchain id").await)
            }
            other => other,
        }
    }

    /// The ids of a subnet's chains. Each is also that of the transaction which created it.
    pub async fn blockchains(&self, subnet: Id) -> Result<Vec<Id>> {
        #[derive(Deserialize)]
        struct Reply {
            #[serde(rename = "blockchainIDs", deserialize_with = "loose::nullable")]
            ids: Vec<Id>,
        }
        let params = json!({"subnetID": subnet});
        Ok(self.call::<Reply>(NodeMethod::PlatformValidates, params).await?.ids)
    }

    /// A subnet's validators, inactive ones included. An unknown subnet has none.
    pub async fn subnet_validators(&self, subnet: Id) -> Result<Vec<SubnetValidator>> {
        self.current_validators(subnet, &[]).await
    }

    /// The fee that L1 validators pay now.
    pub async fn validator_fee(&self) -> Result<ValidatorFee> {
        self.call(NodeMethod::PlatformGetValidatorFeeState, json!({})).await
    }
}
