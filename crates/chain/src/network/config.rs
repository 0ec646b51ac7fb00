//! From `[networks.X]` tables to networks.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::{NonZeroU16, NonZeroU32},
    sync::{Arc, OnceLock},
    time::Duration,
};

use avalanche_ai_http::Endpoint;
use avalanche_ai_types::{
    Environment, Id, Period, Problem, Result, SANDBOX_CHAIN_ID, text::quoted,
};
use serde::Deserialize;

use super::{Network, PrimaryNetwork, Registry, TokenConfig, is_plain_name};
use crate::transport::{Http, Limits, Pace, Peer};

const TIMEOUT_SECONDS: u64 = 20;
const MAX_TIMEOUT_SECONDS: u64 = 3600;
const CONCURRENCY: usize = 8;
/// The limits of Avalanche's public endpoints.
const BATCH_LIMIT: usize = 40;
const LOG_RANGE: u64 = 2048;
/// For a host on another machine. Avalanche publishes no rate, so this is one full batch a second.
const CALLS_PER_SECOND: usize = 40;
/// Records hold chain ids as JSON numbers.
const MAX_CHAIN_ID: u64 = 1 << 53;

/// One `[networks.X]` table. It changes a built-in network field by field, or adds an L1.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkConfig {
    /// The EVM chain id.
    pub chain_id: Option<u64>,
    /// The EVM endpoint.
    pub rpc_url: Option<Endpoint>,
    /// More EVM endpoints, for fail-over and the `quorum` verifier.
    pub rpc_urls: Vec<Endpoint>,
    /// The base of `/ext/bc/P`, `/ext/bc/X`, `/ext/info` and `/ext/health`.
    pub node_url: Option<Endpoint>,
    /// Declares that an L1 is not production.
    pub environment: Option<Environment>,
    /// The symbol of the coin that pays for gas.
    pub symbol: Option<String>,
    /// Other names.
    pub aliases: Vec<String>,
    /// The Avalanche network that an L1 belongs to: 1 for mainnet, 5 for Fuji.
    pub network_id: Option<u32>,
    /// An L1's blockchain id.
    pub blockchain_id: Option<Id>,
    /// An L1's subnet id.
    pub subnet_id: Option<Id>,
    /// How long one request may take.
    pub timeout: Option<Period>,
    /// The most requests in one batch. 1 turns batching off.
    pub batch_limit: Option<NonZeroU16>,
    /// The most HTTP requests in flight to one endpoint.
    pub concurrency: Option<NonZeroU16>,
    /// The most calls to one host in any second. Each call of a batch counts.
    pub requests_per_second: Option<NonZeroU32>,
    /// The most blocks in one log query.
    pub log_range: Option<NonZeroU32>,
    /// Tokens to list, by symbol.
    pub tokens: BTreeMap<String, TokenConfig>,
    /// The addresses of contracts to list, by name.
    pub contracts: BTreeMap<String, String>,
    /// The longest time between two updates of each price feed, by its name in `contracts`.
    pub heartbeats: BTreeMap<String, Period>,
}

struct BuiltIn {
    name: &'static str,
    aliases: &'static [&'static str],
    chain_id: u64,
    reach: Reach,
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Embedded,
    ThisMachine { rpc: &'static str, node: &'static str },
    Public { node: &'static str },
}

const BUILT_IN: &[BuiltIn] = &[
    BuiltIn { name: "sandbox", aliases: &[], chain_id: SANDBOX_CHAIN_ID, reach: Reach::Embedded },
    BuiltIn {
        name: "local",
        aliases: &["localhost", "localnet", "anvil"],
        chain_id: 43_112,
        reach: Reach::ThisMachine { rpc: "http://127.0.0.1:8545", node: "http://127.0.0.1:9650" },
    },
    BuiltIn {
        name: "fuji",
        aliases: &["testnet", "avalanche-fuji"],
        chain_id: 43_113,
        reach: Reach::Public { node: "https://api.avax-test.network" },
    },
    BuiltIn {
        name: "mainnet",
        aliases: &["avalanche-mainnet"],
        chain_id: 43_114,
        reach: Reach::Public { node: "https://api.avax.network" },
    },
];

