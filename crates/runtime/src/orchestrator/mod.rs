//! The fixed lifecycle of a task:
//!
//! intent → policy check → plan → tools (→ simulation → approval → execution) → verification → receipt

mod cancel;
mod direct;
mod ending;
mod errands;
mod job;
mod objective;
mod order;
mod planned;
mod recovered;
mod takeover;
mod uncollected;
mod writes;

pub(crate) use ending::Stop;
pub use errands::Terms;
pub(crate) use job::{Job, Work, is_busy};
pub(crate) use takeover::IfBusy;
pub(crate) use uncollected::is_detached;
