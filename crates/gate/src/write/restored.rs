//! A database that was restored from a backup has forgotten what was sent since. The signer's
//! journal has not.

use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_policy::ApprovalRequest;
use avalanche_ai_types::{Problem, Result};
use futures::future::try_join_all;

use super::realm::bound_network;
use crate::Gate;

impl Gate {
    /// The error of a request that looks unused here, and whose transactions the node knows. Ask
    /// before saying that nothing was sent under it, or proposing it anew.
    pub(super) async fn sent_unrecorded(
        &self,
        request: &ApprovalRequest,
    ) -> Result<Option<Problem>> {
        let Some(account) = Self::signing_account(request) else { return Ok(None) };
        let signed = self.means().signer.folder().account(account).signed_for(request.id)?;
        if signed.is_empty() {
            return Ok(None);
        }
        let network = self.networks().resolve(&bound_network(request)?.name)?;
        let evm = Evm::new(network, Trace::default());
        let lookups: Vec<_> = signed.iter().map(|it| evm.transaction(it.hash)).collect();
        let known: Vec<_> = try_join_all(lookups).await?.into_iter().flatten().collect();
        Ok(known.first().map(|first| {
            let which = match signed.len() {
                1 => format!("as {}", first.hash),
                all => format!("{} of its {all} transactions, from {} on", known.len(), first.hash),
            };
            Problem::failed(
                "already-sent",
                format!(
                    "{} was already sent, {which}. This database is older than that",
                    request.id
                ),
                "Do not ask for it again. `avalanche-ai call tx_get hash=…` shows what was paid.",
            )
        }))
    }
}
