//! Records, proofs, checkpoints and bundles of Avalanche AI.

pub mod record;
