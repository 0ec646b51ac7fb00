//! Version 1 of what approvers sign: its bytes, and what a standing approval covers.
//!
//! Signatures and receipts are kept for good, so nothing here may change its meaning. A field can
//! be added only if it is left out when empty, which keeps older fingerprints as they are. Any
//! other change is a new version, with a purpose of its own.

mod coverage;
mod shapes;

pub use coverage::covers;
pub(crate) use coverage::{STANDING_TOOLS, check_standing};
