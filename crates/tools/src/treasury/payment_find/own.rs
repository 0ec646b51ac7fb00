//! What was signed or exported here, and a search of the chain can miss: payments on their way, and
//! payments in the coin, which leave no event. The store only gives their hashes; whether they were
//! mined is the chain's to say.

use avalanche_ai_chain::{Evm, Transaction};
use avalanche_ai_gate::{Context, ExportedPayment, OwnPayment};
use avalanche_ai_types::{AssetId, Result, TaskId, Transfer};
use futures::future::try_join_all;

use super::{
    MAX_CANDIDATES,
    verdict::{Candidate, Fate, Wanted},
};
use crate::history::Span;

/// How many of the outbox's latest approvals, and of the latest reconciled exports, are looked
/// through.
const MAX_APPROVALS: usize = 200;

/// Adds to the `candidates` that were found in `span`, and gives the payments between the parties
/// that were exported and are not reconciled.
pub(super) async fn add(
    context: &Context,
    wanted: &Wanted,
    span: &Span,
    candidates: &mut Vec<Candidate>,
) -> Result<Vec<(TaskId, Transfer)>> {
    let (evm, blocks) = (context.evm(), &span.blocks);
    let concerns = |transfer: &Transfer| wanted.concerns(transfer.from, transfer.to);
    let mut exports = context.exported_payments(MAX_APPROVALS).await?;
    exports.retain(|it| concerns(&it.transfer));
    let (open, mut settled): (Vec<_>, Vec<_>) =
        exports.into_iter().partition(|it| it.settled_by.is_empty());
    settled.retain(|it| it.transfer.asset == AssetId::Native);
    settled.truncate(MAX_CANDIDATES);
    let settled: Vec<_> = settled.into_iter().map(|it| carrier(evm, it)).collect();

    let mut own = context.own_payments(MAX_APPROVALS).await?;
    own.extend(try_join_all(settled).await?.into_iter().flatten());
    own.retain(|it| {
        let is_new = candidates.iter().all(|seen| {
            (seen.hash, seen.transfer.asset, seen.transfer.to)
                != (it.hash, it.transfer.asset, it.transfer.to)
        });
        let is_eventless = it.in_flight || it.transfer.asset == AssetId::Native;
        is_new && is_eventless && concerns(&it.transfer)
    });
    own.truncate(MAX_CANDIDATES);
    let reads: Vec<_> = own.iter().map(|it| evm.receipt(it.hash)).collect();
    let (receipts, last) = (try_join_all(reads).await?, *blocks.end());
    for (OwnPayment { hash, transfer, in_flight }, receipt) in own.into_iter().zip(receipts) {
        // One that was mined during the search was still on its way at the last block searched.
        let (block, fate) = match receipt.filter(|it| !span.is_open || it.block_number <= last) {
            Some(it) if blocks.contains(&it.block_number) && transfer.asset == AssetId::Native => {
                (it.block_number, Fate::of(&it))
            }
            None if in_flight => (last, Fate::Pending),
            _ => continue,
        };
        candidates.push(Candidate { transfer, hash, block, fate });
    }
    Ok(open.into_iter().map(|it| (it.task, it.transfer)).collect())
}

/// Which of the transactions that settled an export made this payment: the one that went to the
/// payee, or the Safe's execution that names the payee in its calldata.
async fn carrier(evm: &Evm, export: ExportedPayment) -> Result<Option<OwnPayment>> {
    let ExportedPayment { transfer, settled_by, .. } = export;
    let pays = |it: &Transaction| {
        (it.to, it.value) == (Some(transfer.to), transfer.amount)
            || it.input.windows(20).any(|bytes| bytes == transfer.to)
    };
    for hash in settled_by {
        if evm.transaction(hash).await?.is_some_and(|it| pays(&it)) {
            return Ok(Some(OwnPayment { hash, transfer, in_flight: false }));
        }
    }
    Ok(None)
}
