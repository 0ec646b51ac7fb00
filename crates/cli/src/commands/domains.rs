use avalanche_ai_types::Result;
use clap::Args;
use serde_json::json;

use super::Listing;
use crate::{
    app::App,
    exit::Exit,
    render::{Cell, joined, style::FAINT},
};

/// List the domains, or show one with its tools and examples
#[derive(Args)]
pub(crate) struct Domains {
    #[command(subcommand)]
    action: Option<Listing>,
}

impl Domains {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        if let Some(Listing::Show { name }) = self.action {
            let domain = runtime.list_domain(runtime.domains().get(&name)?);
            return app.console.print(&domain, |page| {
                page.heading(&domain.title);
                page.rows([
                    [Cell::new(FAINT, "ceiling"), joined(&domain.capabilities).into()],
                    [Cell::new(FAINT, "risk"), domain.risk.into()],
                    [Cell::new(FAINT, "tools"), joined(&domain.tools).into()],
                ]);
                page.heading("Examples");
                page.rows(domain.examples.iter().map(|example| [example.into()]));
            });
        }
        let domains: Vec<_> = runtime.domains().iter().map(|it| runtime.list_domain(it)).collect();
        app.console.print(&json!({ "domains": domains }), |page| {
            let rows = domains.iter().map(|it| {
                [(&it.id).into(), (&it.title).into(), Cell::new(FAINT, joined(it.examples.first()))]
            });
            page.table(["id", "title", "example"], rows, "None.");
        })
    }
}
