//! What becomes of a write when its task ends.

use avalanche_ai_evidence::record::{ApprovalState, ToolResult};

use crate::rig::*;

/// The note of what the task must wait for, and the codes of its calls' results.
async fn finish(task: &Task) -> (Option<String>, Vec<String>) {
    let waiting = task.gate.finish_writes(&task.scope).await.unwrap();
    let results = task.records::<ToolResult>().into_iter();
    let codes = results.map(|it| it.error.map_or("done".into(), |it| it.code.into_owned()));
    (waiting.map(|it| it.note), codes.collect())
}

#[tokio::test]
async fn no_request_outlives_its_task() {
    let rig = Rig::new().await;
    let open = rig.ask(payment(ANN, 1)).await;
    assert_eq!((finish(&open).await, open.state().await), ((None, vec![]), "void"));
    for (state, codes) in [
        (ApprovalState::Denied, vec!["approval-denied".into()]),
        (ApprovalState::Superseded, vec![]),
    ] {
        let closed = rig.ask(payment(ANN, 1)).await;
        closed.gate.close(closed.id(), state, "").await.unwrap();
        assert_eq!(finish(&closed).await, (None, codes));
    }
}

#[tokio::test]
async fn a_task_cannot_end_before_what_it_sent_or_follows_has_settled() {
    let mut rig = Rig::new().await;
    rig.stall();
    let arguments = with(payment(ANN, 1), "idempotency_key", "7");
    let sender = rig.in_flight(arguments.clone()).await;
    let follower = rig.task("transfer", arguments);
    follower.go().await.is("running", "");
    assert!(finish(&sender).await.0.unwrap().contains("is pending"));
    assert!(finish(&follower).await.0.unwrap().contains("Not confirmed yet"));
    rig.node.mine(0).await;
    follower.go().await;
    for task in [&sender, &sender, &follower] {
        assert_eq!(finish(task).await, (None, vec!["done".to_owned()]));
    }
}
