mod accounts;
mod choice;
mod session;

use std::path::PathBuf;

use avalanche_ai_types::{Period, Result};
use clap::{Args, Subcommand};

use self::{
    accounts::{Addition, TermFlags},
    choice::AccountFlag,
};
use crate::{app::App, exit::Exit};

/// Keep accounts and approvers' keys, and unlock the process that signs
#[derive(Args)]
#[command(after_help = "\
Examples:
  avalanche-ai signer new
  avalanche-ai signer import ~/.foundry/keystores/dev
  avalanche-ai signer enrol --approver operator --approver ann=ed25519:… --quorum 2
  avalanche-ai signer unlock --for 8h

AVALANCHE_AI_PASSPHRASE answers passphrase prompts where there is no terminal.")]
pub(crate) struct Signer {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the accounts, and the approvers whose keys are here [default]
    List,
    /// Make an account, with you as its approver
    New(Addition),
    /// Add an account from a keystore, or from a raw key at a hidden prompt or on standard input
    Import {
        /// A Web3 Secret Storage v3 file, as Foundry and geth write it
        keystore_file: Option<PathBuf>,
        #[command(flatten)]
        addition: Addition,
    },
    /// Change an account's approvers, quorum or chains
    #[command(alias = "enroll")]
    Enrol {
        #[command(flatten)]
        account: AccountFlag,
        #[command(flatten)]
        terms: TermFlags,
        /// Enrol it afresh with an empty journal, which voids every approval given so far
        #[arg(long)]
        reset: bool,
    },
    /// Make an approver's key, under a passphrase of their own
    Approver { name: String },
    /// Leave the signer running, so that approved tasks can sign unattended
    Unlock {
        /// How long, such as 15m or 8h
        #[arg(long = "for", value_name = "D")]
        period: Period,
        #[command(flatten)]
        account: AccountFlag,
    },
    /// Stop every running signer
    Lock {
        /// Stop only this account's
        #[arg(long, value_name = "ADDRESS")]
        account: Option<String>,
    },
    /// Be the signer's process
    #[command(hide = true)]
    Serve,
}

impl Signer {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        match self.action.unwrap_or(Action::List) {
            Action::List => accounts::list(app).await,
            Action::New(addition) => addition.run(app, accounts::new_key).await,
            Action::Import { keystore_file: None, addition } => {
                addition.run(app, accounts::typed_key).await
            }
            Action::Import { keystore_file: Some(path), addition } => {
                addition.run(app, || accounts::stored_key(&path)).await
            }
            Action::Enrol { account, terms, reset } => {
                accounts::enrol(app, &account, &terms, reset).await
            }
            Action::Approver { name } => accounts::add_approver(app, &name),
            Action::Unlock { period, account } => session::unlock(app, &account, period).await,
            Action::Lock { account } => session::lock(app, account.as_deref()),
            Action::Serve => session::serve(),
        }
    }
}
