//! The names in a policy file whose meaning lies outside it.

use avalanche_ai_types::{
    Problem, Result,
    text::{quoted, suggest},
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
    /// The networks' own names, without aliases, which a request never carries.
    pub networks: Vec<&'a str>,
    /// The chain ids of those networks.
    pub chain_ids: Vec<u64>,
    /// The symbols of all networks' coins and listed tokens.
    pub symbols: Vec<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum NameKind {
    Tool,
    Domain,
    Actor,
    Network,
    Symbol,
}

/// One use of a name in the file.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub kind: NameKind,
    pub name: String,
    pub line: usize,
}

impl Names<'_> {
    pub(crate) fn check(&self, Mention { kind, name, line }: &Mention) -> Result<()> {
        let (noun, known, advice) = match kind {
            NameKind::Tool => ("a tool", &self.tools, ""),
            NameKind::Domain => ("a domain", &self.domains, ""),
            NameKind::Actor => ("a kind of actor", &self.actors, ""),
            NameKind::Network if name.parse().is_ok_and(|id| self.chain_ids.contains(&id)) => {
                return Ok(());
            }
            NameKind::Network => ("a network's own name or chain id", &self.networks, ""),
            NameKind::Symbol => {
                ("a listed symbol", &self.symbols, " Name any other token by its address.")
            }
        };
        if known.iter().any(|it| it.eq_ignore_ascii_case(name)) {
            return Ok(());
        }
        let mut known = known.clone();
        known.sort_unstable();
        known.dedup();
        let message = format!("line {line}: {} is not {noun}", quoted(name));
        Err(Problem::input("bad-policy", message, suggest(name, known) + advice))
    }
}
