//! What the rail keeps with a request, so that any process can carry it out.

use avalanche_ai_evidence::record::ApprovalRequested;
use avalanche_ai_types::{B256, Digest, Problem, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{deployments::Deployment, runs::run::Instalment};

/// The `memo` of an `approval-requested` record. A stored format, which approvers do not sign.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Memo {
    /// The memo of the tool's proposal.
    pub(crate) tool: Value,
    /// None for an export, and for a replacement, which belongs to its original's run.
    #[serde(default)]
    pub(crate) run: Option<Instalment>,
    pub(crate) idempotency: Option<Idempotency>,
    pub(crate) replaces: Option<B256>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) deploys: Option<Deployment>,
}

impl Memo {
    pub(crate) fn of(asked: &ApprovalRequested) -> Result<Self> {
        Self::deserialize(&asked.memo).map_err(Problem::internal)
    }

    pub(crate) fn pays_file(&self) -> bool {
        self.run.as_ref().is_some_and(Instalment::pays_file)
    }

    pub(crate) fn is_continuation(&self) -> bool {
        self.run.as_ref().is_some_and(Instalment::is_continuation)
    }
}

/// An idempotency key as one call uses it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Idempotency {
    pub(crate) text: String,
    pub(crate) key: String,
    /// What the call asks for, so that the key cannot be reused for something else.
    pub(crate) asks: Digest,
    /// The digest of its file of payments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<Digest>,
}
