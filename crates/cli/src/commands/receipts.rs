use avalanche_ai_runtime::{TaskId, tasks::Which};
use avalanche_ai_types::{Problem, Result};
use clap::{Args, Subcommand};
use serde_json::json;

use super::tasks::DEFAULT_LIMIT;
use crate::{app::App, exit::Exit, render};

/// List and show receipts
#[derive(Args)]
pub(crate) struct Receipts {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the newest receipts [default]
    List {
        /// How many
        #[arg(long, default_value_t = DEFAULT_LIMIT)]
        limit: usize,
    },
    /// Show a receipt. Its id is its task's
    Show { id: TaskId },
}

impl Receipts {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        match self.action.unwrap_or(Action::List { limit: DEFAULT_LIMIT }) {
            Action::List { limit } => {
                let rows = runtime.tasks(Which::Ended, limit).await?;
                app.console
                    .print(&json!({ "receipts": rows }), |page| render::task_rows(page, &rows))
            }
            Action::Show { id } => {
                let task = runtime.task(id).await?;
                let receipt = task.receipt.as_ref().ok_or_else(|| {
                    let message = format!("{id} is {} and has no receipt yet", task.status.name());
                    Problem::input(
                        "no-receipt",
                        message,
                        format!("See `avalanche-ai tasks show {id}`."),
                    )
                })?;
                app.console.print(receipt, |page| {
                    page.line(&task.objective);
                    render::verifications(page, &task);
                    render::receipt(page, &task, receipt);
                })
            }
        }
    }
}
