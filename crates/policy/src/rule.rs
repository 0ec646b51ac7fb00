//! An operator's rule, and whether it matches a call.

use avalanche_ai_approval::Quorum;
use avalanche_ai_types::{Result, Verdict};

use crate::{
    cap::Excess,
    decision::RuleSummary,
    filter::Unevaluable,
    money::Money,
    names::Mention,
    when::{Call, When},
};

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub id: String,
    pub why: String,
    pub verdict: Verdict,
    pub when: When,
    pub quorum: Option<Quorum>,
    /// The outside names in `when` and in the examples.
    pub mentions: Vec<Mention>,
}

impl Rule {
    pub(crate) fn summary(&self) -> RuleSummary<'_> {
        RuleSummary { id: &self.id, verdict: self.verdict, why: &self.why }
    }
}

pub(crate) enum Outcome<'a> {
    Miss,
    /// With the cap that was passed, if the rule has one.
    Match(Option<Excess<'a>>),
}

impl When {
    pub(crate) fn test<'a>(
        &'a self,
        call: &Call<'_>,
        money: Option<&'a Money>,
    ) -> Result<Outcome<'a>, Unevaluable> {
        if !self.covers_caller(call) || !self.covers_network(call) {
            return Ok(Outcome::Miss);
        }
        if self.to.is_none()
            && self.contract.is_none()
            && self.asset.is_none()
            && self.cap.is_none()
        {
            return Ok(Outcome::Match(None));
        }
        let Some(money) = money else { return Ok(Outcome::Miss) };
        if !self.covers_contracts(&money.contracts) || !self.covers_assets(&money.outflows) {
            return Ok(Outcome::Miss);
        }
        if let Some(to) = &self.to {
            money.beneficiaries.iter().try_for_each(|it| to.check_name(it))?;
            if !money.beneficiaries.iter().any(|it| to.admits(it.address)) {
                return Ok(Outcome::Miss);
            }
        }
        let Some(cap) = &self.cap else { return Ok(Outcome::Match(None)) };
        let excess = cap.excess(self, call.chain_id, money)?;
        Ok(if excess.is_some() { Outcome::Match(excess) } else { Outcome::Miss })
    }
}
