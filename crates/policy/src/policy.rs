//! The baseline and the operator's rules together.

use avalanche_ai_types::{Digest, Period, Result, Verdict};

use crate::{
    baseline,
    budget::Budget,
    decision::{Decision, RuleSummary},
    file,
    money::History,
    names::Names,
    request::{Request, Target},
    rule::{Outcome, Rule},
    when::Call,
};

/// The rules in force. Operators' rules can only make the baseline stricter.
#[derive(Clone, Debug)]
pub struct Policy {
    rules: Vec<Rule>,
    approval_expiry: Period,
    digest: Digest,
}

impl Policy {
    /// How long a request for approval lasts where the file does not say.
    const DEFAULT_EXPIRY: Period = Period::from_days(1);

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
        let file::Contents { rules, approval_expiry, digest } = file::parse(toml)?;
        Ok(Self { rules, approval_expiry: approval_expiry.unwrap_or(Self::DEFAULT_EXPIRY), digest })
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
