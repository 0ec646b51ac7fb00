//! Every tool against a node that keeps the state of its last few blocks, while the chain goes on.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use alloy_sol_types::SolValue;
use avalanche_ai_testkit::{
    Aave, Anvil, Artifact, Exchanges, Proxy, Ran, Token, World, calldata,
    node::{AVAX, ScriptedNode, Transaction, Validator, id, node_id},
    reads_state,
};
use avalanche_ai_types::{Address, B256, Timestamp, U256};
use serde_json::{Value, json};

use crate::{
    export::deploy_safe,
    paying::{PAYEE, PAYER, approve, avax},
};

const SPENDER: Address = Address::repeat_byte(0x5e);
const USDC: u128 = 1_000_000;
const GENESIS: &str =
    r#"{"config": {"chainId": 99999}, "gasLimit": "0x7a1200", "difficulty": "0x0", "alloc": {}}"#;

/// Drops each pinned block before its first read, and again after every round of reads.
fn restless(anvil: &Anvil) -> Proxy {
    let proxy = Proxy::start(anvil.url());
    proxy.state_window(2, 2, |call| reads_state(call) || call["method"] == "eth_chainId");
    proxy
}

/// Mines 40 blocks during the first log query, and keeps 32.
fn slow_to_scan(anvil: &Anvil) -> Proxy {
    let (proxy, has_moved) = (Proxy::start(anvil.url()), AtomicBool::new(false));
    proxy.state_window(32, 40, move |call| {
        call["method"] == "eth_getLogs" && !has_moved.swap(true, Relaxed)
    });
    proxy
}

/// One request at a time, so that each round of reads is answered whole before the window moves.
fn behind(world: World, url: &str) -> World {
    world.configure(&format!(
        "[networks.local]\nrpc_url = '{url}'\nconcurrency = 1\nbatch_limit = 400"
    ))
}

fn with_usdc(anvil: &Anvil) -> (World, Address) {
    let usdc = Token::new("USDC", 6).deploy(anvil);
    anvil.mint(usdc, PAYER, 1000 * USDC);
    (World::default().configure(&format!("networks.local.tokens.USDC.address = '{usdc}'")), usdc)
}

