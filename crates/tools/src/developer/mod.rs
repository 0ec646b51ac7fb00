//! Inspecting, simulating, building and deploying contracts.

mod abi_codec;
mod artifact;
mod calldata;
pub(crate) mod calls;
mod contract_deploy;
mod contract_inspect;
mod contract_send;
mod file_read;
mod file_write;
mod process;
mod project_run;
mod simulate;
mod solc;
mod solidity_compile;
mod tx_explain;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.read(abi_codec::AbiCodec);
    tools.read(contract_inspect::ContractInspect);
    tools.read(file_read::FileRead);
    tools.read(simulate::Simulate);
    tools.read(solidity_compile::SolidityCompile);
    tools.read(tx_explain::TxExplain);
    tools.local(file_write::FileWrite);
    tools.local(project_run::ProjectRun);
    tools.write(contract_deploy::ContractDeploy);
    tools.write(contract_send::ContractSend);
}
