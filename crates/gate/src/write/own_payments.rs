//! The payments that were signed here, for a tool that is asked whether one was made.

use avalanche_ai_policy::Action;
use avalanche_ai_types::{B256, Result, Transfer};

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

impl Context {
    /// The payments on the call's chain among the `limit` newest shipments.
    pub async fn own_payments(&self, limit: usize) -> Result<Vec<OwnPayment>> {
        let realm = self.gate.realm(self.network()).await?;
        let shipments = self.gate.outbox(false, limit).await?;
        let parcels = shipments.iter().filter(|it| it.realm == realm).flat_map(|it| &it.parcels);
        let payments = parcels.filter_map(|parcel| {
            let Action::Pay { asset, to, amount } = Action::of(&parcel.unsigned)? else {
                return None;
            };
            let transfer = Transfer { asset, from: parcel.status.from, to, amount };
            Some(OwnPayment {
                hash: parcel.status.hash,
                transfer,
                in_flight: parcel.is_in_flight(),
            })
        });
        Ok(payments.collect())
    }
}
