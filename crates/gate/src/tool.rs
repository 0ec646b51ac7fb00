//! What a tool is.

use std::path::PathBuf;

use avalanche_ai_approval::Warning;
use avalanche_ai_evidence::Output;
use avalanche_ai_rails::evm::{Done, Proposal};
use avalanche_ai_types::{Address, Result};
use avalanche_ai_words::grammar::Forms;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{context::Context, spec::Spec};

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

/// A tool that writes to a chain. It only proposes: the gate simulates, asks, signs and sends.
///
/// The gate adds the arguments `from`, `export`, `dry_run`, `idempotency_key` and `again`.
pub trait WriteTool: Tool {
    /// The calls that `from` has to make. Bad input is refused here, before anyone is asked.
    fn prepare(
        &self,
        permit: Permit<Self::Args>,
        from: Address,
    ) -> impl Future<Output = Result<Proposal>> + Send;

    /// Whether the calls depend on what a file holds. An idempotency key then covers that too.
    fn reads_file(_args: &Self::Args) -> bool {
        false
    }

    /// Adds to the gate's own account of a proposal whose every step was mined and succeeded.
    fn report(_done: &Done, output: Output) -> Output {
        output
    }
}

/// A tool that writes a file or runs a program on this machine.
pub trait LocalTool: Tool {
    /// What [`run`](Self::run) would do, with nothing changed. It is made again after approval,
    /// and the call runs only if it is still the same.
    fn preview(&self, permit: Permit<Self::Args>) -> impl Future<Output = Result<Preview>> + Send;

    /// Does it, at most once for each approval.
    fn run(&self, permit: Permit<Self::Args>) -> impl Future<Output = Result<Output>> + Send;
}

/// What a local call would do.
#[derive(Clone, Debug, Default)]
pub struct Preview {
    /// The job as an order: `Write src/Vault.sol`.
    pub title: String,
    /// The diff, or the command and the files that tools have changed.
    pub text: String,
    /// Reasons to look twice, such as that it runs arbitrary code.
    pub warnings: Vec<Warning>,
    /// The files that it writes, as [`Files::inside`](crate::Files::inside) gives them. From then
    /// on, an address in one of them is not the operator's word.
    pub writes: Vec<PathBuf>,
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
