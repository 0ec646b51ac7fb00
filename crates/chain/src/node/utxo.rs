//! Unspent outputs on the P- and X-Chains, and those that wait between two chains.

use std::collections::HashSet;

use avalanche_ai_types::{AvaxAddress, B256, Bytes, Chain, Digest, Id, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Node, Result, loose};
use crate::NodeMethod;

/// The most pages of outputs that one listing reads.
pub const MAX_UTXO_PAGES: usize = 50;
/// The most outputs that a node gives at once.
const PAGE: usize = 1024;
const TRANSFER_OUTPUT: u32 = 7;
const STAKEABLE_LOCK: u32 = 22;

/// An unspent amount of some asset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// The asset.
    pub asset: Id,
    /// The asset's base units.
    pub amount: u64,
    /// Its place among the outputs of its transaction.
    pub(super) index: u32,
    locktime: Timestamp,
    /// Until then it can be staked and not spent.
    stake_only_until: Timestamp,
    threshold: usize,
    owners: Vec<[u8; 20]>,
}

/// What the holder of some keys can do with an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Spend it.
    Liquid,
    /// Stake it, and spend it from that time.
    Stakeable(Timestamp),
    /// Nothing until that time.
    Locked(Timestamp),
    /// Nothing without other signers.
    Shared,
}

impl Output {
    /// What the keys of `addresses` can do with it at `now`.
    pub fn standing(&self, addresses: &[AvaxAddress], now: Timestamp) -> Standing {
        let is_held = |owner: &&[u8; 20]| addresses.iter().any(|it| it.bytes == **owner);
        if self.owners.iter().filter(is_held).count() < self.threshold {
            Standing::Shared
        } else if self.locktime > now {
            Standing::Locked(self.locktime.max(self.stake_only_until))
        } else if self.stake_only_until > now {
            Standing::Stakeable(self.stake_only_until)
        } else {
            Standing::Liquid
        }
    }
}

/// A listing of outputs, each once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Utxos {
    /// Those that hold an amount.
    pub outputs: Vec<Output>,
    /// How many hold none: NFTs and minting rights.
    pub others: usize,
    /// Whether there were more than [`MAX_UTXO_PAGES`] pages.
    pub cut: bool,
}

/// What an X-Chain asset says of itself.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct AssetDescription {
    /// Its symbol: untrusted text.
    #[serde(default)]
    pub symbol: String,
    /// Its decimal places.
    #[serde(deserialize_with = "loose::scalar")]
    pub denomination: u8,
}

#[derive(Deserialize)]
struct Page {
    #[serde(deserialize_with = "loose::nullable")]
    utxos: Vec<Bytes>,
    #[serde(rename = "endIndex", default)]
    end: Value,
}

impl Node {
    /// The outputs of `addresses` on `chain`. With a `source`, those that were exported from it
    /// and wait to be imported on `chain`. The C-Chain has only such outputs.
    pub async fn utxos(
        &self,
        chain: Chain,
        source: Option<Chain>,
        addresses: &[AvaxAddress],
    ) -> Result<Utxos> {
        let method = match chain {
            Chain::P => NodeMethod::PlatformGetUtxos,
            Chain::X => NodeMethod::AvmGetUtxos,
            Chain::C => NodeMethod::AvaxGetUtxos,
        };
        let addresses = self.own_addresses(addresses, chain).await?;
        let (mut all, mut seen, mut start) = (Utxos::default(), HashSet::new(), Value::Null);
        for _ in 0..MAX_UTXO_PAGES {
            let mut params = json!({"addresses": addresses, "limit": PAGE, "encoding": "hex", "sourceChain": source, "startIndex": start});
            if let Some(params) = params.as_object_mut() {
                params.retain(|_, value| !value.is_null());
            }
            let page: Page = self.call(method, params).await?;
            // Pages overlap, and an output with several owners is listed under each.
            let fresh = page.utxos.iter().filter(|bytes| seen.insert((*bytes).clone()));
            self.decode_into(&mut all, fresh)?;
            if page.utxos.len() < PAGE {
                return Ok(all);
            }
            start = page.end;
        }
        Ok(Utxos { cut: true, ..all })
    }

