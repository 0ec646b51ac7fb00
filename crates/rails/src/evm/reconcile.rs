//! Checking mined transactions against what was exported for somebody else to sign.

use avalanche_ai_approval::{EvmPayload, show_amount};
use avalanche_ai_books::Journal;
use avalanche_ai_chain::{Evm, Receipt, Transaction};
use avalanche_ai_evidence::{
    Output,
    record::{ApprovalRequested, Check, Comparison},
};
use avalanche_ai_simulate::{Call, mined_effects};
use avalanche_ai_store::Batch;
use avalanche_ai_types::{Address, B256, Fact, Problem, Result, Transfer, text::count};

use super::{
    compare::{Examined, comparison, effect_facts, examine},
    memo::Memo,
    rail::EvmRail,
    safe::execution::{self as safe, Execution},
};
use crate::outbox::export::{Export, Part};

/// How some transactions compare with one export.
struct Judgement {
    comparison: Comparison,
    facts: Vec<Fact>,
    /// The parts that make its calls, and that have settled nothing yet.
    news: Vec<Part>,
}

/// What one transaction does of an export.
struct Match {
    /// The parts that make exported calls, each with whether it has settled this export before.
    parts: Vec<(Part, bool)>,
    /// All that the exporting Safe executed in it.
    executions: Vec<Execution>,
    /// The places among those of the export's own.
    own: Vec<usize>,
}

/// One check of transactions against a task's exports.
pub struct Reconciliation<'a> {
    /// The rail.
    pub rail: &'a EvmRail,
    /// The chain on which the transactions are looked up.
    pub evm: &'a Evm,
    /// Where the finding is recorded.
    pub journal: &'a Journal,
}

