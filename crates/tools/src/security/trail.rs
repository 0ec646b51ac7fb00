//! The bookkeeping of a trace: which later transfers carry the traced tokens on.

use std::collections::BTreeMap;

use avalanche_ai_chain::Log;
use avalanche_ai_types::{Address, U256};

use crate::history::TokenTransfer;

/// A transfer's block, and its index there.
pub(super) type Place = (u64, u64);

/// A token and one of its holders.
pub(super) type Purse = (Address, Address);

/// A transfer, and how much of it is traced.
pub(super) struct Leg {
    pub(super) hop: u8,
    pub(super) transfer: TokenTransfer,
    pub(super) traced: U256,
}

/// Traced tokens are taken to leave first: each transfer out carries as many as it can of those
/// that arrived before it.
#[derive(Default)]
pub(super) struct Trail {
    pub(super) legs: BTreeMap<Place, Leg>,
    /// What has arrived and not been seen to leave, oldest first.
    resting: BTreeMap<Purse, BTreeMap<Place, U256>>,
}

/// The transfer in a log, unless it is empty or goes nowhere. Anybody can forge an empty one.
pub(super) fn movement(log: &Log) -> Option<(Place, TokenTransfer)> {
    let transfer = TokenTransfer::of(log).filter(|it| !it.units.is_zero() && it.from != it.to)?;
    Some(((log.block_number, log.log_index), transfer))
}

impl Trail {
    /// Traces the whole of a transfer.
    pub(super) fn start(&mut self, place: Place, transfer: TokenTransfer) {
        let units = transfer.units;
        self.record(1, place, transfer, units);
    }

    /// Lets a transfer carry on what its sender holds. Gives how much that is.
    pub(super) fn carry(&mut self, hop: u8, place: Place, transfer: &TokenTransfer) -> U256 {
        let used = self.legs.get(&place).map_or(U256::ZERO, |leg| leg.traced);
        let (room, mut carried) = (transfer.units - used, U256::ZERO);
        if let Some(arrivals) = self.resting.get_mut(&(transfer.token, transfer.from)) {
            for (_, left) in arrivals.range_mut(..place) {
                let taken = (*left).min(room - carried);
                (*left, carried) = (*left - taken, carried + taken);
            }
            arrivals.retain(|_, left| !left.is_zero());
        }
        if !carried.is_zero() {
            self.record(hop, place, transfer.clone(), carried);
        }
        carried
    }

    fn record(&mut self, hop: u8, place: Place, transfer: TokenTransfer, traced: U256) {
        let arrivals = self.resting.entry((transfer.token, transfer.to)).or_default();
        *arrivals.entry(place).or_default() += traced;
        self.legs.entry(place).or_insert(Leg { hop, transfer, traced: U256::ZERO }).traced +=
            traced;
    }

    /// Each purse that holds traced tokens, with how many and the block in which the first arrived.
    pub(super) fn resting(&self) -> impl Iterator<Item = (Purse, U256, u64)> {
        self.resting.iter().filter_map(|(purse, arrivals)| {
            let total = arrivals.values().fold(U256::ZERO, |sum, it| sum.saturating_add(*it));
            Some((*purse, total, arrivals.first_key_value()?.0.0))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, proptest};

    use super::*;

    fn transfer(from: u8, to: u8, units: u64) -> TokenTransfer {
        let (from, to) = (Address::repeat_byte(from), Address::repeat_byte(to));
        let (token, hash) = Default::default();
        TokenTransfer { token, from, to, units: U256::from(units), block: 0, hash }
    }

    proptest! {
        #[test]
        fn tracing_neither_makes_nor_loses_tokens(later in vec((0..4_u8, 1..4_u8, 1..150_u64), 0..30)) {
            let mut trail = Trail::default();
            trail.start((0, 0), transfer(9, 0, 100));
            for hop in 2..5 {
                for (block, &(from, step, units)) in (1..).zip(&later) {
                    trail.carry(hop, (block, 0), &transfer(from, (from + step) % 4, units));
                }
            }
            assert_eq!(trail.resting().map(|(_, it, _)| it).sum::<U256>(), U256::from(100));
            assert!(trail.legs.values().all(|leg| leg.traced <= leg.transfer.units));
        }
    }
}
