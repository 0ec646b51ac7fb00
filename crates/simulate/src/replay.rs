//! Running a mined transaction again, in its place in its block.

use std::collections::HashMap;

use alloy_eips::eip2930::{AccessList, AccessListItem};
use alloy_primitives::Log;
use avalanche_ai_chain::{Block, Evm, Receipt, Transaction};
use avalanche_ai_types::{B256, Problem, Result};

use crate::{
    Call, Fork, Outcome, Simulation,
    effects::Report,
    engine::{Env, Tx, World},
};

/// The most transactions of a block about which the node is asked what they read.
const MAX_TELLING: usize = 64;

/// A mined transaction, run again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replay {
    /// Holds one outcome. Its block is the one before the transaction's.
    pub simulation: Simulation,
    /// Whether the status and the logs came out as the receipt has them. If not, the replay is not
    /// what happened.
    pub faithful: bool,
}

/// Replays a mined transaction after the earlier ones of its block.
///
/// Fails with `state-pruned` if the node no longer has the state of the block before.
pub async fn replay(evm: &Evm, receipt: &Receipt) -> Result<Replay> {
    let block = block_of(evm, receipt).await?;
    replay_in(evm, &block, &[receipt]).await?.pop().ok_or_else(|| not_in_block(receipt))
}

pub(crate) async fn block_of(evm: &Evm, receipt: &Receipt) -> Result<Block<Transaction>> {
    let behind = evm.pinned_block().is_some() && evm.head().await?.number < receipt.block_number;
    let evm = if behind { evm.fresh() } else { evm.clone() };
    evm.full_block(receipt.block_number).await?.ok_or_else(|| not_in_block(receipt))
}

/// One pass over a block for any number of its transactions. The replays are in block order.
pub(crate) async fn replay_in(
    evm: &Evm,
    block: &Block<Transaction>,
    receipts: &[&Receipt],
) -> Result<Vec<Replay>> {
    let wanted: HashMap<B256, Receipt> =
        receipts.iter().map(|&receipt| (receipt.transaction_hash, receipt.clone())).collect();
    let last = block.transactions.iter().rposition(|tx| wanted.contains_key(&tx.hash));
    let Some(mined) = last.and_then(|last| block.transactions.get(..=last)) else {
        return Ok(Vec::new());
    };
    let mut env = Env::of(evm.network().chain_id(), block);
    if block.settled_height.is_some() {
        let shown = mined.iter().find_map(|tx| actual_base_fee(tx, wanted.get(&tx.hash)?));
        env.base_fee = shown.unwrap_or(env.base_fee);
    }
    let transactions: Vec<(Tx, Option<Receipt>)> = mined
        .iter()
        .map(|tx| {
            let receipt = wanted.get(&tx.hash);
            (runnable(tx, receipt, env.base_fee), receipt.cloned())
        })
        .collect();

    let parent =
        block.number.checked_sub(1).ok_or_else(|| Problem::internal("genesis has no parent"))?;
    let mut fork = Fork::new(evm.at(parent), env);
    let calls: Vec<Call> = transactions.iter().map(|(tx, _)| tx.call.clone()).collect();
    let mut telling =
        crate::fork::telling(calls.last().map(std::slice::from_ref).unwrap_or_default());
    telling.extend(
        calls.iter().rev().skip(1).filter(|it| !it.data.is_empty()).take(MAX_TELLING).cloned(),
    );
    fork.state.prefetch(&calls, &telling).await?;

    let network = fork.network();
    let job = move |world: &mut World<'_>| {
        let mut replays = Vec::new();
        for (tx, receipt) in &transactions {
            let run = world.execute_paid(tx)?;
            let gas_charged = run.outcome.gas_charged;
            if let Some(receipt) = receipt {
                let faithful = agrees(&run.outcome, receipt);
                let mut report = Report::default();
                report.keep(world, tx.call.from, run)?;
                replays.push(Replay { simulation: report.finish(world, &network)?, faithful });
            } else {
                world.commit(&run.state);
            }
            world.settle(tx, gas_charged);
        }
        Ok(replays)
    };
    fork.state.solve(job).await
}

/// After Helicon a header gives only a bound. A price below its ceiling is base fee plus tip.
fn actual_base_fee(tx: &Transaction, receipt: &Receipt) -> Option<u64> {
    let price = receipt.effective_gas_price.filter(|&price| Some(price) < tx.max_fee_per_gas)?;
    price.checked_sub(tx.max_priority_fee_per_gas?)?.try_into().ok()
}

fn runnable(tx: &Transaction, receipt: Option<&Receipt>, base_fee: u64) -> Tx {
    let offered = match (tx.max_fee_per_gas, tx.max_priority_fee_per_gas) {
        (Some(ceiling), Some(tip)) => ceiling.min(tip.saturating_add(base_fee.into())),
        _ => tx.gas_price.unwrap_or_default(),
    };
    let items = tx.access_list.iter().map(|item| AccessListItem {
        address: item.address,
        storage_keys: item.storage_keys.clone(),
    });
    Tx {
        call: tx.into(),
        gas_limit: tx.gas,
        gas_price: receipt.and_then(|it| it.effective_gas_price).unwrap_or(offered),
        access_list: AccessList(items.collect()),
    }
}

impl From<&Transaction> for Call {
    fn from(tx: &Transaction) -> Self {
        Self { from: tx.from, to: tx.to, value: tx.value, data: tx.input.clone() }
    }
}

fn agrees(outcome: &Outcome, receipt: &Receipt) -> bool {
    outcome.succeeded() == receipt.succeeded && outcome.logs == logs_of(receipt)
}

/// A receipt's events as a simulation has them.
pub fn logs_of(receipt: &Receipt) -> Vec<Log> {
    receipt.logs.iter().map(plain_log).collect()
}

pub(crate) fn plain_log(log: &avalanche_ai_chain::Log) -> Log {
    Log::new_unchecked(log.address, log.topics.clone(), log.data.clone())
}

pub(crate) fn not_in_block(receipt: &Receipt) -> Problem {
    Problem::failed(
        "node-behind",
        format!(
            "the node has a receipt for {} and cannot show it in block {}",
            receipt.transaction_hash, receipt.block_number
        ),
        "Try again shortly.",
    )
}
