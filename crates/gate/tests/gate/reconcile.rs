//! Exports, and the transactions that somebody else made of them.

use alloy_primitives::keccak256;
use avalanche_ai_evidence::record::{Case, ToolResult};
use avalanche_ai_gate::{Gate, Outcome, Scope};
use avalanche_ai_simulate::Call;
use avalanche_ai_store::{Batch, Query, Write};
use avalanche_ai_types::B256;
use serde_json::{Value, json};

use crate::rig::*;

async fn export(rig: &Rig, arguments: Value) -> Task {
    let task = rig.ask(with(arguments, "export", true)).await;
    task.approve().await.is("done", "Exported, not paid");
    task
}

async fn cases(task: &Task) -> Vec<Case> {
    vec![task.gate.approvals().case(task.id()).await.unwrap()]
}

pub(crate) async fn reconcile(rig: &Rig, task: &Task, hashes: &[B256]) -> Said {
    let exports = Gate::exports(task.scope.journal.task(), cases(task).await).unwrap();
    let scope = Scope { network: task.evm().network.name, ..rig.scope() };
    task.gate.reconcile(&scope, &exports, hashes).await.unwrap();
    Said(Outcome::Ended(Box::new(scope.journal.records::<ToolResult>().unwrap().remove(0))))
}

#[tokio::test]
async fn only_a_used_export_can_be_reconciled() {
    let rig = Rig::new().await;
    let (waiting, sent) =
        (rig.ask(with(payment(ANN, 1), "export", true)).await, rig.ask(payment(ANN, 1)).await);
    sent.approve().await;
    for task in [waiting, sent] {
        assert_eq!(
            code(Gate::exports(task.scope.journal.task(), cases(&task).await)),
            "not-exported"
        );
    }
}

#[tokio::test]
async fn an_export_tells_what_is_to_be_sent_and_a_deployment_has_no_batch_file() {
    let rig = Rig::new().await;
    let said = export(&rig, payment(ANN, 2)).await.go().await;
    assert_eq!(said.result().facts[0].reading(), "2 AVAX");
    let batch = std::fs::read(said.result().output["file"].as_str().unwrap()).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&batch).unwrap(),
        said.result().output["safe_batch"]
    );
    let deployment = export(&rig, json!({"legs": [{"data": "0x00"}]})).await;
    deployment.go().await.is("done", "cannot hold a deployment");
}

#[tokio::test]
async fn each_exported_call_needs_a_later_transaction_of_its_own() {
    let rig = Rig::new().await;
    let legs = json!({"legs": [{"to": ANN, "avax": 1}, {"to": BOB, "avax": 2}]});
    let early = rig.send(ANN, 1).await;
    let [task, twin] = [export(&rig, legs.clone()).await, export(&rig, legs).await];
    let [ann, bob, other] =
        [rig.send(ANN, 1).await, rig.send(BOB, 2).await, rig.send(BOB, 3).await];
    reconcile(&rig, &task, &[B256::ZERO]).await.is("not-mined", "");
    for (task, hashes, finding) in [
        (&task, vec![early, bob], "mined before this was asked for"),
        (&task, vec![ann, bob, other], "makes none of the exported calls"),
        (&task, vec![ann], "1 of the 2 exported calls are in none"),
        (&task, vec![bob, ann, ann], "Paid as approved"),
        (&task, vec![ann, bob], "Paid as approved"),
        (&twin, vec![ann, bob], "has already settled"),
    ] {
        reconcile(&rig, task, &hashes).await.is("done", finding);
    }
    let again = rig.send(ANN, 1).await;
    reconcile(&rig, &task, &[bob, again]).await.is("done", "so it was paid twice");
    rig.node.sandbox.reset(None).await.unwrap();
    reconcile(&rig, &task, &[rig.send(ANN, 1).await]).await.is("done", "another chain");
}

