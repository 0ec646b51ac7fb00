//! Who may approve, and what becomes of a request.

use std::{fs, time::Duration};

use avalanche_ai_approval::{Approvable, Approval, Quorum};
use avalanche_ai_evidence::record::ApprovalState::{self, Denied, Expired, Revoked, Void};
use avalanche_ai_signer_client::{Unlocked, journal::Head, wire::Listener};
use avalanche_ai_testkit::Anvil;
use avalanche_ai_types::{Address, B256, Digest, Period, Timestamp};
use serde_json::json;

use crate::rig::*;

const PAYER: Address = Anvil::ACCOUNTS[0];

async fn is_ready(task: &Task) -> bool {
    let rows = task.gate.approvals().list(false, 99).await.unwrap();
    task.gate.is_ready(rows.iter().find(|row| row.id == task.id()).unwrap()).await.unwrap()
}

/// A rig whose local chain has an account for which two of two approvers sign.
async fn with_account() -> (Rig, Anvil) {
    let (mut rig, anvil) = (Rig::new().await, Anvil::start());
    rig.local.rpc_url = Some(anvil.url().parse().unwrap());
    rig.enrol(PAYER, Quorum::new(2, vec![approver(1), approver(2)]).unwrap());
    (rig, anvil)
}

async fn ask_on_local(rig: &Rig) -> Task {
    rig.ask(with(payment(ANN, 1), "network", "local")).await
}

#[tokio::test]
async fn a_quorum_is_met_by_different_approvers_of_the_request_that_was_read() {
    let (rig, _anvil) = with_account().await;
    let (task, other) = (ask_on_local(&rig).await, ask_on_local(&rig).await);
    let (gate, id, read) = (&task.gate, task.id(), task.request().fingerprint().unwrap());
    assert_eq!(task.request().signing_account(), Some(PAYER));
    let over = |task: &Task| Some(Approval::sign(&key(1), &task.request()).unwrap());
    assert_eq!(
        code(gate.approvals().approve(id, Digest::default(), over(&task), "").await),
        "bad-approval"
    );
    assert_eq!(code(gate.approvals().approve(id, read, over(&other), "").await), "bad-approval");
    assert_eq!(code(task.sign(None).await), "bad-approval");
    assert_eq!(code(task.sign(Some(&key(3))).await), "not-an-approver");
    task.go().await.is("awaiting-approval", "; has none yet.");

    assert_eq!(task.sign(Some(&key(2))).await.unwrap().given[0].approver, "approver-2");
    assert_eq!(code(task.sign(Some(&key(2))).await), "already-decided");
    task.go().await.is("awaiting-approval", "; has 1 (approver-2).");
    assert!(gate.approvals().undecided(id).await.is_ok());
    assert_eq!(task.sign(Some(&key(1))).await.unwrap().state, ApprovalState::Approved);
    assert!(gate.approvals().undecided(id).await.unwrap_err().hint.contains("approvals revoke"));
    task.go().await.is("awaiting-approval", "is approved, and the signer");

    // An approval counts only against the quorum as it is now.
    rig.enrol(PAYER, Quorum::new(1, vec![approver(3)]).unwrap());
    task.go().await.is("awaiting-approval", "Needs the approval of approver-3; has none yet.");
    assert!(gate.approvals().undecided(id).await.is_ok());
}

#[tokio::test]
async fn a_request_is_ready_once_it_is_approved_and_its_signer_runs() {
    let (rig, _anvil) = with_account().await;
    let (approved, pending) = (ask_on_local(&rig).await, ask_on_local(&rig).await);
    for seed in [1, 2] {
        approved.sign(Some(&key(seed))).await.unwrap();
    }
    assert!(!is_ready(&approved).await);
    let (socket, until) = (rig.path("socket"), Timestamp::now().plus(Period::from_days(1)));
    let _listening = Listener::bind(&socket).unwrap();
    let unlocked = json!(Unlocked { socket, until }).to_string();
    fs::write(rig.signer().account(PAYER).unlocked(), unlocked).unwrap();
    assert_eq!([is_ready(&approved).await, is_ready(&pending).await], [true, false]);

    let (gate, terms) = (rig.gate(), crate::standing::terms(&rig, "local", PAYER));
    for seed in [1, 2] {
        let signature = Approval::sign(&key(seed), &terms).ok();
        gate.standing_approvals()
            .grant(&rig.scope().journal, &rig.network("local"), terms.clone(), signature)
            .await
            .unwrap();
    }
    assert!(is_ready(&pending).await);

    let rehearsal = rig.ask(payment(ANN, 1)).await;
    assert!(!is_ready(&rehearsal).await);
    rehearsal.sign(None).await.unwrap();
    assert!(is_ready(&rehearsal).await);
    rehearsal.go().await;
    assert!(!is_ready(&rehearsal).await);
}

#[tokio::test]
async fn the_signer_is_told_of_a_closed_request_only_if_somebody_had_signed_it() {
    let (rig, _anvil) = with_account().await;
    let (signed, unsigned) = (ask_on_local(&rig).await, ask_on_local(&rig).await);
    signed.sign(Some(&key(1))).await.unwrap();
    for task in [&signed, &unsigned] {
        task.gate.close(task.id(), Denied, "No.").await.unwrap();
    }
    assert_eq!(rig.signer().account(PAYER).revocations().unwrap(), [signed.id()]);
}

/// Writes a journal in which `task` is signed, with no bytes and no recovery record, as release 0.1.0 did.
fn journal_as_signed(rig: &Rig, task: &Task, hash: B256) {
    let line = json!({"signed": {
        "time": Timestamp::now(), "request": task.id(), "charged": null,
        "fingerprint": task.request().fingerprint().unwrap(),
        "signatures": [{"index": 0, "nonce": 0, "hash": hash}],
    }});
    let line = format!("{line}\n");
    let head = Head { length: line.len() as u64, mac: Digest([0; 32]) };
    fs::write(rig.signer().account(PAYER).journal(), format!("{head}{line}")).unwrap();
}

