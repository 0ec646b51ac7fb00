use avalanche_ai_types::Result;
use clap::Args;
use serde_json::json;

use super::Listing;
use crate::{
    app::App,
    exit::Exit,
    render::{Cell, joined, style::FAINT},
};

/// List the networks, or show one. Nothing is contacted
#[derive(Args)]
pub(crate) struct Networks {
    #[command(subcommand)]
    action: Option<Listing>,
}

impl Networks {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        if let Some(Listing::Show { name }) = &self.action
            && let Some(network) = runtime.list_networks(Some(name)).await?.pop()
        {
            return app.console.print(&network, |page| {
                let lines = [
                    ("aliases", joined(&network.aliases)),
                    ("chain id", network.chain_id.to_string()),
                    ("environment", network.environment.to_string()),
                    ("coin", network.symbol.clone()),
                    ("endpoints", joined(&network.endpoints)),
                    ("node", joined(&network.node)),
                    ("tokens", joined(&network.tokens)),
                ];
                page.heading(&network.name);
                page.rows(lines.map(|(name, text)| [Cell::new(FAINT, name), text.into()]));
            });
        }
        let networks = runtime.list_networks(None).await?;
        app.console.print(&json!({ "networks": networks }), |page| {
            let rows = networks.iter().map(|it| {
                let name = format!("{}{}", it.name, if it.default { " (default)" } else { "" });
                [
                    name.into(),
                    it.chain_id.into(),
                    it.environment.into(),
                    joined(&it.endpoints).into(),
                ]
            });
            page.table(["name", "chain id", "environment", "endpoints"], rows, "None.");
        })
    }
}