/// A chain with something on it for every tool, and a call of each.
struct Scene {
    anvil: Anvil,
    _node: ScriptedNode,
    world: World,
    reads: Vec<(&'static str, Value)>,
    writes: Vec<(&'static str, Value)>,
}

/// Deploys a bridge's home with a message on its way, and gives it and the message's transaction.
fn bridge(anvil: &Anvil, token: Address) -> (Address, B256) {
    let warp = format!("0x7f{:x}60005260206000f3", B256::repeat_byte(0xa1));
    anvil.rpc("anvil_setCode", json!(["0x0200000000000000000000000000000000000005", warp]));
    let messenger = "0x253b2784c75e510dD0fF1da844684a1aC0aa5fcf".parse().unwrap();
    anvil.install(&Artifact::solc("SubnetEvm.sol", "Messenger"), messenger);
    let registry = Artifact::avalanche_sdk("teleporterRegistry");
    let registry =
        anvil.create(&registry, "((uint256,address)[])", &[&format!("[(1,{messenger})]")]);
    let home = anvil.create(
        &Artifact::avalanche_sdk("tokenHome"),
        "(address,address,uint256,address,uint8)",
        &[&registry, &PAYER, &1, &token, &6],
    );
    let send = "sendCrossChainMessage((bytes32,address,(address,uint256),uint256,address[],bytes))";
    let order = format!("({},{PAYEE},({token},0),100000,[],0x12)", B256::repeat_byte(0xb2));
    (home, anvil.invoke(PAYER, messenger, send, &[&order]).hash)
}

fn scene() -> Scene {
    let (anvil, node) = (Anvil::start(), ScriptedNode::start("local"));
    let (world, usdc) = with_usdc(&anvil);
    let (dex, mut aave) = (Exchanges::deploy(&anvil), Aave::deploy(&anvil));
    dex.v2_pool(usdc, 1000, 20_000 * USDC);
    aave.add_reserve(usdc, 6, 100_000_000);
    aave.supply(PAYER, usdc, 100 * USDC);
    let feed =
        anvil.deploy(&Artifact::solc("Markets.sol", "Feed"), &2_000_000_000_i64.abi_encode());
    let deployers = "0x0200000000000000000000000000000000000000".parse().unwrap();
    anvil.install(&Artifact::solc("SubnetEvm.sol", "AllowList"), deployers);
    anvil.invoke(PAYER, deployers, "seed(address,uint256)", &[&PAYER, &2]);
    let (safe, (home, message)) = (deploy_safe(&anvil), bridge(&anvil, usdc));
    anvil.approve(usdc, PAYER, SPENDER, U256::from(7 * USDC));
    let paid = anvil.transfer(usdc, PAYER, PAYEE, 5 * USDC).hash;
    anvil.mine(3);

    let (subnet, _) = node.state().add_l1(&[(1, AVAX)]);
    node.state().validators.push(Validator::new(1));
    node.state().transactions.insert(id(1), Transaction::new(25, json!({})));
    let world = world.with_account().configure(&dex.toml()).configure(&format!(
        "[networks.local]\nnode_url = '{}'\ncontracts.aave-v3-pool = '{}'\n\
         contracts.chainlink-avax-usd = '{feed}'",
        node.url(),
        aave.pool
    ));
    world.file("genesis.json", GENESIS);
    world.file("pay.csv", format!("address,amount\n{PAYEE},1\n{SPENDER},2\n"));

    let trade = json!({"sell": "AVAX", "buy": "USDC", "amount": "1"});
    let approval = calldata("approve(address,uint256)", &[&SPENDER, &1]);
    let reads = vec![
        ("abi_codec", json!({"data": approval})),
        ("address_activity", json!({"address": PAYEE})),
        ("approvals_scan", json!({"address": PAYER, "token": "USDC"})),
        ("balance_get", json!({"address": PAYEE, "token": "USDC"})),
        ("block_at_time", json!({"time": Timestamp::now()})),
        ("block_get", json!({"block": 1})),
        ("budget_status", json!({})),
        ("chain_stats", json!({"from_block": 1, "to_block": 9})),
        ("contract_call", json!({"address": "USDC", "function": "totalSupply"})),
        ("contract_inspect", json!({"address": safe})),
        ("contract_risk", json!({"address": usdc})),
        ("funds_trace", json!({"address": PAYER})),
        ("genesis_check", json!({"file": "genesis.json"})),
        ("icm_message_status", json!({"hash": message})),
        ("ictt_collateral", json!({"address": home})),
        ("l1_describe", json!({"subnet_id": subnet})),
        ("l1_validators", json!({"subnet_id": subnet})),
        ("lending_position", json!({"address": PAYER})),
        ("logs_scan", json!({"address": feed, "event": "Transfer"})),
        ("network_status", json!({})),
        ("node_health", json!({})),
        ("oracle_price", json!({"pair": "AVAX/USD"})),
        ("payment_find", json!({"from": PAYER, "to": PAYEE, "token": "USDC"})),
        ("pchain_tx_get", json!({"tx_id": id(1)})),
        ("pool_state", json!({"pair": "AVAX/USDC"})),
        ("portfolio", json!({"address": [PAYEE]})),
        ("precompile_roles", json!({})),
        ("safe_inspect", json!({"address": safe})),
        ("signature_explain", json!({"to": usdc, "data": approval})),
        ("simulate", json!({"from": PAYER, "to": usdc, "data": approval})),
        ("stake_get", json!({"address": node.address('P', 1)})),
        ("staking_reward", json!({"amount": "2000", "days": 30})),
        ("swap_quote", trade.clone()),
        ("token_check", json!({"token": "USDC"})),
        ("tx_explain", json!({"hash": paid})),
        ("tx_get", json!({"hash": paid})),
        ("validator_get", json!({"node_id": node_id(1)})),
        ("validator_search", json!({})),
    ];
    let writes = vec![
        ("approval_revoke", json!({"token": "USDC", "spender": SPENDER})),
        ("batch_pay", json!({"file": "pay.csv", "token": "USDC"})),
        ("contract_deploy", json!({"bytecode": Artifact::solc("Stunts.sol", "Stunts").bytecode})),
        ("contract_send", json!({"address": usdc, "data": approval})),
        (
            "precompile_set_role",
            json!({"address": PAYEE, "precompile": "deployer", "role": "enabled"}),
        ),
        ("swap", trade),
        ("token_approve", json!({"token": "USDC", "spender": SPENDER, "amount": "3"})),
        ("transfer", json!({"to": PAYEE, "amount": "1"})),
        ("wrap", json!({"amount": "1"})),
    ];
    Scene { anvil, _node: node, world, reads, writes }
}

/// The facts of a task that do not tell the time or the height.
fn findings(task: &Ran) -> BTreeSet<(String, String)> {
    let is_passing = |name: &str| {
        ["block", "time", "age", "fee", "cost", "runway", "earlier"]
            .iter()
            .any(|word| name.split('_').any(|part| part == *word))
    };
    let facts = task.each("/facts", "name").into_iter().zip(task.each("/facts", "value"));
    facts.filter(|(name, _)| !is_passing(name)).map(|(a, b)| (a.to_owned(), b.to_owned())).collect()
}

#[test]
fn every_tool_works_while_the_node_drops_each_block_that_it_pins() {
    let Scene { anvil, _node, mut world, reads, writes } = scene();
    let listed = world.cli(&["tools"]).ok();
    let on_a_chain = listed.json["tools"].as_array().unwrap().iter();
    let on_a_chain = on_a_chain.filter(|tool| !tool["schema"]["properties"]["network"].is_null());
    assert_eq!(
        on_a_chain.map(|tool| tool["name"].as_str().unwrap()).collect::<BTreeSet<_>>(),
        reads.iter().chain(&writes).map(|(tool, _)| *tool).collect(),
        "each tool that takes a network needs a call in `scene`"
    );

    world = behind(world, anvil.url());
    let expected: Vec<_> =
        reads.iter().map(|(tool, arguments)| world.call(tool, arguments.clone())).collect();
    let proxy = restless(&anvil);
    world = behind(world, proxy.url());
    let mut wrong = Vec::new();
    for ((tool, arguments), expected) in reads.into_iter().zip(expected) {
        let ran = world.call(tool, arguments);
        let (found, expected) = (findings(&ran), findings(&expected));
        if ran.code != Some(0) || found != expected {
            let differing: Vec<_> = found.symmetric_difference(&expected).collect();
            wrong.push(format!("{tool}: {} {differing:?}", ran.json["error"]));
        }
    }
    for (tool, arguments) in writes {
        let parked = world.call(tool, arguments);
        let done = if parked.code == Some(4) { approve(&world, &parked) } else { parked };
        let states = BTreeSet::from_iter(done.each("/transactions", "state"));
        // With no replay, events cannot show where a router passed the coins on to.
        let is_unproven = tool == "swap" && done.verdict("tx-outcome") == Some("unverifiable");
        if (done.code != Some(0) && !is_unproven) || states != ["mined"].into() {
            wrong.push(format!("{tool}: {} {states:?}", done.json["error"]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(anvil.balance(PAYEE), avax(1));
}

#[test]
fn a_scan_that_outlasts_the_window_catches_up_and_tells_of_one_block() {
    let anvil = Anvil::start();
    let (mut world, usdc) = with_usdc(&anvil);
    anvil.transfer(usdc, PAYER, PAYEE, 5 * USDC);
    anvil.approve(usdc, PAYER, SPENDER, U256::from(7 * USDC));
    let calls = [
        ("approvals_scan", json!({"address": PAYER, "token": "USDC"}), ("allowance", "7")),
        ("payment_find", json!({"from": PAYER, "to": PAYEE}), ("status", "paid")),
        ("funds_trace", json!({"address": PAYER}), ("ends_here", "5")),
    ];
    for (tool, arguments, (name, value)) in calls {
        let proxy = slow_to_scan(&anvil);
        world = behind(world, proxy.url());
        let (ran, head) = (world.call(tool, arguments).ok(), anvil.block_number());
        assert_eq!((ran.fact(name), ran.fact("to_block")), (value, &*head.to_string()), "{tool}");
        assert_eq!(ran.json["facts"][0]["block"], head, "{tool}");
    }

    let (proxy, last) = (slow_to_scan(&anvil), anvil.block_number());
    let ran = behind(world, proxy.url())
        .call("approvals_scan", json!({"address": PAYER, "to_block": last}));
    assert_eq!(ran.ok().fact("to_block"), last.to_string(), "a range that was given is kept");
}

#[test]
fn an_approval_that_is_given_during_the_scan_is_found() {
    let anvil = Anvil::start();
    let (world, usdc) = with_usdc(&anvil);
    anvil.rpc("evm_setAutomine", json!([false]));
    let data = calldata("approve(address,uint256)", &[&SPENDER, &(7 * USDC)]);
    anvil.rpc("eth_sendTransaction", json!([{"from": PAYER, "to": usdc, "data": data}]));
    let proxy = slow_to_scan(&anvil);

    let ran = behind(world, proxy.url()).call("approvals_scan", json!({"address": PAYER})).ok();
    assert_eq!(ran.facts("allowance"), ["7"]);
}

#[test]
fn a_call_whose_earlier_values_changed_runs_again_or_says_which_blocks_it_saw() {
    let anvil = Anvil::start();
    let (world, usdc) = with_usdc(&anvil);
    anvil.rpc("evm_setAutomine", json!([false]));
    let data = calldata("transfer(address,uint256)", &[&PAYEE, &(1000 * USDC)]);
    let spend_all = json!({"from": PAYER, "to": usdc, "data": data});
    anvil.rpc("eth_sendTransaction", json!([spend_all]));
    let (proxy, has_moved) = (Proxy::start(anvil.url()), AtomicBool::new(false));
    proxy.state_window(2, 2, move |call| reads_state(call) && !has_moved.swap(true, Relaxed));
    let world = behind(world, proxy.url());

    let ran = world.call("simulate", spend_all).ok();
    assert_eq!(ran.fact("status"), "reverted", "the tokens had left by the block that it names");
    assert_eq!(ran.json["facts"][0]["block"], anvil.block_number());
    assert!(!ran.answer().contains("dropped"), "{}", ran.answer());

    let stunts = Address::repeat_byte(0x57);
    anvil.install(&Artifact::solc("Stunts.sol", "Stunts"), stunts);
    let proxy = restless(&anvil);
    proxy.hide("eth_createAccessList");
    let long = json!({"from": PAYER, "to": stunts, "data": calldata("link(uint256)", &[&150])});
    let ran = behind(world, proxy.url()).call("simulate", long).ok();
    assert_eq!(ran.fact("status"), "success");
    assert!(ran.answer().contains("are from blocks"), "{}", ran.answer());
}

#[test]
fn a_payroll_whose_reads_take_many_windows_is_paid() {
    let anvil = Anvil::start();
    let proxy = restless(&anvil);
    let world = World::at(proxy.url()).configure("networks.local.concurrency = 1").with_account();
    let payees: Vec<_> = (100..200).map(Address::repeat_byte).collect();
    let rows: Vec<_> = payees.iter().map(|payee| format!("{payee},1\n")).collect();
    world.file("pay.csv", format!("address,amount\n{}", rows.concat()));

    approve(&world, &world.call("batch_pay", json!({"file": "pay.csv"})).exits(4)).ok();
    assert!(payees.iter().all(|payee| anvil.balance(*payee) == avax(1)));
}

#[test]
fn a_witness_confirms_what_it_still_has_and_never_disputes_what_it_dropped() {
    let anvil = Anvil::start();
    let (world, usdc) = with_usdc(&anvil);
    anvil.approve(usdc, PAYER, SPENDER, U256::from(7 * USDC));
    let (first, witness) = (slow_to_scan(&anvil), Proxy::start(anvil.url()));
    witness.state_window(32, 0, |_| false);
    let witnessed = format!("networks.local.rpc_urls = ['{}']", witness.url());
    let world = behind(world, first.url()).configure(&witnessed);
    let scanned = world.call("approvals_scan", json!({"address": PAYER})).ok();
    assert_eq!(scanned.verdict("quorum"), Some("verified"), "{}", scanned.stdout);

    let auditor = World::at(witness.url());
    auditor.file("bundle.json", world.plain(&["receipts", "export", scanned.id()]).ok().stdout);
    let key = world.plain(&["evidence", "key"]).ok().stdout;
    let verify = ["verify", "bundle.json", "--key", key.trim(), "--recheck", "--network", "local"];
    let recheck = || auditor.cli(&verify).text("/recheck/verdict").to_owned();
    assert_eq!(recheck(), "verified");
    anvil.mine(40);
    assert_eq!(recheck(), "unverifiable");

    witness.state_window(32, 40, |call| call["method"] == "eth_chainId");
    let late = world.call("balance_get", json!({"address": PAYER}));
    assert_eq!(late.verdict("quorum"), Some("unverifiable"));
}
