//! Checking mined transactions against what was exported for somebody else to sign.

use alloy_primitives::keccak256;
use avalanche_ai_chain::{Receipt, Transaction};
use avalanche_ai_evidence::record::{
    ApprovalRequested, ApprovalState, Case, Check, Comparison, Decision,
};
use avalanche_ai_policy::ApprovalRequest;
use avalanche_ai_store::{Batch, Expect, Write};
use avalanche_ai_types::{ApprovalId, B256, Fact, Problem, Result, TaskId, UnsignedTx, Verdict};
use serde_json::json;

use super::{
    compare::{comparison, examine},
    conclude::effect_facts,
    realm::{Realm, bound_network},
    request::{sender, sends},
};
use crate::{Context, Gate, Output, Scope};

/// By hash, the export that a transaction has settled; by export, the first such hash.
const RECONCILED: &str = "reconciled";
/// What a Safe emits when the call that it was asked to make has succeeded.
const SAFE_SUCCESSES: [&str; 2] =
    ["ExecutionSuccess(bytes32,uint256)", "ExecutionFromModuleSuccess(address)"];

impl Gate {
    /// The requests among a task's `cases` that were exported.
    pub fn exports(task: TaskId, cases: Vec<Case>) -> Result<Vec<ApprovalRequested>> {
        let used =
            cases.into_iter().filter(|case| case.state == ApprovalState::Used).map(|it| it.asked);
        let exports: Vec<_> =
            used.filter(|it| it.request.network.is_some() && !sends(&it.request)).collect();
        if exports.is_empty() {
            let hint = "Only a call with export=true, once approved, has something to reconcile.";
            return Err(Problem::input("not-exported", format!("{task} exported nothing"), hint));
        }
        Ok(exports)
    }

    /// Records, as a call in `scope`, how the transactions `hashes` compare with the one of
    /// `exports` that they fit best.
    pub async fn reconcile(
        &self,
        scope: &Scope,
        exports: &[ApprovalRequested],
        hashes: &[B256],
    ) -> Result<()> {
        let context = Context::new(self, scope, self.networks().resolve(&scope.network)?);
        let call = scope.journal.next_call();
        scope.journal.note(&Decision {
            call,
            tool: "reconcile".to_owned(),
            arguments: json!({"task": exports.first().map(|it| it.request.task), "hashes": hashes}),
            domain: None,
            network: Some(scope.network.clone()),
            verdict: Verdict::Allow,
            rules: vec!["baseline-allow".to_owned()],
        })?;
        let output = self.best_fit(&context, exports, hashes).await;
        scope.journal.note(&context.conclude(call, output)).map(drop)
    }

    async fn best_fit(
        &self,
        context: &Context,
        exports: &[ApprovalRequested],
        hashes: &[B256],
    ) -> Result<Output> {
        let mut mined: Vec<(Transaction, Receipt)> = Vec::new();
        for &hash in hashes {
            let (tx, receipt) =
                futures::try_join!(context.evm().transaction(hash), context.evm().receipt(hash))?;
            let found = tx.zip(receipt).ok_or_else(|| {
                let message = format!("{hash} is not mined on {}", context.network().name());
                let hint = "Give the hash that an explorer shows, not the Safe's own safeTxHash.";
                Problem::failed("not-mined", message, hint)
            })?;
            if mined.iter().all(|(tx, _)| tx.hash != hash) {
                mined.push(found);
            }
        }
        mined.sort_by_key(|(_, receipt)| (receipt.block_number, receipt.transaction_index));
        let mut judged = Vec::new();
        for asked in exports {
            judged.push((self.judge(context, asked, &mined).await?, &asked.request));
        }
        let best = judged.into_iter().min_by_key(|((comparison, _), _)| comparison.verdict);
        let ((comparison, facts), request) = best.ok_or_else(|| Problem::internal("no export"))?;
        let verdict = match comparison.verdict {
            Check::Verified => "Paid as approved",
            Check::Unverifiable => "Not confirmed",
            Check::Failed => "Not as approved",
        };
        if comparison.verdict == Check::Verified {
            let (realm, mut writes) = (Realm::of(bound_network(request)?), Vec::new());
            for (tx, _) in &mined {
                let key = realm.key(tx.hash);
                if self.store().get(RECONCILED, &key).await?.is_none() {
                    writes.push(Write::put(RECONCILED, key, &request.id)?.expect(Expect::Absent));
                }
            }
            if let Some((first, _)) = mined.first().filter(|_| !writes.is_empty()) {
                let settled = Write::put(RECONCILED, request.id, &first.hash)?;
                writes.push(settled.expect(Expect::Absent));
            }
            context.scope.journal.commit(Batch { records: Vec::new(), writes }).await?;
        }
        context.scope.journal.note(&comparison)?;
        Ok(Output::new(format!(
            "{verdict}: {} ({}): {}.",
            request.title, request.task, comparison.detail
        ))
        .facts(facts))
    }

