//! The Primary Network's staking rules, and its reward in exact integers.

use avalanche_ai_types::{NanoAvax, Period, Timestamp, U256};
use futures::future::try_join;
use serde::Deserialize;
use serde_json::json;

use super::{Node, Result, Validator};
use crate::{ChainError, NodeMethod};

const MILLION: u64 = 1_000_000;
const AVAX: u64 = 1_000_000_000;
const HOUR: u64 = 3600;
const SUPPLY_CAP: u64 = 720 * MILLION * AVAX;
/// Consumption rates are in millionths a year.
const MAX_RATE: u64 = 120_000;
const MIN_RATE: u64 = 100_000;
const HELICON_MIN_RATE: u64 = 75_000;
const HELICON_RAMP: Period = Period::from_days(90);
/// Own and delegated stake together may be this many times the own stake.
const MAX_WEIGHT_FACTOR: u64 = 5;

/// What a network asks of stakers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StakingRules {
    /// The least that a validator stakes.
    pub min_validator_stake: NanoAvax,
    /// The least that a delegator stakes.
    pub min_delegator_stake: NanoAvax,
    network_id: u64,
    helicon: Option<Timestamp>,
}

impl StakingRules {
    /// The longest staking period, which is also the year of the reward formula.
    pub const MAX_PERIOD: Period = Period::from_days(365);
    /// The most stake on one validator, delegations included.
    pub const MAX_WEIGHT: NanoAvax = NanoAvax(3 * MILLION * AVAX);

    /// Whether they are a public network's. Others can set their own, and no API tells them, so
    /// avalanchego's defaults are assumed.
    pub fn are_public(&self) -> bool {
        matches!(self.network_id, 1 | 5)
    }

    /// The shortest delegation.
    pub fn min_delegation_period(&self) -> Period {
        Period::from_days(if self.network_id == 1 { 14 } else { 1 })
    }

    /// The shortest validation that begins at `start`.
    pub fn min_validation_period(&self, start: Timestamp) -> Period {
        match (self.since_helicon(start), self.network_id) {
            (None, _) => self.min_delegation_period(),
            (Some(_), 1) => Period::from_seconds(48 * HOUR),
            (Some(_), 5) => Period::from_seconds(12 * HOUR),
            (Some(_), _) => Period::from_seconds(HOUR),
        }
    }

    /// The uptime, in percent, that a validation which began at `start` needs for any reward.
    pub fn required_uptime(&self, start: Timestamp) -> u64 {
        if self.since_helicon(start).is_some() { 90 } else { 80 }
    }

    /// How much more can be delegated to `validator` now, if the node said how much has been.
    pub fn room(validator: &Validator) -> Option<NanoAvax> {
        let most = NanoAvax(validator.stake.0.saturating_mul(MAX_WEIGHT_FACTOR));
        Some(most.min(Self::MAX_WEIGHT).less(validator.stake).less(validator.delegator_weight?))
    }

    /// The reward for `stake` over `period` from `start`, with `supply` in existence.
    pub fn reward(
        &self,
        stake: NanoAvax,
        start: Timestamp,
        period: Period,
        supply: NanoAvax,
    ) -> NanoAvax {
        let ramped = self.since_helicon(start).unwrap_or_default().min(HELICON_RAMP).seconds();
        let min_rate = MIN_RATE - (MIN_RATE - HELICON_MIN_RATE) * ramped / HELICON_RAMP.seconds();
        let (year, period) = (Self::MAX_PERIOD.seconds(), period.min(Self::MAX_PERIOD).seconds());
        let rate = (MAX_RATE - min_rate) * period + min_rate * year;
        let unminted = SUPPLY_CAP.saturating_sub(supply.0);
        // The factors have at most 60, 42, 64 and 25 bits.
        let product: U256 = [unminted, rate, stake.0, period].map(U256::from).iter().product();
        let divisor: U256 = [year, MILLION, supply.0, year].map(U256::from).iter().product();
        let reward = product.checked_div(divisor).unwrap_or_default();
        NanoAvax(reward.saturating_to::<u64>().min(unminted))
    }

    fn since_helicon(&self, time: Timestamp) -> Option<Period> {
        self.helicon.filter(|helicon| time >= *helicon).map(|helicon| time.since(helicon))
    }
}

