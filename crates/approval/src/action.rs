//! What a transaction does, read from its bytes alone.

use avalanche_ai_types::{Address, AssetId, U256, UnsignedTx};

const TRANSFER: [u8; 4] = [0xa9, 0x05, 0x9c, 0xbb];
const APPROVE: [u8; 4] = [0x09, 0x5e, 0xa7, 0xb3];
const DEPOSIT: [u8; 4] = [0xd0, 0xe3, 0x0d, 0xb0];
const WITHDRAW: [u8; 4] = [0x2e, 0x1a, 0x7d, 0x4d];

/// The few transactions that can be understood without simulating them, provided that the
/// contract is trusted to be what its functions' names say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The coin with no calldata, or ERC-20 `transfer`.
    Pay {
        /// What is paid.
        asset: AssetId,
        /// To whom.
        to: Address,
        /// How much.
        amount: U256,
    },
    /// ERC-20 `approve`.
    Allow {
        /// The token.
        token: Address,
        /// Who may spend it.
        spender: Address,
        /// How much. Zero removes the allowance.
        amount: U256,
    },
    /// `deposit()`.
    Wrap {
        /// The wrapped coin's contract.
        wrapper: Address,
        /// How much of the coin.
        amount: U256,
    },
    /// `withdraw(uint256)`.
    Unwrap {
        /// The wrapped coin's contract.
        wrapper: Address,
        /// How much of it.
        amount: U256,
    },
}

impl Action {
    /// None for anything but the exact encodings: trailing bytes, dirty padding or coins sent
    /// along could mean more to the contract than they do here.
    pub fn of(transaction: &UnsignedTx) -> Option<Self> {
        Self::of_call(transaction.to?, transaction.value.0, &transaction.data)
    }

    /// The same for a call that is no transaction yet.
    pub fn of_call(target: Address, value: U256, data: &[u8]) -> Option<Self> {
        if data.is_empty() {
            return Some(Self::Pay { asset: AssetId::Native, to: target, amount: value });
        }
        let (selector, arguments) = data.split_first_chunk()?;
        let (words, []) = arguments.as_chunks::<32>() else { return None };
        let number = |word: &[u8; 32]| U256::from_be_bytes(*word);
        Some(match (*selector, words) {
            (DEPOSIT, []) => Self::Wrap { wrapper: target, amount: value },
            _ if !value.is_zero() => return None,
            (TRANSFER, [to, amount]) => {
                let asset = AssetId::Token(target);
                Self::Pay { asset, to: address(to)?, amount: number(amount) }
            }
            (APPROVE, [spender, amount]) => {
                Self::Allow { token: target, spender: address(spender)?, amount: number(amount) }
            }
            (WITHDRAW, [amount]) => Self::Unwrap { wrapper: target, amount: number(amount) },
            _ => return None,
        })
    }
}

fn address(word: &[u8; 32]) -> Option<Address> {
    Some(Address::from_word(word.into())).filter(|address| address.into_word() == *word)
}
