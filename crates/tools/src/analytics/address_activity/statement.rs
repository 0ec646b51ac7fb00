//! An account's transfers, with those that only pretend set apart.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroUsize,
};

use avalanche_ai_chain::Evm;
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, B256, Decimal, Fact, Result, Timestamp, U256, text::count,
};
use futures::future::{try_join_all, try_join3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    basic::amount_in_words,
    history::{TokenTransfer, assets_of, block_times, csv, looks_like},
};

const MAX_COUNTERPARTY_FACTS: usize = 10;
const MAX_PARTIES_TOLD: usize = 5;
const MAX_TRANSFER_FACTS: usize = 50;

pub(super) struct Statement {
    account: Address,
    lines: Vec<Line>,
    /// The direction and the party that the lines are narrowed to.
    direction: Option<Direction>,
    party: Option<Address>,
    is_itemized: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Direction {
    In,
    Out,
}

/// One transfer, from the account's side.
#[derive(Serialize)]
pub(super) struct Line {
    time: Timestamp,
    block: u64,
    hash: B256,
    direction: &'static str,
    counterparty: Address,
    amount: Decimal,
    #[serde(skip)]
    units: U256,
    asset: AssetInfo,
    /// Whether it is in the totals.
    counted: bool,
    /// What is suspect about it.
    flag: Option<String>,
}

#[derive(Default)]
struct Flow {
    received: U256,
    sent: U256,
}

impl Statement {
    /// `trusted` is a token that the caller named, whose events therefore count.
    pub(super) async fn read(
        evm: &Evm,
        account: Address,
        trusted: Option<Address>,
        transfers: Vec<TokenTransfer>,
    ) -> Result<Self> {
        let registry = evm.network().registry();
        let is_trusted = |token| trusted == Some(token) || registry.token_at(token).is_some();
        let doubtful = transfers.iter().filter(|it| it.from == account && !is_trusted(it.token));
        let (assets, times, own) = try_join3(
            assets_of(evm, transfers.iter().map(|it| it.token).collect()),
            block_times(evm, transfers.iter().map(|it| it.block).collect()),
            sent_by(evm, account, doubtful.map(|it| it.hash).collect()),
        )
        .await?;
        let imitations =
            imitations(evm, assets.keys().copied().filter(|it| !is_trusted(*it)).collect()).await?;

        let lines =
            transfers.into_iter().map(|TokenTransfer { token, from, to, units, block, hash }| {
                let flag = match imitations.get(&token) {
                    Some(real) => Some(format!("its token imitates {real}")),
                    None if !assets.contains_key(&token) => {
                        Some("its contract is no ERC-20 token".to_owned())
                    }
                    None if units.is_zero() => Some("it moves nothing".to_owned()),
                    None if from == account && !is_trusted(token) && !own.contains(&hash) => Some(
                        "an unlisted token claims it, in somebody else's transaction".to_owned(),
                    ),
                    None => None,
                };
                let unknown = || AssetInfo {
                    id: AssetId::Token(token),
                    symbol: token.to_string(),
                    decimals: 0,
                    listed: false,
                };
                let asset = assets.get(&token).cloned().unwrap_or_else(unknown);
                let (direction, counterparty) = match (from == account, to == account) {
                    (true, true) => ("self", account),
                    (true, false) => ("out", to),
                    (false, _) => ("in", from),
                };
                let time = times.get(&block).copied().unwrap_or_default();
                Line {
                    time,
                    block,
                    hash,
                    direction,
                    counterparty,
                    amount: asset.whole(units),
                    units,
                    asset,
                    counted: flag.is_none(),
                    flag,
                }
            });
        let mut statement = Self {
            account,
            lines: lines.collect(),
            direction: None,
            party: None,
            is_itemized: false,
        };
        statement.flag_look_alikes();
        Ok(statement)
    }

    /// A planted address resembles one that the account has really paid. A real transfer with one
    /// still counts: it is dust, or a payment that went astray.
    fn flag_look_alikes(&mut self) {
        let mut paid = BTreeSet::new();
        for line in &mut self.lines {
            let party = line.counterparty;
            if let Some(real) = paid.iter().find(|it| looks_like(**it, party)) {
                let earlier =
                    line.flag.take().map(|flag| format!("{flag}, and ")).unwrap_or_default();
                line.flag = Some(format!("{earlier}{party} is a look-alike of {real}"));
            } else if line.counted && line.direction == "out" {
                paid.insert(party);
            }
        }
    }

