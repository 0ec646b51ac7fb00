//! What policy makes of a request.

use avalanche_ai_approval::Quorum;
use avalanche_ai_types::Verdict;

/// A rule, as listings show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct RuleSummary<'a> {
    /// Its name in decisions.
    pub id: &'a str,
    /// What it says of a request that it matches.
    pub verdict: Verdict,
    /// Why it exists.
    pub why: &'a str,
}

/// What policy makes of a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    /// The strictest verdict of all matching rules.
    pub verdict: Verdict,
    /// The rules that gave that verdict, the baseline's first. Never empty.
    pub rules: Vec<String>,
    /// For each of `rules`, its reason in full sentences.
    pub reasons: Vec<String>,
    /// The quorums that rules ask for, all of which must be met. Where there is none, any one of
    /// the operator's approvers will do.
    pub approvers: Vec<Quorum>,
}

impl Decision {
    pub(crate) fn undecided() -> Self {
        Self { verdict: Verdict::Allow, rules: vec![], reasons: vec![], approvers: vec![] }
    }

    /// Takes in a matching rule. `detail` is worked out only if nothing stricter has matched.
    pub(crate) fn add(&mut self, rule: RuleSummary<'_>, detail: impl FnOnce() -> Option<String>) {
        if rule.verdict < self.verdict {
            return;
        }
        if rule.verdict > self.verdict {
            *self = Self { verdict: rule.verdict, ..Self::undecided() };
        }
        self.rules.push(rule.id.to_owned());
        self.reasons.push(match detail() {
            Some(detail) => format!("{}. {detail}", rule.why.trim_end_matches('.')),
            None => rule.why.to_owned(),
        });
    }
}
