//! What mined transactions really did.

use std::collections::{BTreeMap, HashMap};

use avalanche_ai_chain::{Evm, Receipt, Transaction};
use avalanche_ai_types::{AssetInfo, B256, Effects, Result};
use futures::{StreamExt, TryStreamExt, future::try_join_all, stream};

use crate::{
    effects::{from_receipt, in_base_units, tokens_named},
    replay::{block_of, logs_of, not_in_block, replay_in},
};

/// How many blocks are replayed at once.
const BLOCKS_AT_ONCE: usize = 16;

/// The gas of a transaction that runs no code.
const PLAIN_TRANSFER_GAS: u64 = 21_000;

/// The effects of one mined transaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MinedEffects {
    pub effects: Effects,
    /// The coin, and every token that the effects name.
    pub assets: Vec<AssetInfo>,
    pub basis: Basis,
}

/// How the effects of a mined transaction were found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Basis {
    /// It failed or ran no code, so its receipt says everything.
    Receipt,
    /// They were measured in a replay that agrees with the receipt.
    Replay,
    /// No faithful replay could be had, for the reason given. Events are taken at their word, and
    /// coins that inner calls moved are missing.
    Logs(String),
}

/// The effects of each receipt's transaction, in the order given. A block is replayed only once.
pub async fn mined_effects(evm: &Evm, receipts: &[Receipt]) -> Result<Vec<MinedEffects>> {
    let mut blocks = BTreeMap::<u64, Vec<&Receipt>>::new();
    for receipt in receipts {
        blocks.entry(receipt.block_number).or_default().push(receipt);
    }
    let work: Vec<_> = blocks.into_values().map(|receipts| in_one_block(evm, receipts)).collect();
    let found: Vec<_> = stream::iter(work).buffer_unordered(BLOCKS_AT_ONCE).try_collect().await?;
    let found: HashMap<B256, MinedEffects> = found.into_iter().flatten().collect();
    let of =
        |it: &Receipt| found.get(&it.transaction_hash).cloned().ok_or_else(|| not_in_block(it));
    receipts.iter().map(of).collect()
}

async fn in_one_block(evm: &Evm, receipts: Vec<&Receipt>) -> Result<Vec<(B256, MinedEffects)>> {
    let Some(first) = receipts.first() else { return Ok(Vec::new()) };
    let block = block_of(evm, first).await?;
    let receipts: HashMap<B256, &Receipt> =
        receipts.iter().map(|&it| (it.transaction_hash, it)).collect();
    let mined = block.transactions.iter().filter_map(|tx| Some((tx, *receipts.get(&tx.hash)?)));
    let (eventful, plain): (Vec<_>, Vec<_>) =
        mined.partition(|(_, it)| it.succeeded && it.gas_used > PLAIN_TRANSFER_GAS);

    let mut found = Vec::new();
    for (tx, receipt) in plain {
        found.push((tx.hash, on_trust(evm, tx, receipt, Basis::Receipt).await?));
    }
    let wanted: Vec<&Receipt> = eventful.iter().map(|&(_, receipt)| receipt).collect();
    let (replays, why) = match replay_in(evm, &block, &wanted).await {
        Ok(replays) => (replays, "a replay does not agree with the receipt".to_owned()),
        Err(problem) => (Vec::new(), problem.message),
    };
    let mut replays = replays.into_iter();
    let each = eventful.into_iter().map(|(tx, receipt)| {
        let (replay, basis) = (replays.next().filter(|it| it.faithful), Basis::Logs(why.clone()));
        async move {
            let effects = match replay.map(|replay| replay.simulation) {
                Some(it) => {
                    MinedEffects { effects: it.effects, assets: it.assets, basis: Basis::Replay }
                }
                None => on_trust(evm, tx, receipt, basis).await?,
            };
            Result::<_>::Ok((tx.hash, effects))
        }
    });
    found.extend(try_join_all(each.collect::<Vec<_>>()).await?);
    Ok(found)
}

async fn on_trust(
    evm: &Evm,
    tx: &Transaction,
    receipt: &Receipt,
    basis: Basis,
) -> Result<MinedEffects> {
    let mut effects = Effects::default();
    if receipt.succeeded {
        effects = from_receipt(&tx.into(), receipt.contract_address, &logs_of(receipt));
    }
    let tokens = tokens_named(&effects);
    let described = try_join_all(tokens.iter().map(|&token| evm.try_token(token))).await?;
    let tokens = tokens.into_iter().zip(described);
    let tokens = tokens.map(|(token, info)| info.unwrap_or_else(|| in_base_units(token)));
    let assets = [evm.network().coin()].into_iter().chain(tokens).collect();
    Ok(MinedEffects { effects, assets, basis })
}