#[tokio::test]
async fn one_reconciliation_settles_an_export() {
    let rig = Rig::new().await;
    let task = export(&rig, payment(ANN, 1)).await;
    for finding in ["Paid as approved", "so it was paid twice"] {
        reconcile(&rig, &task, &[rig.send(ANN, 1).await]).await.is("done", finding);
    }
}

/// What each exported payment was settled by, the newest first.
async fn settlements(rig: &Rig, limit: usize) -> Vec<Vec<B256>> {
    let payments = rig.context("sandbox").await.exported_payments(limit).await.unwrap();
    payments.into_iter().map(|it| it.settled_by).collect()
}

#[tokio::test]
async fn an_export_is_in_the_outbox_until_it_is_settled_and_is_no_signed_transaction() {
    let rig = Rig::new().await;
    let (first, _open) = (export(&rig, payment(ANN, 1)).await, export(&rig, payment(BOB, 1)).await);
    let hash = rig.send(ANN, 1).await;
    reconcile(&rig, &first, &[hash]).await.is("done", "Paid as approved");
    assert_eq!(settlements(&rig, 1).await, [vec![], vec![hash]]);
    assert_eq!(settlements(&rig, 0).await, [Vec::<B256>::new()]);
    assert!(rig.gate().outbox().submissions(false, 9).await.unwrap().is_empty());
}

#[tokio::test]
async fn the_exports_of_the_first_release_are_found_and_settled_once() {
    let rig = Rig::new().await;
    let (settled, open) =
        (export(&rig, payment(ANN, 1)).await, export(&rig, payment(BOB, 1)).await);
    let [ann, bob] = [rig.send(ANN, 1).await, rig.send(BOB, 1).await];
    reconcile(&rig, &settled, &[ann]).await.is("done", "Paid as approved");
    // That release kept no entry, and the first hash of a settled export under its id.
    let entries = rig.store.list(Query::all("exports")).await.unwrap();
    let mut writes: Vec<_> = entries.iter().map(|it| Write::delete("exports", &it.key)).collect();
    writes.push(Write::put("reconciled", settled.id(), &ann).unwrap());
    rig.store.commit(Batch { records: Vec::new(), writes }).await.unwrap();

    reconcile(&rig, &settled, &[rig.send(ANN, 1).await]).await.is("done", "so it was paid twice");
    assert_eq!(settlements(&rig, 9).await, [vec![], vec![ann]]);
    reconcile(&rig, &open, &[bob]).await.is("done", "Paid as approved");
    assert_eq!(settlements(&rig, 9).await, [[bob], [ann]]);
}

#[tokio::test]
async fn a_transaction_that_reverted_pays_no_export() {
    let mut rig = Rig::new().await;
    let tripwire = rig.tripwire().await;
    let task = export(&rig, payment(tripwire, 1)).await;
    rig.trip().await;
    reconcile(&rig, &task, &[rig.send(tripwire, 1).await]).await.is("done", "reverted.");
}

#[tokio::test]
async fn a_contracts_export_needs_its_own_event_of_success_and_the_call_in_the_calldata() {
    let rig = Rig::new().await;
    // It emits the first word of its calldata as an event's topic.
    let [safe, other] = [rig.deploy("5f355f5fa1").await, rig.deploy("5f355f5fa100").await];
    let task = export(&rig, json!({"from": safe, "legs": [{"to": ANN, "data": "0xabcdef"}]})).await;
    let success = keccak256("ExecutionSuccess(bytes32,uint256)");
    for (contract, topic, to, data, finding) in [
        (other, success, ANN, "abcdef", "makes none"),
        (safe, B256::ZERO, ANN, "abcdef", "makes none"),
        (safe, success, BOB, "abcdef", "makes none"),
        (safe, success, ANN, "abcd00", "makes none"),
        (safe, success, ANN, "abcdef", "Paid as approved"),
    ] {
        let data = format!("{topic:x}{to:x}{data}").parse().unwrap();
        let call = Call { from: ME, to: Some(contract), data, ..Call::default() };
        reconcile(&rig, &task, &[rig.node.transact(call).await]).await.is("done", finding);
    }
}
