//! One call's view of a node's P-Chain, X-Chain, info and health APIs.

use std::sync::Arc;

use avalanche_ai_types::{IdentityKind, Problem, wire};
use futures::future::join;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::{
    ChainError, Network, NodeMethod, Trace,
    transport::{BACKOFF, parse},
};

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
