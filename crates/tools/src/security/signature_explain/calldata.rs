//! The deeds in calldata, also where it carries other calls.

use alloy_sol_types::{SolCall, SolInterface};
use avalanche_ai_chain::{
    abi::Abis,
    interfaces::{
        AccessControl, Erc20, Erc721, Erc1155, Erc1967, MultiSend, Multicall, Ownable, Permit2,
        Safe, TimedMulticall,
    },
};
use avalanche_ai_types::{Address, Bytes, U256};

use super::deed::{Deed, Goods};

/// How deep calls within calls are read, and how many of one list.
const MAX_DEPTH: usize = 4;
const MAX_CALLS: usize = 50;

/// A transaction of a Safe.
pub(super) struct SafeCall<'a> {
    pub(super) to: Address,
    pub(super) value: U256,
    pub(super) data: &'a [u8],
    pub(super) delegates: bool,
    pub(super) gas_price: U256,
}

/// What a call of `contract` does, if that is what its function's name says.
pub(super) fn deeds(contract: Address, value: U256, data: &[u8], depth: usize) -> Vec<Deed> {
    let paid = (!value.is_zero()).then_some(Deed::Pay { to: contract, goods: Goods::Coin(value) });
    let done = if data.is_empty() {
        Vec::new()
    } else if let Some(deed) = of_token(contract, data).or_else(|| of_admin(contract, data)) {
        vec![deed]
    } else if let Some(inner) = carried(contract, data, depth) {
        inner
    } else {
        let selector = Bytes::from_iter(data.iter().take(4));
        let known = Abis::standard().decode_call(data).filter(|it| !it.has_text());
        let call = known.map_or_else(|| selector.to_string(), |it| it.to_string());
        vec![Deed::Unknown(format!("The call of {call} on {contract}"))]
    };
    paid.into_iter().chain(done).collect()
}

impl SafeCall<'_> {
    pub(super) fn deeds(&self, depth: usize) -> Vec<Deed> {
        let power = "runs its own code as the Safe (a delegate call), so it can take everything \
                     unless it is Safe's own MultiSend";
        let delegate =
            self.delegates.then(|| Deed::Control { holder: self.to, power: power.into() });
        let refund = (!self.gas_price.is_zero()).then(|| {
            let remark = "The Safe also pays a refund for gas, at a price that this message sets.";
            Deed::Remark(remark.to_owned(), true)
        });
        let inner = deeds(self.to, self.value, self.data, depth + 1);
        delegate.into_iter().chain(inner).chain(refund).collect()
    }
}

/// An allowance, or its removal.
pub(super) fn allow(token: Address, spender: Address, amount: U256, until: Option<U256>) -> Deed {
    if amount.is_zero() {
        Deed::Revoke { spender, token }
    } else {
        Deed::Allow { spender, goods: Goods::Token(token, amount), until }
    }
}

/// A Permit2 allowance. With an expiry of 0, it lasts for the block in which it is used.
pub(super) fn allow_by_permit2(
    token: Address,
    spender: Address,
    amount: U256,
    expiry: U256,
) -> Deed {
    allow(token, spender, amount, Some(expiry).filter(|it| !it.is_zero()))
}

fn read<Call: SolCall>(data: &[u8]) -> Option<Call> {
    Call::abi_decode(data).ok()
}

fn of_token(token: Address, data: &[u8]) -> Option<Deed> {
    let pay = |to, goods| Deed::Pay { to, goods };
    let grant = |spender, goods| Deed::Allow { spender, goods, until: None };
    Some(if let Some(Erc20::approveCall { spender, amount }) = read(data) {
        Deed::Approve { spender, token, amount }
    } else if let Some(Permit2::approveCall { token, spender, amount, expiration }) = read(data) {
        allow_by_permit2(token, spender, U256::from(amount), U256::from(expiration))
    } else if let Some(Erc20::increaseAllowanceCall { spender, amount }) = read(data) {
        grant(spender, Goods::Token(token, amount))
    } else if let Some(Erc20::permitCall { spender, amount, .. }) = read(data) {
        allow(token, spender, amount, None)
    } else if let Some(Erc721::setApprovalForAllCall { operator, approved }) = read(data) {
        match approved {
            true => grant(operator, Goods::Collection(token)),
            false => Deed::Revoke { spender: operator, token },
        }
    } else if let Some(Erc20::transferCall { to, amount }) = read(data) {
        pay(to, Goods::Token(token, amount))
    } else if let Some(Erc20::transferFromCall { to, amount, .. }) = read(data) {
        pay(to, Goods::Token(token, amount))
    } else if let Some(Erc721::safeTransferFrom_0Call { to, id, .. }) = read(data) {
        pay(to, Goods::Nft(token, id))
    } else if let Some(Erc721::safeTransferFrom_1Call { to, id, .. }) = read(data) {
        pay(to, Goods::Nft(token, id))
    } else {
        let Erc1155::safeTransferFromCall { to, id, amount, .. } = read(data)?;
        pay(to, Goods::Copies(token, id, amount))
    })
}

