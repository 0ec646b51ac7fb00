//! From a tool's proposal to what an approver will be asked.

use std::collections::BTreeSet;

use avalanche_ai_approval::{
    Action, ApprovalRequest, BoundNetwork, EvmPayload, Mode, Payload, Warning, gainers, warnings,
};
use avalanche_ai_books::{ChainKey, Stage};
use avalanche_ai_evidence::{
    Output,
    record::{ApprovalRequested, ApprovalUsed},
};
use avalanche_ai_simulate::{Call, sandbox};
use avalanche_ai_types::{
    Address, ApprovalId, AssetId, Effects, Fact, Problem, Result, text::count,
};
use avalanche_ai_workspace::Account;
use serde_json::Value;

use super::{
    conclude::unknown_rows,
    memo::{Idempotency, Memo},
    proposal::{Done, Options, Proposal, Source},
    rail::EvmWrite,
    repeats::{Repeats, arguments_key},
    runs::{
        plan::{Plan, Remainder},
        run::Purpose,
    },
    simulation::simulate,
};

/// What is known of a write before its tool has run.
pub struct Intake {
    /// The sender.
    pub from: Address,
    /// The approval that was used under the call's idempotency key, if one was.
    pub first_use: Option<ApprovalId>,
    options: Options,
    network: BoundNetwork,
    idempotency: Option<Idempotency>,
}

/// What a proposal comes to.
pub enum Prepared {
    /// It is a retry of the call that was made under this approval, and shares its result.
    Repeat(ApprovalId),
    /// There is nothing to send, for the reason in this sentence.
    Nothing(String),
    /// An earlier run has paid all of it, and this is the result.
    Paid(Output),
    /// An earlier run is still paying some of it. This note says how to go on.
    Busy(String),
    /// It is ready for policy and its approvers.
    Simulated(Box<Simulated>),
}

/// The rail's part of a request for approval.
pub struct Simulated {
    /// The job in a line.
    pub title: String,
    /// The transactions and their effects.
    pub payload: Payload,
    /// Lines that help to judge it.
    pub notes: Vec<String>,
    /// Reasons to look twice.
    pub warnings: Vec<Warning>,
    /// The block on whose state it was simulated.
    pub block: u64,
    /// Whether a person must decide, even where a standing approval would cover it.
    pub by_hand: bool,
    /// Whether it takes the nonce of a transaction that caps have counted already.
    pub is_replacement: bool,
    /// What the rail needs in order to go on in another process.
    pub memo: Value,
}

