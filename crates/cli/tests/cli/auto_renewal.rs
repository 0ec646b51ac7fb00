//! Auto-renewed stake (ACP-236) and forfeited rewards, against the scripted node.

use avalanche_ai_testkit::{
    Ran,
    node::{AVAX, DAY, Delegator, ScriptedNode, Transaction, Validator, id, node_id},
};
use serde_json::json;

/// Key 1's validator, with 2,000 AVAX of its own and 150 of restaked rewards.
fn renewing(number: u32) -> Validator {
    Validator {
        key: 1,
        next_period: Some(30 * DAY),
        restaked: 150 * AVAX,
        ..Validator::new(number)
    }
}

/// A stranger's validator, to which key 1 has delegated 100 AVAX.
fn delegated_to(number: u32) -> Validator {
    let delegators = vec![Delegator { key: 1, stake: 100 * AVAX, days_left: 30 }];
    Validator { delegators, ..Validator::new(number) }
}

fn node_with(validators: impl IntoIterator<Item = Validator>) -> ScriptedNode {
    let node = ScriptedNode::start("fuji");
    node.state().validators.extend(validators);
    node
}

fn of_key(node: &ScriptedNode, tool: &str, key: u8) -> Ran {
    node.world().call(tool, json!({"address": node.address('P', key)})).ok()
}

fn transaction(node: &ScriptedNode, id: &str) -> Ran {
    node.world().call("pchain_tx_get", json!({"tx_id": id})).ok()
}

#[test]
fn restaked_rewards_count_for_the_address_that_they_will_be_paid_to() {
    let node = node_with([renewing(1), Validator { staker: Some(2), ..renewing(2) }]);
    let ran = of_key(&node, "portfolio", 1);
    assert_eq!(
        ["total", "staked", "restaked_rewards"].map(|it| ran.fact(it)),
        ["2300", "2300", "300"]
    );
    assert_eq!(of_key(&node, "portfolio", 2).fact("total"), "2000");

    node.state().validators[1].fee_key = Some(3);
    let ran = of_key(&node, "portfolio", 1);
    assert_eq!(ran.fact("total"), "2150");
    assert!(ran.answer().contains("Not seen: your part of the 150 AVAX"), "{}", ran.answer());

    node.hide("platform.getTx");
    let ran = of_key(&node, "portfolio", 1);
    assert!(ran.answer().contains("Not seen: the rewards that NodeID-"), "{}", ran.answer());
}

#[test]
fn restaked_rewards_are_nobody_elses_stake_and_hide_no_delegation() {
    let node = node_with([renewing(1), delegated_to(2)]);
    let ran = of_key(&node, "stake_get", 1);
    assert_eq!((ran.fact("staked"), ran.facts("stake")), ("2250", vec!["100", "2150"]));
    assert_eq!(ran.fact("restaked_rewards"), "150");
    assert!(!ran.answer().contains("another address") && !ran.answer().contains("Not seen"));

    node.hide("platform.getTx");
    assert_eq!(of_key(&node, "stake_get", 1).facts("stake"), ["100", "2150"]);
}

#[test]
fn a_stake_that_another_address_made_hides_no_delegation() {
    let node =
        node_with([Validator { key: 1, staker: Some(2), ..Validator::new(1) }, delegated_to(2)]);
    let ran = of_key(&node, "stake_get", 1);
    assert_eq!((ran.fact("staked"), ran.facts("stake")), ("100", vec!["100", "2000"]));
    assert_eq!(ran.facts("staked_by_others"), ["2000"]);
}

