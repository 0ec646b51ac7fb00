use avalanche_ai_runtime::{Options, Status, Task, TaskId, tasks::Which};
use avalanche_ai_types::{B256, Result, parse_hash};
use clap::{Args, Subcommand};
use serde_json::json;

use crate::{
    app::App,
    exit::Exit,
    render::{
        self, Cell, Page, joined,
        style::{self, FAINT},
    },
};

/// List, show, resume and cancel tasks
#[derive(Args)]
pub(crate) struct Tasks {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the newest tasks [default]
    List {
        /// Only running, awaiting-approval, completed, denied, failed or cancelled ones
        #[arg(long, value_parser = |name: &str| serde_json::from_value::<Status>(name.into()))]
        status: Option<Status>,
        /// How many
        #[arg(long, default_value_t = DEFAULT_LIMIT)]
        limit: usize,
    },
    /// Show a task, as its checked records tell it
    Show { id: TaskId },
    /// Go on with a task that waits or was interrupted. An ended one is only printed
    Resume { id: TaskId },
    /// End a task, also one that another process is working on
    Cancel { id: TaskId },
    /// Check the mined transactions of an export against what was approved
    Reconcile {
        id: TaskId,
        /// The transaction that the wallet or the Safe executed, or all of them
        #[arg(required = true, value_name = "HASH", value_parser = parse_hash)]
        hashes: Vec<B256>,
    },
}

pub(super) const DEFAULT_LIMIT: usize = 50;

impl Tasks {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        match self.action.unwrap_or(Action::List { status: None, limit: DEFAULT_LIMIT }) {
            Action::List { status, limit } => {
                let rows = runtime.tasks(status.map_or(Which::All, Which::With), limit).await?;
                app.console.print(&json!({ "tasks": rows }), |page| render::task_rows(page, &rows))
            }
            Action::Show { id } => show(app, &runtime.task(id).await?),
            Action::Resume { id } => {
                app.report(&app.attend(&runtime, app.resume(&runtime, id).await?).await?)
            }
            Action::Reconcile { id, hashes } => {
                let reconcile = async |options| runtime.reconcile(id, &hashes, options).await;
                app.report(&app.follow(Options::default(), reconcile).await?)
            }
            Action::Cancel { id } => app.acknowledge(&runtime.cancel(id).await?),
        }
    }
}

fn show(app: &App, task: &Task) -> Result<Exit> {
    app.console.print(task, |page| {
        overview(page, task);
        page.gap();
        render::task(page, task);
    })
}

fn overview(page: &mut Page, task: &Task) {
    page.heading(&task.objective);
    let started = format!("{:#} by {}", task.created, task.actor);
    let domains = joined(task.steps.iter().map(|step| &step.domain));
    let error = task.error.as_ref().map(|problem| format!("{problem:#}")).unwrap_or_default();
    let lines = [("started", started), ("domains", domains), ("error", error)];
    let lines = lines.into_iter().filter(|(_, text)| !text.is_empty());
    page.rows(lines.map(|(name, text)| [Cell::new(FAINT, name), text.into()]));
    if !task.calls.is_empty() {
        page.heading("Calls");
        page.rows(task.calls.iter().map(|call| {
            let note = call.error.as_ref().map_or_else(|| joined(&call.rules), ToString::to_string);
            [
                (&call.tool).into(),
                Cell::new(style::of_verdict(call.verdict), call.verdict),
                Cell::new(FAINT, note),
            ]
        }));
    }
}
