//! Repeating recorded reads on another node, for `quorum` and `verify --recheck`.

use avalanche_ai_chain::{Evm, MAX_TRACED_READS, Replayed};
use avalanche_ai_evidence::record::ToolResult;
use avalanche_ai_types::{
    PinnedRead,
    text::{one_line, shorten},
};
use futures::future::join_all;

/// What `witness` says to each read, in order.
pub(super) async fn all(witness: &Evm, reads: &[&PinnedRead]) -> Vec<Replayed> {
    if reads.is_empty() {
        return Vec::new();
    }
    // A dead endpoint then costs one time-out, however many reads there are.
    if let Err(error) = witness.head().await {
        return vec![Replayed::Unanswered(error.into()); reads.len()];
    }
    let mut replayed = Vec::with_capacity(reads.len());
    for reads in reads.chunks(MAX_TRACED_READS) {
        replayed.extend(join_all(reads.iter().map(|read| witness.replay(read))).await);
    }
    replayed
}

/// Why some reads of these calls cannot be repeated, if that is so.
pub(super) fn unrecorded(results: &[ToolResult]) -> Option<String> {
    let full = results.iter().find(|it| it.observed.reads.len() >= MAX_TRACED_READS)?;
    Some(format!("call {} recorded only its first {MAX_TRACED_READS} reads", full.call))
}

/// A read as a person would look it up.
pub(super) fn describe(read: &PinnedRead) -> String {
    one_line(&shorten(&format!("{} {}", read.method, read.params), 200))
}