impl Node {
    /// The network's staking rules.
    pub async fn staking_rules(&self) -> Result<StakingRules> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Minimums {
            min_validator_stake: NanoAvax,
            min_delegator_stake: NanoAvax,
        }
        let minimums = self.call(NodeMethod::PlatformGetMinStake, json!({}));
        let (Minimums { min_validator_stake, min_delegator_stake }, helicon) =
            try_join(minimums, self.helicon()).await?;
        let network_id = self.network_id().await?;
        Ok(StakingRules { min_validator_stake, min_delegator_stake, network_id, helicon })
    }

    /// An upper bound on the AVAX in existence, which the reward formula takes as the supply.
    pub async fn supply(&self) -> Result<NanoAvax> {
        self.field(NodeMethod::PlatformGetCurrentSupply, json!({}), "supply").await.map(NanoAvax)
    }

    /// When Helicon activates. For an endpoint that does not say, the published times are used.
    async fn helicon(&self) -> Result<Option<Timestamp>> {
        #[derive(Deserialize)]
        struct Upgrades {
            #[serde(rename = "heliconTime")]
            helicon: Option<Timestamp>,
        }
        match self.call(NodeMethod::InfoUpgrades, json!({})).await {
            Ok(Upgrades { helicon }) => Ok(helicon),
            Err(missing @ ChainError::MissingMethod { .. }) => match self.network_id().await? {
                1 => Ok(Some(Timestamp::from_seconds(1_790_089_200))),
                5 => Ok(Some(Timestamp::from_seconds(1_785_250_800))),
                _ => Err(missing),
            },
            Err(error) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const HELICON_DAY: u64 = 1000;
    const RULES: fn() -> StakingRules = || StakingRules {
        min_validator_stake: NanoAvax(0),
        min_delegator_stake: NanoAvax(0),
        network_id: 1,
        helicon: Some(day(HELICON_DAY)),
    };

    fn day(number: u64) -> Timestamp {
        Timestamp::from_seconds(number * 24 * HOUR)
    }

    fn reward(start: u64, days: u64, stake: u64, supply_in_millions: u64) -> u64 {
        let supply = NanoAvax(supply_in_millions * MILLION * AVAX);
        RULES().reward(NanoAvax(stake), day(start), Period::from_days(days), supply).0
    }

    /// The values of `TestRewards` in avalanchego's vms/platformvm/reward/calculator_test.go.
    #[test]
    fn rewards_before_helicon_agree_with_avalanchego() {
        let million = MILLION * AVAX;
        assert_eq!(reward(0, 365, million, 360), 120_000 * AVAX);
        assert_eq!(reward(0, 365, million, 400), 96_000 * AVAX);
        assert_eq!(reward(0, 365, 2 * million, 400), 192_000 * AVAX);
        assert_eq!(reward(0, 365, million, 720), 0);
        assert_eq!(reward(0, 1, million, 360), 274_122_724_713);
        assert_eq!(reward(0, 1, AVAX / 200, 360), 1370);
        assert_eq!(reward(0, 1, million, 400), 219_298_179_771);
        assert_eq!(reward(0, 1, 2 * million, 400), 438_596_359_542);
    }

    /// Those of `TestPrimaryNetworkCalculatorHeliconRewards`, and a day past the ramp.
    #[test]
    fn the_helicon_ramp_agrees_with_avalanchego() {
        let after = |days| reward(HELICON_DAY + days, 1, MILLION * AVAX, 360);
        assert_eq!(
            [0, 30, 90, 91].map(after),
            [274_122_724_713, 251_355_136_048, 205_817_226_496, 205_817_226_496]
        );
    }

    #[test]
    fn helicon_changes_the_rules_by_the_start_of_the_validation() {
        let (before, after) = (day(HELICON_DAY - 1), day(HELICON_DAY));
        assert_eq!([before, after].map(|it| RULES().required_uptime(it)), [80, 90]);
        let shortest = [before, after].map(|it| RULES().min_validation_period(it));
        assert_eq!(shortest, [14, 2].map(Period::from_days));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(5),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_reward_mints_past_the_cap(stake: u64, start: u32, seconds: u64, supply in 0..=SUPPLY_CAP) {
            let (start, period) = (Timestamp::from_seconds(start.into()), Period::from_seconds(seconds));
            let reward = RULES().reward(NanoAvax(stake), start, period, NanoAvax(supply));
            prop_assert!(reward.0 + supply <= SUPPLY_CAP);
        }
    }
}
