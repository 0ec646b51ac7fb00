//! Reading, enabling and disabling the tools of external servers.

use avalanche_ai_runtime::external::{Offer, Profile};
use avalanche_ai_types::{Capability, Digest, Problem, Result, Risk};
use clap::Subcommand;
use serde_json::json;

use crate::{
    app::App,
    exit::Exit,
    render::{
        Cell, Page, joined,
        style::{FAINT, GOOD, WARN},
    },
};

#[derive(Subcommand)]
pub(super) enum Action {
    /// Ask the external servers in config.toml what they offer
    Tools { server: Option<String> },
    /// Turn an external tool on for one --domain, pinned as it is defined now
    Enable {
        server: String,
        tool: String,
        /// What it can do: chain:read for one that only looks things up
        #[arg(long = "capability", value_name = "C", required = true, value_delimiter = ',')]
        capabilities: Vec<Capability>,
        /// Its risk [default: that of the capabilities]
        #[arg(long)]
        risk: Option<Risk>,
        /// Only if this is still its digest
        #[arg(long)]
        digest: Option<Digest>,
    },
    /// Turn an external tool off
    Disable { server: String, tool: String },
}

impl Action {
    pub(super) async fn run(self, app: &App, domain: Option<String>) -> Result<Exit> {
        let runtime = app.runtime().await?;
        match self {
            Self::Tools { server } => {
                let offers = runtime.external_tools(server.as_deref()).await?;
                app.console.print(&json!({ "tools": offers }), |page| match offers.as_slice() {
                    [] => page.line("None. Add a server as [mcp.servers.NAME] in config.toml."),
                    offers => offers.iter().for_each(|offer| show(page, offer)),
                })
            }
            Self::Enable { server, tool, capabilities, risk, digest } => {
                let domain = domain.ok_or_else(|| {
                    Problem::input(
                        "usage",
                        "no domain is given",
                        "Name the one that may call it with --domain.",
                    )
                })?;
                let risk = risk.unwrap_or(Risk::of(capabilities.iter().copied()));
                let profile = Profile { domain, capabilities, risk };
                let offer = runtime.enable_external(&server, &tool, profile, digest).await?;
                app.console.print(&offer, |page| show(page, &offer))
            }
            Self::Disable { server, tool } => {
                let name = runtime.disable_external(&server, &tool).await?;
                app.console.print(&json!({"name": name, "state": "off"}), |page| {
                    page.line(format!("{name} is off."))
                })
            }
        }
    }
}

/// All that a model would read, uncut, since that is where an instruction would hide.
fn show(page: &mut Page, offer: &Offer) {
    let label = |name| Cell::new(FAINT, name);
    let profile = offer
        .profile
        .iter()
        .map(|it| format!(" for {}: {}, {} risk", it.domain, joined(&it.capabilities), it.risk));
    let state = format!("{}{}", offer.state, profile.collect::<String>());
    page.heading(&offer.name);
    page.rows([
        [label("state"), Cell::new(if offer.state == "on" { GOOD } else { WARN }, state)],
        [label("description"), format!("{:?}", offer.definition.description).into()],
        [label("schema"), (&offer.definition.schema).into()],
        [label("digest"), offer.digest.into()],
    ]);
}
