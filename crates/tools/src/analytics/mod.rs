//! Events, activity and statistics over ranges of blocks.

use avalanche_ai_gate::Group;

pub(crate) fn register(_tools: &mut Group) {}
