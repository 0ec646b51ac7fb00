//! Calls that change something: prepare → simulate → approval → run, exactly once or not at all.

#![expect(dead_code, reason = "the write path that uses these lands next")]

pub(crate) mod bound;
mod spoken;
pub(crate) mod tool;
mod written;

pub use avalanche_ai_policy::Minimum;
pub use spoken::sender_and_export;
pub use tool::{Done, DoneStep, LocalTool, Preview, Proposal, Step, WriteTool};
