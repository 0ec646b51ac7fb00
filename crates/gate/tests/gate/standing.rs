//! Standing approvals, as the gate keeps them.

use avalanche_ai_approval::{Approval, Origin, Quorum, StandingApproval, StandingCap, Window};
use avalanche_ai_gate::Standing;
use avalanche_ai_types::{Address, ApprovalId, Period, Timestamp};
use serde_json::json;

use crate::rig::*;

/// For a day, up to 5 AVAX in all to Ann and the stranger.
pub(crate) fn terms(rig: &Rig, network: &str, account: Address) -> StandingApproval {
    let (network, created) = (rig.network(network), Timestamp::now());
    StandingApproval {
        id: ApprovalId::random().unwrap(),
        created,
        expires: created.plus(Period::from_days(1)),
        reason: "Payroll".into(),
        account,
        chain_id: network.chain_id(),
        tools: ["transfer".to_owned()].into(),
        recipients: [ANN, STRANGER].into(),
        wrapper: None,
        counts_wrapped: false,
        names: Default::default(),
        caps: vec![StandingCap { asset: network.coin(), amount: avax(5), window: Window::Total }],
    }
}

async fn grant(rig: &Rig, terms: StandingApproval, seed: Option<u8>) -> Standing {
    let (gate, journal) = (rig.gate(), rig.scope().journal);
    let signature = seed.map(|seed| Approval::sign(&key(seed), &terms).unwrap());
    let network = gate.networks().on_chain(terms.chain_id).unwrap();
    gate.standing_approvals().grant(&journal, &network, terms, signature).await.unwrap()
}

async fn granted() -> (Rig, Standing) {
    let rig = Rig::new().await;
    let standing = grant(&rig, terms(&rig, "sandbox", ME), None).await;
    (rig, standing)
}

#[tokio::test]
async fn it_pays_its_recipients_unasked_until_its_cap_or_its_revocation() {
    let (rig, standing) = granted().await;
    let pay = |to, avax| rig.task("transfer", payment(to, avax));
    let first = pay(STRANGER, 3);
    first.go().await.is("done", "");
    assert_eq!(first.evm().beneficiaries[0].origin, Origin::Approved);
    pay(ANN, 3).go().await.is("awaiting-approval", "Note that the standing approval");
    pay(BOB, 1).go().await.is("awaiting-approval", "not among its recipients");
    rig.ask(with(payment(ANN, 1), "export", true)).await;

    let (gate, id) = (rig.gate(), standing.granted.standing.id);
    gate.standing_approvals().revoke(&rig.scope().journal, standing).await.unwrap();
    pay(ANN, 1).go().await.is("awaiting-approval", "").lacks("Note that");
    let kept = gate.standing_approvals().get(id).await.unwrap().unwrap();
    assert_eq!(
        (gate.standing_approvals().state(&kept).await.unwrap().name(), kept.charges.len()),
        ("revoked", 1)
    );
}

#[tokio::test]
async fn what_may_be_a_mistake_waits_for_a_person() {
    let (mut rig, _) = granted().await;
    let batch = json!({"file": "pay.csv", "legs": [{"to": ANN, "avax": 1}]});
    rig.task("transfer", batch.clone()).go().await.is("done", "");
    rig.ask(batch.clone()).await;
    rig.task("transfer", with(batch, "idempotency_key", "again")).go().await.is("done", "");

    let first = rig.task("transfer", payment(ANN, 1));
    first.go().await.is("done", "").lacks("Nothing new");
    let mut twin = Task { number: 2, ..first };
    twin.call.arguments["idempotency_key"] = "on purpose".into();
    let twin = twin.parked().await;

    rig.policy = "approval_expiry = '1h'".into();
    let changed = Task { gate: rig.gate(), ..twin };
    changed.approve().await.is("awaiting-approval", "");
    let task = rig.ask(payment(ANN, 4)).await;
    grant(&rig, terms(&rig, "sandbox", ME), None).await;
    rig.policy.clear();
    Task { gate: rig.gate(), ..task }.parked().await;
    assert_eq!(rig.holds(ANN).await, 3);
}

#[tokio::test]
async fn it_does_not_stand_in_for_the_approvers_whom_policy_names() {
    let (mut rig, _) = granted().await;
    rig.policy = format!(
        "approvers.cy = '{}'\n[[rule]]\nid='cy'\nwhy='Look.'\nverdict='require-approval'\n\
         when={{tool='transfer'}}\napprovers=['cy']",
        approver(3).key
    );
    rig.ask(payment(ANN, 1)).await;
}

#[tokio::test]
async fn only_one_that_is_signed_unexpired_and_of_this_chain_is_active() {
    let (rig, void) = granted().await;
    let gate = rig.gate();
    rig.node.sandbox.reset(None).await.unwrap();
    let expires = Timestamp::now().minus(Period::from_days(1));
    let created = expires.minus(Period::from_days(1));
    let old = StandingApproval { created, expires, ..terms(&rig, "sandbox", ME) };
    let expired = grant(&rig, old, None).await;
    rig.ask(payment(ANN, 1)).await.go().await.lacks("Note that");

    rig.enrol(BOB, Quorum::new(2, vec![approver(1), approver(2)]).unwrap());
    let signed = terms(&rig, "local", BOB);
    let (pending, active) =
        (grant(&rig, signed.clone(), Some(1)).await, grant(&rig, signed.clone(), Some(2)).await);
    for (standing, state) in
        [(&void, "void"), (&expired, "expired"), (&pending, "pending"), (&active, "active")]
    {
        assert_eq!(gate.standing_approvals().state(standing).await.unwrap().name(), state);
    }
    let in_force = async |network| rig.context(network).await.budgets().await.unwrap().1.len();
    assert_eq!([in_force("local").await, in_force("sandbox").await], [1, 0]);
    assert_eq!(gate.standing_approvals().list().await.unwrap().len(), 3);

    gate.standing_approvals().revoke(&rig.scope().journal, active).await.unwrap();
    assert_eq!(rig.signer().account(BOB).revocations().unwrap(), [signed.id]);
}
