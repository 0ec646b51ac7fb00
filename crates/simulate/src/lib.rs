//! The EVM under Avalanche's rules: forks, replays and the sandbox network.
//!
//! A [`Fork`] tries calls on a node's state, and turns them into exact transactions. [`replay`]
//! and [`mined_effects`] look back at mined ones. The [`sandbox`] is the same engine as a chain.

mod effects;
mod engine;
mod fork;
mod gas;
mod mined;
mod node;
mod outcome;
mod prepare;
mod replay;
mod rules;
pub mod sandbox;

pub use effects::{combine, effects_of};
pub use engine::{MAX_FRAME_BYTES, MAX_FRAMES, MAX_READS, MAX_ROUNDS, MAX_WORK};
pub use fork::{Fork, MAX_TRANSACTIONS};
pub use mined::{Basis, MinedEffects, mined_effects};
pub use outcome::{Call, Frame, FrameKind, Outcome, Simulation, Status};
pub use prepare::Prepared;
pub use replay::{Replay, logs_of, replay};
