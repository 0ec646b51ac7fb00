//! Calls that change something: prepare → simulate → approval → run, exactly once or not at all.
//!
//! A write is a series of durable steps. `steps` reads where its request stands and takes the next
//! one, so any process can go on from where another one died. `asking` has what every write shares,
//! and `evm` and `local` put a rail's work between those checks.

mod asking;
pub(crate) mod call;
pub(crate) mod dry_run;
mod evm;
mod local;
mod steps;
