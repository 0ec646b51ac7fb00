//! One `[mcp.servers.NAME]` table.

use std::collections::BTreeMap;

use avalanche_ai_http::Endpoint;
use avalanche_ai_types::Period;
use serde::Deserialize;

/// How to reach a server.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Table")]
pub struct ServerConfig {
    pub(crate) way: Way,
    /// For starting, and for each call.
    pub(crate) timeout: Period,
}

impl ServerConfig {
    /// The variables that the server is given from this program's environment.
    pub fn variables(&self) -> &[String] {
        match &self.way {
            Way::Child { pass_env, .. } => pass_env,
            Way::Http { token_env, .. } => token_env.as_slice(),
        }
    }
}

#[derive(Clone)]
pub(crate) enum Way {
    Child {
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, String>,
        pass_env: Vec<String>,
    },
    Http {
        url: Endpoint,
        token_env: Option<String>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    pass_env: Vec<String>,
    url: Option<Endpoint>,
    token_env: Option<String>,
    timeout: Option<Period>,
}

impl TryFrom<Table> for ServerConfig {
    type Error = &'static str;

    fn try_from(table: Table) -> Result<Self, Self::Error> {
        let Table { command, args, env, pass_env, url, token_env, timeout } = table;
        if pass_env.iter().chain(&token_env).any(|name| name.starts_with("AVALANCHE_AI_")) {
            return Err("an external server cannot be given an AVALANCHE_AI_ variable");
        }
        let for_child = !(args.is_empty() && env.is_empty() && pass_env.is_empty());
        let way = match (command, url) {
            (Some(command), None) if token_env.is_none() => {
                Way::Child { command, args, env, pass_env }
            }
            (None, Some(url)) if !for_child => Way::Http { url, token_env },
            _ => {
                return Err(
                    "give either `command` with `args`, `env` and `pass_env`, or `url` with `token_env`",
                );
            }
        };
        Ok(Self { way, timeout: timeout.unwrap_or(Period::from_seconds(30)) })
    }
}
