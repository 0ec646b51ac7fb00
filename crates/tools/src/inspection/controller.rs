//! Who is behind an address that holds a power: one key, a multisig or a timelock.

use std::fmt;

use alloy_primitives::address;
use alloy_sol_types::sol;
use avalanche_ai_chain::{
    Evm,
    interfaces::{
        Ownable::ownerCall,
        Safe::{getModulesPaginatedCall, getOwnersCall, getThresholdCall},
    },
};
use avalanche_ai_types::{Address, Fact, Result, U256, text::count};

/// The most owners that are followed, one behind another.
const MAX_OWNERS: usize = 4;

const DEAD: Address = address!("0x000000000000000000000000000000000000dEaD");
/// Where a Safe's list of modules starts.
const SENTINEL: Address = Address::with_last_byte(1);

sol! {
    function getMinDelay() returns (uint256);
    function delay() returns (uint256);
    function GRACE_PERIOD() returns (uint256);
}

/// An address, and whoever stands behind it. Displays as a phrase.
#[derive(Clone, Debug)]
pub(crate) struct Controller {
    /// The contracts on the way, each owned by the next, such as a proxy's admin contract.
    through: Vec<Address>,
    last: Address,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Nobody,
    Key,
    Safe { threshold: U256, owners: Vec<Address>, has_modules: bool },
    Timelock { seconds: U256 },
    Contract,
}

impl Controller {
    pub(crate) async fn of(evm: &Evm, address: Address) -> Result<Self> {
        let (mut through, mut last) = (Vec::new(), address);
        loop {
            match classify(evm, last).await? {
                (Kind::Contract, Some(owner)) if owner != last && through.len() < MAX_OWNERS => {
                    through.push(std::mem::replace(&mut last, owner));
                }
                (kind, _) => return Ok(Self { through, last, kind }),
            }
        }
    }

    /// The address that holds the power itself.
    pub(crate) fn address(&self) -> Address {
        self.through.first().copied().unwrap_or(self.last)
    }

    /// Whether the way ends in a key that can act alone and at once.
    pub(crate) fn is_one_key(&self) -> bool {
        match self.kind {
            Kind::Key => true,
            Kind::Safe { threshold, .. } => threshold <= U256::ONE,
            Kind::Nobody | Kind::Timelock { .. } | Kind::Contract => false,
        }
    }

    pub(crate) fn facts(&self) -> Vec<Fact> {
        let (last, owners) = (self.last, self.through.iter().skip(1).chain([&self.last]));
        let mut facts: Vec<Fact> =
            self.through.iter().zip(owners).map(|(it, by)| Fact::new(it, "owned_by", by)).collect();
        let kind = |name| Fact::new(last, "controller", name);
        match &self.kind {
            Kind::Nobody => facts.push(kind("nobody")),
            Kind::Key => facts.push(kind("key")),
            Kind::Contract => facts.push(kind("contract")),
            Kind::Timelock { seconds } => facts.extend([
                kind("timelock"),
                Fact::new(last, "timelock_delay", seconds).unit("seconds"),
            ]),
            Kind::Safe { threshold, owners, .. } => {
                facts.extend([
                    kind("safe"),
                    Fact::new(last, "safe_threshold", threshold),
                    Fact::new(last, "safe_owners", owners.len()),
                ]);
                facts.extend(owners.iter().map(|it| Fact::new(last, "safe_owner", it)));
            }
        }
        facts
    }

    /// What this account of it leaves open.
    pub(crate) fn blind_spot(&self) -> Option<String> {
        let last = self.last;
        match self.kind {
            Kind::Nobody | Kind::Key => None,
            Kind::Safe { .. } => Some(format!(
                "whether different people hold the keys of {last}, which is known as a Safe by its own answers."
            )),
            Kind::Timelock { .. } => Some(format!(
                "who may propose to {last} and what it has queued. It is known as a timelock by its own answers."
            )),
            Kind::Contract => Some(format!("who controls the contract {last}.")),
        }
    }
}

impl fmt::Display for Controller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.through.iter().try_for_each(|it| write!(f, "the contract {it}, owned by "))?;
        let last = self.last;
        match &self.kind {
            Kind::Nobody => write!(f, "nobody ({last})"),
            Kind::Key => write!(f, "the single key {last}"),
            Kind::Contract => write!(f, "the contract {last}"),
            Kind::Timelock { seconds } => {
                write!(f, "the timelock {last} ({})", delay_in_words(seconds.saturating_to()))
            }
            Kind::Safe { threshold, owners, has_modules } => {
                let modules = if *has_modules { ", or a module with no signature" } else { "" };
                write!(f, "the Safe {last} ({threshold} of {} owners{modules})", owners.len())
            }
        }
    }
}

fn delay_in_words(seconds: usize) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second")];
    let unit = units.into_iter().find(|(size, _)| seconds > 0 && seconds.is_multiple_of(*size));
    unit.map_or_else(
        || "no delay".to_owned(),
        |(size, name)| format!("a delay of {}", count(seconds / size, name)),
    )
}

/// What an address is, and its `owner()`, in one round trip.
async fn classify(evm: &Evm, address: Address) -> Result<(Kind, Option<Address>)> {
    if address.is_zero() || address == DEAD {
        return Ok((Kind::Nobody, None));
    }
    let (code, owner, threshold, owners, modules, least_delay, delay, grace) = futures::try_join!(
        evm.code(address),
        evm.try_call(address, ownerCall {}),
        evm.try_call(address, getThresholdCall {}),
        evm.try_call(address, getOwnersCall {}),
        evm.try_call(address, getModulesPaginatedCall { start: SENTINEL, size: U256::ONE }),
        evm.try_call(address, getMinDelayCall {}),
        evm.try_call(address, delayCall {}),
        evm.try_call(address, GRACE_PERIODCall {}),
    )?;
    // OpenZeppelin's timelock has the first delay, and Compound's the second.
    let kind = match (threshold.zip(owners), least_delay.or(grace.and(delay))) {
        _ if code.is_empty() => Kind::Key,
        (Some((threshold, owners)), _) => {
            let has_modules = modules.is_some_and(|it| !it.modules.is_empty());
            Kind::Safe { threshold, owners, has_modules }
        }
        (None, Some(seconds)) => Kind::Timelock { seconds },
        (None, None) => Kind::Contract,
    };
    Ok((kind, owner))
}
