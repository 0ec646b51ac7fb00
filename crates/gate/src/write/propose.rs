//! From a tool's proposal to a request for approval.

use std::{collections::BTreeSet, ops::ControlFlow};

use avalanche_ai_chain::Evm;
use avalanche_ai_evidence::record::{ApprovalRequested, ApprovalUsed, Status};
use avalanche_ai_policy::{Action, ApprovalRequest, Origin, Warning};
use avalanche_ai_simulate::{Call, Fork, Prepared, sandbox};
use avalanche_ai_types::{Address, ApprovalId, AssetId, B256, Problem, Result, text::count};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    beneficiaries::gainers,
    bound::ChainCall,
    call::{Next, Writing},
    dry_run,
    outbox::{Shipment, in_flight},
    realm::Realm,
    repeats::{self, Idempotency},
    request::{sender, sends},
    runs::{Course, Instalment, Purpose, Remainder},
    tool::{Common, Proposal, Source},
    unpaid, warnings,
};
use crate::{Account, Context, Deployment, Output, Stage};

const MAX_KEY_CHARS: usize = 200;

/// What the gate keeps with a chain write's request.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Memo {
    pub(super) tool: Value,
    /// None for an export, and for a replacement, which belongs to its original's run.
    #[serde(default)]
    pub(super) run: Option<Instalment>,
    pub(super) idempotency: Option<Idempotency>,
    pub(super) replaces: Option<B256>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) deploys: Option<Deployment>,
}

impl Memo {
    pub(super) fn of(asked: &ApprovalRequested) -> Result<Self> {
        Self::deserialize(&asked.memo).map_err(Problem::internal)
    }

    pub(super) fn pays_file(&self) -> bool {
        self.run.as_ref().is_some_and(Instalment::pays_file)
    }

    fn is_continuation(&self) -> bool {
        self.run.as_ref().is_some_and(Instalment::is_continuation)
    }
}

