//! The one background worker. It sends what is signed, ends what has expired, and goes on with
//! tasks that no process is working on, whether the command line, HTTP or MCP began them.
//!
//! Every step is safe to repeat and to interrupt, so any number of processes may run it at once.

mod due;

use std::{
    collections::HashMap,
    convert::Infallible,
    time::{Duration, Instant},
};

use avalanche_ai_types::{Problem, Result, TaskId};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

pub use self::due::Duty;
use crate::{
    Options, Runtime, Task,
    orchestrator::{IfBusy, is_busy},
};

const EVERY: Duration = Duration::from_secs(5);
/// The pause before a task that keeps stopping short is resumed again doubles up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

/// The long-lived process in which a worker runs.
pub trait Host: Sync {
    /// Runs a takeover, or starts it in the background. False if there is no room for it now.
    fn start(&self, takeover: Takeover) -> impl Future<Output = Result<bool>> + Send {
        async { takeover.run(Options::default()).await.map(|_| true) }
    }

    /// Tells the operator that the part of the work named `chore` has failed.
    fn report(&self, chore: &'static str, problem: &Problem);
}

/// A task that the worker has chosen to go on with.
pub struct Takeover {
    runtime: Runtime,
    task: TaskId,
}

impl Takeover {
    /// Goes on with the task. Of the options, only the listener and the cancellation token apply.
    pub async fn run(self, options: Options) -> Result<Task> {
        let options = Options { by_worker: true, ..options };
        Box::pin(self.runtime.go_on(self.task, options, IfBusy::Fail)).await
    }
}

impl Runtime {
    /// Runs the worker until the future is dropped.
    #[doc(hidden)]
    pub async fn work(&self, duty: Duty, host: &impl Host) -> Infallible {
        // The two loops are apart so that a node which hangs does not hold up other tasks.
        let settled = Notify::new();
        let settling = async {
            let mut chore = Chore::new("outbox");
            loop {
                let problems = self.gate().recover().await;
                let outcome = problems.and_then(|it| it.into_iter().next().map_or(Ok(()), Err));
                chore.note(outcome, host);
                settled.notify_one();
                sleep(EVERY).await;
            }
        };
        let resuming = async {
            let (mut chore, mut attempts) = (Chore::new("takeover"), Attempts::default());
            loop {
                timeout(EVERY, settled.notified()).await.ok();
                chore.note(self.take_over_due(duty, host, &mut attempts).await, host);
            }
        };
        tokio::select! {
            never = settling => never,
            never = resuming => never,
        }
    }

    /// One round of the worker, for a command that soon ends. Gives what it could not do.
    #[doc(hidden)]
    pub async fn work_once(&self) -> Result<Vec<Problem>> {
        let mut problems = self.gate().recover().await?;
        for task in self.due_tasks(Duty::Follow).await? {
            let outcome = Takeover { runtime: self.clone(), task }.run(Options::default()).await;
            problems.extend(outcome.err().filter(|problem| !is_busy(problem)));
        }
        Ok(problems)
    }

    async fn take_over_due(
        &self,
        duty: Duty,
        host: &impl Host,
        attempts: &mut Attempts,
    ) -> Result<()> {
        for task in self.due_tasks(duty).await? {
            let Some(pause) = attempts.next_pause(task) else { continue };
            match host.start(Takeover { runtime: self.clone(), task }).await {
                Ok(false) => break,
                Err(problem) if !is_busy(&problem) => host.report("takeover", &problem),
                Ok(true) | Err(_) => {}
            }
            attempts.note(task, pause);
        }
        Ok(())
    }
}

/// When each task was last resumed, and how long to leave it alone after that.
#[derive(Default)]
struct Attempts(HashMap<TaskId, (Instant, Duration)>);

impl Attempts {
    /// The pause that would follow an attempt now. None while the last pause lasts.
    fn next_pause(&self, task: TaskId) -> Option<Duration> {
        let Some((time, pause)) = self.0.get(&task) else { return Some(EVERY) };
        (time.elapsed() >= *pause).then(|| (*pause * 2).min(LONGEST_PAUSE))
    }

    fn note(&mut self, task: TaskId, pause: Duration) {
        self.0.retain(|_, (time, _)| time.elapsed() < LONGEST_PAUSE * 2);
        self.0.insert(task, (Instant::now(), pause));
    }
}

/// Work that recurs. Its failure is reported when it starts, and not each time that it recurs.
pub struct Chore {
    name: &'static str,
    failure: Option<Problem>,
}

impl Chore {
    /// One that has not failed yet.
    pub fn new(name: &'static str) -> Self {
        Self { name, failure: None }
    }

    /// Takes the outcome of one more round.
    pub fn note(&mut self, outcome: Result<()>, host: &impl Host) {
        let failure = outcome.err();
        if let Some(problem) = failure.as_ref().filter(|_| failure != self.failure) {
            host.report(self.name, problem);
        }
        self.failure = failure;
    }
}
