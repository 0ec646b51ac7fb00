//! What can be read off a request.

use avalanche_ai_policy::ApprovalRequest;
use avalanche_ai_types::{Address, Capability, Problem, Timestamp};

/// Whether the request is for the sandbox, where nothing is at stake.
pub(super) fn is_rehearsal(request: &ApprovalRequest) -> bool {
    request.network.as_ref().is_some_and(|network| network.generation.is_some())
}

/// Whether the request's transactions are sent from here, and not exported.
pub(super) fn sends(request: &ApprovalRequest) -> bool {
    request.permissions.contains(&Capability::TxSign)
}

pub(super) fn sender(request: &ApprovalRequest) -> Address {
    request.transactions.first().map(|tx| tx.from).unwrap_or_default()
}

pub(super) fn expired(request: &ApprovalRequest, now: Timestamp) -> Option<Problem> {
    (now >= request.expires).then(|| {
        let message = format!("{} expired at {:#}", request.id, request.expires);
        Problem::denied("approval-expired", message, "Nothing was done under it. Ask again.")
    })
}
