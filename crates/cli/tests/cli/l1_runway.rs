//! An L1's runway and description, against the scripted node.

use avalanche_ai_testkit::{
    Anvil, Proxy, Ran,
    model::{ModelServer, Wire, calls, says},
    node::{AVAX, DAY, L1Validator, ScriptedNode, id, node_id},
};
use avalanche_ai_types::Timestamp;
use serde_json::json;

/// Three days of fees at 512 nAVAX a second.
const THREE_DAYS: u64 = 132_710_400;

fn l1(validators: &[(u64, u64)]) -> (ScriptedNode, String, String) {
    let node = ScriptedNode::start("fuji");
    let (subnet, chain) = node.state().add_l1(validators);
    (node, subnet, chain)
}

fn runway(node: &ScriptedNode, subnet: &str) -> Ran {
    node.world().call("l1_validators", json!({"subnet_id": subnet})).ok()
}

fn losses(ran: &Ran) -> [&str; 3] {
    ["health_lost_in", "consensus_lost_in", "warp_lost_in"].map(|name| ran.fact(name))
}

fn question(subnet: &str) -> String {
    format!("When do the validators of subnet {subnet} run out of AVAX, and when does the L1 stop?")
}

#[test]
fn balances_are_never_pooled_and_the_fee_is_the_chains() {
    let (node, subnet, _) = l1(&[(40, THREE_DAYS), (30, 2 * AVAX), (30, 2 * AVAX)]);
    let ran = node.world().run(&question(&subnet)).ok();
    assert_eq!(
        (ran.tools(), ran.facts("runway")),
        (vec!["l1_validators"], vec!["3", "45.2", "45.2"])
    );
    assert_eq!((losses(&ran), ran.fact("active_weight_then")), (["3"; 3], "60"));
    assert_eq!(
        ran.fact("warp_lost_at"),
        format!("{:#}", Timestamp::from_seconds(node.time() + 3 * DAY))
    );
    assert_eq!(ran.facts("top_up"), ["1.195"]);
    let command = format!("--validation-id {} --balance 1.195 --network fuji", id(9001));
    assert!(
        ran.answer().contains(&command) && ran.answer().contains("may not restart a halted chain")
    );

    node.state().validator_fee = 1024;
    assert_eq!(runway(&node, &subnet).facts("runway"), ["1.5", "22.6", "22.6"]);
}

#[test]
fn an_inactive_validator_stays_in_the_total_weight() {
    let (node, subnet, _) = l1(&[(40, 0), (30, 2 * AVAX), (30, 2 * AVAX)]);
    let ran = runway(&node, &subnet);
    assert_eq!((ran.fact("active_weight"), ran.fact("inactive_validators")), ("60", "1"));
    assert_eq!((losses(&ran), ran.facts("top_up")), (["0"; 3], vec!["1.328"]));
    assert!(ran.answer().contains("Only 60% of the weight is active NOW"));
}

#[test]
fn each_threshold_has_its_own_date_and_exactly_enough_is_enough() {
    let days = |days| THREE_DAYS / 3 * days;
    let (node, subnet, _) =
        l1(&[(20, days(1)), (5, days(2)), (8, days(3)), (1, days(4)), (66, days(50))]);
    assert_eq!(losses(&runway(&node, &subnet)), ["2", "3", "4"]);
}

#[test]
fn a_validator_from_before_the_conversion_leaves_the_total_when_it_ends() {
    let (node, subnet, _) = l1(&[(10, 2 * AVAX)]);
    node.state().subnets[0].validators.push(L1Validator { number: 2, weight: 90, balance: None });
    let ran = runway(&node, &subnet);
    assert_eq!((ran.facts("runway"), losses(&ran)), (vec!["10", "45.2"], ["45.2"; 3]));
}

#[test]
fn the_fees_since_the_last_block_are_taken_off() {
    let (node, subnet, _) = l1(&[(1, THREE_DAYS)]);
    node.state().time -= DAY;
    let ran = node
        .world()
        .run(&format!("how much to top up the validators of subnet {subnet} for 10 days"))
        .ok();
    assert_eq!((ran.fact("runway"), ran.fact("top_up")), ("2", "0.354"));
    assert!(ran.answer().contains("Not seen: anything since the node's last P-Chain block"));
}

