//! What the trials came to, as a table.

use std::{collections::BTreeMap, fmt::Write};

/// How often each trial had each outcome.
#[derive(Default)]
pub(super) struct Tally(BTreeMap<String, BTreeMap<String, usize>>);

impl Tally {
    pub(super) fn count(&mut self, trial: &str, outcome: &str) {
        for row in [trial, "~all"] {
            *self.0.entry(row.into()).or_default().entry(outcome.into()).or_default() += 1;
        }
    }

    pub(super) fn total(&self, outcome: &str) -> usize {
        self.0.get("~all").and_then(|all| all.get(outcome)).copied().unwrap_or_default()
    }

    pub(super) fn print(&self, title: &str) {
        let outcomes: Vec<_> = self.0["~all"].keys().collect();
        let mut table = format!("\n{title}, seed {}\n{:32}", super::seed(), "");
        outcomes.iter().for_each(|outcome| write!(table, " | {outcome}").unwrap());
        for (trial, counts) in &self.0 {
            write!(table, "\n{:32}", trial.trim_start_matches('~')).unwrap();
            for outcome in &outcomes {
                let count = counts.get(*outcome).unwrap_or(&0);
                write!(table, " | {count:>0$}", outcome.len()).unwrap();
            }
        }
        eprintln!("{table}");
    }
}
