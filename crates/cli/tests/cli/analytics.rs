//! The analytics tools, on a node with the public endpoint's limits.

use alloy_sol_types::SolValue;
use avalanche_ai_testkit::{
    Anvil, Artifact, Proxy, Token, World,
    model::{ModelServer, Wire, calls, says},
    rpc_error,
};
use avalanche_ai_types::{Address, Timestamp, U256};
use serde_json::json;

const PAYER: Address = Anvil::ACCOUNTS[0];
const PAYEE: Address = Anvil::ACCOUNTS[1];
const USDC: u128 = 1_000_000;

fn with_usdc(anvil: &Anvil, url: &str) -> (World, Address) {
    let usdc = Token::new("USDC", 6).deploy(anvil);
    (World::at(url).configure(&format!("networks.local.tokens.USDC.address = '{usdc}'")), usdc)
}

fn blocks_of(events: &avalanche_ai_testkit::Ran) -> Vec<u64> {
    let events = events.json["calls"][0]["output"]["events"].as_array().unwrap();
    events.iter().map(|event| event["block"].as_u64().unwrap()).collect()
}

#[test]
fn events_at_the_edges_of_windows_come_once_and_in_order_under_any_limit() {
    let anvil = Anvil::start();
    let proxy = Proxy::public(anvil.url());
    let (world, usdc) = with_usdc(&anvil, proxy.url());
    let world = world.configure("networks.local.log_range = 64");
    for block in [10, 73, 74, 200] {
        anvil.mine(block - 1 - anvil.block_number());
        anvil.mint(usdc, PAYER, USDC);
    }
    let scan = json!({"address": "USDC", "event": "transfer", "from_block": 10, "to_block": 200});

    for limit in [64, 15] {
        proxy.log_range(limit);
        let task = world.call("logs_scan", scan.clone()).ok();
        assert_eq!(blocks_of(&task), [10, 73, 74, 200]);
        assert_eq!(task.text("/calls/0/output/events/0/decoded/arguments/2/value"), "1000000");
    }

    let first = world.cli(&["call", "logs_scan", "address=USDC", "from_block=10", "limit=2"]).ok();
    assert_eq!(blocks_of(&first), [10, 73]);
    assert!(first.answer().contains("Go on with from_block=74 to_block=200"), "{}", first.answer());

    proxy.log_range(64).rewrite(|call, reply| {
        if call["method"] == "eth_getLogs" && call["params"][0]["toBlock"] == "0xc8" {
            *reply = rpc_error(call, -32000, "disk on fire");
        }
    });
    let partial = world.call("logs_scan", scan).ok();
    assert_eq!(blocks_of(&partial), [10, 73, 74]);
    assert!(partial.answer().contains("Not seen: blocks 200 to 200"), "{}", partial.answer());
}

#[test]
fn a_bad_range_or_contract_gets_its_own_message() {
    let anvil = Anvil::start();
    let (world, _) = with_usdc(&anvil, anvil.url());
    let scan = |arguments: &[&str]| world.cli(&[&["call", "logs_scan"], arguments].concat());

    scan(&["from_block=1", "to_block=0"]).fails(2, "reversed");
    scan(&["since=2026-02-01", "until=2026-01-01"]).fails(2, "reversed");
    scan(&["from_block=0", "since=1d"]).fails(2, "given twice");
    scan(&["to_block=99"]).fails(2, "no block 99");
    scan(&["event=Transfr"]).fails(2, "whole signature");
    scan(&[&format!("address={PAYEE}")]).fails(2, "no contract");
}

#[test]
fn forged_transfers_are_flagged_and_not_counted() {
    let anvil = Anvil::start();
    let proxy = Proxy::public(anvil.url());
    let (world, usdc) = with_usdc(&anvil, proxy.url());
    anvil.mint(usdc, PAYER, 1000 * USDC);
    anvil.transfer(usdc, PAYER, PAYEE, 900 * USDC);
    let mut look_alike = PAYEE;
    look_alike.0[9] ^= 1;
    for symbol in ["USDC", "=cmd()"] {
        let arguments = (symbol, PAYER, look_alike, U256::from(900 * USDC)).abi_encode_params();
        let code = Artifact::solc("Forger.sol", "Forger");
        let forger = anvil.deploy(&code, &arguments);
        anvil.send(Anvil::ACCOUNTS[2], forger, U256::ZERO, []);
    }
    anvil.set_balance(look_alike, U256::from(u64::MAX));
    anvil.transfer(usdc, look_alike, PAYER, 0);

    let task = world.run(&format!("Which tokens went in and out of {PAYER} last week?")).ok();

    assert_eq!(task.tools(), ["address_activity"]);
    assert_eq!((task.facts("total_in"), task.facts("total_out")), (vec!["1000"], vec!["900"]));
    let flags = task.facts("flagged");
    assert_eq!(flags.len(), 3);
    assert!(flags.iter().all(|flag| flag.contains(&format!("look-alike of {PAYEE}"))), "{flags:?}");
    assert!(flags[2].contains("imitates USDC"));

    let file = world
        .plain(&["call", "address_activity", &format!("address={PAYER}"), "format=csv"])
        .ok()
        .stdout;
    assert_eq!(file.lines().count(), 6);
    assert!(!file.contains(",=") && !file.contains("\"="), "{file}");
}

