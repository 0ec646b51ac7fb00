//! What transactions do to funds and authority, whatever their calldata looks like.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Address, Decimal, I256, Problem, Result, U256, parse_address, serde_as_text, wire};

/// The chain's coin or a token. A token is its address, never its symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AssetId {
    /// The coin that pays for gas.
    Native,
    /// An ERC-20 token.
    Token(Address),
}

impl FromStr for AssetId {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        if text == "native" { Ok(Self::Native) } else { parse_address(text).map(Self::Token) }
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Native => f.write_str("native"),
            Self::Token(address) => address.fmt(f),
        }
    }
}

serde_as_text!(AssetId);

/// What is needed to show an asset's base units in whole units.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AssetInfo {
    /// Which asset.
    pub id: AssetId,
    /// The registry's symbol, or else a cleaned form of what the contract calls itself.
    pub symbol: String,
    /// Decimal places in one whole unit.
    pub decimals: u8,
    /// Whether the symbol comes from the registry, and so can be trusted.
    pub listed: bool,
}

impl AssetInfo {
    /// `units` base units, in whole units.
    pub fn whole(&self, units: U256) -> Decimal {
        Decimal::from_units(units, self.decimals)
    }

    /// A quantity, such as `1.5` or `unlimited`, and what it is of.
    pub fn with_symbol(&self, quantity: impl fmt::Display) -> String {
        let Self { id, symbol, listed, .. } = self;
        if *listed {
            format!("{quantity} {symbol}")
        } else if *symbol == id.to_string() {
            format!("{quantity} of {UNLISTED_TOKEN} {id}")
        } else {
            format!("{quantity} {symbol} ({UNLISTED_TOKEN} {id})")
        }
    }
}

/// The words that come before the address of a token that the registry does not list.
pub const UNLISTED_TOKEN: &str = "the unlisted token";

/// `1.5 USDC`, or words that keep an unlisted token from passing for a known one.
pub fn amount_in_words(asset: &AssetInfo, units: U256) -> String {
    asset.with_symbol(asset.whole(units))
}

/// The effects of one transaction, or of several in sequence. Amounts are in base units.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Effects {
    /// Each movement of the coin, inner calls included, and each ERC-20 `Transfer` event.
    pub transfers: Vec<Transfer>,
    /// Net changes, without fees. Token balances are read before and after, since events can lie.
    pub balance_changes: Vec<BalanceChange>,
    /// ERC-20 and Permit2 allowances that were raised, lowered or removed by their owner.
    pub allowances: Vec<Allowance>,
    /// ERC-721 and ERC-1155 tokens that changed hands.
    pub nft_transfers: Vec<NftTransfer>,
    /// Ownership, roles and NFT approvals that were given or taken away.
    pub authority: Vec<Authority>,
    /// Contracts that were created.
    pub created: Vec<Address>,
}

/// One movement of an asset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    /// What moved.
    pub asset: AssetId,
    /// Who gave it.
    pub from: Address,
    /// Who got it.
    pub to: Address,
    /// How much.
    #[serde(with = "wire::text")]
    pub amount: U256,
}

/// How much more or less of an asset an account holds afterwards.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BalanceChange {
    /// Whose balance.
    pub account: Address,
    /// Of what.
    pub asset: AssetId,
    /// After minus before.
    #[serde(with = "wire::text")]
    pub change: I256,
}

/// An allowance as it stands afterwards.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allowance {
    /// The token.
    pub token: Address,
    /// Whose tokens can be spent.
    pub owner: Address,
    /// Who can spend them.
    pub spender: Address,
    /// How many. Zero removes the allowance.
    #[serde(with = "wire::text")]
    pub amount: U256,
}

impl Allowance {
    /// Whether the amount is so large that it is no limit: Permit2's maximum, 2^160 - 1, or more.
    pub fn is_unlimited(&self) -> bool {
        self.amount.bit_len() >= 160
    }
}

/// One movement of a non-fungible token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NftTransfer {
    /// The collection.
    pub contract: Address,
    /// Who gave it.
    pub from: Address,
    /// Who got it.
    pub to: Address,
    /// Which token.
    #[serde(with = "wire::text")]
    pub token_id: U256,
}

/// A power over a contract that was given or taken away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Authority {
    /// The contract in which the power is held.
    pub contract: Address,
    /// Who holds it, or held it.
    pub holder: Address,
    /// What the power is, such as `owner` or `operator for all tokens`.
    pub power: String,
    /// Whether it was given.
    pub granted: bool,
}
