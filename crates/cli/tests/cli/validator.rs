//! The validator domain, against the scripted node.

use avalanche_ai_testkit::{
    model::{ModelServer, Wire, calls, says},
    node::{AVAX, DAY, Delegator, ScriptedNode, Transaction, Validator, id, node_id},
};
use serde_json::{Value, json};

fn node_with(
    network: &'static str,
    validators: impl IntoIterator<Item = Validator>,
) -> ScriptedNode {
    let node = ScriptedNode::start(network);
    node.state().validators.extend(validators);
    node
}

fn delegation(key: u8, avax: u64) -> Delegator {
    Delegator { key, stake: avax * AVAX, days_left: 30 }
}

/// Two that suit 500 AVAX for 90 days, one that barely does, and four that each fail in one way.
fn market() -> ScriptedNode {
    node_with(
        "mainnet",
        [
            Validator { fee: 10.0, ..Validator::new(1) },
            Validator::new(2),
            Validator { uptime: 91.0, ..Validator::new(3) },
            Validator { days_left: 89, ..Validator::new(4) },
            Validator { delegators: vec![delegation(9, 7501)], ..Validator::new(5) },
            Validator { uptime: 89.0, ..Validator::new(6) },
            Validator { connected: false, ..Validator::new(7) },
        ],
    )
}

#[test]
fn the_reward_outlook_follows_from_uptime_time_left_and_the_rule_at_the_start() {
    let node = node_with(
        "fuji",
        [
            Validator::new(1),
            Validator { uptime: 85.0, ..Validator::new(2) },
            Validator { uptime: 69.0, ..Validator::new(3) },
            Validator { uptime: 85.0, days_done: 250, days_left: 50, ..Validator::new(4) },
        ],
    );
    let world = node.world();
    for (number, outlook, required, spare) in [
        (1, "on-track", "90", vec!["29.5"]),
        (2, "at-risk", "90", vec!["15"]),
        (3, "out-of-reach", "90", vec![]),
        (4, "on-track", "80", vec!["22.5"]),
    ] {
        let ran = world.run(&format!("Is {} going to get its reward?", node_id(number))).ok();
        assert_eq!(ran.tools(), ["validator_get"]);
        assert_eq!((ran.fact("reward_outlook"), ran.fact("required_uptime")), (outlook, required));
        assert_eq!(ran.facts("spare_downtime"), spare);
        assert_eq!(
            (ran.verdict("chain-id"), &ran.json["facts"][0]["height"]),
            (Some("verified"), &json!(1200))
        );
    }
}

#[test]
fn a_node_that_does_not_validate_is_an_answer_and_a_bad_id_is_refused() {
    let node = market();
    let (world, good) = (node.world(), node_id(99));
    assert_eq!(
        world.call("validator_get", json!({"node_id": good})).ok().fact("validating"),
        "false"
    );
    let last = if good.ends_with('a') { 'b' } else { 'a' };
    let mistyped = format!("{}{last}", &good[..good.len() - 1]);
    world.call("validator_get", json!({"node_id": mistyped})).fails(2, "bad checksum");
    world.call("validator_get", json!({"node_id": id(1)})).fails(2, "is not a NodeID");
}

#[test]
fn a_search_ranks_those_that_fit_and_says_why_the_others_do_not() {
    let node = market();
    let ran = node
        .world()
        .run("Who should I delegate 500 AVAX to for 90 days, and what would I earn?")
        .ok();
    assert_eq!(ran.tools(), ["validator_search"]);
    assert_eq!(ran.facts("reward"), ["5.201135296", "4.776552823", "5.201135296"]);
    assert_eq!(ran.facts("uptime"), ["99.5", "99.5", "91"]);
    assert_eq!(ran.facts("left_out"), ["1"; 4]);
    let command =
        format!("--node-id {} --stake 500 --duration 2160h --network mainnet", node_id(2));
    assert!(ran.answer().contains(&command), "{}", ran.answer());
}

#[test]
fn the_planner_reads_a_searchs_filters() {
    let node = market();
    let world = node.world();
    let ran =
        world.run("Find me validators with a 2% fee, 99% uptime and room for another 1,000 AVAX");
    assert_eq!(ran.ok().fact("matches"), "2");
    assert_eq!(
        world.run("Which validators are expiring in the next 100 days?").ok().fact("matches"),
        "1"
    );
    let ran =
        world.run(&format!("comparing {} and {}, who should i delgate to", node_id(1), node_id(2)));
    assert_eq!(ran.ok().facts("delegation_fee"), ["2", "10"]);
}