pub(super) fn build(configs: BTreeMap<String, NetworkConfig>) -> Result<Vec<Network>> {
    let mut taken = BTreeSet::new();
    let mut tables = BTreeMap::new();
    for (name, config) in configs {
        for name in config.aliases.iter().chain([&name]) {
            if !is_plain_name(name) {
                let hint = "Use letters, digits, `.`, `-` and `_`, with at least one letter.";
                return Err(bad(format!("{} cannot be a network's name", quoted(name)), hint));
            }
            let is_built_in = BUILT_IN.iter().any(|it| it.name.eq_ignore_ascii_case(name));
            if !taken.insert(name.to_ascii_lowercase())
                || is_built_in && config.aliases.contains(name)
            {
                let message = format!("two networks are called {}", quoted(name));
                return Err(bad(message, "Rename one. Letter case does not tell names apart."));
            }
        }
        tables.insert(name.to_ascii_lowercase(), config);
    }
    let built_in: Vec<_> =
        BUILT_IN.iter().map(|it| (it.name.to_owned(), Some(it), tables.remove(it.name))).collect();
    let added = tables.into_iter().map(|(name, config)| (name, None, Some(config)));
    (built_in.into_iter().chain(added))
        .map(|(name, built_in, config)| {
            let place = format!("[networks.{name}]");
            let mut network = network(name, built_in, config).map_err(|it| it.at(place))?;
            let usual = built_in.iter().flat_map(|it| it.aliases).map(|it| (*it).to_owned());
            network.aliases.extend(usual.filter(|alias| !taken.contains(alias)));
            Ok(network)
        })
        .collect()
}

/// The built-in network `local`, with no settings.
pub(super) fn local() -> Result<Network> {
    network("local".to_owned(), BUILT_IN.iter().find(|it| it.name == "local"), None)
}

fn network(
    name: String,
    built_in: Option<&BuiltIn>,
    config: Option<NetworkConfig>,
) -> Result<Network> {
    let configured = config.is_some();
    let config = config.unwrap_or_default();
    let reach = built_in.map(|it| it.reach);
    let chain_id = chain_id(&config, built_in)?;
    // Like the environment, these follow from the chain id, whatever the network is called.
    let primary = PrimaryNetwork::ALL.iter().find(|it| it.chain_id == chain_id);
    let blockchain_id = config.blockchain_id.or(primary.and_then(|it| it.c_chain));

    let symbol = config.symbol.clone().unwrap_or_else(|| {
        if primary.is_some() || built_in.is_some() { "AVAX" } else { "COIN" }.to_owned()
    });
    let own = Registry::new(&config.tokens, &config.contracts)?;
    if !is_plain_name(&symbol) || own.token(&symbol).is_some() {
        let message = format!("{} cannot be the coin's symbol", quoted(&symbol));
        return Err(bad(message, "Use letters and digits, and give no token the same symbol."));
    }
    let registry = Registry::built_in(primary.map_or("", |it| it.registry))?.overlaid(&own);
    let registry = registry.with_heartbeats(&config.heartbeats)?;

    let limits = limits(&config)?;
    let (peers, node) = if reach == Some(Reach::Embedded) {
        (vec![Peer::Embedded(OnceLock::new())], None)
    } else {
        let alias = primary.map(|_| "C".to_owned()).or(blockchain_id.map(|id| id.to_string()));
        let (rpc, node) = endpoints(&config, reach, alias)?;
        // A host's limit covers its EVM, P-Chain and X-Chain paths together.
        let mut paces = BTreeMap::new();
        let mut connect = |url: Endpoint| {
            let pace = paces.entry(url.to_string()).or_insert_with(|| pace(&config, &url));
            Http::new(url, limits, Arc::clone(pace))
        };
        let peers = rpc.into_iter().map(|url| Peer::Remote(Box::new(connect(url)))).collect();
        (peers, node.map(connect))
    };
    Ok(Network {
        name,
        aliases: config.aliases.iter().map(|alias| alias.to_ascii_lowercase()).collect(),
        configured,
        chain_id,
        environment: Environment::of(chain_id, config.environment)?,
        symbol,
        network_id: config.network_id.or(primary.map(|it| it.network_id)),
        blockchain_id,
        subnet_id: config.subnet_id.or(primary.map(|_| Id::ZERO)),
        log_range: config.log_range.map_or(LOG_RANGE, |it| it.get().into()),
        concurrency: limits.concurrency,
        registry: Arc::new(registry),
        peers,
        preferred: 0.into(),
        node,
    })
}

