//! Request + rules → verdict, and the approvals that satisfy a verdict. No I/O and no clock.
//!
//! [`Policy::evaluate`] gives the strictest verdict of the baseline and the operator's rules. Time
//! and past spending arrive as arguments, in [`Money`].

mod action;
mod address_names;
mod approval;
mod approver;
mod baseline;
mod cap;
mod file;
mod money;
mod names;
mod policy;
mod request;
mod rule;
mod standing;

pub use action::Action;
pub use address_names::AddressNames;
pub use approval::{
    Approvable, Approval, ApprovalRequest, BoundNetwork, Minimum, Signatories, Warning,
};
pub use approver::{Approver, ApproverKey, Quorum};
pub use cap::{Budget, Release};
pub use file::MAX_POLICY_BYTES;
pub use money::{Beneficiary, History, Money, Origin, Outflow, OutflowKind, Spent};
pub use names::{Names, NetworkNames};
pub use policy::{Decision, Policy, RuleSummary};
pub use request::{Permission, Request, Target};
pub use standing::{Charge, StandingApproval, StandingCap, Window};
