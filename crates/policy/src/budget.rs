//! What is left of a cap.

use avalanche_ai_types::{Decimal, Period, Problem, Result, Timestamp, U256, Verdict};
use serde::Serialize;

use crate::{
    cap::{Meter, total},
    filter::Unevaluable,
    limit::Limit,
    money::History,
    rule::Rule,
    when::Call,
};

/// What is left of one cap on one asset. Amounts are in whole units.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Budget {
    /// The rule's id.
    pub rule: String,
    /// What happens to a call that wants more than is left.
    pub verdict: Verdict,
    /// The asset's symbol or address, as the rule has it.
    pub asset: String,
    /// The cap.
    pub limit: Decimal,
    /// The rolling window. None for a cap on each call.
    pub per: Option<Period>,
    /// What counts against it now.
    pub spent: Decimal,
    /// What one more call may spend.
    pub left: Decimal,
    /// When more will next be left.
    pub next: Option<Release>,
}

/// The moment at which earlier spending stops counting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Release {
    /// When.
    pub at: Timestamp,
    /// What will then be left.
    pub left: Decimal,
}

impl Budget {
    pub(crate) fn all_of<'a>(
        rule: &'a Rule,
        call: &Call<'_>,
        history: &'a History,
    ) -> impl Iterator<Item = Result<Self>> + use<'a> {
        let (when, chain_id) = (&rule.when, call.chain_id);
        let limits = when.cap.iter().flat_map(|cap| cap.limits.iter().map(|it| (it, cap.per)));
        limits.map(move |(limit, per)| {
            Self::read(rule, Meter { when, limit, per, chain_id, history }).map_err(|cause| {
                let message = format!("rule `{}` cannot be evaluated: {cause}", rule.id);
                Problem::failed("unevaluable-rule", message, "Correct the rule in policy.toml.")
            })
        })
    }

    fn read(rule: &Rule, meter: Meter<'_>) -> Result<Self, Unevaluable> {
        let Limit { asset, amount, .. } = meter.limit;
        let mut past = meter.past()?.map(|(_, outflow)| outflow).peekable();
        let decimals = past.peek().map_or(amount.places(), |it| it.asset.decimals);
        let (spent, most) = (total(past, decimals)?, meter.limit.units(decimals)?);
        let left = |spent| Decimal::from_units(most.saturating_sub(spent), decimals);
        let overdrawn = spent.saturating_sub(most);
        let next = meter.release(overdrawn.saturating_add(U256::ONE));
        Ok(Self {
            rule: rule.id.clone(),
            verdict: rule.verdict,
            asset: asset.to_string(),
            limit: *amount,
            per: meter.per,
            spent: Decimal::from_units(spent, decimals),
            left: left(spent),
            next: next.map(|(at, freed)| Release { at, left: left(spent.saturating_sub(freed)) }),
        })
    }
}
