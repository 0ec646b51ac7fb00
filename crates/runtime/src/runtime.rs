//! The runtime, built whole or not at all.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use avalanche_ai_chain::{Network, Networks};
use avalanche_ai_gate::{Clock, Gate, Mask, RECONCILE, Resources};
use avalanche_ai_model::Model;
use avalanche_ai_policy::{Names, NetworkNames, Policy};
use avalanche_ai_signer_client::SignerClient;
use avalanche_ai_simulate::sandbox::Sandbox;
use avalanche_ai_store::{Ledger, Store};
use avalanche_ai_types::{Problem, Result};

use avalanche_ai_words::grammar::Grammar;

use crate::{
    Setup,
    agent::planner,
    approvals::Signers,
    config::Config,
    domains::{Domain, Domains},
    external,
    home::{Home, read_settings},
};

/// An actor is one of these, or one of these, a colon and a name.
const ACTOR_KINDS: &[&str] = &["operator", "mcp", "http", "watch", "app"];

/// Runs tasks. Clones share one ledger, policy and set of connections.
#[derive(Clone)]
pub struct Runtime(Arc<Services>);

struct Services {
    home: Home,
    project: PathBuf,
    config: Config,
    domains: Domains,
    gate: Gate,
    ledger: Arc<Ledger>,
    sandbox: Arc<Sandbox>,
    signer: SignerClient,
    signers: Signers,
    /// Made on first use, since only an objective with no model needs it.
    grammar: OnceLock<Result<Grammar>>,
}

impl Runtime {
    /// Loads the settings and opens the ledger, creating the home folder on first use.
    ///
    /// A settings or policy file that does not parse is an error; there is no fallback.
    pub async fn open(setup: Setup) -> Result<Self> {
        let runtime = Self::assemble(setup).await?;
        runtime.check_team_policy().await?;
        runtime.gate().books().policy_history.note_loaded().await?;
        for account in runtime.signer().folder().accounts()? {
            // Damaged signer files must not stop reads, or the command that mends them. Each write
            // catches up again and is refused with the reason, and `doctor` reports it.
            runtime.catch_up(account).await.ok();
        }
        Ok(runtime)
    }

    pub(crate) async fn assemble(setup: Setup) -> Result<Self> {
        let home = setup.locate()?;
        let project = std::path::absolute(setup.project.unwrap_or_else(|| ".".into()));
        let project = project.map_err(|error| {
            let message = format!("the working directory cannot be read: {error}");
            Problem::input("no-project", message, "Change to a folder that exists.")
        })?;
        let config = Config::load(&home)?;
        let networks = Networks::new(config.networks.clone())
            .map_err(|problem| problem.at(home.config().display()))?;
        let mut catalog = avalanche_ai_tools::catalog();
        let domains = Domains::load(&home.domains())?;
        let ledger = Arc::new(crate::ledger::open(&home, &config).await?);
        let turned_off = external::register(&mut catalog, &config.mcp, ledger.clone()).await?;
        let tools = catalog.tools().map(|tool| &tool.name).chain(&turned_off);
        let tools = tools.map(String::as_str).chain([RECONCILE]);
        let policy = load_policy(&home, tools.collect(), &domains, &networks)?;
        let sandbox = Arc::new(Sandbox::new(ledger.clone(), &networks));
        networks.attach("sandbox", sandbox.clone())?;
        sandbox.refresh().await?;
        let signer = SignerClient::new(home.signer());
        let resources = Resources {
            signer: signer.clone(),
            sandbox: sandbox.clone(),
            exports: home.folder().join("exports"),
            policy_file: home.policy(),
            mining_wait: config.limits.mining_wait.into(),
            clock: Clock::default(),
            waits: setup.waits,
        };
        let gate = Gate::new(
            policy,
            catalog,
            networks,
            ledger.clone(),
            resources,
            config.limits.result_chars,
        );
        Ok(Self(Arc::new(Services {
            home,
            project,
            config,
            domains,
            gate,
            ledger,
            sandbox,
            signer,
            signers: Signers::default(),
            grammar: OnceLock::new(),
        })))
    }

