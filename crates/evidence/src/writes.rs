//! The records of a write, from its request for approval to its transactions' fate.
//!
//! An approval's state is a projection of these records, so no document can say otherwise.

use avalanche_ai_approval::{Approval, ApprovalRequest, StandingApproval};
use avalanche_ai_types::{Address, ApprovalId, B256, Digest, Result, Timestamp, Wei};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Entry,
    record::{Check, Status},
};

/// A call asks for approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalRequested {
    /// The call's number in its task.
    pub call: u32,
    /// What the approver reads and signs.
    pub request: ApprovalRequest,
    /// The block on whose state it was simulated.
    pub block: Option<u64>,
    /// Whether a standing approval may not cover it, as after a change or for a repeat.
    pub by_hand: bool,
    /// What the gate and the tool need in order to go on in another process.
    pub memo: Value,
}

/// One approver agrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalGiven {
    /// The request.
    pub id: ApprovalId,
    /// The approver's name.
    pub approver: String,
    /// Who handed it in, such as `operator` or `http:alice`.
    #[serde(default)]
    pub actor: String,
    /// Their signature over its fingerprint. A rehearsal needs none.
    pub signature: Option<Approval>,
    /// Whether every quorum is now met.
    pub complete: bool,
}

/// An approval is consumed. What it allows starts only once this is durable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalUsed {
    /// The request.
    pub id: ApprovalId,
    /// The standing approval that covered it, if nobody approved it by hand.
    pub standing: Option<StandingGranted>,
}

/// A request ends unused, or a standing approval is revoked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalClosed {
    /// The request or the standing approval.
    pub id: ApprovalId,
    /// How it ended.
    pub state: ApprovalState,
    /// Why.
    pub reason: String,
}

/// A standing approval with the signatures that it has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StandingGranted {
    /// What was granted.
    pub standing: StandingApproval,
    /// The signatures over its fingerprint. A rehearsal needs none.
    pub signatures: Vec<Approval>,
}

/// Where a request for approval stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ApprovalState {
    /// It waits for approvers.
    Pending,
    /// It is approved and not used yet.
    Approved,
    /// Its call has been carried out or is under way.
    Used,
    /// An approver refused.
    Denied,
    /// The operator took it back.
    Revoked,
    /// Its time ran out.
    Expired,
    /// Something changed, and a new request took its place.
    Superseded,
    /// Its task ended, or its sandbox was reset.
    Void,
}

impl ApprovalState {
    /// The name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Used => "used",
            Self::Denied => "denied",
            Self::Revoked => "revoked",
            Self::Expired => "expired",
            Self::Superseded => "superseded",
            Self::Void => "void",
        }
    }

    /// Whether it can still be used.
    pub const fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Approved)
    }
}

/// Where the transactions of one call stand. A later record of the call replaces an earlier one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transactions {
    /// The call's number in its task.
    pub call: u32,
    /// In the order of their nonces.
    pub transactions: Vec<Transaction>,
}

/// A transaction that was signed, and may have been sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Transaction {
    /// Its hash.
    #[schemars(with = "String")]
    pub hash: B256,
    /// What is known of it.
    pub state: TransactionState,
    /// What it does.
    pub label: String,
    /// The network that it is for.
    pub network: String,
    /// The sender.
    #[schemars(with = "String")]
    pub from: Address,
    /// The sender's nonce.
    pub nonce: u64,
    /// Its block, once it is in one.
    pub block: Option<u64>,
    /// The gas that it was charged.
    pub gas_used: Option<u64>,
    /// The fee that it paid, in wei.
    #[schemars(with = "Option<String>")]
    pub fee_wei: Option<Wei>,
    /// The transaction that was mined with its nonce instead.
    #[schemars(with = "Option<String>")]
    pub replaced_by: Option<B256>,
    /// More on its state, such as why a node refuses it.
    pub detail: Option<String>,
}

impl Transaction {
    /// One that no node has seen yet.
    pub fn signed(hash: B256, label: String, network: String, from: Address, nonce: u64) -> Self {
        Self {
            hash,
            state: TransactionState::Signed,
            label,
            network,
            from,
            nonce,
            block: None,
            gas_used: None,
            fee_wei: None,
            replaced_by: None,
            detail: None,
        }
    }
}

