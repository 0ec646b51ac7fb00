//! One file for each command.

mod anchor;
pub(crate) mod approvals;
pub(crate) mod call;
pub(crate) mod chat;
pub(crate) mod completions;
pub(crate) mod contacts;
pub(crate) mod context;
pub(crate) mod doctor;
pub(crate) mod domains;
pub(crate) mod evidence;
pub(crate) mod mcp;
pub(crate) mod memory;
pub(crate) mod networks;
pub(crate) mod outbox;
pub(crate) mod policy;
pub(crate) mod receipts;
pub(crate) mod route;
pub(crate) mod run;
pub(crate) mod sandbox;
pub(crate) mod serve;
pub(crate) mod signer;
pub(crate) mod store;
pub(crate) mod tasks;
pub(crate) mod tools;
pub(crate) mod verify;
pub(crate) mod watch;

use avalanche_ai_runtime::Options;
use clap::{Args, Subcommand};

/// The flags of every command that starts a task.
#[derive(Args)]
struct TaskFlags {
    /// A network's name or chain id [default: the objective's, or default_network]
    #[arg(long, short)]
    network: Option<String>,
    /// Keep to one domain's tools
    #[arg(long, short)]
    domain: Option<String>,
    /// Ask for this verifier's verdict even where it would not apply
    #[arg(long, value_name = "KIND")]
    verify: Vec<String>,
    /// Pay a second time on purpose, although the same payment or file is still unfinished
    #[arg(long)]
    again: bool,
    #[command(flatten)]
    dry_run: DryRun,
}

/// The flag of every command that can write.
#[derive(Args, Clone, Copy)]
struct DryRun {
    /// Show what would be asked for approval, and send, write and leave waiting nothing
    #[arg(long)]
    dry_run: bool,
}

impl DryRun {
    fn options(self) -> Options {
        if self.dry_run { Options::default().dry_run() } else { Options::default() }
    }
}

impl TaskFlags {
    fn options(&self) -> Options {
        let options = self.network.iter().fold(self.dry_run.options(), Options::network);
        let options = self.domain.iter().fold(options, Options::domain);
        let options = if self.again { options.again() } else { options };
        self.verify.iter().fold(options, Options::verify)
    }
}

/// The subcommands of a listing.
#[derive(Subcommand)]
enum Listing {
    /// List them all [default]
    List,
    /// Show one in full
    Show { name: String },
}
