//! Records, proofs, checkpoints and bundles of Avalanche AI. This crate does no I/O.

mod entry;
mod json;
pub mod record;
pub mod tree;

pub use entry::{Draft, Entry, Header, MAX_BODY_BYTES, MAX_BODY_DEPTH, Salt, bad_record};
