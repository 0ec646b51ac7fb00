//! The part of a portfolio that is on the P- and X-Chains, staked, or between two chains.

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_chain::{ChainError, Network, Node, node::AssetDescription};
use avalanche_ai_types::{
    AvaxAddress, Chain,
    Chain::{C, P, X},
    Decimal, Fact, Id, NanoAvax, Result, U256, Wei,
};
use futures::{future::join_all, join};

use super::Report;
use crate::primary::{Holdings, Restaked, avax, platform_cli};

/// The most assets besides AVAX whose decimals are looked up.
const MAX_DESCRIBED: usize = 8;

/// Each chain with outputs, and where those that await an import on it come from.
const PLACES: [(Chain, Option<Chain>); 8] = [
    (P, None),
    (X, None),
    (C, Some(P)),
    (C, Some(X)),
    (P, Some(C)),
    (P, Some(X)),
    (X, Some(C)),
    (X, Some(P)),
];

pub(super) struct Read {
    /// One for each of [`PLACES`].
    places: Vec<Result<Holdings>>,
    staked: Result<NanoAvax, ChainError>,
    restaked: Result<Restaked, ChainError>,
    p_height: Option<u64>,
    x_height: Option<u64>,
    descriptions: BTreeMap<Id, AssetDescription>,
}

pub(super) async fn read(node: &Node, keys: &[AvaxAddress]) -> Option<Read> {
    keys.first()?;
    let places = join_all(PLACES.map(|(chain, source)| Holdings::read(node, chain, source, keys)));
    let restaked = async { Ok(Restaked::read(node, &node.validators().await?, keys).await) };
    let (places, staked, restaked, p_height, x_height) =
        join!(places, node.staked(keys), restaked, node.height(P), node.height(X));
    let assets: BTreeSet<Id> =
        places.iter().flatten().flat_map(|it| it.assets.keys().copied()).collect();
    // An asset without its description is shown in base units, and a fact can do without a height.
    let describe = async |id| Some((id, node.asset_description(id).await.ok()?));
    let descriptions = join_all(assets.into_iter().take(MAX_DESCRIBED).map(describe)).await;
    let descriptions = descriptions.into_iter().flatten().collect();
    Some(Read {
        places,
        staked,
        restaked,
        p_height: p_height.ok(),
        x_height: x_height.ok(),
        descriptions,
    })
}

impl Report {
    pub(super) fn primary(&mut self, read: Read, network: &Network, gave_c_key: bool) {
        let place = |facts: Vec<Fact>, chain| {
            let height =
                [(P, read.p_height), (X, read.x_height)].into_iter().find(|it| it.0 == chain);
            let height = height.and_then(|it| it.1);
            facts.into_iter().map(move |mut fact| {
                fact.height = height;
                fact.on(network.name())
            })
        };
        let (mut waiting, mut all_checked) = (Vec::new(), true);
        for ((chain, source), held) in PLACES.into_iter().zip(read.places) {
            let subject = match source {
                Some(source) => format!("{source}-Chain to {chain}-Chain"),
                None => format!("{chain}-Chain"),
            };
            let what =
                source.map_or(format!("the {subject}"), |_| format!("exports from {subject}"));
            let Some(held) = self.gaps.read(&what, held) else {
                all_checked &= source.is_none();
                continue;
            };
            self.count(held.total());
            let (assets, mut facts) = other_assets(&held, &read.descriptions, &subject);
            let amounts =
                [held.in_words()].into_iter().chain(assets).collect::<Vec<_>>().join(", ");
            match source {
                None => {
                    self.lines.push(format!("- {subject}: {amounts}"));
                    facts.splice(
                        ..0,
                        [avax(&subject, "held", held.total())]
                            .into_iter()
                            .chain(held.facts(&subject)),
                    );
                }
                Some(_) if held.total().0 == 0 && held.shared.0 == 0 && held.assets.is_empty() => {}
                Some(source) => {
                    waiting.push(awaiting(&amounts, source, chain, network));
                    facts.insert(0, avax(&subject, "awaiting_import", held.total()));
                    facts
                        .extend((held.shared.0 > 0).then(|| avax(&subject, "shared", held.shared)));
                }
            }
            self.facts.extend(place(facts, chain));
            held.gaps.into_iter().for_each(|gap| self.gaps.note(gap));
        }
        let restaked = self.gaps.read("restaked rewards", read.restaked).unwrap_or_default();
        if let Some(principal) = self.gaps.read("staked AVAX", read.staked) {
            let staked: NanoAvax = [principal, restaked.amount].into_iter().sum();
            self.count(staked);
            let more = if staked.0 > 0 { " (stake_get says when it returns)" } else { "" };
            self.lines.push(format!("- Staked: {staked} AVAX{}{more}", restaked.in_words()));
            let facts = [avax("P-Chain", "staked", staked)].into_iter();
            self.facts.extend(place(facts.chain(restaked.fact("P-Chain")).collect(), P));
        }
        restaked.gaps.into_iter().for_each(|gap| self.gaps.note(gap));
        if waiting.is_empty() && all_checked {
            let caveat = " If your wallet has another key on the C-Chain, add its C-… address.";
            let caveat = if gave_c_key { "" } else { caveat };
            self.lines
                .push(format!("Nothing awaits an import, in any of the six directions.{caveat}"));
        }
        self.lines.extend(waiting);
    }

    fn count(&mut self, amount: NanoAvax) {
        self.total = self.total.saturating_add(Wei::from(amount).0);
    }
}

fn awaiting(amounts: &str, source: Chain, chain: Chain, network: &Network) -> String {
    let mut line = format!(
        "- Exported from the {source}-Chain, awaiting import on the {chain}-Chain: {amounts}. It is \
         not lost. Finish with an ImportTx on the {chain}-Chain, with source chain {source}, from \
         the same wallet"
    );
    // platform-cli has no X-Chain commands.
    if ![source, chain].contains(&X) {
        let arguments = format!("transfer import --from {source} --to {chain}").to_lowercase();
        line += &format!(", or: {}", platform_cli(network, &arguments));
    }
    line
}

/// Each asset besides AVAX, in words and as facts. Its symbol is its own claim, so its id names it.
fn other_assets(
    held: &Holdings,
    descriptions: &BTreeMap<Id, AssetDescription>,
    subject: &str,
) -> (Vec<String>, Vec<Fact>) {
    let (mut words, mut facts) = (Vec::new(), Vec::new());
    for (id, units) in &held.assets {
        let description = descriptions.get(id);
        let amount =
            Decimal::from_units(U256::from(*units), description.map_or(0, |it| it.denomination));
        let unit =
            format!("{}of asset {id}", if description.is_some() { "" } else { "base units " });
        words.push(format!("{amount} {unit}"));
        facts.push(Fact::new(subject, "asset_balance", amount).unit(unit));
        facts.extend(description.map(|it| Fact::new(id, "symbol", &it.symbol).untrusted()));
    }
    if words.len() > MAX_DESCRIBED {
        let rest = words.split_off(MAX_DESCRIBED).len();
        words.push(format!("and {rest} more assets"));
    }
    (words, facts)
}