impl Reconciliation<'_> {
    /// Compares the transactions `hashes` with the one of `exports` that they fit best, and settles
    /// that export if they are what was approved.
    pub async fn best_fit(&self, exports: &[ApprovalRequested], hashes: &[B256]) -> Result<Output> {
        let mut mined: Vec<(Transaction, Receipt)> = Vec::new();
        for &hash in hashes {
            let (tx, receipt) =
                futures::try_join!(self.evm.transaction(hash), self.evm.receipt(hash))?;
            let found = tx.zip(receipt).ok_or_else(|| {
                let message = format!("{hash} is not mined on {}", self.evm.network().name());
                let hint = "Give the hash that an explorer shows, not the Safe's own safeTxHash.";
                Problem::failed("not-mined", message, hint)
            })?;
            if mined.iter().all(|(tx, _)| tx.hash != hash) {
                mined.push(found);
            }
        }
        mined.sort_by_key(|(_, receipt)| (receipt.block_number, receipt.transaction_index));
        let mut judged = Vec::new();
        for (asked, payload) in exports.iter().filter_map(|it| Some((it, it.request.evm()?))) {
            // It is read first, so that settling it conflicts with any settlement since.
            let export = self.rail.outbox.export(&asked.request, payload).await?;
            judged.push((
                self.judge(asked, payload, &export, &mined).await?,
                asked,
                payload,
                export,
            ));
        }
        let best = judged.into_iter().min_by_key(|(judgement, ..)| judgement.comparison.verdict);
        let (Judgement { comparison, facts, news }, asked, payload, export) =
            best.ok_or_else(|| Problem::internal("no export"))?;
        let request = &asked.request;
        let verdict = match comparison.verdict {
            Check::Verified => "Paid as approved",
            Check::Unverifiable => "Not confirmed",
            Check::Failed => "Not as approved",
        };
        if comparison.verdict == Check::Verified {
            let mut writes = if news.is_empty() {
                Vec::new()
            } else {
                self.rail.outbox.settle(export, &news)?
            };
            if let Some(deployment) = Memo::of(asked)?.deploys {
                writes.extend(deployment.writes(payload, request.created)?);
            }
            self.journal.commit(Batch { records: Vec::new(), writes }).await?;
        }
        self.journal.note(&comparison)?;
        Ok(Output::new(format!(
            "{verdict}: {} ({}): {}.",
            request.title, request.task, comparison.detail
        ))
        .facts(facts))
    }

    async fn judge(
        &self,
        asked: &ApprovalRequested,
        payload: &EvmPayload,
        export: &Export,
        mined: &[(Transaction, Receipt)],
    ) -> Result<Judgement> {
        let request = &asked.request;
        let ends = |verdict, detail| {
            let comparison = comparison(request, verdict, detail)?;
            Ok(Judgement { comparison, facts: Vec::new(), news: Vec::new() })
        };
        let bound = &payload.network;
        if self.rail.books.chains.bind(self.evm.network()).await? != *bound {
            return ends(
                Check::Unverifiable,
                format!("it was exported for another chain than {} is now", bound.name),
            );
        }
        let mut left: Vec<Call> = payload.transactions.iter().map(Call::from).collect();
        let mut matches = Vec::new();
        for (tx, receipt) in mined {
            let hash = tx.hash;
            if asked.block.is_some_and(|block| receipt.block_number <= block) {
                return ends(Check::Failed, format!("{hash} was mined before this was asked for"));
            } else if !receipt.succeeded {
                return ends(Check::Failed, format!("{hash} reverted"));
            }
            match self.match_calls(export, payload.sender(), &mut left, tx, receipt).await? {
                Ok(found) => matches.push(found),
                Err(why_not) => return ends(Check::Failed, format!("{hash} {why_not}")),
            }
        }
        if !left.is_empty() {
            let detail = format!(
                "{} of the {} exported calls are in none of these transactions. Give every hash at once",
                left.len(),
                payload.transactions.len()
            );
            return ends(Check::Unverifiable, detail);
        }
        let parts = matches.iter().flat_map(|it| &it.parts);
        let news: Vec<_> = parts.filter(|(_, is_known)| !is_known).map(|(part, _)| *part).collect();
        if let Some(first) = export.settled_by.first().filter(|_| !news.is_empty()) {
            return ends(
                Check::Failed,
                format!("{first} had already paid it, so it was paid twice"),
            );
        }
        let receipts: Vec<Receipt> = mined.iter().map(|(_, receipt)| receipt.clone()).collect();
        let mut effects = mined_effects(self.evm, &receipts).await?;
        for (whole, Match { executions, own, .. }) in effects.iter_mut().zip(&matches) {
            if executions.len() > 1 || executions.iter().any(|it| it.refund.is_some()) {
                whole.effects =
                    safe::share(executions, own, whole, &payload.effects, payload.sender());
            }
        }
        let Examined { effects, assets, mut comparison } = examine(request, payload, effects)?;
        for refund in matches.iter().flat_map(Match::refunds) {
            let paid = show_amount(&assets, refund.asset, refund.amount);
            comparison.detail +=
                &format!(". The Safe also refunded a fee of {paid} to {}", refund.to);
        }
        let others: usize = matches.iter().map(|it| it.executions.len() - it.own.len()).sum();
        if others > 0 {
            let others = count(others, "other transaction");
            comparison.detail += &format!(". The Safe executed {others} with it, not checked here");
        }
        let mut facts = effect_facts(&effects, &assets);
        facts.extend(receipts.iter().map(|it| Fact::new(it.transaction_hash, "status", "mined")));
        Ok(Judgement { comparison, facts, news })
    }

    /// Takes the exported calls that a mined transaction makes out of `left`. The inner error says
    /// why it makes none.
    async fn match_calls(
        &self,
        export: &Export,
        from: Address,
        left: &mut Vec<Call>,
        tx: &Transaction,
        receipt: &Receipt,
    ) -> Result<Result<Match, String>> {
        let executions = safe::executions(from, tx, receipt);
        let mut why_not = format!("makes none of the exported calls of {from}");
        let (mut parts, mut own) = (Vec::new(), Vec::new());
        for place in 0..executions.len().max(1) {
            let execution = executions.get(place);
            let rest = match execution {
                Some(it) => it.calls.as_ref().and_then(|calls| without(left, calls)),
                None => without_loosely(left, from, tx, receipt),
            };
            let Some(rest) = rest.filter(|rest| rest.len() < left.len()) else { continue };
            let part = Part { hash: tx.hash, execution: (executions.len() > 1).then_some(place) };
            match self.rail.outbox.settled_by(&export.chain, part).await? {
                _ if execution.is_some_and(|it| !it.succeeded) => {
                    "succeeded, but the Safe's execution in it failed and paid nobody"
                        .clone_into(&mut why_not);
                }
                Some(other) if other != export.approval => {
                    why_not = format!("has already settled {other}")
                }
                settled => {
                    *left = rest;
                    parts.push((part, settled.is_some()));
                    own.extend(execution.map(|_| place));
                }
            }
        }
        Ok(if parts.is_empty() { Err(why_not) } else { Ok(Match { parts, executions, own }) })
    }
}

impl Match {
    fn refunds(&self) -> impl Iterator<Item = &Transfer> {
        self.own.iter().filter_map(|&place| self.executions.get(place)?.refund.as_ref())
    }
}

/// What is `left` once `calls` are made. None if one of them is not in it.
fn without(left: &[Call], calls: &[Call]) -> Option<Vec<Call>> {
    let mut rest = left.to_vec();
    for call in calls {
        rest.remove(rest.iter().position(|it| it == call)?);
    }
    Some(rest)
}

/// What is `left` after a transaction that has no execution of a Safe's owners: the sender's own,
/// or one in which a module acted for the Safe.
fn without_loosely(
    left: &[Call],
    from: Address,
    tx: &Transaction,
    receipt: &Receipt,
) -> Option<Vec<Call>> {
    if tx.from == from {
        return without(left, &[Call::from(tx)]);
    }
    // A module's calldata holds each call's target and data verbatim. The effects, which are
    // compared next, settle the amounts.
    let holds = |part: &[u8]| part.is_empty() || tx.input.windows(part.len()).any(|it| it == part);
    let is_made = |it: &Call| it.to.is_some_and(|to| holds(to.as_slice())) && holds(&it.data);
    safe::has_acted(from, receipt).then(|| left.iter().filter(|it| !is_made(it)).cloned().collect())
}
