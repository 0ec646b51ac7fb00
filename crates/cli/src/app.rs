//! What every command starts from.

use avalanche_ai_runtime::{CancellationToken, Options, Runtime, Setup, Task};
use avalanche_ai_types::Result;

use crate::{
    arguments::Global,
    exit::Exit,
    render::{self, Console, Progress},
};

/// The global flags, ready for use.
pub(crate) struct App {
    pub(crate) console: Console,
    pub(crate) setup: Setup,
    pub(crate) profile: Option<String>,
}

impl App {
    pub(crate) fn new(global: &Global) -> Self {
        let setup = global.profile.iter().fold(Setup::default(), Setup::profile);
        let setup = global.project.iter().fold(setup, Setup::project);
        let console = Console::new(global.json, global.quiet);
        let setup = setup.on_wait(move |event| Progress::new(console).show(event));
        Self { console, setup, profile: global.profile.clone() }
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
        let progress = Progress::new(self.console);
        let interrupts = async {
            while tokio::signal::ctrl_c().await.is_ok() {
                if cancel.is_cancelled() {
                    std::process::exit(Exit::Interrupted as i32);
                }
                cancel.cancel();
            }
            std::future::pending().await
        };
        let options = options.cancel_on(cancel.clone()).on_event(move |event| progress.show(event));
        tokio::select! {
            biased;
            never = interrupts => never,
            task = work(options) => task,
        }
    }

    /// Prints a task, and gives its exit code.
    pub(crate) fn report(&self, task: &Task) -> Result<Exit> {
        match task.calls.iter().rev().find_map(|call| call.output.get("csv")?.as_str()) {
            // The file is the result, so that it can be redirected.
            Some(csv) if !self.console.json => {
                self.console.print(task, |page| page.line(csv.trim_end()))?;
                Console::aside(|page| render::brief(page, task));
            }
            _ => drop(self.console.print(task, |page| render::task(page, task))?),
        }
        if let Some(problem) = &task.error {
            self.console.explain(problem);
        }
        Ok(task.into())
    }
}
