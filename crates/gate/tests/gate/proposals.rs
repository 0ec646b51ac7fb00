//! From a tool's calls to a request, and from mined transactions to a result.

use std::fs;

use avalanche_ai_approval::{Origin, Quorum};
use avalanche_ai_evidence::record::{Check, Comparison, Decision, Transactions};
use avalanche_ai_gate::{Caller, MY_WALLET, NameSource};
use avalanche_ai_testkit::Anvil;
use avalanche_ai_types::{Address, Capability, Risk};
use serde_json::{Value, json};

use crate::{reconcile::reconcile, rig::*};

/// Init code that leaves one byte of code.
const DEPLOYMENT: &str = "0x60015ff3";

#[tokio::test]
async fn what_cannot_be_right_is_refused_before_anyone_is_asked() {
    let rig = Rig::new().await;
    for (arguments, code, part) in [
        (payment(Address::ZERO, 1), "zero-address", "recipient"),
        (with(payment(ANN, 1), "from", Address::ZERO), "zero-address", "sender"),
        (json!({"legs": [{"sender": BOB, "to": ANN}]}), "internal", "another sender"),
        (with(payment(ANN, 1), "idempotency_key", " "), "bad-argument", "1 to 200"),
        (with(payment(ANN, 1), "idempotency_key", "k".repeat(201)), "bad-argument", "1 to 200"),
        (payment(STRANGER, 1), "denied", "give the address yourself"),
        (json!({"legs": []}), "done", "Pay"),
    ] {
        rig.task("transfer", arguments).go().await.is(code, part);
    }
    assert!(rig.gate().approvals().list(false, 9).await.unwrap().is_empty());
    rig.ask(with(payment(ANN, 1), "idempotency_key", "k".repeat(200))).await;
}

#[tokio::test]
async fn the_sender_is_the_given_the_default_or_the_only_account_and_must_be_enrolled() {
    let mut rig = Rig::new().await;
    let sender = async |rig: &Rig, from: Value| {
        let arguments = with(json!({"legs": [{"to": ANN}]}), "from", from);
        rig.ask(arguments).await.evm().transactions[0].from
    };
    rig.node.sandbox.fund(BOB, avax(1)).await.unwrap();
    assert_eq!([sender(&rig, json!("me")).await, sender(&rig, json!("bob")).await], [ME, BOB]);

    // With no legs, the call ends as soon as the sender is accepted.
    let on_local = async |rig: &Rig, export: bool| {
        rig.task("transfer", json!({"legs": [], "network": "local", "export": export})).go().await
    };
    on_local(&rig, true).await.is("no-account", "");
    rig.enrol(ANN, Quorum::new(1, vec![approver(1)]).unwrap());
    on_local(&rig, false).await.is("done", "");
    rig.names.push(name(MY_WALLET, BOB, NameSource::OwnAccount));
    assert_eq!(sender(&rig, Value::Null).await, BOB);
    on_local(&rig, false).await.is("unknown-account", "add export=true");
    on_local(&rig, true).await.is("done", "");
    rig.local.chain_id = Some(31_337);
    let elsewhere = json!({"legs": [], "network": "local", "from": ANN});
    rig.task("transfer", elsewhere).go().await.is("chain-not-enrolled", "31337");
}

#[tokio::test]
async fn a_request_holds_the_simulation_and_an_export_needs_no_signature() {
    let rig = Rig::new().await;
    let sent = rig.ask(payment(ANN, 1)).await;
    let (request, payload) = (sent.request(), sent.evm());
    assert_eq!((payload.labels, request.risk), (vec!["leg 1".to_owned()], Risk::Critical));
    assert_eq!((payload.effects.transfers[0].amount, payload.assets.len()), (avax(1), 1));
    assert_eq!(sent.records::<Decision>().len(), 1);
    let exported = rig.ask(with(payment(ANN, 1), "export", true)).await.request();
    assert_eq!(
        (exported.permissions, exported.risk),
        ([Capability::TxPrepare].into(), Risk::Medium)
    );
}

