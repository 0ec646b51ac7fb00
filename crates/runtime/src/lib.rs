//! An agent runtime for Avalanche: gated tool calls that end in a receipt.

pub mod domains;
mod router;
