//! Which transfers are the payment that was asked about, and which only resemble it.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroUsize,
};

use avalanche_ai_chain::{Evm, Receipt};
use avalanche_ai_gate::Output;
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, B256, Decimal, Fact, Result, TaskId, Transfer, U256, text::count,
};

use crate::{
    basic::amount_in_words,
    carried::Carried,
    history::{assets_of, block_times, looks_like},
    primary::date,
};

/// The most payments, and the most near misses, that are listed.
const MAX_LISTED: usize = 20;

/// The payment in question. What is not given matches anything.
pub(super) struct Wanted {
    pub(super) from: Option<Address>,
    pub(super) to: Option<Address>,
    pub(super) asset: Option<AssetId>,
    pub(super) amount: Option<Decimal>,
    /// How many of the latest, if not all.
    pub(super) last: Option<NonZeroUsize>,
    /// The wrapped coin's contract. What is sent there stays the sender's.
    pub(super) wrapper: Option<Address>,
}

/// A transfer that a transaction claims or tried.
pub(super) struct Candidate {
    pub(super) transfer: Transfer,
    pub(super) hash: B256,
    pub(super) block: u64,
    pub(super) fate: Fate,
}

/// What a search turned up.
pub(super) struct Seen<'a> {
    pub(super) candidates: Vec<Candidate>,
    /// What failed inside the transaction, where one was asked about.
    pub(super) carried: &'a Carried,
    /// Payments between the parties that were exported and are not reconciled, with their tasks.
    pub(super) exports: Vec<(TaskId, Transfer)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Mined,
    Failed,
    /// Signed here, and not mined yet.
    Pending,
    /// Moved only for the gas or the value of a carried call.
    Overhead,
}

impl Fate {
    pub(super) fn of(receipt: &Receipt) -> Self {
        if receipt.succeeded { Self::Mined } else { Self::Failed }
    }
}

impl Wanted {
    /// Whether a transfer is between the right parties, or could be taken for one that is.
    pub(super) fn concerns(&self, from: Address, to: Address) -> bool {
        let resembles = |wanted: Option<Address>, it| {
            wanted.is_none_or(|wanted| wanted == it || looks_like(wanted, it))
        };
        resembles(self.from, from) && resembles(self.to, to)
    }

    /// Whether a transfer that was approved here is the payment.
    fn is(&self, transfer: &Transfer, asset: &AssetInfo) -> bool {
        self.from.is_none_or(|it| it == transfer.from)
            && self.to.is_none_or(|it| it == transfer.to)
            && self.asset.is_none_or(|it| it == asset.id)
            && self.amount.is_none_or(|it| it == asset.whole(transfer.amount))
    }

    /// Why a candidate that [concerns](Self::concerns) the payment is not it.
    fn objection(&self, candidate: &Candidate, asset: Option<&AssetInfo>) -> Option<String> {
        let Transfer { from, to, amount, .. } = candidate.transfer;
        let mut objections = Vec::new();
        for (wanted, actual) in [(self.from, from), (self.to, to)] {
            let wanted = wanted.filter(|wanted| *wanted != actual);
            objections.extend(wanted.map(|wanted| format!("{actual} is a look-alike of {wanted}")));
        }
        objections.extend(
            match asset {
                None => Some("its contract is no ERC-20 token"),
                Some(asset) if !asset.listed && self.asset != Some(asset.id) => {
                    Some("its token is not listed, and any contract can forge such an event")
                }
                Some(asset) if self.asset.is_some_and(|it| it != asset.id) => {
                    Some("it is in another asset")
                }
                Some(_) if amount.is_zero() => Some("it moves nothing"),
                Some(_) if candidate.fate == Fate::Failed => Some("its transaction failed"),
                Some(asset)
                    if asset.id == AssetId::Native
                        && self.to.is_none()
                        && self.wrapper == Some(to) =>
                {
                    Some("it only wraps the coin")
                }
                Some(_) if candidate.fate == Fate::Overhead => {
                    Some("it only funds a call that the transaction carried")
                }
                Some(asset) if self.amount.is_some_and(|it| it != asset.whole(amount)) => {
                    Some("the amount differs")
                }
                Some(_) => None,
            }
            .map(str::to_owned),
        );
        (!objections.is_empty()).then(|| objections.join(", and "))
    }

    fn in_words(&self, asset: Option<&AssetInfo>) -> String {
        let what = match (self.amount, asset) {
            (Some(amount), Some(asset)) => format!(" of {amount} {}", asset.symbol),
            (Some(amount), None) => format!(" of {amount}"),
            (None, Some(asset)) => format!(" in {}", asset.symbol),
            (None, None) => String::new(),
        };
        let party =
            |cue, it: Option<Address>| it.map(|it| format!(" {cue} {it}")).unwrap_or_default();
        format!("{what}{}{}", party("from", self.from), party("to", self.to))
    }

