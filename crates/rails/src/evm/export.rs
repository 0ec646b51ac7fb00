//! Approved transactions for somebody else to sign: unsigned, and as Safe batch files.

use std::{fs, path::Path};

use avalanche_ai_approval::{EvmPayload, show_amount};
use avalanche_ai_evidence::{Output, record::ApprovalRequested};
use avalanche_ai_types::{Fact, Problem, Result, text::count};
use serde_json::Value;

use super::{rail::EvmWrite, safe::batch::batch_files};

impl EvmWrite<'_> {
    /// Writes the batch files. They depend only on the request and on the block at which it was
    /// simulated, so doing it twice is harmless.
    pub(crate) async fn hand_over(
        &self,
        asked: &ApprovalRequested,
        payload: &EvmPayload,
    ) -> Result<Output> {
        let request = &asked.request;
        let network = &payload.network.name;
        let batches = batch_files(request, payload, self.block_gas_limit(asked, payload).await?)?;
        let mut files = Vec::new();
        for (batch, number) in batches.iter().zip(1..) {
            let name = match batches.len() {
                1 => format!("{}.safe.json", request.id),
                all => format!("{}.{number}-of-{all}.safe.json", request.id),
            };
            files.push(save(&self.rail.exports, &name, batch)?);
        }
        let wallet = match files.as_slice() {
            [] => "They are in this task's JSON; a Safe batch cannot hold a deployment.".to_owned(),
            [file] => format!(
                "Load {file} in Safe's Transaction Builder, or give a wallet those in this task's JSON."
            ),
            several => format!(
                "One Safe transaction cannot hold them all, so load and execute each of these {} \
                 files once, in order, in Safe's Transaction Builder: {}. Or give a wallet those \
                 in this task's JSON.",
                several.len(),
                several.join(", ")
            ),
        };
        let hashes = vec!["HASH"; files.len().max(1)].join(" ");
        let summary = format!(
            "Exported, not paid: {}. {} on {network}, for {} to sign. {wallet} Once mined, check with: avalanche-ai tasks reconcile {} {hashes}",
            request.title,
            count(payload.transactions.len(), "unsigned transaction"),
            request.names.show(payload.sender()),
            request.task,
        );
        let planned = payload.payments().into_iter().map(|((asset, to), units)| {
            match payload.assets.iter().find(|it| it.id == asset) {
                Some(asset) => Fact::new(to, "to_be_sent", asset.whole(units)).unit(&asset.symbol),
                None => Fact::new(to, "to_be_sent", show_amount(&[], asset, units)),
            }
        });
        Ok(Output::new(summary)
            .facts(planned.map(|fact| fact.on(network)))
            .with("exported", true)
            .with("unsigned_transactions", &payload.transactions)
            // A program that knows only these two must not take the first batch for the whole.
            .with("safe_batch", batches.first().filter(|_| batches.len() == 1))
            .with("file", files.first().filter(|_| files.len() == 1))
            .with("safe_batches", batches)
            .with("files", files))
    }

    async fn block_gas_limit(
        &self,
        asked: &ApprovalRequested,
        payload: &EvmPayload,
    ) -> Result<u64> {
        // One call cannot be split, so the node need not be asked.
        let Some(number) = asked.block.filter(|_| payload.transactions.len() > 1) else {
            return Ok(u64::MAX);
        };
        let evm = self.evm;
        match evm.block(number).await? {
            Some(block) => Ok(block.gas_limit),
            None => Ok(evm.head().await?.gas_limit),
        }
    }
}

/// Writes a batch file, and gives its path.
fn save(folder: &Path, name: &str, batch: &Value) -> Result<String> {
    let file = folder.join(name);
    let shown = file.display().to_string();
    match fs::create_dir_all(folder).and_then(|()| fs::write(file, format!("{batch:#}\n"))) {
        Ok(()) => Ok(shown),
        Err(error) => Err(Problem::failed(
            "bad-file",
            format!("cannot write {shown}: {error}"),
            "Check the folder's permissions and free space.",
        )),
    }
}
