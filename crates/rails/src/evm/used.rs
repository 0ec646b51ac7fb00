//! What is stored when an approval is used.

use std::collections::HashSet;

use avalanche_ai_approval::{Action, ApprovalRequest, EvmPayload};
use avalanche_ai_books::{Books, ChainKey};
use avalanche_ai_evidence::{
    Draft,
    record::{ApprovalRequested, Transaction, Transactions},
};
use avalanche_ai_signer_client::Signature;
use avalanche_ai_store::Batch;
use avalanche_ai_types::{AssetId, Bytes, Problem, Result, Timestamp};

use super::{memo::Memo, payees::Payees, repeats::Repeats};
use crate::outbox::{
    Entry,
    export::Export,
    submission::{OutboxTx, Submission},
};

/// Each transaction's nonce and hash, with its bytes if they may still be sent.
pub(crate) type Signed = Vec<(Signature, Option<Bytes>)>;

/// What follows from the use of an approval at `time`: it enters the outbox, and any later call like
/// it is known for a repeat. `signed` is none for an export.
///
/// A database that was restored gets the same batch again, from the signer's journal.
pub(crate) fn record_use(
    books: &Books,
    asked: &ApprovalRequested,
    payload: &EvmPayload,
    memo: &Memo,
    signed: Option<Signed>,
    time: Timestamp,
) -> Result<Batch> {
    let (request, mut batch) = (&asked.request, Batch::default());
    let entry = match signed {
        None => Entry::Exported(Export::new(request, payload)),
        Some(signed) => {
            let submission = pack(request, payload, memo, signed, time)?;
            let record = Transactions { call: asked.call, transactions: submission.transactions() };
            batch.records.push(Draft::new(request.task, &record)?);
            if let Some(instalment) = &memo.run {
                batch.writes.extend(instalment.claims(request, time)?);
            }
            Entry::Signed(submission)
        }
    };
    batch.writes.push(entry.write()?);
    batch.writes.extend(Repeats(books).remember(
        request,
        payload,
        memo.idempotency.as_ref(),
        time,
    )?);
    batch.writes.extend(Payees(&books.db).remember(payload)?);
    Ok(batch)
}

fn pack(
    request: &ApprovalRequest,
    payload: &EvmPayload,
    memo: &Memo,
    signed: Signed,
    time: Timestamp,
) -> Result<Submission> {
    let (network, from) = (payload.network.name.clone(), payload.sender());
    if signed.len() != payload.transactions.len() {
        return Err(Problem::internal("the signer signed part of a request"));
    }
    let announced: HashSet<_> = payload.effects.transfers.iter().map(|it| it.asset).collect();
    let steps = payload.transactions.iter().zip(&payload.labels);
    let txs = signed.into_iter().zip(steps).map(|((it, raw), (unsigned, label))| OutboxTx {
        status: Transaction::signed(it.hash, label.clone(), network.clone(), from, it.nonce),
        unsigned: unsigned.clone(),
        raw,
        paid_by: None,
        is_announced: matches!(
            Action::of(unsigned),
            Some(Action::Pay { asset: asset @ AssetId::Token(_), amount, .. })
                if announced.contains(&asset) && !amount.is_zero()
        ),
    });
    let txs = txs.collect();
    let (approval, task, chain) = (request.id, request.task, ChainKey::of(&payload.network));
    Ok(Submission { approval, task, time, network, from, chain, replaces: memo.replaces, txs })
}
