//! Records, proofs, checkpoints and bundles of Avalanche AI. This crate does no I/O.
//!
//! `docs/evidence-format.md` specifies every byte that is written or read here.

mod bundle;
mod checkpoint;
mod entry;
mod json;
mod output;
pub mod record;
pub mod report;
pub mod tree;
mod writes;

pub use bundle::{Bundle, MAX_BUNDLE_BYTES, Selector, VerifiedBundle};
pub use checkpoint::{Checkpoint, LedgerKey, MAX_CHECKPOINT_BYTES, VerifierKey};
pub use entry::{Draft, Entry, Header, MAX_BODY_BYTES, MAX_BODY_DEPTH, Salt, bad_record};
pub use output::Output;