    /// Keeps the `last` of the transfers that went in one direction, or were with one party.
    pub(super) fn narrow(
        &mut self,
        direction: Option<Direction>,
        party: Option<Address>,
        last: Option<NonZeroUsize>,
    ) {
        let side = direction.map(|it| if it == Direction::In { "in" } else { "out" });
        self.lines.retain(|line| {
            side.is_none_or(|it| it == line.direction)
                && party.is_none_or(|it| it == line.counterparty)
        });
        (self.direction, self.party) = (direction, party);
        if let Some(last) = last {
            let first = self
                .lines
                .iter()
                .enumerate()
                .filter(|(_, line)| line.counted)
                .nth_back(last.get() - 1);
            self.lines.drain(..first.map_or(0, |(at, _)| at));
            self.is_itemized = true;
        }
    }

    pub(super) fn lines(&self) -> &[Line] {
        &self.lines
    }

    fn counted(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.counted)
    }

    fn flagged(&self) -> usize {
        self.lines.iter().filter(|line| line.flag.is_some()).count()
    }

    fn flows<K: Ord>(&self, key: impl Fn(&Line) -> K) -> BTreeMap<K, (&Line, Flow, usize)> {
        let mut flows = BTreeMap::new();
        for line in self.counted().filter(|line| line.direction != "self") {
            let (_, flow, times) = flows.entry(key(line)).or_insert((line, Flow::default(), 0));
            let side = if line.direction == "in" { &mut flow.received } else { &mut flow.sent };
            *side = side.saturating_add(line.units);
            *times += 1;
        }
        flows
    }

    pub(super) fn summary(&self, range: &str) -> String {
        let account = self.account;
        let kind = match self.direction {
            None => "token transfer",
            Some(Direction::In) => "incoming token transfer",
            Some(Direction::Out) => "outgoing token transfer",
        };
        let with = self.party.map(|it| format!(" with {it}")).unwrap_or_default();
        let transfers = count(self.counted().count(), kind);
        let mut lines = vec![match self.is_itemized {
            true => format!("The last {transfers} of {account}{with} {range}."),
            false => format!("{account} had {transfers}{with} {range}."),
        }];
        lines.extend(self.flows(|line| line.asset.id).values().map(
            |(Line { asset, .. }, flow, _)| {
                let received = amount_in_words(asset, flow.received);
                match self.direction {
                    None => format!(
                        "In: {received}. Out: {}. Net: {}.",
                        asset.whole(flow.sent),
                        net(asset, flow)
                    ),
                    Some(Direction::In) => format!("In: {received}."),
                    Some(Direction::Out) => format!("Out: {}.", amount_in_words(asset, flow.sent)),
                }
            },
        ));
        lines.extend(if self.is_itemized { self.items() } else { self.main_parties() });
        let flagged = self.flagged();
        if flagged > 0 {
            lines.push(format!(
                "Flagged as forged or as planting a look-alike address: {}. Forged ones are not counted. Never copy a payee from history.",
                count(flagged, "transfer")
            ));
        }
        lines.join("\n")
    }

    /// The latest transfers first. One that is flagged is left out, so that nobody copies its party.
    fn items(&self) -> Vec<String> {
        let lines = self.lines.iter().rev().filter(|line| line.flag.is_none());
        let told = lines.take(MAX_TRANSFER_FACTS).map(|line| {
            let Line { time, counterparty, hash, .. } = line;
            let side = if line.direction == "in" { "from" } else { "to" };
            format!(
                "- {time:#}: {} {side} {counterparty}, in {hash}",
                amount_in_words(&line.asset, line.units)
            )
        });
        told.collect()
    }

    /// What was exchanged with the most frequent counterparties. One that is flagged is left out,
    /// so that nobody copies it from here.
    fn main_parties(&self) -> Vec<String> {
        let flagged = self.lines.iter().filter(|line| line.flag.is_some());
        let flagged: BTreeSet<_> = flagged.map(|line| line.counterparty).collect();
        let mut parties: Vec<_> =
            self.flows(|line| (line.counterparty, line.asset.id)).into_values().collect();
        parties.retain(|(line, ..)| !flagged.contains(&line.counterparty));
        parties.sort_by_key(|(.., times)| std::cmp::Reverse(*times));
        let told = parties.iter().take(MAX_PARTIES_TOLD).map(|(line, flow, _)| {
            let (received, sent) =
                (amount_in_words(&line.asset, flow.received), line.asset.whole(flow.sent));
            let party = line.counterparty;
            match self.direction {
                None => format!("- With {party}: {received} in, {sent} out."),
                Some(Direction::In) => format!("- From {party}: {received}."),
                Some(Direction::Out) => {
                    format!("- To {party}: {}.", amount_in_words(&line.asset, flow.sent))
                }
            }
        });
        let more = parties.len().saturating_sub(MAX_PARTIES_TOLD);
        told.chain(
            (more > 0).then(|| format!("- And {more} more. format=csv lists every transfer.")),
        )
        .collect()
    }