impl Writing<'_> {
    /// The memo of a request, in today's format whichever version asked for it.
    pub(super) async fn memo(&self, asked: &ApprovalRequested) -> Result<Memo> {
        let mut memo = Memo::of(asked)?;
        if memo.run.is_none() {
            memo.run = self.context.upgraded_instalment(asked).await?;
        }
        Ok(memo)
    }

    pub(super) async fn propose_calls(
        &self,
        call: Box<dyn ChainCall>,
        common: Common,
        changed: Option<Warning>,
    ) -> Result<Next> {
        let from = self.context.sender(common.from.as_ref(), common.export)?;
        let network = self.gate.bind(self.context.network()).await?;
        let realm = Realm::of(&network);
        let mut idempotency = self.idempotency(&realm, from, &common)?;
        let mut proposal = match self.prepare(call, from, idempotency.as_mut()).await? {
            ControlFlow::Continue(proposal) => proposal,
            ControlFlow::Break(first) => return self.repeat(first).await,
        };
        let whole: Vec<Call> = proposal.steps.iter().map(|step| step.call.clone()).collect();
        check(&proposal, from)?;
        if proposal.steps.is_empty() {
            return self.nothing_to_do(&proposal.title);
        }
        let purpose = match idempotency {
            _ if common.again => Purpose::Again,
            Some(_) => Purpose::NewKey,
            None => Purpose::Unsaid,
        };
        let key_of =
            |tool: &str, from, arguments: Value, calls: Vec<Call>| match proposal.is_floating {
                true => repeats::order_key(&realm, tool, from, arguments),
                false => repeats::made_key(&realm, calls.into_iter()),
            };
        let key =
            key_of(&self.entry.info.name, from, self.arguments.clone().into(), whole.clone())?;
        let twin = self.made_in_this_task(common.export, |it| {
            let calls = it.transactions.iter().map(Call::from).collect();
            key_of(&it.tool, sender(it), it.arguments.clone(), calls).is_ok_and(|it| it == key)
        })?;
        if let (Some(first), Purpose::Unsaid) = (twin, purpose) {
            return self.repeat(first).await;
        }

        let (all, source) = (std::mem::take(&mut proposal.steps), proposal.source.take());
        let course = match (common.export || proposal.replaces.is_some(), &source) {
            (true, Some(Source { continues: Some(_), .. })) => return Err(continued_export()),
            (true, _) => Course::Send(Box::new(Remainder::whole(all))),
            (false, Some(source)) => {
                let key = idempotency.as_ref();
                self.context.course_of_file(&realm, from, all, source, purpose, key).await?
            }
            (false, None) => self.context.course(key, all, proposal.is_batch, purpose).await?,
        };
        let Remainder { steps, instalment: run, warning, by_hand } = match course {
            Course::Send(remainder) => *remainder,
            Course::Join(first) => return self.repeat(first).await,
            Course::Wait(other) if self.is_dry_run()? => return Err(still_paying(other)),
            Course::Wait(other) => {
                return Ok(Next::Wait(Status::Running, self.paying_already(other)));
            }
        };
        let memo = Memo {
            tool: proposal.memo.take(),
            run,
            idempotency,
            replaces: proposal.replaces,
            deploys: proposal.deploys.take(),
        };
        if steps.is_empty() {
            return Ok(Next::End(self.nothing_left(&proposal.title, from, memo).await));
        }
        let (labels, calls): (Vec<_>, Vec<_>) =
            steps.into_iter().map(|it| (it.label, it.call)).unzip();
        let Prepared { transactions, simulation } =
            self.simulate(&realm, from, &calls, memo.replaces).await?;
        let block = Some(simulation.block);
        let mut request = ApprovalRequest {
            network: Some(network),
            transactions,
            labels,
            minimum: proposal.minimum,
            inconclusive: simulation.is_inconclusive(),
            effects: simulation.effects,
            assets: simulation.assets,
            notes: [std::mem::take(&mut proposal.notes), simulation.gaps].concat(),
            ..self.request(proposal.title.clone(), common.export)?
        };
        let repeat = match warning {
            None if memo.replaces.is_none() => match self.gate.made_before(&realm, &whole).await? {
                None => self.gate.asked_before(&request).await?,
                made => made,
            },
            warning => warning,
        };
        let repeats_a_file = repeat.is_some()
            && source.is_some()
            && purpose == Purpose::Unsaid
            && !memo.is_continuation();
        let may_repeat = twin.is_some() || repeats_a_file;
        let by_hand = by_hand || proposal.is_in_doubt || changed.is_some() || may_repeat;
        request.warnings.extend(changed.into_iter().chain(repeat));
        self.describe_idle_tokens(&mut request).await;
        self.scrutinize(&realm, &mut request, proposal, &memo).await?;
        self.context.name_addresses(&mut request)?;
        let memo = serde_json::to_value(memo).map_err(Problem::internal)?;
        self.file(&ApprovalRequested { call: self.number, request, block, by_hand, memo }).await
    }

    /// Adds the tokens that the transactions name and the effects do not, such as that of an allowance
    /// which stays as it is. One that cannot be read is left out, and the screen says so.
    async fn describe_idle_tokens(&self, request: &mut ApprovalRequest) {
        let named = request.transactions.iter().filter_map(|tx| match Action::of(tx)? {
            Action::Pay { asset, .. } => Some(asset),
            Action::Allow { token, .. } => Some(AssetId::Token(token)),
            _ => None,
        });
        for id in named.chain(request.minimum.map(|it| it.asset)).collect::<BTreeSet<_>>() {
            if request.assets.iter().all(|it| it.id != id) {
                request.assets.extend(self.context.evm().asset(id).await.ok());
            }
        }
    }

    /// The tool's proposal, or else the approval under which the same was done with this `key`.
    async fn prepare(
        &self,
        call: Box<dyn ChainCall>,
        from: Address,
        key: Option<&mut Idempotency>,
    ) -> Result<ControlFlow<ApprovalId, Proposal>> {
        let claimant = self.gate.claimant(key.as_deref()).await?;
        if let Some(first) = claimant.filter(|_| !call.reads_file()) {
            return Ok(ControlFlow::Break(first));
        }
        let proposal = call.prepare(self.context.clone(), from).await?;
        if let Some(key) = key {
            key.file = proposal.source.as_ref().map(|it| it.digest);
            if let Some(first) = claimant {
                self.check_same_file(key, first, &proposal.steps).await?;
                return Ok(ControlFlow::Break(first));
            }
        }
        Ok(ControlFlow::Continue(proposal))
    }

    fn nothing_to_do(&self, why: &str) -> Result<Next> {
        let answer = self.context.address_names().annotate(why);
        let output =
            if self.is_dry_run()? { dry_run::outcome(&answer) } else { Output::new(answer) };
        Ok(Next::End(Ok(output)))
    }

    /// Adds who benefits and what to look at twice, and asks policy about the simulated effects.
    async fn scrutinize(
        &self,
        realm: &Realm,
        request: &mut ApprovalRequest,
        proposal: Proposal,
        memo: &Memo,
    ) -> Result<()> {
        let mut named = proposal.beneficiaries;
        if memo.is_continuation() {
            named.retain(|&address| request.effects.transfers.iter().any(|it| it.to == address));
        }
        let gainers = gainers(request, &named);
        let known = self.context.acquaintance(realm, &gainers).await?;
        request.beneficiaries = self
            .context
            .trace_origins(realm, request, &gainers, &known, &proposal.intermediaries)
            .await?;
        request.warnings.extend(warnings::of(request, &known));
        request.warnings.extend(proposal.warnings);
        let money = self.gate.money(request, memo.replaces.is_some()).await?;
        let ruling = self.rule(request, Some(&money)).map_err(|mut denial| {
            if request.beneficiaries.iter().any(|it| it.origin == Origin::Untrusted) {
                "If you mean it, give the address yourself, or run `avalanche-ai contacts add NAME 0x…`."
                    .clone_into(&mut denial.hint);
            }
            denial
        })?;
        request.quorums = ruling.approvers;
        Ok(())
    }

    fn idempotency(
        &self,
        realm: &Realm,
        from: Address,
        common: &Common,
    ) -> Result<Option<Idempotency>> {
        let Some(text) = common.idempotency_key.clone() else { return Ok(None) };
        if text.trim().is_empty() || text.chars().count() > MAX_KEY_CHARS {
            let message = format!("an idempotency key has 1 to {MAX_KEY_CHARS} characters");
            return Err(Problem::input(
                "bad-argument",
                message,
                "Use an invoice number or a UUID.",
            ));
        }
        let asks = repeats::asks(&self.entry.info.name, from, self.arguments.clone().into())?;
        // A job that finishes its own run keeps its key, and that is a call of its own.
        let key = match self.arguments.get("continues").filter(|it| !it.is_null()) {
            Some(task) => realm.digest_key(&(&text, common.export, task))?,
            None => realm.digest_key(&(&text, common.export))?,
        };
        Ok(Some(Idempotency { key, text, asks, file: None }))
    }

    /// The approval under which this task has already made the same write.
    fn made_in_this_task(
        &self,
        export: bool,
        is_same: impl Fn(&ApprovalRequest) -> bool,
    ) -> Result<Option<ApprovalId>> {
        let journal = &self.scope().journal;
        let used = journal.records::<ApprovalUsed>()?;
        let requests = journal.records::<ApprovalRequested>()?.into_iter().map(|it| it.request);
        let chain_id = self.context.network().chain_id();
        let mut same = requests.filter(|request| {
            is_same(request)
                && request.transactions.iter().all(|tx| tx.chain_id == chain_id)
                && sends(request) != export
                && used.iter().any(|it| it.id == request.id)
        });
        Ok(same.next().map(|request| request.id))
    }

    async fn simulate(
        &self,
        realm: &Realm,
        from: Address,
        calls: &[Call],
        replaces: Option<B256>,
    ) -> Result<Prepared> {
        let open = self.gate.open_shipments(realm, from).await?;
        let replaced = open.iter().find_map(|shipment| shipment.parcel(replaces?));
        let before = replaced.map(|parcel| parcel.status.nonce);
        let mut fork = fork_after(self.context.evm(), from, &open, before).await?;
        let mut prepared = match fork.prepare(calls).await {
            Ok(prepared) => prepared,
            Err(problem) => {
                return Err(
                    super::shortfall::explain(self.context.evm(), from, calls, problem).await
                );
            }
        };
        unpaid::check(self.context.evm(), &prepared.transactions, &prepared.simulation).await?;
        if replaces.is_some() {
            super::upkeep::outbid(&mut prepared.transactions, replaced)?;
        }
        let detail =
            format!("{} at block {}", count(calls.len(), "transaction"), prepared.simulation.block);
        self.scope().observer.stage(Stage::Simulation, detail);
        Ok(prepared)
    }

    fn paying_already(&self, other: ApprovalId) -> String {
        format!(
            "An earlier run is still paying some of this, under {other}. `avalanche-ai outbox list` shows its transactions. Once they are mined: avalanche-ai tasks resume {}",
            self.scope().journal.task()
        )
    }
}

