//! Which chain a request, a nonce, a cap or a payee belongs to.

use std::{fmt, sync::Arc};

use avalanche_ai_approval::BoundNetwork;
use avalanche_ai_chain::{Network, Networks};
use avalanche_ai_simulate::{Call, sandbox::Sandbox};
use avalanche_ai_types::{Digest, Problem, Result};
use serde::{Deserialize, Serialize};

/// A chain under any of its names, as it appears in the keys of documents.
///
/// Each reset of the sandbox gives it a new key, so that nothing carries over from before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChainKey(String);

impl ChainKey {
    /// The key of the chain to which a request is bound.
    pub fn of(network: &BoundNetwork) -> Self {
        Self(match &network.generation {
            Some(generation) => format!("{}.{generation}", network.chain_id),
            None => network.chain_id.to_string(),
        })
    }

    /// A document's key or tag within the chain.
    pub fn key(&self, name: impl fmt::Display) -> String {
        format!("{}/{name}", self.0)
    }

    /// As [`Self::key`], for a name of any length.
    pub fn digest_key(&self, name: &impl Serialize) -> Result<String> {
        Ok(self.key(Digest::of_json(name)?))
    }

    /// The key that all requests for exactly these calls share, whatever their fees and nonces.
    pub fn calls_key(&self, calls: impl Iterator<Item = Call>) -> Result<String> {
        let calls = calls.map(|it| (it.from, it.to, it.value.to_string(), it.data));
        self.digest_key(&calls.collect::<Vec<_>>())
    }

    pub(crate) fn chain_id(&self) -> &str {
        self.0.split('.').next().unwrap_or_default()
    }
}

impl fmt::Display for ChainKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The networks that are set up, and the sandbox behind one of them.
pub struct Chains {
    /// The networks.
    pub networks: Networks,
    /// The chain that rehearsals run on.
    pub sandbox: Arc<Sandbox>,
}

impl Chains {
    /// A network as a request is bound to it.
    pub async fn bind(&self, network: &Network) -> Result<BoundNetwork> {
        let generation = match network.is_sandbox() {
            true => Some(self.sandbox.generation().await?),
            false => None,
        };
        let (name, chain_id) = (network.name().to_owned(), network.chain_id());
        Ok(BoundNetwork { name, chain_id, environment: network.environment(), generation })
    }

    /// The key of the chain that `network` is now.
    pub async fn key(&self, network: &Network) -> Result<ChainKey> {
        Ok(ChainKey::of(&self.bind(network).await?))
    }

    /// The network to which a request is bound, if it is still the same chain.
    pub async fn still_bound(&self, bound: &BoundNetwork) -> Result<Arc<Network>> {
        let network = self.networks.resolve(&bound.name)?;
        if self.bind(&network).await? == *bound {
            return Ok(network);
        }
        let message = match bound.generation {
            Some(_) => "the sandbox was reset, which voids its approvals".to_owned(),
            None => format!("{} is no longer set up as it was when this was asked", bound.name),
        };
        Err(Problem::denied("approval-void", message, "Ask for it again."))
    }
}
