use std::num::NonZeroUsize;

use avalanche_ai_types::Result;
use clap::Args;
use serde_json::json;

use crate::{app::App, exit::Exit, render::joined};

/// Show which domains an objective would go to, and why
#[derive(Args)]
#[command(after_help = "Example:\n  avalanche-ai route \"Who can upgrade this contract?\"")]
pub(crate) struct Route {
    /// What you want, in plain words
    #[arg(required = true)]
    objective: Vec<String>,
    /// The most domains that the plan may have
    #[arg(long, value_name = "K")]
    max_steps: Option<NonZeroUsize>,
}

impl Route {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        let max_steps = self.max_steps.unwrap_or(runtime.config().limits.max_steps);
        let steps = runtime.route_within(&self.objective.join(" "), max_steps.get())?;
        app.console.print(&json!({ "steps": steps }), |page| {
            let rows = steps
                .iter()
                .map(|it| [(&it.domain).into(), it.score.into(), joined(&it.matched).into()]);
            let domains = joined(runtime.domains().iter().map(|domain| &domain.id));
            let none = format!("No domain matches. The domains are {domains}.");
            page.table(["domain", "score", "matched"], rows, &none);
        })
    }
}