    async fn judge(
        &self,
        context: &Context,
        asked: &ApprovalRequested,
        mined: &[(Transaction, Receipt)],
    ) -> Result<(Comparison, Vec<Fact>)> {
        let request = &asked.request;
        let ends = |verdict, detail| Ok((comparison(request, verdict, detail)?, Vec::new()));
        let bound = bound_network(request)?;
        if self.bind(context.network()).await? != *bound {
            return ends(
                Check::Unverifiable,
                format!("it was exported for another chain than {} is now", bound.name),
            );
        }
        let mut left: Vec<&UnsignedTx> = request.transactions.iter().collect();
        let mut is_news = false;
        for (tx, receipt) in mined {
            let hash = tx.hash;
            let claimed = self.store().get(RECONCILED, &Realm::of(bound).key(hash)).await?;
            is_news |= claimed.is_none();
            if let Some(other) = claimed
                .map(|it| it.read::<ApprovalId>())
                .transpose()?
                .filter(|it| *it != request.id)
            {
                return ends(Check::Failed, format!("{hash} has already settled {other}"));
            } else if asked.block.is_some_and(|block| receipt.block_number <= block) {
                return ends(Check::Failed, format!("{hash} was mined before this was asked for"));
            } else if !receipt.succeeded {
                return ends(Check::Failed, format!("{hash} reverted"));
            } else if !strike(request, &mut left, tx, receipt) {
                return ends(
                    Check::Failed,
                    format!("{hash} makes none of the exported calls of {}", sender(request)),
                );
            }
        }
        if !left.is_empty() {
            let detail = format!(
                "{} of the {} exported calls are in none of these transactions. Give every hash at once",
                left.len(),
                request.transactions.len()
            );
            return ends(Check::Unverifiable, detail);
        }
        let settled = self.store().get(RECONCILED, &request.id.to_string()).await?;
        if let Some(first) = settled.map(|it| it.read::<B256>()).transpose()?.filter(|_| is_news) {
            return ends(
                Check::Failed,
                format!("{first} had already paid it, so it was paid twice"),
            );
        }
        let receipts: Vec<Receipt> = mined.iter().map(|(_, receipt)| receipt.clone()).collect();
        let examined = examine(context.evm(), request, &receipts).await?;
        let mut facts = effect_facts(&examined.effects, &examined.assets);
        facts.extend(receipts.iter().map(|it| Fact::new(it.transaction_hash, "status", "mined")));
        Ok((examined.comparison, facts))
    }
}

/// Takes the exported calls that a mined transaction makes out of `left`. False if it makes none.
fn strike(
    request: &ApprovalRequest,
    left: &mut Vec<&UnsignedTx>,
    tx: &Transaction,
    receipt: &Receipt,
) -> bool {
    let (from, before) = (sender(request), left.len());
    let is_success = |topic: &B256| SAFE_SUCCESSES.iter().any(|event| keccak256(event) == *topic);
    if tx.from == from {
        let same = |it: &&UnsignedTx| (it.to, it.value.0, &it.data) == (tx.to, tx.value, &tx.input);
        if let Some(place) = left.iter().position(same) {
            left.remove(place);
        }
    } else if receipt
        .logs
        .iter()
        .any(|log| log.address == from && log.topics.first().is_some_and(is_success))
    {
        // Safe's calldata holds each call's target and data verbatim, alone or packed by MultiSend.
        // The effects, which are compared next, settle the amounts.
        let holds =
            |part: &[u8]| part.is_empty() || tx.input.windows(part.len()).any(|it| it == part);
        left.retain(|it| !(it.to.is_some_and(|to| holds(to.as_slice())) && holds(&it.data)));
    }
    left.len() < before
}
