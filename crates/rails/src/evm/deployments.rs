//! The contracts that were deployed from here, by the names that they were deployed under.

use std::collections::HashSet;

use avalanche_ai_approval::EvmPayload;
use avalanche_ai_books::{Books, ChainKey};
use avalanche_ai_chain::{
    Network,
    abi::{JsonAbi, parse_abi},
};
use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{Address, Result, Timestamp};
use avalanche_ai_workspace::{Location, Name, NameSource};
use serde::{Deserialize, Serialize};

const NAMES: &str = "deployments";
/// ABIs are large and seldom needed, so they are kept apart from the names, which every task reads.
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
    /// The writes that name the contract which `payload` is known to have made at `time`.
    pub(crate) fn writes(&self, payload: &EvmPayload, time: Timestamp) -> Result<Vec<Write>> {
        let mut creations = payload.transactions.iter().filter(|tx| tx.to.is_none());
        let Some(address) = creations.find_map(|tx| Some(tx.from.create(tx.nonce?))) else {
            return Ok(Vec::new());
        };
        let network = &payload.network;
        let (key, generation) = (ChainKey::of(network).key(address), network.generation.clone());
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

/// The names and ABIs of deployed contracts.
pub struct Deployments<'a>(pub(crate) &'a Books);

impl Deployments<'_> {
    /// The latest deployment of each name on each chain.
    pub async fn names(&self) -> Result<Vec<Name>> {
        let mut all: Vec<Deployed> = self.0.db.list(Query::all(NAMES)).await?;
        if all.iter().any(|it| it.generation.is_some()) {
            let current = self.0.chains.sandbox.generation().await?;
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

    /// The ABI with which `contract` was deployed from here, if it was.
    pub async fn abi(&self, network: &Network, contract: Address) -> Result<Option<JsonAbi>> {
        let key = self.0.chains.key(network).await?.key(contract);
        self.0.db.get::<String>(ABIS, key).await?.map(|it| parse_abi(&it)).transpose()
    }
}