#[tokio::test]
async fn a_tools_minimum_is_approved_and_nothing_is_signed_that_falls_short_of_it() {
    let rig = Rig::new().await;
    let task = rig.ask(with(payment(ANN, 1), "least_back", 2)).await;
    assert_eq!(task.evm().minimum.unwrap().amount, avax(2));
    task.approve().await;
    assert_eq!(rig.holds(ANN).await, 0);
}

#[tokio::test]
async fn a_precompile_that_is_not_modelled_is_never_approved_unseen() {
    let (mut rig, anvil) = (Rig::new().await, Anvil::start());
    rig.local.rpc_url = Some(anvil.url().parse().unwrap());
    rig.add_approver(1);
    let (warp, contract) = ("0200000000000000000000000000000000000005", Address::repeat_byte(7));
    anvil.rpc("anvil_setCode", json!([format!("0x{warp}"), "0x01"]));
    // It stores a word, which costs more gas than what takes its place.
    anvil.rpc("anvil_setCode", json!([contract, "0x60015f55"]));
    let legs = json!([{"to": contract, "data": "0x01020304"}]);
    let task = rig
        .ask(json!({"legs": legs, "export": true, "network": "local", "from": Anvil::ACCOUNTS[0]}))
        .await;
    assert!(!task.evm().inconclusive);

    anvil.rpc("anvil_setCode", json!([contract, format!("0x5f5f5f5f5f73{warp}5af1")]));
    task.sign(Some(&key(1))).await.unwrap();
    task.go().await.is("awaiting-approval", "");
    assert!(task.warning("changed").unwrap().contains("has become inconclusive"));
    assert!(task.evm().inconclusive && !task.request().notes.is_empty());
    task.sign(Some(&key(1))).await.unwrap();
    task.go().await.is("done", "Exported");

    let hash = anvil.send(Anvil::ACCOUNTS[0], contract, avax(0), [1, 2, 3, 4]).hash;
    reconcile(&rig, &task, &[hash]).await.is("done", "cannot be measured");
}

#[tokio::test]
async fn each_beneficiary_is_traced_to_whoever_named_them() {
    let mut rig = Rig::new().await;
    let [filed, paid, project] = [1, 2, 3].map(Address::repeat_byte);
    fs::write(rig.path("list.csv"), format!("to;\n{filed};")).unwrap();
    rig.names.push(name("vault", project, NameSource::Repository));
    let made = rig.pay(json!({"legs": [{"data": DEPLOYMENT}]})).await.steps("contract")[0].take();
    let made: Address = serde_json::from_value(made).unwrap();
    let said = |to: Address, caller: Caller| {
        let mut task = rig.task("transfer", payment(to, 1));
        task.scope.caller = caller;
        task
    };
    let operator = |words: &str| Caller::Operator { words: words.into() };
    let client = |words: &str| Caller::Client { words: words.into() };
    said(paid, operator(&paid.to_string())).parked().await.approve().await.is("done", "");
    for (to, caller, origin) in [
        (ANN, client(""), Origin::Contact),
        (STRANGER, operator(&STRANGER.to_string()), Origin::Operator),
        (STRANGER, client(&STRANGER.to_string()), Origin::McpClient),
        (filed, operator("Pay list.csv"), Origin::File),
        (filed, client("Pay list.csv"), Origin::McpClient),
        (paid, operator(""), Origin::Approved),
        (paid, client(&paid.to_string()), Origin::Approved),
        (paid, operator(&paid.to_string()), Origin::Operator),
        (made, operator(""), Origin::Deployed),
    ] {
        assert_eq!(said(to, caller).parked().await.evm().beneficiaries[0].origin, origin, "{to}");
    }
    said(project, operator("")).go().await.is("denied", "untrusted-beneficiary");

    rig.save(&["list.csv"]).await;
    said(filed, operator("Pay list.csv")).go().await.is("denied", "untrusted-beneficiary");
    said(filed, client("Pay list.csv")).parked().await;
}

