//! Real and scripted peers for the tests of Avalanche AI.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    clippy::print_stderr,
    reason = "a test fails by panicking"
)]

pub mod model;
pub mod node;

mod aave;
mod anvil;
mod approval;
mod artifact;
mod background;
mod exchanges;
mod files;
mod mcp;
mod pgbouncer;
mod postgres;
mod proxy;
mod served;
mod token;
mod webhook;
mod world;

pub use aave::Aave;
pub use anvil::{Anvil, Mined, calldata, cast};
pub use approval::{evm_mut, payment, payment_request};
pub use artifact::Artifact;
pub use exchanges::Exchanges;
pub use files::{foundry, npm, root, shared};
pub use mcp::{JsonLines, McpClient};
pub use pgbouncer::PgBouncer;
pub use postgres::Postgres;
pub use proxy::{Fault, Proxy, reads_state, rpc_error};
pub use served::{Answered, Asking, Events, Served};
pub use token::{Quirk, Token};
pub use webhook::Webhook;
pub use world::{Ran, World, binary};
