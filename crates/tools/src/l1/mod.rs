//! L1s: their validators, precompiles, genesis and messages.

mod l1_describe;
mod l1_validators;
mod runway;
mod subnet;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.read(l1_describe::L1Describe);
    tools.read(l1_validators::L1Validators);
}