/// What is known of a signed transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TransactionState {
    /// It is in the outbox, and no node is known to have taken it.
    Signed,
    /// It was sent, and no answer came.
    Unknown,
    /// A node has it, and it is not mined yet.
    Pending,
    /// It was mined and succeeded.
    Mined,
    /// It was mined and failed, so it changed nothing and paid its fee.
    Reverted,
    /// Another transaction of the outbox, a speed-up or a cancellation, was mined with its nonce.
    Replaced,
    /// Its nonce was used elsewhere, so it can never be mined.
    Dropped,
    /// Its nonce is used, and the node can no longer show by which transaction.
    Untraceable,
}

impl TransactionState {
    /// The name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Signed => "signed",
            Self::Unknown => "unknown",
            Self::Pending => "pending",
            Self::Mined => "mined",
            Self::Reverted => "reverted",
            Self::Replaced => "replaced",
            Self::Dropped => "dropped",
            Self::Untraceable => "untraceable",
        }
    }

    /// Whether it may still be mined.
    pub const fn is_in_flight(self) -> bool {
        matches!(self, Self::Signed | Self::Unknown | Self::Pending)
    }
}

/// How mined transactions compare with what was approved. The `tx-outcome` verifier sums these up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The request.
    pub id: ApprovalId,
    /// Its fingerprint.
    pub fingerprint: Digest,
    /// Whether they did what it said.
    pub verdict: Check,
    /// Why, in a sentence.
    pub detail: String,
}

/// A call cannot go on for now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    /// The call's number in its task.
    pub call: u32,
    /// `awaiting-approval`, or `running` while a transaction is in flight.
    pub status: Status,
    /// What it waits for, and what to do about it.
    pub note: String,
}

/// A request for approval, with all that its task's records say of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The request.
    pub asked: ApprovalRequested,
    /// Where it stands. Expiry is recorded only when somebody comes back to it.
    pub state: ApprovalState,
    /// Who has agreed.
    pub given: Vec<ApprovalGiven>,
    /// The standing approval under which it was used.
    pub standing: Option<StandingGranted>,
    /// Why it was closed.
    pub reason: Option<String>,
}

impl Case {
    /// A request that nobody has answered.
    pub fn new(asked: ApprovalRequested) -> Self {
        let state = ApprovalState::Pending;
        Self { asked, state, given: Vec::new(), standing: None, reason: None }
    }

    /// The requests among a task's records, in order.
    pub fn all<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Result<Vec<Self>> {
        fn open(cases: &mut [Case], id: ApprovalId) -> Option<&mut Case> {
            cases.iter_mut().find(|case| case.asked.request.id == id && case.state.is_open())
        }
        let mut cases = Vec::new();
        for entry in entries {
            if let Some(asked) = entry.body::<ApprovalRequested>()? {
                cases.push(Self::new(asked));
            } else if let Some(given) = entry.body::<ApprovalGiven>()?
                && let Some(case) = open(&mut cases, given.id)
            {
                if given.complete {
                    case.state = ApprovalState::Approved;
                }
                case.given.push(given);
            } else if let Some(used) = entry.body::<ApprovalUsed>()?
                && let Some(case) = open(&mut cases, used.id)
            {
                (case.state, case.standing) = (ApprovalState::Used, used.standing);
            } else if let Some(closed) = entry.body::<ApprovalClosed>()?
                && let Some(case) = open(&mut cases, closed.id)
            {
                (case.state, case.reason) = (closed.state, Some(closed.reason));
            }
        }
        Ok(cases)
    }

    /// Where it stands at a time, with an expiry that is not recorded yet.
    pub fn state_at(&self, now: Timestamp) -> ApprovalState {
        let has_expired = self.state.is_open() && now >= self.asked.request.expires;
        if has_expired { ApprovalState::Expired } else { self.state }
    }

    /// The signatures that were given, unchecked.
    pub fn signatures(&self) -> Vec<Approval> {
        self.given.iter().filter_map(|given| given.signature.clone()).collect()
    }
}
