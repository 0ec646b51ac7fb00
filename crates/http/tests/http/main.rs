//! Endpoints, the client and retry delays.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod client;
mod endpoint;
mod retry;
