use std::path::PathBuf;

use avalanche_ai_runtime::Runtime;
use avalanche_ai_types::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::evidence::progress;
use crate::{app::App, exit::Exit, render::style::GOOD};

const EXAMPLES: &str = "\
Examples:
  avalanche-ai store backup /backups/2026-03-01
  avalanche-ai store copy    # after setting [store] in config.toml";

/// Back up the database, or share it with a team on PostgreSQL
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Store {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Copy the SQLite database and the ledger's key, while other commands run
    Backup {
        /// A new or empty folder
        folder: PathBuf,
    },
    /// Move the SQLite database to the empty PostgreSQL database of [store]
    Copy,
    /// Make this profile's policy.toml the one that all the team's servers must have
    AdoptPolicy,
}

impl Store {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        match self.action {
            Action::Backup { folder } => {
                let mut progress = progress(app.console);
                let head = Runtime::back_up_store(&app.setup, &folder, &mut progress).await?;
                drop(progress);
                let to = folder.display().to_string();
                app.console.print(
                    &json!({"to": to, "size": head.size, "root": head.root}),
                    |page| {
                        page.text(
                            GOOD,
                            format!("{to} holds {} records, and they verify.", head.size),
                        );
                        page.line("It has the ledger's key, so keep it private.");
                        page.line(
                            "It has no settings, accounts or approvers' keys: back those up apart.",
                        );
                    },
                )
            }
            Action::Copy => {
                let (to, head) = Runtime::copy_store(&app.setup, progress(app.console)).await?;
                app.console.print(&json!({"to": to, "size": head.size, "root": head.root}), |page| {
                    page.text(GOOD, format!("{to} holds {} records, and they verify.", head.size));
                    page.line("The SQLite file takes no more commits.");
                    page.line("Give each other server this profile's data/ledger.key and policy.toml.");
                })
            }
            Action::AdoptPolicy => {
                let digest = Runtime::adopt_policy(app.setup.clone()).await?;
                app.console.print(&json!({ "policy": digest }), |page| {
                    page.text(GOOD, format!("The team's policy is now {digest}."));
                    page.line(
                        "A server with another one runs no task until it restarts with this.",
                    );
                })
            }
        }
    }
}
