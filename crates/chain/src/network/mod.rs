//! The networks that the runtime knows.

mod config;
mod prefix;
mod primary;
mod registry;
mod twins;

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, atomic::AtomicUsize},
};

use avalanche_ai_types::{
    AssetId, AssetInfo, ChainIdentity, Environment, Id, IdKind, IdentityKind, Problem, Result, Wei,
    text::{quoted, suggest},
};
pub use config::{NetworkConfig, TokenConfig};
pub use primary::PrimaryNetwork;
pub(crate) use registry::is_plain_name;
pub use registry::{ListedToken, Registry};
use tokio::sync::Semaphore;

use crate::{
    ChainError, Embedded, Trace,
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

    /// Whether it runs inside this process.
    pub fn is_sandbox(&self) -> bool {
        matches!(self.peers.first(), Some(Peer::Embedded(_)))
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

/// The built-in networks as the settings leave them, and those that the settings add.
#[derive(Clone, Debug)]
pub struct Networks(Vec<Arc<Network>>);

impl Networks {
    /// Checks the `[networks.X]` tables. Does no I/O.
    pub fn new(configs: BTreeMap<String, NetworkConfig>) -> Result<Self> {
        Ok(Self(config::build(configs)?.into_iter().map(Arc::new).collect()))
    }

    /// The network with this name or alias, in any letter case, or with this chain id.
    pub fn resolve(&self, name: &str) -> Result<Arc<Network>> {
        let wanted = name.trim().to_ascii_lowercase();
        let mut found: Vec<_> = (self.iter())
            .filter(|it| {
                it.name == wanted
                    || it.aliases.contains(&wanted)
                    || wanted.parse() == Ok(it.chain_id)
            })
            .collect();
        // Of two with one chain id, the operator's own is meant, and not a public default.
        if found.iter().any(|it| it.configured) {
            found.retain(|it| it.configured);
        }
        match *found {
            [network] => Ok(Arc::clone(network)),
            [] => Err(Problem::input(
                "unknown-network",
                match IdKind::of(name).filter(|kind| *kind != IdKind::Number) {
                    Some(kind) => format!("{} is not a network's name: it is {kind}", quoted(name)),
                    None => format!("{} is not a known network", quoted(name)),
                },
                suggest(name, self.iter().map(|it| it.name()))
                    + " Add another under [networks.NAME] in config.toml.",
            )),
            _ => {
                let names: Vec<&str> = found.iter().map(|it| it.name()).collect();
                let message = format!("several networks have chain id {wanted}");
                let hint = format!("Name one of them: {}.", names.join(", "));
                Err(Problem::input("unknown-network", message, hint))
            }
        }
    }

    /// A network of this chain, for work that is the same under any of its names.
    pub fn on_chain(&self, chain_id: u64) -> Result<Arc<Network>> {
        let own = self.iter().find(|it| it.configured && it.chain_id == chain_id);
        own.map_or_else(|| self.resolve(&chain_id.to_string()), |it| Ok(Arc::clone(it)))
    }

    /// Every network: the built-in ones, then the added ones by name.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Network>> {
        self.0.iter()
    }

    /// Puts `chain` behind the embedded network `name`, once.
    pub fn attach(&self, name: &str, chain: Arc<dyn Embedded>) -> Result<()> {
        match self.resolve(name)?.peers.first() {
            Some(Peer::Embedded(slot)) if slot.set(chain).is_ok() => Ok(()),
            _ => Err(Problem::internal(format!("no chain can be attached to {name}"))),
        }
    }
}
