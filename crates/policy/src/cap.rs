//! Per-call and rolling spending caps.

use avalanche_ai_types::{AssetId, Decimal, Period, Problem, Result, Timestamp, U256, Verdict};
use serde::Serialize;

use crate::{
    History, Money, Outflow, OutflowKind,
    rule::{AssetName, Call, Rule, Unevaluable, When},
};

/// `above`, and `per` if the cap is a rolling one.
#[derive(Clone, Debug)]
pub(crate) struct Cap {
    pub limits: Vec<Limit>,
    pub per: Option<Period>,
}

/// An amount of one asset, such as `5 AVAX`.
#[derive(Clone, Debug)]
pub(crate) struct Limit {
    pub asset: AssetName,
    pub amount: Decimal,
    /// `amount` without its decimal point, so that scaling it is one multiplication.
    digits: U256,
}

impl Limit {
    pub(crate) fn new(amount: Decimal, asset: AssetName) -> Result<Self> {
        Ok(Self { asset, amount, digits: amount.to_units(amount.places())? })
    }

    /// A limit on the coin also counts its wrapped form. It leaves out wrapping and unwrapping,
    /// since the same funds count when they are paid.
    fn counts(&self, Outflow { kind, asset, .. }: &Outflow) -> bool {
        match kind {
            OutflowKind::Conversion => asset.id != AssetId::Native && self.asset.is(asset),
            _ => self.asset.is(asset) || self.asset.is_wrapped_as(asset),
        }
    }

    fn units(&self, decimals: u8) -> Result<U256, Unevaluable> {
        let Self { amount, asset, digits } = self;
        decimals
            .checked_sub(amount.places())
            .and_then(|shift| 10_u128.checked_pow(shift.into()))
            .and_then(|factor| digits.checked_mul(U256::from(factor)))
            .ok_or_else(|| format!("{amount} {asset} does not fit an asset of {decimals} decimals"))
    }
}

/// One limit of one rule, on one chain.
#[derive(Clone, Copy)]
struct Meter<'a> {
    when: &'a When,
    limit: &'a Limit,
    per: Option<Period>,
    chain_id: Option<u64>,
    history: &'a History,
}

impl<'a> Meter<'a> {
    fn counted(self, outflows: &'a [Outflow]) -> impl Iterator<Item = &'a Outflow> {
        outflows.iter().filter(move |it| {
            self.limit.counts(it) && !it.amount.is_zero() && self.when.covers_outflow(it)
        })
    }

    /// The earlier outflows that still count, each with the time at which it no longer will.
    fn past(self) -> Result<impl Iterator<Item = (Timestamp, &'a Outflow)>, Unevaluable> {
        let History { now, since, spent } = self.history;
        let (per, spent) = match self.per {
            None => (Period::default(), [].as_slice()),
            Some(per) if *since <= now.minus(per) => (per, spent.as_slice()),
            Some(per) => return Err(format!("the spending of the last {per} is not known")),
        };
        let start = now.minus(per);
        let live = spent.iter().filter(move |it| {
            Some(it.chain_id) == self.chain_id
                && (it.pending || it.time > start)
                && self.when.covers_spent(it)
        });
        Ok(live.flat_map(move |it| {
            let until = if it.pending { *now } else { it.time }.plus(per);
            self.counted(&it.outflows).map(move |outflow| (until, outflow))
        }))
    }

    /// The first time by which `at_least` will have stopped counting, and how much will have.
    fn release(self, at_least: U256) -> Option<(Timestamp, U256)> {
        let mut past: Vec<_> = self.past().ok()?.map(|(until, it)| (until, it.amount)).collect();
        past.sort_unstable();
        let mut freed = U256::ZERO;
        past.chunk_by(|a, b| a.0 == b.0).find_map(|group| {
            freed = group.iter().fold(freed, |sum, (_, amount)| sum.saturating_add(*amount));
            group.first().filter(|_| freed >= at_least).map(|(until, _)| (*until, freed))
        })
    }
}

/// The sum stops at the largest number, which is above every limit that is worth writing.
fn total<'a>(
    mut outflows: impl Iterator<Item = &'a Outflow>,
    decimals: u8,
) -> Result<U256, Unevaluable> {
    outflows.try_fold(U256::ZERO, |sum, Outflow { asset, amount, .. }| {
        if asset.decimals == decimals {
            Ok(sum.saturating_add(*amount))
        } else {
            Err(format!("{} has had both {decimals} and {} decimals", asset.id, asset.decimals))
        }
    })
}

impl Cap {
    /// The first limit that the call would pass.
    pub(crate) fn excess<'a>(
        &'a self,
        when: &'a When,
        chain_id: Option<u64>,
        money: &'a Money,
    ) -> Result<Option<Excess<'a>>, Unevaluable> {
        if self.per.is_some() && chain_id.is_none() {
            return Err("the call names no chain".to_owned());
        }
        for limit in &self.limits {
            let meter = Meter { when, limit, per: self.per, chain_id, history: &money.history };
            let mut outflows = meter.counted(&money.outflows).peekable();
            let Some(decimals) = outflows.peek().map(|it| it.asset.decimals) else { continue };
            let wanted = total(outflows, decimals)?;
            let spent = total(meter.past()?.map(|(_, outflow)| outflow), decimals)?;
            let most = limit.units(decimals)?;
            if wanted > most.saturating_sub(spent) {
                return Ok(Some(Excess { meter, decimals, wanted, spent, most }));
            }
        }
        Ok(None)
    }
}

/// A call that wants more than is left, in base units.
pub(crate) struct Excess<'a> {
    meter: Meter<'a>,
    decimals: u8,
    wanted: U256,
    spent: U256,
    most: U256,
}

impl Excess<'_> {
    /// How much is left, and when there will be enough.
    pub(crate) fn explain(&self) -> String {
        let Self { meter, decimals, wanted, spent, most } = *self;
        let show =
            |units| format!("{} {}", Decimal::from_units(units, decimals), meter.limit.asset);
        let fee = if meter.when.to.is_none() { ", counting allowances and fees," } else { "" };
        let asked = format!("{}{fee} is more than", show(wanted));
        let Some(per) = meter.per else {
            return format!("{asked} the {} allowed in one call.", show(most));
        };
        let left = show(most.saturating_sub(spent));
        let state = format!("{asked} the {left} left of {} per {per}.", show(most));
        let missing = most.checked_sub(wanted).map(|room| spent.saturating_sub(room));
        match missing.and_then(|missing| meter.release(missing)) {
            Some((at, freed)) => {
                let then = show(most.saturating_sub(spent.saturating_sub(freed)));
                format!("{state} Send less, or wait until {at:#}, when {then} will be left.")
            }
            None => format!("{state} Send less: waiting will not free enough."),
        }
    }
}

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
