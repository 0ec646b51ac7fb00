//! Risks in contracts, tokens, allowances and signatures.

mod approval_revoke;
mod contract_risk;
mod powers;
mod receipt_verify;
mod suspects;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.read(contract_risk::ContractRisk);
    tools.read(receipt_verify::ReceiptVerify);
    tools.write(approval_revoke::ApprovalRevoke);
}
