//! A policy decision against Cedar's. The program in `cedar/` does the measuring.

use std::{
    process::{Command, Stdio},
    time::Duration,
};

use avalanche_ai_testkit::root;
use serde_json::Value;

use crate::measure::{Figure, Scale};

pub(crate) fn run(_: Scale) -> Vec<Figure> {
    // Through rustup, which keeps a dependency's own toolchain file from choosing its compiler.
    let mut cargo = Command::new("cargo");
    cargo.args(["run", "--quiet", "--release"]).current_dir(root().join("crates/bench/cedar"));
    let output = cargo.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success());
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let [ours, cedar] =
        ["ours", "cedar"].map(|it| Duration::from_nanos(report[it].as_u64().unwrap()));
    vec![Figure::new(
        format!("a decision at 100 rules ({} of {} denied)", report["denied"], report["payments"]),
        format!("{ours:.1?}, {:.1} times faster", cedar.div_duration_f64(ours)),
        format!("5 times faster than `cedar-policy`: {cedar:.1?}"),
        ours * 5 <= cedar,
    )]
}
