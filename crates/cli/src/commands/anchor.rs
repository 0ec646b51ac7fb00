//! Putting the ledger's head on a chain, and reading it back.

use std::fmt;

use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_evidence::tree::Head;
use avalanche_ai_gate::{ANCHOR, anchored_head};
use avalanche_ai_types::{B256, Environment, Problem, Result, Timestamp};
use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::DryRun;
use crate::{app::App, exit::Exit};

#[derive(Args)]
pub(super) struct Anchor {
    /// The network [default: the configured one]
    #[arg(long)]
    network: Option<String>,
    /// The sender [default: my wallet]
    #[arg(long, value_name = "ADDRESS")]
    from: Option<String>,
    /// Export the transaction for a wallet to sign. On mainnet it always is
    #[arg(long)]
    export: bool,
    #[command(flatten)]
    dry_run: DryRun,
}

impl Anchor {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = &app.runtime().await?;
        let layers = runtime.layers(self.network.as_deref()).await?;
        let network = runtime.gate().networks().resolve(layers.network())?;
        let export = self.export || network.environment() == Environment::Mainnet;
        let Head { size, root } = runtime.ledger().checkpoint().await?.head();
        let arguments = json!({"size": size, "root": root, "from": self.from, "export": export, "network": network.name()});
        app.carry_out(runtime, self.dry_run.options(), async |it| {
            runtime.call(ANCHOR, arguments, it).await
        })
        .await
    }
}

/// An anchor as the chain has it. Anyone can anchor any ledger, so who did and when is the proof.
#[derive(Serialize)]
pub(super) struct Mined {
    #[serde(skip)]
    pub(super) head: Head,
    hash: B256,
    network: String,
    from: String,
    block: u64,
    time: Timestamp,
}

impl Mined {
    pub(super) async fn read(app: &App, network: Option<&str>, hash: B256) -> Result<Self> {
        let runtime = app.runtime().await?;
        let layers = runtime.layers(network).await?;
        let network = runtime.gate().networks().resolve(layers.network())?;
        let evm = Evm::new(network.clone(), Trace::default());
        let refusal = |why: &str| {
            let message = format!("{hash} {why} on {}", network.name());
            Problem::input("not-an-anchor", message, "Check the hash and --network.")
        };
        let transaction = evm.transaction(hash).await?.ok_or_else(|| refusal("is not known"))?;
        let head = anchored_head(&transaction.input).ok_or_else(|| refusal("anchors no ledger"))?;
        let pending = || refusal("is not mined yet");
        let block = transaction.block_number.ok_or_else(pending)?;
        let time = Timestamp::from_seconds(evm.block(block).await?.ok_or_else(pending)?.timestamp);
        let (network, from) = (network.name().to_owned(), transaction.from.to_string());
        Ok(Self { head, hash, network, from, block, time })
    }
}

impl fmt::Display for Mined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { network, from, block, time, .. } = self;
        write!(f, "sent by {from}, in block {block} of {network} at {time}")
    }
}
