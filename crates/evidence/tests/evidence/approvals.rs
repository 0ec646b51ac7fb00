//! Approvers' signatures, checked from a bundle alone.

use avalanche_ai_approval::{
    Approval, ApprovalRequest, Approver, ApproverKey, Quorum, StandingApproval, StandingCap, Window,
};
use avalanche_ai_evidence::{
    Draft,
    record::{
        ApprovalClosed, ApprovalGiven, ApprovalRequested, ApprovalState, ApprovalUsed, Case, Check,
        Receipt, StandingGranted, Status,
    },
};
use avalanche_ai_testkit::payment_request;
use avalanche_ai_types::{
    Address, ApprovalId, AssetId, AssetInfo, Digest, Effects, TaskId, U256, Verdict,
};
use ed25519_dalek::SigningKey;
use serde_json::json;

use crate::log::{Log, decision, result};

struct Signed {
    call: u32,
    request: ApprovalRequest,
    approvals: Vec<Approval>,
}

pub(crate) fn request(task: TaskId) -> ApprovalRequest {
    serde_json::from_value(json!({
        "id": ApprovalId::random().unwrap(), "task": task, "created": "2026-01-01",
        "expires": "2026-01-02", "permissions": ["local:write"], "risk": "medium",
        "actor": "operator", "reason": "", "tool": "file_write", "arguments": {},
        "policy": Digest::default(), "quorums": [], "transactions": [],
        "effects": Effects::default(), "inconclusive": false, "assets": [], "beneficiaries": [],
        "notes": [], "title": "", "labels": [], "warnings": [], "preview": "",
    }))
    .unwrap()
}

pub(crate) fn key(seed: u8) -> SigningKey {
    SigningKey::from_bytes(&[seed; 32])
}

fn sign(it: &mut Signed, seeds: &[u8]) {
    it.approvals =
        seeds.iter().map(|&seed| Approval::sign(&key(seed), &it.request).unwrap()).collect();
}

/// The finding on a call that needed approval and ran, signed by key 1 and then changed by `edit`.
fn judged(edit: impl FnOnce(&mut Signed), withhold: Option<&str>) -> (Check, String) {
    let (mut log, task) = (Log::new(), TaskId::random().unwrap());
    let mut signed = Signed { call: 1, request: request(task), approvals: vec![] };
    sign(&mut signed, &[1]);
    edit(&mut signed);

    log.append(task, &decision(Verdict::RequireApproval));
    let Signed { call, request, approvals } = signed;
    let id = request.id;
    let memo = json!(null);
    log.append(task, &ApprovalRequested { call, request, block: None, by_hand: false, memo });
    for signature in approvals.into_iter().map(Some) {
        log.append(
            task,
            &ApprovalGiven {
                id,
                approver: "alice".into(),
                actor: "operator".into(),
                signature,
                complete: true,
            },
        );
    }
    log.append(task, &ApprovalUsed { id, standing: None });
    log.append(task, &result());
    log.append(task, &Receipt::new(task, Status::Completed, "", Verdict::RequireApproval));
    let mut bundle = log.bundle(task);
    withhold.iter().for_each(|kind| bundle.withhold(&kind.parse().unwrap()).unwrap());
    let finding = log.verify(bundle.to_json().unwrap()).unwrap().approvals.unwrap();
    (finding.verdict, finding.detail)
}

#[test]
fn a_good_signature_is_verified_and_its_key_is_named() {
    let approver = ApproverKey::from(key(1).verifying_key());
    assert_eq!(judged(|_| (), None), (Check::Verified, format!("signed by {approver}")));
}

#[test]
fn even_the_ledgers_owner_cannot_change_or_borrow_what_was_approved() {
    let (verdict, detail) = judged(|it| it.request.tool = "project_run".into(), None);
    assert!(verdict == Check::Failed && detail.ends_with("is not over it"), "{detail}");

    let borrowed = |it: &mut Signed| {
        it.request.task = TaskId::random().unwrap();
        sign(it, &[1]);
    };
    assert_eq!(judged(borrowed, None).0, Check::Failed);
}

