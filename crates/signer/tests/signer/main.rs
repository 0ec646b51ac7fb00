#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod keyring;
mod keystore;
mod signing;
mod standing;
mod support;
mod tampering;
