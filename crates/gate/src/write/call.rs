//! One write in the hands of this process.

use std::time::Duration;

use avalanche_ai_books::Books;
use avalanche_ai_evidence::{Output, record::Status};
use avalanche_ai_types::{ApprovalId, Result};
use serde_json::{Map, Value};

use crate::{catalog::Entry, context::Context, parsed::Parsed, scope::Scope};

/// Where a step leaves a write.
pub(super) enum Next {
    /// The call is over.
    End(Result<Output>),
    /// It cannot go on for now.
    Wait(Status, String),
    /// The request with this id has changed, so it is read again.
    Read(ApprovalId),
    /// What was approved no longer holds, for this reason.
    AskAgain(String),
}

/// A call of a tool that changes something, which policy has let through so far.
pub(crate) struct WriteCall<'a> {
    pub(super) context: Context,
    pub(super) entry: &'a Entry,
    /// The call's number in its task.
    pub(super) number: u32,
    pub(super) arguments: Map<String, Value>,
    /// How long to wait for transactions to be mined.
    pub(super) patience: Duration,
}

impl<'a> WriteCall<'a> {
    pub(crate) fn new(context: Context, entry: &'a Entry, number: u32, arguments: &Value) -> Self {
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        Self { patience: context.services.evm.mining_wait, context, entry, number, arguments }
    }

    /// The same, with one look at the chain in place of a wait for it.
    pub(crate) fn without_waiting(self) -> Self {
        Self { patience: Duration::ZERO, ..self }
    }

    pub(super) fn scope(&self) -> &Scope {
        &self.context.scope
    }

    pub(super) fn books(&self) -> &Books {
        &self.context.services.books
    }

    /// Parses the arguments anew, since each run of a tool uses them up.
    pub(super) fn parse(&self) -> Result<Parsed> {
        self.entry.parse(&self.arguments)
    }

    /// The sentence that ends a note of waiting.
    pub(super) fn resume_hint(&self) -> String {
        format!("To go on: avalanche-ai tasks resume {}", self.scope().journal.task())
    }
}
