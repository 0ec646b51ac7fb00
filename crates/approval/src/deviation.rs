//! Whether effects, simulated again or mined, are those that were approved.

use std::collections::{BTreeMap, HashSet};

use avalanche_ai_types::{Address, AssetId, AssetInfo, Effects, I256, NftTransfer, U256};

use crate::{
    amounts::show_amount,
    evm::{EvmPayload, change_of},
};

/// The first way in which `actual` is not what the approver agreed to. `assets` are those of both.
pub fn deviation(payload: &EvmPayload, actual: &Effects, assets: &[AssetInfo]) -> Option<String> {
    let (from, approved) = (payload.sender(), &payload.effects);
    let shown = |asset, units| show_amount(assets, asset, units);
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
        if sent > promised || (sent < promised && payload.minimum.is_none()) {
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
    let own = own.map(|it| (it.asset, from)).chain(payload.minimum.map(|it| (it.asset, from)));
    for (asset, account) in own.chain(payload.payments().into_keys()) {
        let minimum = payload.minimum.filter(|it| (it.asset, from) == (asset, account));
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
    let power = |of: &Effects, not_in: &Effects| {
        of.authority.iter().find(|it| !not_in.authority.contains(it)).cloned()
    };
    if let Some(it) = power(actual, approved).or_else(|| power(approved, actual)) {
        return Some(format!("the powers of {} in {} are not as approved", it.holder, it.contract));
    }
    let mut given = actual.nft_transfers.iter().filter(|it| it.from == from);
    if let Some(nft) = given.find(|it| !approved.nft_transfers.contains(it)) {
        return Some(format!("token {} of {} goes to {}", nft.token_id, nft.contract, nft.to));
    }
    // A mint gives the next free id, which another buyer may have taken since the simulation.
    let arrives = |nft: &NftTransfer| {
        let is_alike =
            |it: &NftTransfer| (it.contract, it.from, it.to) == (nft.contract, nft.from, nft.to);
        actual.nft_transfers.iter().any(|it| it == nft || (nft.from.is_zero() && is_alike(it)))
    };
    let nft = approved.nft_transfers.iter().find(|nft| !arrives(nft))?;
    Some(format!("token {} of {} does not go to {}", nft.token_id, nft.contract, nft.to))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{evm::Minimum, samples::*};

    fn deviation(payload: &EvmPayload, actual: &Effects) -> Option<String> {
        super::deviation(payload, actual, &payload.assets)
    }

    #[track_caller]
    fn deviates(payload: &EvmPayload, actual: &Effects, how: &str) {
        assert_eq!(deviation(payload, &payload.effects), None);
        assert_eq!(deviation(payload, actual).as_deref(), Some(how));
    }

    #[test]
    fn without_a_minimum_exactly_the_approved_amounts_go_to_the_approved_recipients() {
        let sends = |to, units| moves(&[(ME, to, units, TOKEN)]);
        let payload = opaque(sends(ANN, 5));
        deviates(&payload, &sends(ANN, 6), &format!("{ANN} is sent 6 TOK, not 5 TOK"));
        deviates(&payload, &sends(ANN, 4), &format!("{ANN} is sent 4 TOK, not 5 TOK"));
        deviates(&payload, &sends(BOB, 5), &format!("{ANN} is sent 0 TOK, not 5 TOK"));
        let in_parts = [(ME, ANN, 2, TOKEN), (ME, ME, 9, TOKEN), (ME, ANN, 3, TOKEN)];
        assert_eq!(deviation(&payload, &moves(&in_parts)), None);
    }

    #[test]
    fn under_a_minimum_less_may_go_out_and_no_less_may_come_back() {
        let swap = |out, back| moves(&[(ME, ANN, out, COIN), (ANN, ME, back, TOKEN)]);
        let minimum = Some(Minimum { asset: TOKEN, amount: U256::from(90) });
        let payload = EvmPayload { minimum, ..opaque(swap(5, 100)) };
        assert_eq!(deviation(&payload, &swap(4, 90)), None);
        deviates(&payload, &swap(6, 100), &format!("{ANN} is sent 6 AVAX, not 5 AVAX"));
        let short = format!("the balance of {ME} changes by 89 TOK, not by 90 TOK");
        deviates(&payload, &swap(5, 89), &short);
    }

    #[test]
    fn a_balance_that_falls_with_no_transfer_deviates() {
        let mut silent = Effects { transfers: Vec::new(), ..moves(&[(ME, ANN, 3, TOKEN)]) };
        silent.balance_changes.retain(|it| it.account == ME);
        let how = format!("the balance of {ME} changes by -3 TOK, not by 0 TOK");
        deviates(&opaque(Effects::default()), &silent, &how);
    }

    #[test]
    fn a_payee_keeps_what_was_shown_and_nobody_new_gains() {
        let passed_on = moves(&[(ME, ANN, 5, TOKEN), (ANN, BOB, 1, TOKEN)]);
        let direct = moves(&[(ME, ANN, 5, TOKEN)]);
        let short = format!("the balance of {ANN} changes by 4 TOK, not by 5 TOK");
        deviates(&payment(ANN, 5, direct.clone()), &passed_on, &short);
        let stranger = format!("{BOB} gains, and was not in the approved effects");
        deviates(&opaque(direct), &passed_on, &stranger);
        assert_eq!(deviation(&opaque(Effects::default()), &moves(&[(BOB, ME, 1, COIN)])), None);
    }

    #[test]
    fn the_senders_allowances_and_nfts_and_everyones_powers_stay_as_approved() {
        let (nothing, five) = (Effects::default(), allows(ME, ANN, U256::from(5)));
        let allowance =
            format!("the allowance of {ANN} in the token {CONTRACT} is not as approved");
        deviates(&opaque(five.clone()), &allows(ME, ANN, U256::MAX), &allowance);
        deviates(&opaque(five.clone()), &nothing, &allowance);
        deviates(&opaque(nothing.clone()), &five, &allowance);
        let powers = format!("the powers of {BOB} in {CONTRACT} are not as approved");
        deviates(&opaque(empowers(ANN, true)), &empowers(BOB, true), &powers);
        deviates(&opaque(empowers(BOB, false)), &nothing, &powers);
        let kept = format!("token 7 of {CONTRACT} does not go to {ANN}");
        deviates(&opaque(gives_nft(ME, ANN)), &nothing, &kept);
        let nft = format!("token 7 of {CONTRACT} goes to {BOB}");
        deviates(&opaque(gives_nft(ME, ANN)), &gives_nft(ME, BOB), &nft);
        for anothers in [allows(BOB, ANN, U256::MAX), gives_nft(BOB, ANN)] {
            assert_eq!(deviation(&opaque(nothing.clone()), &anothers), None);
        }
    }
}
