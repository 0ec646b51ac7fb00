//! Finding the approvals of an owner that are still live.

use std::{cmp::Reverse, collections::BTreeSet, ops::ControlFlow};

use avalanche_ai_chain::{Order, Registry, interfaces::Erc20::allowanceCall};
use avalanche_ai_gate::{Account, Context};
use avalanche_ai_types::{Address, Result};
use futures::future::try_join_all;

use super::grant::{Grant, Live, Power, filter, is_unlimited, permit2};
use crate::{
    defi::token_address,
    history::{Coverage, Stretch, scan},
};

/// The most approvals from events that one call checks.
const MAX_GRANTS: usize = 1000;

/// Listed contracts with one of these in their name are never given allowances.
const NO_SPENDERS: [&str; 4] = ["chainlink", "factory", "quoter", "safe"];

/// Which approvals are wanted.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub(super) owner: Address,
    pub(super) token: Option<Address>,
    pub(super) spender: Option<Address>,
}

pub(super) struct Survey {
    /// The most dangerous first.
    pub(super) live: Vec<Live>,
    /// The blocks whose events were read. None if the token was asked about the one spender.
    pub(super) coverage: Option<Coverage>,
}

impl Wanted {
    pub(super) fn new(
        context: &Context,
        owner: Address,
        token: Option<&str>,
        spender: Option<&Account>,
    ) -> Result<Self> {
        let token = token.map(|it| token_address(context, it)).transpose()?;
        Ok(Self { owner, token, spender: spender.map(|it| context.contract(it)).transpose()? })
    }

    /// ` for 0x… on USDC`, to follow the word "approval". Empty if all are wanted.
    pub(super) fn in_words(self, registry: &Registry) -> String {
        let spender = self.spender.map(|it| format!(" for {it}"));
        let token = self.token.map(|it| format!(" on {}", token_name(registry, it)));
        spender.into_iter().chain(token).collect()
    }

    pub(super) async fn survey(self, context: &Context, stretch: Stretch) -> Result<Survey> {
        let (evm, registry) = (context.evm(), context.network().registry());
        let (owner, permit2) = (self.owner, permit2(&registry));
        if let Some(token) = self.token {
            evm.require_code(token).await?;
        }
        // Only events show which single NFTs a spender was given.
        let is_direct = match self.token.zip(self.spender) {
            Some((token, spender)) => {
                evm.try_call(token, allowanceCall { owner, spender }).await?.is_some()
            }
            None => false,
        };
        let (mut grants, mut coverage) = (BTreeSet::new(), None);
        if !is_direct {
            coverage = Some(self.scan(context, stretch, permit2, &mut grants).await?);
        }
        grants.extend(self.likely_grants(&registry, permit2));

        let checks: Vec<_> = grants.into_iter().map(|it| it.check(evm, owner, permit2)).collect();
        let mut live: Vec<Live> = try_join_all(checks).await?.into_iter().flatten().collect();
        // Anybody can plant approvals of a worthless token, so listed tokens come first.
        live.sort_by_key(|it| {
            let is_listed = registry.token_at(it.grant.token).is_some();
            Reverse((is_listed, !it.at_risk.is_zero(), is_unlimited(it.amount)))
        });
        Ok(Survey { live, coverage })
    }

    async fn scan(
        self,
        context: &Context,
        stretch: Stretch,
        permit2: Address,
        grants: &mut BTreeSet<Grant>,
    ) -> Result<Coverage> {
        let span = stretch.span(context.evm(), None).await?;
        let contracts = self.token.map_or_else(Vec::new, |it| vec![it, permit2]);
        let is_wanted = |grant: &Grant| {
            self.token.is_none_or(|it| it == grant.token)
                && self.spender.is_none_or(|it| it == grant.spender)
        };
        scan(context, vec![filter(self.owner, contracts)], span, Order::NewestFirst, |log| {
            grants.extend(Grant::of(&log, permit2).filter(is_wanted));
            if grants.len() < MAX_GRANTS {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(format!("one call checks at most {MAX_GRANTS} approvals"))
            }
        })
        .await
    }

    /// What the named or listed spenders could have been given, however long ago.
    fn likely_grants(self, registry: &Registry, permit2: Address) -> Vec<Grant> {
        let tokens = self
            .token
            .map_or_else(|| registry.tokens().map(|it| it.address).collect(), |it| vec![it]);
        let spends = |name: &str| !name.split('-').any(|part| NO_SPENDERS.contains(&part));
        let listed = registry.contracts().filter(|(name, _)| spends(name)).map(|(_, it)| it);
        let spenders =
            self.spender.map_or_else(|| listed.chain([permit2]).collect(), |it| vec![it]);
        let pairs =
            spenders.into_iter().flat_map(|it| tokens.iter().map(move |token| (*token, it)));
        let both = |(token, spender)| {
            [Power::Allowance, Power::Permit2].map(|power| Grant { token, spender, power })
        };
        let operator = self.token.zip(self.spender).map(|(token, spender)| Grant {
            token,
            spender,
            power: Power::Operator,
        });
        pairs.flat_map(both).chain(operator).collect()
    }
}

/// A listed token's symbol, or else its address.
pub(super) fn token_name(registry: &Registry, token: Address) -> String {
    registry.token_at(token).map_or_else(|| token.to_string(), |it| it.symbol.clone())
}
