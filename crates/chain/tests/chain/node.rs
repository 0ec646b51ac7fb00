//! The typed P-Chain, X-Chain and info reads, against the scripted node.

use avalanche_ai_chain::{Node, NodeMethod, Trace, node::Standing};
use avalanche_ai_testkit::node::{AVAX, DAY, ScriptedNode, Utxo, Validator, id, node_id};
use avalanche_ai_types::{AvaxAddress, Chain, NanoAvax, Timestamp};
use serde_json::{Value, json};

use crate::{networks, problem};

pub(crate) fn connect(network: &'static str) -> (ScriptedNode, Node) {
    let server = ScriptedNode::start(network);
    let networks = networks(&format!("[{network}]\nnode_url = {:?}", server.url())).unwrap();
    let node = Node::new(networks.resolve(network).unwrap(), Trace::default());
    (server, node)
}

fn keys<const N: usize>(server: &ScriptedNode, keys: [u8; N]) -> [AvaxAddress; N] {
    keys.map(|key| server.address('P', key).parse().unwrap())
}

#[tokio::test]
async fn outputs_are_counted_once_across_pages_and_owners() {
    let (server, node) = connect("fuji");
    server.state().utxos = vec![Utxo::new('X', 1, 1); 1100];
    server.state().utxos.push(Utxo { keys: vec![1, 2], ..Utxo::new('X', 1, 5) });
    let listed = node.utxos(Chain::X, None, &keys(&server, [1, 2, 1])).await.unwrap();
    assert_eq!(listed.outputs.iter().map(|it| it.amount).sum::<u64>(), 1105);
    assert_eq!((server.count("avm.getUTXOs"), listed.cut), (2, false));
}

#[tokio::test]
async fn locks_and_thresholds_decide_what_an_owner_can_do() {
    let (server, node) = connect("local");
    let (later, plain) = (server.time() + DAY, Utxo::new('P', 1, AVAX));
    server.state().utxos = vec![
        Utxo { stake_only_until: Some(5), ..plain.clone() },
        Utxo { stake_only_until: Some(later), ..plain.clone() },
        Utxo { locktime: later, ..plain.clone() },
        Utxo { keys: vec![1, 2], threshold: 2, ..plain },
    ];
    let (mine, later) = (keys(&server, [1]), Timestamp::from_seconds(later));
    let outputs = node.utxos(Chain::P, None, &mine).await.unwrap().outputs;
    let standings: Vec<_> = outputs.iter().map(|it| it.standing(&mine, Timestamp::now())).collect();
    assert_eq!(
        standings,
        [Standing::Liquid, Standing::Stakeable(later), Standing::Locked(later), Standing::Shared]
    );
}

#[tokio::test]
async fn a_damaged_output_is_an_error_and_never_a_smaller_balance() {
    let (server, node) = connect("fuji");
    server.answer("platform.getUTXOs", json!({"utxos": [format!("0x{}", "00".repeat(122))]}));
    assert_eq!(problem(node.utxos(Chain::P, None, &keys(&server, [1])).await).code, "bad-reply");
}

#[tokio::test]
async fn a_validator_reads_with_bare_numbers_new_fields_and_missing_ones() {
    let (server, node) = connect("fuji");
    let entry = json!({
        "nodeID": node_id(1), "startTime": 5, "endTime": "9", "weight": 7, "uptime": 99.25,
        "delegators": null, "validationRewardOwner": null, "addedNextYear": {"x": 1},
    });
    server.answer("platform.getCurrentValidators", json!({"validators": [entry]}));
    let validator = node.validators().await.unwrap().remove(0);
    assert_eq!((validator.stake, validator.end.seconds()), (NanoAvax(7), 9));
    assert_eq!((validator.uptime, validator.delegation_fee), ("99.25".parse().ok(), None));
}

#[tokio::test]
async fn an_id_of_the_wrong_kind_is_named() {
    let (server, node) = connect("fuji");
    let (subnet, chain) = server.state().add_l1(&[(1, AVAX)]);
    let c_chain = server.state().blockchain_id('C');
    for (given, kind) in [
        (&chain, "is a blockchain id, and an L1's subnet id is needed"),
        (&id(9001), "is an L1 validator's validation id"),
        (&c_chain, "is the blockchain id of the C-Chain on fuji"),
    ] {
        let problem = problem(node.subnet(given.parse().unwrap()).await);
        assert!(problem.code == "wrong-id-kind" && problem.message.contains(kind), "{problem}");
    }
    assert!(problem(node.subnet(chain.parse().unwrap()).await).hint.contains(&subnet));
    assert!(problem(node.subnet_of(subnet.parse().unwrap()).await).message.contains("a subnet id"));
    assert_eq!(problem(node.subnet(id(5).parse().unwrap()).await).code, "unknown-id");
}

#[tokio::test]
async fn a_fuji_address_is_refused_on_mainnet_before_any_request() {
    let (server, node) = connect("mainnet");
    let address = "P-fuji1x5f9rxewmzyt6ak6m3t9uzvs2xhrlqgn3lvy89".parse().unwrap();
    let problem = problem(node.staked(&[address]).await);
    assert!(problem.message.ends_with("is a Fuji address and the network is mainnet"));
    assert!(server.count("platform.getStake") == 0);
}

#[tokio::test]
async fn a_missing_method_says_what_to_use_instead() {
    let (server, node) = connect("mainnet");
    server.hide("info.uptime").hide("info.upgrades");
    let problem = problem(node.uptime().await);
    assert!(problem.code == "method-unavailable" && problem.hint.contains("validator_get"));
    let rules = node.staking_rules().await.unwrap();
    let required = ["2026-09-22T14:59:59Z", "2026-09-22T15:00:00Z"];
    assert_eq!(required.map(|it| rules.required_uptime(it.parse().unwrap())), [80, 90]);
}

#[tokio::test]
async fn the_scripted_node_keeps_to_the_real_protocol() {
    let (server, node) = connect("fuji");
    server.state().validators.push(Validator::new(1));
    let (subnet, _) = server.state().add_l1(&[(1, 1), (1, 1)]);
    let ask = |params| node.call::<Value>(NodeMethod::PlatformGetCurrentValidators, params);
    let misspelt = ask(json!({"subnet_id": subnet})).await.unwrap();
    assert_eq!(misspelt["validators"][0]["weight"], "2000000000000");
    assert!(problem(ask(json!([subnet])).await).message.contains("unmarshal"));

    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let batch = json!([{"jsonrpc": "2.0", "id": 1, "method": "platform.getHeight", "params": {}}]);
    let reply = client.post(format!("{}/ext/bc/P", server.url())).json(&batch).send().await;
    assert_eq!(reply.unwrap().json::<Value>().await.unwrap()["error"]["code"], -32700);
}
