//! The deeds in calldata, also where it carries other calls.

use alloy_sol_types::{SolInterface, sol};
use avalanche_ai_chain::abi::Abis;
use avalanche_ai_types::{Address, Bytes, U256};

use super::deed::{Deed, Goods};

sol! {
    interface Token {
        function approve(address spender, uint256 amount);
        function increaseAllowance(address spender, uint256 amount);
        function permit(address owner, address spender, uint256 amount, uint256 deadline, uint8 v, bytes32 r, bytes32 s);
        function setApprovalForAll(address operator, bool approved);
        function transfer(address to, uint256 amount);
        function transferFrom(address from, address to, uint256 amount);
        function safeTransferFrom(address from, address to, uint256 id);
        function safeTransferFrom(address from, address to, uint256 id, bytes data);
        function safeTransferFrom(address from, address to, uint256 id, uint256 amount, bytes data);
        function approve(address token, address spender, uint160 amount, uint48 expiration);
    }

    interface Admin {
        function transferOwnership(address holder);
        function grantRole(bytes32 role, address holder);
        function upgradeTo(address code);
        function upgradeToAndCall(address code, bytes data);
        function addOwnerWithThreshold(address holder, uint256 threshold);
        function swapOwner(address previous, address old, address holder);
        function removeOwner(address previous, address old, uint256 threshold);
        function changeThreshold(uint256 threshold);
        function enableModule(address holder);
        function setGuard(address holder);
        function setFallbackHandler(address holder);
    }

    interface Carrier {
        function execTransaction(address to, uint256 value, bytes data, uint8 operation, uint256 safeTxGas, uint256 baseGas, uint256 gasPrice, address gasToken, address refundReceiver, bytes signatures);
        function multiSend(bytes packed);
        function multicall(bytes[] calls);
        function multicall(uint256 deadline, bytes[] calls);
    }
}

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
    } else if let Ok(call) = Token::TokenCalls::abi_decode(data) {
        vec![of_token(contract, call)]
    } else if let Ok(call) = Admin::AdminCalls::abi_decode(data) {
        vec![of_admin(contract, call)]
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

fn of_token(token: Address, call: Token::TokenCalls) -> Deed {
    use Token::TokenCalls as Call;
    let pay = |to, goods| Deed::Pay { to, goods };
    let grant = |spender, goods| Deed::Allow { spender, goods, until: None };
    match call {
        Call::approve_0(it) => Deed::Approve { spender: it.spender, token, amount: it.amount },
        Call::approve_1(it) => {
            allow_by_permit2(it.token, it.spender, U256::from(it.amount), U256::from(it.expiration))
        }
        Call::increaseAllowance(it) => grant(it.spender, Goods::Token(token, it.amount)),
        Call::permit(it) => allow(token, it.spender, it.amount, None),
        Call::setApprovalForAll(it) if it.approved => grant(it.operator, Goods::Collection(token)),
        Call::setApprovalForAll(it) => Deed::Revoke { spender: it.operator, token },
        Call::transfer(it) => pay(it.to, Goods::Token(token, it.amount)),
        Call::transferFrom(it) => pay(it.to, Goods::Token(token, it.amount)),
        Call::safeTransferFrom_0(it) => pay(it.to, Goods::Nft(token, it.id)),
        Call::safeTransferFrom_1(it) => pay(it.to, Goods::Nft(token, it.id)),
        Call::safeTransferFrom_2(it) => pay(it.to, Goods::Copies(token, it.id, it.amount)),
    }
}

fn of_admin(contract: Address, call: Admin::AdminCalls) -> Deed {
    use Admin::AdminCalls as Call;
    let safe = format!("the Safe {contract}");
    let (holder, power) = match call {
        Call::transferOwnership(it) => (it.holder, format!("becomes the owner of {contract}")),
        Call::grantRole(it) => (it.holder, format!("gets the role {} in {contract}", it.role)),
        Call::upgradeTo(Admin::upgradeToCall { code })
        | Call::upgradeToAndCall(Admin::upgradeToAndCallCall { code, .. }) => {
            (code, format!("becomes the code of {contract}"))
        }
        Call::addOwnerWithThreshold(it) => {
            (it.holder, format!("becomes an owner of {safe}, with a threshold of {}", it.threshold))
        }
        Call::swapOwner(it) => (it.holder, format!("replaces {} as an owner of {safe}", it.old)),
        Call::removeOwner(it) => (
            it.old,
            format!("stops being an owner of {safe}, with a threshold of {}", it.threshold),
        ),
        Call::changeThreshold(it) => (contract, format!("gets a threshold of {}", it.threshold)),
        Call::enableModule(it) => (it.holder, format!("can act for {safe} with no signatures")),
        Call::setGuard(it) => (it.holder, format!("can block every transaction of {safe}")),
        Call::setFallbackHandler(it) => (it.holder, format!("can vouch for signatures of {safe}")),
    };
    Deed::Control { holder, power }
}

fn carried(contract: Address, data: &[u8], depth: usize) -> Option<Vec<Deed>> {
    use Carrier::CarrierCalls as Call;
    if depth >= MAX_DEPTH {
        return None;
    }
    match Call::abi_decode(data).ok()? {
        Call::execTransaction(it) => {
            let (delegates, gas_price) = (it.operation != 0, it.gasPrice);
            Some(
                SafeCall { to: it.to, value: it.value, data: &it.data, delegates, gas_price }
                    .deeds(depth),
            )
        }
        Call::multiSend(it) => {
            Some(unpack(&it.packed)?.iter().flat_map(|it| it.deeds(depth)).collect())
        }
        Call::multicall_0(Carrier::multicall_0Call { calls })
        | Call::multicall_1(Carrier::multicall_1Call { calls, .. }) => {
            // Offsets can point at the same bytes many times over.
            let fits = calls.len() <= MAX_CALLS
                && calls.iter().map(|it| it.len()).sum::<usize>() < data.len();
            fits.then(|| {
                calls.iter().flat_map(|it| deeds(contract, U256::ZERO, it, depth + 1)).collect()
            })
        }
    }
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
    use alloy_sol_types::SolCall;
    use proptest::{collection::vec, prelude::any, proptest};

    use super::*;

    proptest! {
        #[test]
        fn a_list_of_calls_is_never_read_as_doing_nothing(junk in vec(any::<u8>(), 1..200)) {
            let data = Carrier::multiSendCall { packed: junk.into() }.abi_encode();
            assert!(!deeds(Address::ZERO, U256::ZERO, &data, 0).is_empty());
        }
    }
}