fn of_admin(contract: Address, data: &[u8]) -> Option<Deed> {
    let (holder, power) = if let Some(Ownable::transferOwnershipCall { owner }) = read(data) {
        (owner, format!("becomes the owner of {contract}"))
    } else if let Some(AccessControl::grantRoleCall { role, account }) = read(data) {
        (account, format!("gets the role {role} in {contract}"))
    } else if let Some(code) = new_code(data) {
        (code, format!("becomes the code of {contract}"))
    } else {
        of_safe(contract, data)?
    };
    Some(Deed::Control { holder, power })
}

fn new_code(data: &[u8]) -> Option<Address> {
    let plain = read::<Erc1967::upgradeToCall>(data).map(|it| it.code);
    plain.or_else(|| read::<Erc1967::upgradeToAndCallCall>(data).map(|it| it.code))
}

/// Whose power a call of a Safe changes, and how.
fn of_safe(contract: Address, data: &[u8]) -> Option<(Address, String)> {
    use Safe::SafeCalls as Call;
    let safe = format!("the Safe {contract}");
    Some(match Call::abi_decode(data).ok()? {
        Call::addOwnerWithThreshold(it) => {
            (it.owner, format!("becomes an owner of {safe}, with a threshold of {}", it.threshold))
        }
        Call::swapOwner(it) => (it.owner, format!("replaces {} as an owner of {safe}", it.old)),
        Call::removeOwner(it) => (
            it.owner,
            format!("stops being an owner of {safe}, with a threshold of {}", it.threshold),
        ),
        Call::changeThreshold(it) => (contract, format!("gets a threshold of {}", it.threshold)),
        Call::enableModule(it) => (it.module, format!("can act for {safe} with no signatures")),
        Call::setGuard(it) => (it.guard, format!("can block every transaction of {safe}")),
        Call::setFallbackHandler(it) => (it.handler, format!("can vouch for signatures of {safe}")),
        _ => return None,
    })
}

fn carried(contract: Address, data: &[u8], depth: usize) -> Option<Vec<Deed>> {
    if depth >= MAX_DEPTH {
        return None;
    }
    if let Some(it) = read::<Safe::execTransactionCall>(data) {
        let (delegates, gas_price) = (it.operation != 0, it.gasPrice);
        let call = SafeCall { to: it.to, value: it.value, data: &it.data, delegates, gas_price };
        return Some(call.deeds(depth));
    }
    if let Some(MultiSend::multiSendCall { transactions }) = read(data) {
        return Some(unpack(&transactions)?.iter().flat_map(|it| it.deeds(depth)).collect());
    }
    let calls = match read(data) {
        Some(Multicall::multicallCall { calls }) => calls,
        None => read::<TimedMulticall::multicallCall>(data)?.calls,
    };
    // Offsets can point at the same bytes many times over.
    let fits =
        calls.len() <= MAX_CALLS && calls.iter().map(|it| it.len()).sum::<usize>() < data.len();
    fits.then(|| calls.iter().flat_map(|it| deeds(contract, U256::ZERO, it, depth + 1)).collect())
}

/// MultiSend's list: an operation, an address, a value, a length and data, with no padding.
fn unpack(mut packed: &[u8]) -> Option<Vec<SafeCall<'_>>> {
    let mut calls = Vec::new();
    while let Some((operation, rest)) = packed.split_first() {
        let (to, rest) = rest.split_first_chunk::<20>()?;
        let (value, rest) = rest.split_first_chunk::<32>()?;
        let (length, rest) = rest.split_first_chunk::<32>()?;
        let (data, rest) = rest.split_at_checked(U256::from_be_bytes(*length).try_into().ok()?)?;
        let (to, value) = (Address::from(to), U256::from_be_bytes(*value));
        calls.push(SafeCall { to, value, data, delegates: *operation != 0, gas_price: U256::ZERO });
        packed = rest;
    }
    Some(calls)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::any, proptest};

    use super::*;

    proptest! {
        #[test]
        fn a_list_of_calls_is_never_read_as_doing_nothing(junk in vec(any::<u8>(), 1..200)) {
            let data = MultiSend::multiSendCall { transactions: junk.into() }.abi_encode();
            assert!(!deeds(Address::ZERO, U256::ZERO, &data, 0).is_empty());
        }
    }
}
