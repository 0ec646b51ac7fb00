//! Gathers executions into a [`Simulation`].

use std::collections::BTreeSet;

use avalanche_ai_chain::{
    Network,
    interfaces::Erc20::{decimalsCall, symbolCall},
    token_text,
};
use avalanche_ai_types::{Address, AssetId, AssetInfo, Effects, Result};

use super::{
    combine,
    measure::{ask, ask_number, commit_and_measure},
};
use crate::{
    Outcome, Simulation,
    engine::{Execution, World},
};

#[derive(Default)]
pub(crate) struct Report {
    outcomes: Vec<Outcome>,
    /// Tokens whose `balanceOf` failed.
    unread: BTreeSet<Address>,
}

impl Report {
    /// Commits an execution, and measures what it did.
    pub(crate) fn keep(
        &mut self,
        world: &mut World<'_>,
        sender: Address,
        run: Execution,
    ) -> Result<()> {
        let (effects, unread) = commit_and_measure(world, sender, &run)?;
        self.unread.extend(unread);
        self.outcomes.push(Outcome { effects, ..run.outcome });
        Ok(())
    }

    pub(crate) fn finish(self, world: &World<'_>, network: &Network) -> Result<Simulation> {
        let Self { outcomes, unread } = self;
        let effects = combine(outcomes.iter().map(|outcome| &outcome.effects));
        let precompiles: BTreeSet<_> = outcomes.iter().flat_map(|it| &it.precompiles).collect();
        let block = world.env.number - 1;
        let mut gaps = Vec::from_iter(world.oldest_block.map(|oldest| {
            format!(
                "The node dropped old state during the simulation, so the values that it used are \
                 from blocks {oldest} to {block}."
            )
        }));
        gaps.extend(precompiles.into_iter().map(|precompile| {
            format!(
                "Inconclusive: the node answered for the precompile {precompile}, so what it \
                 changes is not among the effects."
            )
        }));
        gaps.extend(unread.into_iter().map(|token| {
            format!("Balances of {token} could not be measured, and are taken from its own events.")
        }));
        let mut assets = vec![network.coin()];
        for token in tokens_named(&effects) {
            let described = describe(world, network, token)?;
            if described.is_none() {
                gaps.push(format!("The decimals of {token} cannot be read, so its amounts are in its smallest units."));
            }
            assets.push(described.unwrap_or_else(|| in_base_units(token)));
        }
        Ok(Simulation { block, outcomes, effects, assets, gaps })
    }
}

pub(crate) fn tokens_named(effects: &Effects) -> BTreeSet<Address> {
    let moved = effects.transfers.iter().map(|it| it.asset);
    let assets = moved.chain(effects.balance_changes.iter().map(|it| it.asset));
    let tokens =
        assets.filter_map(|it| if let AssetId::Token(token) = it { Some(token) } else { None });
    tokens.chain(effects.allowances.iter().map(|it| it.token)).collect()
}

/// Stands in for a token that gives no decimals.
pub(crate) fn in_base_units(token: Address) -> AssetInfo {
    AssetInfo { id: AssetId::Token(token), symbol: token.to_string(), decimals: 0, listed: false }
}

/// Asks the fork and not the node, since the token may exist only there.
fn describe(world: &World<'_>, network: &Network, token: Address) -> Result<Option<AssetInfo>> {
    let registry = network.registry();
    let listed = registry.token_at(token);
    let symbol = match listed {
        Some(listed) => listed.symbol.clone(),
        None => {
            let claimed = ask(world, token, token, &symbolCall {})?.and_then(|it| token_text(&it));
            network.label_unlisted(token, claimed.as_deref())
        }
    };
    let decimals =
        ask_number(world, token, token, &decimalsCall {})?.and_then(|it| it.try_into().ok());
    let id = AssetId::Token(token);
    let decimals = decimals.or(listed.and_then(|listed| listed.decimals));
    Ok(decimals.map(|decimals| AssetInfo { id, symbol, decimals, listed: listed.is_some() }))
}
