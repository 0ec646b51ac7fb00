//! Mainnet: nothing is signed, a wallet or a Safe gets the transactions, and the loop is closed.

use alloy_primitives::keccak256;
use avalanche_ai_testkit::{Anvil, Artifact, Proxy, Ran, World, cast};
use avalanche_ai_types::{Address, B256, Bytes, U256};
use serde_json::{Value, json};

use crate::paying::{PAYEE, PAYER, approve, avax, pay};

/// A world with no account, whose mainnet is served at `url`.
pub(crate) fn on_mainnet(url: &str) -> World {
    let settings = format!("default_network = \"mainnet\"\nnetworks.mainnet.rpc_url = \"{url}\"");
    World::default().configure(&settings).with_passphrase(World::PASSPHRASE)
}

fn export(world: &World, from: Address) -> Ran {
    let parked =
        world.call("transfer", json!({"to": PAYEE, "amount": "2", "from": from, "export": true}));
    approve(world, &parked.exits(4)).ok()
}

fn reconcile(world: &World, task: &Ran, hash: impl ToString) -> Ran {
    world.cli(&["tasks", "reconcile", task.id(), &hash.to_string()])
}

fn calldata(arguments: &[&str]) -> Bytes {
    cast(&[&["calldata"], arguments].concat()).trim().parse().unwrap()
}

/// A real Safe, whose one owner is `PAYER`.
pub(crate) fn deploy_safe(anvil: &Anvil) -> Address {
    let artifact = |name: &str| {
        Artifact::npm(&format!(
            "@safe-global/safe-smart-account/build/artifacts/contracts/{name}.json"
        ))
    };
    let singleton = anvil.deploy(&artifact("Safe.sol/Safe"), &[]);
    let safe = anvil
        .deploy(&artifact("proxies/SafeProxy.sol/SafeProxy"), singleton.into_word().as_slice());
    let zero = Address::ZERO.to_string();
    let setup = "setup(address[],uint256,address,bytes,address,address,uint256,address)";
    anvil.send(
        PAYER,
        safe,
        U256::ZERO,
        calldata(&[setup, &format!("[{PAYER}]"), "1", &zero, "0x", &zero, &zero, "0", &zero]),
    );
    safe
}

/// Has the owner execute the only call of an export's batch file.
pub(crate) fn execute(anvil: &Anvil, safe: Address, exported: &Ran) -> B256 {
    let [to, value, data] = ["to", "value", "data"]
        .map(|field| exported.text(&format!("/calls/0/output/safe_batch/transactions/0/{field}")));
    let zero = Address::ZERO.to_string();
    let execute = "execTransaction(address,uint256,bytes,uint8,uint256,uint256,uint256,address,address,bytes)";
    let by_the_sender = format!("{}{:064}01", PAYER.into_word(), 0);
    let data =
        calldata(&[execute, to, value, data, "0", "0", "0", "0", &zero, &zero, &by_the_sender]);
    anvil.send(PAYER, safe, U256::ZERO, data).hash
}

#[test]
fn a_payment_on_mainnet_is_denied_before_the_node_is_asked() {
    let anvil = Anvil::with(43114, &[]);
    let proxy = Proxy::start(anvil.url());
    pay(&on_mainnet(proxy.url()), "1").fails(3, "deny-mainnet-state-change");
    assert!(proxy.requests().is_empty());
}

#[test]
fn an_export_is_not_paid_until_a_matching_transaction_is_reconciled() {
    let anvil = Anvil::with(43114, &[]);
    let world = on_mainnet(anvil.url());
    let earlier = anvil.send(PAYER, PAYEE, avax(2), []);
    let [exported, again] = [(); 2].map(|()| export(&world, PAYER));
    assert_eq!(exported.json["receipt"]["labels"], json!(["exported, not paid"]));
    assert_eq!((&exported.json["transactions"], anvil.balance(PAYEE)), (&json!([]), avax(2)));

    reconcile(&world, &exported, earlier.hash).fails(5, "before this was asked");
    reconcile(&world, &exported, anvil.send(PAYER, PAYEE, avax(3), []).hash)
        .fails(5, "none of the exported");
    let paid = anvil.send(PAYER, PAYEE, avax(2), []);
    assert_eq!(
        reconcile(&world, &exported, paid.hash).ok().verdict("tx-outcome"),
        Some("verified")
    );
    reconcile(&world, &again, paid.hash).fails(5, "already settled");
    reconcile(&world, &exported, paid.hash).ok();
    let second = anvil.send(PAYER, PAYEE, avax(2), []);
    reconcile(&world, &exported, second.hash).fails(5, "paid twice");
    reconcile(&world, &again, second.hash).ok();
}

#[test]
fn a_safe_gets_a_batch_file_and_its_execution_reconciles() {
    let anvil = Anvil::with(43114, &[]);
    let safe = deploy_safe(&anvil);
    anvil.set_balance(safe, avax(2));

    let world = on_mainnet(anvil.url());
    let exported = export(&world, safe);
    let file = std::fs::read_to_string(exported.text("/calls/0/output/file")).unwrap();
    let batch: Value = serde_json::from_str(&file).unwrap();
    let (created, description) = (&batch["createdAt"], &batch["meta"]["description"]);
    let spelled = format!(
        r#"{{["chainId","createdAt","meta","transactions","version"]"43114",{created},{{["createdFromSafeAddress","description","name"]"{safe}",{description},null,}},[{{["data","to","value"]"0x","{PAYEE}","2000000000000000000",}}],"1.0",}}"#
    );
    assert_eq!(batch["meta"]["checksum"], json!(keccak256(spelled)));

    let executed = execute(&anvil, safe, &exported);
    assert_eq!(reconcile(&world, &exported, executed).ok().verdict("tx-outcome"), Some("verified"));
}
