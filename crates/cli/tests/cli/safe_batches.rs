//! A long export comes in batches that a real Safe can execute, through the real MultiSend.

use alloy_sol_types::SolCall;
use avalanche_ai_chain::interfaces::{MultiSend::multiSendCall, Safe::execTransactionCall};
use avalanche_ai_testkit::{Anvil, Artifact, Token};
use avalanche_ai_types::{Address, B256, Bytes, U256};
use serde_json::{Value, from_value, json};

use crate::{
    export::{deploy_safe, on_mainnet},
    paying::{PAYER, approve, avax},
};

fn artifact(name: &str) -> Artifact {
    Artifact::npm(&format!("@safe-global/safe-smart-account/build/artifacts/contracts/{name}.json"))
}

fn payee(row: u64) -> Address {
    Address::from_word(alloy_primitives::keccak256(row.to_be_bytes()))
}

/// The calldata with which Safe's app has the only owner execute a batch file.
fn execution(multi_send: Address, batch: &Value) -> Vec<u8> {
    let pack = |call: &Value| {
        let (to, value, data): (Address, U256, Bytes) =
            from_value(json!([call["to"], call["value"], call["data"]])).unwrap();
        let [value, length] = [value, U256::from(data.len())].map(B256::from);
        [&[0], &to[..], &value[..], &length[..], &data[..]].concat()
    };
    let transactions = batch["transactions"].as_array().unwrap().iter().flat_map(pack).collect();
    execTransactionCall {
        to: multi_send,
        value: U256::ZERO,
        data: multiSendCall { transactions }.abi_encode().into(),
        operation: 1,
        safeTxGas: U256::ZERO,
        baseGas: U256::ZERO,
        gasPrice: U256::ZERO,
        gasToken: Address::ZERO,
        refundReceiver: Address::ZERO,
        signatures: [&PAYER.into_word()[..], &[0; 32], &[1]].concat().into(),
    }
    .abi_encode()
}

/// Exports a payment of 1 to each of `rows` new accounts, has a `SafeL2` execute every batch file,
/// checks that it reconciles and that each account was paid once, and gives the number of files.
fn batches(rows: u64, symbol: &str, block_gas_limit: u64) -> usize {
    let anvil = Anvil::with(43114, &["--gas-limit", &block_gas_limit.to_string()]);
    let safe = deploy_safe(&anvil);
    let singleton = from_value(anvil.rpc("eth_getStorageAt", json!([safe, "0x0", "latest"])));
    anvil.install(&artifact("SafeL2.sol/SafeL2"), Address::from_word(singleton.unwrap()));
    let multi_send =
        anvil.deploy(&artifact("libraries/MultiSendCallOnly.sol/MultiSendCallOnly"), &[]);
    let token = Token::new("PAY", 18).deploy(&anvil);
    anvil.mint(token, safe, avax(rows).to());
    anvil.set_balance(safe, avax(rows));
    let world = on_mainnet(anvil.url())
        .configure(&format!("networks.mainnet.tokens.PAY.address = '{token}'"));
    world.file("pay.csv", (0..rows).map(|row| format!("{},1\n", payee(row))).collect::<String>());
    let arguments = json!({"file": "pay.csv", "token": symbol, "from": safe, "export": true});

    let exported = approve(&world, &world.call("batch_pay", arguments).exits(4)).ok();

    let output = &exported.json["calls"][0]["output"];
    let files: Vec<String> = from_value(output["files"].clone()).unwrap();
    assert_eq!([&output["file"], &output["safe_batch"]].map(Value::is_null), [files.len() > 1; 2]);
    let mut reconcile = world.command(&["tasks", "reconcile", exported.id()]);
    for (at, file) in files.iter().enumerate() {
        let batch: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        assert_eq!(batch, output["safe_batches"][at]);
        let (data, gas) = (Bytes::from(execution(multi_send, &batch)), U256::from(block_gas_limit));
        let mined = anvil.transact(json!({"from": PAYER, "to": safe, "data": data, "gas": gas}));
        assert!(mined.succeeded, "batch {at} of {}", files.len());
        let raw: Bytes =
            from_value(anvil.rpc("eth_getRawTransactionByHash", json!([mined.hash]))).unwrap();
        assert!(raw.len() <= 128 << 10, "{} bytes", raw.len());
        reconcile.arg(mined.hash.to_string());
    }
    let reconciled = reconcile.output().unwrap();
    assert!(reconciled.status.success(), "{reconciled:?}");
    let held = |account| match symbol {
        "AVAX" => anvil.balance(account),
        _ => anvil.token_balance(token, account),
    };
    assert!((0..rows).all(|row| held(payee(row)) == avax(1)));
    assert_eq!(held(safe), U256::ZERO);
    files.len()
}

#[test]
fn token_rows_are_cut_to_the_gas_limit_of_a_block() {
    assert_eq!(batches(900, "PAY", 15_000_000), 6);
}

#[test]
fn token_rows_are_cut_to_the_size_that_a_node_takes() {
    assert_eq!(batches(900, "PAY", 100_000_000), 2);
}

#[test]
fn coin_rows_cost_more_in_a_batch_than_alone_and_still_fit() {
    assert_eq!(batches(300, "AVAX", 8_000_000), 3);
}

#[test]
fn rows_that_fit_stay_in_one_batch() {
    assert_eq!(batches(50, "PAY", 15_000_000), 1);
}
