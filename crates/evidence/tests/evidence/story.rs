//! The line in which each kind of record is told.

use avalanche_ai_approval::{Approval, ApprovalRequest};
use avalanche_ai_evidence::{
    Draft,
    record::{
        ApprovalClosed, ApprovalGiven, ApprovalRequested, ApprovalState, ApprovalUsed, Check,
        Comparison, Decision, ModelTurn, Plan, PlanStep, Recall, Record, StandingGranted, Status,
        TaskState, Transaction, Transactions, Usage, Waiting,
    },
    report::Event,
};
use avalanche_ai_types::{Address, ApprovalId, B256, Digest, TaskId, Verdict};
use serde_json::json;

use crate::{
    approvals::{key, request},
    log::decision,
};

fn told(record: &impl Record) -> String {
    let draft = Draft::new(TaskId::random().unwrap(), record).unwrap();
    Event::of(&draft.seal(0, Digest::default())).unwrap().summary
}

#[test]
fn the_steps_of_a_task() {
    let steps = ["defi", "l1"].map(|domain| PlanStep::new(domain, 1, vec![])).into();
    assert_eq!(told(&Plan { steps, driver: "a model".into() }), "defi, then l1, driven by a model");
    assert_eq!(told(&Recall { entries: vec![json!("a"); 2] }), "2 items recalled from memory");
    let turn = ModelTurn { usage: Usage::default(), calls: 1, failed: false };
    assert_eq!(told(&turn), "the model replied with 1 call");
    let state = TaskState { status: Status::Failed, state: Digest::default() };
    assert_eq!(told(&state), "state saved: failed");
}

#[test]
fn an_argument_cannot_pass_for_two() {
    let arguments = json!({"amount": "1.5", "memo": "x to=alice"});
    let line = told(&Decision { arguments, ..decision(Verdict::Allow) });
    assert!(line.ends_with(r#"balance_get amount=1.5 memo="x to=alice""#), "{line}");
}

#[test]
fn the_life_of_an_approval() {
    let request = ApprovalRequest { title: "Pay Bob".into(), ..request(TaskId::random().unwrap()) };
    let (id, signature) = (request.id, Approval::sign(&key(1), &request).unwrap());
    let signed = format!("alice signed {id} with {}", signature.approver());

    let memo = json!(null);
    let asked = ApprovalRequested { call: 2, request, block: None, by_hand: false, memo };
    assert_eq!(told(&asked), format!("call 2 asks for {id}: Pay Bob"));
    let (approver, actor) = ("alice".into(), "operator".into());
    let given = ApprovalGiven { id, approver, actor, signature: Some(signature), complete: true };
    assert_eq!(told(&given), signed);
    assert_eq!(told(&ApprovalUsed { id, standing: None }), format!("{id} was used"));
    let closed = ApprovalClosed { id, state: ApprovalState::Denied, reason: "Too much.".into() };
    assert_eq!(told(&closed), format!("{id} is denied: Too much."));
}

#[test]
fn a_standing_approval_and_what_is_sent() {
    let id = ApprovalId::random().unwrap();
    let standing = json!({
        "id": id, "created": "2026-01-01", "expires": "2026-01-02", "reason": "",
        "account": Address::ZERO, "chain_id": 43_113, "tools": [], "recipients": [], "caps": [],
    });
    let standing = serde_json::from_value(standing).unwrap();
    let granted = StandingGranted { standing, signatures: vec![] };
    assert_eq!(told(&granted), format!("the standing {id} has 0 signatures"));

    let signed = Transaction::signed(B256::ZERO, String::new(), String::new(), Address::ZERO, 0);
    let sent = Transactions { call: 1, transactions: vec![signed] };
    assert_eq!(told(&sent), format!("call 1: {} signed", B256::ZERO));
    let (fingerprint, detail) = (Digest::default(), "as simulated".into());
    let compared = Comparison { id, fingerprint, verdict: Check::Verified, detail };
    assert_eq!(told(&compared), format!("{id}: as simulated"));
    let waiting = Waiting { call: 1, status: Status::Running, note: "Not mined yet.".into() };
    assert_eq!(told(&waiting), "Not mined yet.");
}
