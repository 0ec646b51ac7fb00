//! L1s: their validators, precompiles, genesis and messages.

mod genesis;
mod icm;
mod ictt_collateral;
mod l1_describe;
mod l1_validators;
mod peers;
mod precompile;
mod precompile_roles;
mod precompile_set_role;
mod runway;
mod subnet;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.read(genesis::GenesisCheck);
    tools.read(icm::IcmMessageStatus);
    tools.read(ictt_collateral::IcttCollateral);
    tools.read(l1_describe::L1Describe);
    tools.read(l1_validators::L1Validators);
    tools.read(precompile_roles::PrecompileRoles);
    tools.write(precompile_set_role::PrecompileSetRole);
}
