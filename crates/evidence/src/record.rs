//! The bodies of records, by kind.
//!
//! Ledgers are permanent: a field may be added with a default, and never renamed or removed.

use std::collections::BTreeMap;

use avalanche_ai_types::{
    Capability, ConversationId, Digest, Fact, Observed, Problem, Risk, TaskId, Verdict,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

pub use crate::writes::{
    ApprovalClosed, ApprovalGiven, ApprovalRequested, ApprovalState, ApprovalUsed, Case,
    Comparison, StandingGranted, Transaction, TransactionState, Transactions, Waiting,
};

/// What every receipt says about itself.
pub const DISCLAIMER: &str = "This receipt attests what policy decided and that the evidence is \
    unmodified. It does not attest that the model's reasoning, generated code or the operator's \
    intent was right.";

/// The body of one kind of record.
pub trait Record: Serialize + DeserializeOwned {
    /// The `kind` in the record's header.
    const KIND: &'static str;
}

macro_rules! kinds {
    ($($body:ty = $kind:literal,)+) => {
        $(impl Record for $body {
            const KIND: &'static str = $kind;
        })+
    };
}

kinds! {
    Intent = "intent",
    PolicyCheck = "policy-check",
    Plan = "plan",
    Recall = "recall",
    ModelTurn = "model-turn",
    Decision = "decision",
    ToolResult = "tool-result",
    ApprovalRequested = "approval-requested",
    ApprovalGiven = "approval-given",
    ApprovalUsed = "approval-used",
    ApprovalClosed = "approval-closed",
    StandingGranted = "standing-granted",
    Transactions = "transactions",
    Comparison = "comparison",
    Waiting = "waiting",
    TaskState = "task-state",
    Answer = "answer",
    Verification = "verification",
    Receipt = "receipt",
}

/// What was asked. The first record of every task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    /// The objective in the caller's words, or the call written out.
    pub objective: String,
    /// `run`, `call`, or the command that made the task.
    pub action: String,
    /// Who asked.
    pub actor: String,
    /// What the task needs in order to start.
    pub capabilities: Vec<Capability>,
    /// Limits that the caller or the settings put on the task.
    pub constraints: Map<String, Value>,
    /// The verifiers that are expected to judge it.
    pub expected: Vec<String>,
    /// The risk of `capabilities`.
    pub risk: Risk,
    /// The network, as the caller or the settings named it.
    pub network: Option<String>,
    /// The conversation in which it is a turn.
    pub conversation: Option<ConversationId>,
}

/// Whether the task may start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyCheck {
    /// The strictest verdict of the matching rules.
    pub verdict: Verdict,
    /// The rules that gave it.
    pub rules: Vec<String>,
    /// The digest of the policy in force.
    pub policy: Digest,
}

/// Which domains will work on the objective, and what drives them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// One step for each domain, in order.
    pub steps: Vec<PlanStep>,
    /// The model's name, or `built-in planner`.
    pub driver: String,
}

/// One domain of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlanStep {
    /// The domain's id.
    pub domain: String,
    /// How strongly the objective points to it.
    pub score: u32,
    /// The keywords and kinds of value that matched.
    pub matched: Vec<String>,
}

impl PlanStep {
    /// A step for `domain`.
    pub fn new(domain: impl Into<String>, score: u32, matched: Vec<String>) -> Self {
        Self { domain: domain.into(), score, matched }
    }
}

/// The memories that went into the prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recall {
    /// Each with its id, tier, origin and text.
    pub entries: Vec<Value>,
}

/// One reply of the model. What it said is in the conversation, not in the evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelTurn {
    /// What the reply cost.
    pub usage: Usage,
    /// How many calls it asked for.
    pub calls: usize,
    /// Whether it was cut off, refused or broken, so that nothing of it was used.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
}

/// Tokens, as the provider counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens sent, cached ones included.
    pub input_tokens: u64,
    /// Of those, the ones read from the provider's cache.
    pub cached_tokens: u64,
    /// Tokens received.
    pub output_tokens: u64,
}

/// The gate's verdict on one call. A write has a second one, made on its simulated effects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The call's number in its task, from 1.
    pub call: u32,
    /// The tool, as the caller named it.
    pub tool: String,
    /// The arguments. Null where they held a secret.
    pub arguments: Value,
    /// The domain whose mask applied.
    pub domain: Option<String>,
    /// The network that the call named.
    pub network: Option<String>,
    /// The verdict.
    pub verdict: Verdict,
    /// The rules that gave it.
    pub rules: Vec<String>,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    /// The call's number in its task.
    pub call: u32,
    /// The whole output: `summary`, `gaps` and the tool's own fields. Null after an error.
    pub output: Value,
    /// The facts that it gave.
    pub facts: Vec<Fact>,
    /// Why it was refused or failed.
    pub error: Option<Problem>,
    /// What it saw of its endpoints.
    pub observed: Observed,
}

