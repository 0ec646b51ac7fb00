//! Whether effects, simulated again or mined, are those that were approved.

use std::collections::{BTreeMap, HashSet};

use avalanche_ai_chain::{Evm, Receipt};
use avalanche_ai_evidence::record::{Check, Comparison};
use avalanche_ai_policy::{Approvable, ApprovalRequest};
use avalanche_ai_simulate::{Basis, combine, mined_effects};
use avalanche_ai_types::{Address, AssetId, AssetInfo, Effects, I256, Result, U256, text::count};

use super::{approvals::sender, screen::amount, warnings::payments};

pub(super) fn change_of(effects: &Effects, account: Address, asset: AssetId) -> I256 {
    let found =
        effects.balance_changes.iter().find(|it| (it.account, it.asset) == (account, asset));
    found.map_or(I256::ZERO, |it| it.change)
}

/// The first way in which `actual` is not what the approver agreed to.
pub(super) fn deviation(request: &ApprovalRequest, actual: &Effects) -> Option<String> {
    let (from, approved) = (sender(request), &request.effects);
    let shown = |asset, units| amount(&request.assets, asset, units);
    let signed = |asset, change: I256| {
        format!(
            "{}{}",
            if change.is_negative() { "-" } else { "" },
            shown(asset, change.unsigned_abs())
        )
    };

    let (promised, sent) = (given(approved, from), given(actual, from));
    for &(asset, to) in promised.keys().chain(sent.keys()) {
        let [promised, sent] =
            [&promised, &sent].map(|it| it.get(&(asset, to)).copied().unwrap_or_default());
        // Under a minimum, what comes back is what counts, and less may go out.
        if sent > promised || (sent < promised && request.minimum.is_none()) {
            return Some(format!(
                "{to} is sent {}, not {}",
                shown(asset, sent),
                shown(asset, promised)
            ));
        }
    }
    let own = approved
        .balance_changes
        .iter()
        .chain(&actual.balance_changes)
        .filter(|it| it.account == from);
    let own = own.map(|it| (it.asset, from)).chain(request.minimum.map(|it| (it.asset, from)));
    for (asset, account) in own.chain(payments(request).into_keys()) {
        let minimum = request.minimum.filter(|it| (it.asset, from) == (asset, account));
        let least = minimum.map_or_else(
            || change_of(approved, account, asset),
            |it| I256::try_from(it.amount).unwrap_or(I256::MAX),
        );
        let change = change_of(actual, account, asset);
        if change < least {
            let [change, least] = [change, least].map(|it| signed(asset, it));
            return Some(format!("the balance of {account} changes by {change}, not by {least}"));
        }
    }
    let gainers = |effects: &Effects| -> HashSet<_> {
        effects
            .balance_changes
            .iter()
            .filter(|it| it.change.is_positive())
            .map(|it| it.account)
            .collect()
    };
    if let Some(new) =
        gainers(actual).difference(&gainers(approved)).filter(|&&it| it != from).min()
    {
        return Some(format!("{new} gains, and was not in the approved effects"));
    }
    powers(from, approved, actual)
}

/// The first allowance, power or NFT that differs.
fn powers(from: Address, approved: &Effects, actual: &Effects) -> Option<String> {
    let allowance = |of: &Effects, not_in: &Effects| {
        of.allowances.iter().find(|it| it.owner == from && !not_in.allowances.contains(it)).cloned()
    };
    if let Some(it) = allowance(actual, approved).or_else(|| allowance(approved, actual)) {
        return Some(format!(
            "the allowance of {} in the token {} is not as approved",
            it.spender, it.token
        ));
    }
    if let Some(it) = actual.authority.iter().find(|it| !approved.authority.contains(it)) {
        return Some(format!("the powers of {} in {} are not as approved", it.holder, it.contract));
    }
    let mut nfts = actual.nft_transfers.iter().filter(|it| it.from == from);
    let nft = nfts.find(|it| !approved.nft_transfers.contains(it))?;
    Some(format!("token {} of {} goes to {}", nft.token_id, nft.contract, nft.to))
}

/// What `from` sends, by asset and recipient.
fn given(effects: &Effects, from: Address) -> BTreeMap<(AssetId, Address), U256> {
    let mut sums = BTreeMap::<_, U256>::new();
    for transfer in effects.transfers.iter().filter(|it| it.from == from && it.to != from) {
        let sum = sums.entry((transfer.asset, transfer.to)).or_default();
        *sum = sum.saturating_add(transfer.amount);
    }
    sums
}

/// What mined transactions did, and how that compares with their request.
pub(super) struct Examined {
    pub(super) effects: Effects,
    pub(super) assets: Vec<AssetInfo>,
    pub(super) comparison: Comparison,
}

pub(super) fn comparison(
    request: &ApprovalRequest,
    verdict: Check,
    detail: String,
) -> Result<Comparison> {
    Ok(Comparison { id: request.id, fingerprint: request.fingerprint()?, verdict, detail })
}

/// Compares the successful transactions of `receipts` with the whole of `request`.
pub(super) async fn examine(
    evm: &Evm,
    request: &ApprovalRequest,
    receipts: &[Receipt],
) -> Result<Examined> {
    let mined = mined_effects(evm, receipts).await?;
    let effects = combine(mined.iter().map(|it| &it.effects));
    let by_events = mined.iter().any(|it| matches!(it.basis, Basis::Logs(_)));
    let which = count(receipts.len(), "mined transaction");
    let (verdict, detail) = match deviation(request, &effects) {
        Some(how) if by_events => (
            Check::Unverifiable,
            format!(
                "no replay could be had, and events leave out coins that contracts move. By the events alone, {how}"
            ),
        ),
        Some(how) => (Check::Failed, format!("the effects are not the approved ones: {how}")),
        None if request.inconclusive => (
            Check::Unverifiable,
            format!("{which} succeeded, and what a precompile did in them cannot be measured"),
        ),
        None if by_events => {
            (Check::Verified, format!("{which} did what was approved, going by events"))
        }
        None => (Check::Verified, format!("{which} did what was approved")),
    };
    let mut assets = request.assets.clone();
    for asset in mined.into_iter().flat_map(|it| it.assets) {
        if assets.iter().all(|it| it.id != asset.id) {
            assets.push(asset);
        }
    }
    Ok(Examined { effects, assets, comparison: comparison(request, verdict, detail)? })
}
