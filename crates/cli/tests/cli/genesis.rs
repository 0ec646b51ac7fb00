//! `genesis_check`.

use avalanche_ai_testkit::{
    Ran, World,
    model::{ModelServer, Wire, calls, says},
};
use serde_json::{Value, json};

const OWNER: &str = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";
const OTHER: &str = "0x3C44CdDdB6a900fa2b585dd299e03d12FA4293BC";
const LAUNCH: u64 = 1_790_000_000;

fn sound() -> Value {
    json!({
        "config": {
            "chainId": 778_899,
            "feeConfig": {
                "gasLimit": 12_000_000, "targetBlockRate": 2, "minBaseFee": 25_000_000_000_u64,
                "targetGas": 60_000_000, "baseFeeChangeDenominator": 36, "minBlockGasCost": 0,
                "maxBlockGasCost": 1_000_000, "blockGasCostStep": 200_000,
            },
            "warpConfig": {"blockTimestamp": LAUNCH, "quorumNumerator": 67},
            "txAllowListConfig": {"blockTimestamp": 0, "adminAddresses": [OWNER]},
        },
        "alloc": {&OWNER[2..]: {"balance": "0x52B7D2DCC80CD2E4000000"}},
        "timestamp": LAUNCH.to_string(), "gasLimit": "0xb71b00", "difficulty": "0x0", "extraData": "0x",
    })
}

fn check(world: &World, text: &str, network: &str) -> Ran {
    world.file("genesis.json", text);
    world.call("genesis_check", json!({"file": "genesis.json", "network": network})).ok()
}

/// Each finding as `severity path`.
fn findings(ran: &Ran) -> Vec<String> {
    let [severities, paths] =
        ["severity", "path"].map(|it| ran.each("/calls/0/output/findings", it));
    severities.iter().zip(paths).map(|(severity, path)| format!("{severity} {path}")).collect()
}

#[test]
fn each_mistake_gives_one_finding_at_its_path() {
    let world = World::default();
    assert_eq!(findings(&check(&world, &sound().to_string(), "fuji")), [""; 0]);
    let (fee, list) = ("/config/feeConfig", "/config/txAllowListConfig");
    let admin = |more: (&str, Value)| json!({"blockTimestamp": 0, "adminAddresses": [OWNER], more.0: more.1});
    let rewards = json!({"allowFeeRecipients": true, "rewardAddress": OTHER});
    let cases = [
        ("", "gasLimit", json!("0x7A1200"), "error $.gasLimit"),
        ("", "difficulty", Value::Null, "error $.difficulty"),
        ("", "extraData", json!("0x0"), "error $.extraData"),
        ("", "alloc", json!({}), "lockout $.alloc"),
        ("", "alloc", json!({"0x12": {"balance": "1"}}), "error $.alloc.0x12"),
        ("/config", "feeConfig", Value::Null, "error $.gasLimit"),
        ("/config", "chainId", json!("778899"), "error $.config.chainId"),
        ("/config", "chainId", json!(43_114), "warning $.config.chainId"),
        ("/config", "chainId", json!(1), "warning $.config.chainId"),
        ("/config", "warpConfig", Value::Null, "warning $.config.warpConfig"),
        ("/config", "etnaTimestamp", json!(1_607_144_400), "error $.config.etnaTimestamp"),
        ("/config", "etnaTimestamp", json!(1_900_000_000), "error $.config.etnaTimestamp"),
        ("/config", "precompileUpgrades", json!([]), "warning $.config.precompileUpgrades"),
        ("/config", "feemanagerConfig", json!({}), "warning $.config.feemanagerConfig"),
        (fee, "targetGas", Value::Null, "error $.config.feeConfig.targetGas"),
        (fee, "targetBlockRate", json!(0), "error $.config.feeConfig.targetBlockRate"),
        (fee, "minBaseFee", json!(-1), "error $.config.feeConfig.minBaseFee"),
        (fee, "minBlockGasCost", json!(1_000_001), "error $.config.feeConfig.minBlockGasCost"),
        (
            "/config/warpConfig",
            "blockTimestamp",
            json!(0),
            "error $.config.warpConfig.blockTimestamp",
        ),
        (
            "/config/warpConfig",
            "quorumNumerator",
            json!(32),
            "error $.config.warpConfig.quorumNumerator",
        ),
        (list, "blockTimestamp", Value::Null, "warning $.config.txAllowListConfig.blockTimestamp"),
        (
            list,
            "managerAddresses",
            json!([OTHER]),
            "error $.config.txAllowListConfig.blockTimestamp",
        ),
        (
            list,
            "enabledAddresses",
            json!([OWNER.to_lowercase()]),
            "error $.config.txAllowListConfig.enabledAddresses[0]",
        ),
        (list, "adminAddresses", json!([]), "lockout $.config.txAllowListConfig.adminAddresses"),
        (list, "adminAddresses", json!([OTHER]), "lockout $.config.txAllowListConfig"),
        (
            list,
            "enabledAddresses",
            json!(["0x8db97C7cEcE249c2b98bDC0226Cc4C2A57BF52FC"]),
            "warning $.config.txAllowListConfig",
        ),
        (
            "/config",
            "feeManagerConfig",
            json!({"blockTimestamp": 0, "enabledAddresses": [OWNER]}),
            "warning $.config.feeManagerConfig.adminAddresses",
        ),
        (
            "/config",
            "contractNativeMinterConfig",
            admin(("initialMint", json!({OTHER: "0x0"}))),
            &format!("error $.config.contractNativeMinterConfig.initialMint.{OTHER}"),
        ),
        (
            "/config",
            "rewardManagerConfig",
            admin(("initialRewardConfig", rewards)),
            "error $.config.rewardManagerConfig.initialRewardConfig",
        ),
    ];
    for (parent, key, value, expected) in cases {
        let mut genesis = sound();
        genesis.pointer_mut(parent).unwrap()[key] = value;
        let ran = check(&world, &genesis.to_string(), "fuji");
        assert_eq!(findings(&ran), [expected], "{}", ran.answer());
    }
}

