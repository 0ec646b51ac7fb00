//! Seeded random histories of payments and faults, compared with the chain. docs/histories.md
//! describes the method.
//!
//! `HISTORIES` says how many to play, and `HISTORY_SEED` is the seed of the first. With a seed
//! alone, that one history is played and printed.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod census;
mod chain;
mod commands;
mod events;
mod history;
mod node;
mod operator;
mod oracle;
mod process;
mod product;
#[allow(dead_code, unused_imports, reason = "the gate's other tests use the rest")]
#[path = "../gate/rig/mod.rs"]
mod rig;
mod signer;
mod story;
mod world;

use std::{
    env,
    num::NonZero,
    panic,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
};

use history::play;
use story::Counts;

const USUAL_COUNT: u64 = 200;
/// By this many, every kind of event must have occurred.
const ENOUGH: u64 = 1000;

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|it| it.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

#[test]
fn random_histories_keep_every_promise() {
    let (first, count) = (setting("HISTORY_SEED"), setting("HISTORIES"));
    if let (Some(seed), None) = (first, count) {
        let (story, verdict) = play(seed);
        println!("{story}");
        return assert!(verdict.is_ok(), "history {seed} breaks a promise");
    }
    let (first, count) = (first.unwrap_or(0), count.unwrap_or(USUAL_COUNT));
    let (next, counts) = (AtomicU64::new(first), Mutex::new(Counts::new()));
    let failures = Mutex::new(Vec::new());
    let missing = || -> Vec<_> {
        let counts = counts.lock().unwrap();
        census::kinds().filter(|it| count >= USUAL_COUNT && !counts.contains_key(it)).collect()
    };
    let work = || {
        while let seed = next.fetch_add(1, Relaxed)
            && (seed < first + count || (seed < first + ENOUGH && !missing().is_empty()))
            && failures.lock().unwrap().is_empty()
        {
            match panic::catch_unwind(|| play(seed)) {
                Ok((story, Ok(()))) => story.counts.into_iter().for_each(|(kind, times)| {
                    *counts.lock().unwrap().entry(kind).or_default() += times;
                }),
                Ok((story, Err(_))) => failures.lock().unwrap().push((seed, story.to_string())),
                Err(_) => failures.lock().unwrap().push((seed, "It panicked.\n".to_owned())),
            }
        }
    };
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));

    if let Some((seed, story)) = failures.into_inner().unwrap().into_iter().min() {
        panic!(
            "history {seed} breaks a promise:\n{story}To replay it: HISTORY_SEED={seed} cargo test --workspace --test histories random -- --nocapture"
        );
    }
    counts.lock().unwrap().iter().for_each(|(kind, times)| println!("{times:>9}  {kind}"));
    assert!(missing().is_empty(), "no history had: {:?}", missing());
}

#[test]
fn a_seed_gives_the_same_history_again() {
    for seed in 0..3 {
        let [once, again] = [(); 2].map(|()| play(seed).0.to_string());
        assert!(once == again, "history {seed} went\n{once}\nand then\n{again}");
    }
}
