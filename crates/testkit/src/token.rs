//! ERC-20 tokens, well-behaved and not.

use alloy_primitives::{Address, U256};
use alloy_sol_types::{SolCall, SolValue, sol};

use crate::{Anvil, Artifact, Mined};

sol! {
    function mint(address to, uint256 amount);
    function transfer(address to, uint256 amount);
    function approve(address spender, uint256 amount);
    function balanceOf(address account) returns (uint256);
}

/// One way in which real tokens depart from the standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    /// It follows the standard.
    None,
    /// `symbol()` returns 32 padded bytes.
    Bytes32Symbol,
    /// `symbol()` reverts.
    RevertingSymbol,
    /// `decimals()` reverts.
    RevertingDecimals,
    /// `transfer`, `transferFrom` and `approve` return nothing.
    NoReturnValue,
}

/// A token to deploy. Start from [`Token::new`] and change fields.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// Its name, which may hold instructions for a model.
    pub name: &'a str,
    /// Its symbol.
    pub symbol: &'a str,
    /// Its decimals.
    pub decimals: u8,
    /// What it keeps of each transfer. 400 is 4%.
    pub tax_basis_points: u16,
    /// How it misbehaves.
    pub quirk: Quirk,
}

impl<'a> Token<'a> {
    /// A well-behaved token.
    pub fn new(symbol: &'a str, decimals: u8) -> Self {
        Self { name: "Test Token", symbol, decimals, tax_basis_points: 0, quirk: Quirk::None }
    }

    /// OpenZeppelin's ERC-20 with an open `mint(address,uint256)`.
    pub fn artifact() -> Artifact {
        Artifact::solc("TestToken.sol", "TestToken")
    }

    /// Its encoded constructor arguments.
    pub fn arguments(&self) -> Vec<u8> {
        let (decimals, quirk) = (u16::from(self.decimals), self.quirk as u16);
        (self.name, self.symbol, decimals, self.tax_basis_points, quirk).abi_encode_params()
    }

    /// Deploys it, with no supply.
    pub fn deploy(&self, anvil: &Anvil) -> Address {
        anvil.deploy(&Self::artifact(), &self.arguments())
    }
}

/// Amounts are in base units.
impl Anvil {
    /// Mints a [`Token`].
    pub fn mint(&self, token: Address, to: Address, amount: u128) -> Mined {
        let call = mintCall { to, amount: U256::from(amount) };
        self.send(Self::ACCOUNTS[0], token, U256::ZERO, call.abi_encode())
    }

    /// Transfers any ERC-20 token.
    pub fn transfer(&self, token: Address, from: Address, to: Address, amount: u128) -> Mined {
        let call = transferCall { to, amount: U256::from(amount) };
        self.send(from, token, U256::ZERO, call.abi_encode())
    }

    /// Sets an allowance of any ERC-20 token.
    pub fn approve(&self, token: Address, owner: Address, spender: Address, amount: U256) -> Mined {
        self.send(owner, token, U256::ZERO, approveCall { spender, amount }.abi_encode())
    }

    /// An account's balance of any ERC-20 token.
    pub fn token_balance(&self, token: Address, account: Address) -> U256 {
        U256::from_be_slice(&self.call(token, balanceOfCall { account }.abi_encode()))
    }
}