impl EvmWrite<'_> {
    /// Finds the sender of a write, and whether its idempotency key was used before.
    pub async fn intake(&self, options: Options) -> Result<Intake> {
        let books = &self.rail.books;
        let from = self.sender(options.from.as_ref(), options.export)?;
        let network = books.chains.bind(self.evm.network()).await?;
        let idempotency = options.idempotency_key.clone().map(|text| {
            Idempotency::new(
                text,
                &ChainKey::of(&network),
                self.tool,
                from,
                self.arguments,
                options.export,
            )
        });
        let idempotency = idempotency.transpose()?;
        let first_use = Repeats(books).first_use(idempotency.as_ref()).await?;
        Ok(Intake { from, first_use, options, network, idempotency })
    }

    /// Leaves out of a proposal what is paid already, and simulates the rest.
    pub async fn prepare(&self, mut intake: Intake, mut proposal: Proposal) -> Result<Prepared> {
        if let Some(key) = &mut intake.idempotency {
            key.file = proposal.source.as_ref().map(|it| it.digest);
            if let Some(first) = intake.first_use {
                let asked = self.rail.books.approvals.case(first).await?.asked;
                key.check_same_file(&asked.request, &self.memo(&asked).await?, &proposal.steps)?;
                return Ok(Prepared::Repeat(first));
            }
        }
        check(&proposal, intake.from)?;
        if proposal.steps.is_empty() {
            let names = self.workspace.directory.address_names(self.evm.network());
            return Ok(Prepared::Nothing(names.annotate(&proposal.title)));
        }
        let (chain, options) = (ChainKey::of(&intake.network), &intake.options);
        let purpose = match intake.idempotency {
            _ if options.again => Purpose::Again,
            Some(_) => Purpose::NewKey,
            None => Purpose::Unsaid,
        };
        let whole: Vec<Call> = proposal.steps.iter().map(|step| step.call.clone()).collect();
        let (key, twin) = self.identify(&intake, &whole, proposal.is_floating)?;
        if let (Some(first), Purpose::Unsaid) = (twin, purpose) {
            return Ok(Prepared::Repeat(first));
        }

        let (all, runs) = (std::mem::take(&mut proposal.steps), self.runs());
        let plan = match (options.export || proposal.replaces.is_some(), &proposal.source) {
            (true, Some(Source { continues: Some(_), .. })) => return Err(continued_export()),
            (true, _) => Plan::Send(Box::new(Remainder::whole(all))),
            (false, Some(source)) => {
                let key = intake.idempotency.as_ref();
                runs.plan_file(&chain, intake.from, all, source, purpose, key).await?
            }
            (false, None) => runs.plan_calls(key, all, proposal.is_batch, purpose).await?,
        };
        let Remainder { steps, instalment: run, warning, by_hand } = match plan {
            Plan::Send(remainder) => *remainder,
            Plan::Join(first) => return Ok(Prepared::Repeat(first)),
            Plan::Wait(other) if options.dry_run => return Err(still_paying(other)),
            Plan::Wait(other) => return Ok(Prepared::Busy(self.paying_already(other))),
        };
        let memo = Memo {
            tool: proposal.memo.take(),
            run,
            idempotency: intake.idempotency.clone(),
            replaces: proposal.replaces,
            deploys: proposal.deploys.take(),
        };
        if steps.is_empty() {
            return self.nothing_left(&proposal.title, &intake, memo);
        }

        let is_whole_file = proposal.source.is_some() && !memo.is_continuation();
        proposal.steps = steps;
        let mut simulated = self.simulate(&intake, proposal, &memo).await?;
        let repeat = match warning {
            None if memo.replaces.is_none() => {
                match Repeats(&self.rail.books).warn_if_made(&chain, &whole).await? {
                    None => self.rail.books.approvals.warn_of_twin(&simulated.payload).await?,
                    made => made,
                }
            }
            warning => warning,
        };
        // The same single payment is often meant again, and the same whole file seldom is.
        let repeats_a_file = repeat.is_some() && is_whole_file && purpose == Purpose::Unsaid;
        simulated.by_hand |= by_hand || twin.is_some() || repeats_a_file;
        simulated.warnings.splice(..0, repeat);
        Ok(Prepared::Simulated(Box::new(simulated)))
    }

    /// The key that this write shares with its retries, and the approval under which this task has
    /// already made it. An amount that `is_floating` differs in a retry, so then the arguments are
    /// compared in place of the calls.
    fn identify(
        &self,
        intake: &Intake,
        calls: &[Call],
        is_floating: bool,
    ) -> Result<(String, Option<ApprovalId>)> {
        let chain = ChainKey::of(&intake.network);
        let key_of = |tool: &str, from, arguments: Value, calls: Vec<Call>| match is_floating {
            true => arguments_key(&chain, tool, from, arguments),
            false => chain.calls_key(calls.into_iter()),
        };
        let key = key_of(self.tool, intake.from, self.arguments.clone().into(), calls.to_vec())?;
        let used = self.journal.records::<ApprovalUsed>()?;
        let is_twin = |request: &ApprovalRequest| {
            let Some(payload) = request.evm() else { return false };
            let calls = payload.transactions.iter().map(Call::from).collect();
            used.iter().any(|it| it.id == request.id)
                && payload.network.chain_id == intake.network.chain_id
                && payload.mode.sends() != intake.options.export
                && key_of(&request.tool, payload.sender(), request.arguments.clone(), calls)
                    .is_ok_and(|it| it == key)
        };
        let requests = self.journal.records::<ApprovalRequested>()?;
        let twin = requests.iter().map(|it| &it.request).find(|it| is_twin(it)).map(|it| it.id);
        Ok((key, twin))
    }

    /// Simulates the steps of `proposal`, and adds who gains from them and what to look at twice.
    async fn simulate(
        &self,
        intake: &Intake,
        proposal: Proposal,
        memo: &Memo,
    ) -> Result<Simulated> {
        let (from, network) = (intake.from, intake.network.clone());
        let (labels, calls): (Vec<_>, Vec<_>) =
            proposal.steps.into_iter().map(|it| (it.label, it.call)).unzip();
        let open = self.rail.outbox.open_submissions(&ChainKey::of(&network), from).await?;
        let prepared = simulate(self.evm, from, &calls, &open, memo.replaces).await?;
        let (simulation, block) = (&prepared.simulation, prepared.simulation.block);
        let detail = format!("{} at block {block}", count(calls.len(), "transaction"));
        self.observer.stage(Stage::Simulation, detail);
        let mut payload = EvmPayload {
            mode: Mode::of(&network, intake.options.export),
            network,
            inconclusive: simulation.is_inconclusive(),
            transactions: prepared.transactions,
            labels,
            minimum: proposal.minimum,
            effects: prepared.simulation.effects,
            assets: prepared.simulation.assets,
            beneficiaries: Vec::new(),
        };
        self.describe_idle_tokens(&mut payload).await;

        let mut named = proposal.beneficiaries;
        if memo.is_continuation() {
            // The payees of the rows that were left out get nothing under this approval.
            named.retain(|&address| payload.effects.transfers.iter().any(|it| it.to == address));
        }
        let gaining = gainers(&payload, &named);
        let known = self.provenance(&payload, &gaining, proposal.intermediaries).await?;
        payload.beneficiaries = gaining.into_iter().map(|it| known.trace(it)).collect();
        Ok(Simulated {
            title: proposal.title,
            notes: [proposal.notes, prepared.simulation.gaps].concat(),
            warnings: [warnings(&payload, &known), proposal.warnings].concat(),
            payload: Payload::Evm(Box::new(payload)),
            block,
            by_hand: proposal.is_in_doubt,
            is_replacement: memo.replaces.is_some(),
            memo: serde_json::to_value(memo).map_err(Problem::internal)?,
        })
    }

    /// Adds the tokens that the transactions name and the effects do not, such as that of an allowance
    /// which stays as it is. One that cannot be read is left out, and the screen says so.
    async fn describe_idle_tokens(&self, payload: &mut EvmPayload) {
        let named = payload.transactions.iter().filter_map(|tx| match Action::of(tx)? {
            Action::Pay { asset, .. } => Some(asset),
            Action::Allow { token, .. } => Some(AssetId::Token(token)),
            _ => None,
        });
        for id in named.chain(payload.minimum.map(|it| it.asset)).collect::<BTreeSet<_>>() {
            if payload.assets.iter().all(|it| it.id != id) {
                payload.assets.extend(self.evm.asset(id).await.ok());
            }
        }
    }

    /// What comes of a proposal whose every step an earlier run has paid.
    fn nothing_left(&self, title: &str, intake: &Intake, memo: Memo) -> Result<Prepared> {
        let run = memo.run.as_ref().ok_or_else(|| Problem::internal("steps are paid by no run"))?;
        unknown_rows(run, 0).map_or(Ok(()), Err)?;
        if intake.options.dry_run {
            return Ok(Prepared::Nothing(format!("{title}: an earlier run has paid every row.")));
        }
        let output = Output::new(format!(
            "Nothing more was sent. {title}: an earlier run had signed all {}, and they are paid. To pay them a second time, add again=true or --again.",
            count(run.paid.len(), "row"),
        ));
        let mined = run.paid.iter().map(|(_, step)| Fact::new(step.hash, "status", "mined"));
        let output = output.facts(mined.map(|fact| fact.on(&intake.network.name)));
        if !self.in_background
            && let Some(ending) = run.ending_continued(self.rail.books.db.now())?
        {
            self.journal.write(ending);
        }
        let done = Done {
            from: intake.from,
            memo: memo.tool.clone(),
            steps: Vec::new(),
            effects: Effects::default(),
            assets: Vec::new(),
        };
        Ok(Prepared::Paid(self.let_tool_report(output, done, memo)))
    }

    fn paying_already(&self, other: ApprovalId) -> String {
        format!(
            "An earlier run is still paying some of this, under {other}. `avalanche-ai outbox list` shows its transactions. Once they are mined: avalanche-ai tasks resume {}",
            self.journal.task()
        )
    }

    /// The account that a write is from. Unless it is exported or rehearsed, the signer must be
    /// able to sign for it on this chain.
    fn sender(&self, given: Option<&Account>, export: bool) -> Result<Address> {
        let (network, folder) = (self.evm.network(), self.rail.books.signer.folder());
        let address = |account: &Account| self.workspace.directory.address(account, network);
        let from = match given.filter(|account| **account != Account::mine()) {
            Some(account) => address(account)?,
            None => match address(&Account::mine()) {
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

fn no_sender() -> Problem {
    Problem::input(
        "no-account",
        "there is no account to send from: none is the default, and the signer has not exactly one",
        "Give from=0x…, or make one with `avalanche-ai signer new`. With --network sandbox you need none.",
    )
}