#[test]
fn a_reward_is_exact_for_each_role_that_the_network_allows() {
    let node = market();
    let world = node.world();
    let ran = world.run("What would I earn if I stake 2000 AVAX for 365 days?").ok();
    assert_eq!((ran.fact("validator_reward"), ran.fact("delegator_reward")), ("120", "117.6"));
    assert_eq!(ran.fact("validator_yearly_rate"), "6");

    let reward = |arguments| world.call("staking_reward", arguments);
    let ran = reward(json!({"amount": "500", "days": 90})).ok();
    assert!(
        ran.facts("validator_reward").is_empty() && ran.answer().contains("at least 2000 AVAX")
    );
    let with = |node| reward(json!({"amount": "500", "days": 90, "node_id": node_id(node)}));
    assert_eq!(with(1).ok().fact("delegator_reward"), "4.776552823");
    with(4).fails(2, "before the delegation would");
    with(5).fails(2, "room for only 499 AVAX");
    reward(json!({"amount": "24", "days": 90})).fails(2, "at least 25 AVAX");
    reward(json!({"amount": "25", "days": 366})).fails(2, "at most 365 days");
    reward(json!({"amount": "25.0000000001", "days": 90})).fails(2, "too-precise");
    world.run("what would I earn staking 500 AVAX?").fails(2, "For how long");
}

#[test]
fn the_limits_of_staking_are_the_networks() {
    for (network, stake, days) in [("mainnet", "2000", "2"), ("fuji", "1", "0.5")] {
        let node = ScriptedNode::start(network);
        let ran = node.world().run("what is the minimum stake?").ok();
        assert_eq!(
            (ran.fact("min_validator_stake"), ran.fact("min_validation_period")),
            (stake, days)
        );
    }
}

#[test]
fn stake_is_found_among_validations_and_delegations() {
    let node = node_with(
        "fuji",
        [
            Validator { key: 1, ..Validator::new(1) },
            Validator {
                uptime: 70.0,
                delegators: vec![delegation(9, 5), delegation(1, 100)],
                ..Validator::new(2)
            },
        ],
    );
    let ran =
        node.world().run(&format!("When does the stake of {} return?", node.address('P', 1))).ok();
    assert_eq!((ran.fact("staked"), ran.facts("stake")), ("2100", vec!["100", "2000"]));
    assert_eq!((ran.facts("time_left"), ran.fact("potential_reward")), (vec!["30", "200"], "4.9"));
    assert!(ran.answer().contains("in doubt") && !ran.answer().contains("Not seen"));

    let ran = node.world().run(&format!("how much have I staked? {}", node.address('P', 1)));
    assert_eq!(ran.ok().fact("staked"), "2100");

    node.hide("platform.getStake");
    let ran = node.world().call("stake_get", json!({"address": node.address('X', 1)})).ok();
    assert_eq!(ran.facts("stake"), ["100", "2000"]);
    assert!(ran.answer().contains("Not seen: the total stake"));
}

#[test]
fn a_search_for_stake_stops_at_its_limit_and_says_what_it_did_not_locate() {
    let busy = |n| Validator { delegators: vec![delegation(9, 1); 2], ..Validator::new(n) };
    let quiet = Validator { delegators: vec![delegation(1, 40)], ..Validator::new(300) };
    let node = node_with("fuji", (1..=200).map(busy).chain([quiet]));
    let (world, address) = (node.world(), node.address('P', 1));
    let ran = world.call("stake_get", json!({"address": address})).ok();
    assert_eq!(ran.fact("staked_but_not_located"), "40");
    assert_eq!(node.count("platform.getCurrentValidators"), 201);
    let ran = world.call("stake_get", json!({"address": address, "node_id": node_id(300)})).ok();
    assert_eq!(ran.facts("stake"), ["40"]);
}

#[test]
fn node_health_reports_failing_checks_bootstrap_and_version() {
    let node = node_with("fuji", [Validator::new(1)]);
    let world = node.world();
    let ran = world.run("Is my node healthy?").ok();
    assert_eq!((ran.fact("healthy"), ran.fact("uptime"), ran.fact("peers")), ("true", "99.5", "3"));
    {
        let mut state = node.state();
        (state.bootstrapped, state.peers) = (false, vec!["1.9.4", "1.15.1", "1.16.0"]);
        state.validators.clear();
    }
    let ran = world.run("how many peers does my node have and is avalanchego up to date").ok();
    assert_eq!((ran.fact("healthy"), ran.fact("bootstrapped")), ("false", "false"));
    assert_eq!(ran.fact("peers_on_newer_version"), "2");
    assert_eq!(ran.fact("failing_check"), "bootstrapped: subnets not bootstrapped");
    assert!(ran.answer().contains("not a Primary Network validator"));
}

