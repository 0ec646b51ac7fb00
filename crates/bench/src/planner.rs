//! How long the built-in planner takes to route and read an objective.

use std::time::Duration;

use avalanche_ai_runtime::{Runtime, Setup};
use avalanche_ai_testkit::root;

use crate::measure::{Figure, Scale, median, time};

/// What long objectives are made of: orders, a list of names, a sum, and words that no tool has.
const FILLERS: [&str; 4] =
    ["send 5 AVAX to alice and ", "alice, bob, ", "3 x 100 plus ", "lorem ipsum dolor "];

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let (executor, home) = (tokio::runtime::Runtime::new().unwrap(), tempfile::tempdir().unwrap());
    let runtime = executor.block_on(Runtime::open(Setup::default().home(home.path()))).unwrap();
    // This also reads the contacts from the store, as every task does.
    let read = |objective: &str| {
        let once =
            |_| time(|| executor.block_on(runtime.question(objective, Some("sandbox"))).unwrap());
        median((0..scale.pick(5, 1)).map(once).collect())
    };
    let cases =
        std::fs::read_to_string(root().join("crates/runtime/src/agent/planner/plans.txt")).unwrap();
    let objectives =
        cases.lines().filter(|it| !it.starts_with('#')).filter_map(|it| it.split_once(" => "));
    let address = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";
    let filled = |objective: &str| objective.replace("$A", address).replace("$B", address);
    let mut times: Vec<_> = objectives.map(|(objective, _)| read(&filled(objective))).collect();
    times.sort_unstable();
    let (usual, slow) = (times[times.len() / 2], times[times.len() * 99 / 100]);

    let longest = |bytes: usize| {
        let long = |filler: &str| format!("Pay {}", filler.repeat((bytes - 4) / filler.len()));
        FILLERS.map(|filler| read(&long(filler)))
    };
    let (quarter, whole) = (longest(16 << 10), longest(64 << 10));
    let growth = whole
        .iter()
        .zip(quarter)
        .map(|(it, quarter)| it.div_duration_f64(quarter))
        .fold(0.0, f64::max);
    vec![
        Figure::new(
            format!("routing and reading one of {} objectives", times.len()),
            format!("{usual:.2?}; 99% in {slow:.2?}"),
            "under 1 ms",
            usual < Duration::from_millis(1),
        ),
        Figure::new(
            "the slowest of four objectives of 64 KiB",
            format!("{:.0?}, at most {growth:.1} times 16 KiB", whole.iter().max().unwrap()),
            "linear: under 6 times",
            growth < 6.0,
        ),
    ]
}
