//! The baseline and the operator's rules together, and the decision that they give.

use avalanche_ai_types::{Digest, Period, Result, Verdict};

use crate::{
    Budget, History, Names, Quorum, Request, Target, baseline, file,
    rule::{Call, Outcome, Rule},
};

/// The rules in force. Operators' rules can only make the baseline stricter.
#[derive(Clone, Debug)]
pub struct Policy {
    pub(crate) rules: Vec<Rule>,
    pub(crate) approval_expiry: Period,
    pub(crate) digest: Digest,
}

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

impl Policy {
    /// How long a request for approval lasts where the file does not say.
    pub(crate) const DEFAULT_EXPIRY: Period = Period::from_days(1);

    /// The policy where there is no `policy.toml`. It equals that of an empty one.
    pub fn baseline() -> Self {
        Self {
            rules: Vec::new(),
            approval_expiry: Self::DEFAULT_EXPIRY,
            digest: file::digest("{}"),
        }
    }

    /// Reads `policy.toml` and checks each rule against its examples. Errors start with the line.
    ///
    /// Call [`Self::check_names`] before using the result.
    pub fn parse(toml: &str) -> Result<Self> {
        file::parse(toml)
    }

    /// Refuses a rule that names a tool, domain, actor, network or symbol that does not exist,
    /// since such a rule would silently never match.
    pub fn check_names(&self, names: &Names<'_>) -> Result<()> {
        self.rules.iter().try_for_each(|rule| {
            rule.mentions.iter().try_for_each(|it| names.check(it, &rule.when))
        })
    }

    /// Identifies what the file says. Comments, layout and line endings do not change it.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Every rule, the baseline's first.
    pub fn rules(&self) -> impl Iterator<Item = RuleSummary<'_>> {
        baseline::RULES.into_iter().chain(self.rules.iter().map(Rule::summary))
    }

    /// The ids of the operator's own rules.
    pub fn own_rules(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().map(|rule| rule.id.as_str())
    }

    /// How long a request for approval lasts.
    pub fn approval_expiry(&self) -> Period {
        self.approval_expiry
    }

    /// How far back the longest rolling cap looks. None if there is no such cap.
    pub fn lookback(&self) -> Option<Period> {
        self.rules.iter().filter_map(|rule| rule.when.cap.as_ref()?.per).max()
    }

    /// The strictest verdict of all rules that match. A rule that cannot be evaluated denies.
    pub fn evaluate(&self, request: &Request<'_>) -> Decision {
        let call = Call::of(request);
        let mut decision = baseline::evaluate(request, call.environment);
        for rule in &self.rules {
            match rule.when.test(&call, request.money) {
                Ok(Outcome::Miss) => {}
                Ok(Outcome::Match(excess)) => {
                    decision.add(rule.summary(), || excess.map(|excess| excess.explain()));
                    if decision.verdict == Verdict::RequireApproval
                        && let Some(quorum) = &rule.quorum
                        && !decision.approvers.contains(quorum)
                    {
                        decision.approvers.push(quorum.clone());
                    }
                }
                Err(cause) => {
                    let denial = RuleSummary { verdict: Verdict::Deny, ..rule.summary() };
                    decision.add(denial, || Some(format!("It cannot be evaluated: {cause}.")));
                }
            }
        }
        decision
    }

    /// What is left of each cap that applies on `network`.
    pub fn budgets(&self, network: Target<'_>, history: &History) -> Result<Vec<Budget>> {
        let call = Call::on(network);
        let rules = self.rules.iter().filter(|rule| rule.when.covers_network(&call));
        rules.flat_map(|rule| Budget::all_of(rule, &call, history)).collect()
    }
}
