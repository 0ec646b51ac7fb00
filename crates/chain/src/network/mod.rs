//! The networks that the runtime knows.

mod assets;
mod config;
mod networks;
mod prefix;
mod primary;
mod registry;
mod twins;

use std::{
    fmt,
    sync::{Arc, atomic::AtomicUsize},
};

use avalanche_ai_types::{
    AssetId, AssetInfo, ChainIdentity, Environment, Id, IdentityKind, Problem, Result,
    SANDBOX_CHAIN_ID, Wei,
};
pub use config::NetworkConfig;
pub use networks::Networks;
pub use primary::PrimaryNetwork;
pub(crate) use registry::is_plain_name;
pub use registry::{ListedToken, Registry, TokenConfig};
use tokio::sync::Semaphore;

use crate::{
    ChainError, Trace,
    transport::{Http, Peer},
};

/// One EVM chain, with the Avalanche network that it belongs to and the ways to reach both.
pub struct Network {
    name: String,
    aliases: Vec<String>,
    /// Whether the operator's settings mention it.
    configured: bool,
    chain_id: u64,
    environment: Environment,
    symbol: String,
    network_id: Option<u32>,
    blockchain_id: Option<Id>,
    subnet_id: Option<Id>,
    log_range: u64,
    concurrency: usize,
    registry: Arc<Registry>,
    pub(crate) peers: Vec<Peer>,
    /// The index of the peer that last answered well.
    pub(crate) preferred: AtomicUsize,
    pub(crate) node: Option<Http>,
}

impl Network {
    /// Its name, in lower case.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its other names.
    pub fn aliases(&self) -> &[String] {
        &self.aliases
    }

    /// Whether the operator's settings mention it.
    pub fn is_configured(&self) -> bool {
        self.configured
    }

    /// The EVM chain id that its endpoints must report.
    pub fn chain_id(&self) -> u64 {
        self.chain_id
    }

    /// What is at stake on it.
    pub fn environment(&self) -> Environment {
        self.environment
    }

    /// The symbol of the coin that pays for gas.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// The coin that pays for gas.
    pub fn coin(&self) -> AssetInfo {
        let symbol = self.symbol.clone();
        AssetInfo { id: AssetId::Native, symbol, decimals: Wei::DECIMALS, listed: true }
    }

    /// The hosts of its EVM endpoints, in the order of the settings.
    pub fn endpoints(&self) -> Vec<&str> {
        self.peers.iter().map(Peer::host).collect()
    }

    /// The host that serves the P-Chain, X-Chain, info and health APIs.
    pub fn node_endpoint(&self) -> Option<&str> {
        self.node.as_ref().map(|node| &*node.host)
    }

    /// Whether it is the sandbox. The settings give no other network its chain id.
    pub fn is_sandbox(&self) -> bool {
        self.chain_id == SANDBOX_CHAIN_ID
    }

    /// The id of its Avalanche network: 1 for mainnet, 5 for Fuji.
    pub fn network_id(&self) -> Option<u32> {
        self.network_id
    }

    /// What is known in advance of that network.
    pub fn primary(&self) -> Option<&'static PrimaryNetwork> {
        PrimaryNetwork::ALL.iter().find(|it| Some(it.network_id) == self.network_id)
    }

    /// The prefix of its bech32 addresses, if its Avalanche network is known.
    pub fn hrp(&self) -> Option<&'static str> {
        self.network_id.map(|_| self.primary().map_or("custom", |it| it.hrp))
    }

    /// The blockchain id of the EVM chain, which ICM uses.
    pub fn blockchain_id(&self) -> Option<Id> {
        self.blockchain_id
    }

    /// The subnet that validates the EVM chain.
    pub fn subnet_id(&self) -> Option<Id> {
        self.subnet_id
    }

    /// The most blocks that one log query should cover.
    pub fn log_range(&self) -> u64 {
        self.log_range
    }

    /// How many requests an endpoint is sent at once.
    pub fn concurrency(&self) -> usize {
        self.concurrency
    }

    /// How many reads of state one view has on their way at a time.
    pub(crate) fn reads_at_once(&self) -> usize {
        let capacities = self.peers.iter().filter_map(|peer| match peer {
            Peer::Remote(http) => Some(http.capacity()),
            Peer::Embedded(_) => None,
        });
        capacities.min().unwrap_or(usize::MAX).min(Semaphore::MAX_PERMITS)
    }

    /// Its well-known tokens and contracts. A sandbox that is a fork has those of its origin too.
    pub fn registry(&self) -> Arc<Registry> {
        let inherited = match self.peers.first() {
            Some(Peer::Embedded(chain)) => chain.get().and_then(|chain| chain.registry()),
            _ => None,
        };
        match inherited {
            Some(origin) => Arc::new(origin.overlaid(&self.registry)),
            None => Arc::clone(&self.registry),
        }
    }

    /// Traces an endpoint's word on its chain, and refuses the endpoint if that is another chain.
    pub(crate) fn check(
        &self,
        kind: IdentityKind,
        endpoint: &str,
        reported: u64,
        trace: &Trace,
    ) -> Result<(), ChainError> {
        let (expected, noun, setting) = match kind {
            IdentityKind::ChainId => (Some(self.chain_id), "chain id", "rpc_url"),
            IdentityKind::NetworkId => (self.network_id.map(u64::from), "network id", "node_url"),
        };
        let name = &self.name;
        let (network, host) = (name.clone(), endpoint.to_owned());
        trace.identity(ChainIdentity { network, endpoint: host, kind, expected, reported });
        match expected {
            Some(expected) if expected != reported => Err(Problem::failed(
                "wrong-chain",
                format!("{endpoint} reports {noun} {reported}, and {name} has {noun} {expected}"),
                format!("Correct `{setting}` under [networks.{name}], or name another network."),
            )
            .into()),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (chain id {})", self.name, self.chain_id)
    }
}
