use avalanche_ai_runtime::doctor::{self, Health};
use avalanche_ai_types::Result;
use clap::Args;
use serde_json::json;

use crate::{
    app::App,
    exit::Exit,
    render::{
        Cell,
        style::{BAD, FAINT, GOOD, WARN},
    },
};

/// Check the set-up, and say how to mend it
#[derive(Args)]
pub(crate) struct Doctor {
    /// Contact only this network [default: the default one, and those in config.toml]
    #[arg(long, short)]
    network: Option<String>,
    /// Also try every read tool on Fuji, or on --network. Each try is recorded as a task
    #[arg(long)]
    live: bool,
}

impl Doctor {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let mut findings = doctor::examine(app.setup.clone(), self.network.as_deref()).await;
        // A runtime that does not open is among the findings already.
        if self.live
            && let Ok(runtime) = app.runtime().await
        {
            findings
                .extend(runtime.try_read_tools(self.network.as_deref().unwrap_or("fuji")).await);
        }
        let ok = findings.iter().all(|finding| finding.status != Health::Failed);
        app.console.print(&json!({"ok": ok, "checks": findings}), |page| {
            page.rows(findings.iter().flat_map(|finding| {
                let status = match finding.status {
                    Health::Ok => Cell::new(GOOD, "ok"),
                    Health::Warning => Cell::new(WARN, "warning"),
                    Health::Failed => Cell::new(BAD, "failed"),
                };
                let hint = finding
                    .hint
                    .as_ref()
                    .map(|hint| ["".into(), "".into(), Cell::new(FAINT, hint)]);
                [[status, (&finding.name).into(), (&finding.detail).into()]].into_iter().chain(hint)
            }));
        })?;
        Ok(if ok { Exit::Completed } else { Exit::Failed })
    }
}
