//! What users can do, tested through the real binary.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::print_stderr,
    reason = "a test fails by panicking"
)]

mod chat;
mod context;
mod gate;
mod bundles;
mod evidence;
mod lifecycle;
mod models;
mod networks;
mod quorum;
mod reads;
mod settings;
mod sandbox;
mod simulate;
mod policy;
mod signer;
mod signer_process;
