//! Going on with writes that this process, or another, has left unfinished.

use avalanche_ai_evidence::record::{
    ApprovalRequested, ApprovalState, Status, ToolResult, Transactions, Waiting,
};
use avalanche_ai_types::{Address, ApprovalId, Problem, Result, TaskId};

use crate::{
    context::Context,
    gate::Gate,
    outcome::{Call, Outcome},
    ruling::Needs,
    scope::Scope,
    write::call::WriteCall,
};

impl Gate {
    /// Takes a call that may change something through the gate, as call `number` of its task.
    /// Asked again with the same number, in any process, it goes on from where that call stands.
    pub async fn write(&self, scope: &Scope, number: u32, call: Call) -> Result<Outcome> {
        let journal = &scope.journal;
        journal.count_call(number);
        let results = journal.records::<ToolResult>()?;
        if let Some(result) = results.into_iter().find(|result| result.call == number) {
            return Ok(Outcome::Ended(Box::new(result)));
        }
        let requests = journal.records::<ApprovalRequested>()?;
        match requests.into_iter().rfind(|asked| asked.call == number) {
            Some(asked) => self.reopen(scope, &asked)?.go_on(asked.request.id).await,
            None => self.numbered(scope, number, call).await?.durable().await,
        }
    }

    /// Sends and settles whatever is in flight, once. Gives the problems of the networks on which
    /// it could not. With an empty outbox it costs one look at an index.
    pub async fn recover(&self) -> Result<Vec<Problem>> {
        self.services.evm.tracker().recover().await
    }

    /// Puts back what the signer of `account` has signed and the database does not know, and gives
    /// the tasks that this changed.
    pub async fn catch_up(&self, account: Address) -> Result<Vec<TaskId>> {
        self.services.evm.recovery().catch_up(account).await
    }

    /// Ends the run that was paid in the background under `approval`, now that its caller is told.
    pub async fn end_run(&self, approval: ApprovalId) -> Result<()> {
        self.services.evm.end_run(approval).await
    }

    /// Readies a task for its end: no request of it stays open, and each call that has sent
    /// something gets its result. Gives what the task must still wait for, if it cannot end.
    pub async fn finish_writes(&self, scope: &Scope) -> Result<Option<Waiting>> {
        let journal = &scope.journal;
        let requests = journal.settled_records::<ApprovalRequested>().await?;
        let results = journal.records::<ToolResult>()?;
        let is_unfinished = |call| results.iter().all(|result| result.call != call);
        let asked = requests.into_iter().rfind(|asked| is_unfinished(asked.call));
        let sent = journal.records::<Transactions>()?.pop().filter(|it| is_unfinished(it.call));
        let asked = match (asked, sent) {
            (Some(asked), _)
                if self.approvals().case(asked.request.id).await?.state
                    != ApprovalState::Superseded =>
            {
                asked
            }
            // It follows the transactions of an earlier call with the same idempotency key.
            (_, Some(Transactions { call, .. })) => {
                let note = format!(
                    "Not confirmed yet. To go on: avalanche-ai tasks resume {}",
                    journal.task()
                );
                return Ok(Some(Waiting { call, status: Status::Running, note }));
            }
            _ => return Ok(None),
        };
        loop {
            let stored = self.approvals().stored(asked.request.id).await?;
            match stored.case.state {
                ApprovalState::Used => break,
                state if state.is_open() => {
                    let _caught_up =
                        self.services.evm.recovery().hold(&asked.request, Some(journal)).await?;
                    if journal
                        .try_commit(stored.closing(ApprovalState::Void, "its task ended")?)
                        .await?
                    {
                        return Ok(None);
                    }
                }
                _ => {
                    return journal
                        .note(&ToolResult::failure(asked.call, stored.refusal()))
                        .map(|_| None);
                }
            }
        }
        Ok(match self.reopen(scope, &asked)?.without_waiting().go_on(asked.request.id).await? {
            Outcome::Waiting(waiting) => Some(waiting),
            Outcome::Ended(_) => None,
        })
    }

    fn reopen(&self, scope: &Scope, asked: &ApprovalRequested) -> Result<WriteCall<'_>> {
        let request = &asked.request;
        let network =
            self.networks().resolve(request.network().map_or(&scope.network, |it| &it.name))?;
        let entry = self.entry(scope, &request.tool)?;
        let needs = Needs::of(&entry.info, request.is_export());
        let context = Context::new(&self.services, scope, needs, network);
        Ok(WriteCall::new(context, entry, asked.call, &request.arguments))
    }
}
