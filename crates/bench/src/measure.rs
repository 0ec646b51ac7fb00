//! Timing, memory and the figures that come of them.

use std::{
    process::Command,
    time::{Duration, Instant},
};

/// One row of the report.
pub(crate) struct Figure {
    pub(crate) what: String,
    pub(crate) measured: String,
    pub(crate) goal: String,
    pub(crate) met: bool,
}

impl Figure {
    pub(crate) fn new(
        what: impl ToString,
        measured: impl ToString,
        goal: impl ToString,
        met: bool,
    ) -> Self {
        Self { what: what.to_string(), measured: measured.to_string(), goal: goal.to_string(), met }
    }
}

/// How large a run is. A quick one only shows that a benchmark works.
#[derive(Clone, Copy)]
pub(crate) enum Scale {
    Full,
    Quick,
}

impl Scale {
    pub(crate) fn pick<T>(self, full: T, quick: T) -> T {
        match self {
            Self::Full => full,
            Self::Quick => quick,
        }
    }
}

pub(crate) fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed()
}

pub(crate) fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The median times of two jobs that take turns, so that drift in the machine hits both alike.
pub(crate) fn side_by_side<A, B>(
    runs: usize,
    mut first: impl FnMut() -> A,
    mut second: impl FnMut() -> B,
) -> (Duration, Duration) {
    let pairs = (0..=runs).map(|_| (time(&mut first), time(&mut second)));
    let (first, second) = pairs.collect::<Vec<_>>().into_iter().skip(1).unzip();
    (median(first), median(second))
}

/// Runs a command that must succeed.
pub(crate) fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
}

/// The peak resident memory of a command in MiB, by GNU time.
pub(crate) fn peak_memory(command: &Command) -> f64 {
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "\n%M"]).arg(command.get_program()).args(command.get_args()).env_clear();
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = timed.current_dir(command.get_current_dir().unwrap_or(".".as_ref())).output();
    let output = output.expect("GNU time is installed");
    assert!(output.status.success(), "{command:?}: {output:?}");
    let report = String::from_utf8(output.stderr).unwrap();
    report.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
}

/// In MiB, as Linux reports it.
pub(crate) fn peak_memory_so_far(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).expect("this is Linux");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}
