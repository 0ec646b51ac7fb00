//! The RFC 6962 tree over the records.
//!
//! Each record is stored with the hashes that it *completes*: its own, then that of every perfect
//! subtree that ends with it, from the bottom up. That is two hashes a record on average, none of
//! which ever changes, and any root or proof needs those of O(log n) records.

use avalanche_ai_types::{Digest, Result};

use crate::bad_record;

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
                return Err(bad_record(index, "it is missing, or has lost its tree hashes"));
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

    /// The root hash.
    pub fn root(&self) -> Digest {
        let peaks = self.peaks.iter().rev().copied();
        peaks.reduce(|right, left| node(left, right)).unwrap_or_else(|| Digest::of(&[]))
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
}

fn node(left: Digest, right: Digest) -> Digest {
    Digest::of(&[&[1], &left.0, &right.0])
}
