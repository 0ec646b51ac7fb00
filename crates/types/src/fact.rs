//! Typed observations: the only source of the values in an answer.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::one_line;

/// One thing that a tool observed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fact {
    /// What it is about: an address, a hash, a NodeID or a network.
    pub subject: String,
    /// Which property of the subject, in snake case.
    pub name: String,
    /// The value. An amount is an exact decimal in whole units.
    pub value: String,
    /// The unit of a number: `AVAX`, `USDC`, `wei`, `gas`, `%`, `days`.
    pub unit: Option<String>,
    /// The network that it was read from.
    pub network: Option<String>,
    /// The EVM block that it was read at.
    pub block: Option<u64>,
    /// The P- or X-Chain height that it was read at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub height: Option<u64>,
    /// Whether the value is text that a stranger chose, such as a token's name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untrusted: bool,
}

impl Fact {
    /// A fact with no unit. The gate adds the network and block of the call that returns it.
    pub fn new(subject: impl ToString, name: impl Into<String>, value: impl ToString) -> Self {
        Self {
            subject: subject.to_string(),
            name: name.into(),
            value: value.to_string(),
            unit: None,
            network: None,
            block: None,
            height: None,
            untrusted: false,
        }
    }

    /// Sets the unit.
    #[must_use]
    pub fn unit(self, unit: impl Into<String>) -> Self {
        Self { unit: Some(unit.into()), ..self }
    }

    /// Sets the network, for a call that reads more than one.
    #[must_use]
    pub fn on(self, network: impl Into<String>) -> Self {
        Self { network: Some(network.into()), ..self }
    }

    /// Sets the block, where it is not the one that the call was pinned to.
    #[must_use]
    pub fn at_block(self, block: u64) -> Self {
        Self { block: Some(block), ..self }
    }

    /// Sets the P- or X-Chain height.
    #[must_use]
    pub fn at_height(self, height: u64) -> Self {
        Self { height: Some(height), ..self }
    }

    /// Marks the value as text that a stranger chose.
    #[must_use]
    pub fn untrusted(self) -> Self {
        Self { untrusted: true, ..self }
    }

    /// The value with its unit, on one printable line. Untrusted text is quoted and labelled.
    pub fn reading(&self) -> String {
        let value = one_line(&self.value);
        match (&self.unit, self.untrusted) {
            (_, true) => format!("{value:?} (untrusted text)"),
            (Some(unit), false) => format!("{value} {}", one_line(unit)),
            (None, false) => value,
        }
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", one_line(&self.subject), one_line(&self.name), self.reading())
    }
}
