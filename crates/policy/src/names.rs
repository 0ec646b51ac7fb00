//! The names in a policy file whose meaning lies outside it.

use std::collections::BTreeSet;

use avalanche_ai_types::{
    Environment, Problem, Result,
    text::{quoted, suggest},
};

use crate::{
    request::Target,
    when::{Call, When},
};

/// Everything that a rule can name, for [`Policy::check_names`](crate::Policy::check_names).
#[derive(Clone, Debug, Default)]
pub struct Names<'a> {
    /// The catalog's tools.
    pub tools: Vec<&'a str>,
    /// The domains' ids.
    pub domains: Vec<&'a str>,
    /// The kinds of actor. A rule's `mcp` matches the actors `mcp` and `mcp:anything`.
    pub actors: Vec<&'a str>,
    /// The configured networks.
    pub networks: Vec<NetworkNames<'a>>,
}

/// What a rule can name of one network.
#[derive(Clone, Debug)]
pub struct NetworkNames<'a> {
    /// Its own name. A request never carries an alias.
    pub name: &'a str,
    /// Its chain id.
    pub chain_id: u64,
    /// What is at stake on it.
    pub environment: Environment,
    /// The symbols of its coin and its listed tokens.
    pub symbols: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum NameKind {
    Tool,
    Domain,
    Actor,
    Network,
    Symbol,
}

/// One use of a name in a rule.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub kind: NameKind,
    pub name: String,
    pub line: usize,
}

impl Names<'_> {
    pub(crate) fn check(&self, Mention { kind, name, line }: &Mention, when: &When) -> Result<()> {
        let networks = self.networks.iter();
        let (noun, known): (_, BTreeSet<&str>) = match kind {
            NameKind::Tool => ("a tool", self.tools.iter().copied().collect()),
            NameKind::Domain => ("a domain", self.domains.iter().copied().collect()),
            NameKind::Actor => ("a kind of actor", self.actors.iter().copied().collect()),
            NameKind::Network if networks.clone().any(|it| name.parse() == Ok(it.chain_id)) => {
                return Ok(());
            }
            NameKind::Network => {
                ("a network's own name or chain id", networks.map(|it| it.name).collect())
            }
            NameKind::Symbol => {
                let covered =
                    networks.filter(|&&NetworkNames { name, chain_id, environment, .. }| {
                        when.covers_network(&Call::on(Target::Known {
                            name,
                            chain_id,
                            environment,
                        }))
                    });
                let symbols = covered.flat_map(|it| &it.symbols).map(String::as_str);
                ("a listed symbol on any network that the rule covers", symbols.collect())
            }
        };
        if known.iter().any(|it| it.eq_ignore_ascii_case(name)) {
            return Ok(());
        }
        let mut hint = suggest(name, known);
        if let NameKind::Symbol = kind {
            hint += " Name any other token by its address, or list it in config.toml.";
        }
        Err(Problem::input(
            "bad-policy",
            format!("line {line}: {} is not {noun}", quoted(name)),
            hint,
        ))
    }
}
