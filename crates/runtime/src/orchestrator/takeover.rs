//! Going on with a task that another process started.

use std::sync::Arc;

use avalanche_ai_evidence::{
    Entry,
    record::{Intent, TaskState},
};
use avalanche_ai_gate::{Caller, Event, RECOVERED_STATE, Scope};
use avalanche_ai_types::{Digest, Problem, Result, TaskId};

use super::{
    Job, Work,
    ending::Stop,
    job::{self, STATES, Saved},
};
use crate::{Options, Runtime, Task, agent::Driver, task::records};

enum Taken {
    Ended(Box<Task>),
    Open(Box<Job>, Result<Work>),
}

impl Runtime {
    /// Goes on with a task that waits or whose process died. An ended task is returned as it is.
    ///
    /// Of the options, only the listener and the cancellation token apply.
    pub async fn resume(&self, id: TaskId, options: Options) -> Result<Task> {
        let (mut job, work) = match self.take_over(id, options).await? {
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

    /// Ends a task that no process is working on. An ended task is returned as it is.
    ///
    /// One that has sent a transaction cannot be cancelled: it stays running until that is settled,
    /// and then ends as completed or failed.
    pub async fn cancel(&self, id: TaskId) -> Result<Task> {
        self.stop(id, Stop::Cancelled).await
    }

    /// As [`Self::resume`], after a short wait for a process that is just parking the task.
    #[doc(hidden)]
    pub async fn resume_soon(&self, id: TaskId, options: Options) -> Result<Task> {
        let name = id.to_string();
        drop(
            tokio::time::timeout(std::time::Duration::from_secs(5), self.store().lock(&name)).await,
        );
        self.resume(id, options).await
    }

    pub(super) async fn stop(&self, id: TaskId, stop: Stop) -> Result<Task> {
        match self.take_over(id, Options::default()).await? {
            Taken::Ended(task) => Ok(*task),
            Taken::Open(job, _) => job.end(stop).await,
        }
    }

    async fn take_over(&self, id: TaskId, options: Options) -> Result<Taken> {
        self.check_team_policy().await?;
        let lock = job::lock(self, id).await;
        // Read after locking, since the last holder may have added records up to that moment.
        let (task, entries) = self.checked_task(id).await?;
        if task.receipt.is_some() {
            return Ok(Taken::Ended(Box::new(self.with_settlements(task, &entries).await?)));
        }
        let lock = lock?;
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
        let scope = Scope {
            journal: self.gate().journal(id, entries)?,
            actor: intent.actor.clone(),
            caller,
            network: layers.network().to_owned(),
            mask: None,
            read_only,
            dry_run: intent.constraints.contains_key(job::DRY_RUN),
            workspace: Arc::new(self.workspace(&layers).await?),
            observer: options.observer,
        };
        scope.observer.tell(Event::Started { task: id });
        let (runtime, cancel) = (self.clone(), options.cancel);
        let job = Job { runtime, scope, intent, created: task.created, cancel, lock: Some(lock) };
        Ok(Taken::Open(Box::new(job.listed()), work))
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
