//! What policy is asked about.

use avalanche_ai_types::{Capability, Environment, Risk};

use crate::money::Money;

/// A task that wants to start, or one call.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// What it needs.
    pub capabilities: &'a [Permission],
    /// The risk that it declares.
    pub risk: Risk,
    /// Who asks: a kind, or `kind:name`.
    pub actor: &'a str,
    /// The tool. None when a task asks to start.
    pub tool: Option<&'a str>,
    /// The domain on whose behalf the tool is called.
    pub domain: Option<&'a str>,
    /// The chain that it would touch.
    pub network: Target<'a>,
    /// What it would move. Rules about money wait for this, so a write must be evaluated again
    /// once it is simulated.
    pub money: Option<&'a Money>,
}

/// A capability as a caller named it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permission {
    /// One of the nine.
    Known(Capability),
    /// Anything else, which is denied.
    Unknown(String),
}

impl From<Capability> for Permission {
    fn from(capability: Capability) -> Self {
        Self::Known(capability)
    }
}

impl From<&str> for Permission {
    fn from(name: &str) -> Self {
        name.parse().map_or_else(|_| Self::Unknown(name.to_owned()), Self::Known)
    }
}

/// The network of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    /// It touches no chain.
    None,
    /// It names a network that does not resolve.
    Unknown(&'a str),
    /// A configured network.
    Known {
        /// Its own name, not an alias.
        name: &'a str,
        /// Its chain id.
        chain_id: u64,
        /// What is at stake on it.
        environment: Environment,
    },
}

impl Target<'_> {
    /// The environment, which is never laxer than the chain id allows, whatever the caller says.
    pub(crate) fn environment(self) -> Option<Environment> {
        let Self::Known { chain_id, environment, .. } = self else { return None };
        let checked = Environment::of(chain_id, Some(environment));
        Some(checked.or_else(|_| Environment::of(chain_id, None)).unwrap_or(Environment::Mainnet))
    }
}

impl Request<'_> {
    pub(crate) fn known_capabilities(&self) -> impl Iterator<Item = Capability> {
        self.capabilities.iter().filter_map(|permission| match permission {
            Permission::Known(capability) => Some(*capability),
            Permission::Unknown(_) => None,
        })
    }
}
