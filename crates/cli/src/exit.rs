//! Exit codes.

use std::process::ExitCode;

use avalanche_ai_runtime::{Check, Problem, ProblemKind, Status, Task};

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Completed = 0,
    Failed = 1,
    BadInput = 2,
    Denied = 3,
    AwaitingApproval = 4,
    Unverified = 5,
    /// A check of `watch` is past its threshold.
    Alert = 6,
    /// A verdict that was asked for, or that a write needs, is `unverifiable`.
    Unproven = 7,
    Interrupted = 130,
}

impl From<&Problem> for Exit {
    fn from(problem: &Problem) -> Self {
        match problem.kind {
            ProblemKind::Failed => Self::Failed,
            ProblemKind::Input => Self::BadInput,
            ProblemKind::Denied => Self::Denied,
            ProblemKind::Unverified => Self::Unverified,
        }
    }
}

impl From<&Task> for Exit {
    fn from(task: &Task) -> Self {
        let refuted = task.verifications.iter().any(|it| it.verdict == Check::Failed);
        match task.status {
            Status::Completed if refuted => Self::Unverified,
            Status::Completed if task.is_unproven() => Self::Unproven,
            Status::Completed => Self::Completed,
            Status::AwaitingApproval => Self::AwaitingApproval,
            Status::Denied => Self::Denied,
            Status::Cancelled => Self::Interrupted,
            Status::Failed | Status::Running => {
                task.error.as_ref().map_or(Self::Failed, Self::from)
            }
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
