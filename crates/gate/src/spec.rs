//! A tool's name and risk profile.

use avalanche_ai_types::{Capability, Risk};

/// A tool's name and risk profile.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// The name that callers use.
    pub name: &'static str,
    /// The question that it answers, for people and models.
    pub description: &'static str,
    /// Everything that it may need.
    pub capabilities: &'static [Capability],
    /// Its declared risk. Policy denies one below that of the capabilities.
    pub risk: Risk,
    /// Whether it takes a `network`.
    pub reach: Reach,
}

impl Spec {
    /// The profile of a tool that only reads a chain.
    pub const fn read(name: &'static str, description: &'static str) -> Self {
        let capabilities = &[Capability::ChainRead];
        Self { name, description, capabilities, risk: Risk::Low, reach: Reach::Chain }
    }

    /// The profile of a tool that writes to a chain. A call with `export` needs only `tx:prepare`.
    pub const fn write(name: &'static str, description: &'static str) -> Self {
        let capabilities = &[Capability::TxPrepare, Capability::TxSign, Capability::ChainWrite];
        Self { capabilities, risk: Risk::Critical, ..Self::read(name, description) }
    }

    /// The same profile, for a tool that talks to no network.
    #[must_use]
    pub const fn offline(self) -> Self {
        Self { reach: Reach::Offline, ..self }
    }
}

/// Whether a tool works on a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// It takes an optional `network`.
    Chain,
    /// It needs none.
    Offline,
}
