//! Coin payments, which leave no event: a node can only be asked for the blocks that may hold them.

use std::ops::RangeInclusive;

use avalanche_ai_chain::{ChainError, Evm, Transaction};
use avalanche_ai_types::{Address, Result};
use futures::future::try_join_all;

/// The most blocks that are read one after another.
const MAX_BLOCKS: u64 = 200;

/// The most blocks with a transaction of the sender that are looked for.
const MAX_SENDER_BLOCKS: usize = 50;

/// The transactions of some blocks that moved coins.
pub(super) struct Found {
    pub(super) transactions: Vec<Transaction>,
    /// The first block from which none was missed, and why it is not the first that was asked for.
    pub(super) stopped: Option<(u64, String)>,
}

pub(super) async fn search(
    evm: &Evm,
    sender: Option<Address>,
    blocks: RangeInclusive<u64>,
) -> Result<Found> {
    let (first, last) = (*blocks.start(), *blocks.end());
    let recent = |why: &str| {
        let start = last.saturating_sub(MAX_BLOCKS - 1);
        ((start..=last).collect(), Some((start, why.to_owned())))
    };
    let (numbers, stopped): (Vec<_>, _) = match sender {
        _ if last.saturating_sub(first) < MAX_BLOCKS => (blocks.collect(), None),
        None => recent("only a sender's transactions can be found without reading every block"),
        Some(sender) => match blocks_of(evm, sender, first, last).await {
            Err(ChainError::Pruned { .. }) => recent("older ones need an archive node"),
            found => found?,
        },
    };
    let reads: Vec<_> = numbers.into_iter().map(|number| evm.full_block(number)).collect();
    let transactions =
        try_join_all(reads).await?.into_iter().flatten().flat_map(|block| block.transactions);
    let pays =
        |it: &Transaction| !it.value.is_zero() && sender.is_none_or(|sender| it.from == sender);
    Ok(Found { transactions: transactions.filter(pays).collect(), stopped })
}

/// A block, and the sender's nonce after it.
type Mark = (u64, u64);

/// The latest blocks in which the sender's nonce rose. Halves every stretch at once, so it takes one
/// round trip for each bit of the range's length.
async fn blocks_of(
    evm: &Evm,
    sender: Address,
    first: u64,
    last: u64,
) -> Result<(Vec<u64>, Option<(u64, String)>), ChainError> {
    let (start, end) =
        futures::try_join!(mark(evm, sender, first.saturating_sub(1)), mark(evm, sender, last))?;
    let (mut stretches, mut stopped) = (vec![(start, end)], None);
    loop {
        stretches.retain(|(start, end)| start.1 != end.1);
        let excess = stretches.len().saturating_sub(MAX_SENDER_BLOCKS);
        if let Some((_, end)) = stretches.drain(..excess).next_back() {
            stopped = Some((
                end.0 + 1,
                format!("one call reads a sender's last {MAX_SENDER_BLOCKS} blocks"),
            ));
        }
        if stretches.iter().all(|(start, end)| end.0 - start.0 <= 1) {
            return Ok((stretches.into_iter().map(|(_, end)| end.0).collect(), stopped));
        }
        let middles: Vec<_> = stretches
            .iter()
            .map(|(start, end)| mark(evm, sender, start.0.midpoint(end.0)))
            .collect();
        let halves = stretches.into_iter().zip(try_join_all(middles).await?);
        stretches =
            halves.flat_map(|((start, end), middle)| [(start, middle), (middle, end)]).collect();
    }
}

async fn mark(evm: &Evm, sender: Address, block: u64) -> Result<Mark, ChainError> {
    Ok((block, evm.at(block).nonce(sender).await?))
}
