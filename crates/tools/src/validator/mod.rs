//! Primary Network validators and staking.

use avalanche_ai_gate::Group;

pub(crate) fn register(_tools: &mut Group) {}
