//! Telling a retry from a second payment.

use serde_json::{Value, json};

use crate::rig::*;

fn batch() -> Value {
    json!({"file": "pay.csv", "legs": [{"to": ANN, "avax": 1}, {"to": BOB, "avax": 2}]})
}

fn keyed(arguments: Value) -> Value {
    with(arguments, "idempotency_key", "Invoice 7")
}

async fn balances(rig: &Rig) -> [u64; 2] {
    [rig.holds(ANN).await, rig.holds(BOB).await]
}

#[tokio::test]
async fn a_key_pays_once_however_the_same_call_is_spelt() {
    let rig = Rig::new().await;
    let [first, racing] =
        [rig.ask(keyed(payment(ANN, 1))).await, rig.ask(keyed(payment(ANN, 1))).await];
    first.approve().await.is("done", "Done");
    racing.approve().await.is("done", "Nothing new was done");
    let respelt = json!({
        "network": "sandbox", "from": ME, "export": false, "other": null,
        "legs": [{"avax": 1, "to": ANN.to_string()}],
    });
    let again = rig.task("transfer", keyed(respelt)).go().await;
    assert_eq!(again.is("done", "Done: Pay").result().output["repeat_of"], json!(first.id()));
    rig.task("transfer", keyed(payment(ANN, 2))).go().await.is("idempotency-conflict", "Invoice 7");
    assert_eq!(rig.holds(ANN).await, 1);
}

#[tokio::test]
async fn a_task_repeats_only_the_very_calls_that_it_has_made() {
    let rig = Rig::new().await;
    let mut task = rig.ask(payment(ANN, 1)).await;
    let mut next = async |arguments| {
        (task.number, task.call.arguments) = (task.number + 1, arguments);
        let said = task.go().await;
        if matches!(said.0, avalanche_ai_gate::Outcome::Waiting(_)) {
            task.approve().await.is("done", "");
        }
        said
    };
    next(payment(ANN, 1)).await.is("awaiting-approval", "");
    next(payment(ANN, 1)).await.is("done", "Nothing new");
    next(payment(ANN, 2)).await.is("awaiting-approval", "");
    next(with(payment(ANN, 1), "export", true)).await.is("awaiting-approval", "");
    next(with(payment(ANN, 1), "export", true)).await.is("done", "Nothing new");
    assert_eq!(rig.holds(ANN).await, 3);
}

#[tokio::test]
async fn an_approver_is_told_of_the_same_calls_in_another_task() {
    let rig = Rig::new().await;
    let warning = async |arguments| rig.ask(arguments).await.warning("repeat").unwrap_or_default();
    let first = rig.ask(payment(ANN, 1)).await;
    assert_eq!(warning(payment(ANN, 2)).await, "");
    assert!(warning(payment(ANN, 1)).await.contains(&format!("asked for in {}", first.id())));
    first.approve().await;
    assert!(warning(payment(ANN, 1)).await.contains("already sent"));
    rig.ask(with(payment(BOB, 1), "export", true)).await.approve().await;
    assert!(warning(payment(BOB, 1)).await.contains("already exported"));
}

#[tokio::test]
async fn a_rerun_of_a_batch_sends_only_what_is_certainly_unpaid() {
    let mut rig = Rig::new().await;
    rig.stall();
    let first = rig.in_flight(batch()).await;
    rig.task("transfer", batch()).go().await.is("running", &format!("under {}", first.id()));
    assert_eq!(rig.ask(with(batch(), "export", true)).await.evm().transactions.len(), 2);

    rig.node.mine(0).await;
    rig.heal();
    rig.send(ME, 0).await;
    first.go().await.is("nonce-used", "(leg 2)").is("nonce-used", "1 of the 2 succeeded");

    let rerun = rig.ask(batch()).await;
    assert!(rerun.warning("partly-paid").unwrap().contains("Only the other 1"));
    assert_eq!(rerun.warning("repeat"), None);
    assert_eq!(rerun.evm().beneficiaries.iter().map(|it| it.address).collect::<Vec<_>>(), [BOB]);
    let said = rerun.approve().await;
    assert_eq!(
        (said.steps("label"), said.steps("earlier")),
        (json!(["leg 1", "leg 2"]), json!([true, false]))
    );
    assert_eq!(balances(&rig).await, [1, 2]);

    let anew = rig.ask(batch()).await;
    assert_eq!((anew.evm().transactions.len(), anew.warning("partly-paid")), (2, None));
}

