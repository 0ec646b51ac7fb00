//! What came of an approval that was used. Nothing is called done before it is mined.

use std::time::Duration;

use avalanche_ai_approval::{ApprovalRequest, EvmPayload};
use avalanche_ai_chain::Receipt;
use avalanche_ai_evidence::{
    Output,
    record::{ApprovalRequested, Check, TransactionState, Transactions},
};
use avalanche_ai_simulate::mined_effects;
use avalanche_ai_types::{Effects, Fact, Problem, Result, U256, Wei, text::count};
use futures::future::try_join_all;

use super::{
    compare::{Examined, comparison, effect_facts, examine},
    memo::Memo,
    proposal::{Done, DoneStep},
    rail::EvmWrite,
    runs::{collection::ending, run::Instalment},
};
use crate::outbox::{
    Entry,
    submission::{OutboxTx, Submission},
};

const MAY_BE_PAID: &str = "It may have been paid. Look it up in an explorer before you pay again, \
    or ask again through a node that keeps its history.";

/// How far a write whose approval was used has got.
pub enum Progress {
    /// Its call is over.
    Ended(Result<Output>),
    /// A transaction of it may still be mined. This sentence says where that stands.
    InFlight(String),
}

impl EvmWrite<'_> {
    /// Follows a request's entry in the outbox for up to `patience`, and tells what came of it. An
    /// error means that this cannot be told for now.
    pub async fn conclude(
        &self,
        asked: &ApprovalRequested,
        payload: &EvmPayload,
        patience: Duration,
    ) -> Result<Progress> {
        let output = match self.rail.outbox.entry(&asked.request, payload).await? {
            Entry::Signed(submission) => {
                return self.await_mining(asked, payload, submission, patience).await;
            }
            Entry::Exported(export) => match export.settlement() {
                Some(settlement) => settlement.output(&asked.request),
                None => self.hand_over(asked, payload).await?,
            },
        };
        Ok(Progress::Ended(Ok(output)))
    }

    async fn await_mining(
        &self,
        asked: &ApprovalRequested,
        payload: &EvmPayload,
        submission: Submission,
        patience: Duration,
    ) -> Result<Progress> {
        let (submission, trouble) = self.rail.tracker().follow(submission, patience).await?;
        let record = Transactions { call: self.call, transactions: submission.transactions() };
        if self.journal.records::<Transactions>()?.last() != Some(&record) {
            self.journal.note(&record)?;
        }
        if let Some(tx) = submission.txs.iter().find(|tx| tx.is_in_flight()) {
            let trouble =
                trouble.map(|it| format!(" The last look failed: {it:#}")).unwrap_or_default();
            return Ok(Progress::InFlight(format!(
                "Not confirmed: {}.{trouble}",
                submission.describe(tx)
            )));
        }
        let memo = self.memo(asked).await?;
        if let Some(tx) = submission.txs.iter().find(|tx| tx.paid_by.is_none()) {
            let mut problem = self.undone(&asked.request, &submission, tx)?;
            if tx.is_unpaid() && memo.pays_file() {
                problem.hint += &format!(
                    " To pay only the rows that are left, call batch_pay again with continues={}.",
                    asked.request.task
                );
            }
            return Ok(Progress::Ended(Err(problem)));
        }
        self.report_mined(&asked.request, payload, &submission, memo).await.map(Progress::Ended)
    }

    /// The result of a submission whose every call was made. The inner error is the call's own.
    async fn report_mined(
        &self,
        request: &ApprovalRequest,
        payload: &EvmPayload,
        submission: &Submission,
        memo: Memo,
    ) -> Result<Result<Output>> {
        let evm = self.evm.fresh();
        let hashes = submission.txs.iter().filter_map(|tx| tx.paid_by);
        let receipts =
            try_join_all(hashes.map(|hash| evm.receipt(hash)).collect::<Vec<_>>()).await?;
        let receipts: Vec<Receipt> = receipts.into_iter().flatten().collect();
        let examined = match receipts.len() == submission.txs.len() {
            true => (mined_effects(&evm, &receipts).await)
                .and_then(|mined| examine(request, payload, mined))
                .map_err(|problem| problem.message),
            false => Err("the node no longer has every receipt".to_owned()),
        };
        let examined = match examined {
            Ok(examined) => examined,
            Err(why) => {
                let detail = format!("it was mined, and its effects could not be read: {why}");
                let comparison = comparison(request, Check::Unverifiable, detail)?;
                Examined { effects: Effects::default(), assets: payload.assets.clone(), comparison }
            }
        };
        if let Some(unknown) = memo.run.as_ref().and_then(|run| unknown_rows(run, receipts.len())) {
            self.journal.note(&examined.comparison)?;
            return Ok(Err(unknown));
        }

        let mut writes = Vec::new();
        if !self.in_background {
            writes.extend(ending(&self.rail.books.db, request.id).await?);
        }
        if let Some(deployment) = &memo.deploys {
            writes.extend(deployment.writes(payload, submission.time)?);
        }
        let mut output = self.summarize(&request.title, payload, submission, &receipts, &examined);
        // The title counts the rows of the whole file, so the reader has to be told how they split.
        if let Some(paid) = memo.run.as_ref().map(|run| run.paid.len()).filter(|&paid| paid > 0) {
            let sent = count(receipts.len(), "row");
            output = output.followed_by(&format!(
                "That is {sent} sent now, and {paid} that an earlier run had paid."
            ));
        }
        let Examined { effects, assets, comparison } = examined;
        let gap = (comparison.verdict != Check::Verified).then(|| comparison.detail.clone());
        let steps = submission.txs.iter().filter_map(|tx| {
            let contract =
                tx.unsigned.to.is_none().then(|| submission.from.create(tx.status.nonce));
            Some(DoneStep {
                label: tx.status.label.clone(),
                hash: tx.paid_by?,
                contract,
                earlier: false,
            })
        });
        let done = Done {
            from: submission.from,
            memo: memo.tool.clone(),
            steps: steps.collect(),
            effects,
            assets,
        };
        // These are committed with the call's result, so a run ends only once somebody is told.
        self.journal.note(&comparison)?;
        writes.into_iter().for_each(|write| self.journal.write(write));
        Ok(Ok(self.let_tool_report(output.gaps(gap), done, memo)))
    }

    /// Lets the tool add to the output, with the steps of earlier runs back in their places.
    pub(crate) fn let_tool_report(&self, output: Output, mut done: Done, memo: Memo) -> Output {
        for (place, step) in memo.run.into_iter().flat_map(|run| run.paid) {
            done.steps.insert(place.min(done.steps.len()), step);
        }
        (self.report)(&done, output)
    }

    /// The error of a submission in which the call of `transaction` is not known to have been made.
    fn undone(
        &self,
        request: &ApprovalRequest,
        submission: &Submission,
        tx: &OutboxTx,
    ) -> Result<Problem> {
        let done = submission.txs.iter().filter(|it| it.paid_by.is_some()).count();
        let (code, hint) = match tx.status.state {
            TransactionState::Untraceable => ("tx-untraceable", MAY_BE_PAID),
            TransactionState::Reverted => (
                "tx-reverted",
                "It changed nothing. `avalanche-ai call tx_explain hash=…` gives the reason.",
            ),
            TransactionState::Mined => {
                ("token-refused", "`avalanche-ai call token_check token=…` shows what may stop it.")
            }
            TransactionState::Replaced => ("tx-replaced", "It can never be mined now."),
            _ => (
                "nonce-used",
                "It can never be mined now. See what took its nonce before you pay again.",
            ),
        };
        let mut message = submission.describe(tx);
        if done > 0 {
            message += &format!(". {done} of the {} succeeded", submission.txs.len());
        }
        let is_lost = submission.txs.iter().any(OutboxTx::is_unpaid);
        let verdict = if is_lost { Check::Failed } else { Check::Unverifiable };
        self.journal.note(&comparison(request, verdict, message.clone())?)?;
        Ok(Problem::failed(code, message, hint))
    }

    /// The rail's own account of a request that was carried out.
    fn summarize(
        &self,
        title: &str,
        payload: &EvmPayload,
        submission: &Submission,
        receipts: &[Receipt],
        Examined { effects, assets, comparison }: &Examined,
    ) -> Output {
        let network = self.evm.network();
        let fees: Option<Vec<Wei>> = receipts.iter().map(Receipt::fee).collect();
        let fee = fees
            .filter(|it| !it.is_empty())
            .map(|fees| Wei(fees.iter().fold(U256::ZERO, |sum, it| sum.saturating_add(it.0))));
        let hashes: Vec<_> = submission.txs.iter().filter_map(|tx| tx.paid_by).collect();
        let block = submission.txs.iter().filter_map(|tx| tx.status.block).max();
        let mined = match hashes[..] {
            [only] => format!("Transaction {only} was mined"),
            _ => format!("{} were mined", count(hashes.len(), "transaction")),
        };
        let cost =
            fee.map(|fee| format!(", for a fee of {fee} {}", network.symbol())).unwrap_or_default();
        let stakes = if payload.network.is_sandbox() {
            " This was a rehearsal: no real funds moved."
        } else {
            ""
        };
        let deployed = receipts.iter().filter_map(|receipt| receipt.contract_address);
        let deployed: String = deployed.map(|it| format!(" The contract is at {it}.")).collect();
        let outcome = match comparison.verdict {
            Check::Failed => "Not as approved",
            // The approver was told that a precompile's effects cannot be measured.
            Check::Unverifiable if !payload.inconclusive => "Mined, and not proven",
            _ => "Done",
        };
        let summary =
            format!("{outcome}: {title}. {mined} on {}{cost}.{deployed}{stakes}", network.name());

        let mut facts = effect_facts(effects, assets);
        facts.extend(fee.map(|fee| Fact::new(submission.from, "fee", fee).unit(network.symbol())));
        facts.extend(hashes.iter().map(|hash| Fact::new(hash, "status", "mined")));
        facts.sort_by_cached_key(|fact| fact.subject != submission.from.to_string());
        for fact in &mut facts {
            (fact.network, fact.block) = (Some(network.name().to_owned()), block);
        }
        Output::new(summary).facts(facts).with("transactions", submission.transactions())
    }
}

/// The error of a run that is not done, since some of its rows may or may not be paid.
pub(crate) fn unknown_rows(run: &Instalment, paid_now: usize) -> Option<Problem> {
    let message = format!(
        "whether {} of the file got paid is unknown, so it was not sent again: {}. The other {} paid",
        count(run.unknown.len(), "row"),
        run.unknown.first()?,
        match run.paid.len() + paid_now {
            1 => "row is".to_owned(),
            paid => format!("{paid} rows are"),
        },
    );
    Some(Problem::failed("tx-untraceable", message, MAY_BE_PAID))
}