/// A point from which another process can take the task over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskState {
    /// Whether the task goes on from here or waits.
    pub status: Status,
    /// The digest of the stored state from which it would resume.
    pub state: Digest,
}

/// What the task told its caller.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The text, with unsupported values marked.
    pub text: String,
    /// The values in `text`, if a model wrote it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
}

impl Answer {
    /// An answer that no model wrote.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), claims: Vec::new() }
    }
}

/// One number, date or identifier in an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Claim {
    /// The value as the answer has it, with its unit.
    pub text: String,
    /// Where it starts in the answer, in bytes of UTF-8.
    pub start: usize,
    /// Where it ends.
    pub end: usize,
    /// What supports it. Null if nothing does.
    pub source: Option<Source>,
}

impl Claim {
    /// The claim that `text` makes from byte `start` of an answer.
    pub fn new(text: &str, start: usize, source: Option<Source>) -> Self {
        Self { text: text.to_owned(), start, end: start + text.len(), source }
    }
}

/// Where a value in an answer came from.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Source {
    /// A fact's value, subject, block or height.
    Fact {
        /// The fact's place among the facts of all the task's calls, from 0.
        fact: usize,
    },
    /// What a call said besides its facts: its summary, gaps, text or error.
    Call {
        /// The call's number in its task, from 1.
        call: u32,
    },
    /// The id of a chain that was read.
    ChainId,
    /// The caller's own words.
    Objective,
}

/// One verifier's judgement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Verification {
    /// The verifier, such as `chain-id`.
    pub kind: String,
    /// Its verdict.
    pub verdict: Check,
    /// Why, in a sentence.
    pub detail: String,
    /// What it observed.
    pub facts: Vec<Fact>,
}

impl Verification {
    /// A judgement with no observed facts.
    pub fn new(kind: impl Into<String>, verdict: Check, detail: impl Into<String>) -> Self {
        Self { kind: kind.into(), verdict, detail: detail.into(), facts: Vec::new() }
    }
}

/// A verifier's verdict, from best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    /// It was checked and holds.
    Verified,
    /// It could not be checked.
    Unverifiable,
    /// It was checked and does not hold.
    Failed,
}

impl Check {
    /// The name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::Unverifiable => "unverifiable",
            Self::Failed => "failed",
        }
    }
}

/// Where a task stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// A process is working on it, or a transaction of it is not mined yet.
    Running,
    /// It waits for an approval, or for the signer to be unlocked.
    AwaitingApproval,
    /// It did what was asked.
    Completed,
    /// Policy, the gate or an approver refused.
    Denied,
    /// It ended in an error.
    Failed,
    /// Its caller stopped it.
    Cancelled,
}

impl Status {
    /// The name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::AwaitingApproval => "awaiting-approval",
            Self::Completed => "completed",
            Self::Denied => "denied",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

/// The last record of a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Receipt {
    /// The receipt's id, which is its task's.
    pub id: TaskId,
    /// How the task ended.
    pub status: Status,
    /// The model, the built-in planner or `direct call`.
    pub driver: String,
    /// The strictest verdict that policy gave in the task.
    pub policy: Verdict,
    /// Each verifier's verdict, by kind.
    pub verifiers: BTreeMap<String, Check>,
    /// Qualifications such as `rehearsal` and `exported, not paid`.
    pub labels: Vec<String>,
    /// Why the task did not complete.
    pub error: Option<Problem>,
    /// Always [`DISCLAIMER`].
    pub disclaimer: String,
    /// The indexes of all earlier records of the task. The store fills them in as it appends.
    pub evidence: Vec<u64>,
}

impl Receipt {
    /// A receipt with the disclaimer, and as yet no verifiers, labels or error.
    pub fn new(id: TaskId, status: Status, driver: impl Into<String>, policy: Verdict) -> Self {
        Self {
            id,
            status,
            driver: driver.into(),
            policy,
            verifiers: BTreeMap::new(),
            labels: Vec::new(),
            error: None,
            disclaimer: DISCLAIMER.to_owned(),
            evidence: Vec::new(),
        }
    }
}