/// A fork on which the account's transactions in flight have run, up to the nonce `before`.
pub(super) async fn fork_after(
    evm: &Evm,
    from: Address,
    open: &[Shipment],
    before: Option<u64>,
) -> Result<Fork> {
    let mut fork = Fork::latest(evm).await?;
    if !open.is_empty() {
        let unmined = evm.nonce(from).await?..before.unwrap_or(u64::MAX);
        let ahead = in_flight(open).into_iter().filter(|it| unmined.contains(&it.status.nonce));
        let ahead: Vec<Call> = ahead.map(|parcel| Call::from(&parcel.unsigned)).collect();
        fork.run(&ahead).await?;
    }
    Ok(fork)
}

fn check(proposal: &Proposal, from: Address) -> Result<()> {
    if proposal.beneficiaries.contains(&Address::ZERO) {
        let message = "the zero address cannot be a recipient: nobody could ever use what it gets";
        return Err(Problem::input("zero-address", message, "Check where the address came from."));
    }
    if proposal.steps.iter().any(|step| step.call.from != from) {
        return Err(Problem::internal("a tool proposed a call from another sender"));
    }
    Ok(())
}

fn still_paying(other: ApprovalId) -> Problem {
    let message = format!("an earlier run is still paying some of this, under {other}");
    Problem::failed("still-paying", message, "Try again once `avalanche-ai outbox list` is empty.")
}

