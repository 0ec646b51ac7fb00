//! The request that an approver reads and signs.

use std::collections::BTreeSet;

use avalanche_ai_types::{
    Address, ApprovalId, Capability, Digest, Problem, Result, Risk, TaskId, Timestamp,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    address_names::AddressNames,
    approver::Quorum,
    evm::{BoundNetwork, EvmPayload, Mode},
};

/// One call that waits for approval.
///
/// All that the approver reads is rendered from it, and its fingerprint binds every field. It is
/// stored and signed in the shape that [`v1`](crate::v1) gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApprovalRequest {
    /// Makes this request differ from an otherwise equal one.
    pub id: ApprovalId,
    /// The task that waits.
    pub task: TaskId,
    /// When it was made.
    pub created: Timestamp,
    /// From this instant on, nothing is signed or run under it.
    pub expires: Timestamp,
    /// What the call needs of policy.
    pub permissions: BTreeSet<Capability>,
    /// The tool's risk.
    pub risk: Risk,
    /// Who asked.
    pub actor: String,
    /// Why, in the words of the objective or the operator, never the model's.
    pub reason: String,
    /// The job in a line, as the tool words it.
    pub title: String,
    /// The tool.
    pub tool: String,
    /// The domain on whose behalf it is called.
    pub domain: Option<String>,
    /// The tool's arguments, without floats.
    pub arguments: Value,
    /// The digest of the policy in force.
    pub policy: Digest,
    /// The quorums that policy asks for.
    pub quorums: Vec<Quorum>,
    /// What the call will do.
    pub payload: Payload,
    /// Lines from the tool that help to judge the call, such as how a file was read.
    pub notes: Vec<String>,
    /// Reasons to look twice.
    pub warnings: Vec<Warning>,
    /// The names that are shown beside its addresses.
    pub names: AddressNames,
}

/// What a request will do, with one variant for each rail.
///
/// Code that judges a request matches on this without a wildcard. A new variant then fails to
/// compile until policy, caps, the signer, the screen and the verifiers have each handled it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Payload {
    /// It writes a file or runs a program on this machine.
    Local(LocalPayload),
    /// It makes transactions on the C-Chain or another EVM chain.
    Evm(Box<EvmPayload>),
}

/// What a local call will do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalPayload {
    /// The diff that it will write, or the command that it will run.
    pub preview: String,
}

/// A reason to look twice before approving.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warning {
    /// A stable name, such as `look-alike`.
    pub code: String,
    /// What to look at, in a sentence.
    pub message: String,
}

impl Warning {
    /// A warning under the stable name `code`.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into() }
    }

    /// The warning that the same was done or asked for before.
    pub fn repeat(message: String) -> Self {
        Self::new("repeat", message)
    }
}

impl ApprovalRequest {
    /// Its transactions, if it is for an EVM chain.
    pub fn evm(&self) -> Option<&EvmPayload> {
        match &self.payload {
            Payload::Local(_) => None,
            Payload::Evm(payload) => Some(payload),
        }
    }

    /// The chain to which it is bound, unless it is local.
    pub fn network(&self) -> Option<&BoundNetwork> {
        match &self.payload {
            Payload::Local(_) => None,
            Payload::Evm(payload) => Some(&payload.network),
        }
    }

    /// How its transactions reach their chain, unless it is local.
    pub fn mode(&self) -> Option<Mode> {
        match &self.payload {
            Payload::Local(_) => None,
            Payload::Evm(payload) => Some(payload.mode),
        }
    }

    /// Whether its transactions are handed over for somebody else to sign.
    pub fn is_export(&self) -> bool {
        self.mode().is_some_and(|mode| !mode.sends())
    }

    /// Whether its approvers were told that some of its effects cannot be measured.
    pub fn is_inconclusive(&self) -> bool {
        match &self.payload {
            Payload::Local(_) => false,
            Payload::Evm(payload) => payload.inconclusive,
        }
    }

    /// The account whose signer must be running to carry it out.
    pub fn signing_account(&self) -> Option<Address> {
        match &self.payload {
            Payload::Local(_) => None,
            Payload::Evm(payload) => match payload.mode {
                Mode::Send => Some(payload.sender()),
                Mode::Export | Mode::Rehearse => None,
            },
        }
    }

    /// Fails once its time has run out.
    pub fn check_unexpired(&self, now: Timestamp) -> Result<()> {
        if now < self.expires {
            return Ok(());
        }
        let message = format!("{} expired at {:#}", self.id, self.expires);
        Err(Problem::denied("approval-expired", message, "Nothing was done under it. Ask again."))
    }
}
