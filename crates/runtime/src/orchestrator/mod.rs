//! The fixed lifecycle of a task:
//!
//! intent → policy check → plan → tools (→ simulation → approval → execution) → verification → receipt

mod direct;
mod ending;
mod job;
mod objective;
mod takeover;

pub(crate) use ending::Stop;
pub(crate) use job::{Job, Work};
