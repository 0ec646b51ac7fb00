//! What a tool is.

use avalanche_ai_types::{Capability, Result, Risk};
use avalanche_ai_words::grammar::Forms;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Context, Output};

/// What every tool declares. [`ReadTool`] and its siblings say how it runs.
pub trait Tool: Send + Sync + 'static {
    /// The arguments, less `network`, which the gate takes. Their doc comments become the schema's
    /// descriptions, and the gate refuses any that the schema does not list.
    type Args: DeserializeOwned + JsonSchema + Send + 'static;

    /// The tool's name and risk profile.
    const SPEC: Spec;

    /// How people ask for it in words, for the built-in planner. Without forms, only a model and
    /// `call` reach it.
    const FORMS: Forms = Forms::NONE;
}

/// A tool that changes nothing.
pub trait ReadTool: Tool {
    /// Answers the tool's question.
    fn run(&self, permit: Permit<Self::Args>) -> impl Future<Output = Result<Output>> + Send;
}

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

/// Proof that policy allowed a call. It owns the parsed arguments, so what was authorized is what
/// runs, and only the gate can make one. Another crate can open a permit:
///
/// ```
/// # use avalanche_ai_gate::{Context, Permit};
/// fn open(permit: Permit<()>) -> ((), Context) { permit.open() }
/// ```
///
/// It cannot make one:
///
/// ```compile_fail,E0624
/// # use avalanche_ai_gate::{Context, Permit};
/// fn forge(context: Context) -> Permit<()> { Permit::new((), context) }
/// ```
///
/// ```compile_fail,E0451
/// # use avalanche_ai_gate::{Context, Permit};
/// fn forge(context: Context) -> Permit<()> { Permit { args: (), context } }
/// ```
pub struct Permit<A> {
    args: A,
    context: Context,
}

impl<A> Permit<A> {
    pub(crate) fn new(args: A, context: Context) -> Self {
        Self { args, context }
    }

    /// The arguments, and the call's way to the world.
    pub fn open(self) -> (A, Context) {
        (self.args, self.context)
    }
}