#[tokio::test]
async fn a_contract_stays_known_as_deployed_here_after_it_is_paid() {
    let rig = Rig::new().await;
    let deployment = rig.ask(json!({"legs": [{"data": DEPLOYMENT, "avax": 1}]})).await;
    assert_eq!(deployment.evm().beneficiaries[0].origin, Origin::Deployed);
    let contract = ME.create(0);
    let said = deployment.approve().await;
    said.is("done", &format!("The contract is at {contract}."));
    assert!(said.result().facts.iter().any(|it| it.name == "created"));
    rig.pay(payment(contract, 1)).await;
    assert_eq!(rig.ask(payment(contract, 2)).await.evm().beneficiaries[0].origin, Origin::Deployed);
}

#[tokio::test]
async fn a_result_tells_what_was_mined_with_the_senders_facts_first() {
    let rig = Rig::new().await;
    let task = rig.ask(payment(ANN, 2)).await;
    let said = task.approve().await;
    let hash = task.sent().await[0].hash;
    said.is("done", &format!("Transaction {hash} was mined on sandbox, for a fee of 0.000"));
    said.is("done", "This was a rehearsal");
    let facts = said.result().facts.iter().map(|it| (&*it.name, it.block));
    let names = ["sent", "sent_base_units", "fee", "received", "received_base_units", "status"];
    assert_eq!(facts.collect::<Vec<_>>(), names.map(|name| (name, Some(1))));
    assert_eq!(said.result().output["gaps"], json!([]));
    assert_eq!(task.records::<Comparison>()[0].verdict, Check::Verified);
    let states =
        task.records::<Transactions>().into_iter().map(|it| it.transactions[0].state.name());
    assert_eq!(states.collect::<Vec<_>>(), ["signed", "mined"]);
    assert_eq!(task.go().await.result(), said.result());

    let both = rig.pay(json!({"legs": [{"to": ANN, "avax": 1}, {"to": BOB, "avax": 1}]})).await;
    both.is("done", "2 transactions were mined");
}

#[tokio::test]
async fn what_no_longer_holds_at_execution_is_void_or_asked_anew() {
    let mut rig = Rig::new().await;
    let tripwire = rig.tripwire().await;
    let (doomed, deployment) = (
        rig.ask(payment(tripwire, 1)).await,
        rig.ask(json!({"legs": [{"data": DEPLOYMENT}]})).await,
    );
    rig.pay(payment(ANN, 1)).await;
    rig.trip().await;
    doomed.approve().await.is("reverted", "");
    assert_eq!(doomed.state().await, "void");
    let first = deployment.id();
    deployment.approve().await.is("awaiting-approval", "");
    assert!(deployment.warning("changed").unwrap().contains("bound to nonce 0"));
    assert_eq!(rig.gate().approvals().case(first).await.unwrap().state.name(), "superseded");
}

#[tokio::test]
async fn a_nodes_count_of_nonces_is_not_taken_on_trust() {
    let mut rig = Rig::new().await;
    rig.stall();
    let pending = |count: u64| {
        rig.node.rewrite("eth_getTransactionCount", move |params, real| {
            Ok(if params[1] == "pending" { json!(format!("{count:#x}")) } else { real })
        });
    };
    let deployment = rig.ask(json!({"legs": [{"data": DEPLOYMENT}]})).await;
    pending(1);
    deployment.approve().await.is("awaiting-approval", "");
    assert!(deployment.warning("changed").unwrap().contains("the next nonce is 1, not 0"));
    let task = rig.ask(payment(ANN, 1)).await;
    for absurd in [u64::MAX - 9, (1 << 53) + 1] {
        pending(absurd);
        task.sign(None).await.ok();
        task.go()
            .await
            .is("awaiting-approval", "absurd nonce")
            .is("awaiting-approval", "tasks resume");
    }
    pending(1 << 53);
    task.go().await.is("running", "Not confirmed");
}