#[tokio::test]
async fn a_batch_that_was_paid_unseen_is_finished_by_its_rerun() {
    let mut rig = Rig::new().await;
    rig.stall();
    let first = rig.in_flight(batch()).await;
    rig.heal();
    let rerun = rig.task("transfer", batch()).go().await;
    assert_eq!(rerun.is("done", "had signed all 2 rows").steps("earlier"), json!([true, true]));
    assert_eq!(balances(&rig).await, [1, 2]);

    // The first run ends late, and must leave the steps of a new run alone.
    rig.stall();
    let new = rig.in_flight(batch()).await;
    first.go().await.is("done", "");
    rig.task("transfer", batch()).go().await.is("running", &format!("under {}", new.id()));
}

#[tokio::test]
async fn of_two_approved_runs_of_a_file_the_second_pays_nothing() {
    let rig = Rig::new().await;
    let [first, second] = [rig.ask(batch()).await, rig.ask(batch()).await];
    first.approve().await.is("done", "");
    second.approve().await.is("done", "Nothing more was sent");
    assert_eq!(balances(&rig).await, [1, 2]);
}

#[tokio::test]
async fn a_repeat_names_the_latest_request_for_the_same() {
    let rig = Rig::new().await;
    let [_, second, third] =
        [rig.ask(batch()).await, rig.ask(batch()).await, rig.ask(batch()).await];
    assert!(third.warning("repeat").unwrap().contains(&second.id().to_string()));
}

/// A run of [`batch`] whose first row is paid, and whose second lost its nonce.
async fn half_paid() -> (Rig, Task) {
    let mut rig = Rig::new().await;
    rig.stall();
    let first = rig.in_flight(batch()).await;
    rig.node.mine(0).await;
    rig.heal();
    rig.send(ME, 0).await;
    first.go().await.is("nonce-used", "");
    (rig, first)
}

#[tokio::test]
async fn a_file_that_may_be_a_retry_or_a_new_batch_is_not_guessed_at() {
    let (rig, first) = half_paid().await;
    let (task, retitled) = (first.scope.journal.task(), with(batch(), "title", "February"));
    for unclear in [retitled.clone(), keyed(batch())] {
        let asked = rig.task("transfer", unclear).go().await;
        asked.is("unfinished-run", &format!("continues={task}")).is("unfinished-run", "--again");
    }
    let [rest, all] = [with(retitled.clone(), "continues", task), with(retitled, "again", true)];
    assert_eq!(rig.ask(all).await.evm().labels, ["leg 1", "leg 2"]);
    rig.task("transfer", with(rest.clone(), "again", true)).go().await.is("bad-argument", "");
    rig.task("transfer", with(rest.clone(), "export", true)).go().await.is("bad-argument", "");
    rig.ask(rest.clone()).await.approve().await.is("done", "");
    rig.task("transfer", rest).go().await.is("done", "Nothing more was sent");
    assert_eq!(balances(&rig).await, [1, 2]);
}

#[tokio::test]
async fn a_file_whose_failed_row_was_changed_pays_only_that_row_and_only_once() {
    let (rig, _) = half_paid().await;
    let mended = with(batch(), "legs", json!([{"to": BOB, "avax": 3}, {"to": ANN, "avax": 1}]));
    let [rerun, rival] = [rig.ask(mended.clone()).await, rig.ask(mended.clone()).await];
    assert_eq!(rerun.evm().labels, ["leg 1"]);
    rerun.approve().await.is("done", "");
    rival.approve().await.is("done", "Nothing more was sent");
    assert_eq!(balances(&rig).await, [1, 3]);
    assert!(rig.ask(mended).await.warning("repeat").unwrap().contains("These very rows"));
}

#[tokio::test]
async fn a_file_of_another_name_is_paid_in_full_and_leaves_the_first_to_be_finished() {
    let (rig, first) = half_paid().await;
    let other = rig.ask(with(batch(), "file", "next.csv")).await;
    let warning = other.warning("repeat").unwrap();
    assert!(warning.contains(&format!("continues={}", first.scope.journal.task())), "{warning}");
    other.approve().await.is("done", "");
    assert_eq!(balances(&rig).await, [2, 2]);
    rig.ask(batch()).await.approve().await.is("done", "");
    assert_eq!(balances(&rig).await, [2, 4]);
}

#[tokio::test]
async fn a_second_approved_run_of_a_file_does_not_wait_for_its_own_lock() {
    let mut rig = Rig::new().await;
    rig.stall();
    let [first, second] = [rig.ask(batch()).await, rig.ask(batch()).await];
    first.approve().await.is("running", "");
    // The first run ends with a row of which the node has no trace.
    rig.node.mine(0).await;
    rig.send(ME, 0).await;
    rig.send(ME, 0).await;
    rig.node.rewrite("eth_getTransactionCount", |params, real| match params[1] == "0x1" {
        true => Err(avalanche_ai_chain::RpcError::new("missing trie node")),
        false => Ok(real),
    });
    first.go().await.is("tx-untraceable", "");
    second.approve().await.is("tx-untraceable", "1 row of the file");
}
