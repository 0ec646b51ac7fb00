//! What becomes of signed transactions, whatever the node does.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use avalanche_ai_chain::RpcError;
use avalanche_ai_evidence::record::{Check, Comparison, Transactions};
use avalanche_ai_gate::{CANCEL, SPEED_UP};
use avalanche_ai_types::Address;
use serde_json::{Value, json};

use crate::rig::*;

const COUNT: &str = "eth_getTransactionCount";
const RECEIPT: &str = "eth_getTransactionReceipt";

fn two_legs(first: Address) -> Value {
    json!({"legs": [{"to": first, "avax": 1}, {"to": BOB, "avax": 2}]})
}

async fn stalled() -> (Rig, Task) {
    let mut rig = Rig::new().await;
    rig.stall();
    let task = rig.in_flight(payment(ANN, 1)).await;
    (rig, task)
}

async fn replacing(rig: &Rig, tool: &str, task: &Task) -> Task {
    let replacement = rig.task(tool, json!({"hash": task.sent().await[0].hash})).parked().await;
    replacement.approve().await.is("running", "");
    replacement
}

fn verdict(task: &Task) -> Check {
    task.records::<Comparison>().pop().unwrap().verdict
}

#[tokio::test]
async fn a_call_waits_for_its_block_and_records_only_changes() {
    let (mut rig, task) = stalled().await;
    task.go()
        .await
        .is("running", "is pending")
        .is("running", "Do not ask for it again")
        .lacks("leg");
    assert_eq!(task.records::<Transactions>().len(), 2);
    rig.mining_wait = Duration::from_secs(9);
    let task = Task { gate: rig.gate(), ..task };
    let mining = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        rig.node.mine(0).await;
    };
    tokio::join!(task.go(), mining).0.is("done", "");
}

#[tokio::test]
async fn nothing_is_offered_after_a_transaction_that_the_node_did_not_take() {
    for (words, fate) in [
        ("insufficient funds", "no node has taken it: the node refuses it"),
        ("upstream timed out", "its outcome is unknown"),
    ] {
        let mut rig = Rig::new().await;
        rig.stall();
        rig.node.refuse(SEND, words);
        rig.in_flight(two_legs(ANN)).await.go().await.is("running", fate);
        assert_eq!(rig.node.held().len(), 1);
    }
}

#[tokio::test]
async fn what_the_node_has_is_not_sent_again() {
    let (rig, task) = stalled().await;
    rig.node.mine(0).await;
    rig.node.hold();
    rig.node.rewrite(COUNT, |_, _| Ok(json!("0x0")));
    task.go().await.is("running", "is pending");
    assert!(rig.node.held().is_empty());
}

#[tokio::test]
async fn recovery_attends_to_each_account_once_and_tells_what_failed() {
    let (rig, first) = stalled().await;
    let second = rig.in_flight(payment(BOB, 1)).await;
    assert_eq!([first.sent().await[0].nonce, second.sent().await[0].nonce], [0, 1]);
    let gate = rig.gate();
    assert_eq!(gate.outbox().submissions(true, 1).await.unwrap().len(), 1);
    rig.node.refuse(COUNT, "out of order");
    assert_eq!(gate.recover().await.unwrap().len(), 1);
    first.go().await.is("running", "The last look failed");
    rig.node.heal();
    for _ in 0..2 {
        assert!(gate.recover().await.unwrap().is_empty());
    }
    assert!(gate.outbox().submissions(true, 9).await.unwrap().is_empty());
    assert_eq!([rig.holds(ANN).await, rig.holds(BOB).await], [1, 1]);
}

#[tokio::test]
async fn a_simulation_counts_what_is_in_flight_and_not_yet_mined() {
    let mut rig = Rig::new().await;
    rig.stall();
    let first = rig.in_flight(payment(ANN, 6000)).await;
    let too_much = rig.task("transfer", payment(BOB, 6000)).go().await;
    assert!(too_much.result().error.is_some());
    replacing(&rig, SPEED_UP, &first).await;
    rig.node.mine(0).await;
    rig.ask(payment(BOB, 3000)).await;
}

