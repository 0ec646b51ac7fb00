//! Request + rules → verdict. No I/O and no clock.
//!
//! [`Policy::evaluate`] gives the strictest verdict of the baseline and the operator's rules. Time
//! and past spending arrive as arguments, in [`Money`].

mod baseline;
mod budget;
mod cap;
mod decision;
mod file;
mod filter;
mod limit;
mod money;
mod names;
mod policy;
mod request;
mod rule;
mod when;

pub use budget::{Budget, Release};
pub use decision::{Decision, RuleSummary};
pub use file::MAX_POLICY_BYTES;
pub use money::{History, Money, Outflow, OutflowKind, Spent};
pub use names::{Names, NetworkNames};
pub use policy::Policy;
pub use request::{Permission, Request, Target};
