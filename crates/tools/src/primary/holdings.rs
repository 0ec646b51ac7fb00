//! What some keys hold in one place: on the P- or X-Chain, or between two chains.

use std::collections::BTreeMap;

use avalanche_ai_chain::{
    Node,
    node::{MAX_UTXO_PAGES, Standing},
};
use avalanche_ai_types::{AvaxAddress, Chain, Fact, Id, NanoAvax, Result, Timestamp};
use futures::future::try_join;

use super::{avax, date, instant};

/// The AVAX in one place, by what its keys can do with it.
#[derive(Default)]
pub(crate) struct Holdings {
    liquid: NanoAvax,
    /// Locked, and yet fit for staking.
    stakeable: NanoAvax,
    locked: NanoAvax,
    /// In outputs that need other signers too. It is part of no total.
    pub(crate) shared: NanoAvax,
    next_unlock: Option<Timestamp>,
    /// The base units of each other asset.
    pub(crate) assets: BTreeMap<Id, u128>,
    /// What was left out of the amounts.
    pub(crate) gaps: Vec<String>,
}

impl Holdings {
    /// What `keys` hold on `chain`, or with a `source`, what waits to be imported from it.
    pub(crate) async fn read(
        node: &Node,
        chain: Chain,
        source: Option<Chain>,
        keys: &[AvaxAddress],
    ) -> Result<Self> {
        let (listed, avax) = try_join(node.utxos(chain, source, keys), node.avax_asset()).await?;
        let (mut held, now) = (Self::default(), Timestamp::now());
        for output in listed.outputs {
            let standing = output.standing(keys, now);
            if output.asset != avax {
                if standing != Standing::Shared {
                    *held.assets.entry(output.asset).or_default() += u128::from(output.amount);
                }
                continue;
            }
            let (sum, until) = match standing {
                Standing::Liquid => (&mut held.liquid, None),
                Standing::Stakeable(until) => (&mut held.stakeable, Some(until)),
                Standing::Locked(until) => (&mut held.locked, Some(until)),
                Standing::Shared => (&mut held.shared, None),
            };
            sum.0 = sum.0.saturating_add(output.amount);
            held.next_unlock = held.next_unlock.into_iter().chain(until).min();
        }
        if listed.cut {
            held.gaps.push(format!(
                "outputs on the {chain}-Chain past the first {MAX_UTXO_PAGES} pages, so the true amounts are higher"
            ));
        }
        if listed.others > 0 {
            let count = listed.others;
            held.gaps
                .push(format!("what {count} NFT or minting outputs on the {chain}-Chain hold"));
        }
        Ok(held)
    }

    /// The AVAX that the keys own outright, locked or not.
    pub(crate) fn total(&self) -> NanoAvax {
        [self.liquid, self.stakeable, self.locked].into_iter().sum()
    }

    /// `12 AVAX`, with its parts if not all of it is liquid.
    pub(crate) fn in_words(&self) -> String {
        let mut text = format!("{} AVAX", self.total());
        if let Some(unlock) = self.next_unlock {
            let parts = [
                (self.liquid, "liquid"),
                (self.stakeable, "locked but stakeable"),
                (self.locked, "locked"),
            ];
            let parts = parts.iter().filter(|(amount, _)| amount.0 > 0);
            let parts: Vec<_> = parts.map(|(amount, how)| format!("{amount} {how}")).collect();
            text += &format!(" ({}; the next unlock is on {})", parts.join(", "), date(unlock));
        }
        if self.shared.0 > 0 {
            text += &format!(", not counting {} AVAX that needs other signers too", self.shared);
        }
        text
    }

    /// The parts of its AVAX.
    pub(crate) fn facts(&self, subject: &str) -> Vec<Fact> {
        let others = [
            ("locked_stakeable", self.stakeable),
            ("locked", self.locked),
            ("shared", self.shared),
        ];
        let others = others.into_iter().filter(|(_, amount)| amount.0 > 0);
        ([("liquid", self.liquid)].into_iter().chain(others))
            .map(|(name, amount)| avax(subject, name, amount))
            .chain(self.next_unlock.map(|time| instant(subject, "next_unlock", time)))
            .collect()
    }
}
