//! Running a write on a fork of its chain, before it is asked for and again before it is signed.

mod shortfall;
mod silent_failure;

use avalanche_ai_approval::{EvmPayload, deviation};
use avalanche_ai_chain::Evm;
use avalanche_ai_simulate::{Call, Fork, Prepared};
use avalanche_ai_types::{Address, B256, Result};

use super::replacement::{not_in_flight, outbid};
use crate::outbox::submission::{Submission, in_flight};

/// Turns `calls` into transactions with gas and fees, and finds their effects. `open` are the
/// account's submissions in flight, and `replaces` is one of their transactions.
pub(crate) async fn simulate(
    evm: &Evm,
    from: Address,
    calls: &[Call],
    open: &[Submission],
    replaces: Option<B256>,
) -> Result<Prepared> {
    let replaced = open.iter().find_map(|submission| submission.tx(replaces?));
    let mut fork = fork_after(evm, from, open, replaced.map(|tx| tx.status.nonce)).await?;
    let mut prepared = match fork.prepare(calls).await {
        Ok(prepared) => prepared,
        Err(problem) => return Err(shortfall::explain(evm, from, calls, problem).await),
    };
    silent_failure::check(evm, &prepared.transactions, &prepared.simulation).await?;
    if replaces.is_some() {
        outbid(&mut prepared.transactions, replaced)?;
    }
    Ok(prepared)
}

/// Runs approved transactions on the latest state. Gives the reason if they now do something else.
pub(crate) async fn simulate_again(
    evm: &Evm,
    payload: &EvmPayload,
    open: &[Submission],
    is_replacement: bool,
) -> Result<Option<String>> {
    let transactions = &payload.transactions;
    let before = transactions.first().and_then(|tx| tx.nonce).filter(|_| is_replacement);
    let simulating = async {
        fork_after(evm, payload.sender(), open, before).await?.recheck(transactions).await
    };
    let (simulation, base_fee) = match futures::join!(simulating, evm.base_fee()) {
        (Err(problem), _) if problem.code == "nonce-used" => {
            return if is_replacement { Err(not_in_flight()) } else { Ok(Some(problem.message)) };
        }
        (simulation, base_fee) => (simulation?, base_fee?),
    };
    silent_failure::check(evm, transactions, &simulation).await?;
    if payload.mode.sends() && transactions.iter().any(|tx| tx.max_fee_per_gas < base_fee) {
        return Ok(Some(format!("the base fee has risen to {base_fee} wei, above its ceiling")));
    }
    if simulation.is_inconclusive() && !payload.inconclusive {
        return Ok(Some("the simulation has become inconclusive".to_owned()));
    }
    let assets = [payload.assets.as_slice(), &simulation.assets].concat();
    Ok(deviation(payload, &simulation.effects, &assets).map(|how| format!("now {how}")))
}

/// A fork on which the account's transactions in flight have run, up to the nonce `before`. They
/// will be mined first, so the funds that they spend are not there for this write.
async fn fork_after(
    evm: &Evm,
    from: Address,
    open: &[Submission],
    before: Option<u64>,
) -> Result<Fork> {
    let mut fork = Fork::latest(evm).await?;
    if !open.is_empty() {
        let unmined = evm.nonce(from).await?..before.unwrap_or(u64::MAX);
        let ahead = in_flight(open).into_iter().filter(|it| unmined.contains(&it.status.nonce));
        let ahead: Vec<Call> = ahead.map(|tx| Call::from(&tx.unsigned)).collect();
        fork.run(&ahead).await?;
    }
    Ok(fork)
}
