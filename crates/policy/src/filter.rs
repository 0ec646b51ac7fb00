//! The values that a rule's conditions list, and what each of them matches.

use std::{collections::BTreeSet, fmt, sync::Arc};

use avalanche_ai_approval::Beneficiary;
use avalanche_ai_types::{Address, AssetId, AssetInfo, Capability, Result, text::quoted};

use crate::money::is_wrapped;

/// Why a rule cannot be evaluated, as a clause.
pub(crate) type Unevaluable = String;

/// A set of capabilities, one bit each.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Capabilities(u32);

impl Capabilities {
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl FromIterator<Capability> for Capabilities {
    fn from_iter<I: IntoIterator<Item = Capability>>(capabilities: I) -> Self {
        Self(capabilities.into_iter().fold(0, |bits, it| bits | 1 << it as u32))
    }
}

/// `[a, b]`, or `{ not = [a, b] }`.
#[derive(Clone, Debug)]
pub(crate) struct Filter<T> {
    pub items: Vec<T>,
    pub negated: bool,
}

impl<T> Filter<T> {
    pub(crate) fn admits(&self, is_it: impl Fn(&T) -> bool) -> bool {
        self.items.iter().any(is_it) != self.negated
    }
}

/// A [`Filter`] of addresses, which can be long.
#[derive(Clone, Debug)]
pub(crate) struct Addresses {
    /// A named list is kept once, however many rules use it.
    pub lists: Vec<Arc<BTreeSet<Address>>>,
    /// The entries of `[addresses]` from which some of them came.
    pub names: Vec<String>,
    pub negated: bool,
}

impl Addresses {
    fn contains(&self, address: &Address) -> bool {
        self.lists.iter().any(|list| list.contains(address))
    }

    pub(crate) fn admits(&self, address: Address) -> bool {
        self.contains(&address) != self.negated
    }

    /// A rule about `acme` must not quietly stop matching when the contact `acme` is repointed.
    pub(crate) fn check_name(&self, beneficiary: &Beneficiary) -> Result<(), Unevaluable> {
        let Beneficiary { address, name: Some(name), .. } = beneficiary else { return Ok(()) };
        if self.names.iter().any(|it| it.eq_ignore_ascii_case(name)) && !self.contains(address) {
            let name = quoted(name);
            return Err(format!("the contact {name} is {address}, and in policy.toml it is not"));
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum NetworkName {
    Name(String),
    ChainId(u64),
}

impl NetworkName {
    pub(crate) fn is(&self, name: &str, chain_id: Option<u64>) -> bool {
        match self {
            Self::Name(it) => it.eq_ignore_ascii_case(name),
            Self::ChainId(it) => Some(*it) == chain_id,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum AssetName {
    /// Any contract can call itself USDC, so a symbol means the registry's asset alone.
    Symbol(String),
    Token(Address),
}

impl AssetName {
    pub(crate) fn is(&self, asset: &AssetInfo) -> bool {
        match self {
            Self::Symbol(symbol) => asset.listed && asset.symbol.eq_ignore_ascii_case(symbol),
            Self::Token(address) => asset.id == AssetId::Token(*address),
        }
    }

    pub(crate) fn is_wrapped_as(&self, asset: &AssetInfo) -> bool {
        matches!(self, Self::Symbol(symbol) if is_wrapped(asset, symbol))
    }
}

impl fmt::Display for AssetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Symbol(symbol) => symbol.fmt(f),
            Self::Token(address) => address.fmt(f),
        }
    }
}