    pub(super) fn totals(&self) -> Vec<Fact> {
        let counted = self.counted().count();
        let mut facts = vec![
            Fact::new(self.account, "transfers", counted),
            Fact::new(self.account, "flagged_transfers", self.flagged()),
        ];
        for (Line { asset, .. }, flow, _) in self.flows(|line| line.asset.id).values() {
            let amounts = [
                (Some(Direction::In), "total_in", asset.whole(flow.received).to_string()),
                (Some(Direction::Out), "total_out", asset.whole(flow.sent).to_string()),
                (None, "net", net(asset, flow)),
            ];
            // The side that was left out is unknown here, and not zero.
            let known = amounts
                .into_iter()
                .filter(|(side, ..)| self.direction.is_none() || *side == self.direction);
            facts.extend(
                known.map(|(_, name, value)| {
                    Fact::new(self.account, name, value).unit(&asset.symbol)
                }),
            );
        }
        facts
    }

    /// The most frequent counterparties, then the latest transfers.
    pub(super) fn details(&self) -> Vec<Fact> {
        let mut parties: Vec<_> =
            self.flows(|line| (line.counterparty, line.asset.id)).into_values().collect();
        parties.sort_by_key(|(.., times)| std::cmp::Reverse(*times));
        let mut facts = Vec::new();
        for (Line { counterparty, asset, .. }, flow, _) in
            parties.into_iter().take(MAX_COUNTERPARTY_FACTS)
        {
            let sides = [("received_from", flow.received), ("sent_to", flow.sent)];
            let sides = sides.into_iter().filter(|(_, units)| !units.is_zero());
            facts.extend(sides.map(|(name, units)| {
                Fact::new(counterparty, name, asset.whole(units)).unit(&asset.symbol)
            }));
        }
        for line in self.lines.iter().rev().take(MAX_TRANSFER_FACTS) {
            let Line { hash, counterparty, time, asset, .. } = line;
            let flag = line
                .flag
                .iter()
                .map(|flag| Fact::new(hash, "flagged", format!("token {}: {flag}", asset.id)));
            let amounts = line.counted.then(|| {
                [
                    Fact::new(hash, format!("amount_{}", line.direction), line.amount)
                        .unit(&asset.symbol),
                    Fact::new(hash, "counterparty", counterparty),
                    Fact::new(hash, "time", format!("{time:#}")),
                ]
            });
            let about = flag.chain(amounts.into_iter().flatten());
            facts.extend(about.map(|fact| fact.at_block(line.block)));
        }
        facts
    }

    pub(super) fn csv(&self) -> Result<String> {
        let columns = [
            "time",
            "block",
            "transaction",
            "direction",
            "counterparty",
            "amount",
            "symbol",
            "token",
            "counted",
            "flag",
        ];
        let rows = self.lines.iter().map(|line| {
            [
                format!("{:#}", line.time),
                line.block.to_string(),
                line.hash.to_string(),
                line.direction.to_owned(),
                line.counterparty.to_string(),
                line.amount.to_string(),
                line.asset.symbol.clone(),
                line.asset.id.to_string(),
                line.counted.to_string(),
                line.flag.clone().unwrap_or_default(),
            ]
        });
        csv(columns, rows)
    }
}

fn net(asset: &AssetInfo, flow: &Flow) -> String {
    let sign = if flow.sent > flow.received { "-" } else { "" };
    format!("{sign}{}", asset.whole(flow.received.abs_diff(flow.sent)))
}

/// Those of `hashes` that `account` signed or, as a Safe is, was called in.
async fn sent_by(evm: &Evm, account: Address, hashes: BTreeSet<B256>) -> Result<BTreeSet<B256>> {
    let reads: Vec<_> = hashes.iter().map(|hash| evm.transaction(*hash)).collect();
    let transactions = try_join_all(reads).await?.into_iter().flatten();
    Ok(transactions
        .filter(|it| it.from == account || it.to == Some(account))
        .map(|it| it.hash)
        .collect())
}

/// For each of `tokens` that calls itself like a listed one, that one's symbol.
async fn imitations(evm: &Evm, tokens: Vec<Address>) -> Result<BTreeMap<Address, String>> {
    let reads: Vec<_> = tokens.iter().map(|token| evm.token_symbol(*token)).collect();
    let claims = tokens.iter().zip(try_join_all(reads).await?);
    Ok(claims
        .filter_map(|(token, claim)| Some((*token, evm.network().imitated(&claim?)?)))
        .collect())
}
