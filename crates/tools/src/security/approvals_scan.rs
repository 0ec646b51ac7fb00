//! `approvals_scan`: who can still move an address's tokens.

use std::{cmp::Reverse, collections::BTreeSet, ops::ControlFlow};

use avalanche_ai_chain::{Order, Registry};
use avalanche_ai_gate::{Account, Fill, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Address, AssetInfo, Decimal, Fact, Result, U256, text::count};
use avalanche_ai_words::Words;
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    grant::{Grant, Live, Power, filter, is_unlimited, permit2},
    or_base_units, party,
};
use crate::{
    basic::amount_in_words,
    defi::token_address,
    history::{Stretch, scan},
};

/// The most approvals from events that one call checks.
const MAX_GRANTS: usize = 1000;

/// The most approvals that the summary spells out. The facts hold all of them.
const MAX_LINES: usize = 15;

/// Listed contracts with one of these in their name are never given allowances.
const NO_SPENDERS: [&str; 4] = ["chainlink", "factory", "quoter", "safe"];

pub(super) struct ApprovalsScan;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Whose tokens: an address or a contact's name. Default: my wallet.
    address: Option<Account>,
    /// Only this token or NFT collection: a listed symbol or an address. Default: all.
    token: Option<String>,
    #[serde(flatten)]
    stretch: Stretch,
}

impl Tool for ApprovalsScan {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "approvals_scan",
        "Which ERC-20, NFT and Permit2 approvals of an address are still live, and how much can \
         each take? Default range: the whole chain, newest first, as far as the budget goes.",
        &[
            "approvals",
            "allowances",
            "drain",
            "spender",
            "can * spend",
            "allowed to spend",
            "permission to spend",
            "access to my",
            "take my tokens",
            "move my tokens",
            "i approved",
            "revoke everything",
            "revoke all",
            "has <account> approved",
            "did <account> approve",
            "wallet * safe",
            "wallet * secure",
            "wallet * at risk",
            "wallet * exposed",
            "from spending my",
        ],
    );

    fn fill(words: &Words) -> Fill {
        if words.orders(&["revoke", "remove", "cancel"]) && !words.has_any(&["all", "everything"]) {
            return Ok(Vec::new());
        }
        let (accounts, token) = (words.accounts(), words.symbols().first().copied());
        // In "can 0x… spend my USDC", the address is not the owner.
        let is_mine =
            words.has("spend my") || words.account_after(&["drain", "from"]) == Some(MY_WALLET);
        let address =
            accounts.into_iter().find(|&it| it != MY_WALLET && !is_mine).unwrap_or(MY_WALLET);
        Ok(vec![Stretch::fill(words, json!({"address": address, "token": token}))])
    }
}

impl ReadTool for ApprovalsScan {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let owner = context.contract(&args.address.unwrap_or_else(Account::mine))?;
        let only = args.token.map(|it| token_address(&context, &it)).transpose()?;
        let (evm, registry) = (context.evm(), context.network().registry());
        let (permit2, span) = (permit2(&registry), args.stretch.span(evm, None).await?);
        if let Some(token) = only {
            evm.require_code(token).await?;
        }

        let mut grants = BTreeSet::new();
        let filters = vec![filter(owner, only.map_or_else(Vec::new, |it| vec![it, permit2]))];
        let coverage = scan(&context, filters, span, Order::NewestFirst, |log| {
            let grant = Grant::of(&log, permit2);
            grants.extend(grant.filter(|it| only.is_none_or(|only| only == it.token)));
            if grants.len() < MAX_GRANTS {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(format!("one call checks at most {MAX_GRANTS} approvals"))
            }
        })
        .await?;
        grants.extend(listed_grants(&registry, only, permit2));

        let checks: Vec<_> = grants.into_iter().map(|it| it.check(evm, owner, permit2)).collect();
        let mut live: Vec<Live> = try_join_all(checks).await?.into_iter().flatten().collect();
        // Anybody can plant approvals of a worthless token, so listed tokens come first.
        live.sort_by_key(|it| {
            let is_listed = registry.token_at(it.grant.token).is_some();
            Reverse((is_listed, !it.at_risk.is_zero(), is_unlimited(it.amount)))
        });

