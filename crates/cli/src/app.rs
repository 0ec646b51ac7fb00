//! What every command starts from.

use std::sync::{Arc, Mutex, PoisonError};

use avalanche_ai_runtime::{
    ApprovalState, CancellationToken, Options, Runtime, Setup, Task, TaskApproval,
};
use avalanche_ai_types::{ApprovalId, Result};

use crate::{
    exit::Exit,
    global::Global,
    render::{self, Console, Page, Progress},
};

/// The global flags, ready for use.
pub(crate) struct App {
    pub(crate) console: Console,
    pub(crate) setup: Setup,
    pub(crate) profile: Option<String>,
    progress: Arc<Progress>,
    /// The request that this command has last shown or signed.
    read: Mutex<Option<ApprovalId>>,
}

impl App {
    pub(crate) fn new(global: &Global) -> Self {
        let setup = global.profile.iter().fold(Setup::default(), Setup::profile);
        let setup = global.project.iter().fold(setup, Setup::project);
        let console = Console { json: global.json, quiet: global.quiet, verbose: global.verbose };
        let progress = Arc::new(Progress::new(console));
        let setup = setup.on_wait(progress.listener());
        Self { console, setup, profile: global.profile.clone(), progress, read: Mutex::default() }
    }

    /// Opens the runtime. A command that needs no home folder never calls this.
    pub(crate) async fn runtime(&self) -> Result<Runtime> {
        Runtime::open(self.setup.clone()).await
    }

    /// Works on a task with its progress on standard error. Ctrl-C cancels it, with a receipt, and
    /// a second Ctrl-C ends the process at once.
    pub(crate) async fn follow(
        &self,
        options: Options,
        work: impl AsyncFnOnce(Options) -> Result<Task>,
    ) -> Result<Task> {
        let cancel = CancellationToken::new();
        let interrupts = async {
            while tokio::signal::ctrl_c().await.is_ok() {
                if cancel.is_cancelled() {
                    std::process::exit(Exit::Interrupted as i32);
                }
                cancel.cancel();
            }
            std::future::pending().await
        };
        let options = options.cancel_on(cancel.clone()).on_event(self.progress.listener());
        let task = tokio::select! {
            biased;
            never = interrupts => never,
            task = work(options) => task,
            never = self.progress.animate() => match never {},
        };
        self.progress.finish();
        task
    }

    /// Prints a task, and gives its exit code. Its answer and its error come first.
    pub(crate) fn report(&self, task: &Task) -> Result<Exit> {
        let console = self.console;
        let csv = task.calls.iter().rev().find_map(|call| call.output.get("csv")?.as_str());
        console.print(task, |page| match csv {
            Some(csv) => page.line(csv.trim_end()),
            None => render::answer(page, task),
        })?;
        if console.json {
            return Ok(task.into());
        }
        // A file is the whole result, so that it can be redirected.
        if csv.is_some() {
            Console::aside(|page| page.line(&task.answer));
        }
        if let Some(problem) = &task.error {
            console.explain(problem);
        }
        let rest = |page: &mut Page| {
            page.continuing(!task.answer.is_empty() || task.error.is_some());
            match (console.verbose, csv) {
                (true, Some(_)) => render::ending(page, task),
                (true, None) => render::details(page, task),
                (false, _) => render::closing(page, task, self.unread(task)),
            }
        };
        match csv {
            Some(_) => Console::aside(rest),
            None => drop(console.print(task, rest)?),
        }
        Ok(task.into())
    }

    /// Prints a task that a command has ended or signed for. The command has done its job, so the
    /// task's error is its result.
    pub(crate) fn acknowledge(&self, task: &Task) -> Result<Exit> {
        self.console.print(task, |page| {
            render::answer(page, task);
            if let Some(problem) = &task.error {
                page.line(format!("Not done: {problem}"));
            }
            match self.console.verbose {
                true => render::details(page, task),
                false => render::closing(page, task, None),
            }
        })
    }

    /// Notes that this command has dealt with a request, whose screen then need not follow its task.
    pub(crate) fn mark_read(&self, id: ApprovalId) {
        *self.read.lock().unwrap_or_else(PoisonError::into_inner) = Some(id);
    }

    /// The screen of the request that a task waits for, unless this command has dealt with it.
    fn unread<'a>(&self, task: &'a Task) -> Option<&'a TaskApproval> {
        let read = *self.read.lock().unwrap_or_else(PoisonError::into_inner);
        // One that a standing approval covers is pending too, and waits only for the signer.
        let is_asked_for = |id| task.answer.contains(&format!("approvals approve {id}"));
        let pending = task.approval.as_ref().filter(|it| it.state == ApprovalState::Pending);
        pending.filter(|it| read != Some(it.id) && is_asked_for(it.id))
    }
}
