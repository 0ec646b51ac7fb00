//! Asking tokens, before and after a transaction, what they hold for whom. Events can lie, or be
//! missing, and a token can keep part of a transfer.

use std::collections::{BTreeMap, BTreeSet};

use alloy_sol_types::SolCall;
use avalanche_ai_chain::interfaces::Erc20::{allowanceCall, balanceOfCall, decimalsCall};
use avalanche_ai_types::{Address, Allowance, AssetId, Bytes, Effects, Result, U256};

use super::{Net, events::Claims, signed};
use crate::{
    Call,
    engine::{Execution, TokenCall, Tx, World},
};

/// The gas for one question to a token.
const PROBE_GAS: u64 = 1_000_000;

/// What `token` returns to a call, unless it fails.
pub(super) fn ask(
    world: &World<'_>,
    asker: Address,
    token: Address,
    function: &impl SolCall,
) -> Result<Option<Bytes>> {
    let tx = Tx::new(Call::function(asker, token, function), PROBE_GAS, 0);
    let outcome = world.execute(&tx)?.outcome;
    Ok(outcome.succeeded().then_some(outcome.output))
}

/// The number that `token` returns to a call.
pub(super) fn ask_number(
    world: &World<'_>,
    asker: Address,
    token: Address,
    function: &impl SolCall,
) -> Result<Option<U256>> {
    let output = ask(world, asker, token, function)?;
    Ok(output.and_then(|output| output.first_chunk::<32>().copied().map(U256::from_be_bytes)))
}

/// An allowance that a transaction may have changed.
#[derive(Default)]
struct Grant {
    /// The amount in its last `Approval` event.
    claimed: Option<U256>,
    /// Whether anyone but the spender touched it, which rules out mere spending.
    deliberate: bool,
}

/// The balances and allowances to read around one transaction.
struct Questions {
    asker: Address,
    /// Token and holder.
    balances: BTreeSet<(Address, Address)>,
    /// By token, owner and spender.
    grants: BTreeMap<[Address; 3], Grant>,
}

struct Answers {
    balances: Vec<Option<U256>>,
    allowances: Vec<Option<U256>>,
}

impl Questions {
    fn new(sender: Address, run: &Execution, claims: &Claims) -> Self {
        let mut balances = BTreeSet::new();
        let mut grants = BTreeMap::<_, Grant>::new();
        for transfer in claims.effects.transfers.iter().chain(&claims.wraps) {
            if let AssetId::Token(token) = transfer.asset {
                balances.extend([sender, transfer.from, transfer.to].map(|holder| (token, holder)));
            }
        }
        for (index, it) in &claims.approvals {
            let grant = grants.entry([it.token, it.owner, it.spender]).or_default();
            grant.claimed = Some(it.amount);
            grant.deliberate |= run.lasting.log_senders.get(*index) != Some(&it.spender);
        }
        for call in &run.lasting.token_calls {
            match *call {
                TokenCall::Transfer { token, from, to } => {
                    balances.extend([(token, from), (token, to)])
                }
                TokenCall::Approve { token, owner, spender } => {
                    grants.entry([token, owner, spender]).or_default().deliberate = true;
                }
            }
        }
        // Whatever was written to could be a token that moved the sender's funds in silence.
        let written =
            run.state.iter().filter(|(_, it)| it.changed_storage_slots().next().is_some());
        balances.extend(written.map(|(&contract, _)| (contract, sender)));
        let collections: BTreeSet<_> =
            claims.effects.nft_transfers.iter().map(|it| it.contract).collect();
        let fungible: BTreeSet<_> = claims.effects.transfers.iter().map(|it| it.asset).collect();
        balances.retain(|(token, holder)| {
            !holder.is_zero()
                && (fungible.contains(&AssetId::Token(*token)) || !collections.contains(token))
        });
        Self { asker: sender, balances, grants }
    }

    fn ask(&self, world: &World<'_>) -> Result<Answers> {
        let balances = self
            .balances
            .iter()
            .map(|&(token, holder)| self.number(world, token, &balanceOfCall { account: holder }));
        let allowances = self.grants.keys().map(|&[token, owner, spender]| {
            self.number(world, token, &allowanceCall { owner, spender })
        });
        Ok(Answers {
            balances: balances.collect::<Result<_>>()?,
            allowances: allowances.collect::<Result<_>>()?,
        })
    }

    /// A token that is not deployed yet holds nothing for anyone.
    fn number(
        &self,
        world: &World<'_>,
        token: Address,
        function: &impl SolCall,
    ) -> Result<Option<U256>> {
        if world.has_code(token) {
            ask_number(world, self.asker, token, function)
        } else {
            Ok(Some(U256::ZERO))
        }
    }
}

/// Commits an execution, and returns its effects and the tokens whose balances could not be read.
pub(super) fn commit_and_measure(
    world: &mut World<'_>,
    sender: Address,
    run: &Execution,
) -> Result<(Effects, BTreeSet<Address>)> {
    let claims = Claims::read(&run.outcome.logs);
    let questions = Questions::new(sender, run, &claims);
    let before = questions.ask(world)?;
    world.commit(&run.state);
    let after = questions.ask(world)?;

    let mut effects = claims.effects;
    let announced: BTreeSet<AssetId> = effects.transfers.iter().map(|it| it.asset).collect();
    let (mut net, mut unread) = (Net::default(), BTreeSet::new());
    let readings = before.balances.into_iter().zip(after.balances);
    for (&(token, holder), reading) in questions.balances.iter().zip(readings) {
        let asset = AssetId::Token(token);
        match reading {
            (Some(before), Some(after)) if before == after => {}
            (Some(before), Some(after)) => {
                // Staking pools and the like have a `balanceOf` too, but no `decimals`.
                if announced.contains(&asset)
                    || ask_number(world, sender, token, &decimalsCall {})?.is_some()
                {
                    let size = signed(after.abs_diff(before));
                    net.add(holder, asset, if after > before { size } else { -size });
                }
            }
            _ => unread.extend(announced.contains(&asset).then_some(token)),
        }
    }
    let is_unread = |asset| matches!(asset, AssetId::Token(token) if unread.contains(&token));
    net.0.retain(|(asset, _), _| !is_unread(*asset));
    let on_trust = effects.transfers.iter().filter(|it| is_unread(it.asset));
    on_trust.chain(&run.lasting.payments).for_each(|transfer| net.transfer(transfer));
    effects.balance_changes = net.into_changes();

    let readings = before.allowances.into_iter().zip(after.allowances);
    for ((&[token, owner, spender], grant), (before, after)) in
        questions.grants.iter().zip(readings)
    {
        let Some(amount) = after.filter(|_| world.has_code(token)).or(grant.claimed) else {
            continue;
        };
        let raised = before.is_none_or(|before| amount > before);
        // Routers grant and use up allowances among themselves, and leave nothing behind.
        let lasts = owner == sender || before != Some(amount);
        if raised || (grant.deliberate && lasts) {
            effects.allowances.push(Allowance { token, owner, spender, amount });
        }
    }
    effects.transfers.splice(..0, run.lasting.payments.iter().cloned());
    effects.created.clone_from(&run.lasting.created);
    Ok((effects, unread))
}
