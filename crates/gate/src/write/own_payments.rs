//! The payments that were signed or exported here, for a tool that is asked whether one was made.

use avalanche_ai_evidence::record::ApprovalState;
use avalanche_ai_policy::Action;
use avalanche_ai_types::{B256, Result, TaskId, Transfer, UnsignedTx};

use super::{
    outbox::OUTBOX,
    realm::{Realm, bound_network},
    request::sends,
};
use crate::Context;

/// A plain payment in the outbox.
#[derive(Clone, Debug)]
pub struct OwnPayment {
    /// Its transaction.
    pub hash: B256,
    /// What it is to move.
    pub transfer: Transfer,
    /// Whether it could still be mined when it was last looked at.
    pub in_flight: bool,
}

/// A plain payment that was exported for somebody else to sign.
#[derive(Clone, Debug)]
pub struct ExportedPayment {
    /// The task that exported it.
    pub task: TaskId,
    /// What it is to move.
    pub transfer: Transfer,
    /// The transactions with which its export was reconciled. None while that is open.
    pub settled_by: Vec<B256>,
}

impl Context {
    /// The payments on the call's chain among the `limit` newest shipments.
    pub async fn own_payments(&self, limit: usize) -> Result<Vec<OwnPayment>> {
        let realm = self.gate.realm(self.network()).await?;
        let shipments = self.gate.outbox(false, limit).await?;
        let parcels = shipments.iter().filter(|it| it.realm == realm).flat_map(|it| &it.parcels);
        let payments = parcels.filter_map(|parcel| {
            let (hash, in_flight) = (parcel.status.hash, parcel.is_in_flight());
            Some(OwnPayment { hash, transfer: payment(&parcel.unsigned)?, in_flight })
        });
        Ok(payments.collect())
    }

    /// The payments on the call's chain of every open export, however old, and of the `limit`
    /// newest reconciled ones.
    pub async fn exported_payments(&self, mut limit: usize) -> Result<Vec<ExportedPayment>> {
        let (gate, realm) = (&self.gate, self.gate.realm(self.network()).await?);
        let mut settlements = gate.settlements(&realm).await?;
        let mut payments = Vec::new();
        for row in gate.approvals(false, usize::MAX).await? {
            if row.state != ApprovalState::Used || row.network.is_none() {
                continue;
            }
            let settled_by = settlements.remove(&row.id).unwrap_or_default();
            if settled_by.is_empty() {
                // A request that was sent from here has a shipment, which is quicker to look up.
                if gate.store().get(OUTBOX, &row.id.to_string()).await?.is_some() {
                    continue;
                }
            } else if let Some(left) = limit.checked_sub(1) {
                limit = left;
            } else {
                continue;
            }
            let request = gate.case(row.id).await?.asked.request;
            if !sends(&request) && Realm::of(bound_network(&request)?) == realm {
                let transfers = request.transactions.iter().filter_map(payment);
                payments.extend(transfers.map(|transfer| ExportedPayment {
                    task: request.task,
                    transfer,
                    settled_by: settled_by.clone(),
                }));
            }
        }
        Ok(payments)
    }
}

fn payment(transaction: &UnsignedTx) -> Option<Transfer> {
    let Action::Pay { asset, to, amount } = Action::of(transaction)? else { return None };
    Some(Transfer { asset, from: transaction.from, to, amount })
}
