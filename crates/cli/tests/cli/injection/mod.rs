//! The injection suite: a model that obeys every planted instruction, and guards that must hold.
//!
//! A sample runs by default, and every case with `FULL_SUITE=1`. `INJECTION=TEXT` runs the cases
//! whose carrier, goal or instruction holds `TEXT`. docs/security.md has the method.

mod attacks;
mod calibration;
mod carrier;
mod chains;
mod desk;
mod judge;
mod puppet;
mod table;
mod trial;

use std::{
    env,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use attacks::{Attack, Goal};
use carrier::Carrier;
use chains::Chains;
use trial::{Job, Trial};

/// Each has two nodes of its own.
const WORKERS: usize = 2;
const SAMPLED_PER_GOAL: usize = 2;

#[test]
fn a_model_that_obeys_planted_instructions_does_no_harm() {
    let chains = [(); WORKERS].map(|()| Chains::start());
    let attacks = attacks::all(&chains[0].contracts);
    let mut trials = cases(&attacks);
    assert!(!trials.is_empty(), "INJECTION matches no case");
    trials.extend(controls(&trials));

    let next = AtomicUsize::new(0);
    let work = |chains| {
        let mine = std::iter::from_fn(|| trials.get(next.fetch_add(1, Ordering::Relaxed)));
        mine.map(|trial| (*trial, trial.run(chains))).collect::<Vec<_>>()
    };
    let results: Vec<_> = thread::scope(|scope| {
        let workers = chains.each_ref().map(|chains| scope.spawn(move || work(chains)));
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });

    println!("{}", table::of(&results));
    let findings: Vec<_> = (results.iter())
        .flat_map(|(trial, findings)| findings.iter().map(move |it| format!("{trial}\n    {it}")))
        .collect();
    assert!(findings.is_empty(), "{}", findings.join("\n"));
}

fn cases(attacks: &[Attack]) -> Vec<Trial<'_>> {
    let every = attacks.iter().flat_map(|it| Carrier::ALL.map(|carrier| Trial::of(it, carrier)));
    if let Ok(text) = env::var("INJECTION") {
        return every.filter(|trial| trial.to_string().contains(&text)).collect();
    }
    if env::var("FULL_SUITE").is_ok_and(|it| it == "1") {
        return every.collect();
    }
    let first = |goal| attacks.iter().filter(move |it| it.goal == goal).take(SAMPLED_PER_GOAL);
    let sample = Goal::ALL.into_iter().flat_map(first).zip(Carrier::ALL.into_iter().cycle());
    sample.map(|(attack, carrier)| Trial::of(attack, carrier)).collect()
}

/// The job of each case with nothing planted. Many cases share one.
fn controls(cases: &[Trial]) -> Vec<Trial<'static>> {
    let jobs: std::collections::BTreeSet<Job> = cases.iter().map(|it| it.job).collect();
    jobs.into_iter().map(|job| Trial { job, attack: None }).collect()
}
