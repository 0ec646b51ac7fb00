//! The stored and signed shapes, which must read and write the same for good.

use avalanche_ai_approval::{Approvable, ApprovalRequest, Mode, StandingApproval};
use avalanche_ai_types::Digest;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::*;

/// A request in which every field and list, at every depth, holds something.
fn full_request() -> Value {
    let key = "ed25519:8a88e3dd7409f195fd52db2d3cba5d72ca6709bf1d94121bf3748801b40f6f5c";
    json!({
        "id": "approval-0000000000000001", "task": "task-0000000000000002",
        "created": "2026-03-02T12:00:00.000Z", "expires": "2026-03-03T12:00:00.000Z",
        "permissions": ["tx:prepare", "tx:sign", "chain:write"], "risk": "critical",
        "actor": "agent", "reason": "Pay Acme", "title": "Pay", "tool": "swap", "domain": "defi",
        "arguments": {"amount": "1"}, "policy": Digest::default(),
        "quorums": [{"needed": 1, "approvers": [{"name": "ann", "key": key}]}],
        "network": {"name": "fuji", "chain_id": 43113, "environment": "testnet", "generation": null},
        "transactions": [{
            "chain_id": 43113, "from": ME, "to": ACME, "value": "1", "data": "0x01",
            "gas_limit": 21000, "max_fee_per_gas": "2", "max_priority_fee_per_gas": "1", "nonce": 7,
        }],
        "labels": ["Swap"], "minimum": {"asset": USDC, "amount": "5"},
        "effects": {
            "transfers": [{"asset": "native", "from": ME, "to": ACME, "amount": "1"}],
            "balance_changes": [{"account": ME, "asset": "native", "change": "-1"}],
            "allowances": [{"token": USDC, "owner": ME, "spender": ACME, "amount": "3"}],
            "nft_transfers": [{"contract": BOB, "from": ME, "to": ACME, "token_id": "4"}],
            "authority": [{"contract": BOB, "holder": ACME, "power": "owner", "granted": true}],
            "created": [BOB],
        },
        "inconclusive": true,
        "assets": [{"id": "native", "symbol": "AVAX", "decimals": 18, "listed": true}],
        "beneficiaries": [{"address": ACME, "origin": "mcp-client", "name": "acme"}],
        "notes": ["A note."], "warnings": [{"code": "repeat", "message": "Again."}],
        "preview": null, "names": {ACME.to_string(): "acme"},
    })
}

#[track_caller]
fn read_back<T: Approvable + DeserializeOwned>(stored: &Value) -> T {
    let read: T = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(json!(read), *stored);
    assert_eq!(read.fingerprint().unwrap(), Digest::of_json(stored).unwrap());
    read
}

#[test]
fn each_mode_is_read_from_the_permissions_and_the_network_and_written_back_unchanged() {
    for (permission, generation, mode) in [
        ("tx:sign", None, Mode::Send),
        ("tx:sign", Some("1"), Mode::Rehearse),
        ("tx:prepare", None, Mode::Export),
        ("tx:prepare", Some("1"), Mode::Export),
    ] {
        let mut stored = full_request();
        stored["permissions"] = json!([permission]);
        stored["network"]["generation"] = json!(generation);
        assert_eq!(read_back::<ApprovalRequest>(&stored).mode(), Some(mode));
    }
    assert_eq!(read_back::<ApprovalRequest>(&json!(local())), local());
}

#[test]
fn a_request_whose_mode_its_bytes_would_not_say_has_no_fingerprint() {
    let payment = request([transaction(ACME, "1", vec![])]);
    for mode in [Mode::Export, Mode::Rehearse] {
        assert!(edited(payment.clone(), |it| it.mode = mode).fingerprint().is_err());
    }
}

#[test]
fn a_mixture_of_payloads_is_refused() {
    let (evm, local) = (full_request(), json!(local()));
    let is_refused = |base: &Value, field: &str, from: &Value| {
        let mut mixed = base.clone();
        mixed[field] = from[field].clone();
        serde_json::from_value::<ApprovalRequest>(mixed).is_err()
    };
    let fields =
        "network transactions labels minimum effects inconclusive assets beneficiaries preview";
    for field in fields.split(' ') {
        assert!(is_refused(&local, field, &evm), "{field}");
    }
    for field in ["network", "transactions", "preview"] {
        assert!(is_refused(&evm, field, &local), "{field}");
    }
}

#[test]
fn a_standing_approval_gains_no_field_that_it_was_not_signed_with() {
    let coin = json!({"id": "native", "symbol": "AVAX", "decimals": 18, "listed": true});
    let windows = [json!("call"), json!({"rolling": hours(1)}), json!("total")];
    let caps = windows.map(|window| json!({"asset": coin, "amount": "5", "window": window}));
    let mut stored = json!({
        "id": "approval-00000000000000aa", "reason": "Suppliers", "account": ME, "chain_id": 43113,
        "created": "2026-03-02T12:00:00.000Z", "expires": "2026-03-03T12:00:00.000Z",
        "tools": ["transfer"], "recipients": [ACME], "wrapper": BOB, "caps": caps,
    });
    assert!(!read_back::<StandingApproval>(&stored).counts_wrapped);
    stored["counts_wrapped"] = true.into();
    stored["names"] = json!({ACME.to_string(): "acme"});
    assert!(read_back::<StandingApproval>(&stored).counts_wrapped);
    stored["unknown"] = true.into();
    assert!(serde_json::from_value::<StandingApproval>(stored).is_err());
}
