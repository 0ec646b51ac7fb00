//! Risks in contracts, tokens, allowances and signatures.

use avalanche_ai_gate::Group;

pub(crate) fn register(_tools: &mut Group) {}
