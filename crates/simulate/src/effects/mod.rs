//! From executions and logs to [`Effects`].

mod events;
mod measure;
mod report;

use std::collections::{BTreeMap, HashMap};

use alloy_primitives::Log;
use avalanche_ai_types::{Address, AssetId, BalanceChange, Effects, I256, Transfer, U256};
use events::Claims;
pub(crate) use report::{Report, in_base_units, tokens_named};

use crate::{Call, replay::plain_log};

/// The effects that a successful transaction's receipt shows, taking its events at their word.
/// Coins that inner calls moved, and contracts that they created, leave no trace in it.
pub(crate) fn from_receipt(call: &Call, created: Option<Address>, logs: &[Log]) -> Effects {
    let to = call.to.or(created).filter(|_| !call.value.is_zero());
    let payment =
        to.map(|to| Transfer { asset: AssetId::Native, from: call.from, to, amount: call.value });
    Effects {
        created: created.into_iter().collect(),
        ..from_events(payment.into_iter().collect(), logs)
    }
}

/// The effects of moving `coins`, and of what `logs` announce, taken at their word.
pub fn effects_of<'a>(
    coins: Vec<Transfer>,
    logs: impl IntoIterator<Item = &'a avalanche_ai_chain::Log>,
) -> Effects {
    from_events(coins, &logs.into_iter().map(plain_log).collect::<Vec<_>>())
}

fn from_events(coins: Vec<Transfer>, logs: &[Log]) -> Effects {
    let Claims { mut effects, approvals, wraps } = Claims::read(logs);
    effects.transfers.splice(..0, coins);
    let mut net = Net::default();
    effects.transfers.iter().chain(&wraps).for_each(|transfer| net.transfer(transfer));
    effects.balance_changes = net.into_changes();
    // A token that reports a spent allowance does so right beside the transfer that spent it.
    let moves_tokens_of = |index: Option<usize>, token: Address, owner: Address| {
        let neighbour = index.and_then(|index| logs.get(index..=index)).unwrap_or_default();
        let moved = Claims::read(neighbour).effects.transfers;
        moved.iter().any(|it| it.asset == AssetId::Token(token) && it.from == owner)
    };
    let set = approvals.into_iter().filter(|(index, it)| {
        let beside = [index.checked_sub(1), Some(index + 1)];
        !beside.into_iter().any(|index| moves_tokens_of(index, it.token, it.owner))
    });
    effects.allowances.extend(set.map(|(_, allowance)| allowance));
    effects
}

/// The effects of transactions in sequence.
///
/// An allowance that a later transaction lowers stays in the list: it can be spent in between.
pub fn combine<'a>(each: impl IntoIterator<Item = &'a Effects>) -> Effects {
    let (mut all, mut net) = (Effects::default(), Net::default());
    let mut latest = HashMap::new();
    for effects in each {
        all.transfers.extend_from_slice(&effects.transfers);
        all.nft_transfers.extend_from_slice(&effects.nft_transfers);
        all.authority.extend_from_slice(&effects.authority);
        all.created.extend_from_slice(&effects.created);
        effects.balance_changes.iter().for_each(|it| net.add(it.account, it.asset, it.change));
        for allowance in &effects.allowances {
            let key = (allowance.token, allowance.owner, allowance.spender);
            match latest.get(&key).and_then(|&index| all.allowances.get_mut::<usize>(index)) {
                Some(earlier) if earlier.amount <= allowance.amount => {
                    earlier.amount = allowance.amount
                }
                _ => {
                    latest.insert(key, all.allowances.len());
                    all.allowances.push(allowance.clone());
                }
            }
        }
    }
    all.balance_changes = net.into_changes();
    all
}

/// Sums changes by account and asset. Sums past ±2^255 stay there.
#[derive(Default)]
struct Net(BTreeMap<(AssetId, Address), I256>);

impl Net {
    fn add(&mut self, account: Address, asset: AssetId, change: I256) {
        let sum = self.0.entry((asset, account)).or_default();
        *sum = sum.saturating_add(change);
    }

    fn transfer(&mut self, transfer: &Transfer) {
        let amount = signed(transfer.amount);
        for (account, change) in [(transfer.from, -amount), (transfer.to, amount)] {
            // A token's events use the zero address for minting and burning.
            if transfer.asset == AssetId::Native || !account.is_zero() {
                self.add(account, transfer.asset, change);
            }
        }
    }

    fn into_changes(self) -> Vec<BalanceChange> {
        let changed = self.0.into_iter().filter(|(_, change)| !change.is_zero());
        changed.map(|((asset, account), change)| BalanceChange { account, asset, change }).collect()
    }
}

fn signed(amount: U256) -> I256 {
    I256::try_from(amount).unwrap_or(I256::MAX)
}

#[cfg(test)]
mod tests {
    use alloy_primitives::{B256, keccak256};

    use super::*;

    #[test]
    fn standard_events_of_any_shape_and_size_cause_no_overflow_and_no_empty_change() {
        let signatures = [
            "Transfer(address,address,uint256)",
            "Approval(address,address,uint256)",
            "TransferBatch(address,address,address,uint256[],uint256[])",
            "Deposit(address,uint256)",
            "Lockdown(address,address,address)",
            "RoleGranted(bytes32,address,address)",
        ];
        let words = [B256::ZERO, B256::with_last_byte(64), B256::repeat_byte(0xff)];
        let (mut random, mut changes) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..200 {
            let log = |_| {
                let mut some = |most| -> Vec<B256> {
                    (0..random.usize(..=most)).map(|_| words[random.usize(..3)]).collect()
                };
                let (mut topics, data) = (some(3), some(4).concat());
                topics.insert(0, keccak256(random.choice(signatures).unwrap()));
                Log::new_unchecked(Address::ZERO, topics, data.into())
            };
            let effects =
                from_receipt(&Call::default(), None, &(0..20).map(log).collect::<Vec<_>>());
            let twice = combine([&effects, &effects]);
            assert!(twice.balance_changes.iter().all(|it| !it.change.is_zero()));
            assert_eq!(twice.balance_changes.len(), effects.balance_changes.len());
            changes += twice.balance_changes.len();
        }
        assert!(changes > 0);
    }
}
