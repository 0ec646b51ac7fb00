//! The accounts that a contract itself points to as privileged.

use alloy_primitives::keccak256;
use alloy_sol_types::{SolEvent, SolValue};
use avalanche_ai_chain::{
    CallRequest, ChainError, Evm, LogFilter,
    interfaces::AccessControl::{RoleGranted, getRoleMemberCall},
};
use avalanche_ai_types::{Address, B256, Result, U256};
use futures::future::{try_join_all, try_join3};

use crate::{history::recent_logs, inspection::Inspection};

/// The most accounts from which each function is tried.
const MAX_SUSPECTS: usize = 16;

/// The most members of one role that are asked for.
const MAX_MEMBERS: u8 = 4;

#[rustfmt::skip]
const GETTERS: &[&str] = &[
    "getOwner()", "admin()", "defaultAdmin()", "governance()", "operator()", "minter()",
    "masterMinter()", "pauser()", "guardian()", "blacklister()",
];

const ROLES: [&str; 4] = ["MINTER_ROLE", "PAUSER_ROLE", "UPGRADER_ROLE", "ADMIN_ROLE"];

/// The accounts to try, `given` and the owner first, and which others there may be.
pub(super) async fn suspects(
    evm: &Evm,
    found: &Inspection,
    given: Vec<Address>,
) -> Result<(Vec<Address>, Vec<String>)> {
    let (named, members, (granted, gap)) =
        try_join3(named(evm, found), members(evm, found), granted(evm, found)).await?;
    let (mut all, mut gaps) = (Vec::new(), Vec::from_iter(gap));
    for suspect in found.owner.into_iter().chain([given, named, members, granted].concat()) {
        // A call from the zero address passes a renounced owner's check, and nobody can make one.
        if !suspect.is_zero() && !all.contains(&suspect) {
            if all.len() == MAX_SUSPECTS {
                gaps.push(format!("accounts beyond the first {MAX_SUSPECTS} that were tried."));
                break;
            }
            all.push(suspect);
        }
    }
    Ok((all, gaps))
}

async fn named(evm: &Evm, found: &Inspection) -> Result<Vec<Address>> {
    let getters = GETTERS.iter().filter_map(|it| found.function(it));
    let calls =
        getters.map(|it| CallRequest::new(found.address, it.selector.0)).map(|call| async move {
            match evm.call_raw(&call).await {
                Err(ChainError::Reverted { .. }) => Ok(None),
                returned => returned.map(|data| Address::abi_decode_validate(&data).ok()),
            }
        });
    Ok(try_join_all(calls.collect::<Vec<_>>()).await?.into_iter().flatten().collect())
}

async fn members(evm: &Evm, found: &Inspection) -> Result<Vec<Address>> {
    if found.function("getRoleMember(bytes32,uint256)").is_none() {
        return Ok(Vec::new());
    }
    let roles = [B256::ZERO].into_iter().chain(ROLES.map(keccak256));
    let calls = roles.flat_map(|role| {
        (0..MAX_MEMBERS).map(move |index| getRoleMemberCall { role, index: U256::from(index) })
    });
    let calls: Vec<_> = calls.map(|call| evm.try_call(found.address, call)).collect();
    Ok(try_join_all(calls).await?.into_iter().flatten().collect())
}

/// Those who were granted a role in recent blocks.
async fn granted(evm: &Evm, found: &Inspection) -> Result<(Vec<Address>, Option<String>)> {
    if found.function("hasRole(bytes32,address)").is_none() {
        return Ok((Vec::new(), None));
    }
    let filter = LogFilter {
        addresses: vec![found.address],
        topics: vec![vec![RoleGranted::SIGNATURE_HASH]],
    };
    let (logs, unseen) = recent_logs(evm, filter).await?;
    let accounts = logs.iter().filter_map(|it| it.topics.get(2).copied().map(Address::from_word));
    let gap = format!(
        "roles granted before block {unseen}. logs_scan finds RoleGranted events: pass their accounts as `holders`."
    );
    Ok((accounts.collect(), (unseen > 0).then_some(gap)))
}
