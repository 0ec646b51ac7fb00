//! L1s: their validators, precompiles, genesis and messages.

use avalanche_ai_gate::Group;

pub(crate) fn register(_tools: &mut Group) {}
