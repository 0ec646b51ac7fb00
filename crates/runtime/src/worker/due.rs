//! Which tasks the worker goes on with.

use std::collections::HashMap;

use avalanche_ai_evidence::{
    Entry,
    record::{ApprovalGiven, ApprovalState, Intent, Record, Status, Waiting},
};
use avalanche_ai_gate::ApprovalRow;
use avalanche_ai_types::{Result, TaskId};

use crate::{
    Runtime,
    orchestrator::is_detached,
    task::records,
    tasks::{TaskRow, Which},
};

/// How much a worker takes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// It gives tasks their receipts once their payments are settled. It starts no payment and asks
    /// no model, so it suits a process that may end at any moment or is meant only to read.
    Follow,
    /// It also carries out what is approved, and takes over from a server that died.
    Finish,
}

impl Runtime {
    /// Ends the tasks that have expired, and gives those that could go on here now and that no
    /// process is working on.
    pub(super) async fn due_tasks(&self, duty: Duty) -> Result<Vec<TaskId>> {
        self.end_expired().await?;
        let is_ours = |row: &TaskRow| duty == Duty::Finish || !is_detached(&row.actor);
        // A task that cannot be read tells that to whoever asks for it, and the others must go on.
        let mut due = Vec::new();
        for row in self.abandoned_tasks().await?.into_iter().filter(is_ours) {
            due.extend(self.can_be_followed(&row, duty).await.unwrap_or(false).then_some(row.id));
        }
        if duty == Duty::Follow {
            return Ok(due);
        }
        let parked = self.task_rows(Which::With(Status::AwaitingApproval), usize::MAX).await?;
        // Read second, since a request is filed before its task parks.
        let open = self.gate().approvals().list(true, usize::MAX).await?;
        let open: HashMap<_, _> = open.iter().map(|request| (request.task, request)).collect();
        for row in parked {
            let is_due = match open.get(&row.id) {
                Some(request) => self.can_be_carried_out(&row, request).await.unwrap_or(false),
                // Its process died or lost its lock after the request was closed.
                None => true,
            };
            if is_due && self.is_idle(row.id).await? {
                due.push(row.id);
            }
        }
        Ok(due)
    }

    /// Whether a running task that has no process should go on.
    async fn can_be_followed(&self, row: &TaskRow, duty: Duty) -> Result<bool> {
        let (mut task, entries) = self.checked_task(row.id).await?;
        self.update_transactions(&mut task).await?;
        if task.status != Status::Running || task.has_transaction_in_flight() {
            return Ok(false);
        }
        let is_due = match records::<Waiting>(&entries)?.pop() {
            _ if is_detached(&row.actor) || !task.transactions.is_empty() => true,
            // It has sent nothing itself, and waits for another task that pays the same file.
            Some(Waiting { status: Status::Running, .. }) => {
                self.gate().outbox().submissions(true, 1).await?.is_empty()
            }
            // It was killed before it signed anything, which is how a person stops a command.
            _ => false,
        };
        Ok(is_due && (duty == Duty::Finish || !self.needs_model(&entries)?))
    }

    /// Whether the open request of a parked task should be carried out here.
    async fn can_be_carried_out(&self, row: &TaskRow, request: &ApprovalRow) -> Result<bool> {
        if is_detached(&row.actor) {
            return self.gate().is_ready(request).await;
        }
        // Under a mere standing approval, its caller may have given up on it and paid another way.
        if request.state != ApprovalState::Approved || !self.gate().is_ready(request).await? {
            return Ok(false);
        }
        // An approver who chose not to go on with the task has left no newer note of a wait.
        let (_, entries) = self.checked_task(row.id).await?;
        let last = |kind| entries.iter().rposition(|entry| entry.header.kind == kind);
        Ok(last(Waiting::KIND) > last(ApprovalGiven::KIND))
    }

    fn needs_model(&self, entries: &[Entry]) -> Result<bool> {
        let is_objective = records::<Intent>(entries)?.iter().any(|it| it.action == "run");
        Ok(is_objective && self.model()?.is_some())
    }
}
