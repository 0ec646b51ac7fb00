//! The rules of a fee config.

use avalanche_ai_types::U256;

use super::{findings::Findings, json::Node};
use crate::l1::precompile::FEE_SETTINGS;

/// The gas limit of the default fee config.
pub(super) const DEFAULT_GAS_LIMIT: u64 = 8_000_000;

const POSITIVE: [&str; 4] =
    ["gasLimit", "targetBlockRate", "targetGas", "baseFeeChangeDenominator"];
const NARROW: [&str; 3] = ["gasLimit", "targetBlockRate", "maxBlockGasCost"];
const TRANSFER_GAS: u64 = 21_000;

/// Checks a fee config, and gives its gas limit. An empty one stands for the default, if it may.
pub(super) fn check(node: &Node, may_be_empty: bool, findings: &mut Findings) -> Option<u64> {
    let table = node.table(findings)?;
    if may_be_empty && table.is_empty() {
        return Some(DEFAULT_GAS_LIMIT);
    }
    table.allow_only(&FEE_SETTINGS.map(|it| it.key), findings);
    let values = FEE_SETTINGS.map(|setting| {
        let default = setting.default;
        let fix = format!("Add it, for example as {default}. Defaults apply only if the whole fee config is absent.");
        let node = table.require(setting.key, &fix, findings)?;
        let value = if NARROW.contains(&setting.key) {
            U256::from(node.integer::<u64>(findings)?)
        } else {
            node.integer(findings)?
        };
        if value.is_zero() && POSITIVE.contains(&setting.key) {
            findings.error(&node.path, "is 0", format!("Make it positive, for example {default}."));
            return None;
        }
        Some(value)
    });
    let [gas_limit, .., least, most, _] = values;
    if let Some((least, most)) = least.zip(most).filter(|(least, most)| least > most) {
        let problem = format!("is {least}, above maxBlockGasCost, which is {most}");
        findings.error(
            &table.path_of("minBlockGasCost"),
            problem,
            "Lower it, or raise the maximum.",
        );
    }
    let gas_limit = gas_limit?.saturating_to();
    if gas_limit < TRANSFER_GAS {
        let problem = format!("is {gas_limit}, and the smallest transaction needs {TRANSFER_GAS}");
        let fix = format!("Raise it, for example to {DEFAULT_GAS_LIMIT}.");
        findings.add(super::Severity::Lockout, &table.path_of("gasLimit"), problem, fix);
    }
    Some(gas_limit)
}
