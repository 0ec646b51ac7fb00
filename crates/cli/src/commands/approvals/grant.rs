//! `approvals grant`: one call approved as it is made, or the terms of a standing approval.

use avalanche_ai_approval::standing_screen;
use avalanche_ai_evidence::record::ApprovalState;
use avalanche_ai_gate::Account;
use avalanche_ai_runtime::{Runtime, Terms};
use avalanche_ai_types::{Period, Result};
use clap::Args;
use serde_json::json;

use super::{approve::approve, standing::grant_standing};
use crate::{
    app::App,
    commands::{TaskFlags, call::arguments},
    exit::Exit,
    render::sheet,
};

#[derive(Args)]
pub(super) struct Grant {
    /// The tool to call
    #[arg(required_unless_present = "cap", conflicts_with_all = ["cap", "to", "from", "tools"])]
    tool: Option<String>,
    /// Its arguments
    #[arg(value_name = "KEY=VALUE")]
    pairs: Vec<String>,
    /// Its arguments as a JSON object
    #[arg(long, value_name = "JSON", requires = "tool")]
    args: Option<String>,
    /// A standing cap: "50 USDC" in all, "50 USDC/24h" or "50 USDC/call". One must be on the coin
    #[arg(long, value_name = "AMOUNT", conflicts_with_all = ["again", "verify", "domain"])]
    cap: Vec<String>,
    /// Who may be paid
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    to: Vec<Account>,
    /// The account that pays [default: my wallet]
    #[arg(long, value_name = "ADDRESS")]
    from: Option<Account>,
    /// The tools that it covers
    #[arg(long, value_name = "TOOLS", value_delimiter = ',', default_value = "transfer")]
    tools: Vec<String>,
    /// How long it stands
    #[arg(long = "for", value_name = "DURATION", default_value = "24h")]
    period: Period,
    /// What it is for
    #[arg(long, default_value = "")]
    reason: String,
    #[command(flatten)]
    flags: TaskFlags,
}

impl Grant {
    pub(super) async fn run(self, app: &App, runtime: &Runtime) -> Result<Exit> {
        let Self {
            tool,
            pairs,
            args,
            cap: caps,
            to: recipients,
            from,
            tools,
            period,
            reason,
            flags,
        } = self;
        let Some(tool) = tool else {
            let terms =
                Terms { network: flags.network, from, tools, recipients, caps, period, reason };
            let terms = runtime.draft_standing(terms).await?;
            if flags.dry_run.dry_run {
                let screen = standing_screen(&terms)?;
                return app.console.print(&json!({"dry_run": true, "details": screen}), |page| {
                    sheet(page, &screen);
                    page.gap();
                    page.line("Dry run: nothing was granted.");
                });
            }
            return grant_standing(app, runtime, terms, &[], None).await;
        };
        let arguments = arguments(args.as_deref(), &pairs)?;
        let task = app
            .follow(flags.options(), async |it| runtime.call(&tool, arguments, it).await)
            .await?;
        match task.approval.as_ref().filter(|it| it.state == ApprovalState::Pending) {
            Some(approval) => approve(app, runtime, approval.id, None, true, true).await,
            None => app.report(&task),
        }
    }
}
