//! An agent for Avalanche: plain-words objectives, gated tools, receipts that a stranger can check.

fn main() {}
