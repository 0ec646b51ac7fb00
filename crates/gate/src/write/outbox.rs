//! Signed transactions, stored before they are first sent.

use avalanche_ai_chain::{Log, Receipt};
use avalanche_ai_evidence::record::{Transaction, TransactionState};
use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{
    Address, ApprovalId, B256, Bytes, Problem, Result, TaskId, Timestamp, UnsignedTx,
};
use serde::{Deserialize, Serialize};

use super::realm::Realm;
use crate::Gate;

pub(super) const OUTBOX: &str = "outbox";
const OPEN: &str = "open";

/// The transactions of one approval. It changes only during its realm's turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shipment {
    /// The approval that was consumed for them.
    pub approval: ApprovalId,
    /// Its task.
    pub task: TaskId,
    /// When they were signed.
    pub time: Timestamp,
    /// The name of their network.
    pub network: String,
    /// Their sender.
    pub from: Address,
    pub(super) realm: Realm,
    /// The transaction whose nonce its only one takes.
    pub(super) replaces: Option<B256>,
    pub(super) parcels: Vec<Parcel>,
}

/// One signed transaction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Parcel {
    pub(super) status: Transaction,
    pub(super) unsigned: UnsignedTx,
    /// The only bytes that are ever sent for it. None if it came back from the signer's journal
    /// without them, or after its approval had ended.
    pub(super) raw: Option<Bytes>,
    /// The successful transaction that made its call: itself, or a speed-up.
    pub(super) carried_by: Option<B256>,
    /// Whether it pays a token that, in simulation, announced the payment with an event. Such a
    /// token has paid nothing if a receipt has no event of it, though the transaction succeeded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_announced: bool,
}

impl Shipment {
    /// Where each of its transactions stands.
    pub fn transactions(&self) -> Vec<Transaction> {
        self.parcels.iter().map(|parcel| parcel.status.clone()).collect()
    }

    /// Whether any of them may still be mined.
    pub fn is_open(&self) -> bool {
        self.parcels.iter().any(Parcel::is_in_flight)
    }

    pub(super) fn write(&self) -> Result<Write> {
        let hashes = self.parcels.iter().map(|parcel| parcel.status.hash.to_string());
        let open = self.is_open().then(|| [OPEN.to_owned(), self.realm.key(self.from)]);
        Ok(Write::put(OUTBOX, self.approval, self)?.tags(hashes.chain(open.into_iter().flatten())))
    }

    pub(super) fn parcel(&self, hash: B256) -> Option<&Parcel> {
        self.parcels.iter().find(|parcel| parcel.status.hash == hash)
    }
}

impl Parcel {
    /// Whether the transaction of `receipt`, which has its call, did what the call was for.
    pub(super) fn is_carried_in(&self, receipt: &Receipt) -> bool {
        let is_announcement = |log: &Log| Some(log.address) == self.unsigned.to;
        receipt.succeeded && (!self.is_announced || receipt.logs.iter().any(is_announcement))
    }

    pub(super) fn is_in_flight(&self) -> bool {
        self.status.state.is_in_flight()
    }

    /// Whether its call is certain not to have been made, now or later.
    pub(super) fn is_unpaid(&self) -> bool {
        let is_certain = !self.is_in_flight() && self.status.state != TransactionState::Untraceable;
        is_certain && self.carried_by.is_none()
    }
}

/// The parcels in flight, by nonce. Of those that share one, the newest.
pub(super) fn in_flight(newest_first: &[Shipment]) -> Vec<&Parcel> {
    let parcels = newest_first.iter().flat_map(|shipment| &shipment.parcels);
    let mut parcels: Vec<_> = parcels.filter(|parcel| parcel.is_in_flight()).collect();
    parcels.sort_by_key(|parcel| parcel.status.nonce);
    parcels.dedup_by_key(|parcel| parcel.status.nonce);
    parcels
}

impl Gate {
    /// The newest shipments first: all of them, or those with a transaction in flight.
    pub async fn outbox(&self, open_only: bool, limit: usize) -> Result<Vec<Shipment>> {
        let tags = Vec::from_iter(open_only.then(|| OPEN.to_owned()));
        self.shipments(Query { tags, limit, ..Query::all(OUTBOX) }).await
    }

    /// The shipment that holds a transaction.
    pub async fn shipment_of(&self, hash: B256) -> Result<Shipment> {
        self.holder_of(hash).await?.ok_or_else(|| {
            let hint = "`avalanche-ai outbox list --all` shows what was signed here.";
            Problem::input("unknown-transaction", format!("{hash} is not in the outbox"), hint)
        })
    }

    pub(super) async fn holder_of(&self, hash: B256) -> Result<Option<Shipment>> {
        let query = Query { limit: 1, ..Query::all(OUTBOX).tag(hash.to_string()) };
        Ok(self.shipments(query).await?.pop())
    }

    pub(super) async fn shipment(&self, approval: ApprovalId) -> Result<Shipment> {
        let document = self.store().get(OUTBOX, &approval.to_string()).await?;
        let missing = || {
            let message =
                format!("{approval} was used, and its transactions are not in the outbox");
            Problem::unverified("outbox-edited", message, "Look up the hashes that its task shows.")
        };
        document.ok_or_else(missing)?.read()
    }

    /// An account's shipments with a transaction in flight, the newest first.
    pub(super) async fn open_shipments(
        &self,
        realm: &Realm,
        from: Address,
    ) -> Result<Vec<Shipment>> {
        self.shipments(Query::all(OUTBOX).tag(realm.key(from))).await
    }

    async fn shipments(&self, query: Query) -> Result<Vec<Shipment>> {
        self.store().list(query).await?.iter().map(|document| document.read()).collect()
    }
}
