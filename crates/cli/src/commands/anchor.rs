//! Putting the ledger's head on a chain, and reading it back.

use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_evidence::tree::Head;
use avalanche_ai_gate::{ANCHOR, anchored_head};
use avalanche_ai_runtime::Options;
use avalanche_ai_types::{B256, Problem, Result};
use clap::Args;
use serde_json::json;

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
}

impl Anchor {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = &app.runtime().await?;
        let layers = runtime.layers(self.network.as_deref()).await?;
        let network = runtime.gate().networks().resolve(layers.network())?;
        let export =
            self.export || network.environment() == avalanche_ai_types::Environment::Mainnet;
        let Head { size, root } = runtime.ledger().checkpoint().await?.head();
        let arguments = json!({"size": size, "root": root, "from": self.from, "export": export, "network": network.name()});
        app.carry_out(runtime, Options::default(), async |it| {
            runtime.call(ANCHOR, arguments, it).await
        })
        .await
    }
}

/// The head that a mined transaction anchors.
pub(super) async fn read(app: &App, network: Option<&str>, hash: B256) -> Result<Head> {
    let runtime = app.runtime().await?;
    let network = runtime.gate().networks().resolve(runtime.layers(network).await?.network())?;
    let transaction = Evm::new(network.clone(), Trace::default()).transaction(hash).await?;
    let mined = transaction.filter(|it| it.block_number.is_some());
    mined.and_then(|it| anchored_head(&it.input)).ok_or_else(|| {
        let message = format!("{hash} is not a mined anchor on {}", network.name());
        Problem::input("not-an-anchor", message, "Check the hash and --network.")
    })
}