    /// The answer, given all that was seen in `place`.
    pub(super) async fn judge(&self, evm: &Evm, seen: Seen<'_>, place: &str) -> Result<Output> {
        let Seen { mut candidates, carried, exports } = seen;
        candidates.sort_by_key(|it| std::cmp::Reverse(it.block));
        let transfers =
            candidates.iter().map(|it| &it.transfer).chain(exports.iter().map(|it| &it.1));
        let assets = assets(evm, transfers.map(|it| it.asset).chain(self.asset)).await?;
        let (mut payments, mut pending, mut misses) = (Vec::new(), Vec::new(), Vec::new());
        for candidate in &candidates {
            let asset = assets.get(&candidate.transfer.asset);
            match (self.objection(candidate, asset), asset) {
                (None, Some(_)) if candidate.fate == Fate::Pending => pending.push(candidate.hash),
                (None, Some(asset)) => payments.push((candidate, asset)),
                (objection, _) => misses.push((candidate, asset, objection.unwrap_or_default())),
            }
        }
        let found = payments.len();
        payments.truncate(self.last.map_or(found, NonZeroUsize::get));

        let exports: Vec<_> = (exports.iter())
            .filter_map(|(task, transfer)| Some((task, transfer, assets.get(&transfer.asset)?)))
            .collect();
        let is_exported = exports.iter().any(|(_, transfer, asset)| self.is(transfer, asset));

        let wanted = self.in_words(self.asset.and_then(|id| assets.get(&id)));
        let (status, headline) = match payments.len() {
            0 if !pending.is_empty() => {
                ("pending", format!("A payment{wanted} is on its way. Do not pay again."))
            }
            0 if is_exported => (
                "pending",
                format!(
                    "A payment{wanted} was exported for signing, and none was found {place}. Do not \
                     pay again: it may be waiting in a wallet or a Safe."
                ),
            ),
            0 if carried.has_failed() => (
                "failed",
                format!("Not paid: no payment{wanted} was made {place}, which was mined."),
            ),
            0 => ("not-found", format!("No payment{wanted} was found {place}.")),
            // With no payee given, the call that failed may be the payment that was meant.
            number if carried.has_failed() && self.to.is_none() => {
                let payments = count(number, "payment");
                ("partly-paid", format!("Partly paid: {payments}{wanted} {place}."))
            }
            number if number < found => (
                "paid",
                format!(
                    "Paid: {}{wanted} {place}. What follows is of the last {number} only.",
                    count(found, "payment")
                ),
            ),
            number => ("paid", format!("Paid: {}{wanted} {place}.", count(number, "payment"))),
        };
        let mut lines = [vec![headline], carried.sentences()].concat();
        let mut facts = vec![
            Fact::new("payment", "status", status),
            Fact::new("payment", "matches", payments.len()),
        ];
        for hash in pending.into_iter().take(MAX_LISTED) {
            lines.push(format!(
                "- Signed here and not mined yet: {hash}. `avalanche-ai outbox list` follows it."
            ));
            facts.push(Fact::new("payment", "pending_in", hash));
        }
        for (task, Transfer { from, to, amount, .. }, asset) in exports.iter().take(MAX_LISTED) {
            lines.push(format!(
                "- Exported and not reconciled: {} from {from} to {to}, by {task}. Once it is \
                 mined: avalanche-ai tasks reconcile {task} HASH",
                amount_in_words(asset, *amount)
            ));
            facts.push(Fact::new("payment", "exported_by", task));
            facts.push(Fact::new(task, "to_be_sent", asset.whole(*amount)).unit(&asset.symbol));
        }
        list_payments(evm, &payments, &mut lines, &mut facts).await?;
        for (Candidate { transfer, hash, block, .. }, asset, objection) in
            misses.iter().take(MAX_LISTED)
        {
            let what = asset.map_or_else(
                || format!("an event of {}", transfer.asset),
                |it| amount_in_words(it, transfer.amount),
            );
            lines.push(format!(
                "- Not counted: {what} to {} in {hash}, because {objection}.",
                transfer.to
            ));
            facts.push(Fact::new(hash, "not_counted", objection).at_block(*block));
        }
        if payments.len().max(misses.len()).max(exports.len()) > MAX_LISTED {
            lines.push(format!("Only the latest {MAX_LISTED} of each kind are listed."));
        }
        Ok(Output::new(lines.join("\n")).facts(facts))
    }
}

/// The totals, and each of the latest payments.
async fn list_payments(
    evm: &Evm,
    payments: &[(&Candidate, &AssetInfo)],
    lines: &mut Vec<String>,
    facts: &mut Vec<Fact>,
) -> Result<()> {
    let mut totals = BTreeMap::new();
    for (candidate, asset) in payments {
        let (_, total) = totals.entry(asset.id).or_insert((*asset, U256::ZERO));
        *total = total.saturating_add(candidate.transfer.amount);
    }
    for (asset, total) in totals.into_values() {
        facts.push(Fact::new("payment", "total", asset.whole(total)).unit(&asset.symbol));
        lines.extend(
            (payments.len() > 1).then(|| format!("In all {}.", amount_in_words(asset, total))),
        );
    }

    let times =
        block_times(evm, payments.iter().take(MAX_LISTED).map(|it| it.0.block).collect()).await?;
    for (&Candidate { transfer: Transfer { from, to, amount, .. }, hash, block, .. }, asset) in
        payments.iter().copied().take(MAX_LISTED)
    {
        let time = times.get(&block).copied().unwrap_or_default();
        lines.push(format!(
            "- {} from {from} to {to} on {}, in {hash}",
            amount_in_words(asset, amount),
            date(time)
        ));
        let details = [
            Fact::new(hash, "amount", asset.whole(amount)).unit(&asset.symbol),
            Fact::new(hash, "from", from),
            Fact::new(hash, "to", to),
            Fact::new(hash, "time", format!("{time:#}")),
        ];
        facts.extend(details.map(|fact| fact.at_block(block)));
    }
    Ok(())
}

async fn assets(
    evm: &Evm,
    ids: impl Iterator<Item = AssetId>,
) -> Result<BTreeMap<AssetId, AssetInfo>> {
    let tokens: BTreeSet<_> = ids
        .filter_map(|id| if let AssetId::Token(token) = id { Some(token) } else { None })
        .collect();
    let all = assets_of(evm, tokens).await?.into_values().chain([evm.network().coin()]);
    Ok(all.map(|asset| (asset.id, asset)).collect())
}
