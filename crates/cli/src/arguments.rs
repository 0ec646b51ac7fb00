//! The command line's grammar.

use std::path::PathBuf;

use avalanche_ai_gate::check_project;
use avalanche_ai_types::{Problem, Result};
use clap::{Args, Parser, Subcommand};

use crate::{app::App, commands, exit::Exit};

const AFTER_HELP: &str = "\
Examples:
  avalanche-ai run \"How much AVAX do I have?\" --network sandbox
  avalanche-ai call balance_get address=0x… token=USDC --json
  avalanche-ai doctor

Exit codes: 0 completed, 1 failed, 2 bad usage or input, 3 denied, 4 awaiting approval,
5 a verifier failed or evidence does not verify, 6 a watch alert, 7 not proven,
130 cancelled.";

/// An agent for Avalanche: say what you want, and get an answer with a receipt.
#[derive(Parser)]
#[command(name = "avalanche-ai", version, after_help = AFTER_HELP, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// Print exactly one JSON document, errors included
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Use a separate config, policy and ledger
    #[arg(long, global = true, value_name = "NAME", env = "AVALANCHE_AI_PROFILE")]
    pub(crate) profile: Option<String>,
    /// The folder in which tools find files [default: the working directory]
    #[arg(long, global = true, value_name = "FOLDER", value_parser = project)]
    pub(crate) project: Option<PathBuf>,
    /// Print no progress on standard error
    #[arg(long, short, global = true)]
    pub(crate) quiet: bool,
    /// Also print each stage of a task, its facts, every verdict and the whole receipt
    #[arg(long, short, global = true)]
    pub(crate) verbose: bool,
}

/// The folder's real path, as the working directory would be there, since context is kept by it.
fn project(path: &str) -> Result<PathBuf> {
    let folder = std::fs::canonicalize(path).ok().filter(|it| it.is_dir()).ok_or_else(|| {
        Problem::input("no-project", "there is no such folder", "Name a folder that exists.")
    })?;
    check_project(&folder).map_err(|mut refusal| {
        "Name a folder that holds only the files that tools may read."
            .clone_into(&mut refusal.hint);
        refusal
    })?;
    Ok(folder)
}

/// Declares the commands. Each is a type in `commands` with `async fn run(self, &App)`, whose doc
/// comment is its help.
macro_rules! commands {
    ($($module:ident::$name:ident,)+) => {
        #[derive(Subcommand)]
        pub(crate) enum Command {
            $($name(commands::$module::$name),)+
        }

        impl Command {
            pub(crate) async fn run(self, app: &App) -> Result<Exit> {
                match self {
                    $(Self::$name(command) => Box::pin(command.run(app)).await,)+
                }
            }
        }
    };
}

commands! {
    run::Run,
    chat::Chat,
    call::Call,
    route::Route,
    serve::Serve,
    watch::Watch,

    tasks::Tasks,
    approvals::Approvals,
    outbox::Outbox,
    signer::Signer,

    receipts::Receipts,
    verify::Verify,
    evidence::Evidence,
    store::Store,

    tools::Tools,
    domains::Domains,
    networks::Networks,
    sandbox::Sandbox,
    policy::Policy,

    context::Context,
    contacts::Contacts,
    memory::Memory,

    mcp::Mcp,

    doctor::Doctor,
    completions::Completions,
}
