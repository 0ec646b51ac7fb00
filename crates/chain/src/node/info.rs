//! What a node says of itself.

use std::collections::BTreeMap;

use avalanche_ai_types::{Chain, Decimal, NodeId};
use serde::Deserialize;
use serde_json::json;

use super::{Node, Result, loose};
use crate::{ChainError, NodeMethod};

/// A node's own health checks.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Health {
    /// Whether all of them pass.
    pub healthy: bool,
    #[serde(default, deserialize_with = "loose::nullable")]
    checks: BTreeMap<String, Check>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
struct Check {
    error: Option<String>,
}

impl Health {
    /// The name and error of each check that fails: untrusted text.
    pub fn failures(&self) -> impl Iterator<Item = (&str, &str)> {
        self.checks.iter().filter_map(|(name, check)| Some((&**name, check.error.as_deref()?)))
    }
}

/// A validator's uptime as its peers report it to it, in percent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct NodeUptime {
    /// The part of all stake that would vote to reward it.
    #[serde(rename = "rewardingStakePercentage", deserialize_with = "loose::scalar")]
    pub rewarding_stake: Decimal,
    /// Its uptime, averaged by stake.
    #[serde(rename = "weightedAveragePercentage", deserialize_with = "loose::scalar")]
    pub weighted_average: Decimal,
}

impl Node {
    /// The answering node's NodeID.
    pub async fn node_id(&self) -> Result<NodeId> {
        self.field(NodeMethod::InfoGetNodeId, json!({}), "nodeID").await
    }

    /// Its version, such as `avalanchego/1.15.0`: untrusted text.
    pub async fn version(&self) -> Result<String> {
        self.field(NodeMethod::InfoGetNodeVersion, json!({}), "version").await
    }

    /// Whether it has caught up on `chain`.
    pub async fn is_bootstrapped(&self, chain: Chain) -> Result<bool> {
        self.field(NodeMethod::InfoIsBootstrapped, json!({"chain": chain}), "isBootstrapped").await
    }

    /// The version of each of its peers: untrusted text.
    pub async fn peer_versions(&self) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Reply {
            #[serde(deserialize_with = "loose::nullable")]
            peers: Vec<Peer>,
        }
        #[derive(Deserialize)]
        struct Peer {
            #[serde(default)]
            version: String,
        }
        let reply: Reply = self.call(NodeMethod::InfoPeers, json!({})).await?;
        Ok(reply.peers.into_iter().map(|peer| peer.version).collect())
    }

    /// Its uptime as others see it, or none if it is not a validator.
    pub async fn uptime(&self) -> Result<Option<NodeUptime>> {
        match self.call(NodeMethod::InfoUptime, json!({})).await {
            Err(ChainError::Rejected { message, .. }) if message.contains("not a validator") => {
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Its health checks.
    pub async fn health(&self) -> Result<Health> {
        self.call(NodeMethod::HealthHealth, json!({})).await
    }
}
