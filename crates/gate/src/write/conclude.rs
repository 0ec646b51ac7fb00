//! What came of an approval that was used. Nothing is called done before it is mined.

use avalanche_ai_chain::Receipt;
use avalanche_ai_evidence::record::{Case, Check, Status, TransactionState, Transactions};
use avalanche_ai_policy::ApprovalRequest;
use avalanche_ai_simulate::mined_effects;
use avalanche_ai_types::{
    Address, ApprovalId, AssetInfo, Effects, Fact, Problem, Result, U256, Wei, text::count,
};
use futures::future::try_join_all;

use super::{
    call::{Next, Writing},
    compare::{Examined, comparison, examine},
    dry_run,
    outbox::{Parcel, Shipment},
    propose::Memo,
    request::{is_rehearsal, sends},
    runs::Instalment,
    tool::{Done, DoneStep},
};
use crate::{Output, catalog::Parsed};

const MAY_BE_PAID: &str = "It may have been paid. Look it up in an explorer before you pay again, \
    or ask again through a node that keeps its history.";

impl Writing<'_> {
    /// Gives the result of the call that was first made under `approval`.
    pub(super) async fn repeat(&self, approval: ApprovalId) -> Result<Next> {
        if self.is_dry_run()? {
            return Ok(Next::End(Ok(dry_run::repeat_of(approval))));
        }
        let case = self.gate.case(approval).await?;
        let preface = format!(
            "Nothing new was done: the same call was made under {approval}, and this is its result. To do it a second time on purpose, add again=true or --again, or give a new idempotency_key."
        );
        Ok(match self.conclude(&case).await {
            Next::End(output) => {
                Next::End(output.map(|it| it.prefaced(&preface).with("repeat_of", approval)))
            }
            Next::Wait(status, note) => Next::Wait(status, format!("{preface} {note}")),
            next => next,
        })
    }

    pub(super) async fn conclude(&self, case: &Case) -> Next {
        let request = &case.asked.request;
        let concluded = match request.network {
            Some(_) if sends(request) => self.await_mining(case).await,
            Some(_) => match self.gate.settlement(request).await {
                Ok(Some(settlement)) => Ok(Next::End(Ok(settlement.output(request)))),
                Ok(None) => self.export(&case.asked).await.map(|output| Next::End(Ok(output))),
                Err(problem) => Err(problem),
            },
            None => Ok(Next::End(Err(Problem::failed(
                "interrupted",
                format!("{} was interrupted, and may have run in whole or in part", request.tool),
                "It is never run twice. Look at what it left, and ask again if need be.",
            )))),
        };
        concluded.unwrap_or_else(|problem| {
            let note = format!(
                "{} is used, and its outcome cannot be told for now: {problem:#} {}",
                request.id,
                self.go_on_hint()
            );
            Next::Wait(Status::Running, note)
        })
    }

    fn go_on_hint(&self) -> String {
        format!(
            "Do not ask for it again. To go on: avalanche-ai tasks resume {}",
            self.scope().journal.task()
        )
    }

    async fn await_mining(&self, case: &Case) -> Result<Next> {
        let (request, journal) = (&case.asked.request, &self.scope().journal);
        let (shipment, trouble) = self.gate.follow(request.id, self.patience).await?;
        let record = Transactions { call: self.number, transactions: shipment.transactions() };
        if journal.records::<Transactions>()?.last() != Some(&record) {
            journal.note(&record)?;
        }
        if let Some(parcel) = shipment.parcels.iter().find(|parcel| parcel.is_in_flight()) {
            let trouble =
                trouble.map(|it| format!(" The last look failed: {it:#}")).unwrap_or_default();
            let note = format!(
                "Not confirmed: {}.{trouble} {}",
                fate(&shipment, parcel),
                self.go_on_hint()
            );
            return Ok(Next::Wait(Status::Running, note));
        }
        if let Some(parcel) = shipment.parcels.iter().find(|parcel| parcel.carried_by.is_none()) {
            let mut problem = self.undone(request, &shipment, parcel)?;
            if parcel.is_unpaid() && self.memo(&case.asked).await?.pays_file() {
                problem.hint += &format!(
                    " To pay only the rows that are left, call batch_pay again with continues={}.",
                    request.task
                );
            }
            return Ok(Next::End(Err(problem)));
        }

        let evm = self.context.evm().fresh();
        let hashes = shipment.parcels.iter().filter_map(|parcel| parcel.carried_by);
        let receipts =
            try_join_all(hashes.map(|hash| evm.receipt(hash)).collect::<Vec<_>>()).await?;
        let receipts: Vec<Receipt> = receipts.into_iter().flatten().collect();
        let examined = match receipts.len() == shipment.parcels.len() {
            true => (mined_effects(&evm, &receipts).await)
                .and_then(|mined| examine(request, mined))
                .map_err(|problem| problem.message),
            false => Err("the node no longer has every receipt".to_owned()),
        };
        let Examined { effects, assets, comparison } = match examined {
            Ok(examined) => examined,
            Err(why) => {
                let detail = format!("it was mined, and its effects could not be read: {why}");
                let comparison = comparison(request, Check::Unverifiable, detail)?;
                Examined { effects: Effects::default(), assets: request.assets.clone(), comparison }
            }
        };
        let memo = self.memo(&case.asked).await?;
        if let Some(unknown) = memo.run.as_ref().and_then(|run| unknown_rows(run, receipts.len())) {
            journal.note(&comparison)?;
            return Ok(Next::End(Err(unknown)));
        }
        let mut writes = Vec::from_iter(self.context.ending_run(request.id).await?);
        if let Some(deployment) = &memo.deploys {
            writes.extend(deployment.writes(request, shipment.time)?);
        }
        let gap = (comparison.verdict != Check::Verified).then(|| comparison.detail.clone());
        let output =
            self.account(request, comparison.verdict, &shipment, &receipts, (&effects, &assets));
        // The title is that of the whole file.
        let earlier = memo.run.as_ref().map(|run| run.paid.len()).filter(|&paid| paid > 0);
        let output = match earlier {
            Some(paid) => output.followed_by(&format!(
                "That is {} sent now, and {paid} that an earlier run had paid.",
                count(receipts.len(), "row")
            )),
            None => output,
        };
        let output = output.gaps(gap);
        let steps = shipment.parcels.iter().filter_map(|parcel| {
            let hash = parcel.carried_by?;
            let contract =
                parcel.unsigned.to.is_none().then(|| shipment.from.create(parcel.status.nonce));
            Some(DoneStep { label: parcel.status.label.clone(), hash, contract, earlier: false })
        });
        let output = self.report(
            output,
            Done {
                from: shipment.from,
                memo: memo.tool.clone(),
                steps: steps.collect(),
                effects,
                assets,
            },
            memo,
        )?;
        journal.note(&comparison)?;
        writes.into_iter().for_each(|write| journal.write(write));
        Ok(Next::End(Ok(output)))
    }

    /// The result of a proposal whose every step an earlier run has paid.
    pub(super) async fn nothing_left(
        &self,
        title: &str,
        from: Address,
        memo: Memo,
    ) -> Result<Output> {
        let run = memo.run.as_ref().ok_or_else(|| Problem::internal("steps are paid by no run"))?;
        unknown_rows(run, 0).map_or(Ok(()), Err)?;
        if self.is_dry_run()? {
            return Ok(dry_run::outcome(&format!("{title}: an earlier run has paid every row.")));
        }
        let output = Output::new(format!(
            "Nothing more was sent. {title}: an earlier run had signed all {}, and they are paid. To pay them a second time, add again=true or --again.",
            count(run.paid.len(), "row"),
        ));
        let mined = run.paid.iter().map(|(_, step)| Fact::new(step.hash, "status", "mined"));
        let output = output.facts(mined.map(|fact| fact.on(self.context.network().name())));
        let ending = run.ending_continued(self.gate.now())?.filter(|_| !self.scope().in_background);
        let done = Done {
            from,
            memo: memo.tool.clone(),
            steps: Vec::new(),
            effects: Effects::default(),
            assets: Vec::new(),
        };
        let output = self.report(output, done, memo)?;
        ending.into_iter().for_each(|write| self.scope().journal.write(write));
        Ok(output)
    }

    /// Lets the tool add to the output, with the steps of earlier runs back in their places.
    fn report(&self, output: Output, mut done: Done, memo: Memo) -> Result<Output> {
        for (place, step) in memo.run.into_iter().flat_map(|run| run.paid) {
            done.steps.insert(place.min(done.steps.len()), step);
        }
        Ok(match self.parse()? {
            Parsed::Chain(call, _) => call.reporter()(&done, output),
            _ => output,
        })
    }

    /// The error of a shipment in which the call of `parcel` is not known to have been made.
    fn undone(
        &self,
        request: &ApprovalRequest,
        shipment: &Shipment,
        parcel: &Parcel,
    ) -> Result<Problem> {
        let done = shipment.parcels.iter().filter(|it| it.carried_by.is_some()).count();
        let (code, hint) = match parcel.status.state {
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
        let mut message = fate(shipment, parcel);
        if done > 0 {
            message += &format!(". {done} of the {} succeeded", shipment.parcels.len());
        }
        let is_lost = shipment.parcels.iter().any(Parcel::is_unpaid);
        let verdict = if is_lost { Check::Failed } else { Check::Unverifiable };
        self.scope().journal.note(&comparison(request, verdict, message.clone())?)?;
        Ok(Problem::failed(code, message, hint))
    }

    /// The gate's own account of a request that was carried out.
    fn account(
        &self,
        request: &ApprovalRequest,
        verdict: Check,
        shipment: &Shipment,
        receipts: &[Receipt],
        (effects, assets): (&Effects, &[AssetInfo]),
    ) -> Output {
        let network = self.context.network();
        let fees: Option<Vec<Wei>> = receipts.iter().map(Receipt::fee).collect();
        let fee = fees
            .filter(|it| !it.is_empty())
            .map(|fees| Wei(fees.iter().fold(U256::ZERO, |sum, it| sum.saturating_add(it.0))));
        let hashes: Vec<_> =
            shipment.parcels.iter().filter_map(|parcel| parcel.carried_by).collect();
        let block = shipment.parcels.iter().filter_map(|parcel| parcel.status.block).max();
        let mined = match hashes[..] {
            [only] => format!("Transaction {only} was mined"),
            _ => format!("{} were mined", count(hashes.len(), "transaction")),
        };
        let cost =
            fee.map(|fee| format!(", for a fee of {fee} {}", network.symbol())).unwrap_or_default();
        let stakes =
            if is_rehearsal(request) { " This was a rehearsal: no real funds moved." } else { "" };
        let deployed = receipts.iter().filter_map(|receipt| receipt.contract_address);
        let deployed: String = deployed.map(|it| format!(" The contract is at {it}.")).collect();
        let outcome = match verdict {
            Check::Failed => "Not as approved",
            // The approver was told that a precompile's effects cannot be measured.
            Check::Unverifiable if !request.inconclusive => "Mined, and not proven",
            _ => "Done",
        };
        let summary = format!(
            "{outcome}: {}. {mined} on {}{cost}.{deployed}{stakes}",
            request.title,
            network.name()
        );

        let mut facts = effect_facts(effects, assets);
        facts.extend(fee.map(|fee| Fact::new(shipment.from, "fee", fee).unit(network.symbol())));
        facts.extend(hashes.iter().map(|hash| Fact::new(hash, "status", "mined")));
        facts.sort_by_cached_key(|fact| fact.subject != shipment.from.to_string());
        for fact in &mut facts {
            (fact.network, fact.block) = (Some(network.name().to_owned()), block);
        }
        Output::new(summary).facts(facts).with("transactions", shipment.transactions())
    }
}

