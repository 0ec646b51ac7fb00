//! What standard events claim to have happened.

use alloy_primitives::Log;
use alloy_sol_types::SolEvent;
use avalanche_ai_chain::interfaces::{
    AccessControl::{RoleGranted, RoleRevoked},
    Erc20::{Approval, Transfer},
    Erc721::ApprovalForAll,
    Erc1155::{TransferBatch, TransferSingle},
    Erc1967::{AdminChanged, BeaconUpgraded, Upgraded},
    Ownable::{OwnershipTransferStarted, OwnershipTransferred},
    Permit2,
    Safe::{
        AddedOwner, ChangedFallbackHandler, ChangedGuard, DisabledModule, EnabledModule,
        RemovedOwner,
    },
    WrappedCoin::{Deposit, Withdrawal},
};
use avalanche_ai_types::{
    self as types, Address, Allowance, AssetId, Authority, B256, Effects, NftTransfer, U256,
};

/// What the logs of one transaction say.
#[derive(Default)]
pub(super) struct Claims {
    /// Transfers, NFTs, authority and Permit2 allowances.
    pub(super) effects: Effects,
    /// ERC-20 `Approval`s by log index. Many tokens also emit one when an allowance is spent.
    pub(super) approvals: Vec<(usize, Allowance)>,
    /// The wrapped coin's mints and burns, for which it emits no `Transfer`.
    pub(super) wraps: Vec<types::Transfer>,
}

impl Claims {
    pub(super) fn read(logs: &[Log]) -> Self {
        let mut claims = Self::default();
        for (index, log) in logs.iter().enumerate() {
            if let Some(event) = Event::new(log) {
                claims.funds(index, &event);
                claims.effects.authority.extend(event.authority());
            }
        }
        claims
    }

    fn funds(&mut self, index: usize, event: &Event<'_>) {
        let contract = event.log.address;
        let moved = |from, to, amount: &B256| types::Transfer {
            asset: AssetId::Token(contract),
            from,
            to,
            amount: (*amount).into(),
        };
        let nft = |from, to, token_id| NftTransfer { contract, from, to, token_id };
        let allowance = |token, owner: &B256, spender: &B256, amount: U256| Allowance {
            token,
            owner: account(owner),
            spender: account(spender),
            amount,
        };
        let effects = &mut self.effects;
        match (event.signature, event.arguments.as_slice()) {
            (Transfer::SIGNATURE_HASH, [from, to, id]) if event.names_a_token_id() => {
                effects.nft_transfers.push(nft(account(from), account(to), (*id).into()));
            }
            (Transfer::SIGNATURE_HASH, [from, to, amount, ..]) => {
                effects.transfers.push(moved(account(from), account(to), amount));
            }
            (TransferSingle::SIGNATURE_HASH, [_, from, to, id, ..]) => {
                effects.nft_transfers.push(nft(account(from), account(to), (*id).into()));
            }
            (TransferBatch::SIGNATURE_HASH, _) => {
                if let Ok(batch) = TransferBatch::decode_log_data(event.log) {
                    let ids = batch.ids.into_iter();
                    effects.nft_transfers.extend(ids.map(|id| nft(batch.from, batch.to, id)));
                }
            }
            (Deposit::SIGNATURE_HASH, [to, amount]) => {
                self.wraps.push(moved(Address::ZERO, account(to), amount));
            }
            (Withdrawal::SIGNATURE_HASH, [from, amount]) => {
                self.wraps.push(moved(account(from), Address::ZERO, amount));
            }
            (Approval::SIGNATURE_HASH, [owner, spender, amount, ..])
                if !event.names_a_token_id() =>
            {
                self.approvals.push((index, allowance(contract, owner, spender, (*amount).into())));
            }
            (
                Permit2::Approval::SIGNATURE_HASH | Permit2::Permit::SIGNATURE_HASH,
                [owner, token, spender, amount, ..],
            ) => {
                effects.allowances.push(allowance(account(token), owner, spender, (*amount).into()))
            }
            (Permit2::Lockdown::SIGNATURE_HASH, [owner, token, spender]) => {
                effects.allowances.push(allowance(account(token), owner, spender, U256::ZERO));
            }
            _ => {}
        }
    }
}

/// A log with its first arguments as words, since contracts differ in which of them they index.
struct Event<'a> {
    log: &'a Log,
    signature: B256,
    arguments: Vec<B256>,
}

impl<'a> Event<'a> {
    fn new(log: &'a Log) -> Option<Self> {
        let (&signature, indexed) = log.topics().split_first()?;
        let data = log.data.data.as_chunks::<32>().0.iter().map(B256::from);
        Some(Self {
            log,
            signature,
            arguments: indexed.iter().copied().chain(data).take(6).collect(),
        })
    }

    /// ERC-721 shares two signatures with ERC-20, and differs in indexing the third argument.
    fn names_a_token_id(&self) -> bool {
        self.log.topics().len() == 4
    }

    fn authority(&self) -> Vec<Authority> {
        let handed =
            |power: &str, from, to| vec![(from, power.into(), false), (to, power.into(), true)];
        let one = |holder, power: &str, granted| vec![(holder, power.to_owned(), granted)];
        let role = |role: &B256| {
            if role.is_zero() { "default admin role".into() } else { format!("role {role}") }
        };
        let changes = match (self.signature, self.arguments.as_slice()) {
            (OwnershipTransferred::SIGNATURE_HASH, [from, to]) => handed("owner", from, to),
            (AdminChanged::SIGNATURE_HASH, [from, to]) => handed("proxy admin", from, to),
            (OwnershipTransferStarted::SIGNATURE_HASH, [_, to]) => one(to, "pending owner", true),
            (RoleGranted::SIGNATURE_HASH, [id, holder, _]) => one(holder, &role(id), true),
            (RoleRevoked::SIGNATURE_HASH, [id, holder, _]) => one(holder, &role(id), false),
            (Upgraded::SIGNATURE_HASH, [code]) => one(code, "implementation", true),
            (BeaconUpgraded::SIGNATURE_HASH, [beacon]) => one(beacon, "beacon", true),
            (AddedOwner::SIGNATURE_HASH, [owner]) => one(owner, "Safe owner", true),
            (RemovedOwner::SIGNATURE_HASH, [owner]) => one(owner, "Safe owner", false),
            (EnabledModule::SIGNATURE_HASH, [module]) => one(module, "Safe module", true),
            (DisabledModule::SIGNATURE_HASH, [module]) => one(module, "Safe module", false),
            (ChangedGuard::SIGNATURE_HASH, [guard]) => one(guard, "Safe guard", true),
            (ChangedFallbackHandler::SIGNATURE_HASH, [it]) => {
                one(it, "Safe fallback handler", true)
            }
            (ApprovalForAll::SIGNATURE_HASH, [_, operator, approved]) => {
                one(operator, "operator for all tokens", !approved.is_zero())
            }
            (Approval::SIGNATURE_HASH, [_, operator, id]) if self.names_a_token_id() => {
                one(operator, &format!("operator for token {}", U256::from_be_bytes(id.0)), true)
            }
            _ => Vec::new(),
        };
        let contract = self.log.address;
        changes
            .into_iter()
            .map(|(holder, power, granted)| Authority {
                contract,
                holder: account(holder),
                power,
                granted,
            })
            .filter(|change| !change.holder.is_zero())
            .collect()
    }
}

fn account(word: &B256) -> Address {
    Address::from_word(*word)
}