#[tokio::test]
async fn a_request_that_the_first_release_signed_is_never_called_unsent() {
    let (rig, anvil) = with_account().await;
    let task = ask_on_local(&rig).await;
    let hash = anvil.send(PAYER, ANN, avax(1), []).hash;
    journal_as_signed(&rig, &task, hash);
    assert_eq!(code(task.gate.close(task.id(), Denied, "No.").await), "already-decided");
    task.go().await.is("done", &hash.to_string());
}

#[tokio::test]
async fn one_that_it_signed_and_never_sent_says_how_to_send_it() {
    let (mut rig, _anvil) = with_account().await;
    rig.mining_wait = Duration::ZERO;
    let task = ask_on_local(&rig).await;
    journal_as_signed(&rig, &task, B256::repeat_byte(7));
    task.go().await.is("running", "outbox speed-up");
}

#[tokio::test]
async fn a_closed_request_says_how_it_ended_and_stays_closed() {
    let rig = Rig::new().await;
    for state in [Denied, Revoked, Expired, Void] {
        let task = rig.ask(payment(ANN, 1)).await;
        task.gate.close(task.id(), state, "Not today.").await.unwrap();
        task.go().await.is(&format!("approval-{}", state.name()), "Not today.");
        assert_eq!(code(task.sign(None).await), "already-decided");
        assert_eq!(code(task.gate.close(task.id(), Revoked, "").await), "already-decided");
    }
    let (gate, approved) = (rig.gate(), rig.ask(payment(ANN, 1)).await);
    approved.sign(None).await.unwrap();
    assert_eq!(code(gate.close(approved.id(), Denied, "").await), "already-decided");
    assert_eq!(gate.approvals().list(true, 9).await.unwrap().len(), 1);
    assert_eq!(gate.approvals().list(false, 3).await.unwrap().len(), 3);
    gate.close(approved.id(), Revoked, "").await.unwrap();
    assert_eq!(rig.holds(ANN).await, 0);
}

#[tokio::test]
async fn an_expired_request_is_listed_so_and_warns_nobody() {
    let mut rig = Rig::new().await;
    rig.policy = "approval_expiry = '1s'".into();
    let [task, denied] = [1, 2].map(|avax| rig.task("transfer", payment(ANN, avax)));
    denied.go().await;
    // On a slow machine it may have expired already.
    let is_denied = denied.gate.close(denied.id(), Denied, "").await.is_ok();
    task.go().await;
    tokio::time::sleep(Duration::from_millis(1050)).await;
    let states =
        task.gate.approvals().list(false, 9).await.unwrap().into_iter().map(|row| row.state);
    assert_eq!(states.collect::<Vec<_>>(), [Expired, if is_denied { Denied } else { Expired }]);
    rig.policy.clear();
    assert_eq!(rig.ask(payment(ANN, 1)).await.warning("repeat"), None);
    task.go().await.is("approval-expired", "");
    assert_eq!(task.state().await, "expired");
}

#[tokio::test]
async fn a_local_write_needs_a_key_and_runs_once_as_it_was_previewed() {
    let rig = Rig::new().await;
    let task = rig.task("save", json!({})).parked().await;
    assert_eq!(code(task.sign(None).await), "no-approver");
    rig.add_approver(1);
    assert_eq!(code(task.sign(None).await), "bad-approval");
    for changed in [("other", ""), ("other", "title")] {
        task.sign(Some(&key(1))).await.unwrap();
        {
            let preview = &mut rig.desk.lock().unwrap().preview;
            (preview.text, preview.title) = (changed.0.into(), changed.1.into());
        }
        task.go().await.is("awaiting-approval", "");
        assert!(task.warning("changed").unwrap().contains("the files have changed"));
    }
    task.sign(Some(&key(1))).await.unwrap();
    let before = task.scope.journal.entries();
    task.go().await.is("done", "Saved.");

    let mut crashed = task;
    let id = crashed.scope.journal.task();
    crashed.scope.journal = rig.gate().journal(id, before).unwrap();
    crashed.go().await.is("interrupted", "never run twice");
    assert_eq!(rig.desk.lock().unwrap().runs, 1);
}

#[tokio::test]
async fn a_policy_that_changed_or_now_wants_approvers_has_an_approved_request_asked_anew() {
    let mut rig = Rig::new().await;
    let task = rig.ask(payment(ANN, 6)).await;
    rig.policy = format!(
        "approvers.cy = '{}'\n[[rule]]\nid='large'\nwhy='Look.'\nverdict='require-approval'\n\
         when={{above='10 AVAX', per='1d'}}\napprovers=['cy']",
        approver(3).key
    );
    let task = Task { gate: rig.gate(), ..task };
    task.approve().await.is("awaiting-approval", "");
    assert!(task.warning("changed").unwrap().contains("the policy has changed"));
    rig.pay(payment(BOB, 6)).await;
    task.approve().await.is("awaiting-approval", "");
    assert!(task.warning("changed").unwrap().contains("policy now asks for"));
    task.sign(Some(&key(3))).await.unwrap();
    task.go().await.is("done", "");
}

#[tokio::test]
async fn a_reset_of_the_sandbox_voids_what_was_asked() {
    let rig = Rig::new().await;
    let task = rig.ask(payment(ANN, 1)).await;
    rig.node.sandbox.reset(None).await.unwrap();
    assert_eq!(code(task.sign(None).await), "approval-void");
    task.go().await.is("approval-void", "the sandbox was reset");
}
