//! What a tool asks this rail to do, and what it is told afterwards.

use avalanche_ai_approval::{Minimum, Warning};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, AssetInfo, B256, Digest, Effects, TaskId};
use avalanche_ai_workspace::Account;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::deployments::Deployment;

/// The arguments that every chain write takes.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Options {
    /// The sender. Default: the operator's only or default account.
    pub from: Option<Account>,
    /// Give unsigned transactions and a Safe batch file for a wallet to sign, and send nothing.
    /// On mainnet it is the only way.
    #[serde(default)]
    pub export: bool,
    /// Only simulate it, ask policy and show the approval screen. Nothing is sent or left waiting.
    #[serde(default)]
    pub dry_run: bool,
    /// Any text, such as an invoice number. A later call with the same key pays nothing more.
    pub idempotency_key: Option<String>,
    /// Make it although the same is still unfinished. Only if the operator wants it a second time.
    #[serde(default)]
    pub again: bool,
}

impl Options {
    /// The names of its fields.
    pub const NAMES: [&str; 5] = ["from", "export", "dry_run", "idempotency_key", "again"];
}

/// What a chain write would do. Its text is shown to the approver, so it holds none of a model's
/// or a stranger's.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    /// The whole job as an order: `Send 1.5 AVAX to 0x…`. With no steps there is nothing to do,
    /// and this is the answer.
    pub title: String,
    /// One for each transaction, in order.
    pub steps: Vec<Step>,
    /// Who the arguments give value or authority to. The gate adds those that simulation shows.
    pub beneficiaries: Vec<Address>,
    /// Contracts that funds pass through, with their names, which the tool found by asking a
    /// contract of the registry and took from no argument: a pool of a listed exchange.
    pub intermediaries: Vec<(Address, String)>,
    /// Lines that help to judge it, such as how a file was read.
    pub notes: Vec<String>,
    /// Reasons to look twice that the gate cannot see in the effects.
    pub warnings: Vec<Warning>,
    /// Whether it rests on a guess, so that no standing approval covers it.
    pub is_in_doubt: bool,
    /// The least that must come back. Without one, that is all that came back in simulation.
    pub minimum: Option<Minimum>,
    /// Handed to the tool's `report`, perhaps in another process. It holds no floats.
    pub memo: Value,
    /// The transaction in the outbox whose nonce the only step takes, at a higher fee.
    pub replaces: Option<B256>,
    /// The file whose rows the steps are. After an interruption, only its unpaid rows are sent.
    pub source: Option<Source>,
    /// Whether each step is a payment of its own, so that a retry sends only those still unpaid.
    pub is_batch: bool,
    /// Whether an amount follows a balance or a price. A retry then has other calls, and is known
    /// by its arguments.
    pub is_floating: bool,
    /// The contract that it deploys, which goes by its name once it is mined.
    pub deploys: Option<Deployment>,
}

/// A file of payments, as a tool read it.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its path, as the call gave it.
    pub path: String,
    /// The digest of all that it says, unused cells too.
    pub digest: Digest,
    /// A task of the run that the caller wants finished from this file.
    pub continues: Option<TaskId>,
    /// The digest of the caller's choice of rows, if that leaves some out.
    pub filter: Option<Digest>,
    /// Where in it the steps are.
    pub cells: Cells,
}

/// The part of a file that a call pays. One file may hold several months, as sheets, columns or lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cells {
    /// The sheet, if the caller chose one.
    pub sheet: Option<String>,
    /// The columns of payees and amounts.
    pub columns: Vec<usize>,
    /// The line of each step.
    pub lines: Vec<usize>,
}

impl Proposal {
    /// A proposal with no steps yet.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Adds a transaction.
    #[must_use]
    pub fn step(mut self, label: impl Into<String>, call: Call) -> Self {
        self.steps.push(Step { label: label.into(), call });
        self
    }

    /// Adds a beneficiary.
    #[must_use]
    pub fn beneficiary(mut self, address: Address) -> Self {
        self.beneficiaries.push(address);
        self
    }

    /// Adds a note.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Adds a warning.
    #[must_use]
    pub fn warning(mut self, code: &str, message: impl Into<String>) -> Self {
        self.warnings.push(Warning::new(code, message));
        self
    }

    /// Adds a warning that a person has to see.
    #[must_use]
    pub fn doubt(self, code: &str, message: impl Into<String>) -> Self {
        Self { is_in_doubt: true, ..self.warning(code, message) }
    }
}

/// One transaction of a [`Proposal`].
#[derive(Clone, Debug)]
pub struct Step {
    /// What it does, in a few words: `line 4: 7.25 USDC to 0x…`.
    pub label: String,
    /// The call. Its sender is the `from` that the tool was given.
    pub call: Call,
}

/// A proposal that was carried out.
#[derive(Clone, Debug)]
pub struct Done {
    /// The sender.
    pub from: Address,
    /// The proposal's memo.
    pub memo: Value,
    /// One for each step, in order.
    pub steps: Vec<DoneStep>,
    /// What this run's transactions did, all together.
    pub effects: Effects,
    /// The coin, and every token that the effects name.
    pub assets: Vec<AssetInfo>,
}

/// A step that was mined and succeeded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DoneStep {
    /// The step's label.
    pub label: String,
    /// Its transaction.
    pub hash: B256,
    /// The contract that a deployment made.
    pub contract: Option<Address>,
    /// Whether an earlier run paid it.
    pub earlier: bool,
}
