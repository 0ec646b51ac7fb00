//! What a Safe executed in a mined transaction. One transaction can carry several executions, as
//! "Bulk execute" makes it, and each can refund its fee.

use alloy_sol_types::{SolCall, SolEvent};
use avalanche_ai_chain::{
    Log, Receipt, Transaction,
    interfaces::{
        MultiSend::multiSendCall,
        Safe::{
            ExecutionFailure, ExecutionFromModuleSuccess, ExecutionSuccess, execTransactionCall,
        },
    },
};
use avalanche_ai_simulate::{Basis, Call, MinedEffects, effects_of};
use avalanche_ai_types::{Address, AssetId, B256, Bytes, Effects, Transfer, U256};

const DELEGATE_CALL: u8 = 1;
/// Each attempt to decode may copy the whole calldata.
const MAX_EXECUTIONS: usize = 256;

/// One transaction of a Safe's owners, as it was executed.
pub(crate) struct Execution {
    pub(crate) succeeded: bool,
    /// The calls that it made for the Safe. None if it ran other code as the Safe's own.
    pub(crate) calls: Option<Vec<Call>>,
    /// What the Safe paid back to whoever had it executed.
    pub(crate) refund: Option<Transfer>,
    /// The events of its calls.
    logs: Vec<Log>,
}

/// The executions of `safe` in a transaction, in order. None are given if its events and its
/// calldata do not tell of the same number.
pub(crate) fn executions(safe: Address, tx: &Transaction, receipt: &Receipt) -> Vec<Execution> {
    let [success, failure] = [ExecutionSuccess::SIGNATURE_HASH, ExecutionFailure::SIGNATURE_HASH];
    let ends = |log: &Log| is_event(log, safe, success) || is_event(log, safe, failure);
    // Each execution ends with its own event, so those cut the transaction's events into parts.
    let parts = receipt.logs.split_inclusive(ends).filter_map(<[Log]>::split_last);
    let parts: Vec<_> = parts.filter(|(last, _)| ends(last)).collect();
    let asked = asked_of(safe, &tx.input);
    if asked.len() != parts.len() {
        return Vec::new();
    }
    let execution = |(asked, (end, logs)): (execTransactionCall, (&Log, &[Log]))| {
        // The payment is the last word of the event's data in every version of Safe.
        let payment = end.data.last_chunk::<32>().copied().map_or(U256::ZERO, U256::from_be_bytes);
        let to = Some(asked.refundReceiver).filter(|it| !it.is_zero()).unwrap_or(tx.from);
        let token = Some(asked.gasToken).filter(|it| !it.is_zero());
        let asset = token.map_or(AssetId::Native, AssetId::Token);
        let refund =
            (!payment.is_zero()).then_some(Transfer { asset, from: safe, to, amount: payment });
        let mut logs = logs.to_vec();
        // The refund is paid last.
        logs.pop_if(|log| refund.is_some() && Some(log.address) == token);
        Execution {
            succeeded: is_event(end, safe, success),
            calls: calls(safe, &asked),
            refund,
            logs,
        }
    };
    asked.into_iter().zip(parts).map(execution).collect()
}

/// Whether the Safe says that it made a call, for its owners or for a module.
pub(crate) fn has_acted(safe: Address, receipt: &Receipt) -> bool {
    let events = [ExecutionSuccess::SIGNATURE_HASH, ExecutionFromModuleSuccess::SIGNATURE_HASH];
    receipt.logs.iter().any(|log| events.iter().any(|&event| is_event(log, safe, event)))
}

fn is_event(log: &Log, contract: Address, event: B256) -> bool {
    log.address == contract && log.topics.first() == Some(&event)
}

/// Each `execTransaction` in calldata, at whatever depth a relayer or MultiSend has put it.
fn asked_of(safe: Address, calldata: &[u8]) -> Vec<execTransactionCall> {
    let starts = |data: &[u8]| data.starts_with(&execTransactionCall::SELECTOR);
    let tails = (0..calldata.len()).filter_map(|at| calldata.get(at..)).filter(|tail| starts(tail));
    let calls =
        tails.take(MAX_EXECUTIONS).filter_map(|it| execTransactionCall::abi_decode(it).ok());
    // An owner that is itself a Safe wraps the execution in one of its own.
    calls.filter(|call| !(call.to == safe && starts(&call.data))).collect()
}

fn calls(from: Address, asked: &execTransactionCall) -> Option<Vec<Call>> {
    if asked.operation != DELEGATE_CALL {
        let (to, value, data) = (Some(asked.to), asked.value, asked.data.clone());
        return Some(vec![Call { from, to, value, data }]);
    }
    let packed = multiSendCall::abi_decode(&asked.data).ok()?.transactions;
    let (mut calls, mut rest) = (Vec::new(), &packed[..]);
    while let Some((&operation, call)) = rest.split_first() {
        let (to, call) = call.split_first_chunk().filter(|_| operation != DELEGATE_CALL)?;
        let (value, call) = call.split_first_chunk::<32>()?;
        let (length, call) = call.split_first_chunk::<32>()?;
        let data;
        (data, rest) = call.split_at_checked(U256::from_be_bytes(*length).try_into().ok()?)?;
        let (to, value) = (Some(Address::new(*to)), U256::from_be_bytes(*value));
        calls.push(Call { from, to, value, data: Bytes::copy_from_slice(data) });
    }
    Some(calls)
}

impl Execution {
    /// The coins that its calls sent along.
    fn coins(&self) -> impl Iterator<Item = Transfer> {
        let calls = self.calls.iter().flatten().filter(|it| self.succeeded && !it.value.is_zero());
        calls.filter_map(|call| {
            Some(Transfer {
                asset: AssetId::Native,
                from: call.from,
                to: call.to?,
                amount: call.value,
            })
        })
    }
}

/// The effects of the executions at the places `own`, without the refunds and the others' effects.
///
/// Tokens are taken from the executions' own events. Coins leave no events, so they are those that
/// the whole transaction moved, less what the other executions and the refunds explain.
pub(crate) fn share(
    all: &[Execution],
    own: &[usize],
    whole: &MinedEffects,
    approved: &Effects,
    safe: Address,
) -> Effects {
    let (ours, others): (Vec<_>, Vec<_>) =
        all.iter().zip(0..).partition(|(_, at)| own.contains(at));
    let mut coins: Vec<Transfer> = ours.iter().flat_map(|(it, _)| it.coins()).collect();
    if whole.basis == Basis::Replay {
        coins = whole.effects.transfers.clone();
        let refunds = all.iter().filter_map(|it| it.refund.clone());
        for explained in others.iter().flat_map(|(it, _)| it.coins()).chain(refunds) {
            let found = coins.iter().position(|it| *it == explained);
            found.map(|place| coins.remove(place));
        }
        let was_approved = |it: &Transfer| {
            let route = |it: &Transfer| (it.asset, it.from, it.to);
            approved.transfers.iter().any(|approved| route(approved) == route(it))
        };
        coins.retain(|it| it.asset == AssetId::Native && (it.from == safe || was_approved(it)));
    }
    effects_of(coins, ours.iter().flat_map(|(it, _)| &it.logs))
}
