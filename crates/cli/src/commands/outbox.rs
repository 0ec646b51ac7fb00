use avalanche_ai_gate::{CANCEL, SPEED_UP};
use avalanche_ai_runtime::{Runtime, outbox::OutboxEntry};
use avalanche_ai_types::{B256, Result, parse_hash, text::shorten};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{DryRun, tasks::DEFAULT_LIMIT};
use crate::{app::App, exit::Exit};

/// List, speed up and cancel transactions in flight
#[derive(Args)]
pub(crate) struct Outbox {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Send what no node has yet, and list what is still in flight [default]
    List {
        /// Also those that are settled
        #[arg(long)]
        all: bool,
        /// Those of how many approvals
        #[arg(long, default_value_t = DEFAULT_LIMIT)]
        limit: usize,
    },
    /// Ask to send the same call with the same nonce, at a higher fee
    SpeedUp(Replacement),
    /// Ask to use up a transaction's nonce with one that does nothing
    Cancel(Replacement),
}

#[derive(Args)]
struct Replacement {
    #[arg(value_parser = parse_hash)]
    hash: B256,
    #[command(flatten)]
    dry_run: DryRun,
}

impl Outbox {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = &app.runtime().await?;
        match self.action.unwrap_or(Action::List { all: false, limit: DEFAULT_LIMIT }) {
            Action::List { all, limit } => list(app, runtime, all, limit).await,
            Action::SpeedUp(it) => replace(app, runtime, SPEED_UP, it).await,
            Action::Cancel(it) => replace(app, runtime, CANCEL, it).await,
        }
    }
}

async fn list(app: &App, runtime: &Runtime, all: bool, limit: usize) -> Result<Exit> {
    let problems = runtime.work_once().await?;
    problems.iter().for_each(|problem| app.console.explain(problem));
    let entries = runtime.outbox(!all, limit).await?;
    app.console.print(&json!({"transactions": entries, "problems": problems}), |page| {
        let rows = entries.iter().map(|OutboxEntry { transaction: tx, task, .. }| {
            let note = shorten(tx.detail.as_ref().unwrap_or(&tx.label), 120).into_owned();
            [
                tx.hash.into(),
                tx.state.name().into(),
                (&tx.network).into(),
                tx.nonce.into(),
                task.into(),
                note.into(),
            ]
        });
        page.table(
            ["hash", "state", "network", "nonce", "task", "note"],
            rows,
            "Nothing is in flight.",
        );
    })
}

async fn replace(
    app: &App,
    runtime: &Runtime,
    tool: &str,
    replacement: Replacement,
) -> Result<Exit> {
    let Replacement { hash, dry_run } = replacement;
    let submission = runtime.gate().outbox().submission_of(hash).await?;
    let arguments = json!({"hash": hash, "from": submission.from, "network": submission.network});
    app.carry_out(runtime, dry_run.options(), async |it| runtime.call(tool, arguments, it).await)
        .await
}