#[test]
fn only_a_validator_with_enough_uptime_is_set_to_renew() {
    for (validator, renewal, words) in [
        (renewing(1), "renews", "set to renew"),
        (Validator { uptime: 85.0, ..renewing(1) }, "at-risk", "unless its uptime reaches 90%"),
        (Validator { uptime: 60.0, ..renewing(1) }, "removed", "can no longer reach 90%"),
        (Validator { next_period: Some(0), ..renewing(1) }, "ends", ""),
    ] {
        let (node, renews) = (node_with([validator]), renewal == "renews");
        let world = node.world();
        let ran = world.call("validator_get", json!({"node_id": node_id(1)})).ok();
        assert_eq!((ran.fact("renewal"), ran.fact("renews")), (renewal, &*renews.to_string()));
        let ending = world.call("validator_search", json!({"ending_within_days": 365})).ok();
        for ran in [ran, ending, transaction(&node, &id(1))] {
            assert!(ran.answer().contains(words), "{}", ran.answer());
            assert_eq!(ran.answer().contains("set to renew"), renews);
        }
        assert_eq!(of_key(&node, "stake_get", 1).answer().contains("is staked again"), renews);
    }
}

#[test]
fn each_auto_renewal_transaction_says_what_it_did() {
    let node = node_with([renewing(1)]);
    let ran = transaction(&node, &id(1));
    let names = ["stake", "period", "restaked_share", "current_stake", "restaked_rewards"];
    assert_eq!(names.map(|it| ran.fact(it)), ["2000", "300", "30", "2150", "150"]);
    assert_eq!(
        (ran.fact("node_id"), ran.fact("authority")),
        (&*node_id(1), &*node.address('P', 1))
    );
    assert!(ran.facts("reward").is_empty());

    let start = node.time() - 100 * DAY;
    let renewal = node.state().settle(&id(1), Some(start), true, &[70 * AVAX, 7 * AVAX]);
    assert_eq!(transaction(&node, &id(1)).fact("reward_tx"), renewal);
    for id in [id(1), renewal] {
        let ran = transaction(&node, &id);
        let names = ["reward", "reward_paid", "delegation_fees_paid", "node_id"];
        assert_eq!(names.map(|it| ran.fact(it)), ["earned", "70", "7", &node_id(1)]);
    }

    let stop = json!({"txID": id(1), "auth": {"signatureIndices": [0]}, "autoCompoundRewardShares": 0, "period": 0});
    node.state().transactions.insert(id(2), Transaction::new(41, stop));
    let ran = transaction(&node, &id(2));
    assert_eq!(
        ["period", "restaked_share", "node_id"].map(|it| ran.fact(it)),
        ["0", "0", &node_id(1)]
    );
    assert!(ran.answer().contains("The validator stops when its period ends"));

    let removal = {
        let mut state = node.state();
        let (added, now) = (state.find_transaction(&id(1)).unwrap(), state.time);
        state.transactions.insert(id(1), added);
        state.validators.clear();
        state.settle(&id(1), Some(now), false, &[140 * AVAX, 12 * AVAX])
    };
    let ran = transaction(&node, &removal);
    assert_eq!(
        ["reward", "reward_paid", "paid_out"].map(|it| ran.fact(it)),
        ["forfeited", "0", "152"]
    );
    assert_eq!(transaction(&node, &id(1)).fact("validating"), "false");
}

#[test]
fn fees_that_are_paid_without_the_reward_are_not_called_a_reward() {
    let node = node_with([Validator { days_left: 0, ..Validator::new(1) }]);
    {
        let mut state = node.state();
        let added = state.find_transaction(&id(1)).unwrap();
        state.transactions.insert(id(1), Transaction { rewards: vec![3 * AVAX], ..added });
    }
    let undecided = transaction(&node, &id(1));
    assert!(undecided.facts("reward_paid").is_empty() && undecided.fact("paid_out") == "3");

    for (granted, paid, told) in [
        (false, vec![3 * AVAX], ["forfeited", "0", "3"]),
        (true, vec![100 * AVAX, 3 * AVAX], ["earned", "100", "3"]),
    ] {
        let ending = node.state().settle(&id(1), None, granted, &paid);
        for id in [id(1), ending] {
            let ran = transaction(&node, &id);
            assert_eq!(
                ["reward", "reward_paid", "delegation_fees_paid"].map(|it| ran.fact(it)),
                told
            );
        }
    }
}
