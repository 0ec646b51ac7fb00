//! Risks in contracts, tokens, allowances and signatures.

mod approval_revoke;
mod approvals_scan;
mod contract_risk;
mod funds_trace;
mod grant;
mod powers;
mod receipt_verify;
mod signature_explain;
mod survey;
mod suspects;
mod token_check;
mod trail;

use avalanche_ai_chain::Registry;
use avalanche_ai_gate::Group;
use avalanche_ai_types::{Address, AssetId, AssetInfo};

pub(crate) fn register(tools: &mut Group) {
    tools.read(contract_risk::ContractRisk);
    tools.read(receipt_verify::ReceiptVerify);
    tools.read(approvals_scan::ApprovalsScan);
    tools.read(funds_trace::FundsTrace);
    tools.read(signature_explain::SignatureExplain);
    tools.read(token_check::TokenCheck);
    tools.write(approval_revoke::ApprovalRevoke);
}

/// How to show a token's amounts: in base units, where it gives no decimals.
fn or_base_units(token: Address, asset: Option<&AssetInfo>) -> AssetInfo {
    let (id, symbol) = (AssetId::Token(token), "base units".to_owned());
    asset.cloned().unwrap_or(AssetInfo { id, symbol, decimals: 0, listed: false })
}

/// An address in full, with what is known of it.
fn party(registry: &Registry, address: Address, has_code: Option<bool>) -> String {
    match (registry.name_of(address), has_code) {
        (Some(name), _) => format!("{address} ({name})"),
        (None, Some(true)) => format!("{address} (an unlisted contract)"),
        (None, Some(false)) => format!("{address} (not a contract)"),
        (None, None) => address.to_string(),
    }
}
