//! What callers are told of a tool, and which tools a domain may call.

use std::sync::OnceLock;

use avalanche_ai_types::{Capability, Risk};
use avalanche_ai_words::grammar;
use serde_json::Value;

use crate::{schema, spec::Reach};

/// An external tool's group is this and its domain's id.
pub(crate) const EXTERNAL: &str = "external/";

/// A tool's public face.
#[derive(Debug)]
pub struct ToolInfo {
    /// The name that callers use.
    pub name: String,
    /// The group by which masks can name it, as in `treasury/*`.
    pub group: String,
    /// The question that it answers.
    pub description: String,
    /// Everything that it may need.
    pub capabilities: Vec<Capability>,
    /// Its declared risk.
    pub risk: Risk,
    /// Whether it takes a `network`.
    pub reach: Reach,
    /// How people ask for it in words. None for an external tool.
    pub forms: Option<grammar::Entry>,
    // Made on first use: a process that calls one tool should not pay for all the schemas.
    pub(crate) schema: OnceLock<Value>,
    pub(crate) make_schema: fn(Reach) -> Value,
}

impl ToolInfo {
    /// The arguments' JSON Schema: one self-contained object, as strict clients want it.
    pub fn schema(&self) -> &Value {
        self.schema.get_or_init(|| (self.make_schema)(self.reach))
    }

    /// Whether it can change nothing.
    pub fn is_read_only(&self) -> bool {
        Risk::of(self.capabilities.iter().copied()) == Risk::Low
    }

    /// Whether it makes transactions.
    pub fn is_chain_write(&self) -> bool {
        self.capabilities.contains(&Capability::TxPrepare)
    }

    /// Removes each optional argument that is `""`, which is how many models leave one out, and
    /// gives their names. An external tool's own server says what that means to it.
    pub fn take_empty(&self, arguments: &mut Value) -> Vec<String> {
        let Some(given) = arguments.as_object_mut().filter(|_| !self.group.starts_with(EXTERNAL))
        else {
            return Vec::new();
        };
        let empty = given.iter().filter(|(_, value)| *value == "").map(|(name, _)| name.clone());
        let names: Vec<_> = empty.filter(|it| schema::is_optional(self.schema(), it)).collect();
        given.retain(|name, _| !names.contains(name));
        names
    }

    /// The call as it is typed on the command line, with optional arguments in brackets.
    pub fn usage(&self) -> String {
        schema::usage(&self.name, self.schema())
    }
}

/// The tools that one domain may call.
#[derive(Clone, Debug)]
pub struct Mask {
    /// The domain's id.
    pub domain: String,
    /// The most that its tools may need.
    pub ceiling: Vec<Capability>,
    /// Tool names, and groups such as `basic/*`.
    pub allow: Vec<String>,
    /// Exceptions to `allow`, in the same form.
    pub deny: Vec<String>,
}

impl Mask {
    /// Whether the domain may call the tool.
    pub fn admits(&self, tool: &ToolInfo) -> bool {
        let listed = |list: &[String]| list.iter().any(|pattern| Self::names(pattern, tool));
        let given_to_it = tool.group.strip_prefix(EXTERNAL) == Some(&self.domain);
        (given_to_it || listed(&self.allow))
            && !listed(&self.deny)
            && tool.capabilities.iter().all(|needed| self.ceiling.contains(needed))
    }

    /// Whether an entry of `allow` or `deny` stands for the tool.
    pub fn names(pattern: &str, tool: &ToolInfo) -> bool {
        pattern.strip_suffix("/*").map_or(pattern == tool.name, |group| group == tool.group)
    }
}
