//! The transport and its typed reads, against anvil behind a fault proxy.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod abi;
mod batching;
mod faults;
mod networks;
mod node;
mod node_samples;
mod pins;
mod reads;
mod replay;
mod scans;
mod sending;
mod tokens;

use std::sync::Arc;

use avalanche_ai_chain::{Evm, Network, Networks, Trace};
use avalanche_ai_testkit::Anvil;
use avalanche_ai_types::{Address, Problem, Result};

const ALICE: Address = Anvil::ACCOUNTS[0];
const BOB: Address = Anvil::ACCOUNTS[1];

/// The networks that these `[NAME]` tables give.
fn networks(tables: &str) -> Result<Networks> {
    Networks::new(toml::from_str(tables).unwrap())
}

/// The local network behind `urls`, with more `settings`.
fn local(urls: &[&str], settings: &str) -> Arc<Network> {
    networks(&format!("[local]\nrpc_urls = {urls:?}\n{settings}"))
        .unwrap()
        .resolve("local")
        .unwrap()
}

fn view(url: &str) -> Evm {
    Evm::new(local(&[url], ""), Trace::default())
}

fn problem<T: std::fmt::Debug>(result: Result<T, impl Into<Problem>>) -> Problem {
    result.map_err(Into::into).unwrap_err()
}