        let found = match live.len() {
            0 => format!("No live approval of {owner} was found."),
            number => format!("{owner} has {}:", count(number, "live approval")),
        };
        let mut lines = vec![found];
        lines.extend(live.iter().take(MAX_LINES).map(|it| line(it, &registry)));
        if let Some(more) = live.len().checked_sub(MAX_LINES).filter(|it| *it > 0) {
            lines.push(format!("- And {more} more, among the facts."));
        }
        lines.push(format!(
            "Checked: approval events {}, and every listed token with every listed spender. \
             The allowances are those of block {}.",
            coverage.in_words(),
            evm.pin().await?
        ));
        lines.extend(live.first().map(|Live { grant, .. }| {
            let id = grant.token_id().map(|id| format!(" token_id={id}")).unwrap_or_default();
            format!(
                "To revoke the first: avalanche-ai call approval_revoke token={} spender={}{id} \
                 from={owner} network={}",
                grant.token,
                grant.spender,
                context.network().name(),
            )
        }));
        let earlier = (coverage.is_whole() && *coverage.seen.start() > 0).then(|| {
            format!("approvals before block {}, other than listed ones.", coverage.seen.start())
        });
        let output = Output::new(lines.join("\n"))
            .fact(Fact::new(owner, "live_approvals", live.len()))
            .facts(live.iter().flat_map(facts))
            .with("approvals", live.iter().map(row).collect::<Vec<_>>());
        let signed = "permits and orders that are signed but not yet used, which leave no trace.";
        Ok(coverage.describe(output).gaps(earlier).gaps([signed.to_owned()]))
    }
}

/// What the registry's spenders could have been given, however long ago.
fn listed_grants(registry: &Registry, only: Option<Address>, permit2: Address) -> Vec<Grant> {
    let tokens =
        only.map_or_else(|| registry.tokens().map(|it| it.address).collect(), |it| vec![it]);
    let spends = |name: &str| !name.split('-').any(|part| NO_SPENDERS.contains(&part));
    let spenders = registry.contracts().filter(|(name, _)| spends(name)).map(|(_, it)| it);
    let pairs =
        spenders.chain([permit2]).flat_map(|it| tokens.iter().map(move |token| (*token, it)));
    let both = |(token, spender)| {
        [Power::Allowance, Power::Permit2].map(|power| Grant { token, spender, power })
    };
    pairs.flat_map(both).collect()
}

fn line(live: &Live, registry: &Registry) -> String {
    let Grant { token, spender, power } = live.grant;
    let who = party(registry, spender, Some(live.spender_has_code));
    let amounts = || {
        let asset = asset(live);
        let limit = if is_unlimited(live.amount) {
            let kind =
                if asset.listed { &asset.symbol } else { &format!("the unlisted token {token}") };
            format!("any amount of {kind}")
        } else {
            amount_in_words(&asset, live.amount)
        };
        (limit, asset.whole(live.at_risk))
    };
    match power {
        Power::Allowance => {
            let (limit, now) = amounts();
            format!("- {who} can take {limit}; {now} is within its reach now.")
        }
        Power::Permit2 => {
            let ((limit, now), until) = (amounts(), live.expires.unwrap_or_default());
            format!(
                "- {who} can take {limit} through Permit2 until {until:#}; {now} is within its reach now."
            )
        }
        Power::Operator => format!("- {who} can take every NFT of the collection {token}."),
        Power::OneNft(id) => format!("- {who} can take NFT {id} of the collection {token}."),
    }
}

fn asset(live: &Live) -> AssetInfo {
    or_base_units(live.grant.token, live.asset.as_ref())
}

/// The limit and what is at risk, for an approval that has amounts.
fn amounts(live: &Live) -> Option<(String, Decimal)> {
    let asset = asset(live);
    let limit = match live.amount {
        amount if is_unlimited(amount) => "unlimited".to_owned(),
        amount => asset.whole(amount).to_string(),
    };
    matches!(live.grant.power, Power::Allowance | Power::Permit2)
        .then(|| (limit, asset.whole(live.at_risk)))
}

fn facts(live: &Live) -> Vec<Fact> {
    let Grant { token, spender, power } = live.grant;
    let (subject, unit) = (format!("{spender} on {token}"), asset(live).symbol);
    let Some((limit, at_risk)) = amounts(live) else {
        let which = live.grant.token_id().map_or_else(|| "all".to_owned(), |id| id.to_string());
        return vec![Fact::new(subject, power.name(), which)];
    };
    let expires = live.expires.map(|it| Fact::new(&subject, "expires", format!("{it:#}")));
    let amounts = [
        Fact::new(&subject, power.name(), limit).unit(&unit),
        Fact::new(&subject, "at_risk", at_risk).unit(unit),
    ];
    amounts.into_iter().chain(expires).collect()
}

fn row(live: &Live) -> serde_json::Value {
    let (amount, at_risk) = amounts(live).unzip();
    json!({
        "kind": live.grant.power.name(),
        "token": live.grant.token.to_string(),
        "spender": live.grant.spender.to_string(),
        "token_id": live.grant.token_id().as_ref().map(U256::to_string),
        "amount": amount,
        "at_risk": at_risk,
        "expires": live.expires,
    })
}
