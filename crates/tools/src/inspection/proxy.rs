//! Following proxies. A trial call shows where calls really go, and storage only names the kind,
//! so a contract cannot point its standard slot at harmless code and run other code.

use alloy_primitives::uint;
use alloy_sol_types::sol;
use avalanche_ai_chain::Evm;
use avalanche_ai_simulate::{Call, Fork, FrameKind};
use avalanche_ai_types::{Address, Bytes, Problem, Result, U256};
use futures::future::{try_join, try_join_all, try_join3};

use super::{STRANGER, code};

/// The most proxies that are followed, one behind another.
const MAX_HOPS: usize = 8;

/// A selector that no function should have, so that a proxy passes it on.
const PROBE: [u8; 4] = [0xff, 0xff, 0xff, 0xfe];

const BEACON_SLOT: U256 =
    uint!(0xa3f0ad74e5423aebfd80d3ef4346578335a9a72aeaee59ff6cb3582b35133d50_U256);

/// Each standard with the slots of its implementation and admin. USDC uses the second.
const SLOTS: [(&str, U256, U256); 2] = uint!([
    (
        "EIP-1967",
        0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc_U256,
        0xb53127684a568b3173ae13b9f8a6016e243e63b6e8ee1178d6a717850b5d6103_U256,
    ),
    (
        "ZeppelinOS",
        0x7050c9e0f4ca769c69bd3a8ef740bc37934f8e2c036e5a723fd8ee048ed3f8c3_U256,
        0x10d6a54a4754c8869d6886b5f5d7fbfa5b4522237ea5c60d11bc4e7a1ff9390b_U256,
    ),
]);

sol! {
    function implementation() returns (address);
    function masterCopy() returns (address);
}

/// One proxy, and where it sends calls.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hop {
    pub(crate) proxy: Address,
    pub(crate) kind: ProxyKind,
    pub(crate) implementation: Address,
}

/// Where a proxy keeps its implementation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProxyKind {
    /// In a standard storage slot. With no admin, any upgrade is the implementation's business.
    Slot { standard: &'static str, admin: Option<Address> },
    /// In this beacon.
    Beacon(Address),
    /// In its code, for good, as an EIP-1167 clone does.
    Minimal,
    /// In its first slot, as a Safe does.
    Safe,
    /// Somewhere else.
    Custom,
}

impl ProxyKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Slot { standard, .. } => standard,
            Self::Beacon(_) => "beacon",
            Self::Minimal => "minimal",
            Self::Safe => "Safe",
            Self::Custom => "custom",
        }
    }

    pub(super) fn in_words(self) -> String {
        let article = if self.name().starts_with('E') { "an" } else { "a" };
        format!("{article} {} proxy", self.name())
    }
}

pub(super) struct Route {
    pub(super) hops: Vec<Hop>,
    /// The contract's own code, then that of each implementation.
    pub(super) codes: Vec<Bytes>,
    pub(super) gaps: Vec<String>,
}

pub(super) async fn follow(evm: &Evm, address: Address, own: Bytes) -> Result<Route> {
    let is_candidate = code::delegates(&own);
    let mut route = Route { hops: Vec::new(), codes: vec![own], gaps: Vec::new() };
    if !is_candidate {
        return Ok(route);
    }
    let (mut targets, declared) = try_join(trial(evm, address), declared(evm, address)).await?;
    if targets.len() > MAX_HOPS {
        targets.truncate(MAX_HOPS);
        route.gaps.push(format!("what lies behind the first {MAX_HOPS} proxies."));
    }
    route.codes.extend(try_join_all(targets.iter().map(|it| evm.code(*it))).await?);
    let mut proxy = address;
    for (&implementation, code) in targets.iter().zip(&route.codes) {
        let kind = if code::is_fixed_to(code, implementation.as_slice()) {
            ProxyKind::Minimal
        } else {
            declared.iter().find(|it| it.1 == implementation).map_or(ProxyKind::Custom, |it| it.0)
        };
        route.hops.push(Hop { proxy, kind, implementation });
        proxy = implementation;
    }
    route.gaps.extend(declared.iter().filter(|it| !targets.contains(&it.1)).map(
        |(kind, named)| {
            format!(
                "why {address} names {named} as {} would, while a trial call did not go there.",
                kind.in_words()
            )
        },
    ));
    Ok(route)
}

/// The contracts to which a call of no function is delegated, in order.
async fn trial(evm: &Evm, address: Address) -> Result<Vec<Address>> {
    let call = Call { from: STRANGER, to: Some(address), data: PROBE.into(), ..Call::default() };
    let outcome = Fork::latest(evm).await?.view(call).await?;
    let mut targets = Vec::new();
    // Each must be made by the one before. Clones with arguments append them to the calldata.
    for frame in outcome.trace.iter().filter(|it| it.kind == FrameKind::DelegateCall) {
        if frame.depth == targets.len() + 1 && frame.input.starts_with(&PROBE) {
            targets.push(frame.to);
        }
    }
    Ok(targets)
}

/// The implementations that the contract's storage names, by each convention.
async fn declared(evm: &Evm, address: Address) -> Result<Vec<(ProxyKind, Address)>> {
    let stored = move |slot| async move {
        let word = evm.storage(address, slot).await?;
        Ok::<_, Problem>(Some(Address::from_word(word.into())).filter(|it| !it.is_zero()))
    };
    let slots = SLOTS.map(|(standard, implementation, admin)| async move {
        let (implementation, admin) = try_join(stored(implementation), stored(admin)).await?;
        Ok::<_, Problem>(implementation.map(|it| (ProxyKind::Slot { standard, admin }, it)))
    });
    let beacon = async {
        let Some(beacon) = stored(BEACON_SLOT).await? else { return Ok(None) };
        let implementation = evm.try_call(beacon, implementationCall {}).await?;
        Ok(implementation.map(|it| (ProxyKind::Beacon(beacon), it)))
    };
    let safe = async {
        let said = async { Ok(evm.try_call(address, masterCopyCall {}).await?) };
        let (first, said) = try_join(stored(U256::ZERO), said).await?;
        Ok(said.filter(|_| said == first).map(|it| (ProxyKind::Safe, it)))
    };
    let (slots, beacon, safe) = try_join3(try_join_all(slots), beacon, safe).await?;
    Ok(slots.into_iter().chain([beacon, safe]).flatten().collect())
}
