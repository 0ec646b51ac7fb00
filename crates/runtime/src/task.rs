//! A task as callers see it: a projection of its records.

use avalanche_ai_approval::{Approvable, ApprovalRequest};
use avalanche_ai_evidence::{
    Entry,
    record::{
        Answer, ApprovalGiven, ApprovalState, ApprovalUsed, Case, Claim, Decision, Intent,
        ModelTurn, Plan, PlanStep, Recall, Receipt, Record, Status, TaskState, ToolResult,
        Transaction, Transactions, Usage, Verification, Waiting,
    },
};
use avalanche_ai_gate::Settlement;
use avalanche_ai_types::{
    ApprovalId, B256, ConversationId, Fact, Problem, Result, TaskId, Timestamp, Verdict,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// The label of a receipt whose task gave its transactions to somebody else to sign.
pub(crate) const EXPORTED: &str = "exported, not paid";
/// The label of a receipt whose task lacks a verdict that its caller needs.
pub(crate) const NOT_PROVEN: &str = "not proven";

/// What was asked, decided and found.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Task {
    /// The task's id.
    pub id: TaskId,
    /// Where it stands.
    pub status: Status,
    /// When it was started.
    pub created: Timestamp,
    /// Who started it.
    pub actor: String,
    /// The objective, or the call written out.
    pub objective: String,
    /// The network of its calls, unless they name another.
    pub network: Option<String>,
    /// The conversation in which it is a turn.
    #[doc(hidden)]
    pub conversation: Option<ConversationId>,
    /// The domains that it was routed to.
    pub steps: Vec<PlanStep>,
    /// The answer. Empty if the task stopped before it had one.
    pub answer: String,
    /// Each value in a model's answer: where it stands, and what supports it.
    pub claims: Vec<Claim>,
    /// Each call, refused ones included.
    pub calls: Vec<TaskCall>,
    /// The facts of all calls.
    pub facts: Vec<Fact>,
    /// The memories that were recalled for it.
    pub memories: Vec<Value>,
    /// Each verifier's judgement.
    pub verifications: Vec<Verification>,
    /// The last approval that it asked for.
    pub approval: Option<TaskApproval>,
    /// Every transaction that was signed for it, as the outbox has it.
    pub transactions: Vec<Transaction>,
    /// The model's tokens.
    pub usage: Usage,
    /// The receipt, once the task has ended.
    pub receipt: Option<Receipt>,
    /// Why it did not complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
}

/// A request for approval that a task made.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskApproval {
    /// The request's id.
    pub id: ApprovalId,
    /// Where it stands.
    pub state: ApprovalState,
    /// The job in a line.
    pub title: String,
    /// What an approver signs: the SHA-256 of the canonical request, in hex.
    pub fingerprint: String,
    /// When it expires.
    pub expires: Timestamp,
    /// The approval screen, as text.
    pub details: String,
    /// For an export that was reconciled, the transactions that paid it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>", default)]
    pub settled_by: Vec<B256>,
}

impl TaskApproval {
    fn of(Case { asked, state, .. }: Case) -> Result<Self> {
        let request = asked.request;
        let (fingerprint, details) =
            (request.fingerprint()?.to_string(), avalanche_ai_approval::screen(&request)?);
        Ok(Self {
            id: request.id,
            state,
            title: request.title,
            fingerprint,
            expires: request.expires,
            details,
            settled_by: Vec::new(),
        })
    }
}

/// One call of a task.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskCall {
    /// The tool.
    pub tool: String,
    /// Its arguments.
    pub arguments: Value,
    /// The domain whose mask applied.
    pub domain: Option<String>,
    /// The gate's verdict.
    pub verdict: Verdict,
    /// The rules that gave it.
    pub rules: Vec<String>,
    /// The tool's whole output. Null for most calls that did not succeed.
    pub output: Value,
    /// Why it was refused or failed.
    pub error: Option<Problem>,
}

impl Task {
    /// Whether it has ended with no proof of what it was asked to do or to verify.
    pub fn is_unproven(&self) -> bool {
        self.has_label(NOT_PROVEN)
    }

    /// Its receipt's labels, as they hold today: an export may have been paid since.
    #[doc(hidden)]
    pub fn labels(&self) -> Vec<&str> {
        let is_settled = self.approval.as_ref().is_some_and(|it| !it.settled_by.is_empty());
        let labels = self.receipt.iter().flat_map(|receipt| &receipt.labels);
        labels
            .map(|it| if is_settled && it == EXPORTED { "exported, since settled" } else { it })
            .collect()
    }

    pub(crate) fn has_transaction_in_flight(&self) -> bool {
        self.transactions.iter().any(|it| it.state.is_in_flight())
    }

    pub(crate) fn has_label(&self, label: &str) -> bool {
        self.receipt.as_ref().is_some_and(|receipt| receipt.labels.iter().any(|it| it == label))
    }

    /// Says that an export of this task was paid, in place of asking for it to be loaded.
    pub(crate) fn settle(&mut self, request: &ApprovalRequest, settlement: Settlement) {
        let opening = format!("Exported, not paid: {}.", request.title);
        let settled = settlement.describe(&request.title);
        let lines = self.answer.lines().map(|line| line.split_once(&opening));
        let lines: Vec<_> = (lines.zip(self.answer.lines()))
            .map(|(parts, line)| {
                parts.map_or(line.to_owned(), |(lead, _)| format!("{lead}{settled}"))
            })
            .collect();
        self.answer = lines.join("\n");
        if !self.answer.contains(&settled) {
            self.answer = format!("{}\n\n{settled}", self.answer);
        }
        if let Some(approval) = self.approval.as_mut().filter(|it| it.id == request.id) {
            approval.settled_by = settlement.hashes;
        }
    }

