//! Measures every figure in docs/benchmarks.md, beside its goal. Run it with `scripts/bench`.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    clippy::print_stdout,
    reason = "a benchmark prints, and fails by panicking"
)]

mod jobs;
mod measure;
mod trial;

mod api;
mod cold_start;
mod dashboard;
mod explain;
mod ledger;
mod limits;
mod log_scan;
mod mcp;
mod planner;
mod policy;
mod portfolio;
mod scale;
mod validator_search;
mod writes;

use measure::{Figure, Scale};

type Benchmark = fn(Scale) -> Vec<Figure>;

#[rustfmt::skip]
const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("cold-start", cold_start::run),
    ("writes", writes::run),
    ("log-scan", log_scan::run),
    ("mcp", mcp::run),
    ("explain", explain::run),
    ("ledger", ledger::run),
    ("portfolio", portfolio::run),
    ("validator-search", validator_search::run),
    ("api", api::run),
    ("planner", planner::run),
    ("policy", policy::run),
    ("dashboard", dashboard::run),
    ("limits", limits::run),
    ("scale", scale::run),
];

fn main() {
    let (flags, names): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.starts_with('-'));
    let known: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    if flags.iter().any(|it| it != "--quick")
        || names.iter().any(|it| !known.contains(&it.as_str()))
    {
        println!("usage: bench [--quick] [{}]...", known.join("|"));
        std::process::exit(2);
    }
    let scale = if flags.is_empty() { Scale::Full } else { Scale::Quick };
    println!("| benchmark | figure | measured | goal | met |\n| --- | --- | --- | --- | --- |");
    for (name, run) in
        BENCHMARKS.iter().filter(|(it, _)| names.is_empty() || names.iter().any(|name| name == it))
    {
        for Figure { what, measured, goal, met } in run(scale) {
            println!(
                "| {name} | {what} | {measured} | {goal} | {} |",
                if met { "yes" } else { "**no**" }
            );
        }
    }
}
