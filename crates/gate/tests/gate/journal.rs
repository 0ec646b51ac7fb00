//! A task's records on their way to the store.

use avalanche_ai_evidence::record::{ApprovalUsed, Receipt, Status, TaskState};
use avalanche_ai_store::{Expect, StoreError, Write};
use avalanche_ai_types::{ApprovalId, Digest, Verdict};
use serde_json::json;

use crate::rig::*;

fn state(status: Status) -> TaskState {
    TaskState { status, state: Digest::default() }
}

#[tokio::test]
async fn the_row_follows_the_last_record_that_sets_a_status() {
    let rig = Rig::new().await;
    let journal = rig.scope().journal;
    journal.list_with(|status| Write::put("rows", "it", &status));
    let listed = async || {
        journal.flush().await.unwrap();
        rig.store.get("rows", "it").await.unwrap().unwrap().read::<Status>().unwrap()
    };
    journal.note(&state(Status::Running)).unwrap();
    journal.note(&state(Status::AwaitingApproval)).unwrap();
    assert_eq!(listed().await, Status::AwaitingApproval);
    journal.note(&ApprovalUsed { id: ApprovalId::random().unwrap(), standing: None }).unwrap();
    assert_eq!(listed().await, Status::Running);
    journal.note(&Receipt::new(journal.task(), Status::Failed, "test", Verdict::Allow)).unwrap();
    assert_eq!(listed().await, Status::Failed);
}

#[tokio::test]
async fn what_was_noted_outlasts_a_conflict_and_is_stored_once() {
    let rig = Rig::new().await;
    let journal = rig.scope().journal;
    let write = || Write::put("rows", "it", &1).unwrap();
    journal.write(write());
    journal.flush().await.unwrap();
    journal.note(&state(Status::Running)).unwrap();
    let conflict = journal.commit(write().expect(Expect::Absent).into()).await;
    assert!(matches!(conflict, Err(StoreError::Conflict { .. })));
    for _ in 0..2 {
        journal.flush().await.unwrap();
        assert_eq!(rig.store.size().await.unwrap(), 1);
    }
    assert_eq!(rig.store.get("rows", "it").await.unwrap().unwrap().version, 1);
}

#[tokio::test]
async fn no_call_gets_the_number_of_an_earlier_one_in_any_process() {
    let rig = Rig::new().await;
    let task = Task { number: 5, ..rig.task("look", json!({})) };
    task.go().await;
    let journal = &task.scope.journal;
    let taken_over = rig.gate().journal(journal.task(), journal.entries()).unwrap();
    assert_eq!([journal.next_call(), taken_over.next_call()], [6, 6]);
}
