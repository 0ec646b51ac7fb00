//! A retry pays nothing more, and the next payment like it pays in full.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use avalanche_ai_testkit::{Anvil, Artifact, Proxy, Ran, World, calldata, rpc_error};
use avalanche_ai_types::{Address, B256, U256};
use serde_json::{Value, json};

use crate::paying::{PAYEE, PAYER, approval, approve, avax, hash, pay, race, resume, warnings};

pub(crate) const OTHER: Address = Address::repeat_byte(0xb2);
pub(crate) const THIRD: Address = Address::repeat_byte(0xc3);

pub(crate) fn impatient(url: &str) -> World {
    World::at(url).with_account().configure("limits.mining_wait = \"1s\"")
}

pub(crate) fn pause(anvil: &Anvil) {
    anvil.rpc("evm_setAutomine", json!([false]));
}

pub(crate) fn go_on(anvil: &Anvil) {
    anvil.mine(1);
    anvil.rpc("evm_setAutomine", json!([true]));
}

pub(crate) fn write(world: &World, name: &str, rows: &[(Address, u64)]) {
    let rows: String = rows.iter().map(|(to, amount)| format!("{to},{amount}\r\n")).collect();
    world.file(name, format!("\u{FEFF}Address,Amount\r\n{rows}"));
}

fn pay_file(world: &World, name: &str) -> Ran {
    world.run(&format!("Pay {name}"))
}

/// Lets payments run unattended for as long as it lives.
pub(crate) struct Unattended<'a>(&'a World);

impl<'a> Unattended<'a> {
    pub(crate) fn start(world: &'a World) -> Self {
        let to = format!("{PAYEE},{OTHER},{THIRD}");
        let terms = ["--to", &to, "--cap", "100 AVAX", "--tools", "transfer,batch_pay"];
        world.cli(&[&["approvals", "grant"], &terms[..]].concat()).ok();
        world.cli(&["signer", "unlock", "--for", "5m"]).ok();
        Self(world)
    }
}

impl Drop for Unattended<'_> {
    fn drop(&mut self) {
        self.0.plain(&["signer", "lock"]);
    }
}

/// Moves every run a month into the past.
pub(crate) fn a_month_passes(world: &World) {
    let past = |field| format!("'$.{field}', strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-30 days')");
    world.sql(&format!(
        "UPDATE documents SET body = json_set(body, {}, {}) WHERE collection = 'runs'",
        past("asked"),
        past("signed")
    ));
}

#[test]
fn february_is_paid_in_full_after_january_timed_out() {
    let anvil = Anvil::start();
    let world = impatient(anvil.url());
    for month in ["jan.csv", "feb.csv"] {
        write(&world, month, &[(PAYEE, 3), (OTHER, 2)]);
    }
    pause(&anvil);
    let january = approve(&world, &pay_file(&world, "jan.csv").exits(4)).exits(1);
    go_on(&anvil);

    let february = pay_file(&world, "feb.csv").exits(4);

    assert!(warnings(&world, &february).contains(&"repeat".to_owned()));
    assert_eq!(approve(&world, &february).ok().each("/transactions", "state"), ["mined"; 2]);
    let again = pay_file(&world, "jan.csv").ok();
    assert!(again.answer().contains("\nNothing more was sent"), "{}", again.answer());
    resume(&world, &january).ok();
    assert_eq!([PAYEE, OTHER].map(|it| anvil.balance(it)), [avax(6), avax(4)]);
}

#[test]
fn the_same_file_a_month_after_an_interruption_is_put_to_a_person() {
    let anvil = Anvil::start();
    let world = impatient(anvil.url());
    let _unattended = Unattended::start(&world);
    write(&world, "payroll.csv", &[(PAYEE, 3), (OTHER, 2)]);
    pause(&anvil);
    let january = pay_file(&world, "payroll.csv").exits(1);
    go_on(&anvil);
    a_month_passes(&world);

    pay_file(&world, "payroll.csv").fails(2, &format!("continues={}", january.id()));

    assert_eq!(anvil.balance(PAYEE), avax(3));
    world.cli(&["run", "Pay payroll.csv", "--again"]).ok();
    assert_eq!([PAYEE, OTHER].map(|it| anvil.balance(it)), [avax(6), avax(4)]);
}

