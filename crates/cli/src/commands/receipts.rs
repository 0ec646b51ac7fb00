use std::io::{self, Write};

use avalanche_ai_evidence::Selector;
use avalanche_ai_runtime::{TaskId, tasks::Which};
use avalanche_ai_store::Ledger;
use avalanche_ai_types::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::tasks::DEFAULT_LIMIT;
use crate::{
    app::App,
    exit::Exit,
    render::{self, Console},
};

/// List, show and export receipts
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
    /// Print a bundle that anyone can check with `verify` and the ledger's key
    Export(Export),
}

#[derive(Args)]
struct Export {
    id: TaskId,
    /// Leave out the bodies of these records: kinds such as tool-result, or indexes
    #[arg(long, value_name = "KIND|INDEX", value_delimiter = ',')]
    withhold: Vec<Selector>,
    /// Print a self-contained page to send to someone. It carries the bundle
    #[arg(long)]
    html: bool,
}

impl Export {
    async fn run(self, app: &App, ledger: &Ledger) -> Result<Exit> {
        let mut bundle = ledger.bundle(self.id).await?;
        self.withhold.iter().try_for_each(|selector| bundle.withhold(selector))?;
        let mut file = bundle.to_json()?;
        if self.html {
            file = bundle.verify(&ledger.key().await?)?.report()?.to_html(&file);
            if app.console.json {
                file = format!("{}\n", json!({ "html": file }));
            }
        }
        // A page for the terminal would drop characters that the digests cover.
        Console::delivered(io::stdout().write_all(file.as_bytes())).map(|()| Exit::Completed)
    }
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
            Action::Export(export) => export.run(app, runtime.ledger()).await,
            Action::Show { id } => {
                let task = runtime.task(id).await?;
                let receipt = task.ended()?;
                app.console.print(receipt, |page| {
                    page.line(&task.objective);
                    render::verifications(page, &task);
                    render::receipt(page, &task, receipt);
                })
            }
        }
    }
}
