use std::path::{Path, PathBuf};

use avalanche_ai_runtime::{Backup, Runtime};
use avalanche_ai_types::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::evidence::progress;
use crate::{app::App, exit::Exit, render::style::GOOD};

const EXAMPLES: &str = "\
Examples:
  avalanche-ai store backup /backups/2026-03-01
  avalanche-ai store copy    # after setting [store] in config.toml";

/// Back up the home folder, or share the database with a team on PostgreSQL
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Store {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Copy the ledger, settings, policy, keys and all else in the home folder, while commands run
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
            Action::Backup { folder } => back_up(app, &folder).await,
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

async fn back_up(app: &App, folder: &Path) -> Result<Exit> {
    let mut progress = progress(app.console);
    let Backup { head, files, other_homes } =
        Runtime::back_up(&app.setup, folder, &mut progress).await?;
    drop(progress);
    let [files, other_homes] = [files, other_homes]
        .map(|paths| paths.iter().map(|it| it.display().to_string()).collect::<Vec<_>>());
    let to = folder.display().to_string();
    let made = json!({"to": to, "size": head.size, "root": head.root, "files": files, "other_homes": other_homes});
    app.console.print(&made, |page| {
        page.text(GOOD, format!("{to} holds {} records, and they verify.", head.size));
        page.line("It also has these files. Keep it as private as the home folder.");
        for file in &files {
            page.line(format!("  {file}"));
        }
        for home in &other_homes {
            page.line(format!("{home} is another profile or a backup, and is not in this one."));
        }
    })
}