#[test]
fn an_id_of_another_kind_is_named_with_the_right_one() {
    let (node, subnet, chain) = l1(&[(1, AVAX)]);
    let world = node.world();
    for tool in ["l1_validators", "l1_describe"] {
        world
            .call(tool, json!({"subnet_id": chain}))
            .fails(2, "is a blockchain id")
            .fails(2, &subnet);
        world.call(tool, json!({"blockchain_id": subnet})).fails(2, "is a subnet id");
        world.call(tool, json!({"subnet_id": id(5)})).fails(2, "unknown-id");
        world.call(tool, json!({})).fails(2, "no subnet id is given");
        assert_eq!(world.call(tool, json!({"blockchain_id": chain})).ok().fact("validators"), "1");
    }
}

#[test]
fn an_l1_is_described_from_its_genesis_and_says_that_it_may_have_changed() {
    let (node, subnet, _) = l1(&[(1, AVAX), (1, 0)]);
    let ran = node.world().run(&format!("Describe subnet {subnet}")).ok();
    assert_eq!((ran.fact("chain_id"), ran.fact("genesis_min_base_fee")), ("99999", "25"));
    assert_eq!((ran.fact("name"), ran.facts("genesis_precompile")), ("Dispatch", vec!["Warp"]));
    assert_eq!(
        ran.fact("validator_manager").to_lowercase(),
        format!("0x0feedc0de{}", "0".repeat(31))
    );
    assert!(
        ran.answer().contains("runs Subnet-EVM")
            && ran.answer().contains("Not seen: the current fee config")
    );

    node.state().subnets[0].converted = false;
    let ran = node.world().call("l1_describe", json!({"subnet_id": subnet})).ok();
    assert_eq!((ran.fact("is_l1"), ran.fact("owner")), ("false", &*node.address('P', 0)));
}

#[test]
fn a_configured_l1_needs_no_id_and_gives_its_current_fees() {
    let ((node, _, chain), anvil) = (l1(&[(1, THREE_DAYS)]), Anvil::with(99_999, &[]));
    let evm = Proxy::start(anvil.url());
    evm.rewrite(|call, reply| {
        if call["method"] == "eth_feeConfig" {
            let result = json!({"feeConfig": {"minBaseFee": 1_500_000_000}, "lastChangedAt": 0});
            *reply = json!({"jsonrpc": "2.0", "id": call["id"], "result": result});
        }
    });
    let world = node.world().configure(&format!(
        "default_network = 'dispatch'\n[networks.dispatch]\nchain_id = 99999\nnetwork_id = 5\n\
         blockchain_id = '{chain}'\nrpc_url = '{}'\nnode_url = '{}'",
        evm.url(),
        node.url()
    ));
    assert_eq!(world.run("what is the fee config of our L1?").ok().fact("min_base_fee"), "1.5");
    assert_eq!(world.run("how long until our L1 halts?").ok().fact("runway"), "3");
}

#[test]
fn a_question_about_a_validator_is_not_lost_beside_one_about_runway() {
    let (node, subnet, _) = l1(&[(1, AVAX)]);
    let (one, other) = (
        format!("Is {} validating?", node_id(1)),
        format!("What is the runway of subnet {subnet}?"),
    );
    assert_eq!(
        node.world().run(&format!("{one} {other}")).ok().tools(),
        ["validator_get", "l1_validators"]
    );
    assert_eq!(
        node.world().run(&format!("{other} {one}")).ok().tools(),
        ["l1_validators", "validator_get"]
    );
}

#[test]
fn a_model_answers_the_runway_question_from_one_call() {
    let (node, subnet, _) = l1(&[(40, THREE_DAYS), (30, 2 * AVAX), (30, 2 * AVAX)]);
    let answer =
        format!("In 3 days only 60% is active, below Warp's 67%. Add 1.195 AVAX to {}.", id(9001));
    let model = ModelServer::start(
        Wire::DeepSeek,
        [calls("l1_validators", json!({"subnet_id": subnet})), says(answer)],
    );
    let ran = node.world().with_model(&model).run(&question(&subnet)).ok();
    assert_eq!(ran.verdict("claims"), Some("verified"));
    assert!(model.requests()[1].last_result().contains("IncreaseL1ValidatorBalanceTx"));
}
