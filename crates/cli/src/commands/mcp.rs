mod config;
mod external;

use avalanche_ai_runtime::worker::Duty;
use avalanche_ai_server::mcp::{self, Bounds};
use avalanche_ai_types::Result;
use clap::{Args, Subcommand};

use crate::{app::App, exit::Exit, render::Console, worker::Resident};

/// Serve the tools to an MCP client on standard input and output, or use external servers
#[derive(Args)]
#[command(after_help = "\
Examples:
  claude mcp add avalanche -- avalanche-ai mcp
  avalanche-ai mcp config cursor --read-only")]
pub(crate) struct Mcp {
    #[command(subcommand)]
    action: Option<Action>,
    /// Offer only this domain's tools
    #[arg(long, short, global = true)]
    domain: Option<String>,
    /// Offer only tools that change nothing
    #[arg(long, global = true)]
    read_only: bool,
    /// The network of a call that names none [default: default_network]
    #[arg(long, short, global = true)]
    network: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Print a client's configuration for this server, with the options given
    Config { client: config::Client },
    #[command(flatten)]
    External(external::Action),
}

impl Mcp {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let bounds =
            Bounds { domain: self.domain, read_only: self.read_only, network: self.network };
        match self.action {
            Some(Action::Config { client }) => config::print(app, client, bounds).await,
            Some(Action::External(action)) => action.run(app, bounds.domain).await,
            // Standard output carries nothing but the protocol, also under --json.
            None => Ok(serve(app, bounds).await.unwrap_or_else(|it| Console::new(false).fail(&it))),
        }
    }
}

async fn serve(app: &App, bounds: Bounds) -> Result<Exit> {
    let runtime = app.runtime().await?;
    let duty = if bounds.read_only { Duty::Follow } else { Duty::Finish };
    let server = mcp::Mcp::new(runtime.clone(), bounds)?;
    let outcome = tokio::select! {
        outcome = server.serve_stdio() => outcome.map(|()| Exit::Completed),
        () = crate::signals::shutdown() => Ok(Exit::Completed),
        never = runtime.work(duty, &Resident) => match never {},
    };
    server.stop().await;
    outcome
}
