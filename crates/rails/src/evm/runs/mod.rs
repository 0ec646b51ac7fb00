//! Runs: telling the retry of a payment from the next one like it.
//!
//! A run is one payment, or one file of payments, from its first signature until somebody has been
//! told that all of it is paid. A call that comes while a run is unfinished may be its retry, and
//! must then not pay again. It may also be next month's payroll, and must then pay in full. Where
//! the two cannot be told apart, a person decides.

mod calls;
pub(crate) mod collection;
mod file;
mod overtaken;
mod parts;
pub(crate) mod plan;
mod revision;
pub(crate) mod run;
mod tally;
mod version1;