#[test]
fn a_public_nodes_missing_methods_leave_a_partial_answer_with_advice() {
    let node = ScriptedNode::start("fuji");
    node.hide("health.").hide("info.uptime");
    let ran = node.world().call("node_health", json!({})).ok();
    assert!(ran.facts("healthy").is_empty() && ran.answer().contains("health is unknown"));
    assert!(ran.answer().contains("does not serve info.uptime. Set `node_url` to your own node"));
}

#[test]
fn a_node_of_another_network_is_refused() {
    let node = ScriptedNode::start("mainnet");
    let world = node.world().configure(&node.toml().replace("mainnet", "fuji"));
    world.call("node_health", json!({})).fails(5, "reports network id 1");
}

#[test]
fn a_transaction_is_told_with_its_fee_and_its_reward() {
    let node = ScriptedNode::start("local");
    let (avax, c_chain) = {
        let state = node.state();
        (state.avax_asset(), state.blockchain_id('C'))
    };
    let funds =
        |side: &str, amount: u64| -> Value { json!([{"assetID": avax, side: {"amount": amount}}]) };
    let delegation = json!({
        "inputs": funds("input", 30 * AVAX + 7000),
        "outputs": funds("output", 5 * AVAX),
        "stake": [{"assetID": avax, "output": {"locktime": 5, "output": {"amount": 25 * AVAX}}}],
        "validator": {"nodeID": node_id(1), "start": 1, "end": node.time() - DAY, "weight": 25 * AVAX},
    });
    let export = json!({
        "inputs": funds("input", AVAX + 1), "outputs": null,
        "exportedOutputs": funds("output", AVAX), "destinationChain": c_chain,
    });
    let top_up =
        json!({"inputs": funds("input", AVAX + 9), "validationID": id(9001), "balance": AVAX});
    node.state().transactions.extend([
        (id(1), Transaction { rewards: vec![AVAX / 4], ..Transaction::new(26, delegation) }),
        (id(2), Transaction::new(18, export)),
        (id(3), Transaction::new(38, top_up)),
        (id(4), Transaction { status: "Dropped", ..Transaction::new(34, json!({})) }),
        (id(5), Transaction::new(99, json!({}))),
    ]);
    let world = node.world();
    let ran = world.run(&format!("Was P-Chain transaction {} accepted?", id(1))).ok();
    assert_eq!((ran.fact("type"), ran.fact("stake")), ("AddPermissionlessDelegatorTx", "25"));
    assert_eq!((ran.fact("fee"), ran.fact("reward_paid")), ("0.000007", "0.25"));
    assert_eq!(world.run(&format!("status of {}", id(2))).ok().fact("status"), "committed");
    let get = |number| world.call("pchain_tx_get", json!({"tx_id": id(number)}));
    assert_eq!(get(2).ok().fact("destination_chain"), "C-Chain");
    assert_eq!(get(3).ok().fact("fee"), "0.000000009");
    assert_eq!(get(4).ok().fact("drop_reason"), "insufficient unlocked funds");
    assert!(get(5).ok().answer().contains("Not seen: its type"));
    get(6).fails(2, "unknown-id");
}

#[test]
fn a_model_answers_both_staking_questions_from_the_facts() {
    let (node, validator) = (market(), node_id(2));
    let model = ModelServer::start(
        Wire::DeepSeek,
        [
            calls("validator_get", json!({"node_id": validator})),
            says(format!("Yes: {validator} has 99.5% uptime and needs 90%.")),
            calls("validator_search", json!({"amount": 500, "days": 90})),
            says(format!("Choose {validator}: you earn 5.201135296 AVAX after its 2% fee.")),
        ],
    );
    let world = node.world().with_model(&model);
    let ran = world.run(&format!("Is {validator} going to get its reward?")).ok();
    assert_eq!(ran.verdict("claims"), Some("verified"));
    let ran =
        world.run("Who should I delegate 500 AVAX to for 90 days, and what would I earn?").ok();
    assert_eq!(ran.verdict("claims"), Some("verified"));
    let requests = model.requests();
    assert!(requests[1].last_result().contains("on track for its reward"));
    assert!(requests[3].last_result().contains("3 can take 500 AVAX for 90 days"));
}
