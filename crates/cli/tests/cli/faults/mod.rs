//! Whatever dies, fills up, stalls or lies: no acknowledged record is lost, nothing is paid twice,
//! the ledger verifies and no task stays running. `docs/faults.md` has the method.

mod disk;
mod kills;
mod life;
mod model;
mod node;
mod operator;
mod rig;
mod tally;

use std::{env, thread};

use fastrand::Rng;

/// `quick` in the everyday sample, and `full` under `scripts/prove`.
fn sized<T>(quick: T, full: T) -> T {
    if env::var_os("FULL_SUITE").is_some() { full } else { quick }
}

fn seed() -> u64 {
    env::var("FAULT_SEED").map_or(43_114, |seed| seed.parse().expect("FAULT_SEED is a number"))
}

/// Dice that fall the same way for the same seed and `purpose`.
fn dice(purpose: &str) -> Rng {
    Rng::with_seed(
        purpose.bytes().fold(seed(), |mixed, byte| mixed.rotate_left(7) ^ u64::from(byte)),
    )
}

/// Names the trial in which a check fails.
struct Context(String);

impl Drop for Context {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("in the trial: {}", self.0);
        }
    }
}
