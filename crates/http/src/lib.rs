//! What the node and model clients share: endpoint URLs that keep their secrets, an HTTP client,
//! bounded bodies and retry delays.

mod client;
mod endpoint;
mod retry;

pub use client::{BodyError, client, describe, read_body};
pub use endpoint::Endpoint;
pub use retry::{Backoff, retry_after};