/// The error of a run that is not done, since some of its rows may or may not be paid.
fn unknown_rows(run: &Instalment, paid_now: usize) -> Option<Problem> {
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

/// What is known of a transaction that has not made its call, in a clause.
pub(super) fn fate(shipment: &Shipment, parcel: &Parcel) -> String {
    let status = &parcel.status;
    let state = match status.state {
        TransactionState::Signed => "is signed, and no node has taken it".to_owned(),
        TransactionState::Unknown => {
            "was sent with no answer, so its outcome is unknown".to_owned()
        }
        TransactionState::Pending => "is pending".to_owned(),
        TransactionState::Mined => "was mined, and the token paid nothing".to_owned(),
        TransactionState::Reverted => format!(
            "was mined in block {} and reverted, after spending {} gas",
            status.block.unwrap_or_default(),
            status.gas_used.unwrap_or_default()
        ),
        state => format!("is {}", state.name()),
    };
    let which =
        if shipment.parcels.len() > 1 { format!(" ({})", status.label) } else { String::new() };
    let detail = status.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    format!("transaction {}{which} on {} {state}{detail}", status.hash, status.network)
}

pub(super) fn effect_facts(effects: &Effects, assets: &[AssetInfo]) -> Vec<Fact> {
    let mut facts = Vec::new();
    for it in &effects.balance_changes {
        let name = if it.change.is_negative() { "sent" } else { "received" };
        let units = it.change.unsigned_abs();
        if let Some(asset) = assets.iter().find(|asset| asset.id == it.asset) {
            facts.push(Fact::new(it.account, name, asset.whole(units)).unit(&asset.symbol));
            let unit = format!("base units of {}", asset.symbol);
            facts.push(Fact::new(it.account, format!("{name}_base_units"), units).unit(unit));
        }
    }
    for it in &effects.allowances {
        let asset =
            assets.iter().find(|asset| asset.id == avalanche_ai_types::AssetId::Token(it.token));
        facts.extend(asset.map(|asset| match it.is_unlimited() {
            true => Fact::new(it.spender, "allowance", "unlimited").unit(&asset.symbol),
            false => Fact::new(it.spender, "allowance", asset.whole(it.amount)).unit(&asset.symbol),
        }));
    }
    facts.extend(effects.created.iter().map(|contract| Fact::new(contract, "created", contract)));
    facts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::write::samples::*;

    #[test]
    fn an_allowance_is_told_in_its_own_token() {
        for (amount, reading) in [(U256::from(5), "5 TOK"), (U256::MAX, "unlimited TOK")] {
            let request = opaque(allows(ME, ANN, amount));
            assert_eq!(effect_facts(&request.effects, &request.assets)[0].reading(), reading);
        }
    }
}
