//! Risks in contracts, tokens, allowances and signatures.

mod approval_revoke;
mod receipt_verify;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.read(receipt_verify::ReceiptVerify);
    tools.write(approval_revoke::ApprovalRevoke);
}
