//! Taking transactions, and making a block of each.

use std::{collections::HashMap, sync::Arc};

use alloy_primitives::keccak256;
use avalanche_ai_types::{
    B256, Bytes, Problem, Result, SANDBOX_CHAIN_ID, Timestamp, U256, UnsignedTx,
};

use super::{
    ACCOUNT, FUNDS, Head, Origin, Sandbox,
    archive::{Archive, Block, Mined},
    envelope,
    snapshot::{BASE_FEE, BLOCK_GAS_LIMIT, Snapshot},
};
use crate::{
    Status,
    engine::{Key, Lazy, Tx, Value, World},
};

/// The code of a problem with the transaction, and not with the sandbox.
pub(super) const REFUSED: &str = "refused";

/// What became of a transaction that was offered for the next block.
enum Offer {
    Mined(Box<Mined>),
    /// Its sender has not reached its nonce yet.
    Early,
}

impl Sandbox {
    /// Begins a new generation. The caller holds the lock.
    pub(super) async fn start(
        &self,
        parent: Option<(Origin, Arc<avalanche_ai_chain::Block>)>,
    ) -> Result<Archive> {
        let (origin, parent) = parent.unzip();
        let mut archive = self.open(Head::genesis(origin)?);
        let (parent, time) = parent.map(|block| (block.hash, block.timestamp)).unwrap_or_default();
        let block = archive.new_block(archive.head.block, parent, now_or(time), None);
        archive
            .append(&block, &HashMap::from([(Key::Balance(ACCOUNT), Value::Word(FUNDS))]))
            .await?;
        Ok(archive)
    }

    /// Mines the bytes of [`impersonate`](super::impersonate), and whatever waited for their nonce.
    pub(super) async fn submit(&self, bytes: &Bytes) -> Result<B256> {
        let tx = envelope::open(bytes)
            .ok_or_else(|| refused("invalid transaction: the sandbox takes no signed ones"))?;
        let (hash, sender, mut nonce) = (keccak256(bytes), tx.from, tx.nonce.unwrap_or_default());
        let (_lock, mut archive) = self.exclusive().await?;
        if archive.find(hash).await?.is_none() && !mine(&mut archive, hash, tx).await? {
            return archive.enqueue(sender, nonce, bytes).await.map(|()| hash);
        }
        // This also runs for a resend, in case a crash came between two of these blocks.
        loop {
            nonce += 1;
            let Some(bytes) = archive.queued(sender, nonce).await? else { return Ok(hash) };
            let Some(tx) = envelope::open(&bytes) else { return Ok(hash) };
            // One that cannot be mined now says why when it is sent again.
            if mine(&mut archive, keccak256(&bytes), tx).await.is_err() {
                return Ok(hash);
            }
        }
    }
}

/// An engine for the next block, and the hash of that block's parent.
pub(super) async fn next_block(archive: &Archive) -> Result<(Lazy, B256)> {
    let snapshot = Snapshot::at(archive, archive.head.block).await?;
    let Block { number, hash, time, .. } = snapshot.block;
    Ok((snapshot.engine(number + 1, now_or(time)), hash))
}

pub(super) async fn seal(
    archive: &mut Archive,
    state: Lazy,
    parent: B256,
    mined: Option<Mined>,
) -> Result<()> {
    let block = archive.new_block(state.env.number, parent, state.env.time, mined);
    archive.append(&block, &state.into_changes()).await
}

/// Returns whether it was the transaction's turn.
async fn mine(archive: &mut Archive, hash: B256, tx: UnsignedTx) -> Result<bool> {
    let (mut state, parent) = next_block(archive).await?;
    match state.solve(move |world| offer(world, hash, &tx)).await? {
        Offer::Mined(mined) => seal(archive, state, parent, Some(*mined)).await.map(|()| true),
        Offer::Early => Ok(false),
    }
}

/// Refuses what a node would, in a node's words.
fn offer(world: &mut World<'_>, hash: B256, tx: &UnsignedTx) -> Result<Offer> {
    // A contract pays no fee: in earnest, somebody else would send the transaction for it.
    let pays = !world.has_code(tx.from);
    let cost = tx.value.0.saturating_add(if pays { tx.highest_fee().0 } else { U256::ZERO });
    let (next, held) = (Some(world.nonce(tx.from)), world.balance(tx.from));
    let faults = [
        (tx.chain_id != SANDBOX_CHAIN_ID, "invalid chain id"),
        (tx.nonce < next, "nonce too low"),
        (tx.gas_limit > BLOCK_GAS_LIMIT, "exceeds block gas limit"),
        (tx.max_fee_per_gas < BASE_FEE.into(), "max fee per gas less than block base fee"),
        (tx.nonce == next && held < cost, "insufficient funds for gas * price + value"),
    ];
    if let Some((_, fault)) = faults.into_iter().find(|(at_fault, _)| *at_fault) {
        return Err(refused(fault));
    }
    if tx.nonce > next {
        return Ok(Offer::Early);
    }
    let offered = tx.max_priority_fee_per_gas.saturating_add(BASE_FEE.into());
    let gas_price = if pays { offered.min(tx.max_fee_per_gas) } else { 0 };
    let runnable = Tx::new(tx.into(), tx.gas_limit, gas_price);
    let run = world.execute_paid(&runnable)?;
    if let (Status::Halted(why), 0) = (&run.outcome.status, run.outcome.gas_used) {
        return Err(refused(&format!("invalid transaction: {why}")));
    }
    world.commit(&run.state);
    world.settle(&runnable, run.outcome.gas_charged);
    Ok(Offer::Mined(Box::new(Mined {
        hash,
        tx: tx.clone(),
        succeeded: run.outcome.succeeded(),
        gas_charged: run.outcome.gas_charged,
        gas_price,
        logs: run.outcome.logs,
    })))
}

impl Archive {
    fn new_block(&self, number: u64, parent: B256, time: u64, mined: Option<Mined>) -> Block {
        Block {
            number,
            hash: keccak256(format!("{}/{number}", self.head.generation)),
            parent,
            time,
            mined,
        }
    }
}

/// Time never runs backwards on a chain.
fn now_or(later: u64) -> u64 {
    Timestamp::now().seconds().max(later)
}

fn refused(why: &str) -> Problem {
    Problem::failed(REFUSED, why, "")
}
