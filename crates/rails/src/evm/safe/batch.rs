//! The files that Safe's Transaction Builder imports, each small enough to be mined.
//!
//! Safe packs a file's calls for MultiSend, and sends them in one `execTransaction`.

use alloy_primitives::keccak256;
use avalanche_ai_approval::{Approvable, ApprovalRequest, EvmPayload};
use avalanche_ai_types::{Result, UnsignedTx};
use serde_json::{Value, json};

/// A node's pool takes a transaction of up to 128 KiB. 8 KiB are left for the envelope, the
/// arguments of `execTransaction` and the signatures of a hundred owners.
const MAX_PACKED_BYTES: u64 = 120 << 10;
/// What MultiSend puts before a call's data: its operation, target, value and length.
const CALL_HEADER_BYTES: u64 = 85;

/// What every transaction costs. The calls of a batch pay it once between them.
const TRANSACTION_GAS: u64 = 21_000;
/// Calling an address for the first time in a transaction.
const COLD_CALL_GAS: u64 = 2_600;
/// What a contract pays on top of that to send value, to an account that may not exist yet.
const VALUE_GAS: u64 = 9_000 + 25_000;
/// A packed byte is paid for as calldata, in memory, and in the event that `SafeL2` logs.
const BYTE_GAS: u64 = 32;
/// `execTransaction` itself, with its signatures and a guard.
const SAFE_GAS: u64 = 250_000;

/// A file for each Safe transaction that the request needs. None if it holds a deployment.
pub(crate) fn batch_files(
    request: &ApprovalRequest,
    payload: &EvmPayload,
    block_gas_limit: u64,
) -> Result<Vec<Value>> {
    if payload.transactions.iter().any(|tx| tx.to.is_none()) {
        return Ok(Vec::new());
    }
    let batches = split(&payload.transactions, block_gas_limit);
    let name = |number| match batches.len() {
        1 => request.title.clone(),
        all => format!("Batch {number} of {all}: {}", request.title),
    };
    batches
        .iter()
        .zip(1..)
        .map(|(calls, number)| file(request, payload, calls, &name(number)))
        .collect()
}

/// Cuts the calls, in their order, into as few batches as fit. A quarter of the block stays free:
/// wallets pad their estimates, and each nested call holds back a 64th of its gas.
fn split(calls: &[UnsignedTx], block_gas_limit: u64) -> Vec<Vec<&UnsignedTx>> {
    let max_gas = (block_gas_limit / 4 * 3).saturating_sub(SAFE_GAS);
    let mut batches: Vec<Vec<_>> = Vec::new();
    let (mut gas, mut bytes) = (0_u64, 0);
    for call in calls {
        (gas, bytes) = (gas.saturating_add(gas_in_batch(call)), bytes + packed_bytes(call));
        match batches.last_mut() {
            Some(batch) if gas <= max_gas && bytes <= MAX_PACKED_BYTES => batch.push(call),
            _ => {
                batches.push(vec![call]);
                (gas, bytes) = (gas_in_batch(call), packed_bytes(call));
            }
        }
    }
    batches
}

fn packed_bytes(call: &UnsignedTx) -> u64 {
    CALL_HEADER_BYTES + call.data.len() as u64
}

/// The most that a call adds to a batch. Its own gas limit has room for a balance that is emptied
/// while the owners sign.
fn gas_in_batch(call: &UnsignedTx) -> u64 {
    let value = if call.value.0.is_zero() { 0 } else { VALUE_GAS };
    let wrapping = COLD_CALL_GAS + value + BYTE_GAS * packed_bytes(call);
    call.gas_limit.saturating_sub(TRANSACTION_GAS).saturating_add(wrapping)
}

fn file(
    request: &ApprovalRequest,
    payload: &EvmPayload,
    calls: &[&UnsignedTx],
    name: &str,
) -> Result<Value> {
    let calls = calls.iter().map(|tx| {
        let to = tx.to.map(|to| to.to_string());
        json!({"to": to, "value": tx.value.0.to_string(), "data": tx.data})
    });
    let description = format!("{}, fingerprint {}", request.id, request.fingerprint()?);
    let mut batch = json!({
        "version": "1.0",
        "chainId": payload.network.chain_id.to_string(),
        "createdAt": request.created.millis(),
        "meta": {
            "name": null,
            "description": description,
            "createdFromSafeAddress": payload.sender().to_string(),
        },
        "transactions": calls.collect::<Vec<_>>(),
    });
    // The checksum is over the file without it, and with a null name.
    let checksum = keccak256(checksum_text(&batch));
    if let Some(Value::Object(meta)) = batch.get_mut("meta") {
        meta.extend([("name".into(), json!(name)), ("checksum".into(), json!(checksum))]);
    }
    Ok(batch)
}

/// Safe's own spelling of JSON: an object is its sorted keys, then each value and a comma.
fn checksum_text(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(checksum_text).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(key, _)| *key);
            let keys: Vec<_> = members.iter().map(|(key, _)| key).collect();
            let values: String =
                members.iter().map(|(_, value)| checksum_text(value) + ",").collect();
            format!("{{{}{values}}}", json!(keys))
        }
        plain => plain.to_string(),
    }
}
