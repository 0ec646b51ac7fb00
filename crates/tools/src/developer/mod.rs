//! Inspecting, simulating, building and deploying contracts.

mod artifact;
mod calldata;
mod contract_deploy;
mod contract_send;
mod simulate;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.read(simulate::Simulate);
    tools.write(contract_deploy::ContractDeploy);
    tools.write(contract_send::ContractSend);
}