#[test]
fn a_time_that_suits_fuji_can_be_too_early_for_mainnet() {
    let (world, mut genesis) = (World::default(), sound());
    genesis["config"]["warpConfig"]["blockTimestamp"] = json!(1_707_840_000);
    assert_eq!(check(&world, &genesis.to_string(), "fuji").fact("verdict"), "passes");
    let ran = check(&world, &genesis.to_string(), "mainnet");
    assert_eq!(ran.fact("verdict"), "fails");
    assert!(ran.answer().contains("Set it to 1709740800 or later"), "{}", ran.answer());
}

#[test]
fn a_file_is_read_as_the_node_would_read_it() {
    let (world, clean) = (World::default(), format!("{:#}", sound()));
    let huge = clean.replace("\"0x52B7D2DCC80CD2E4000000\"", "100000000000000000000000001");
    for text in [clean.replace('\n', "\r\n"), clean.replace("chainId", "chainID"), huge] {
        assert_eq!(findings(&check(&world, &text, "fuji")), [""; 0]);
    }
    for (text, cause) in [
        (format!("\u{FEFF}{clean}"), "byte order mark"),
        (clean.replace("\"0x\"", "\"0x\","), "at line"),
        (clean.replace("25000000000", "25e9"), "plain digits"),
        ("[".repeat(100_000), "not valid JSON"),
        (format!("{clean}{}", " ".repeat(1 << 20)), "at most 1048576"),
    ] {
        let ran = check(&world, &text, "fuji");
        assert!(ran.answer().contains(cause) && ran.fact("errors") == "1", "{}", ran.answer());
    }
    let twice = clean
        .replace("\"alloc\": {", &format!("\"alloc\": {{\"{OWNER}\": {{\"balance\": \"1\"}},"));
    assert!(check(&world, &twice, "fuji").answer().contains("given twice"));
    let named =
        world.call("genesis_check", json!({"file": "genesis.json", "name": "my-chain"})).ok();
    assert_eq!(findings(&named)[0], "error name");
    world.call("genesis_check", json!({"file": "absent.json"})).fails(2, "cannot read");
}

#[test]
fn upgrades_must_be_in_order_and_alternate() {
    let world = World::default();
    world.file("genesis.json", sound().to_string());
    let on =
        |key: &str, time: u64| json!({key: {"blockTimestamp": time, "adminAddresses": [OWNER]}});
    let off = |key: &str, time: u64| json!({key: {"blockTimestamp": time, "disable": true}});
    let (txs, fees) = ("txAllowListConfig", "feeManagerConfig");
    for (upgrades, expected) in [
        (json!([off(txs, 5), on(fees, 5), on(txs, 6)]), None),
        (json!([on(txs, 5)]), Some("[0].txAllowListConfig")),
        (json!([off(fees, 5)]), Some("[0].feeManagerConfig")),
        (json!([off(txs, 5), on(txs, 5)]), Some("[1].txAllowListConfig.blockTimestamp")),
        (json!([off(txs, 5), on(fees, 4)]), Some("[1].feeManagerConfig.blockTimestamp")),
    ] {
        world.file("upgrade.json", json!({ "precompileUpgrades": upgrades }).to_string());
        let ran = world.run("Validate genesis.json with upgrade.json").ok();
        let expected = expected.map(|path| format!("error upgrade:$.precompileUpgrades{path}"));
        assert_eq!(findings(&ran), expected.as_slice());
    }
}

#[test]
fn the_planner_and_a_model_both_check_a_genesis_before_launch() {
    let mut genesis = sound();
    genesis["gasLimit"] = json!("0x7A1200");
    let model = ModelServer::start(
        Wire::DeepSeek,
        [
            calls("genesis_check", json!({"file": "genesis.json"})),
            says("Its gasLimit must be 12000000."),
        ],
    );
    for world in [World::default(), World::default().with_model(&model)] {
        world.file("genesis.json", genesis.to_string());
        let ran = world.run("Check genesis.json before I launch.").ok();
        assert_eq!((ran.tools(), ran.fact("verdict")), (vec!["genesis_check"], "fails"));
        assert!(ran.answer().contains("12000000"), "{}", ran.answer());
    }
    assert!(model.requests()[1].mentions("0xb71b00"));
}
