//! The layers, and which one wins.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use avalanche_ai_types::{Address, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{recorded::Book, repository};
use crate::{Runtime, Task};

pub(super) const NETWORK: &str = "network";
const DEFAULT_NETWORK: &str = "fuji";

/// A layer of context, from weakest to strongest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    /// Defaults, and what was set for the working directory.
    Project,
    /// What a Foundry or Hardhat project in the working directory says.
    Repository,
    /// The task's network, and what was set for it.
    Network,
    /// The operator's own: the default account and the address book.
    User,
    /// What the task was started with.
    Task,
    /// What the task has observed.
    Execution,
}

impl Layer {
    /// The name in JSON and on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::Repository => "repository",
            Self::Network => "network",
            Self::User => "user",
            Self::Task => "task",
            Self::Execution => "execution",
        }
    }
}

/// One value in one layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Setting {
    /// Its key.
    pub key: String,
    /// Its value.
    pub value: String,
    /// Its layer.
    pub layer: Layer,
    /// Who or what wrote it.
    pub origin: String,
}

impl Setting {
    pub(super) fn new(
        layer: Layer,
        key: impl Into<String>,
        value: impl ToString,
        origin: &str,
    ) -> Self {
        Self { key: key.into(), value: value.to_string(), layer, origin: origin.to_owned() }
    }
}

/// A key's winning value, and those that it overrides.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Resolved {
    /// The value in force.
    #[serde(flatten)]
    pub winner: Setting,
    /// The others, strongest first.
    pub overrides: Vec<Setting>,
}

/// The context of one task.
#[derive(Clone, Debug)]
pub struct Layers {
    pub(super) project: PathBuf,
    /// The signer's accounts.
    pub(super) accounts: Vec<Address>,
    /// The stored settings that name an address, in every scope.
    pub(super) book: Book,
    /// How many records the ledger had just before those were read.
    pub(super) ledger_size: u64,
    /// In the order of writing. Within a layer, the later one wins.
    settings: Vec<Setting>,
}

impl Layers {
    /// The value in force for a key.
    pub fn get(&self, key: &str) -> Option<&str> {
        let settings = self.settings.iter().filter(|setting| setting.key == key);
        settings.max_by_key(|setting| setting.layer).map(|setting| setting.value.as_str())
    }

    /// The network of a call that names none.
    pub fn network(&self) -> &str {
        self.get(NETWORK).unwrap_or(DEFAULT_NETWORK)
    }

    /// Every key, in order.
    pub fn resolved(&self) -> Vec<Resolved> {
        let mut keys = BTreeMap::<&str, Vec<Setting>>::new();
        for setting in &self.settings {
            keys.entry(&setting.key).or_default().push(setting.clone());
        }
        let resolve = |mut settings: Vec<Setting>| {
            settings.sort_by_key(|setting| setting.layer);
            let winner = settings.pop()?;
            settings.reverse();
            Some(Resolved { winner, overrides: settings })
        };
        keys.into_values().filter_map(resolve).collect()
    }

    /// Adds what a task was asked and has observed. Later steps of the task see those facts.
    #[must_use]
    pub fn with_task(mut self, task: &Task) -> Self {
        let origin = task.id.to_string();
        self.settings.push(Setting::new(Layer::Task, "objective", &task.objective, &origin));
        self.settings.push(Setting::new(Layer::Task, "actor", &task.actor, &origin));
        self.settings.extend(task.facts.iter().map(|fact| {
            let key = format!("facts.{}.{}", fact.subject, fact.name);
            Setting::new(Layer::Execution, key, fact.reading(), &origin)
        }));
        self
    }
}

impl Runtime {
    /// The context that a task would have on `network`, or on the default one.
    #[doc(hidden)]
    pub async fn layers(&self, network: Option<&str>) -> Result<Layers> {
        self.layers_in(self.project(), network).await
    }

    pub(crate) async fn layers_in(&self, project: &Path, network: Option<&str>) -> Result<Layers> {
        let ledger_size = self.store().size().await?;
        let (stored, book) = self.stored_settings().await?;
        let stored = |layer, scope: &str| -> Vec<Setting> {
            let here = stored.iter().filter(|it| it.setting.layer == layer && it.scope == scope);
            here.map(|it| it.setting.clone()).collect()
        };
        let configured = self.config().default_network.as_ref();
        let from_environment =
            std::env::var("AVALANCHE_AI_NETWORK").ok().filter(|it| !it.is_empty());

        let mut settings = vec![Setting::new(Layer::Project, NETWORK, DEFAULT_NETWORK, "built in")];
        settings
            .extend(configured.map(|it| Setting::new(Layer::Project, NETWORK, it, "config.toml")));
        settings.extend(stored(Layer::Project, &project.to_string_lossy()));
        settings.extend(repository::read(project));
        settings.extend(stored(Layer::User, ""));
        settings.extend(
            from_environment
                .map(|it| Setting::new(Layer::Task, NETWORK, it, "AVALANCHE_AI_NETWORK")),
        );
        settings.extend(network.map(|it| Setting::new(Layer::Task, NETWORK, it, "the caller")));
        let accounts = self.signer().folder().accounts()?;
        let mut layers =
            Layers { project: project.to_owned(), accounts, book, ledger_size, settings };

        if let Ok(network) = self.gate().networks().resolve(layers.network()) {
            let fact =
                |key, value: String| Setting::new(Layer::Network, key, value, network.name());
            layers.settings.extend([
                fact("chain_id", network.chain_id().to_string()),
                fact("environment", network.environment().to_string()),
                fact("coin", network.symbol().to_owned()),
            ]);
            layers.settings.extend(stored(Layer::Network, network.name()));
        }
        Ok(layers)
    }
}