#[test]
fn two_files_in_flight_that_share_a_row_each_pay_it() {
    let anvil = Anvil::start();
    let world = impatient(anvil.url());
    let _unattended = Unattended::start(&world);
    write(&world, "a.csv", &[(PAYEE, 5), (OTHER, 1)]);
    write(&world, "b.csv", &[(PAYEE, 5), (THIRD, 2)]);
    pause(&anvil);

    let both = ["a.csv", "b.csv"].map(|file| pay_file(&world, file).exits(1));

    go_on(&anvil);
    for task in &both {
        assert_eq!(resume(&world, task).ok().each("/transactions", "state"), ["mined"; 2]);
    }
    assert_eq!(anvil.balance(PAYEE), avax(10));
}

#[test]
fn a_row_that_cannot_be_traced_stays_unknown() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let world = impatient(proxy.url());
    write(&world, "pay.csv", &[(PAYEE, 3), (OTHER, 2)]);
    pause(&anvil);
    let first = approve(&world, &pay_file(&world, "pay.csv").exits(4)).exits(1);
    anvil.rpc("anvil_dropTransaction", json!([hash(&first)]));
    anvil.rpc("eth_sendTransaction", json!([{"from": PAYER, "to": PAYER, "nonce": "0x0"}]));
    go_on(&anvil);
    proxy.rewrite(|call, reply| {
        if call["method"] == "eth_getTransactionCount" && call["params"][1] == "0x0" {
            *reply = rpc_error(call, -32000, "missing trie node");
        }
    });

    for _ in 0..2 {
        pay_file(&world, "pay.csv").fails(1, "whether 1 row of the file got paid is unknown");
    }

    proxy.heal();
    approve(&world, &pay_file(&world, "pay.csv").exits(4)).ok();
    assert_eq!([PAYEE, OTHER].map(|it| anvil.balance(it)), [avax(3), avax(2)]);
}

#[test]
fn a_repeat_of_a_payment_in_flight_joins_it_unless_it_is_meant() {
    let anvil = Anvil::start();
    let world = impatient(anvil.url());
    let _unattended = Unattended::start(&world);
    pause(&anvil);
    let tries = [(); 3].map(|()| pay(&world, "2").exits(1));
    assert!(tries[1].answer().contains("again=true"), "{}", tries[1].answer());
    go_on(&anvil);

    for task in &tries {
        assert_eq!(hash(&resume(&world, task).ok()), hash(&tries[0]));
    }

    assert_eq!(anvil.balance(PAYEE), avax(2));
    pause(&anvil);
    pay(&world, "2").exits(1);
    world.call("transfer", json!({"to": PAYEE, "amount": "2", "again": true})).exits(1);
    a_month_passes(&world);
    assert!(pay(&world, "2").exits(4).text("/approval/details").contains("may be its retry"));
    go_on(&anvil);
    assert_eq!(anvil.balance(PAYEE), avax(6));
    world.cli(&["call", "balance_get", "--again"]).fails(2, "again");
}

#[test]
fn a_token_that_does_nothing_is_stopped_at_simulation() {
    let anvil = Anvil::start();
    let token = anvil.deploy(&Artifact::solc("Refusals.sol", "QuietToken"), &[]);
    let world = World::on(&anvil).with_account();
    let send = || world.call("transfer", json!({"to": PAYEE, "amount": "5", "token": token}));
    let approved_before = send().exits(4);
    for (reply, cause) in [(2, "nothing"), (1, "returns false")] {
        anvil.invoke(PAYER, token, "treat(address,uint8)", &[&PAYEE, &reply]);
        assert!(send().fails(1, cause).json["approval"].is_null());
    }
    let allow = json!({"token": token, "spender": PAYEE, "amount": "5"});
    world.call("token_approve", allow).fails(1, "returns false");
    let stopped = approve(&world, &approved_before).fails(1, "returns false");
    assert_eq!(stopped.json["transactions"], json!([]));
}

#[test]
fn a_row_whose_token_refuses_only_once_mined_is_not_paid_and_can_be_paid_later() {
    let anvil = Anvil::start();
    let token = anvil.deploy(&Artifact::solc("Refusals.sol", "QuietToken"), &[]);
    let world = impatient(anvil.url());
    write(&world, "pay.csv", &[(PAYEE, 3), (OTHER, 2)]);
    let pay_tokens = || world.call("batch_pay", json!({"file": "pay.csv", "token": token}));
    pause(&anvil);
    let first = approve(&world, &pay_tokens().exits(4)).exits(1);
    let data = calldata("treat(address,uint8)", &[&OTHER, &1]);
    let ahead =
        json!({"from": Anvil::ACCOUNTS[1], "to": token, "data": data, "gasPrice": "0xffffffffff"});
    anvil.rpc("eth_sendTransaction", json!([ahead]));
    go_on(&anvil);

    resume(&world, &first).fails(1, "the token paid nothing");

    anvil.invoke(Anvil::ACCOUNTS[1], token, "treat(address,uint8)", &[&OTHER, &0]);
    approve(&world, &pay_tokens().exits(4)).ok();
    assert_eq!([PAYEE, OTHER].map(|it| anvil.token_balance(token, it)), [avax(3), avax(2)]);
}

