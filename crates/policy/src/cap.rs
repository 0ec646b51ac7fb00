//! Whether a call stays within a per-call or rolling cap.

use avalanche_ai_types::{Decimal, Period, Result, Timestamp, U256};

use crate::{
    filter::Unevaluable,
    limit::{Cap, Limit},
    money::{History, Money, Outflow},
    when::When,
};

/// One limit of one rule, on one chain.
#[derive(Clone, Copy)]
pub(crate) struct Meter<'a> {
    pub when: &'a When,
    pub limit: &'a Limit,
    pub per: Option<Period>,
    pub chain_id: Option<u64>,
    pub history: &'a History,
}

impl<'a> Meter<'a> {
    fn counted(self, outflows: &'a [Outflow]) -> impl Iterator<Item = &'a Outflow> {
        outflows.iter().filter(move |it| {
            self.limit.counts(it) && !it.amount.is_zero() && self.when.covers_outflow(it)
        })
    }

    /// The earlier outflows that still count, each with the time at which it no longer will.
    pub(crate) fn past(
        self,
    ) -> Result<impl Iterator<Item = (Timestamp, &'a Outflow)>, Unevaluable> {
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
    pub(crate) fn release(self, at_least: U256) -> Option<(Timestamp, U256)> {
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
pub(crate) fn total<'a>(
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
