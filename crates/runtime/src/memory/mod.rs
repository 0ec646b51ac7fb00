//! Memory in five tiers, durable in the store, with lexical recall.

mod entry;
mod lessons;
mod recall;

pub(crate) use entry::asked_to_keep;
pub use entry::{Memory, Origin, Tier};
pub(crate) use lessons::lessons;
