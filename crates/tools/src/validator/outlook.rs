//! What a validator's uptime means for its reward, and for its next period.

use avalanche_ai_chain::node::{StakingRules, Validator};
use avalanche_ai_types::{Decimal, Period, Timestamp};

/// How much longer it can be offline and still end with `required` percent, if it can reach that.
pub(super) fn spare_downtime(
    validator: &Validator,
    uptime: Decimal,
    required: u64,
    now: Timestamp,
) -> Option<Period> {
    const WHOLE: u64 = 1_000_000;
    let uptime = uptime.truncate(4).to_units(4).map_or(WHOLE, |it| it.saturating_to());
    let since_start = |time: Timestamp| time.since(validator.start).seconds();
    let allowed = since_start(validator.end) * (100 - required) / 100;
    let used = since_start(now.min(validator.end)) * WHOLE.saturating_sub(uptime) / WHOLE;
    allowed.checked_sub(used).map(Period::from_seconds)
}

/// What follows a validator's period. The chain renews only one that earns its reward.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Renewal {
    /// It has a fixed term, or was told to stop.
    Ends,
    Renews,
    /// It asks for another period, and needs this uptime, which it can still reach.
    AtRisk(u64),
    /// It asks for another period, and can no longer reach this uptime.
    Removed(u64),
}

impl Renewal {
    pub(super) fn of(validator: &Validator, rules: &StakingRules) -> Self {
        if validator.next_period.is_none_or(|seconds| seconds == 0) {
            return Self::Ends;
        }
        let required = rules.required_uptime(validator.start);
        let short = validator.uptime.filter(|uptime| *uptime < required.into());
        match short.map(|uptime| spare_downtime(validator, uptime, required, Timestamp::now())) {
            None => Self::Renews,
            Some(Some(_)) => Self::AtRisk(required),
            Some(None) => Self::Removed(required),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Ends => "ends",
            Self::Renews => "renews",
            Self::AtRisk(_) => "at-risk",
            Self::Removed(_) => "removed",
        }
    }

    /// A sentence to follow one that gives the period's end, with a space before it.
    pub(super) fn in_words(self) -> String {
        match self {
            Self::Ends => String::new(),
            Self::Renews => " It is set to renew then.".to_owned(),
            Self::AtRisk(required) => format!(
                " The chain removes it then, with no next period, unless its uptime reaches \
                 {required}%."
            ),
            Self::Removed(required) => format!(
                " The chain removes it then, with no next period, because its uptime can no \
                 longer reach {required}%."
            ),
        }
    }
}
