//! What an operator can type, and what they read in reply. None of it is a type of the gate, so the
//! operator and the oracle cannot lean on the code that they check.

use std::{fmt, time::Duration};

use alloy_primitives::B256;
use avalanche_ai_types::{ApprovalId, TaskId};

use crate::chain::{Call, Payment};

/// How some payments are asked for.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Form {
    /// One payment, or a few in one call.
    Transfer,
    /// A file of payments. Its edition stands for the cells that change from month to month.
    File {
        name: String,
        edition: usize,
    },
    Export,
}

/// The arguments of a call that pays.
#[derive(Clone)]
pub(crate) struct Arguments {
    pub rows: Vec<Payment>,
    pub form: Form,
    pub key: Option<String>,
    pub again: bool,
    pub continues: Option<TaskId>,
}

/// What a task was started for.
#[derive(Clone)]
pub(crate) enum Purpose {
    Pay(Arguments),
    SpeedUp(B256),
    Cancel(B256),
}

/// What a command does with a task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Start,
    Resume,
    /// Approves the request, and resumes.
    Approve(ApprovalId),
    Cancel,
}

/// A standing approval for all payees but the last.
#[derive(Clone, Copy)]
pub(crate) struct Grant {
    pub id: ApprovalId,
    /// The most whole coins in all, and the most whole tokens.
    pub cap: u64,
    pub expires: Duration,
}

#[derive(Clone)]
pub(crate) enum Command {
    Task(TaskId, Purpose, Verb),
    /// Denies a request, or revokes it if it is approved.
    Withdraw(ApprovalId),
    Grant(Grant),
    Revoke(ApprovalId),
    Reconcile(TaskId, Vec<B256>),
    ListOutbox,
}

pub(crate) enum Reply {
    Task(Report),
    /// The request or the standing approval was withdrawn, granted or revoked.
    Accepted,
    Reconciled {
        /// Whether these hashes were found to pay the export.
        is_verified: bool,
        /// Whether the export is shown as settled afterwards.
        is_settled: bool,
        text: String,
    },
    Outbox(Vec<Listed>),
    /// The command failed, and says nothing of any payment.
    Error(String),
}

/// Where a task stands.
pub(crate) struct Report {
    pub status: Status,
    pub text: String,
    /// Its own transactions, or those of the task that it follows.
    pub transactions: Vec<Listed>,
    /// Whether an approval of its own was used.
    pub is_sender: bool,
}

#[derive(Clone)]
pub(crate) enum Status {
    Parked(Request),
    Running,
    Paid,
    Exported,
    /// With this error's code.
    Failed(String),
    /// It was cancelled, or the store has never heard of it.
    Gone,
}

/// An approval screen.
#[derive(Clone)]
pub(crate) struct Request {
    pub id: ApprovalId,
    pub calls: Vec<Call>,
    /// The code and the message of each.
    pub warnings: Vec<(String, String)>,
    pub is_approved: bool,
}

/// A transaction as the product lists it.
#[derive(Clone)]
pub(crate) struct Listed {
    pub hash: B256,
    /// As docs/writes.md names it.
    pub state: &'static str,
    pub replaced_by: Option<B256>,
}

impl Listed {
    pub(crate) fn is_in_flight(&self) -> bool {
        ["signed", "unknown", "pending"].contains(&self.state)
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.hash, self.state)
    }
}

pub(crate) fn list(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|it| it.to_string()).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Arguments { rows, form, key, again, continues } = match self {
            Self::Pay(arguments) => arguments,
            Self::SpeedUp(hash) => return write!(f, "speed up {hash}"),
            Self::Cancel(hash) => return write!(f, "cancel {hash}"),
        };
        match form {
            Form::Transfer => write!(f, "transfer")?,
            Form::File { name, edition } => write!(f, "pay {name} (edition {edition}):")?,
            Form::Export => write!(f, "export")?,
        }
        write!(f, " {}{}", list(rows), if *again { " again=true" } else { "" })?;
        key.iter().try_for_each(|key| write!(f, " idempotency_key={key}"))?;
        continues.iter().try_for_each(|task| write!(f, " continues={task}"))
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Task(task, purpose, Verb::Start) => write!(f, "start {task}: {purpose}"),
            Self::Task(task, _, Verb::Resume) => write!(f, "resume {task}"),
            Self::Task(task, _, Verb::Approve(id)) => write!(f, "approve {id} of {task}"),
            Self::Task(task, _, Verb::Cancel) => write!(f, "cancel {task}"),
            Self::Withdraw(id) => write!(f, "withdraw {id}"),
            Self::Grant(Grant { id, cap, .. }) => write!(f, "grant {id} with a cap of {cap}"),
            Self::Revoke(id) => write!(f, "revoke {id}"),
            Self::Reconcile(task, hashes) => write!(f, "reconcile {task} with {}", list(hashes)),
            Self::ListOutbox => write!(f, "list the outbox"),
        }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { status, text, transactions, .. } = match self {
            Self::Task(report) => report,
            Self::Accepted => return write!(f, "accepted"),
            Self::Outbox(transactions) => return write!(f, "[{}]", list(transactions)),
            Self::Reconciled { text, .. } | Self::Error(text) => return write!(f, "{text}"),
        };
        match status {
            Status::Parked(Request { id, calls, warnings, .. }) => {
                let payments = list(calls.iter().filter_map(Call::payment));
                write!(f, "parked on {id} ({payments}; {})", list(warnings.iter().map(|it| &it.0)))
            }
            Status::Running => write!(f, "running"),
            Status::Paid => write!(f, "paid"),
            Status::Exported => write!(f, "exported"),
            Status::Failed(code) => write!(f, "failed with {code}"),
            Status::Gone => write!(f, "gone"),
        }?;
        write!(f, " [{}] {text}", list(transactions))
    }
}
