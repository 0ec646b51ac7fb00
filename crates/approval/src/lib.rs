//! What a person approves, and what their approval means. No I/O and no clock.
//!
//! An [`ApprovalRequest`] says all that a write will do. Its [`screen`] is rendered from it alone,
//! and an [`Approval`] signs its fingerprint, so what was read is what was signed. [`v1`] freezes
//! the bytes behind that fingerprint, which leaves the other types free to change.

mod action;
mod address_names;
mod amounts;
mod approver;
mod beneficiary;
mod coverage;
mod deviation;
mod evm;
mod provenance;
mod request;
#[cfg(test)]
mod samples;
mod screen;
mod signature;
mod standing;
pub mod v1;
mod warnings;

pub use action::Action;
pub use address_names::AddressNames;
pub use amounts::show_amount;
pub use approver::{Approver, ApproverKey, Quorum};
pub use beneficiary::{Beneficiary, Origin};
pub use deviation::deviation;
pub use evm::{BoundNetwork, EvmPayload, Minimum, Mode, change_of};
pub use provenance::{Provenance, gainers};
pub use request::{ApprovalRequest, LocalPayload, Payload, Warning};
pub use screen::{WARNING, name_addresses, screen, screen_with_tallies, standing_screen};
pub use signature::{Approvable, Approval, Signatories};
pub use standing::{Charge, StandingApproval, StandingCap, Window};
pub use warnings::{outer_digits, warnings};
