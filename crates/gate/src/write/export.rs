//! Approved transactions for somebody else to sign: unsigned, and as a Safe batch file.

use std::fs;

use alloy_primitives::keccak256;
use avalanche_ai_policy::{Approvable, ApprovalRequest};
use avalanche_ai_types::{Fact, Problem, Result, text::count};
use serde_json::{Value, json};

use super::{
    call::Writing, realm::bound_network, request::sender, screen::amount, warnings::payments,
};
use crate::Output;

impl Writing<'_> {
    /// Writes the batch file. The result depends on the request alone, so doing it twice is harmless.
    pub(super) fn export(&self, request: &ApprovalRequest) -> Result<Output> {
        let (batch, network) = (safe_batch(request)?, &bound_network(request)?.name);
        let folder = &self.gate.means().exports;
        let file = batch.as_ref().map(|_| folder.join(format!("{}.safe.json", request.id)));
        if let Some((batch, file)) = batch.as_ref().zip(file.as_ref()) {
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(file, format!("{batch:#}\n")))
                .map_err(|error| {
                    let message = format!("cannot write {}: {error}", file.display());
                    Problem::failed(
                        "bad-file",
                        message,
                        "Check the folder's permissions and free space.",
                    )
                })?;
        }
        let wallet = file.as_ref().map_or_else(
            || "They are in this task's JSON; a Safe batch cannot hold a deployment.".to_owned(),
            |file| format!("Load {} in Safe's Transaction Builder, or give a wallet those in this task's JSON.", file.display()),
        );
        let summary = format!(
            "Exported, not paid: {}. {} on {network}, for {} to sign. {wallet} Once mined, check with: avalanche-ai tasks reconcile {} HASH",
            request.title,
            count(request.transactions.len(), "unsigned transaction"),
            sender(request),
            request.task,
        );
        let planned = payments(request).into_iter().map(|((asset, to), units)| {
            match request.assets.iter().find(|it| it.id == asset) {
                Some(asset) => Fact::new(to, "to_be_sent", asset.whole(units)).unit(&asset.symbol),
                None => Fact::new(to, "to_be_sent", amount(&[], asset, units)),
            }
        });
        Ok(Output::new(summary)
            .facts(planned.map(|fact| fact.on(network)))
            .with("exported", true)
            .with("unsigned_transactions", &request.transactions)
            .with("safe_batch", batch)
            .with("file", file.map(|it| it.display().to_string())))
    }
}

/// The file that Safe's Transaction Builder imports. None if a transaction is a deployment.
fn safe_batch(request: &ApprovalRequest) -> Result<Option<Value>> {
    let calls = request.transactions.iter().map(|tx| {
        Some(json!({"to": tx.to?.to_string(), "value": tx.value.0.to_string(), "data": tx.data}))
    });
    let Some(calls) = calls.collect::<Option<Vec<_>>>() else { return Ok(None) };
    let description = format!("{}, fingerprint {}", request.id, request.fingerprint()?);
    let mut batch = json!({
        "version": "1.0",
        "chainId": bound_network(request)?.chain_id.to_string(),
        "createdAt": request.created.millis(),
        "meta": {
            "name": null,
            "description": description,
            "createdFromSafeAddress": sender(request).to_string(),
        },
        "transactions": calls,
    });
    // The checksum is over the file without it, and with a null name.
    let checksum = keccak256(checksum_text(&batch));
    if let Some(Value::Object(meta)) = batch.get_mut("meta") {
        meta.extend([("name".into(), json!(request.title)), ("checksum".into(), json!(checksum))]);
    }
    Ok(Some(batch))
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
