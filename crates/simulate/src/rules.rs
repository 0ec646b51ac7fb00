//! Where Avalanche's EVM differs from Ethereum's, by network and time.

use avalanche_ai_types::{Address, SANDBOX_CHAIN_ID};
use revm::primitives::hardfork::SpecId;

const MAINNET: u64 = 43_114;
const FUJI: u64 = 43_113;
const LOCAL: u64 = 43_112;

/// The last byte of the Warp precompile's address. Subnet-EVM's others come before it.
const WARP: u8 = 5;

/// The bytes of transactions that fit in a block after Helicon.
const BLOCK_BYTES: u64 = 1_572_864;

/// More bytes than a signed transaction has besides its calldata.
const ENVELOPE_BYTES: u64 = 150;

/// When each upgrade took effect, in Unix time.
struct Schedule {
    durango: u64,
    etna: u64,
    granite: u64,
    helicon: u64,
}

impl Schedule {
    fn of(chain_id: u64) -> Self {
        let [durango, etna, granite, helicon] = match chain_id {
            MAINNET => [1_709_740_800, 1_734_368_400, 1_763_568_000, 1_790_089_200],
            FUJI => [1_707_840_000, 1_732_550_400, 1_761_750_000, 1_785_250_800],
            SANDBOX_CHAIN_ID => [0; 4],
            _ => [0, 0, 0, u64::MAX],
        };
        Self { durango, etna, granite, helicon }
    }
}

/// What the extra fields of an Avalanche block header give away.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marks {
    pub(crate) c_chain: bool,
    pub(crate) granite: bool,
    pub(crate) helicon: bool,
}

/// The rules of one block. No block has refunds, and all of a fee goes to the coinbase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rules {
    pub(crate) spec: SpecId,
    c_chain: bool,
    pub(crate) granite: bool,
    helicon: bool,
    /// Whether Subnet-EVM's precompiles may exist. The sandbox can be a fork of an L1.
    l1: bool,
}

impl Rules {
    /// A header's own marks outrank the schedule, which a network can change after our release.
    pub(crate) fn of(chain_id: u64, time: u64, marks: Option<Marks>) -> Self {
        let schedule = Schedule::of(chain_id);
        let Marks { c_chain, granite, helicon } = marks.unwrap_or(Marks {
            c_chain: matches!(chain_id, MAINNET | FUJI | LOCAL | SANDBOX_CHAIN_ID),
            granite: time >= schedule.granite,
            helicon: time >= schedule.helicon,
        });
        let spec = match time {
            _ if time >= schedule.etna => SpecId::CANCUN,
            _ if time >= schedule.durango => SpecId::SHANGHAI,
            _ => SpecId::LONDON,
        };
        Self { spec, c_chain, granite, helicon, l1: !c_chain || chain_id == SANDBOX_CHAIN_ID }
    }

    /// The gas that a sender pays for.
    pub(crate) fn gas_charged(self, used: u64, limit: u64) -> u64 {
        if self.helicon { used.max(limit.div_ceil(2)) } else { used }
    }

    /// The lowest gas limit with which a node admits a transaction of this size.
    pub(crate) fn least_gas_limit(self, calldata_bytes: usize, block_gas_limit: u64) -> u64 {
        let bytes = (calldata_bytes as u64).saturating_add(ENVELOPE_BYTES);
        if self.helicon { bytes.saturating_mul(block_gas_limit).div_ceil(BLOCK_BYTES) } else { 0 }
    }

    /// The C-Chain's former native-asset precompiles, which now revert.
    pub(crate) fn retired_precompiles(self) -> impl Iterator<Item = Address> {
        (0..if self.c_chain { 3 } else { 0 }).map(|last| reserved(1, last))
    }

    /// Whether the node runs native code at `address` that revm lacks.
    pub(crate) fn is_stateful_precompile(self, address: Address) -> bool {
        let first = if self.l1 { 0 } else { WARP };
        (reserved(2, first)..=reserved(2, WARP)).contains(&address)
    }
}

/// The C-Chain's coinbase, from which nothing can be spent.
pub(crate) const BURN_ADDRESS: Address = reserved(1, 0);

const fn reserved(first: u8, last: u8) -> Address {
    let mut bytes = [0; 20];
    bytes[0] = first;
    bytes[19] = last;
    Address::new(bytes)
}

#[cfg(test)]
mod tests {
    use avalanche_ai_types::Timestamp;

    use super::*;

    fn at(chain_id: u64, time: &str) -> Rules {
        Rules::of(chain_id, time.parse::<Timestamp>().unwrap().seconds(), None)
    }

    #[test]
    fn each_upgrade_starts_at_its_published_second() {
        assert_eq!(at(MAINNET, "2024-03-06T15:59:59Z").spec, SpecId::LONDON);
        assert_eq!(at(MAINNET, "2024-03-06T16:00:00Z").spec, SpecId::SHANGHAI);
        assert_eq!(at(MAINNET, "2024-12-16T16:59:59Z").spec, SpecId::SHANGHAI);
        assert_eq!(at(MAINNET, "2024-12-16T17:00:00Z").spec, SpecId::CANCUN);
        assert!(!at(MAINNET, "2025-11-19T15:59:59Z").granite);
        assert!(at(MAINNET, "2025-11-19T16:00:00Z").granite);
        assert!(!at(MAINNET, "2026-09-22T14:59:59Z").helicon);
        assert!(at(MAINNET, "2026-09-22T15:00:00Z").helicon);
        assert_eq!(at(FUJI, "2024-02-13T15:59:59Z").spec, SpecId::LONDON);
        assert_eq!(at(FUJI, "2024-02-13T16:00:00Z").spec, SpecId::SHANGHAI);
        assert_eq!(at(FUJI, "2024-11-25T15:59:59Z").spec, SpecId::SHANGHAI);
        assert_eq!(at(FUJI, "2024-11-25T16:00:00Z").spec, SpecId::CANCUN);
        assert!(!at(FUJI, "2025-10-29T14:59:59Z").granite);
        assert!(at(FUJI, "2025-10-29T15:00:00Z").granite);
        assert!(!at(FUJI, "2026-07-28T14:59:59Z").helicon);
        assert!(at(FUJI, "2026-07-28T15:00:00Z").helicon);
    }

    #[test]
    fn a_header_without_helicon_fields_outranks_the_schedule() {
        let marks = Marks { c_chain: true, granite: true, helicon: false };
        let rules = Rules::of(MAINNET, u64::MAX, Some(marks));
        assert_eq!(rules.gas_charged(21_000, 1_000_000), 21_000);
    }

    #[test]
    fn after_helicon_half_the_limit_is_the_least_charge() {
        let rules = Rules::of(MAINNET, u64::MAX, None);
        assert_eq!(rules.gas_charged(21_000, 1_000_001), 500_001);
        assert_eq!(rules.gas_charged(21_000, 42_000), 21_000);
    }

    #[test]
    fn the_c_chain_has_only_warp_and_an_l1_has_all_six() {
        let stateful = |chain_id| {
            let rules = Rules::of(chain_id, 0, None);
            (0..=9).filter(|&n| rules.is_stateful_precompile(reserved(2, n))).collect::<Vec<_>>()
        };
        assert_eq!(stateful(MAINNET), [5]);
        assert_eq!(stateful(99_999), [0, 1, 2, 3, 4, 5]);
    }
}
