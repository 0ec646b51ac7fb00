//! `config.toml`.

use std::{collections::BTreeMap, num::NonZeroUsize, path::PathBuf};

use avalanche_ai_chain::NetworkConfig;
use avalanche_ai_model::ModelConfig;
use avalanche_ai_types::{Period, Problem, Result, text::toml_hint};
use serde::Deserialize;

use crate::home::{Home, read_settings};
pub use crate::server_config::{Role, ServerConfig, TokenConfig};

/// A profile's settings.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The network of a task that names none.
    pub default_network: Option<String>,
    /// The Solidity compiler. A relative path starts at the profile's folder.
    pub solc: Option<PathBuf>,
    /// The model.
    pub model: Option<ModelConfig>,
    /// Changes to the built-in networks, and added L1s.
    pub networks: BTreeMap<String, NetworkConfig>,
    /// External MCP servers.
    pub mcp: crate::external::McpConfig,
    /// A task's budgets.
    pub limits: Limits,
    /// Where the ledger is, if not in the profile's folder.
    pub store: crate::team::StoreConfig,
    /// What is kept beside the ledger.
    pub evidence: Evidence,
    /// What `serve` admits.
    pub server: ServerConfig,
    /// The checks of `avalanche-ai watch`.
    pub watch: crate::watch::WatchConfig,
}

/// The `[evidence]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Evidence {
    /// A JSONL file that follows the ledger. A relative path starts at the profile's folder.
    pub mirror: Option<PathBuf>,
}

/// A task's budgets.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Domains in a plan.
    pub max_steps: NonZeroUsize,
    /// Replies of the model in one step.
    pub max_turns: u32,
    /// Tokens sent and received in one task.
    pub max_tokens: u64,
    /// How long one process works on a task. Waiting for an approval does not count.
    pub max_time: Period,
    /// How long a write waits for its transactions to be mined, before the task is left running.
    pub mining_wait: Period,
    /// Characters of one result that the model sees at a time.
    pub result_chars: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_steps: NonZeroUsize::MIN.saturating_add(2),
            max_turns: 12,
            max_tokens: 400_000,
            max_time: Period::from_seconds(600),
            mining_wait: Period::from_seconds(60),
            result_chars: 4000,
        }
    }
}

impl Config {
    /// Reads the profile's file. With none, every setting has its default.
    pub fn load(home: &Home) -> Result<Self> {
        Self::parse(&Self::read(home)?).map_err(|problem| problem.at(home.config().display()))
    }

    /// The text of the profile's file, which is empty if there is none.
    pub fn read(home: &Home) -> Result<String> {
        Ok(read_settings(&home.config())?.unwrap_or_default())
    }

    /// The settings in such a text.
    pub fn parse(text: &str) -> Result<Self> {
        let refuse = |message, hint: Option<&str>| {
            let hint = hint.unwrap_or("Correct it. docs/settings.md lists every key.");
            Problem::input("bad-config", message, hint)
        };
        // The parser's own rendering quotes the line, which may hold a URL with a key in it.
        let config: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let words = error.message().split(' ');
            let words: Vec<_> =
                words.map(|it| if may_hold_a_key(it) { "(a URL)" } else { it }).collect();
            let message = format!("line {}: {}", before.matches('\n').count() + 1, words.join(" "));
            let found = error.message().strip_prefix("invalid type: string \"");
            let is_number = found.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
            let unquote = is_number.then_some("Write a number in digits alone, without quotes.");
            refuse(message, toml_hint(text, before.len()).or(unquote))
        })?;
        if config.limits.result_chars < 200 {
            return Err(refuse("limits.result_chars must be 200 or more".to_owned(), None));
        }
        Ok(config)
    }
}

/// Whether a word is a URL, other than a bare scheme or the example in a hint.
fn may_hold_a_key(word: &str) -> bool {
    word.split_once("://").is_some_and(|(_, rest)| !["", "127.0.0.1:8545."].contains(&rest))
}
