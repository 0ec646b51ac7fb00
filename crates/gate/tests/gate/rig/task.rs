//! A task of one call, and what the gate says of it.

use avalanche_ai_approval::{Approvable, Approval, ApprovalRequest, EvmPayload};
use avalanche_ai_evidence::record::{ApprovalRequested, Case, Record, ToolResult, Transaction};
use avalanche_ai_gate::{Call, Gate, Outcome, Scope};
use avalanche_ai_types::{ApprovalId, Result};
use ed25519_dalek::SigningKey;
use serde_json::Value;

pub(crate) struct Task {
    pub gate: Gate,
    pub scope: Scope,
    pub number: u32,
    pub call: Call,
}

impl Task {
    /// Takes the call as far as it can go.
    pub(crate) async fn go(&self) -> Said {
        Said(self.gate.write(&self.scope, self.number, self.call.clone()).await.unwrap())
    }

    pub(crate) async fn parked(self) -> Self {
        self.go().await.is("awaiting-approval", "Waiting for approval");
        self
    }

    /// Approves the latest request, and does not go on.
    pub(crate) async fn sign(&self, key: Option<&SigningKey>) -> Result<Case> {
        let request = self.request();
        let signature = key.map(|key| Approval::sign(key, &request).unwrap());
        self.gate
            .approvals()
            .approve(request.id, request.fingerprint().unwrap(), signature, "operator")
            .await
    }

    /// Approves a rehearsal, and goes on.
    pub(crate) async fn approve(&self) -> Said {
        self.sign(None).await.unwrap();
        self.go().await
    }

    pub(crate) fn records<R: Record>(&self) -> Vec<R> {
        self.scope.journal.records().unwrap()
    }

    pub(crate) fn request(&self) -> ApprovalRequest {
        self.records::<ApprovalRequested>().pop().unwrap().request
    }

    /// The transactions of the latest request.
    pub(crate) fn evm(&self) -> EvmPayload {
        self.request().evm().unwrap().clone()
    }

    pub(crate) fn id(&self) -> ApprovalId {
        self.request().id
    }

    pub(crate) async fn state(&self) -> &'static str {
        self.gate.approvals().case(self.id()).await.unwrap().state.name()
    }

    /// The message of the latest request's warning with this code.
    pub(crate) fn warning(&self, code: &str) -> Option<String> {
        self.request().warnings.into_iter().find(|it| it.code == code).map(|it| it.message)
    }

    /// Its transactions, as the outbox has them.
    pub(crate) async fn sent(&self) -> Vec<Transaction> {
        let all = self.gate.outbox().submissions(false, usize::MAX).await.unwrap();
        all.iter().find(|it| it.approval == self.id()).unwrap().transactions()
    }
}

#[derive(Debug)]
pub(crate) struct Said(pub Outcome);

impl Said {
    /// Asserts `done`, an error's code or a waiting status, and a part of the text.
    #[track_caller]
    pub(crate) fn is(&self, code: &str, part: &str) -> &Self {
        let found = match &self.0 {
            Outcome::Waiting(waiting) => waiting.status.name(),
            Outcome::Ended(result) => result.error.as_ref().map_or("done", |it| &it.code),
        };
        assert!(found == code && self.text().contains(part), "{found}: {}", self.text());
        self
    }

    #[track_caller]
    pub(crate) fn lacks(&self, part: &str) -> &Self {
        assert!(!self.text().contains(part), "{}", self.text());
        self
    }

    pub(crate) fn text(&self) -> String {
        match &self.0 {
            Outcome::Waiting(waiting) => waiting.note.clone(),
            Outcome::Ended(result) => match &result.error {
                Some(problem) => format!("{problem:#}"),
                None => result.output["summary"].as_str().unwrap().to_owned(),
            },
        }
    }

    pub(crate) fn result(&self) -> &ToolResult {
        let Outcome::Ended(result) = &self.0 else { panic!("{}", self.text()) };
        result
    }

    /// One field of each step that the tool was told of.
    pub(crate) fn steps(&self, field: &str) -> Value {
        self.result().output["steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it[field].clone())
            .collect()
    }
}
