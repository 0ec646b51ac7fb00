use avalanche_ai_runtime::{Runtime, listings::Question};
use avalanche_ai_types::{Result, Risk};
use clap::{Args, Subcommand};
use serde_json::json;

use crate::{
    app::App,
    exit::Exit,
    render::{Cell, style},
};

/// Show the rules, or ask what they would decide
#[derive(Args)]
#[command(after_help = "\
Examples:
  avalanche-ai policy check --capability tx:sign --network mainnet
  avalanche-ai policy check --tool transfer --actor mcp:cursor")]
pub(crate) struct Policy {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the rules in force [default]
    #[command(alias = "list")]
    Show,
    /// Give the verdict on a request, and the rules behind it. Exits 0 whatever the verdict
    Check(Check),
    /// Let writes go on after policy.toml was deleted or emptied, without its rules
    Confirm,
}

#[derive(Args)]
struct Check {
    /// A capability, such as chain:read. Give as many as the request needs
    #[arg(long = "capability", short, value_name = "C", num_args = 1.., value_delimiter = ',')]
    #[arg(required_unless_present = "tool")]
    capabilities: Vec<String>,
    /// The declared risk: low, medium, high or critical [default: that of the capabilities]
    #[arg(long, value_name = "R")]
    risk: Option<Risk>,
    /// A network's name or chain id
    #[arg(long, short)]
    network: Option<String>,
    /// A tool, whose capabilities are added
    #[arg(long)]
    tool: Option<String>,
    /// The domain that makes the request
    #[arg(long, short)]
    domain: Option<String>,
    /// Who makes it [default: operator]
    #[arg(long)]
    actor: Option<String>,
}

impl Policy {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        if let Some(Action::Confirm) = self.action {
            return confirm(app, &runtime).await;
        }
        let Some(Action::Check(check)) = self.action else {
            let policy = runtime.gate().policy();
            let rules: Vec<_> = policy.rules().collect();
            let stopped = runtime.gate().books().policy_history.check_present().await.err();
            return app.console.print(
                &json!({"digest": policy.digest(), "rules": rules, "writes_stopped": stopped}),
                |page| {
                    let rows = rules.iter().map(|it| {
                        [
                            it.id.into(),
                            Cell::new(style::of_verdict(it.verdict), it.verdict),
                            it.why.into(),
                        ]
                    });
                    page.table(["rule", "verdict", "why"], rows, "None.");
                    if let Some(problem) = &stopped {
                        page.gap();
                        page.text(style::WARN, format!("{problem:#}"));
                    }
                },
            );
        };
        let Check { capabilities, risk, network, tool, domain, actor } = check;
        let question = Question { capabilities, risk, network, tool, domain, actor };
        let ruling = runtime.ask_policy(&question).await?;
        app.console.print(&ruling, |page| {
            page.text(
                style::of_verdict(ruling.verdict),
                format!("{} on {}", ruling.verdict, ruling.network),
            );
            page.rows(
                ruling.rules.iter().zip(&ruling.reasons).map(|(id, why)| [id.into(), why.into()]),
            );
        })
    }
}

async fn confirm(app: &App, runtime: &Runtime) -> Result<Exit> {
    let gate = runtime.gate();
    if let Err(lost) = gate.books().policy_history.check_present().await {
        app.confirm(&format!("Go on without the policy's rules and caps\n  {}.", lost.message))?;
    }
    let confirmed = gate.books().policy_history.confirm_loaded().await?;
    let document = json!({"digest": gate.policy().digest(), "confirmed": confirmed});
    app.console.print(&document, |page| {
        page.line(match confirmed {
            true => "Confirmed. Writes go on under the baseline rules alone.",
            false => "No policy is missing, so there is nothing to confirm.",
        });
    })
}
