use avalanche_ai_runtime::sandbox::{Holding, SandboxStatus};
use avalanche_ai_types::Result;
use clap::{Args, Subcommand};

use crate::{app::App, exit::Exit, render::Page};

/// Look after the built-in rehearsal chain, which needs no node and no keys
#[derive(Args)]
#[command(after_help = "\
Examples:
  avalanche-ai sandbox reset --fork mainnet
  avalanche-ai sandbox fund 0x… 100
  avalanche-ai run \"Send 1.5 AVAX to 0x…\" --network sandbox")]
pub(crate) struct Sandbox {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Show its latest block, its funded account and what it is a fork of [default]
    Status,
    /// Erase it, and void its approvals, caps and outbox
    Reset {
        /// Start from this network's latest state, which is only ever read
        #[arg(long, value_name = "NETWORK")]
        fork: Option<String>,
    },
    /// Add coins to an account
    Fund {
        /// An address or a contact
        account: String,
        /// How many whole coins
        #[arg(allow_negative_numbers = true)]
        amount: String,
    },
}

impl Sandbox {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        let (heading, status) = match self.action.unwrap_or(Action::Status) {
            Action::Status => ("Sandbox", runtime.sandbox_status().await?),
            Action::Reset { fork } => {
                ("Sandbox, reset", runtime.reset_sandbox(fork.as_deref()).await?)
            }
            Action::Fund { account, amount } => {
                let holding = runtime.fund_in_sandbox(&account, &amount).await?;
                let Holding { address, balance, symbol } = &holding;
                return app.console.print(&holding, |page| {
                    page.line(format!("{address} now holds {balance} {symbol} on the sandbox."));
                });
            }
        };
        app.console.print(&status, |page| show(page, heading, &status))
    }
}

fn show(page: &mut Page, heading: &str, status: &SandboxStatus) {
    let Holding { address, balance, symbol } = &status.account;
    let fork = status.fork.as_ref().map(|it| format!("{} at block {}", it.network, it.block));
    page.heading(heading);
    page.rows(
        [
            ("fork of", fork.unwrap_or_else(|| "nothing".to_owned())),
            ("block", status.block.to_string()),
            ("account", format!("{address} ({balance} {symbol})")),
            ("chain id", status.chain_id.to_string()),
            ("generation", status.generation.clone()),
        ]
        .map(|(name, value)| [name.into(), value.into()]),
    );
}
