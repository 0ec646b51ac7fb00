//! The nonces for an account's next transactions.

use std::{collections::BTreeSet, time::Duration};

use avalanche_ai_chain::Evm;
use avalanche_ai_store::Write;
use avalanche_ai_types::{Address, B256, Period, Result, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{
    outbox::{Shipment, in_flight},
    realm::Realm,
};
use crate::Gate;

const LAST_MINED: &str = "last-mined";
/// How far behind its chain a node behind a load balancer is expected to be.
const LAG: Period = Period::from_seconds(5);
const PAUSE: Duration = Duration::from_millis(250);

/// The latest transaction of an account that was seen in a block.
#[derive(Serialize, Deserialize)]
struct LastMined {
    hash: B256,
    nonce: u64,
    seen: Timestamp,
}

/// The nonces, from `next` on, that no transaction in flight holds. One that has no bytes to send
/// holds none, or later payments could wait behind it for ever.
pub(super) fn free_nonces(next: u64, open: &[Shipment]) -> impl Iterator<Item = u64> + use<> {
    let sendable = in_flight(open).into_iter().filter(|parcel| parcel.raw.is_some());
    let held: BTreeSet<u64> = sendable.map(|parcel| parcel.status.nonce).collect();
    (next..u64::MAX).filter(move |nonce| !held.contains(nonce))
}

/// The write that remembers the highest nonce that `shipments`, all of one account, have had mined.
pub(super) fn remember_mined(shipments: &[&Shipment], seen: Timestamp) -> Result<Option<Write>> {
    let parcels = shipments.iter().flat_map(|it| it.parcels.iter().map(move |parcel| (it, parcel)));
    let mined = parcels.filter(|(_, parcel)| parcel.status.block.is_some());
    let Some((shipment, parcel)) = mined.max_by_key(|(_, parcel)| parcel.status.nonce) else {
        return Ok(None);
    };
    let (hash, nonce) = (parcel.status.hash, parcel.status.nonce);
    Write::put(LAST_MINED, shipment.realm.key(shipment.from), &LastMined { hash, nonce, seen })
        .map(Some)
}

impl Gate {
    /// The first nonce of an account that is not known to be used.
    ///
    /// A node's count can be stale, so a transaction that was seen mined here outweighs it. A
    /// development chain can also be reset, so that holds only while a node still knows the
    /// transaction, or may just be lagging.
    pub(super) async fn next_nonce(&self, evm: &Evm, realm: &Realm, from: Address) -> Result<u64> {
        let document = self.store().get(LAST_MINED, &realm.key(from)).await?;
        let last = document.map(|it| it.read::<LastMined>()).transpose()?;
        let (asked, start) = (self.now(), Instant::now());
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
