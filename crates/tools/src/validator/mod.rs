//! The Primary Network's validators, nodes and stake.

mod node_health;
mod outlook;
mod pchain_tx_get;
mod stake_get;
mod staking_reward;
mod validator_get;
mod validator_search;

use avalanche_ai_chain::node::StakingRules;
use avalanche_ai_gate::Group;
use avalanche_ai_types::{NanoAvax, Period, Problem, Result};

use crate::primary::span;

pub(crate) fn register(tools: &mut Group) {
    tools.read(validator_get::ValidatorGet);
    tools.read(validator_search::ValidatorSearch);
    tools.read(node_health::NodeHealth);
    tools.read(stake_get::StakeGet);
    tools.read(staking_reward::StakingReward);
    tools.read(pchain_tx_get::PchainTxGet);
}

/// Refuses a stake that the P-Chain would refuse. `least` is the minimum for `role`.
fn check_stake(role: &str, stake: (NanoAvax, Period), least: (NanoAvax, Period)) -> Result<()> {
    let message = if stake.0 < least.0 || stake.1 < least.1 {
        format!("a {role} stakes at least {} AVAX for at least {}", least.0, span(least.1))
    } else if stake.0 > StakingRules::MAX_WEIGHT || stake.1 > StakingRules::MAX_PERIOD {
        let (most, longest) = (StakingRules::MAX_WEIGHT, span(StakingRules::MAX_PERIOD));
        format!("a {role} stakes at most {most} AVAX for at most {longest}")
    } else {
        return Ok(());
    };
    Err(Problem::input("stake-out-of-range", message, "Change the amount or the days."))
}

/// The gap of an answer that rests on rules which the node does not tell.
fn assumed_rules(rules: &StakingRules) -> Option<String> {
    let gap = "this network's own staking periods, rates and uptime rule: avalanchego's defaults are assumed";
    (!rules.are_public()).then(|| gap.to_owned())
}
