mod approve;
mod elsewhere;
mod grant;
mod standing;

use std::{io::IsTerminal, path::PathBuf};

use avalanche_ai_evidence::record::ApprovalGiven;
use avalanche_ai_gate::Settlement;
use avalanche_ai_runtime::{Runtime, approvals::ApprovalCase};
use avalanche_ai_types::{ApprovalId, Result, text::shorten};
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use self::{
    approve::approve,
    grant::Grant,
    standing::{grant_standing, show_standing, standing_json},
};
use super::tasks::DEFAULT_LIMIT;
use crate::{app::App, exit::Exit, render::sheet};

const EXAMPLES: &str = "\
Examples:
  avalanche-ai approvals approve approval-0123456789abcdef
  avalanche-ai approvals grant transfer to=acme amount=1.5
  avalanche-ai approvals grant --to acme --cap \"5 AVAX/24h\" --for 7d";

/// Read, approve, deny, grant and revoke approvals
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Approvals {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the open requests and the standing approvals [default]
    List {
        /// Also those that are used, denied, revoked or void
        #[arg(long)]
        all: bool,
        /// How many requests
        #[arg(long, default_value_t = DEFAULT_LIMIT)]
        limit: usize,
    },
    /// Show what a request would do
    Show { id: ApprovalId },
    /// Sign a request, go on with its task, and print the task
    Approve {
        id: ApprovalId,
        /// Only sign. `tasks resume` goes on later
        #[arg(long)]
        no_resume: bool,
        /// Take the signature that `approvals sign` made on another machine
        #[arg(long, value_name = "FILE")]
        signature: Option<PathBuf>,
    },
    /// Refuse a request, which ends its task as denied
    Deny {
        id: ApprovalId,
        /// Why, for the ledger and for whoever asked
        #[arg(long, default_value = "no reason was given")]
        reason: String,
    },
    /// Make a call and approve it in one step or, with --cap, make a standing approval
    Grant(Box<Grant>),
    /// Take back a standing approval, or a request that is not used yet
    Revoke { id: ApprovalId },
    /// Print a request as JSON, for an approver on another machine
    Export { id: ApprovalId },
    /// Read an exported request, and print a signature over it
    Sign { file: PathBuf },
}

impl Approvals {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = &app.runtime().await?;
        let gate = runtime.gate();
        match self.action.unwrap_or(Action::List { all: false, limit: DEFAULT_LIMIT }) {
            Action::List { all, limit } => list(app, runtime, all, limit).await,
            Action::Show { id } => match gate.standing_approvals().get(id).await? {
                Some(standing) => show_standing(app, runtime, &standing).await,
                None => show(app, runtime, id).await,
            },
            Action::Approve { id, no_resume, signature } => {
                let signature = signature.as_deref().map(elsewhere::read_json).transpose()?;
                match gate.standing_approvals().get(id).await? {
                    Some(it) => {
                        grant_standing(
                            app,
                            runtime,
                            it.granted.standing,
                            &it.granted.signatures,
                            signature,
                        )
                        .await
                    }
                    None => {
                        // A script that names a request has had its screen from the call that made it.
                        let is_shown = std::io::stderr().is_terminal() || app.console.verbose;
                        approve(app, runtime, id, signature, !no_resume, is_shown).await
                    }
                }
            }
            Action::Deny { id, reason } => app.acknowledge(&runtime.deny(id, &reason).await?),
            Action::Grant(grant) => grant.run(app, runtime).await,
            Action::Revoke { id } => match gate.standing_approvals().get(id).await? {
                Some(standing) => app.report(&runtime.revoke_standing(standing).await?),
                None => app.acknowledge(&runtime.revoke(id).await?),
            },
            Action::Export { id } => elsewhere::export(runtime, id).await,
            Action::Sign { file } => elsewhere::sign(app, runtime, &file),
        }
    }
}

async fn show(app: &App, runtime: &Runtime, id: ApprovalId) -> Result<Exit> {
    #[derive(Serialize)]
    struct Shown<'a> {
        #[serde(flatten)]
        case: &'a ApprovalCase,
        approvals: &'a [ApprovalGiven],
    }
    let case = &runtime.approval(id).await?;
    app.console.print(&Shown { case, approvals: &case.given }, |page| {
        sheet(page, &case.details);
        page.heading(match case.settled_by.as_slice() {
            [] => format!("It is {}.", case.state.name()),
            hashes => Settlement { hashes: hashes.to_vec() }.describe(&case.title),
        });
        page.rows(case.given.iter().map(|it| [format!("approved by {}", it.approver).into()]));
        page.rows(case.reason.iter().map(|reason| [reason.into()]));
    })
}

async fn list(app: &App, runtime: &Runtime, all: bool, limit: usize) -> Result<Exit> {
    let requests = runtime.approvals(!all, limit).await?;
    let (mut standing, mut rows) = (Vec::new(), Vec::new());
    for it in &requests {
        let network = it.network.clone().unwrap_or_default();
        rows.push((it.id, it.state.name(), network, it.expires, it.title.clone()));
    }
    for it in runtime.gate().standing_approvals().list().await? {
        let (terms, state) =
            (&it.granted.standing, runtime.gate().standing_approvals().state(&it).await?.name());
        if all || matches!(state, "active" | "pending") {
            rows.push((
                terms.id,
                state,
                terms.chain_id.to_string(),
                terms.expires,
                format!("Standing: {}", terms.reason),
            ));
            standing.push(standing_json(runtime, &it).await?);
        }
    }
    app.console.print(&json!({"approvals": requests, "standing": standing}), |page| {
        let rows = rows.into_iter().map(|(id, state, network, expires, title)| {
            [
                id.into(),
                state.into(),
                network.into(),
                format!("{expires:#}").into(),
                shorten(&title, 160).into(),
            ]
        });
        page.table(
            ["id", "state", "network", "expires", "what"],
            rows,
            "Nothing waits for approval.",
        );
    })
}