fn continued_export() -> Problem {
    let message = "continues= finishes a run that was sent from here, and this is an export";
    Problem::input("bad-argument", message, "Export a file that has only the unpaid rows.")
}

impl Context {
    /// The account that a write is from. Unless it is exported or rehearsed, the signer must be
    /// able to sign for it on this chain.
    pub(crate) fn sender(&self, given: Option<&Account>, export: bool) -> Result<Address> {
        let (network, folder) = (self.network(), self.gate.means().signer.folder());
        let from = match given.filter(|account| **account != Account::mine()) {
            Some(account) => self.address(account)?,
            None => match self.address(&Account::mine()) {
                Ok(default) => default,
                Err(_) if network.is_sandbox() => sandbox::ACCOUNT,
                Err(_) => match folder.accounts()?[..] {
                    [only] => only,
                    _ => return Err(no_sender()),
                },
            },
        };
        if from.is_zero() {
            let hint = "Give the account that holds the funds.";
            return Err(Problem::input(
                "zero-address",
                "the zero address cannot be a sender",
                hint,
            ));
        }
        if export || network.is_sandbox() {
            return Ok(from);
        }
        let enrolment = folder.enrolment(from).map_err(|mut problem| {
            problem.hint += " For a wallet or a Safe, add export=true.";
            problem
        })?;
        if !enrolment.chain_ids.contains(&network.chain_id()) {
            let message = format!("{from} is not enrolled for chain {}", network.chain_id());
            let hint = "`avalanche-ai signer enrol --chain ID` sets the chains that it signs for.";
            return Err(Problem::denied("chain-not-enrolled", message, hint));
        }
        Ok(from)
    }
}

fn no_sender() -> Problem {
    Problem::input(
        "no-account",
        "there is no account to send from: none is the default, and the signer has not exactly one",
        "Give from=0x…, or make one with `avalanche-ai signer new`. With --network sandbox you need none.",
    )
}
