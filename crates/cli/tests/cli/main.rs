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

mod bundles;
mod chat;
mod context;
mod evidence;
mod gate;
mod claims;
mod lifecycle;
mod models;
mod networks;
mod quorum;
mod reads;
mod sandbox;
mod settings;
mod simulate;
mod policy;
mod signer;
mod signer_process;
mod routing;