#[test]
fn a_quorum_counts_each_of_its_own_keys_once() {
    let two_of_two = |seeds: &'static [u8]| {
        move |it: &mut Signed| {
            let approver = |seed: u8| Approver {
                name: seed.to_string(),
                key: key(seed).verifying_key().into(),
            };
            it.request.quorums = vec![Quorum::new(2, vec![approver(1), approver(2)]).unwrap()];
            sign(it, seeds);
        }
    };
    assert_eq!(judged(two_of_two(&[1, 2]), None).0, Check::Verified);
    let short = judged(two_of_two(&[1, 1, 3]), None);
    assert!(
        short.0 == Check::Failed && short.1.ends_with("it needs both approvers: 1, 2"),
        "{short:?}"
    );
}

#[test]
fn a_payment_under_a_standing_approval_is_verified_only_if_version_1_covers_it() {
    let [account, acme, stranger] = [1, 2, 3].map(Address::repeat_byte);
    let verdict = |to| {
        let request = payment_request(account, to, &[5]);
        let asset =
            AssetInfo { id: AssetId::Native, symbol: "AVAX".into(), decimals: 18, listed: true };
        let standing = StandingApproval {
            id: ApprovalId::random().unwrap(),
            created: request.created,
            expires: request.expires,
            reason: "Suppliers".into(),
            account,
            chain_id: 43_112,
            tools: ["transfer".to_owned()].into(),
            recipients: [acme].into(),
            wrapper: None,
            counts_wrapped: false,
            caps: vec![StandingCap { asset, amount: U256::MAX, window: Window::Total }],
            names: Default::default(),
        };
        let signatures = vec![Approval::sign(&key(1), &standing).unwrap()];
        let (mut log, id, task, memo) = (Log::new(), request.id, request.task, json!(null));
        log.append(task, &decision(Verdict::RequireApproval));
        log.append(
            task,
            &ApprovalRequested { call: 1, request, block: None, by_hand: false, memo },
        );
        log.append(
            task,
            &ApprovalUsed { id, standing: Some(StandingGranted { standing, signatures }) },
        );
        log.append(task, &Receipt::new(task, Status::Completed, "", Verdict::RequireApproval));
        log.verify(log.bundle(task).to_json().unwrap()).unwrap().approvals.unwrap().verdict
    };
    assert_eq!([verdict(acme), verdict(stranger)], [Check::Verified, Check::Failed]);
}

#[test]
fn a_missing_or_withheld_signature_is_never_verified() {
    assert_eq!(judged(|it| it.approvals.clear(), None).0, Check::Failed);
    assert_eq!(judged(|it| it.call = 2, None).0, Check::Unverifiable);
    for kind in ["approval-requested", "approval-given", "approval-used", "decision", "tool-result"]
    {
        assert_eq!(judged(|_| (), Some(kind)).0, Check::Unverifiable);
    }
}

#[test]
fn any_withheld_part_of_an_approval_is_named_as_the_cause() {
    for kind in ["approval-requested", "approval-given", "approval-used"] {
        assert_eq!(judged(|_| (), Some(kind)).1, "approvals, or their calls, are withheld");
    }
}

#[test]
fn a_task_that_needed_no_approval_has_no_finding_even_with_its_calls_withheld() {
    let mut log = Log::new();
    let task = log.task("X");
    let mut bundle = log.bundle(task);
    bundle.withhold(&"decision".parse().unwrap()).unwrap();
    assert!(log.verify(bundle.to_json().unwrap()).unwrap().approvals.is_none());
}

#[test]
fn a_record_changes_only_the_open_request_that_it_names() {
    let task = TaskId::random().unwrap();
    let asked = [1, 2].map(|call| {
        let memo = json!(null);
        ApprovalRequested { call, request: request(task), block: None, by_hand: false, memo }
    });
    let id = asked[1].request.id;
    let drafts = [
        Draft::new(task, &asked[0]),
        Draft::new(task, &asked[1]),
        Draft::new(
            task,
            &ApprovalClosed { id, state: ApprovalState::Denied, reason: "No.".into() },
        ),
        Draft::new(task, &ApprovalUsed { id, standing: None }),
    ];
    let cases = Case::all(&drafts.map(|it| it.unwrap().seal(0, Digest::default()))).unwrap();
    let states: Vec<_> = cases.iter().map(|it| it.state).collect();
    assert_eq!(states, [ApprovalState::Pending, ApprovalState::Denied]);
}
