use avalanche_ai_approval::{ApprovalRequest, LocalPayload, Mode, Payload, Quorum};
use avalanche_ai_signer::{ApproverSecret, Terms};
use avalanche_ai_signer_client::{Authorization, SignError, SignRequest};
use avalanche_ai_testkit::{Anvil, evm_mut};
use avalanche_ai_types::{Capability, Environment, Timestamp, U256};
use serde_json::json;

use crate::support::*;

#[test]
fn a_node_mines_what_was_signed_under_the_hash_that_was_recorded() {
    let (desk, anvil) = (Desk::new(), Anvil::start());
    let mut request = desk.request(&[5, 7, 0]);
    let deployment = &mut evm_mut(&mut request).transactions[2];
    (deployment.to, deployment.nonce, deployment.gas_limit) = (None, Some(2), 100_000);
    for signed in desk.sign(&desk.approved(request)).unwrap() {
        let receipt = anvil.rpc("eth_sendRawTransactionSync", json!([signed.raw]));
        assert_eq!(receipt["transactionHash"], json!(signed.signature.hash));
        assert_eq!((&receipt["from"], &receipt["status"]), (&json!(desk.account), &json!("0x1")));
    }
    assert_eq!(anvil.balance(ACME), U256::from(12));
}

#[test]
fn the_same_nonce_gives_the_same_bytes_and_another_gives_the_first_hash() {
    let desk = Desk::new();
    let ask = at(&desk.payment(), &[(0, 4)]);
    let first = desk.sign(&ask).unwrap();
    assert_eq!(desk.sign(&ask).unwrap(), first);
    assert_eq!(
        desk.sign(&at(&ask, &[(0, 5)])),
        Err(SignError::AlreadySigned(vec![first[0].signature]))
    );
    assert_eq!(desk.open().unwrap().activity().signed, 1);
}

#[test]
fn of_twenty_signers_that_race_with_different_nonces_one_signs() {
    let desk = Desk::new();
    let ask = desk.payment();
    let mut codes = race(|nonce| code(desk.sign(&at(&ask, &[(0, nonce)]))));
    codes.sort();
    assert_eq!(codes, [vec!["already-signed"; 19], vec!["ok"]].concat());
}

#[test]
fn expiry_stops_signing_and_never_hides_what_was_signed() {
    let desk = Desk::new();
    let ask = desk.approved(desk.request(&[1, 2]));
    let first = desk.sign(&at(&ask, &[(0, 0)])).unwrap()[0].signature;
    let late = |slots| desk.open().unwrap().sign(&at(&ask, slots), ask.request.expires);
    assert_eq!(code(late(&[(1, 1)])), "approval-expired");
    assert_eq!(late(&[(0, 0), (1, 1)]), Err(SignError::AlreadySigned(vec![first])));
    assert_eq!(late(&[(0, 9)]), Err(SignError::AlreadySigned(vec![first])));
}

#[test]
fn a_batch_keeps_its_order_and_a_refusal_uses_up_nothing() {
    let desk = Desk::new();
    let ask = desk.approved(desk.request(&[1, 2, 3]));
    let sign = |slots| code(desk.sign(&at(&ask, slots)));
    assert_eq!(sign(&[(0, 1), (0, 2)]), "bad-sign-request");
    assert_eq!(sign(&[(0, 1), (1, 1)]), "bad-sign-request");
    assert_eq!(sign(&[(0, 1), (3, 2)]), "bad-sign-request");
    assert_eq!(sign(&[(0, 7)]), "ok");
    assert_eq!(sign(&[(1, 6)]), "bad-sign-request");
    assert_eq!(sign(&[(0, 7), (1, 8), (2, 12)]), "ok");
}

#[test]
fn an_approval_does_not_fit_a_changed_transaction() {
    let desk = Desk::new();
    let mut ask = desk.payment();
    evm_mut(&mut ask.request).transactions[0].value.0 += U256::ONE;
    assert_eq!(code(desk.sign(&ask)), "quorum-not-met");
}

#[test]
fn what_the_signer_must_not_sign_is_refused_even_when_approved() {
    let desk = Desk::new();
    let outcome = |edit: &dyn Fn(&mut ApprovalRequest)| {
        let mut request = desk.request(&[5]);
        edit(&mut request);
        code(desk.sign(&desk.approved(request)))
    };
    let on_chain = |id| {
        outcome(&|it| {
            let it = evm_mut(it);
            (it.network.chain_id, it.transactions[0].chain_id) = (id, id)
        })
    };
    assert_eq!(on_chain(43_114), "deny-mainnet-state-change");
    assert_eq!(on_chain(43_113), "chain-not-enrolled");
    assert_eq!(
        outcome(&|it| evm_mut(it).network.environment = Environment::Mainnet),
        "deny-mainnet-state-change"
    );
    assert_eq!(outcome(&|it| evm_mut(it).transactions[0].chain_id = 43_114), "bad-sign-request");
    assert_eq!(outcome(&|it| evm_mut(it).transactions[0].from = ACME), "bad-sign-request");
    let export = |it: &mut ApprovalRequest| {
        it.permissions = [Capability::TxPrepare].into();
        evm_mut(it).mode = Mode::Export;
    };
    let rehearsal = |it: &mut ApprovalRequest| {
        evm_mut(it).network.generation = Some("1".into());
        evm_mut(it).mode = Mode::Rehearse;
    };
    let local = |it: &mut ApprovalRequest| {
        it.payload = Payload::Local(LocalPayload { preview: String::new() })
    };
    assert_eq!([outcome(&export), outcome(&rehearsal), outcome(&local)], ["bad-sign-request"; 3]);
    assert_eq!(outcome(&|it| evm_mut(it).transactions[0].nonce = Some(3)), "nonce-bound");
    assert_eq!(desk.open().unwrap().activity().signed, 0);
}

#[test]
fn both_the_enrolled_quorum_and_the_requested_one_must_be_met() {
    let desk = Desk::new();
    let mut running = desk.open().unwrap();
    let [ann, ben, cfo] =
        ["ann", "ben", "cfo"].map(|it| desk.keyring.add_approver(it, &phrase(it)).unwrap());
    let approvers = [&desk.operator, &ann, &ben].map(ApproverSecret::approver).into();
    let two = Terms { approvers, quorum: Some(2), ..Terms::default() };
    desk.keyring.enrol(desk.account, &phrase("own"), &two).unwrap();

    let quorums = vec![Quorum::new(1, vec![cfo.approver()]).unwrap()];
    let ask = desk.approved(ApprovalRequest { quorums, ..desk.request(&[5]) });
    let mut lacks = |signers: &[&ApproverSecret]| {
        let approvals = signers.iter().map(|it| it.approve(&ask.request).unwrap()).collect();
        let ask = SignRequest { authorization: Authorization::Fresh(approvals), ..ask.clone() };
        match running.sign(&ask, Timestamp::now()) {
            Err(SignError::NeedsApprovals { quorum, missing }) => format!("{missing}: {quorum}"),
            other => code(other),
        }
    };
    assert_eq!(lacks(&[&desk.operator, &desk.operator, &cfo]), "1: 2 of operator, ann, ben");
    assert_eq!(lacks(&[&ann, &ben]), "1: 1 of cfo");
    assert_eq!(lacks(&[&ann, &ben, &cfo]), "ok");
}