fn chain_id(config: &NetworkConfig, built_in: Option<&BuiltIn>) -> Result<u64> {
    let chain_id = config.chain_id.or(built_in.map(|it| it.chain_id));
    let chain_id = chain_id.ok_or_else(|| bad("`chain_id` is missing", "Add the EVM chain id."))?;
    let has_url = config.rpc_url.is_some() || !config.rpc_urls.is_empty();
    match built_in {
        Some(BuiltIn { reach: Reach::Embedded, .. })
            if has_url || config.node_url.is_some() || chain_id != SANDBOX_CHAIN_ID =>
        {
            let message = "the sandbox runs in this process, so its URLs and chain id are fixed";
            return Err(bad(message, "Put them under [networks.local], or a new name."));
        }
        Some(BuiltIn { reach: Reach::Embedded, .. }) => {}
        _ if chain_id == SANDBOX_CHAIN_ID || !(1..=MAX_CHAIN_ID).contains(&chain_id) => {
            let message = format!("{chain_id} cannot be its chain id");
            return Err(bad(message, "Give one from 1 to 2^53 that is not the sandbox's."));
        }
        Some(it @ BuiltIn { reach: Reach::Public { .. }, .. })
            if it.chain_id != chain_id && !has_url =>
        {
            let message =
                format!("its public endpoint has chain id {}, not {chain_id}", it.chain_id);
            return Err(bad(message, "Remove `chain_id`, or set `rpc_url` as well."));
        }
        _ => {}
    }
    Ok(chain_id)
}

/// The EVM endpoints and the node's base URL. An operator who gives either has chosen who may see
/// their queries, so no public default is used beside it.
fn endpoints(
    config: &NetworkConfig,
    reach: Option<Reach>,
    chain_alias: Option<String>,
) -> Result<(Vec<Endpoint>, Option<Endpoint>)> {
    let mut rpc: Vec<Endpoint> = Vec::new();
    for url in config.rpc_url.iter().chain(&config.rpc_urls) {
        // One node listed twice must not count as two in a quorum.
        if !rpc.contains(url) {
            rpc.push(url.clone());
        }
    }
    let mut node = config.node_url.clone().or_else(|| rpc.iter().find_map(node_base));
    if rpc.is_empty() {
        match reach {
            Some(Reach::ThisMachine { rpc, node: usual }) => {
                return Ok((vec![rpc.parse()?], node.or(Some(usual.parse()?))));
            }
            Some(Reach::Public { node: usual }) => node = node.or(Some(usual.parse()?)),
            _ => {}
        }
        let derived = node.as_ref().zip(chain_alias);
        let derived = derived.map(|(node, alias)| node.join(&format!("ext/bc/{alias}/rpc")));
        rpc.push(derived.ok_or_else(|| bad("`rpc_url` is missing", "Add the EVM endpoint."))?);
    }
    Ok((rpc, node))
}

/// The base of an EVM endpoint that has avalanchego's own path, `/ext/bc/…/rpc`.
fn node_base(rpc: &Endpoint) -> Option<Endpoint> {
    let mut url = rpc.expose();
    let base = url.path().split_once("/ext/bc/")?.0.to_owned();
    url.set_path(&base);
    url.as_str().parse().ok()
}

fn limits(config: &NetworkConfig) -> Result<Limits> {
    let timeout = config.timeout.map_or(TIMEOUT_SECONDS, Period::seconds);
    if !(1..=MAX_TIMEOUT_SECONDS).contains(&timeout) {
        return Err(bad("`timeout` is out of range", "Give one from \"1s\" to \"1h\"."));
    }
    Ok(Limits {
        timeout: Duration::from_secs(timeout),
        batch: config.batch_limit.map_or(BATCH_LIMIT, |it| it.get().into()),
        concurrency: config.concurrency.map_or(CONCURRENCY, |it| it.get().into()),
    })
}

fn pace(config: &NetworkConfig, url: &Endpoint) -> Arc<Pace> {
    let given = config.requests_per_second.and_then(|it| usize::try_from(it.get()).ok());
    Arc::new(Pace::new(given.or((!url.is_loopback()).then_some(CALLS_PER_SECOND))))
}

fn bad(message: impl Into<String>, hint: &str) -> Problem {
    Problem::input("bad-config", message, hint)
}
