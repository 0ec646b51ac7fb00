//! When each validator of an L1 stops, and when too little of its weight is left active.

use avalanche_ai_chain::node::{SubnetValidator, ValidatorFee};
use avalanche_ai_types::{NanoAvax, Period, Timestamp};

/// Top-ups are rounded up to a thousandth of an AVAX, so that they stay right for a while.
const TOP_UP_STEP: u64 = 1_000_000;

/// One validator's future, if the fee holds and nobody tops it up.
pub(super) struct Runway {
    pub(super) validator: SubnetValidator,
    /// When its balance runs out, or its period from before the conversion ends.
    pub(super) stops: Timestamp,
}

impl Runway {
    pub(super) fn new(validator: SubnetValidator, fee: ValidatorFee) -> Self {
        let never = Timestamp::from_seconds(u64::MAX);
        let stops = match validator.balance {
            Some(NanoAvax(0)) => Timestamp::default(),
            Some(balance) => (balance.0.checked_div(fee.price.0))
                .map_or(never, |seconds| fee.timestamp.plus(Period::from_seconds(seconds))),
            None => validator.end.unwrap_or(never),
        };
        Self { validator, stops }
    }

    /// What it needs at `now` to last for `period`, if it pays fees and has less.
    pub(super) fn top_up(
        &self,
        fee: ValidatorFee,
        now: Timestamp,
        period: Period,
    ) -> Option<NanoAvax> {
        let cost = |period: Period| NanoAvax(fee.price.0.saturating_mul(period.seconds()));
        let left = self.validator.balance?.less(cost(now.since(fee.timestamp)));
        let needed = cost(period).less(left).0;
        (needed > 0).then(|| NanoAvax(needed.div_ceil(TOP_UP_STEP).saturating_mul(TOP_UP_STEP)))
    }
}

/// The active and the total weight from some instant on.
#[derive(Clone, Copy)]
pub(super) struct Weights {
    pub(super) from: Timestamp,
    pub(super) active: u128,
    pub(super) total: u128,
}

impl Weights {
    pub(super) fn is_below(self, percent: u8) -> bool {
        self.active == 0 || self.active * 100 < self.total * u128::from(percent)
    }
}

/// The weights at `now`, then after each change. `runways` is sorted by when they stop.
pub(super) fn timeline(runways: &[Runway], now: Timestamp) -> Vec<Weights> {
    let total = runways.iter().map(|it| u128::from(it.validator.weight)).sum();
    let (mut steps, mut step) = (Vec::new(), Weights { from: now, active: total, total });
    for Runway { validator, stops } in runways {
        if *stops > step.from {
            steps.push(step);
            step.from = *stops;
        }
        step.active -= u128::from(validator.weight);
        // One that runs dry stays in the total, and one whose period ends leaves it.
        if validator.balance.is_none() {
            step.total -= u128::from(validator.weight);
        }
    }
    steps.push(step);
    steps
}
