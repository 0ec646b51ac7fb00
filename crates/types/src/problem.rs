//! The one error shape that reaches users, models and scripts.

use std::{borrow::Cow, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A result whose error is a [`Problem`].
pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Whose move it is next. The command line maps each kind to an exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    /// An endpoint, a model, a contract or the store failed.
    Failed,
    /// The caller's input or settings are wrong.
    Input,
    /// Policy or the gate refused.
    Denied,
    /// Evidence does not verify.
    Unverified,
}

/// What was wrong, and what to do next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Problem {
    /// The class of the problem.
    pub kind: ProblemKind,
    /// A stable kebab-case name that scripts can match on.
    pub code: Cow<'static, str>,
    /// What was wrong, with the values involved.
    pub message: String,
    /// The way out.
    pub hint: String,
}

impl Problem {
    /// Something outside the caller's input went wrong.
    pub fn failed(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ProblemKind::Failed, code, message.into(), hint.into())
    }

    /// The caller has to change the input or the settings.
    pub fn input(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ProblemKind::Input, code, message.into(), hint.into())
    }

    /// A control refused.
    pub fn denied(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ProblemKind::Denied, code, message.into(), hint.into())
    }

    /// Evidence does not check out.
    pub fn unverified(
        code: &'static str,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        Self::new(ProblemKind::Unverified, code, message.into(), hint.into())
    }

    /// A fault in this program, which no input should be able to cause.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::failed("internal", format!("internal error: {cause}"), "Please report this as a bug.")
    }

    /// Says where the problem is, as in `payments.csv, line 4: …`.
    #[must_use]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    fn new(kind: ProblemKind, code: &'static str, message: String, hint: String) -> Self {
        Self { kind, code: code.into(), message, hint }
    }
}

/// Prints the message. The alternate form, `{:#}`, adds the hint.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            write!(f, "{}. {}", self.message.trim_end_matches('.'), self.hint)
        } else {
            f.write_str(&self.message)
        }
    }
}

impl std::error::Error for Problem {}
