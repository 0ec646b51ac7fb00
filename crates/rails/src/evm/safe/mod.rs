//! Safe, the multisig wallet: the files that it imports, and what it has executed.

pub(crate) mod batch;
pub(crate) mod execution;
