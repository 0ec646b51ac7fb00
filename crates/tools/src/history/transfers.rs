//! ERC-20 `Transfer` events, which any contract can emit about anybody.

use std::collections::{BTreeMap, BTreeSet};

use alloy_sol_types::SolEvent;
use avalanche_ai_chain::{Evm, Log, LogFilter, interfaces::Erc20::Transfer};
use avalanche_ai_types::{Address, AssetInfo, B256, Result, Timestamp, U256};
use futures::future::try_join_all;

/// What a contract says it moved.
#[derive(Clone, Debug)]
pub(crate) struct TokenTransfer {
    pub(crate) token: Address,
    pub(crate) from: Address,
    pub(crate) to: Address,
    pub(crate) units: U256,
    pub(crate) block: u64,
    pub(crate) hash: B256,
}

impl TokenTransfer {
    /// Matches transfers of `tokens` from any of `from` to any of `to`. An empty list matches all.
    pub(crate) fn filter(tokens: &[Address], from: &[Address], to: &[Address]) -> LogFilter {
        let words = |addresses: &[Address]| addresses.iter().map(|it| it.into_word()).collect();
        LogFilter {
            addresses: tokens.to_vec(),
            topics: vec![vec![Transfer::SIGNATURE_HASH], words(from), words(to)],
        }
    }

    /// The transfer in a log. An NFT's, whose id is indexed, is none.
    pub(crate) fn of(log: &Log) -> Option<Self> {
        let topics = <[B256; 3]>::try_from(log.topics.as_slice()).ok()?;
        let Transfer { from, to, amount: value } =
            Transfer::decode_raw_log(topics, &log.data).ok()?;
        Some(Self {
            token: log.address,
            from,
            to,
            units: value,
            block: log.block_number,
            hash: log.transaction_hash,
        })
    }
}

/// The symbols and decimals of those `tokens` that give their decimals.
pub(crate) async fn assets_of(
    evm: &Evm,
    tokens: BTreeSet<Address>,
) -> Result<BTreeMap<Address, AssetInfo>> {
    let reads: Vec<_> = tokens.iter().map(|token| evm.try_token(*token)).collect();
    let assets = tokens.iter().zip(try_join_all(reads).await?);
    Ok(assets.filter_map(|(token, asset)| Some((*token, asset?))).collect())
}

/// When each of `blocks` was made.
pub(crate) async fn block_times(
    evm: &Evm,
    blocks: BTreeSet<u64>,
) -> Result<BTreeMap<u64, Timestamp>> {
    let views: Vec<_> = blocks.iter().map(|block| evm.at(*block)).collect();
    let headers = try_join_all(views.iter().map(Evm::header).collect::<Vec<_>>()).await?;
    Ok(blocks.into_iter().zip(headers.iter().map(|header| header.time())).collect())
}

/// Whether two different addresses share the first and last four digits, as wallets shorten them.
pub(crate) fn looks_like(a: Address, b: Address) -> bool {
    a != b
        && a.first_chunk::<2>() == b.first_chunk::<2>()
        && a.last_chunk::<2>() == b.last_chunk::<2>()
}
