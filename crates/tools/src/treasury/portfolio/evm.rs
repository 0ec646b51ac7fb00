//! The part of a portfolio that is on the C-Chain or an L1.

use std::collections::BTreeSet;

use avalanche_ai_chain::{ChainError, Evm, Network};
use avalanche_ai_types::{Address, AssetId, AssetInfo, Fact, U256};
use futures::future::{join, join_all, try_join_all};

use super::Report;

/// One asset's balances, a holder each.
pub(super) struct Balances {
    id: AssetId,
    /// Whether it is shown even when nobody holds any.
    wanted: bool,
    read: Result<(AssetInfo, Vec<(Address, U256)>), ChainError>,
}

/// The coin, the listed tokens and `given`. After the pin, all reads go out together.
pub(super) async fn read(
    evm: &Evm,
    holders: &[Address],
    given: &[AssetId],
) -> Option<Result<Vec<Balances>, ChainError>> {
    holders.first()?;
    if let Err(error) = evm.pin().await {
        return Some(Err(error));
    }
    let registry = evm.network().registry();
    let listed = registry.tokens().map(|it| AssetId::Token(it.address));
    let mut seen = BTreeSet::new();
    let assets = [AssetId::Native].into_iter().chain(listed).chain(given.iter().copied());
    let reads = assets.filter(|id| seen.insert(*id)).map(async |id| {
        let held = async |holder: &Address| Ok((*holder, evm.asset_balance(id, *holder).await?));
        let (asset, units) = join(evm.asset(id), try_join_all(holders.iter().map(held))).await;
        let wanted = id == AssetId::Native || given.contains(&id);
        Balances { id, wanted, read: asset.and_then(|asset| units.map(|units| (asset, units))) }
    });
    let reads: Vec<_> = reads.collect();
    Some(Ok(join_all(reads).await))
}

impl Report {
    pub(super) fn evm(&mut self, read: Result<Vec<Balances>, ChainError>, network: &Network) {
        let is_c_chain = network.symbol() == "AVAX";
        let chain = if is_c_chain { "C-Chain" } else { network.name() };
        let Some(assets) = self.gaps.read(&format!("the balances on {chain}"), read) else {
            return;
        };
        let (registry, mut parts, mut tokens) = (network.registry(), Vec::new(), Vec::new());
        for Balances { id, wanted, read } in assets {
            let name = match id {
                AssetId::Native => network.symbol().to_owned(),
                AssetId::Token(token) => {
                    registry.name_of(token).map_or(token.to_string(), str::to_owned)
                }
            };
            let Some((asset, held)) = self.gaps.read(&format!("the balance of {name}"), read)
            else {
                continue;
            };
            let sum = held.iter().fold(U256::ZERO, |sum, (_, units)| sum.saturating_add(*units));
            if id == AssetId::Native && is_c_chain {
                self.total = self.total.saturating_add(sum);
            }
            tokens.extend((id != AssetId::Native).then(|| name.clone()));
            if sum.is_zero() && !wanted {
                continue;
            }
            let unlisted = !asset.listed && asset.symbol != name;
            let which = if unlisted { format!(" (unlisted, {name})") } else { String::new() };
            parts.push(format!("{} {}{which}", asset.whole(sum), asset.symbol));
            self.facts.extend(held.iter().map(|(holder, units)| {
                Fact::new(holder, "balance", asset.whole(*units)).unit(&asset.symbol)
            }));
            if held.len() > 1 {
                self.facts.push(
                    Fact::new(chain, "combined_balance", asset.whole(sum)).unit(&asset.symbol),
                );
            }
            self.facts.extend(
                unlisted.then(|| Fact::new(id, "unlisted_token", &asset.symbol).untrusted()),
            );
        }
        if !parts.is_empty() {
            self.lines.push(format!("- {chain}: {}", parts.join(", ")));
        }
        let checked = if tokens.is_empty() { "none".to_owned() } else { tokens.join(", ") };
        self.lines.push(format!(
            "  Tokens looked at: {checked}. To see another, give its address in `tokens`."
        ));
        self.facts.push(Fact::new(chain, "tokens_checked", checked));
    }
}
