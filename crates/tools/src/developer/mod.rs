//! Inspecting, simulating, building and deploying contracts.

use avalanche_ai_gate::Group;

pub(crate) fn register(_tools: &mut Group) {}