#[tokio::test]
async fn a_reset_drops_what_the_sandbox_had_not_mined() {
    let (rig, task) = stalled().await;
    assert!(rig.context("sandbox").await.own_payments(9).await.unwrap()[0].in_flight);
    rig.node.sandbox.reset(None).await.unwrap();
    task.go().await.is("nonce-used", "the sandbox was reset").lacks("succeeded");
    assert!(rig.context("sandbox").await.own_payments(9).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_revert_fails_the_call_and_the_rest_is_told() {
    let mut rig = Rig::new().await;
    let tripwire = rig.tripwire().await;
    rig.stall();
    let task = rig.in_flight(two_legs(tripwire)).await;
    rig.trip().await;
    rig.node.heal();
    task.go().await;
    let said = task.go().await;
    said.is(
        "tx-reverted",
        "(leg 1) on sandbox was mined in block 4 and reverted, after spending 2",
    );
    said.is("tx-reverted", "1 of the 2 succeeded");
    assert_eq!(verdict(&task), Check::Failed);
}

#[tokio::test]
async fn a_speed_up_carries_the_payment_whichever_of_the_two_is_mined() {
    for mined in [0, 1] {
        let (rig, task) = stalled().await;
        let faster = replacing(&rig, SPEED_UP, &task).await;
        assert_eq!(faster.warning("repeat"), None);
        rig.node.mine(mined).await;
        let tasks = [task, faster];
        let hash = tasks[mined].sent().await[0].hash;
        for task in &tasks {
            task.go().await.is("done", &format!("Transaction {hash} was mined"));
        }
        assert_eq!(tasks[1 - mined].sent().await[0].replaced_by, Some(hash));
        rig.task(CANCEL, json!({"hash": hash})).go().await.is("not-in-flight", "");
    }
}

#[tokio::test]
async fn a_speed_up_that_reverts_or_comes_too_late_pays_nothing() {
    let mut rig = Rig::new().await;
    let tripwire = rig.tripwire().await;
    rig.stall();
    let task = rig.in_flight(payment(tripwire, 1)).await;
    let late = rig.task(CANCEL, json!({"hash": task.sent().await[0].hash})).parked().await;
    replacing(&rig, SPEED_UP, &task).await;
    rig.trip().await;
    rig.node.mine(1).await;
    task.go().await.is("tx-replaced", "was mined in its place");
    late.approve().await.is("not-in-flight", "nothing left to replace");
}

#[tokio::test]
async fn the_search_for_what_took_a_nonce_finds_it_at_any_depth() {
    for blocks_since in [0, 1, 2, 5, 6] {
        let (rig, task) = stalled().await;
        for _ in 0..9 {
            rig.trip().await;
        }
        let taker = rig.send(ME, 0).await;
        for _ in 0..blocks_since {
            rig.send(ME, 0).await;
        }
        task.go().await.is("nonce-used", &format!("nonce 0 was used elsewhere, by {taker}"));
        assert_eq!(verdict(&task), Check::Failed);
    }
}

#[tokio::test]
async fn a_payment_whose_receipt_is_withheld_stays_in_flight() {
    let (rig, task) = stalled().await;
    rig.node.mine(0).await;
    rig.node.rewrite(RECEIPT, |_, _| Ok(Value::Null));
    task.go().await.is("running", "in a block, with no receipt yet");
}

#[tokio::test]
async fn a_count_that_no_block_bears_out_drops_nothing_unless_the_account_has_code() {
    let (rig, task) = stalled().await;
    rig.trip().await;
    rig.node.rewrite(COUNT, |_, _| Ok(json!("0x1")));
    task.go().await.is("running", "none of its blocks uses it");
    rig.node.rewrite(COUNT, |params, _| Ok(json!(if params[1] == "0x0" { "0x0" } else { "0x1" })));
    task.go().await.is("running", "none of its blocks uses it");
    rig.node.rewrite("eth_getCode", |params, real| {
        Ok(if params[1] == "0x1" { json!("0xef0100") } else { real })
    });
    task.go().await.is("nonce-used", "nonce 0 was used elsewhere, in block 1");
}

#[tokio::test]
async fn a_payment_that_the_node_has_forgotten_may_have_been_paid() {
    let mut rig = Rig::new().await;
    rig.stall();
    let batch = json!({"file": "pay.csv", "legs": [{"to": ANN, "avax": 1}]});
    let task = rig.in_flight(batch.clone()).await;
    rig.send(ME, 0).await;
    rig.node.rewrite(COUNT, |params, real| match params[1] == "0x0" {
        true => Err(RpcError::new("missing trie node")),
        false => Ok(real),
    });
    task.go().await.is("tx-untraceable", "It may have been paid");
    assert_eq!(verdict(&task), Check::Unverifiable);
    rig.task("transfer", batch.clone()).go().await.is("tx-untraceable", "1 row of the file");
    // A node with more history shows that it was never mined.
    rig.heal();
    rig.ask(batch).await.approve().await.is("done", "");
    assert_eq!(rig.holds(ANN).await, 1);
}

#[tokio::test]
async fn only_what_waits_behind_an_unused_nonce_is_told_so() {
    let (rig, first) = stalled().await;
    rig.node.rewrite(COUNT, |params, real| {
        Ok(if params[1] == "pending" { json!("0x2") } else { real })
    });
    let behind = rig.in_flight(payment(BOB, 1)).await;
    behind.go().await.lacks("it waits for nonce");
    rig.node.heal();
    rig.node.hold();
    behind.go().await.is("running", "it waits for nonce 1");
    first.go().await.lacks("it waits for nonce");
    assert_eq!(rig.in_flight(payment(BOB, 2)).await.sent().await[0].nonce, 1);
}

#[tokio::test]
async fn a_receipt_that_is_lost_again_leaves_a_mined_payment_unverifiable() {
    let (rig, task) = stalled().await;
    rig.node.mine(0).await;
    rig.gate().recover().await.unwrap();
    rig.node.rewrite(RECEIPT, |_, _| Ok(Value::Null));
    let said = task.go().await;
    said.is("done", "was mined").lacks("for a fee");
    assert!(said.result().output["gaps"][0].as_str().unwrap().contains("no longer has every"));
    assert_eq!(verdict(&task), Check::Unverifiable);
}

#[tokio::test]
async fn a_number_that_the_ledger_cannot_hold_is_left_out() {
    for (gas, kept) in [(1_u64 << 53, true), ((1 << 53) + 1, false)] {
        let (rig, task) = stalled().await;
        rig.node.mine(0).await;
        rig.node.rewrite(RECEIPT, move |_, real| Ok(with(real, "gasUsed", format!("{gas:#x}"))));
        task.go().await.is("done", "");
        assert_eq!(task.sent().await[0].gas_used, kept.then_some(gas));
    }
}

#[tokio::test]
async fn a_cancellation_sends_nothing_to_its_own_sender_and_asking_twice_is_no_repeat() {
    let (rig, task) = stalled().await;
    let stuck = json!({"hash": task.sent().await[0].hash});
    for _ in 0..2 {
        let cancel = rig.task(CANCEL, stuck.clone()).parked().await;
        let tx = &cancel.evm().transactions[0];
        assert_eq!((tx.to, tx.value.0, tx.data.len()), (Some(ME), avax(0), 0));
        assert_eq!(cancel.warning("repeat"), None);
    }
}

#[tokio::test]
async fn a_hash_that_comes_again_after_a_reset_belongs_to_its_latest_submission() {
    let (rig, before) = stalled().await;
    rig.node.sandbox.reset(None).await.unwrap();
    let after = rig.in_flight(payment(ANN, 1)).await;
    let submission = rig.gate().outbox().submission_of(before.sent().await[0].hash).await.unwrap();
    assert_eq!(submission.approval, after.id());
}

#[tokio::test]
async fn a_wait_asks_the_node_less_and_less_often() {
    let (mut rig, task) = stalled().await;
    let offers = Arc::new(AtomicUsize::new(0));
    let counted = offers.clone();
    rig.node.rewrite(SEND, move |_, real| {
        counted.fetch_add(1, Ordering::Relaxed);
        Ok(real)
    });
    rig.mining_wait = Duration::from_millis(300);
    Task { gate: rig.gate(), ..task }.go().await.is("running", "is pending");
    // Pauses that double from 10 ms leave room for six looks. A slow machine makes fewer.
    assert!((1..=6).contains(&offers.load(Ordering::Relaxed)), "{offers:?}");
}

#[tokio::test]
async fn the_nonce_of_an_untraceable_payment_is_not_given_out_again_on_a_stale_count() {
    let (rig, lost) = stalled().await;
    rig.node.mine(0).await;
    rig.node.rewrite(RECEIPT, |_, _| Ok(Value::Null));
    rig.node.rewrite(COUNT, |params, real| match params[1] == "0x0" {
        true => Err(RpcError::new("missing trie node")),
        false => Ok(real),
    });
    lost.go().await.is("tx-untraceable", "");
    rig.node.heal();
    rig.node.hold();
    rig.node.rewrite(COUNT, |_, _| Ok(json!("0x0")));
    assert_eq!(rig.in_flight(payment(BOB, 1)).await.sent().await[0].nonce, 1);
}
