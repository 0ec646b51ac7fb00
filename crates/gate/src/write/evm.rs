//! Writes to an EVM chain: the rail's steps, with policy and approval between them.

use avalanche_ai_approval::{ApprovalRequest, EvmPayload, Warning, name_addresses};
use avalanche_ai_books::{Stage, Standing, StoredCase};
use avalanche_ai_evidence::{
    Output,
    record::{ApprovalRequested, ApprovalState, Case, Status},
};
use avalanche_ai_rails::evm::{EvmWrite, Options, Prepared, Progress, Simulated, Unsigned};
use avalanche_ai_types::{Address, ApprovalId, Problem, Result};

use super::{
    call::{Next, WriteCall},
    dry_run,
};
use crate::{parsed::ChainCall, scope::Scope};

impl WriteCall<'_> {
    fn rail(&self) -> EvmWrite<'_> {
        let Scope { journal, workspace, caller, observer, .. } = self.scope();
        EvmWrite {
            rail: &self.context.services.evm,
            evm: self.context.evm(),
            journal,
            workspace,
            caller,
            observer,
            call: self.number,
            tool: &self.entry.info.name,
            arguments: &self.arguments,
            in_background: self.scope().in_background,
            report: self.entry.report,
        }
    }

    pub(super) async fn propose_evm(
        &self,
        call: Box<dyn ChainCall>,
        options: Options,
        changed: Option<Warning>,
    ) -> Result<Next> {
        let is_dry_run = options.dry_run || self.scope().dry_run;
        let intake = self.rail().intake(Options { dry_run: is_dry_run, ..options }).await?;
        // A file may have changed under the same key, and only the tool can tell by reading it.
        if let Some(first) = intake.first_use.filter(|_| !call.reads_file()) {
            return self.repeat(first, is_dry_run).await;
        }
        let proposal = call.prepare(self.context.clone(), intake.from).await?;
        let simulated = match self.rail().prepare(intake, proposal).await? {
            Prepared::Simulated(simulated) => *simulated,
            Prepared::Repeat(first) => return self.repeat(first, is_dry_run).await,
            Prepared::Nothing(why) if is_dry_run => {
                return Ok(Next::End(Ok(dry_run::outcome(&why))));
            }
            Prepared::Nothing(why) => return Ok(Next::End(Ok(Output::new(why)))),
            Prepared::Paid(output) => return Ok(Next::End(Ok(output))),
            Prepared::Busy(note) => return Ok(Next::Wait(Status::Running, note)),
        };
        let Simulated { title, payload, notes, warnings, block, by_hand, is_replacement, memo } =
            simulated;
        self.context.directory().check_undisputed()?;
        let by_hand = by_hand || changed.is_some();
        let warnings = changed.into_iter().chain(warnings).collect();
        let mut request = ApprovalRequest { notes, warnings, ..self.request(title, payload)? };
        request.quorums = self.rule(&request, is_replacement).await?;
        name_addresses(&mut request, self.context.address_names())?;
        let asked =
            ApprovalRequested { call: self.number, request, block: Some(block), by_hand, memo };
        self.submit(asked, is_dry_run).await
    }

    /// Puts an open request in the outbox if it is approved, and everything still holds.
    pub(super) async fn run_evm(&self, stored: &StoredCase, payload: &EvmPayload) -> Result<Next> {
        let (books, case, request) = (self.books(), &stored.case, stored.request());
        let Some(mut write) = self.rail().lock(case, payload).await? else {
            return Ok(Next::Read(request.id));
        };
        books.policy_history.check_present().await?;
        let standing = match books.approvals.is_approved(case)? {
            true => None,
            false if self.scope().in_background => return self.park(stored, None),
            false => match books.standing_approvals.covering(&case.asked).await? {
                Ok(standing) => Some(standing),
                Err(why_not) => return self.park(stored, why_not.map(|it| it.message)),
            },
        };
        let is_unattended = standing.is_some() || self.scope().in_background;
        if let Some(why) = write.review_payments(is_unattended).await? {
            return Ok(Next::AskAgain(why));
        }
        if let Some(why) = self.rule_again(request, write.is_replacement()).await? {
            return Ok(Next::AskAgain(why));
        }

        // The approval's use, the outbox's entry and the charges are committed together, and only
        // then is anything sent. Whatever dies after that, the payment is neither lost nor made twice.
        let mut batch = stored.using(standing.as_ref().map(|it| it.granted.clone()))?;
        match write.sign(standing.as_ref()).await? {
            Ok(entry) => batch.extend(entry),
            Err(Unsigned::Changed(why)) => return Ok(Next::AskAgain(why)),
            Err(Unsigned::Unapproved(why_not)) => return self.park(stored, why_not),
            Err(Unsigned::Locked(account)) => return Ok(self.wait_for_signer(case, account)),
        }
        batch.writes.extend(standing.as_ref().map(Standing::write).transpose()?);
        batch.extend(books.spending.charge(request, write.is_replacement())?);
        if self.scope().journal.try_commit(batch).await? {
            self.scope().observer.stage(Stage::Execution, &request.title);
        }
        Ok(Next::Read(request.id))
    }

    fn wait_for_signer(&self, case: &Case, account: Address) -> Next {
        let request = &case.asked.request;
        let how = match case.state {
            ApprovalState::Approved => "approved",
            _ => "covered by a standing approval",
        };
        let note = format!(
            "{} is {how}, and the signer of {} is locked. Nothing has been sent. Run `avalanche-ai signer unlock --for 15m`. {}",
            request.id,
            request.names.show(account),
            self.resume_hint(),
        );
        Next::Wait(Status::AwaitingApproval, note)
    }

    /// Tells what came of a request that was used. Where that cannot be told, the task goes on
    /// running: a task that failed would invite the caller to pay again.
    pub(super) async fn conclude_evm(
        &self,
        asked: &ApprovalRequested,
        payload: &EvmPayload,
    ) -> Next {
        let state = match self.rail().conclude(asked, payload, self.patience).await {
            Ok(Progress::Ended(output)) => return Next::End(output),
            Ok(Progress::InFlight(state)) => state,
            Err(problem) => format!(
                "{} is used, and its outcome cannot be told for now: {problem:#}",
                asked.request.id
            ),
        };
        Next::Wait(
            Status::Running,
            format!("{state} Do not ask for it again. {}", self.resume_hint()),
        )
    }

    /// Gives the result of the call that was first made under `approval`.
    async fn repeat(&self, approval: ApprovalId, is_dry_run: bool) -> Result<Next> {
        if is_dry_run {
            return Ok(Next::End(Ok(dry_run::repeat_of(approval))));
        }
        let asked = self.books().approvals.case(approval).await?.asked;
        let payload =
            asked.request.evm().ok_or_else(|| Problem::internal("a local call was repeated"))?;
        let preface = format!(
            "Nothing new was done: the same call was made under {approval}, and this is its result. To do it a second time on purpose, add again=true or --again, or give a new idempotency_key."
        );
        Ok(match self.conclude_evm(&asked, payload).await {
            Next::End(output) => {
                Next::End(output.map(|it| it.prefaced(&preface).with("repeat_of", approval)))
            }
            Next::Wait(status, note) => Next::Wait(status, format!("{preface} {note}")),
            next => next,
        })
    }
}
