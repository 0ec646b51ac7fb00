//! What a check found, each with its place and its fix.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

/// The most findings of one severity that are kept. The rest are only counted.
const MAX_FINDINGS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Severity {
    /// The P-Chain refuses the chain, or the chain does not start.
    Error,
    /// It starts, and nobody can use it or mend it without a network upgrade.
    Lockout,
    /// It starts, and probably not as meant.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Lockout => "lockout",
            Self::Warning => "warning",
        })
    }
}

#[derive(Debug, Serialize)]
pub(super) struct Finding {
    pub(super) severity: Severity,
    pub(super) path: String,
    pub(super) problem: String,
    pub(super) fix: String,
}

#[derive(Debug, Default)]
pub(super) struct Findings {
    kept: Vec<Finding>,
    /// How many there are of each severity, kept or not.
    counts: BTreeMap<Severity, usize>,
}

impl Findings {
    pub(super) fn add(
        &mut self,
        severity: Severity,
        path: &str,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) {
        *self.counts.entry(severity).or_default() += 1;
        if self.count(severity) <= MAX_FINDINGS {
            self.kept.push(Finding {
                severity,
                path: path.to_owned(),
                problem: problem.into(),
                fix: fix.into(),
            });
        }
    }

    pub(super) fn error(&mut self, path: &str, problem: impl Into<String>, fix: impl Into<String>) {
        self.add(Severity::Error, path, problem, fix);
    }

    pub(super) fn warn(&mut self, path: &str, problem: impl Into<String>, fix: impl Into<String>) {
        self.add(Severity::Warning, path, problem, fix);
    }

    pub(super) fn count(&self, severity: Severity) -> usize {
        self.counts.get(&severity).copied().unwrap_or_default()
    }

    /// The kept findings, the worst first, and how many more there were.
    pub(super) fn sorted(mut self) -> (Vec<Finding>, usize) {
        self.kept.sort_by_key(|it| it.severity);
        let more = self.counts.values().sum::<usize>() - self.kept.len();
        (self.kept, more)
    }
}
