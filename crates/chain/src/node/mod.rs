//! One call's view of a node's P-Chain, X-Chain, info and health APIs.
//!
//! Replies are read leniently: an integer may be a string or a number, unknown fields are ignored,
//! and a field that some nodes leave out is an `Option`.

mod identify;
mod info;
mod loose;
mod reward;
mod shares;
mod staking;
mod subnet;
mod transaction;
mod utxo;
mod validator;

use std::sync::Arc;

use avalanche_ai_types::{Chain, IdentityKind, Problem, wire};
use futures::future::join;
pub use info::{Health, NodeUptime};
pub use reward::{RewardTx, Settlement};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
pub use shares::Shares;
pub use staking::StakingRules;
pub use subnet::{Subnet, SubnetValidator, ValidatorFee};
use tokio::sync::OnceCell;
pub use transaction::{PlatformTx, TxKind, TxStatus};
pub use utxo::{AssetDescription, MAX_UTXO_PAGES, Output, Standing, Utxos};
pub use validator::{Delegator, Owner, Validator};

use crate::{
    ChainError, Network, NodeMethod, Trace,
    transport::{BACKOFF, parse},
};

type Result<T, E = ChainError> = std::result::Result<T, E>;

/// Reads avalanchego's own APIs. Clones share one check of the node's network id.
#[derive(Clone)]
pub struct Node {
    network: Arc<Network>,
    trace: Trace,
    network_id: Arc<OnceCell<Result<u64, ChainError>>>,
}

impl Node {
    /// A view that has done no I/O yet.
    pub fn new(network: Arc<Network>, trace: Trace) -> Self {
        Self { network, trace, network_id: Arc::default() }
    }

    /// The network that it reads.
    pub fn network(&self) -> &Arc<Network> {
        &self.network
    }

    /// Calls `method` with `params`, a JSON object. These APIs take no batches, so calls that are
    /// awaited together go out side by side. No answer is used before the network id is checked.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: NodeMethod,
        params: Value,
    ) -> Result<T, ChainError> {
        let (identity, answer) = join(self.network_id(), self.ask(method, &params)).await;
        identity.and(answer)
    }

    /// The node's network id. Fails with `wrong-chain` if the settings name another.
    pub async fn network_id(&self) -> Result<u64, ChainError> {
        #[derive(Deserialize)]
        struct Reported {
            #[serde(rename = "networkID", with = "wire::text")]
            id: u64,
        }
        let check = || async {
            let Reported { id } = self.ask(NodeMethod::InfoGetNetworkId, &json!({})).await?;
            let host = self.network.node_endpoint().unwrap_or_default();
            self.network.check(IdentityKind::NetworkId, host, id, &self.trace).map(|()| id)
        };
        self.network_id.get_or_init(check).await.clone()
    }

    /// The height of the last accepted block of the P- or X-Chain. Their APIs answer only for the
    /// present, so this dates the reads made beside it and does not pin them.
    pub async fn height(&self, chain: Chain) -> Result<u64> {
        let method = match chain {
            Chain::X => NodeMethod::AvmGetHeight,
            Chain::P | Chain::C => NodeMethod::PlatformGetHeight,
        };
        self.field(method, json!({}), "height").await
    }

    /// One field of a reply: a string or a number.
    async fn field<T>(&self, method: NodeMethod, params: Value, name: &str) -> Result<T>
    where
        T: std::str::FromStr<Err: std::fmt::Display>,
    {
        let reply: Value = self.call(method, params).await?;
        loose::scalar(reply.get(name).unwrap_or(&Value::Null))
            .map_err(|error| self.malformed(&format!("{method}: {name}: {error}")))
    }

    fn malformed(&self, cause: &str) -> ChainError {
        ChainError::malformed(self.network.node_endpoint().unwrap_or_default(), cause)
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        method: NodeMethod,
        params: &Value,
    ) -> Result<T, ChainError> {
        let name = self.network.name();
        let node = self.network.node.as_ref().ok_or_else(|| {
            Problem::input(
                "no-node-url",
                format!("network {name} has no endpoint for the P-Chain, X-Chain and node APIs"),
                format!("Set `node_url` under [networks.{name}], or name another network."),
            )
        })?;
        let mut failures = 0;
        loop {
            let error = match node.send_to(method.path(), (method.name(), params)).await {
                Ok(raw) => return parse(&node.host, method.name(), &raw),
                Err(error) => error,
            };
            failures += 1;
            let passing = matches!(error, ChainError::Unavailable { passing: true, .. });
            match BACKOFF.delay(failures, error.retry_after()) {
                Some(pause) if passing => tokio::time::sleep(pause).await,
                _ => return Err(error),
            }
        }
    }
}

/// Turns the node's "not found" into an answer.
fn found<T>(reply: Result<T>) -> Result<Option<T>> {
    match reply {
        Err(ChainError::Rejected { message, .. }) if message.contains("not found") => Ok(None),
        other => other.map(Some),
    }
}
