//! What the gate is asked, and what it hands back.

use avalanche_ai_books::Journal;
use avalanche_ai_evidence::record::{ToolResult, Waiting};
use avalanche_ai_types::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A request to run a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// A JSON object.
    pub arguments: Value,
}

/// Where a call stands when the gate hands it back.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// It ran, failed or was refused.
    Ended(Box<ToolResult>),
    /// It is a write that waits for an approval, the signer or a block.
    Waiting(Waiting),
}

/// An outcome whose records are in the journal, and not durable yet.
#[must_use]
pub struct Unflushed {
    pub(crate) outcome: Outcome,
    pub(crate) journal: Journal,
}

impl Unflushed {
    /// The outcome, once its records are durable.
    pub async fn durable(self) -> Result<Outcome> {
        self.journal.flush().await?;
        Ok(self.outcome)
    }
}
