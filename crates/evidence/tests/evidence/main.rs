//! The bytes of evidence, and what a verifier makes of them.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod approvals;
mod bundles;
mod checkpoints;
mod entries;
mod log;
mod reports;
mod story;
mod tree;

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A public test vector.
fn vector(name: &str) -> Value {
    let path = avalanche_ai_testkit::shared(&format!("vectors/{name}"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
