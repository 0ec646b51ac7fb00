//! `precompile_set_role`: changes one account's role on an allow list.

use alloy_sol_types::sol;
use avalanche_ai_gate::{Account, Context, Permit, Proposal, Spec, Tool, WriteTool};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, Capability, Problem, Result};
use avalanche_ai_words::grammar::{Forms, Lack, need};
use schemars::JsonSchema;
use serde::Deserialize;

use super::precompile::{AllowList, Members, Role};
use crate::history::Stretch;

sol! {
    function setNone(address account);
    function setEnabled(address account);
    function setManager(address account);
    function setAdmin(address account);
}

pub(super) struct PrecompileSetRole;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Whose role: an address, a contact or "my wallet".
    address: Account,
    /// The precompile whose allow list changes.
    precompile: AllowList,
    /// The new role. `none` removes the account.
    role: Role,
}

impl Tool for PrecompileSetRole {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[
            Capability::TxPrepare,
            Capability::TxSign,
            Capability::ChainWrite,
            Capability::InfraOperate,
        ],
        ..Spec::write(
            "precompile_set_role",
            "Set an account's role on one of an L1's allow lists: who may deploy, transact, mint, \
             or set fees or rewards.",
        )
    };

    const FORMS: Forms = Forms {
        says: "Set the role of[ {address}][ on the {precompile} list][ to {role}]",
        example: "Add 0x… to the deployer allow list",
        asks: &[
            "!^ take <address:party> off * allowlist|whitelist|list|precompile => role=none",
            "!^ add|put|enable <address:party> * allowlist|whitelist|list|precompile => _given=enabled",
            "!^ allow|let|permit <address:party> [to] deploy|transact|mint => _given=enabled",
            "!^ allow|let|permit <address:party> [to] send transactions => _given=enabled precompile=transactions",
            "!^ allowlist|whitelist|enable <address:party> => _given=enabled",
            "!^ (remove|drop|ban|disable|delete|kick) <address:party> * allowlist|whitelist|list|precompile => role=none",
            "!^ revoke|remove <address:whose> * role => role=none",
            "!^ make|promote <address:party> * admin|manager|minter|deployer",
            "!^ give|grant <address:party> * role",
            "!^ set * role",
        ],
        roles: &[
            "of|for <address:party>",
            "<address:whose>",
            "[as|to] admin => role=admin",
            "[as|to] enabled => role=enabled",
            "[to] none => role=none",
            "as|to|a manager => role=manager",
            "manager role|of|on => role=manager",
            "(to|on|onto|in|from|of|for|as) [contract|native|fee|reward] deployer|minter|manager|tx|transaction|allowlist|whitelist|allow|deploy",
            "on|of [my|our] l1|chain|subnet [tx|transaction|deployer]",
            "off contract|tx|transaction|deployer",
        ],
        common: super::precompile::LISTS,
        harmless: "allow list allowlist whitelist role precompile contract contracts native coins",
        needs: &[
            need("address", "Which account?"),
            need(
                "precompile",
                "On which list: deployer, transaction, native minter, fee manager or reward manager?",
            ),
            need("role|_given", "Which role: none, enabled, manager or admin?"),
        ],
        build: |mut roles| {
            if roles.all("precompile").len() > 1 {
                return Err(Lack::refusal(
                    "it names more than one list",
                    "Change one list at a time.",
                ));
            }
            roles.default_to("role", "enabled");
            Ok(roles.each())
        },
    };
}

impl WriteTool for PrecompileSetRole {
    async fn prepare(&self, permit: Permit<Args>, from: Address) -> Result<Proposal> {
        let (Args { address, precompile: list, role }, context) = permit.open();
        let (account, evm) = (context.contract(&address)?, context.evm());
        let (own, old, may_send, code) = futures::try_join!(
            list.role(evm, from),
            list.role(evm, account),
            AllowList::Transactions.role(evm, from),
            async { Ok(evm.code(from).await?) },
        )?;
        let (Some(own), Some(old)) = (own, old) else {
            return Err(Problem::input(
                "inactive-precompile",
                format!("the {list} is not active on {}", context.network().name()),
                "Check the network. Only a genesis or a network upgrade activates a precompile.",
            ));
        };
        if old == role {
            return Ok(Proposal::new(format!(
                "{account} already has the role {role} on the {list}."
            )));
        }
        check_authority(list, from, own, old, role)?;
        // The list binds a transaction's origin, which a Safe is not.
        if may_send == Some(Role::None) && code.is_empty() {
            return Err(Problem::input(
                "sender-not-allowed",
                format!("{from} is not on the transaction allow list, so it can send nothing"),
                "Have an admin or manager of that list enable it first.",
            ));
        }

        let to = list.address();
        let call = match role {
            Role::None => Call::function(from, to, &setNoneCall { account }),
            Role::Enabled => Call::function(from, to, &setEnabledCall { account }),
            Role::Manager => Call::function(from, to, &setManagerCall { account }),
            Role::Admin => Call::function(from, to, &setAdminCall { account }),
        };
        let title = format!("Change the role of {account} on the {list} from {old} to {role}");
        let mut proposal = Proposal::new(title)
            .step(format!("Set the role {role}"), call)
            .note(meaning(list, role));
        if role.outranks(old) {
            proposal = proposal.beneficiary(account);
        }
        if (list, account, role) == (AllowList::Transactions, from, Role::None) {
            let message =
                format!("{from} removes itself, and can then send no transaction at all.");
            proposal = proposal.warning("self-lockout", message);
        }
        if old == Role::Admin
            && from == account
            && let Some(message) = last_admin(&context, list, account).await?
        {
            proposal = proposal.warning("last-admin", message);
        }
        Ok(proposal)
    }
}

fn check_authority(list: AllowList, from: Address, own: Role, old: Role, new: Role) -> Result<()> {
    let message = match own {
        Role::Admin => return Ok(()),
        Role::Manager if own.outranks(old) && own.outranks(new) => return Ok(()),
        Role::Manager => format!(
            "{from} is a manager of the {list}, and a manager only moves accounts between none and \
             enabled, not from {old} to {new}"
        ),
        _ => format!("{from} has the role {own} on the {list}, which cannot change roles"),
    };
    Err(Problem::input(
        "role-too-low",
        message,
        "Send it from an admin. precompile_roles lists them.",
    ))
}

fn meaning(list: AllowList, role: Role) -> String {
    let power = list.power();
    match role {
        Role::None => format!("It may then not {power}."),
        Role::Enabled => format!("It may then {power}."),
        Role::Manager => format!("It may then {power}, and enable or remove ordinary accounts."),
        Role::Admin => format!("It may then {power} and change every role, yours too."),
    }
}

/// A warning, unless another admin is known to remain. Only an admin can demote one, so the last
/// to go is always its own sender.
async fn last_admin(
    context: &Context,
    list: AllowList,
    leaving: Address,
) -> Result<Option<String>> {
    let members = Members::read(context, &[list], Stretch::default()).await?;
    if members.with(list, Role::Admin).iter().any(|admin| *admin != leaving) {
        return Ok(None);
    }
    let is = if members.is_whole() { "is" } else { "may be (not every role could be listed)" };
    Ok(Some(format!(
        "{leaving} {is} the last admin of the {list}. Without one, no admin or manager can be \
         appointed until a network upgrade."
    )))
}
