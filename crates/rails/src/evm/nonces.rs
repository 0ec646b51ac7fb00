//! The nonces for an account's next transactions.

use std::{collections::BTreeSet, time::Duration};

use avalanche_ai_books::{ChainKey, Database};
use avalanche_ai_chain::Evm;
use avalanche_ai_store::Write;
use avalanche_ai_types::{Address, B256, Period, Result, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::outbox::submission::{Submission, in_flight};

const LAST_MINED: &str = "last-mined";
/// How far behind its chain a node behind a load balancer is expected to be.
const LAG: Period = Period::from_seconds(5);
const PAUSE: Duration = Duration::from_millis(250);

/// The latest transaction of an account whose nonce was seen to be used.
#[derive(Serialize, Deserialize)]
struct LastMined {
    hash: B256,
    nonce: u64,
    seen: Timestamp,
}

/// The nonces, from `next` on, that no transaction in flight holds. One that has no bytes to send
/// holds none, or later payments could wait behind it for ever.
pub(crate) fn free_nonces(next: u64, open: &[Submission]) -> impl Iterator<Item = u64> + use<> {
    let sendable = in_flight(open).into_iter().filter(|tx| tx.raw.is_some());
    let held: BTreeSet<u64> = sendable.map(|tx| tx.status.nonce).collect();
    (next..u64::MAX).filter(move |nonce| !held.contains(nonce))
}

/// The highest nonce of each account that was seen to be used here.
pub(crate) struct Nonces<'a>(pub(crate) &'a Database);

impl Nonces<'_> {
    /// The write that remembers the highest nonce that the chain has passed, of those of
    /// `submissions`, which are all of one account. One that cannot be traced is as used as any.
    pub(crate) fn remember_mined(&self, submissions: &[&Submission]) -> Result<Option<Write>> {
        let txs = submissions.iter().flat_map(|it| it.txs.iter().map(move |tx| (it, tx)));
        let mined = txs.filter(|(_, tx)| !tx.is_in_flight());
        let Some((submission, tx)) = mined.max_by_key(|(_, tx)| tx.status.nonce) else {
            return Ok(None);
        };
        // Of a transaction that was replaced, only the replacement has a receipt.
        let hash = tx.status.replaced_by.unwrap_or(tx.status.hash);
        let (nonce, seen) = (tx.status.nonce, self.0.now());
        Write::put(
            LAST_MINED,
            submission.chain.key(submission.from),
            &LastMined { hash, nonce, seen },
        )
        .map(Some)
    }

    /// The first nonce of an account that is not known to be used.
    ///
    /// A node's count can be stale, so a transaction that was seen mined here outweighs it. A
    /// development chain can also be reset, so that holds only while a node still knows the
    /// transaction, or may just be lagging.
    pub(crate) async fn next(&self, evm: &Evm, chain: &ChainKey, from: Address) -> Result<u64> {
        let last: Option<LastMined> = self.0.get(LAST_MINED, chain.key(from)).await?;
        let (asked, start) = (self.0.now(), Instant::now());
        loop {
            let evm = evm.fresh();
            let (pending, mined) = futures::try_join!(evm.pending_nonce(from), evm.nonce(from))?;
            let counted = pending.max(mined);
            let Some(last) = last.as_ref().filter(|last| last.nonce >= counted) else {
                return Ok(counted);
            };
            if evm.receipt(last.hash).await?.is_some() {
                return Ok(last.nonce.saturating_add(1));
            }
            let now = asked.plus(Period::from_seconds(start.elapsed().as_secs()));
            if !(last.seen..last.seen.plus(LAG)).contains(&now) {
                return Ok(counted);
            }
            tokio::time::sleep(PAUSE).await;
        }
    }
}