#[test]
fn approvals_at_once_get_a_nonce_each_from_a_node_whose_counts_are_stale() {
    for stale in [&["pending"][..], &["pending", "latest"]] {
        let anvil = Anvil::start();
        let proxy = Proxy::start(anvil.url());
        let world = World::at(proxy.url()).with_account();
        let parked = ["1", "2", "3"].map(|amount| pay(&world, amount).exits(4));
        let cache = Mutex::new((Instant::now(), json!("0x0")));
        proxy.rewrite(move |call, reply| {
            let is_stale = stale.iter().any(|&tag| call["params"][1] == tag);
            if call["method"] == "eth_getTransactionCount" && is_stale {
                let mut cache = cache.lock().unwrap();
                if cache.0.elapsed() > Duration::from_secs(2) {
                    *cache = (Instant::now(), reply["result"].clone());
                }
                reply["result"] = cache.1.clone();
            }
        });

        let commands = parked.each_ref().map(|it| vec!["approvals", "approve", approval(it)]);
        race(&world, &commands).into_iter().for_each(|ran| drop(ran.ok()));

        assert_eq!(anvil.balance(PAYEE), avax(6));
    }
}

#[test]
fn a_development_chain_that_was_reset_starts_at_its_own_nonce() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let snapshot = anvil.rpc("evm_snapshot", json!([]));
    approve(&world, &pay(&world, "1").exits(4)).ok();
    anvil.rpc("evm_revert", json!([snapshot]));

    let paid = approve(&world, &pay(&world, "2").exits(4)).ok();

    assert_eq!(
        (&paid.json["transactions"][0]["nonce"], anvil.balance(PAYEE)),
        (&json!(0), avax(2))
    );
}

#[test]
fn a_nonce_that_an_export_to_the_p_chain_used_ends_the_wait() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let world = impatient(proxy.url());
    pause(&anvil);
    let pending = approve(&world, &pay(&world, "3").exits(4)).exits(1);
    anvil.rpc("anvil_dropTransaction", json!([hash(&pending)]));
    anvil.mine(2);
    // As on the C-Chain, the nonce rises in block 2, which has no transaction of the account.
    let export = |ext_data_hash: B256| {
        move |call: &Value, reply: &mut Value| match call["method"].as_str().unwrap() {
            "eth_getTransactionCount"
                if !["0x0", "0x1"].contains(&call["params"][1].as_str().unwrap()) =>
            {
                reply["result"] = json!("0x1");
            }
            "eth_getBlockByNumber" => reply["result"]["extDataHash"] = json!(ext_data_hash),
            _ => {}
        }
    };

    proxy.rewrite(export(alloy_primitives::keccak256([0x80])));
    assert_eq!(resume(&world, &pending).exits(1).text("/status"), "running");
    proxy.heal().rewrite(export(B256::repeat_byte(7)));
    resume(&world, &pending).fails(1, "used by an export to the P- or X-Chain, in block 2");
}

#[test]
fn the_fee_ceiling_follows_a_base_fee_that_no_block_shows_yet() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let world = World::at(proxy.url()).with_account();
    let (before, raised) = (pay(&world, "1").exits(4), 500_000_000_000_u64);
    proxy.rewrite(move |call, reply| {
        if call["method"] == "eth_baseFee" {
            *reply = json!({"jsonrpc": "2.0", "id": call["id"], "result": U256::from(raised)});
        }
    });

    let anew = approve(&world, &before).exits(4);

    assert!(anew.text("/approval/details").contains("the base fee has risen"));
    let sent = anvil.rpc("eth_getTransactionByHash", json!([hash(&approve(&world, &anew).ok())]));
    let ceiling: U256 = serde_json::from_value(sent["maxFeePerGas"].clone()).unwrap();
    assert!(ceiling >= U256::from(2 * raised), "{ceiling}");
}
