//! The tokens and contracts that a name can stand for.

use std::collections::BTreeMap;

use avalanche_ai_types::{Address, Period, Problem, Result, parse_address, text::quoted};
use serde::Deserialize;

/// One `[networks.X.tokens.SYMBOL]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenConfig {
    /// The token's contract.
    pub address: String,
    /// Its decimals. If given, the contract must agree.
    pub decimals: Option<u8>,
}

/// A token that the registry vouches for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedToken {
    /// Its symbol, as the registry spells it.
    pub symbol: String,
    /// Its contract.
    pub address: Address,
    /// Its decimals, where the registry gives them.
    pub decimals: Option<u8>,
}

/// One network's well-known tokens and contracts. Names match in any letter case.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    tokens: BTreeMap<String, ListedToken>,
    contracts: BTreeMap<String, Address>,
    heartbeats: BTreeMap<String, Period>,
}

impl Registry {
    pub(super) fn built_in(data: &str) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Tables {
            tokens: BTreeMap<String, TokenConfig>,
            contracts: BTreeMap<String, String>,
            heartbeats: BTreeMap<String, Period>,
        }
        let tables: Tables = toml::from_str(data).map_err(Problem::internal)?;
        Self::new(&tables.tokens, &tables.contracts)?.with_heartbeats(&tables.heartbeats)
    }

    pub(super) fn new(
        tokens: &BTreeMap<String, TokenConfig>,
        contracts: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let mut registry = Self::default();
        let refuse = |name: &str, cause: &str| {
            let hint = "Use each name once, made of letters, digits, `.`, `-` and `_`.";
            Err(Problem::input("bad-config", format!("{} {cause}", quoted(name)), hint))
        };
        for (symbol, TokenConfig { address, decimals }) in tokens {
            let address = parse_address(address).map_err(|it| it.at(format!("token {symbol}")))?;
            let token = ListedToken { symbol: symbol.clone(), address, decimals: *decimals };
            if !is_plain_name(symbol) {
                return refuse(symbol, "cannot be a token's symbol");
            }
            if registry.tokens.insert(symbol.to_ascii_lowercase(), token).is_some() {
                return refuse(symbol, "is listed twice");
            }
        }
        for (name, address) in contracts {
            let address = parse_address(address).map_err(|it| it.at(format!("contract {name}")))?;
            if !is_plain_name(name) {
                return refuse(name, "cannot be a contract's name");
            }
            if registry.contracts.insert(name.to_ascii_lowercase(), address).is_some() {
                return refuse(name, "is listed twice");
            }
        }
        Ok(registry)
    }

    /// This registry with the heartbeats of some of its price feeds.
    pub(super) fn with_heartbeats(mut self, heartbeats: &BTreeMap<String, Period>) -> Result<Self> {
        for (name, heartbeat) in heartbeats {
            if self.contract(name).is_none() {
                let message = format!("{} has a heartbeat, and is no listed feed", quoted(name));
                let hint = "Use the name under which `contracts` lists the feed.";
                return Err(Problem::input("bad-config", message, hint));
            }
            self.heartbeats.insert(name.to_ascii_lowercase(), *heartbeat);
        }
        Ok(self)
    }

    /// This registry with the entries of `top` added, and winning where names clash.
    pub(super) fn overlaid(&self, top: &Self) -> Self {
        let mut all = self.clone();
        // Policy knows a token by one symbol, so a second one would slip past the rules on the first.
        all.tokens.retain(|_, token| top.token_at(token.address).is_none());
        all.tokens.extend(top.tokens.clone());
        all.contracts.extend(top.contracts.clone());
        all.heartbeats.extend(top.heartbeats.clone());
        all
    }

    /// Every listed token, by symbol.
    pub fn tokens(&self) -> impl Iterator<Item = &ListedToken> {
        self.tokens.values()
    }

    /// The token with this symbol.
    pub fn token(&self, symbol: &str) -> Option<&ListedToken> {
        self.tokens.get(&symbol.to_ascii_lowercase())
    }

    /// The listed token at this address.
    pub fn token_at(&self, address: Address) -> Option<&ListedToken> {
        self.tokens().find(|token| token.address == address)
    }

    /// Every listed contract that is not a token, by name.
    pub fn contracts(&self) -> impl Iterator<Item = (&str, Address)> {
        self.contracts.iter().map(|(name, address)| (&**name, *address))
    }

    /// The address of the contract with this name, or of the token with this symbol.
    pub fn contract(&self, name: &str) -> Option<Address> {
        let contract = self.contracts.get(&name.to_ascii_lowercase()).copied();
        contract.or_else(|| Some(self.token(name)?.address))
    }

    /// The longest time between two updates of the price feed at this address, if that is listed.
    pub fn heartbeat(&self, feed: Address) -> Option<Period> {
        let own = self.heartbeats.iter().filter(|(name, _)| self.contract(name) == Some(feed));
        own.map(|(_, heartbeat)| *heartbeat).min()
    }

    /// The symbol or name under which this address is listed.
    pub fn name_of(&self, address: Address) -> Option<&str> {
        let symbol = self.token_at(address).map(|token| &*token.symbol);
        symbol.or_else(|| self.contracts().find(|(_, it)| *it == address).map(|(name, _)| name))
    }
}

/// Whether `name` is safe to show anywhere, and cannot be taken for a number or an address.
pub(crate) fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.contains(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'))
        && !has_hex_prefix(name)
}

pub(super) fn has_hex_prefix(text: &str) -> bool {
    text.starts_with("0x") || text.starts_with("0X")
}