    /// The rewards that were paid for the stake of transaction `id`.
    pub async fn reward_outputs(&self, id: Id) -> Result<Vec<Output>> {
        let params = json!({"txID": id, "encoding": "hex"});
        let page: Page = self.call(NodeMethod::PlatformGetRewardUtxos, params).await?;
        let mut all = Utxos::default();
        self.decode_into(&mut all, page.utxos.iter())?;
        Ok(all.outputs)
    }

    /// The id of AVAX as a P- and X-Chain asset.
    pub async fn avax_asset(&self) -> Result<Id> {
        match self.network.primary().and_then(|it| it.avax_asset) {
            Some(id) => Ok(id),
            None => self.field(NodeMethod::PlatformGetStakingAssetId, json!({}), "assetID").await,
        }
    }

    /// An X-Chain asset's symbol and decimals.
    pub async fn asset_description(&self, asset: Id) -> Result<AssetDescription> {
        self.call(NodeMethod::AvmGetAssetDescription, json!({"assetID": asset})).await
    }

    fn decode_into<'a>(
        &self,
        all: &mut Utxos,
        encoded: impl Iterator<Item = &'a Bytes>,
    ) -> Result<()> {
        for bytes in encoded {
            match checked(bytes).and_then(decode) {
                Some(Decoded::Amount(output)) => all.outputs.push(output),
                Some(Decoded::Other) => all.others += 1,
                None => return Err(self.malformed("a UTXO is cut short or has a bad checksum")),
            }
        }
        Ok(())
    }
}

/// The payload of avalanchego's `hex` encoding, which ends in the last four bytes of its SHA-256.
pub(super) fn checked(bytes: &[u8]) -> Option<&[u8]> {
    let (payload, checksum) = bytes.split_last_chunk::<4>()?;
    Digest::of(&[payload]).0.ends_with(checksum).then_some(payload)
}

enum Decoded {
    Amount(Output),
    Other,
}

fn decode(bytes: &[u8]) -> Option<Decoded> {
    let mut from = Reader(bytes);
    let [0, 0] = from.take()? else { return None };
    let (_tx_id, index, asset) = (from.id()?, from.u32()?, from.id()?);
    let (stake_only_until, kind) = match from.u32()? {
        STAKEABLE_LOCK => (from.time()?, from.u32()?),
        kind => (Timestamp::default(), kind),
    };
    if kind != TRANSFER_OUTPUT {
        return Some(Decoded::Other);
    }
    let (amount, locktime) = (u64::from_be_bytes(from.take()?), from.time()?);
    let threshold = usize::try_from(from.u32()?).ok()?;
    let owners = (0..from.u32()?).map(|_| from.take()).collect::<Option<_>>()?;
    let output = Output { asset, amount, index, locktime, stake_only_until, threshold, owners };
    Some(Decoded::Amount(output))
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    fn u32(&mut self) -> Option<u32> {
        self.take().map(u32::from_be_bytes)
    }

    fn time(&mut self) -> Option<Timestamp> {
        self.take().map(u64::from_be_bytes).map(Timestamp::from_seconds)
    }

    fn id(&mut self) -> Option<Id> {
        self.take().map(B256::new).map(Id)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    #[test]
    fn an_output_that_is_cut_anywhere_or_claims_more_owners_is_refused() {
        let whole = |owners: u32| {
            let fields: [&[u8]; 6] =
                [&[0; 70], &[0, 0, 0, 7], &[0; 16], &[0, 0, 0, 1], &owners.to_be_bytes(), &[9; 20]];
            fields.concat()
        };
        assert!(matches!(decode(&whole(1)), Some(Decoded::Amount(_))));
        assert!((0..whole(1).len()).all(|end| decode(&whole(1)[..end]).is_none()));
        assert!(decode(&whole(u32::MAX)).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_fields_decode_to_more_owners_than_they_hold(
            fields in vec(select(&[0, 0, 1, TRANSFER_OUTPUT, STAKEABLE_LOCK, u32::MAX]), 0..30),
            kind in select(&[TRANSFER_OUTPUT, STAKEABLE_LOCK]),
        ) {
            let fields = [kind].into_iter().chain(fields).flat_map(u32::to_be_bytes);
            let bytes: Vec<u8> = [0; 70].into_iter().chain(fields).collect();
            if let Some(Decoded::Amount(output)) = decode(&bytes) {
                prop_assert!(98 + 20 * output.owners.len() <= bytes.len());
            }
        }
    }
}