    /// What no tool may read or write.
    pub(crate) fn protected(&self) -> Vec<PathBuf> {
        let mirror = crate::ledger::files(&self.0.home, &self.0.config).mirror;
        self.0.home.protected().into_iter().chain(mirror).collect()
    }

    pub(crate) fn grammar(&self) -> Result<&Grammar> {
        let made = self.0.grammar.get_or_init(|| planner::grammar(self.0.gate.catalog()));
        made.as_ref().map_err(Clone::clone)
    }

    pub(crate) fn signers(&self) -> &Signers {
        &self.0.signers
    }

    pub(crate) fn store(&self) -> &Arc<dyn Store> {
        self.0.gate.store()
    }
}

/// For the command line and the server.
#[doc(hidden)]
impl Runtime {
    pub fn home(&self) -> &Home {
        &self.0.home
    }

    pub fn project(&self) -> &std::path::Path {
        &self.0.project
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    pub fn domains(&self) -> &Domains {
        &self.0.domains
    }

    pub fn gate(&self) -> &Gate {
        &self.0.gate
    }

    pub fn ledger(&self) -> &Ledger {
        &self.0.ledger
    }

    pub fn signer(&self) -> &SignerClient {
        &self.0.signer
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.0.sandbox
    }

    /// The model, or none for the built-in planner. A missing key is an error only here, so that
    /// commands that need no model still work.
    pub fn model(&self) -> Result<Option<Arc<dyn Model>>> {
        avalanche_ai_model::from_config(self.0.config.model.as_ref(), |name| {
            std::env::var(name).ok()
        })
    }

    /// The names of the variables that the model, the store and external MCP servers are read from.
    pub fn variables(&self) -> BTreeSet<String> {
        let Config { model, store, mcp, .. } = &self.0.config;
        let names = RefCell::new(BTreeSet::from_iter(store.variable().map(str::to_owned)));
        names.borrow_mut().extend(mcp.variables().map(str::to_owned));
        // Which variables a provider reads is its own affair, so they are noted as it asks.
        let _model = avalanche_ai_model::from_config(model.as_ref(), |name| {
            names.borrow_mut().insert(name.to_owned());
            std::env::var(name).ok()
        });
        names.into_inner()
    }
}

impl Domain {
    /// The domain's bounds, as the gate enforces them.
    pub fn mask(&self) -> Mask {
        Mask {
            domain: self.id.clone(),
            ceiling: self.capabilities.clone(),
            allow: self.allow.clone(),
            deny: self.deny.clone(),
        }
    }
}

/// Reads the operator's rules. A misspelt name in one is an error, since it would never match.
fn load_policy(
    home: &Home,
    tools: Vec<&str>,
    domains: &Domains,
    networks: &Networks,
) -> Result<Policy> {
    let Some(text) = read_settings(&home.policy())? else { return Ok(Policy::baseline()) };
    let names = Names {
        tools,
        domains: domains.iter().map(|domain| domain.id.as_str()).collect(),
        actors: ACTOR_KINDS.to_vec(),
        networks: networks.iter().map(|network| network_names(network, networks)).collect(),
    };
    let checked =
        Policy::parse(&text).and_then(|policy| policy.check_names(&names).map(|()| policy));
    checked.map_err(|problem| problem.at(home.policy().display()))
}

fn network_names<'a>(network: &'a Network, all: &Networks) -> NetworkNames<'a> {
    // The sandbox can be a fork of any other network.
    let symbols = if network.is_sandbox() { symbols(all) } else { symbols_of(network) };
    let (name, chain_id, environment) = (network.name(), network.chain_id(), network.environment());
    NetworkNames { name, chain_id, environment, symbols }
}

/// The symbols of every network's coin and listed tokens.
pub(crate) fn symbols(networks: &Networks) -> Vec<String> {
    let symbols: BTreeSet<String> = networks.iter().flat_map(|it| symbols_of(it)).collect();
    symbols.into_iter().collect()
}

fn symbols_of(network: &Network) -> Vec<String> {
    let mut symbols = vec![network.symbol().to_owned()];
    symbols.extend(network.registry().tokens().map(|token| token.symbol.clone()));
    symbols
}
