//! The `[server]` table.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    num::NonZeroU16,
};

use avalanche_ai_types::{Digest, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

/// What `serve` admits.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    /// The names by which it is reached, besides `localhost` and its address.
    pub hosts: Vec<String>,
    /// The most tasks that it works on at once.
    pub max_tasks: NonZeroU16,
    /// Bearer tokens, by name.
    pub tokens: BTreeMap<String, TokenConfig>,
}

impl Default for ServerConfig {
    fn default() -> Self {
        let max_tasks = NonZeroU16::MIN.saturating_add(255);
        Self { hosts: Vec::new(), max_tasks, tokens: BTreeMap::new() }
    }
}

/// One bearer token. The settings never hold the token itself.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenConfig {
    /// What it may do.
    pub roles: BTreeSet<Role>,
    /// Its SHA-256.
    pub sha256: Option<Digest>,
    /// The variable that holds it.
    pub env: Option<String>,
    /// When it stops working.
    #[serde(default, deserialize_with = "time")]
    pub expires: Option<Timestamp>,
}

/// A time in quotes, or as a date of TOML's own.
fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        toml::Value::Datetime(time) => time.to_string(),
        _ => return Err(D::Error::custom("expires is a date, such as 2030-01-31")),
    };
    text.parse().map(Some).map_err(D::Error::custom)
}

/// What a token may do.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Read. Every token may.
    Viewer,
    /// Start, resume and cancel tasks, and change context, contacts and memory.
    Operator,
    /// Approve and deny.
    Approver,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
