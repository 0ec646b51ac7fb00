//! Approvals: what events say was granted, and whether it still holds.

use alloy_primitives::address;
use alloy_sol_types::SolEvent;
use avalanche_ai_chain::{
    Evm, Log, LogFilter, Registry,
    interfaces::{
        Erc20::{Approval, allowanceCall, approveCall, balanceOfCall},
        Erc721::{
            ApprovalForAll, getApprovedCall, isApprovedForAllCall, ownerOfCall,
            setApprovalForAllCall,
        },
        Permit2,
    },
};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, AssetInfo, Result, Timestamp, U256};
use futures::try_join;

use crate::defi::chain_time;

/// Where Permit2 is: at one address on every chain, unless the registry says otherwise.
pub(super) fn permit2(registry: &Registry) -> Address {
    registry.contract("permit2").unwrap_or(address!("000000000022D473030F116dDEE9F6B43aC78BA3"))
}

/// Whether an allowance is as large as Permit2's maximum, and so no limit.
pub(super) fn is_unlimited(amount: U256) -> bool {
    amount.bit_len() >= 160
}

/// Matches every kind of approval that `owner` gave in `contracts`, or in any if there are none.
pub(super) fn filter(owner: Address, contracts: Vec<Address>) -> LogFilter {
    let events = vec![
        Approval::SIGNATURE_HASH,
        ApprovalForAll::SIGNATURE_HASH,
        Permit2::Approval::SIGNATURE_HASH,
        Permit2::Permit::SIGNATURE_HASH,
    ];
    LogFilter { addresses: contracts, topics: vec![events, vec![owner.into_word()]] }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Power {
    Allowance,
    Permit2,
    Operator,
    OneNft(U256),
}

impl Power {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Allowance => "allowance",
            Self::Permit2 => "permit2_allowance",
            Self::Operator => "nft_operator",
            Self::OneNft(_) => "nft_approval",
        }
    }
}

/// An approval that may or may not be live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Grant {
    pub(super) token: Address,
    pub(super) spender: Address,
    pub(super) power: Power,
}

/// An approval that its contract confirms.
pub(super) struct Live {
    pub(super) grant: Grant,
    pub(super) asset: Option<AssetInfo>,
    pub(super) amount: U256,
    /// What the spender could take in this block.
    pub(super) at_risk: U256,
    pub(super) expires: Option<Timestamp>,
    pub(super) spender_has_code: bool,
}

impl Grant {
    /// The approval that a log which matches [`filter`] is about.
    pub(super) fn of(log: &Log, permit2: Address) -> Option<Self> {
        let (token, spender, power) = match log.topics[..] {
            [Approval::SIGNATURE_HASH, _, spender] => (log.address, spender, Power::Allowance),
            [Approval::SIGNATURE_HASH, _, spender, id] => {
                (log.address, spender, Power::OneNft(id.into()))
            }
            [ApprovalForAll::SIGNATURE_HASH, _, spender] => (log.address, spender, Power::Operator),
            [_, _, token, spender] if log.address == permit2 => {
                (Address::from_word(token), spender, Power::Permit2)
            }
            _ => return None,
        };
        (!spender.is_zero()).then(|| Self { token, spender: Address::from_word(spender), power })
    }

    pub(super) fn token_id(self) -> Option<U256> {
        match self.power {
            Power::OneNft(id) => Some(id),
            _ => None,
        }
    }

    /// The call with which `owner` takes it back.
    pub(super) fn revocation(self, owner: Address, permit2: Address) -> Call {
        let Self { token, spender, power } = self;
        let approve =
            |spender, amount| Call::function(owner, token, &approveCall { spender, amount });
        match power {
            Power::Allowance => approve(spender, U256::ZERO),
            Power::OneNft(id) => approve(Address::ZERO, id),
            Power::Operator => Call::function(
                owner,
                token,
                &setApprovalForAllCall { operator: spender, approved: false },
            ),
            Power::Permit2 => {
                let pairs = vec![Permit2::Pair { token, spender }];
                Call::function(owner, permit2, &Permit2::lockdownCall { pairs })
            }
        }
    }

    /// Asks the contract. Events do not tell: spending an allowance need not emit one.
    pub(super) async fn check(
        self,
        evm: &Evm,
        owner: Address,
        permit2: Address,
    ) -> Result<Option<Live>> {
        let Self { token, spender, power } = self;
        let allowance = |spender| async move {
            evm.try_call(token, allowanceCall { owner, spender })
                .await
                .map(Option::unwrap_or_default)
        };
        let (amount, expires) = match power {
            Power::Allowance => (allowance(spender).await?, None),
            Power::Permit2 => {
                let call = Permit2::allowanceCall { owner, token, spender };
                let now = chain_time(evm).await?.seconds();
                match evm.try_call(permit2, call).await?.filter(|it| it.expiration >= now) {
                    Some(it) => (it.amount, Some(Timestamp::from_seconds(it.expiration))),
                    None => return Ok(None),
                }
            }
            Power::Operator => {
                let call = isApprovedForAllCall { owner, operator: spender };
                (U256::from(evm.try_call(token, call).await? == Some(true)), None)
            }
            Power::OneNft(id) => {
                let found = try_join!(
                    evm.try_call(token, getApprovedCall { id }),
                    evm.try_call(token, ownerOfCall { id })
                )?;
                (U256::from(found == (Some(spender), Some(owner))), None)
            }
        };
        if amount.is_zero() {
            return Ok(None);
        }
        // Permit2 can pass on only what it may take itself.
        let ceiling =
            async { if power == Power::Permit2 { allowance(permit2).await } else { Ok(amount) } };
        let (asset, held, code, ceiling) = try_join!(
            evm.try_token(token),
            evm.try_call(token, balanceOfCall { account: owner }),
            evm.code(spender),
            ceiling,
        )?;
        let at_risk = amount.min(ceiling).min(held.unwrap_or(amount));
        let spender_has_code = !code.is_empty();
        Ok(Some(Live { grant: self, asset, amount, at_risk, expires, spender_has_code }))
    }
}
