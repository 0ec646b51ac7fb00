//! The fixed lifecycle of a task:
//!
//! intent → policy check → plan → tools (→ simulation → approval → execution) → verification → receipt

mod direct;
mod ending;
mod errands;
mod job;
mod objective;
mod order;
mod planned;
mod recovered;
mod takeover;
mod writes;

pub(crate) use ending::Stop;
pub use errands::Terms;
pub(crate) use job::{Job, Work};
