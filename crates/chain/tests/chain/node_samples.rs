//! Published node replies through the typed clients. They are read from `../shared/node-responses`.

use std::path::Path;

use avalanche_ai_chain::{
    Node, NodeMethod,
    node::{TxKind, TxStatus},
};
use avalanche_ai_testkit::{node::ScriptedNode, shared};
use avalanche_ai_types::{Chain, Id, NanoAvax};
use serde_json::{Value, json};

use crate::{node::connect, problem};

const NODE: &str = "NodeID-5mb46qkSBj81k9g9e4VFjGGSbaaSLFRzD";

struct Samples(ScriptedNode, Node, std::path::PathBuf);

impl Samples {
    fn open() -> Self {
        let (server, node) = connect("mainnet");
        Self(server, node, shared("node-responses"))
    }

    /// The client, with the sample `name` as the answer to its method.
    fn with(&self, name: &str) -> &Node {
        self.0.answer(&method_of(name), result(&self.2.join(format!("{name}.json"))));
        &self.1
    }
}

fn method_of(name: &str) -> String {
    name.split('.').take(2).collect::<Vec<_>>().join(".")
}

fn result(file: &Path) -> Value {
    let sample: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    sample["response"]["result"].clone()
}

fn some_id() -> Id {
    Id([1; 32].into())
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn validators_and_subnets() {
    let samples = Samples::open();
    let node = samples.with("platform.getCurrentValidators.primary");
    let validator = node.validator(NODE.parse().unwrap()).await.unwrap().unwrap();
    assert_eq!(validator.stake.to_string(), "2000");
    assert_eq!(validator.delegation_fee.unwrap().to_string(), "10");
    assert_eq!(validator.delegators[0].potential_reward, Some(NanoAvax(11_743_144_774)));

    let node = samples.with("platform.getCurrentValidators.l1");
    let validator = node.subnet_validators(some_id()).await.unwrap().remove(0);
    assert_eq!((validator.weight, validator.balance), (20, Some(NanoAvax(8_780_477_952))));

    let refusal = problem(samples.with("platform.getL1Validator").subnet(some_id()).await);
    assert!(refusal.hint.contains("2DeHa7Qb6sufPkmQcFWG2uCd4pBPv9WB6dkzroiMQhd1NSRtof"));
    let subnet = samples.with("platform.getSubnet.permissioned").subnet(some_id()).await.unwrap();
    assert_eq!((subnet.is_l1(), subnet.control_keys.len(), subnet.threshold), (false, 2, 1));
    assert_eq!(samples.with("platform.validates").blockchains(some_id()).await.unwrap().len(), 2);
    let owner = samples.with("platform.validatedBy").subnet_of(some_id()).await.unwrap();
    assert!(owner.to_string().starts_with("2bRCr6B4"));
    let fee = samples.with("platform.getValidatorFeeState").validator_fee().await.unwrap();
    assert_eq!((fee.price, fee.timestamp.seconds()), (NanoAvax(512), 1_734_369_547));
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn staking() {
    let samples = Samples::open();
    samples.with("info.upgrades");
    let rules = samples.with("platform.getMinStake").staking_rules().await.unwrap();
    assert_eq!(rules.min_delegator_stake.to_string(), "25");
    assert_eq!(rules.required_uptime("2030-01-01".parse().unwrap()), 80);
    let supply = samples.with("platform.getCurrentSupply").supply().await.unwrap();
    assert_eq!(supply, NanoAvax(365_865_167_637_779_183));
    let owner = [samples.0.address('P', 1).parse().unwrap()];
    assert_eq!(samples.with("platform.getStake").staked(&owner).await.unwrap().to_string(), "6500");
    let rewards = samples.with("platform.getRewardUTXOs").reward_outputs(some_id()).await.unwrap();
    assert_eq!(rewards.iter().map(|it| it.amount).collect::<Vec<_>>(), [1, 1]);
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn outputs() {
    let samples = Samples::open();
    let owner = [samples.0.address('P', 1).parse().unwrap()];
    for (name, chain) in [
        ("platform.getUTXOs.page1", Chain::P),
        ("platform.getUTXOs.page2", Chain::P),
        ("platform.getUTXOs.pending-import", Chain::P),
        ("avm.getUTXOs.page1", Chain::X),
        ("avm.getUTXOs.pending-import", Chain::X),
    ] {
        let listed = samples.with(name).utxos(chain, None, &owner).await.unwrap();
        let fetched = result(&samples.2.join(format!("{name}.json")))["numFetched"].clone();
        assert_eq!(listed.outputs.len().to_string(), fetched, "{name}");
    }
    let node = samples.with("platform.getUTXOs.pending-import");
    let pending = node.utxos(Chain::P, Some(Chain::X), &owner).await.unwrap();
    assert_eq!(pending.outputs[0].amount, 500_000_000_000);
    let node = samples.with("avm.getAssetDescription");
    assert_eq!(node.asset_description(some_id()).await.unwrap().denomination, 9);
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn transactions() {
    let samples = Samples::open();
    let status = samples.with("platform.getTxStatus").platform_tx_status(some_id()).await;
    assert_eq!(status.unwrap(), TxStatus::Committed);
    let node = samples.with("platform.getTx.json-delegator");
    let (tx, avax) =
        (node.platform_tx(some_id()).await.unwrap().unwrap(), node.avax_asset().await.unwrap());
    assert_eq!((tx.staked(avax), tx.fee(avax)), (NanoAvax(48_944_170_378), NanoAvax(0)));
    assert_eq!(tx.end().unwrap().seconds(), 1_684_155_006);

    // An export has the same fields on both chains.
    samples.0.answer("platform.getTx", result(&samples.2.join("avm.getTx.json-export.json")));
    let tx = node.platform_tx(some_id()).await.unwrap().unwrap();
    assert_eq!((tx.fee(avax).to_string(), tx.destination_chain), ("0.001".into(), Some(Id::ZERO)));
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn the_type_of_a_real_transaction() {
    let samples = Samples::open();
    let bytes = result(&samples.2.join("platform.getTx.hex-create-subnet.json"));
    let proxy = avalanche_ai_testkit::Proxy::start(samples.0.url());
    proxy.rewrite(move |call, reply| {
        if call["params"]["encoding"] == "hex" {
            reply["result"] = bytes.clone();
        }
    });
    samples.with("platform.getTx.json-delegator");
    let networks = crate::networks(&format!("[mainnet]\nnode_url = {:?}", proxy.url())).unwrap();
    let node = Node::new(networks.resolve("mainnet").unwrap(), Default::default());
    assert_eq!(
        node.platform_tx(some_id()).await.unwrap().unwrap().kind,
        Some(TxKind::CreateSubnet)
    );
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn info_and_health() {
    let samples = Samples::open();
    assert_eq!(samples.with("info.getNodeID").node_id().await.unwrap().to_string(), NODE);
    assert_eq!(samples.with("info.getNodeVersion").version().await.unwrap(), "avalanche/1.9.1");
    assert!(samples.with("info.isBootstrapped").is_bootstrapped(Chain::X).await.unwrap());
    assert_eq!(samples.with("info.peers").peer_versions().await.unwrap().len(), 3);
    let uptime = samples.with("info.uptime").uptime().await.unwrap().unwrap();
    assert_eq!(uptime.weighted_average, 99.into());
    let health = samples.with("health.health").health().await.unwrap();
    assert!(health.healthy && health.failures().next().is_none());
    for (name, chain) in [("platform.getHeight", Chain::P), ("avm.getHeight", Chain::X)] {
        let height = samples.with(name).height(chain).await.unwrap();
        assert_eq!(height.to_string(), result(&samples.2.join(format!("{name}.json")))["height"]);
    }
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn ids_that_only_a_local_node_can_tell() {
    let folder = shared("node-responses");
    let (server, node) = connect("local");
    let samples = Samples(server, node, folder);
    let asset = samples.with("platform.getStakingAssetID").avax_asset().await.unwrap();
    assert!(asset.to_string().starts_with("2fombhL7"));
    let chain = "sV6o671RtkGBcno1FiaDbVcFv2sG5aVXMZYzKdP4VQAWmJQnM".parse().unwrap();
    assert!(samples.with("info.getBlockchainID").primary_chain(chain).await.is_some());
}

/// This covers the methods that no tool needs, and which so have no type.
#[tokio::test]
#[ignore = "reads ../shared"]
async fn every_sample_of_a_listed_method_comes_through_unchanged() {
    let samples = Samples::open();
    samples.1.network_id().await.unwrap();
    let mut passed = 0;
    for file in std::fs::read_dir(&samples.2).unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let Ok(method) = method_of(name).parse::<NodeMethod>() else { continue };
        let reply: Value = samples.with(name).call(method, json!({})).await.unwrap();
        assert_eq!(reply, result(&file), "{name}");
        passed += 1;
    }
    assert!(passed >= 40, "only {passed} samples were found");
}
