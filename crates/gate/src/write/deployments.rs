//! The contracts that were deployed from here, by the names that they were deployed under.

use std::collections::HashSet;

use avalanche_ai_chain::abi::{JsonAbi, parse_abi};
use avalanche_ai_policy::ApprovalRequest;
use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{Address, Result, Timestamp};
use serde::{Deserialize, Serialize};

use super::realm::{Realm, bound_network};
use crate::{Context, Gate, Location, Name, NameSource};

const NAMES: &str = "deployments";
/// Apart from the names, which every task reads.
const ABIS: &str = "deployment-abis";

/// The contract that a proposal deploys.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Deployment {
    /// A Solidity identifier.
    pub name: String,
    /// Its ABI, as JSON.
    pub abi: String,
}

/// A stored format.
#[derive(Serialize, Deserialize)]
struct Deployed {
    name: String,
    address: Address,
    chain_id: u64,
    /// Which sandbox it is on, if it is on one.
    generation: Option<String>,
    time: Timestamp,
}

impl Deployment {
    /// The writes that name the contract which `request` is known to have made at `time`.
    pub(super) fn writes(&self, request: &ApprovalRequest, time: Timestamp) -> Result<Vec<Write>> {
        let mut creations = request.transactions.iter().filter(|tx| tx.to.is_none());
        let Some(address) = creations.find_map(|tx| Some(tx.from.create(tx.nonce?))) else {
            return Ok(Vec::new());
        };
        let network = bound_network(request)?;
        let (key, generation) = (Realm::of(network).key(address), network.generation.clone());
        let deployed = Deployed {
            name: self.name.clone(),
            address,
            chain_id: network.chain_id,
            generation,
            time,
        };
        Ok(vec![Write::put(NAMES, &key, &deployed)?, Write::put(ABIS, &key, &self.abi)?])
    }
}

impl Gate {
    /// The latest deployment of each name on each chain.
    pub async fn deployment_names(&self) -> Result<Vec<Name>> {
        let documents = self.store().list(Query::all(NAMES)).await?;
        let mut all: Vec<Deployed> = documents.iter().map(|it| it.read()).collect::<Result<_>>()?;
        if all.iter().any(|it| it.generation.is_some()) {
            let current = self.means().sandbox.generation().await?;
            all.retain(|it| it.generation.as_ref().is_none_or(|it| *it == current));
        }
        all.sort_by_key(|it| std::cmp::Reverse(it.time));
        let mut seen = HashSet::new();
        all.retain(|it| seen.insert((it.chain_id, it.name.to_lowercase())));
        let names = all.into_iter().map(|Deployed { name, address, chain_id, .. }| Name {
            name,
            location: Location::Evm(address),
            chain_id: Some(chain_id),
            source: NameSource::Deployment,
        });
        Ok(names.collect())
    }
}

impl Context {
    /// The ABI with which `contract` was deployed from here, if it was.
    pub async fn deployed_abi(&self, contract: Address) -> Result<Option<JsonAbi>> {
        let key = self.gate.realm(self.network()).await?.key(contract);
        let document = self.gate.store().get(ABIS, &key).await?;
        document.map(|it| parse_abi(&it.read::<String>()?)).transpose()
    }
}
