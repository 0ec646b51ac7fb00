//! Which tasks the worker goes on with.

use std::collections::HashMap;

use avalanche_ai_evidence::{
    Entry,
    record::{ApprovalGiven, ApprovalState, Intent, Plan, Record, Status, Waiting},
};
use avalanche_ai_gate::ApprovalRow;
use avalanche_ai_types::{Result, TaskId};

use crate::{
    Runtime,
    agent::Driver,
    orchestrator::is_detached,
    task::records,
    tasks::{TaskRow, Which},
};

/// How much a worker takes on. Each duty includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    /// It gives tasks their receipts once their payments are settled. It starts no payment and asks
    /// no model, so it suits a process that may end at any moment or is meant only to read.
    Follow,
    /// It carries out what is approved, and lets a model finish its task.
    Finish,
    /// It sees the tasks of the HTTP API through, whose callers follow them on a server.
    Serve,
}

impl Runtime {
    /// Ends the tasks that have expired, and gives those that could go on here now and that no
    /// process is working on.
    pub(super) async fn due_tasks(&self, duty: Duty) -> Result<Vec<TaskId>> {
        self.end_expired().await?;
        // A task that cannot be read tells that to whoever asks for it, and the others must go on.
        let mut due = Vec::new();
        for row in self.rows_for(duty, Status::Running).await? {
            if self.is_idle(row.id).await? && self.is_ready_to_end(&row, duty).await == Ok(true) {
                due.push(row.id);
            }
        }
        if duty == Duty::Follow {
            return Ok(due);
        }
        let parked = self.rows_for(duty, Status::AwaitingApproval).await?;
        // Read second, since a request is filed before its task parks.
        let open = self.gate().approvals().list(true, usize::MAX).await?;
        let open: HashMap<_, _> = open.iter().map(|request| (request.task, request)).collect();
        for row in parked {
            let is_unblocked = self.is_unblocked(&row, open.get(&row.id).copied(), duty).await;
            if is_unblocked == Ok(true) && self.is_idle(row.id).await? {
                due.push(row.id);
            }
        }
        Ok(due)
    }

    async fn rows_for(&self, duty: Duty, status: Status) -> Result<Vec<TaskRow>> {
        let mut rows = self.task_rows(Which::With(status), usize::MAX).await?;
        rows.retain(|row| duty == Duty::Serve || !is_detached(&row.actor));
        Ok(rows)
    }

    /// Whether a running task that has no process should go on.
    async fn is_ready_to_end(&self, row: &TaskRow, duty: Duty) -> Result<bool> {
        let (mut task, entries) = self.checked_task(row.id).await?;
        self.update_transactions(&mut task).await?;
        if task.status != Status::Running || task.has_transaction_in_flight() {
            return Ok(false);
        }
        if is_detached(&row.actor) {
            return Ok(true);
        }
        let is_settled = match records::<Waiting>(&entries)?.pop() {
            _ if !task.transactions.is_empty() => true,
            // It has sent nothing itself, and waits for another task that pays the same file.
            Some(Waiting { status: Status::Running, .. }) => self.outbox(true, 1).await?.is_empty(),
            // It was killed before it signed anything, which is how a person stops a command.
            _ => false,
        };
        Ok(is_settled && self.can_drive(&entries, duty)?)
    }

    /// Whether a parked task should go on. It has no `open` request if its process died or lost its
    /// lock just after closing it.
    async fn is_unblocked(
        &self,
        row: &TaskRow,
        open: Option<&ApprovalRow>,
        duty: Duty,
    ) -> Result<bool> {
        if let Some(request) = open {
            // Under a mere standing approval, its caller may have given up and paid another way.
            let may_sign = request.state == ApprovalState::Approved || is_detached(&row.actor);
            if !may_sign || !self.gate().is_ready(request).await? {
                return Ok(false);
            }
        }
        if is_detached(&row.actor) {
            return Ok(true);
        }
        let (_, entries) = self.checked_task(row.id).await?;
        let last = |kind| entries.iter().rposition(|entry| entry.header.kind == kind);
        // Whoever approved it with `--no-resume` has not tried it since, and means to do so later.
        let is_left_for_later = open.is_some() && last(ApprovalGiven::KIND) > last(Waiting::KIND);
        Ok(!is_left_for_later && self.can_drive(&entries, duty)?)
    }

    /// Whether this process would go on with a task as it was begun. Without the model's key, the
    /// built-in planner would take over and leave out whatever the model had still meant to do.
    fn can_drive(&self, entries: &[Entry], duty: Duty) -> Result<bool> {
        if records::<Intent>(entries)?.iter().all(|intent| intent.action != "run") {
            return Ok(true);
        }
        let (driver, plan) = (Driver::of(self)?, records::<Plan>(entries)?.pop());
        let is_allowed = duty >= Duty::Finish || matches!(driver, Driver::Planner);
        Ok(is_allowed && plan.is_none_or(|plan| plan.driver == driver.name()))
    }
}