    /// The receipt, or an error that says why there is none.
    #[doc(hidden)]
    pub fn ended(&self) -> Result<&Receipt> {
        self.receipt.as_ref().ok_or_else(|| {
            let message = format!("{} is {} and has no receipt yet", self.id, self.status.name());
            Problem::input(
                "no-receipt",
                message,
                format!("See `avalanche-ai tasks show {}`.", self.id),
            )
        })
    }

    /// Reads a task from its records, in ledger order.
    pub(crate) fn of(id: TaskId, entries: &[Entry]) -> Result<Self> {
        let (intent, first) =
            records::<Intent>(entries)?.pop().zip(entries.first()).ok_or_else(|| {
                let hint = "`avalanche-ai tasks list` shows the ids.";
                Problem::input("unknown-task", format!("there is no {id}"), hint)
            })?;
        let results = records::<ToolResult>(entries)?;
        let receipt = records::<Receipt>(entries)?.pop();
        // Using an approval ends whatever wait came before it.
        let used = entries.iter().rposition(|entry| entry.header.kind == ApprovalUsed::KIND);
        let since = entries.get(used.unwrap_or(0)..).unwrap_or_default();
        let saved = records::<TaskState>(since)?.pop().map(|state| state.status);
        let waiting = records::<Waiting>(since)?.pop().filter(|_| receipt.is_none());
        let answer = records::<Answer>(entries)?.pop();
        let case = Case::all(entries)?.pop();
        let given = case.iter().flat_map(|it| &it.given).map(|it| it.approver.as_str());
        let approvers = given.collect::<Vec<_>>().join(", ");
        let approval = case.map(TaskApproval::of).transpose()?;
        let last = |kind| entries.iter().rposition(|entry| entry.header.kind == kind);
        let note = waiting.map(|waiting| match &approval {
            // The task has not run since, so its own note still asks for the approval.
            Some(TaskApproval { state: ApprovalState::Approved, title, .. })
                if last(ApprovalGiven::KIND) > last(Waiting::KIND) =>
            {
                format!(
                    "Approved: {title}. Nothing has been done yet. To go on: avalanche-ai tasks resume {id}"
                )
            }
            // Its own note counts too few approvals. One from release 0.1.0 may count none.
            Some(TaskApproval { state: ApprovalState::Pending, title, id, .. })
                if last(ApprovalGiven::KIND) > last(Waiting::KIND)
                    && waiting.note.contains("; has ") =>
            {
                format!(
                    "Waiting for approval: {title}. Nothing has been done yet. It has the approval of {approvers}, and needs more. To go on: avalanche-ai approvals approve {id}"
                )
            }
            _ => waiting.note,
        });
        let answer = answer.unwrap_or_else(|| Answer::new(note.unwrap_or_default()));
        Ok(Self {
            id,
            status: receipt.as_ref().map(|it| it.status).or(saved).unwrap_or(Status::Running),
            created: first.header.time,
            actor: intent.actor,
            objective: intent.objective,
            network: intent.network,
            conversation: intent.conversation,
            steps: records::<Plan>(entries)?.pop().map(|plan| plan.steps).unwrap_or_default(),
            answer: answer.text,
            claims: answer.claims,
            facts: results.iter().flat_map(|result| result.facts.clone()).collect(),
            calls: calls(records(entries)?, results),
            memories: records::<Recall>(entries)?.into_iter().flat_map(|it| it.entries).collect(),
            verifications: records(entries)?,
            approval,
            transactions: transactions(records(entries)?),
            usage: usage(&records(entries)?),
            error: receipt.as_ref().and_then(|receipt| receipt.error.clone()),
            receipt,
        })
    }
}

pub(crate) fn records<R: Record>(entries: &[Entry]) -> Result<Vec<R>> {
    entries.iter().filter_map(|entry| entry.body::<R>().transpose()).collect()
}

/// Joins each call's last decision to its result.
fn calls(decisions: Vec<Decision>, results: Vec<ToolResult>) -> Vec<TaskCall> {
    let mut calls = std::collections::BTreeMap::new();
    for Decision { call, tool, arguments, domain, verdict, rules, .. } in decisions {
        let (output, error) = (Value::Null, None);
        calls.insert(call, TaskCall { tool, arguments, domain, verdict, rules, output, error });
    }
    for result in results {
        if let Some(call) = calls.get_mut(&result.call) {
            (call.output, call.error) = (result.output, result.error);
        }
    }
    calls.into_values().collect()
}

/// The last word on each transaction. A repeated call tells of the same ones again.
fn transactions(records: Vec<Transactions>) -> Vec<Transaction> {
    let mut latest = Vec::<Vec<Transaction>>::new();
    for Transactions { transactions, .. } in records {
        let first = transactions.first().map(|it| it.hash);
        latest.retain(|earlier| earlier.first().map(|it| it.hash) != first);
        latest.push(transactions);
    }
    latest.concat()
}

pub(crate) fn usage(turns: &[ModelTurn]) -> Usage {
    turns.iter().fold(Usage::default(), |mut total, ModelTurn { usage, .. }| {
        total.input_tokens = total.input_tokens.saturating_add(usage.input_tokens);
        total.cached_tokens = total.cached_tokens.saturating_add(usage.cached_tokens);
        total.output_tokens = total.output_tokens.saturating_add(usage.output_tokens);
        total
    })
}
