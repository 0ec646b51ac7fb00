//! The shared vocabulary, against published values and its own invariants.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test fails by panicking")]

mod addresses;
mod amounts;
mod capabilities;
mod digests;
mod text;
mod time;

use std::{fmt::Debug, str::FromStr};

use avalanche_ai_types::Problem;
use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(43_114), failure_persistence: None, ..Config::default() }
}

/// Why `text` is not a `T`.
fn refusal<T: FromStr<Err = Problem> + Debug>(text: &str) -> Problem {
    text.parse::<T>().unwrap_err()
}
