//! Telling a retry from a second payment.

use serde_json::{Value, json};

use crate::rig::*;

fn batch() -> Value {
    json!({"legs": [{"to": ANN, "avax": 1, "key": "a"}, {"to": BOB, "avax": 2, "key": "b"}]})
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
    assert_eq!(rig.ask(with(batch(), "export", true)).await.request().transactions.len(), 2);

    rig.node.mine(0).await;
    rig.heal();
    rig.send(ME, 0).await;
    first.go().await.is("nonce-used", "(leg 2)").is("nonce-used", "1 of the 2 succeeded");

    let rerun = rig.ask(batch()).await;
    assert!(rerun.warning("partly-paid").unwrap().contains("Only the other 1"));
    assert_eq!(rerun.warning("repeat"), None);
    assert_eq!(
        rerun.request().beneficiaries.iter().map(|it| it.address).collect::<Vec<_>>(),
        [BOB]
    );
    let said = rerun.approve().await;
    assert_eq!(
        (said.steps("label"), said.steps("earlier")),
        (json!(["leg 1", "leg 2"]), json!([true, false]))
    );
    assert_eq!(balances(&rig).await, [1, 2]);

    let anew = rig.ask(batch()).await;
    assert_eq!((anew.request().transactions.len(), anew.warning("partly-paid")), (2, None));
}

#[tokio::test]
async fn a_batch_that_was_paid_unseen_is_finished_by_its_rerun() {
    let mut rig = Rig::new().await;
    rig.stall();
    let first = rig.in_flight(batch()).await;
    rig.heal();
    let rerun = rig.task("transfer", batch()).go().await;
    assert_eq!(rerun.is("done", "already paid all 2 steps").steps("earlier"), json!([true, true]));
    assert_eq!(balances(&rig).await, [1, 2]);

    // The first run ends late, and must leave the steps of a new run alone.
    rig.stall();
    let new = rig.in_flight(batch()).await;
    first.go().await.is("done", "");
    rig.task("transfer", batch()).go().await.is("running", &format!("under {}", new.id()));
}

#[tokio::test]
async fn of_two_approved_runs_of_a_batch_the_second_is_asked_anew() {
    let rig = Rig::new().await;
    let [first, second] = [rig.ask(batch()).await, rig.ask(batch()).await];
    first.approve().await.is("done", "");
    second.approve().await.is("awaiting-approval", "");
    assert!(second.warning("changed").unwrap().contains("another run"));
    assert_eq!(balances(&rig).await, [1, 2]);
}

#[tokio::test]
async fn a_repeat_names_the_latest_request_for_the_same() {
    let rig = Rig::new().await;
    let [_, second, third] =
        [rig.ask(batch()).await, rig.ask(batch()).await, rig.ask(batch()).await];
    assert!(third.warning("repeat").unwrap().contains(&second.id().to_string()));
}