#[test]
fn a_week_of_usdc_is_answered_by_the_planner_as_csv_and_by_a_model() {
    let anvil =
        Anvil::with(43112, &["--timestamp", &(Timestamp::now().seconds() - 864_000).to_string()]);
    let (world, usdc) = with_usdc(&anvil, anvil.url());
    anvil.mint(usdc, PAYER, 1000 * USDC);
    anvil.rpc("evm_setNextBlockTimestamp", json!([Timestamp::now().seconds() - 3600]));
    let paid = anvil.transfer(usdc, PAYER, PAYEE, 12_500_000);
    let objective = format!("What USDC went in and out of {PAYER} last week?");

    let task = world.run(&objective).ok();
    assert_eq!(
        (task.fact("total_in"), task.fact("total_out"), task.fact("net")),
        ("0", "12.5", "-12.5")
    );

    let file = world.plain(&["run", &format!("{objective} As CSV")]).ok().stdout;
    assert!(file.starts_with(
        "time,block,transaction,direction,counterparty,amount,symbol,token,counted,flag\n"
    ));
    assert!(
        file.ends_with(&format!(",{},out,{PAYEE},12.5,USDC,{usdc},true,\n", paid.hash)),
        "{file}"
    );

    let activity =
        calls("address_activity", json!({"address": PAYER, "token": "USDC", "since": "7d"}));
    let model = ModelServer::start(
        Wire::Anthropic,
        [activity, says("12.5 USDC went out, and none came in.")],
    );
    assert_eq!(world.with_model(&model).run(&objective).ok().verdict("claims"), Some("verified"));
}

#[test]
fn the_block_at_a_time_is_the_last_one_made_by_then_also_across_an_idle_stretch() {
    let anvil = Anvil::with(43112, &["--timestamp", "1767225600"]);
    anvil.rpc("evm_setNextBlockTimestamp", json!([1_767_229_200]));
    anvil.mine(1);
    anvil.rpc("anvil_mine", json!([100, 2]));
    anvil.rpc("evm_setNextBlockTimestamp", json!([1_772_323_200 + 60]));
    anvil.mine(1);
    let world = World::on(&anvil);
    let block = |time: &str| {
        world.call("block_at_time", json!({ "time": time })).ok().fact("block").to_owned()
    };

    assert_eq!(block("2026-01-01T00:59:59"), "0");
    assert_eq!(block("2026-01-01T01:00"), "1");
    assert_eq!(block("2026-01-01T01:01:01Z"), "31");
    assert_eq!(block("2026-01-01T02:01:02+01:00"), "32");
    assert_eq!(
        world.run("which block was current at midnight UTC on 1 March 2026?").ok().fact("block"),
        "101"
    );
    world.call("block_at_time", json!({"time": "2025-01-01"})).fails(2, "no block yet");
    world.call("block_at_time", json!({"time": "2999-01-01"})).fails(2, "future");
}

#[test]
fn statistics_follow_from_the_blocks_and_are_drawn() {
    let anvil = Anvil::start();
    let (world, usdc) = with_usdc(&anvil, anvil.url());
    anvil.rpc("anvil_setBlockTimestampInterval", json!([2]));
    for _ in 0..4 {
        anvil.mint(usdc, PAYER, USDC);
        anvil.rpc("evm_mine", json!([]));
    }
    let objective = "average block time and tps over the last 9 blocks";

    let task = world.run(objective).ok();

    assert_eq!(
        (task.fact("blocks"), task.fact("block_time"), task.fact("throughput")),
        ("9", "2", "0.25")
    );
    assert!(task.answer().contains(&format!("{usdc} (USDC), with 4 calls")), "{}", task.answer());
    assert!(world.plain(&["run", objective]).ok().stdout.contains("██▁█▁█▁█▁"));
    assert_eq!(world.run(&format!("list the Transfer events of {usdc}")).ok().fact("events"), "4");
}
