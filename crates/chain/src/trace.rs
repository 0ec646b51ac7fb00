//! What one tool call saw of its endpoints.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

use avalanche_ai_types::{ChainIdentity, Digest, Observed, PinnedRead};

use crate::transport::lock;

/// The most reads that one call's record lists. Later ones are made, but cannot be checked again.
pub const MAX_TRACED_READS: usize = 1000;

/// Collects [`Observed`] from every view that shares it. Clones share one collection.
#[derive(Clone, Debug, Default)]
pub struct Trace(Arc<Mutex<Collected>>);

#[derive(Debug, Default)]
struct Collected {
    observed: Observed,
    seen: HashSet<(u64, String, Digest)>,
}

impl Trace {
    /// Everything seen so far.
    pub fn observed(&self) -> Observed {
        lock(&self.0).observed.clone()
    }

    pub(crate) fn identity(&self, identity: ChainIdentity) {
        let identities = &mut lock(&self.0).observed.identities;
        if !identities.contains(&identity) {
            identities.push(identity);
        }
    }

    /// Takes a closure so that no digest is computed once the list is full.
    pub(crate) fn read(&self, read: impl FnOnce() -> Option<PinnedRead>) {
        if lock(&self.0).seen.len() >= MAX_TRACED_READS {
            return;
        }
        let Some(read) = read() else { return };
        let key = (read.chain_id, format!("{}{}", read.method, read.params), read.digest);
        let mut collected = lock(&self.0);
        if collected.seen.len() < MAX_TRACED_READS && collected.seen.insert(key) {
            collected.observed.reads.push(read);
        }
    }
}
