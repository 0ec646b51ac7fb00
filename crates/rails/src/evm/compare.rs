//! Comparing what mined transactions did with what was approved.

use avalanche_ai_approval::{Approvable, ApprovalRequest, EvmPayload, deviation};
use avalanche_ai_evidence::record::{Check, Comparison};
use avalanche_ai_simulate::{Basis, MinedEffects, combine};
use avalanche_ai_types::{AssetId, AssetInfo, Effects, Fact, Result, text::count};

/// What mined transactions did, and how that compares with their request.
pub(crate) struct Examined {
    pub(crate) effects: Effects,
    pub(crate) assets: Vec<AssetInfo>,
    pub(crate) comparison: Comparison,
}

pub(crate) fn comparison(
    request: &ApprovalRequest,
    verdict: Check,
    detail: String,
) -> Result<Comparison> {
    Ok(Comparison { id: request.id, fingerprint: request.fingerprint()?, verdict, detail })
}

/// Compares what successful transactions did with the whole of `request`.
pub(crate) fn examine(
    request: &ApprovalRequest,
    payload: &EvmPayload,
    mined: Vec<MinedEffects>,
) -> Result<Examined> {
    let effects = combine(mined.iter().map(|it| &it.effects));
    let by_events = mined.iter().any(|it| matches!(it.basis, Basis::Logs(_)));
    let which = count(mined.len(), "mined transaction");
    let mut assets = payload.assets.clone();
    for asset in mined.into_iter().flat_map(|it| it.assets) {
        if assets.iter().all(|it| it.id != asset.id) {
            assets.push(asset);
        }
    }
    let how = deviation(payload, &effects, &assets).map(|how| request.names.annotate(&how));
    let (verdict, detail) = match how {
        Some(how) if by_events => (
            Check::Unverifiable,
            format!(
                "no replay could be had, and events leave out coins that contracts move. By the events alone, {how}"
            ),
        ),
        Some(how) => (Check::Failed, format!("the effects are not the approved ones: {how}")),
        None if payload.inconclusive => (
            Check::Unverifiable,
            format!("{which} succeeded, and what a precompile did in them cannot be measured"),
        ),
        None if by_events => {
            (Check::Verified, format!("{which} did what was approved, going by events"))
        }
        None => (Check::Verified, format!("{which} did what was approved")),
    };
    Ok(Examined { effects, assets, comparison: comparison(request, verdict, detail)? })
}

pub(crate) fn effect_facts(effects: &Effects, assets: &[AssetInfo]) -> Vec<Fact> {
    let mut facts = Vec::new();
    for it in &effects.balance_changes {
        let name = if it.change.is_negative() { "sent" } else { "received" };
        let units = it.change.unsigned_abs();
        if let Some(asset) = assets.iter().find(|asset| asset.id == it.asset) {
            facts.push(Fact::new(it.account, name, asset.whole(units)).unit(&asset.symbol));
            let unit = format!("base units of {}", asset.symbol);
            facts.push(Fact::new(it.account, format!("{name}_base_units"), units).unit(unit));
        }
    }
    for it in &effects.allowances {
        let asset = assets.iter().find(|asset| asset.id == AssetId::Token(it.token));
        facts.extend(asset.map(|asset| match it.is_unlimited() {
            true => Fact::new(it.spender, "allowance", "unlimited").unit(&asset.symbol),
            false => Fact::new(it.spender, "allowance", asset.whole(it.amount)).unit(&asset.symbol),
        }));
    }
    facts.extend(effects.created.iter().map(|contract| Fact::new(contract, "created", contract)));
    facts
}

#[cfg(test)]
mod tests {
    use avalanche_ai_types::{Address, Allowance, U256};

    use super::*;

    #[test]
    fn an_allowance_is_told_in_its_own_token() {
        let [token, owner, spender] = [1, 2, 3].map(Address::repeat_byte);
        let asset =
            |id, symbol: &str| AssetInfo { id, symbol: symbol.into(), decimals: 0, listed: true };
        let assets = [asset(AssetId::Native, "AVAX"), asset(AssetId::Token(token), "TOK")];
        for (amount, reading) in [(U256::from(5), "5 TOK"), (U256::MAX, "unlimited TOK")] {
            let allowances = vec![Allowance { token, owner, spender, amount }];
            let effects = Effects { allowances, ..Effects::default() };
            assert_eq!(effect_facts(&effects, &assets)[0].reading(), reading);
        }
    }
}
