//! The gate in this process, on a real store and the sandbox. What needs the signer's process is
//! tested through the binary.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod admission;
mod approvals;
mod caps;
mod clock;
mod context;
mod journal;
mod outbox;
mod outcomes;
mod proposals;
mod reconcile;
mod repeats;
mod rig;
mod standing;
mod task_end;
