//! Sending what the outbox holds, and finding out what became of it.
//!
//! Nothing here signs, and a transaction is only ever sent with the same bytes. So it is safe to do
//! at any time, in any process, any number of times.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use avalanche_ai_books::{Books, ChainKey};
use avalanche_ai_chain::{Evm, Network, SendError, Trace};
use avalanche_ai_evidence::record::{ApprovalRequested, TransactionState as State};
use avalanche_ai_simulate::Call;
use avalanche_ai_store::Batch;
use avalanche_ai_types::{
    Address, ApprovalId, B256, Problem, Result,
    text::{one_line, shorten},
};
use futures::future::try_join_all;
use tokio::time::Instant;

use super::{
    memo::Memo,
    nonce_use::{NonceUse, find_nonce_use},
    nonces::{Nonces, free_nonces},
    replacement::replaceable,
};
use crate::outbox::{
    Entry, Outbox,
    submission::{OutboxTx, Submission, in_flight},
};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Takes submissions from `signed` to their end.
#[derive(Clone, Copy)]
pub struct Tracker<'a> {
    pub(crate) books: &'a Books,
    pub(crate) outbox: &'a Outbox,
}

impl Tracker<'_> {
    /// Sends and settles whatever is in flight, once. Gives the problems of the networks on which
    /// it could not. With an empty outbox it costs one look at an index.
    pub async fn recover(&self) -> Result<Vec<Problem>> {
        let (mut seen, mut problems) = (Vec::new(), Vec::new());
        for submission in self.outbox.submissions(true, usize::MAX).await? {
            let account = (submission.chain.clone(), submission.from);
            if !seen.contains(&account) {
                seen.push(account);
                problems.extend(self.poll(&submission).await.err());
            }
        }
        Ok(problems)
    }

    /// The transaction `hash` after a look at its chain, if it can still be replaced.
    pub async fn replaceable(&self, hash: B256) -> Result<OutboxTx> {
        let (submission, _) =
            self.follow(self.outbox.submission_of(hash).await?, Duration::ZERO).await?;
        replaceable(&submission, hash).cloned()
    }

    /// Follows a submission until nothing of it is in flight, or for `patience`. Gives the trouble
    /// of the last attempt along with it.
    pub(crate) async fn follow(
        &self,
        mut submission: Submission,
        patience: Duration,
    ) -> Result<(Submission, Option<Problem>)> {
        let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
        while submission.is_open() {
            let trouble = self.poll(&submission).await.err();
            submission = self.outbox.submission(submission.approval).await?;
            if submission.is_open() {
                if start.elapsed() >= patience {
                    return Ok((submission, trouble));
                }
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
        }
        Ok((submission, None))
    }

    /// A submission after one more look at the chain. That includes the transactions that could not
    /// be traced before, since this endpoint may have the history that the last one lacked.
    pub(crate) async fn look_again(&self, id: ApprovalId) -> Result<Submission> {
        let is_lost = |tx: &OutboxTx| tx.status.state == State::Untraceable;
        let (submission, _) =
            self.follow(self.outbox.submission(id).await?, Duration::ZERO).await?;
        if !submission.txs.iter().any(is_lost) {
            return Ok(submission);
        }
        let _lock = self.books.db.lock_chain(&submission.chain).await?;
        let mut submission = self.outbox.submission(id).await?;
        let mut traced = [submission.clone()];
        for tx in traced.iter_mut().flat_map(|it| &mut it.txs).filter(|it| is_lost(it)) {
            tx.becomes(State::Unknown, None);
        }
        let evm =
            Evm::new(self.books.chains.networks.resolve(&submission.network)?, Trace::default());
        self.settle(&evm, evm.nonce(submission.from).await?, &mut traced).await?;
        let [Submission { txs: traced, .. }] = traced;
        for (tx, traced) in submission.txs.iter_mut().zip(traced) {
            if is_lost(tx) && !traced.is_in_flight() {
                *tx = traced;
            }
        }
        self.books.db.commit(Entry::Signed(submission.clone()).write()?).await?;
        Ok(submission)
    }

    /// Looks once at all that a submission's account has in flight.
    async fn poll(&self, submission: &Submission) -> Result<()> {
        let Submission { chain, from, .. } = submission;
        let network = self.books.chains.networks.resolve(&submission.network)?;
        let _lock = self.books.db.lock_chain(chain).await?;
        if self.books.chains.key(&network).await? == *chain {
            return self.advance(&network, chain, *from).await.map(drop);
        }
        if !network.is_sandbox() {
            let message = format!("{} is now another chain", network.name());
            return Err(Problem::failed("wrong-chain", message, "Set its chain id back."));
        }
        let before = self.outbox.open_submissions(chain, *from).await?;
        let mut after = before.clone();
        for tx in unsettled(&mut after) {
            tx.becomes(State::Dropped, Some("the sandbox was reset".to_owned()));
        }
        self.save(&before, &after).await
    }

    /// Settles what is mined of an account's transactions, and sends what no node has. Gives the
    /// submissions that are still open. The caller holds the chain's lock.
    pub(crate) async fn advance(
        &self,
        network: &Arc<Network>,
        chain: &ChainKey,
        from: Address,
    ) -> Result<Vec<Submission>> {
        let before = self.outbox.open_submissions(chain, from).await?;
        if before.is_empty() {
            return Ok(before);
        }
        let mut after = before.clone();
        let evm = Evm::new(Arc::clone(network), Trace::default());
        let outcome = async {
            let next = evm.nonce(from).await?;
            self.settle(&evm, next, &mut after).await?;
            self.send(&evm, next, &mut after).await?;
            explain_gap(&evm, from, next, &mut after).await
        };
        let outcome = outcome.await;
        self.save(&before, &after).await?;
        after.retain(Submission::is_open);
        outcome.map(|()| after)
    }

    /// Stores the submissions that have changed, and starts the window of each that has ended.
    async fn save(&self, before: &[Submission], after: &[Submission]) -> Result<()> {
        let changed = after.iter().zip(before).filter(|(after, before)| before != after);
        let changed: Vec<_> = changed.map(|(after, _)| after).collect();
        let mut batch = Batch::default();
        batch.writes.extend(Nonces(&self.books.db).remember_mined(&changed)?);
        for submission in changed {
            batch.writes.push(Entry::Signed(submission.clone()).write()?);
            if !submission.is_open() {
                let paid = !submission.txs.iter().all(OutboxTx::is_unpaid);
                let asked = self.request_of(submission).await?;
                let is_replacement = Memo::of(&asked)?.replaces.is_some();
                batch.extend(self.books.spending.settle(&asked.request, is_replacement, paid)?);
            }
        }
        if !batch.writes.is_empty() {
            self.books.db.commit(batch).await?;
        }
        Ok(())
    }

    /// The request of a submission. It is read from the ledger, since what is charged for it becomes
    /// a record, and an edit of a document must not.
    async fn request_of(&self, submission: &Submission) -> Result<ApprovalRequested> {
        let store = self.books.db.store();
        for entry in store.task_entries(submission.task).await? {
            let asked = entry.body::<ApprovalRequested>()?;
            if let Some(asked) = asked.filter(|it| it.request.id == submission.approval) {
                store.check_entries(&[entry]).await?;
                return Ok(asked);
            }
        }
        let message = format!("{} is in the outbox, and not in the ledger", submission.approval);
        Err(Problem::unverified("outbox-edited", message, "Run `avalanche-ai evidence verify`."))
    }

    /// Finds the fate of each transaction whose nonce is below the account's `next` one.
    async fn settle(&self, evm: &Evm, next: u64, submissions: &mut [Submission]) -> Result<()> {
        let replacements: HashSet<B256> = submissions
            .iter()
            .filter(|submission| submission.replaces.is_some())
            .flat_map(|submission| submission.txs.iter().map(|tx| tx.status.hash))
            .collect();
        let mut passed: Vec<_> =
            unsettled(submissions).filter(|it| it.status.nonce < next).collect();
        let lookups: Vec<_> = passed.iter().map(|it| evm.receipt(it.status.hash)).collect();
        let mut mined = HashMap::new();
        for (receipt, tx) in try_join_all(lookups).await?.into_iter().zip(&mut passed) {
            if let Some(receipt) = receipt {
                tx.note_receipt(&receipt);
                mined.insert(tx.status.nonce, tx.status.hash);
            }
        }
        // A missing receipt does not show that a payment was not made: the node may lag, or have
        // dropped its index. Only finding the transaction that did use the nonce shows that.
        for tx in passed.into_iter().filter(|tx| tx.is_in_flight()) {
            let (own, from, nonce) = (tx.status.hash, tx.status.from, tx.status.nonce);
            let used = match mined.get(&nonce) {
                Some(&hash) => NonceUse::Transaction(hash),
                None => find_nonce_use(evm, from, nonce).await?,
            };
            match used {
                NonceUse::Transaction(hash) if hash == own => {
                    tx.becomes(
                        State::Pending,
                        Some("it is in a block, with no receipt yet".into()),
                    );
                }
                NonceUse::Transaction(hash) => {
                    let holder = self.outbox.find(hash).await?;
                    let rival = holder.as_ref().and_then(|holder| holder.tx(hash));
                    let is_replacement = holder.as_ref().is_some_and(|it| it.replaces.is_some());
                    if let Some(rival) =
                        rival.filter(|_| is_replacement || replacements.contains(&own))
                    {
                        let Some(receipt) = evm.receipt(hash).await? else { continue };
                        let same = Call::from(&rival.unsigned) == Call::from(&tx.unsigned);
                        tx.paid_by = (same && tx.is_paid_in(&receipt)).then_some(hash);
                        tx.becomes(State::Replaced, Some(format!("{hash} was mined in its place")));
                    } else {
                        tx.becomes(
                            State::Dropped,
                            Some(format!("nonce {nonce} was used elsewhere, by {hash}")),
                        );
                    }
                    tx.status.replaced_by = Some(hash);
                }
                NonceUse::Delegate(block) => {
                    let detail = format!("nonce {nonce} was used elsewhere, in block {block}");
                    tx.becomes(State::Dropped, Some(detail));
                }
                NonceUse::Export(block) => {
                    let detail = format!(
                        "nonce {nonce} was used by an export to the P- or X-Chain, in block {block}"
                    );
                    tx.becomes(State::Dropped, Some(detail));
                }
                NonceUse::NotInAnyBlock => {
                    tx.status.detail = Some(format!(
                        "the node counts nonce {nonce} as used, and none of its blocks uses it. Try another endpoint"
                    ));
                }
                NonceUse::Pruned => {
                    let detail = format!("nonce {nonce} is used, and the node cannot show by what");
                    tx.becomes(State::Untraceable, Some(detail));
                }
            }
        }
        Ok(())
    }

    /// Offers each transaction that the node does not have, in the order of nonces, until one is not taken.
    async fn send(&self, evm: &Evm, next: u64, submissions: &mut [Submission]) -> Result<()> {
        let waiting = in_flight(submissions).into_iter().filter(|tx| tx.status.nonce >= next);
        let waiting: Vec<_> = waiting.collect();
        let lookups: Vec<_> = waiting.iter().map(|tx| evm.transaction(tx.status.hash)).collect();
        let known = try_join_all(lookups).await?;

        let mut offers = HashMap::new();
        for (tx, known) in waiting.into_iter().zip(known) {
            let hash = tx.status.hash;
            let offer = match known {
                Some(_) => Some(Ok(hash)),
                None => self.outbox.send(evm.network(), tx).await,
            };
            let Some(offer) = offer else { continue };
            let is_taken = offer.is_ok();
            offers.insert(hash, offer);
            if !is_taken {
                break;
            }
        }
        for tx in unsettled(submissions) {
            let state = tx.status.state;
            match offers.remove(&tx.status.hash) {
                None if tx.raw.is_none() && tx.status.nonce >= next => {
                    let detail = "it is not sent again under its old approval. `avalanche-ai outbox speed-up` asks for a new one";
                    tx.becomes(state, Some(detail.to_owned()));
                }
                None => {}
                Some(Ok(_)) => tx.becomes(State::Pending, None),
                Some(Err(SendError::Unknown(cause))) => {
                    tx.becomes(State::Unknown, Some(cause.message))
                }
                Some(Err(SendError::NotSent(cause))) => tx.becomes(state, Some(cause.message)),
                // The bytes stay valid, so they may still be mined later.
                Some(Err(SendError::Rejected(words))) => {
                    let words = one_line(&shorten(&words, 200));
                    tx.becomes(state, Some(format!("the node refuses it: {words:?}")));
                }
            }
        }
        Ok(())
    }
}

fn unsettled(submissions: &mut [Submission]) -> impl Iterator<Item = &mut OutboxTx> {
    submissions.iter_mut().flat_map(|it| &mut it.txs).filter(|tx| tx.is_in_flight())
}

/// Tells the transactions that wait behind an unused nonce, as after a node counted too high, what ends
/// their wait.
async fn explain_gap(evm: &Evm, from: Address, next: u64, open: &mut [Submission]) -> Result<()> {
    let last = in_flight(open).last().map(|tx| tx.status.nonce);
    let gap = |next| free_nonces(next, open).next().filter(|&free| Some(free) < last);
    if gap(next).is_none() {
        return Ok(());
    }
    // Another wallet's transaction may have that nonce in the pool.
    let Some(gap) = gap(evm.pending_nonce(from).await?) else { return Ok(()) };
    for tx in unsettled(open).filter(|tx| tx.status.nonce > gap) {
        tx.status.detail = Some(format!(
            "it waits for nonce {gap}, which the node counts as unused. Any other payment from this account will use it, unless the node only lags"
        ));
    }
    Ok(())
}
