//! Going on with a task that another process started.

use std::{sync::Arc, time::Duration};

use avalanche_ai_evidence::{
    Entry,
    record::{Intent, TaskState},
};
use avalanche_ai_gate::{Caller, Event, RECOVERED_STATE, Scope};
use avalanche_ai_store::{Lock, Write};
use avalanche_ai_types::{Digest, Problem, Result, TaskId};

use super::{
    Job, Work,
    cancel::CANCELLED_LATE,
    ending::Stop,
    job::{self, STATES, Saved, is_busy},
    uncollected::{self, is_detached},
};
use crate::{Options, Runtime, Task, agent::Driver, task::records};

/// How long to wait for a process that is parking a task, or checking what its payment did.
const WRITE_PATIENCE: Duration = Duration::from_secs(10);
/// How long to wait for a worker that only looks whether a task is idle.
const PROBE_PATIENCE: Duration = Duration::from_millis(250);

/// What to do when another process is working on a task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfBusy {
    /// Wait a little, since it may be about to let go.
    Wait,
    Fail,
}

enum Taken {
    Ended(Box<Task>),
    Open(Box<Job>, Result<Work>),
}

impl Runtime {
    /// Goes on with a task that waits or whose process died. An ended task is returned as it is.
    ///
    /// Of the options, only the listener and the cancellation token apply.
    pub async fn resume(&self, id: TaskId, options: Options) -> Result<Task> {
        self.go_on(id, options, IfBusy::Wait).await
    }

    pub(crate) async fn go_on(
        &self,
        id: TaskId,
        options: Options,
        if_busy: IfBusy,
    ) -> Result<Task> {
        let is_callers = !options.by_worker;
        let (mut job, work) = match self.take_over(id, options, if_busy, is_callers).await? {
            Taken::Ended(task) => return Ok(*task),
            Taken::Open(job, work) => (job, work),
        };
        let stop = match work {
            Ok(Work::Agent(run)) => {
                let driver = Driver::of(self)?;
                job.bounded(job.drive(*run, &driver)).await
            }
            Ok(Work::Call { call, number, domain }) => {
                let domain = domain.map(|id| self.domains().get(&id)).transpose()?;
                job.scope.mask = domain.map(crate::domains::Domain::mask);
                job.bounded(job.write_directly(call, Some(number))).await
            }
            Ok(Work::Recovered) => job.bounded(job.follow_recovered()).await,
            Err(problem) => problem.into(),
        };
        job.end(stop).await
    }

    pub(crate) async fn stop(&self, id: TaskId, stop: Stop, if_busy: IfBusy) -> Result<Task> {
        match self.take_over(id, Options::default(), if_busy, false).await? {
            Taken::Ended(task) => Ok(*task),
            Taken::Open(job, _) => job.end(stop).await,
        }
    }

    /// `is_callers` says that the task's caller has come back for it, and so learns what it paid.
    /// A denial, an expiry or a cancellation tells that caller nothing.
    async fn take_over(
        &self,
        id: TaskId,
        options: Options,
        if_busy: IfBusy,
        is_callers: bool,
    ) -> Result<Taken> {
        self.check_team_policy().await?;
        let lock = self.lock_task(id, if_busy).await;
        // Read after locking, since the last holder may have added records up to that moment.
        let (task, entries) = self.checked_task(id).await?;
        if is_callers && (task.receipt.is_some() || lock.is_ok()) {
            self.collect(id, &entries).await?;
        }
        if task.receipt.is_some() {
            return Ok(Taken::Ended(Box::new(self.up_to_date(task, &entries).await?)));
        }
        let lock = Some(lock?);
        let intent =
            records::<Intent>(&entries)?.pop().ok_or_else(|| Problem::internal("no intent"))?;
        let (caller, read_only, project, work) = match self.saved_state(id, &entries).await? {
            Ok(Saved { caller, read_only, project, work }) => {
                (caller, read_only, project, Ok(work))
            }
            Err(lost) => {
                (Caller::Client { words: String::new() }, true, self.project().into(), Err(lost))
            }
        };
        let layers = self.layers_in(&project, intent.network.as_deref()).await?;
        let was_cancelled = self.store().get(CANCELLED_LATE, &id.to_string()).await?.is_some();
        let scope = Scope {
            journal: self.gate().journal(id, entries)?,
            actor: intent.actor.clone(),
            caller,
            network: layers.network().to_owned(),
            mask: None,
            read_only,
            dry_run: intent.constraints.contains_key(job::DRY_RUN),
            in_background: options.by_worker && !is_detached(&intent.actor),
            // Whoever resumes a task on purpose takes an earlier cancellation back.
            was_cancelled: was_cancelled && options.by_worker,
            workspace: Arc::new(self.workspace(&layers).await?),
            observer: options.observer,
        };
        if scope.in_background {
            scope.journal.write(uncollected::mark(id)?);
        }
        if was_cancelled && !scope.was_cancelled {
            scope.journal.write(Write::delete(CANCELLED_LATE, id));
        }
        scope.observer.tell(Event::Started { task: id });
        let (runtime, cancel) = (self.clone(), options.cancel);
        let job = Job { runtime, scope, intent, created: task.created, cancel, lock };
        Ok(Taken::Open(Box::new(job.listed()), work))
    }

    async fn lock_task(&self, id: TaskId, if_busy: IfBusy) -> Result<Lock> {
        let busy = match job::lock(self, id).await {
            Err(problem) if is_busy(&problem) && if_busy == IfBusy::Wait => problem,
            lock => return lock,
        };
        let (task, _) = self.checked_task(id).await?;
        let has_written = task.approval.is_some() || !task.transactions.is_empty();
        let patience = if has_written { WRITE_PATIENCE } else { PROBE_PATIENCE };
        let name = id.to_string();
        tokio::time::timeout(patience, self.store().lock(&name)).await.unwrap_or(Err(busy))
    }

    /// The stored state, if it is the one that the ledger vouches for. The inner error ends the
    /// task, and the outer one leaves it as it is.
    async fn saved_state(&self, id: TaskId, entries: &[Entry]) -> Result<Result<Saved>> {
        let Some(vouched) = records::<TaskState>(entries)?.pop() else {
            let message = format!("{id} was interrupted before it could be resumed");
            return Ok(Err(Problem::failed("interrupted", message, "Start it again.")));
        };
        if vouched.state == RECOVERED_STATE {
            let (caller, project) =
                (Caller::Operator { words: String::new() }, self.project().into());
            return Ok(Ok(Saved { caller, read_only: true, project, work: Work::Recovered }));
        }
        let stored = self.store().get(STATES, &id.to_string()).await?;
        let text = stored.and_then(|document| document.read::<String>().ok());
        Ok(match text.filter(|text| Digest::of(&[text.as_bytes()]) == vouched.state) {
            Some(text) => serde_json::from_str(&text).map_err(Problem::internal),
            None => Err(Problem::unverified(
                "state-edited",
                format!("the stored state of {id} is not the one that the ledger recorded"),
                "Find out who changed the database, and start the task again.",
            )),
        })
    }
}
