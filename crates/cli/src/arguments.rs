//! The command line's grammar.

use avalanche_ai_types::Result;
use clap::{Parser, Subcommand};

use crate::{app::App, commands, exit::Exit, global::Global};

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
