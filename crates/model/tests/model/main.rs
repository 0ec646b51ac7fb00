//! The clients against the scripted server, one test for each quirk of the real services.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod anthropic;
mod chat;
mod config;
mod conversation;
mod faults;
mod session;
