//! The RFC 6962 tree over the records.
//!
//! Each record is stored with the hashes that it *completes*: its own, then that of every perfect
//! subtree that ends with it, from the bottom up. That is two hashes a record on average, none of
//! which ever changes, and any root or proof needs those of O(log n) records.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use avalanche_ai_types::{Digest, Problem, Result};
use schemars::JsonSchema;
use serde::Serialize;
use tlog_tiles::tlog::{self, Hash, HashReader};

use crate::{Entry, bad_record};

/// A tree, named by its size and root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Head {
    /// The number of leaves.
    pub size: u64,
    /// The root hash.
    pub root: Digest,
}

impl Head {
    /// Whether `proof` shows that leaf `index` of this tree has the hash `leaf`.
    pub fn includes(&self, index: u64, leaf: Digest, proof: &[Digest]) -> bool {
        tlog::check_record(&hashes(proof), self.size, Hash(self.root.0), index, Hash(leaf.0))
            .is_ok()
    }

    /// Whether `proof` shows that this tree starts with all the leaves of `old`.
    pub fn extends(&self, old: &Self, proof: &[Digest]) -> bool {
        if old.size == 0 {
            return proof.is_empty() && *old == Tip::default().head();
        }
        tlog::check_tree(&hashes(proof), self.size, Hash(self.root.0), old.size, Hash(old.root.0))
            .is_ok()
    }
}

/// Something to prove about a tree.
#[derive(Clone, Copy, Debug)]
pub enum Claim {
    /// It has the leaf with this index.
    Includes(u64),
    /// It grew from the tree of this size.
    Extends(u64),
}

impl Claim {
    /// The records whose completed hashes [`prove`](Self::prove) needs, in a tree of `size`.
    pub fn records(self, size: u64) -> BTreeSet<u64> {
        let nothing = Nodes { completed: &BTreeMap::new(), missing: RefCell::default() };
        // This run only finds out what it lacks. A claim outside the tree fails again in `prove`.
        let _ = self.run(size, &nothing);
        nothing.missing.into_inner()
    }

    /// The RFC 6962 proof, given the completed hashes of [`records`](Self::records) by index.
    pub fn prove(self, size: u64, completed: &BTreeMap<u64, Vec<Digest>>) -> Result<Vec<Digest>> {
        let nodes = Nodes { completed, missing: RefCell::default() };
        let proof = self.run(size, &nodes).map_err(Problem::internal)?;
        match nodes.missing.into_inner().first() {
            Some(&index) => Err(lost(index)),
            None => Ok(proof.into_iter().map(|hash| Digest(hash.0)).collect()),
        }
    }

    fn run(self, size: u64, nodes: &Nodes<'_>) -> Result<Vec<Hash>, tlog::Error> {
        match self {
            Self::Includes(index) => tlog::prove_record(size, index, nodes),
            Self::Extends(0) => Ok(Vec::new()),
            Self::Extends(old) => tlog::prove_tree(size, old, nodes),
        }
    }
}

/// Answers with zeros for a hash that it lacks, and notes the record that has it.
struct Nodes<'a> {
    completed: &'a BTreeMap<u64, Vec<Digest>>,
    missing: RefCell<BTreeSet<u64>>,
}

impl HashReader for Nodes<'_> {
    fn read_hashes(&self, positions: &[u64]) -> Result<Vec<Hash>, tlog::Error> {
        let read = |&position: &u64| {
            let (level, nth) = tlog::split_stored_hash_index(position);
            let record = ((nth + 1) << level) - 1;
            let found = self.completed.get(&record).and_then(|it| it.get(usize::from(level)));
            if found.is_none() {
                self.missing.borrow_mut().insert(record);
            }
            Hash(found.copied().unwrap_or_default().0)
        };
        Ok(positions.iter().map(read).collect())
    }
}

/// The growing edge of a tree: all that appending and the root need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tip {
    size: u64,
    last: Digest,
    /// The roots of the perfect subtrees that make up the tree, largest first.
    peaks: Vec<Digest>,
}

impl Tip {
    /// The records whose completed hashes [`resume`](Self::resume) needs, in order.
    pub fn records(size: u64) -> Vec<u64> {
        let levels = (0..u64::BITS).rev().filter(|level| size >> level & 1 == 1);
        levels.map(|level| (size >> level << level) - 1).collect()
    }

    /// The tip of a tree of `size`, given the completed hashes of [`records`](Self::records).
    pub fn resume(size: u64, completed: &[Vec<Digest>]) -> Result<Self> {
        let mut tip = Self { size, ..Self::default() };
        for (place, index) in Self::records(size).into_iter().enumerate() {
            let hashes = completed.get(place).map_or(&[][..], Vec::as_slice);
            let (Some(leaf), Some(peak)) =
                (hashes.first(), hashes.get(index.trailing_ones() as usize))
            else {
                return Err(lost(index));
            };
            tip.last = *leaf;
            tip.peaks.push(*peak);
        }
        Ok(tip)
    }

    /// The number of leaves, which is the next record's index.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The last leaf's hash, or zeros: the next record's `prev`.
    pub fn last(&self) -> Digest {
        self.last
    }

    /// The tree as it is now.
    pub fn head(&self) -> Head {
        let peaks = self.peaks.iter().rev().copied();
        let root = peaks.reduce(|right, left| node(left, right));
        Head { size: self.size, root: root.unwrap_or_else(|| Digest::of(&[])) }
    }

    /// Appends a leaf by its hash, and returns the hashes that it completes.
    pub fn push(&mut self, leaf: Digest) -> Vec<Digest> {
        let merged = self.peaks.len() - self.size.trailing_ones() as usize;
        let mut peak = leaf;
        let mut completed = vec![leaf];
        for left in self.peaks.drain(merged..).rev() {
            peak = node(left, peak);
            completed.push(peak);
        }
        self.peaks.push(peak);
        self.last = leaf;
        self.size += 1;
        completed
    }

    /// Appends a stored record, after checking it, its link and the hashes stored with it.
    ///
    /// An error names the record that was changed, and leaves the tip as it was.
    pub fn push_checked(&mut self, entry: &Entry, completed: &[Digest]) -> Result<()> {
        let (index, hash) = (self.size, entry.hash());
        if entry.header.index != index {
            return Err(bad_record(index, "it is missing"));
        }
        if completed.first() != Some(&hash) {
            return Err(bad_record(index, "its header does not match its hash"));
        }
        entry.check()?;
        // This record is whole, so it is the one before that was changed and hashed again.
        if entry.header.prev != self.last {
            let fault = "the link between it and the next record is broken";
            return Err(bad_record(index.saturating_sub(1), fault));
        }
        let mut grown = self.clone();
        if grown.push(hash) != completed {
            return Err(bad_record(index, "the tree hashes stored with it are wrong"));
        }
        *self = grown;
        Ok(())
    }
}

fn lost(index: u64) -> Problem {
    bad_record(index, "it is missing, or has lost its tree hashes")
}

fn hashes(proof: &[Digest]) -> Vec<Hash> {
    proof.iter().map(|digest| Hash(digest.0)).collect()
}

fn node(left: Digest, right: Digest) -> Digest {
    Digest::of(&[&[1], &left.0, &right.0])
}
