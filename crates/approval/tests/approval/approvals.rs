use avalanche_ai_approval::{
    Approvable, Approval, ApprovalRequest, Approver, ApproverKey, Quorum, Signatories,
};
use avalanche_ai_types::{Digest, canonical_json};
use ed25519_dalek::SigningKey;
use serde::Serialize;
use serde_json::json;

use crate::support::*;

fn key(seed: u8) -> SigningKey {
    SigningKey::from_bytes(&[seed; 32])
}

fn two_of_three() -> Quorum {
    let approver =
        |seed| Approver { name: format!("a{seed}"), key: key(seed).verifying_key().into() };
    Quorum::new(2, [1, 2, 3].map(approver).into()).unwrap()
}

fn payment() -> ApprovalRequest {
    request([transaction(ACME, "1", vec![])])
}

/// Approvals outlive the program that stored them, so these bytes must never change.
#[test]
fn the_fingerprint_is_the_sha256_of_these_bytes() {
    let canonical = concat!(
        r#"{"actor":"agent","arguments":{"amount":"1","to":"0x2222222222222222222222222222222222222222"},"#,
        r#""assets":[{"decimals":18,"id":"native","listed":true,"symbol":"AVAX"}],"#,
        r#""beneficiaries":[{"address":"0x2222222222222222222222222222222222222222","name":null,"origin":"operator"}],"#,
        r#""created":"2026-03-02T12:00:00.000Z","domain":"treasury","#,
        r#""effects":{"allowances":[],"authority":[],"balance_changes":[],"created":[],"nft_transfers":[],"transfers":[]},"#,
        r#""expires":"2026-03-03T12:00:00.000Z","id":"approval-0000000000000001","inconclusive":false,"labels":[],"minimum":null,"#,
        r#""network":{"chain_id":43113,"environment":"testnet","generation":null,"name":"fuji"},"#,
        r#""notes":[],"permissions":["tx:sign","chain:write"],"#,
        r#""policy":"0000000000000000000000000000000000000000000000000000000000000000","#,
        r#""preview":null,"quorums":[],"reason":"Pay Acme","risk":"critical","task":"task-0000000000000002","title":"Pay","tool":"transfer","#,
        r#""transactions":[{"chain_id":43113,"data":"0x","from":"0x1111111111111111111111111111111111111111","#,
        r#""gas_limit":100000,"max_fee_per_gas":"10000000000","max_priority_fee_per_gas":"1","nonce":null,"#,
        r#""to":"0x2222222222222222222222222222222222222222","value":"1000000000000000000"}],"warnings":[]}"#,
    );
    assert_eq!(canonical_json(&payment()).unwrap(), canonical);
    assert_eq!(payment().fingerprint().unwrap(), Digest::of(&[canonical.as_bytes()]));
}

#[test]
fn one_changed_byte_voids_an_approval() {
    let approvals = [Approval::sign(&key(1), &payment()).unwrap()];
    let holds = |it: &ApprovalRequest| {
        Signatories::of(it, &approvals).unwrap().missing(&two_of_three()) == 1
    };
    let bytes = serde_json::to_vec(&payment()).unwrap();
    assert!(holds(&serde_json::from_slice(&bytes).unwrap()));

    let changed = (0..bytes.len()).filter_map(|index| {
        let mut bytes = bytes.clone();
        bytes[index] ^= 1;
        serde_json::from_slice::<ApprovalRequest>(&bytes).ok().filter(|it| *it != payment())
    });
    assert!(changed.inspect(|request| assert!(!holds(request), "{request:?}")).count() > 300);
}

#[test]
fn a_quorum_counts_each_of_its_own_keys_once() {
    let missing = |seeds: &[u8]| {
        let sign = |seed: &u8| Approval::sign(&key(*seed), &payment()).unwrap();
        let approvals: Vec<_> = seeds.iter().map(sign).collect();
        Signatories::of(&payment(), &approvals).unwrap().missing(&two_of_three())
    };
    assert_eq!([missing(&[]), missing(&[1, 1]), missing(&[1, 9]), missing(&[3, 1])], [2, 1, 1, 0]);
}

#[test]
fn a_signature_for_another_purpose_is_no_approval() {
    #[derive(Serialize)]
    struct Other(ApprovalRequest);
    impl Approvable for Other {
        const PURPOSE: &'static str = "something else";
    }
    assert_eq!(Other(payment()).fingerprint(), payment().fingerprint());
    let approval = Approval::sign(&key(1), &Other(payment())).unwrap();
    assert_eq!(Signatories::of(&payment(), &[approval]).unwrap().missing(&two_of_three()), 2);
}

#[test]
fn neither_an_empty_quorum_nor_a_key_that_anyone_can_sign_for_can_be_read() {
    assert!(serde_json::from_value::<Quorum>(json!({ "needed": 0, "approvers": [] })).is_err());
    assert!(format!("ed25519:01{}", "00".repeat(31)).parse::<ApproverKey>().is_err());
}

#[test]
fn a_key_is_logged_as_it_is_written() {
    let key = ApproverKey::from(key(1).verifying_key());
    assert_eq!(format!("{key:?}"), key.to_string());
}
