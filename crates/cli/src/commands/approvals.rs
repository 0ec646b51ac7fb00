use std::path::{Path, PathBuf};

use avalanche_ai_evidence::record::ApprovalState;
use avalanche_ai_gate::{Account, Standing, screen, standing_screen};
use avalanche_ai_policy::{Approvable, Approval, ApprovalRequest, StandingApproval};
use avalanche_ai_runtime::{Runtime, Terms};
use avalanche_ai_types::{ApprovalId, Period, Problem, Result, text::shorten};
use clap::{Args, Subcommand};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    TaskFlags,
    call::arguments,
    tasks::DEFAULT_LIMIT,
    verify::{read_file, text_of},
};
use crate::{
    app::App,
    approving::{self, sheet},
    exit::Exit,
    keys,
    render::Console,
};

/// Room for a request with the most transactions that one simulation takes.
const MAX_FILE_BYTES: usize = 32 << 20;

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

#[derive(Args)]
struct Grant {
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
    #[arg(long, value_name = "AMOUNT")]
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

/// What `approvals export` prints.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Subject {
    Request(Box<ApprovalRequest>),
    Standing(Box<StandingApproval>),
}

impl Approvals {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = &app.runtime().await?;
        let gate = runtime.gate();
        match self.action.unwrap_or(Action::List { all: false, limit: DEFAULT_LIMIT }) {
            Action::List { all, limit } => list(app, runtime, all, limit).await,
            Action::Show { id } => match gate.standing(id).await? {
                Some(standing) => show_standing(app, runtime, &standing).await,
                None => show(app, runtime, id).await,
            },
            Action::Approve { id, no_resume, signature } => {
                let signature = signature.as_deref().map(read_json).transpose()?;
                match gate.standing(id).await? {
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
                    None => approve(app, runtime, id, signature, !no_resume).await,
                }
            }
            Action::Deny { id, reason } => {
                super::tasks::show(app, &runtime.deny(id, &reason).await?)
            }
            Action::Grant(grant) => grant.run(app, runtime).await,
            Action::Revoke { id } => match gate.standing(id).await? {
                Some(standing) => app.report(&runtime.revoke_standing(standing).await?),
                None => super::tasks::show(app, &runtime.revoke(id).await?),
            },
            Action::Export { id } => print_json(&match gate.standing(id).await? {
                Some(standing) => Subject::Standing(Box::new(standing.granted.standing)),
                None => Subject::Request(Box::new(gate.case(id).await?.asked.request)),
            }),
            Action::Sign { file } => match read_json(&file)? {
                Subject::Request(request) => {
                    sign_elsewhere(app, runtime, &*request, &screen(&request)?)
                }
                Subject::Standing(terms) => {
                    sign_elsewhere(app, runtime, &*terms, &standing_screen(&terms)?)
                }
            },
        }
    }
}

impl Grant {
    async fn run(self, app: &App, runtime: &Runtime) -> Result<Exit> {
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
            return grant_standing(app, runtime, runtime.draft_standing(terms).await?, &[], None)
                .await;
        };
        let arguments = arguments(args.as_deref(), &pairs)?;
        let task = app
            .follow(flags.options(), async |it| runtime.call(&tool, arguments, it).await)
            .await?;
        match task.approval.as_ref().filter(|it| it.state == ApprovalState::Pending) {
            Some(approval) => approve(app, runtime, approval.id, None, true).await,
            None => app.report(&task),
        }
    }
}

async fn approve(
    app: &App,
    runtime: &Runtime,
    id: ApprovalId,
    signature: Option<Approval>,
    resumes: bool,
) -> Result<Exit> {
    let gate = runtime.gate();
    let task = gate.case(id).await?.asked.request.task;
    // The request is read from records that have just been proved against the ledger.
    runtime.task(task).await?;
    let case = match gate.undecided(id).await {
        // A first approver's key is made as they approve.
        Err(problem) if problem.code == "no-approver" => gate.case(id).await?,
        case => case?,
    };
    let is_imported = signature.is_some();
    if is_imported {
        gate.approve(id, case.asked.request.fingerprint()?, signature, "operator").await?;
    } else {
        app.confirm(&screen(&case.asked.request)?)?;
        app.approve(runtime, &case, resumes).await?;
    }
    if !resumes {
        return super::tasks::show(app, &runtime.task(task).await?);
    }
    let task = if is_imported {
        app.unlock_and_resume(runtime, task).await?
    } else {
        app.resume(runtime, task).await?
    };
    app.report(&app.attend(runtime, task).await?)
}

async fn grant_standing(
    app: &App,
    runtime: &Runtime,
    terms: StandingApproval,
    earlier: &[Approval],
    mut signature: Option<Approval>,
) -> Result<Exit> {
    let quorum = runtime.gate().standing_quorum(&terms)?;
    if signature.is_none() {
        app.confirm(&standing_screen(&terms)?)?;
        if let Some(quorum) = quorum {
            signature = Some(approving::sign(
                runtime,
                &terms,
                &[quorum],
                earlier,
                &keys::passphrase("the approver")?,
            )?);
        }
    }
    let standing = runtime.grant(terms, signature).await?;
    let document = standing_json(runtime, &standing).await?;
    let (id, state) =
        (standing.granted.standing.id, runtime.gate().standing_state(&standing).await?);
    app.console.print(&document, |page| {
        page.line(format!(
            "{id} is {state}. Calls under it are signed while `avalanche-ai signer unlock` lasts."
        ));
    })
}

async fn standing_json(runtime: &Runtime, standing: &Standing) -> Result<Value> {
    let (terms, state) =
        (&standing.granted.standing, runtime.gate().standing_state(standing).await?);
    let Standing { granted, charges, .. } = standing;
    Ok(
        json!({"id": terms.id, "state": state, "standing": terms, "signatures": granted.signatures, "charges": charges}),
    )
}

async fn show_standing(app: &App, runtime: &Runtime, standing: &Standing) -> Result<Exit> {
    let (text, state) = (
        standing_screen(&standing.granted.standing)?,
        runtime.gate().standing_state(standing).await?,
    );
    app.console.print(&standing_json(runtime, standing).await?, |page| {
        sheet(page, &text);
        page.heading(format!("It is {state}."));
    })
}

async fn show(app: &App, runtime: &Runtime, id: ApprovalId) -> Result<Exit> {
    let case = runtime.gate().case(id).await?;
    let (request, text) = (&case.asked.request, screen(&case.asked.request)?);
    let document = json!({
        "id": id,
        "state": case.state,
        "reason": case.reason,
        "task": request.task,
        "fingerprint": request.fingerprint()?,
        "request": request,
        "approvals": case.given,
        "details": text,
    });
    app.console.print(&document, |page| {
        sheet(page, &text);
        page.heading(format!("It is {}.", case.state.name()));
        page.rows(case.given.iter().map(|it| [format!("approved by {}", it.approver).into()]));
        page.rows(case.reason.iter().map(|reason| [reason.into()]));
    })
}

async fn list(app: &App, runtime: &Runtime, all: bool, limit: usize) -> Result<Exit> {
    let requests = runtime.gate().approvals(!all, limit).await?;
    let (mut standing, mut rows) = (Vec::new(), Vec::new());
    for it in &requests {
        let network = it.network.clone().unwrap_or_default();
        rows.push((it.id, it.state.name(), network, it.expires, it.title.clone()));
    }
    for it in runtime.gate().standings().await? {
        let (terms, state) = (&it.granted.standing, runtime.gate().standing_state(&it).await?);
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
                shorten(&title, 100).into(),
            ]
        });
        page.table(
            ["id", "state", "network", "expires", "what"],
            rows,
            "Nothing waits for approval.",
        );
    })
}

fn sign_elsewhere(
    app: &App,
    runtime: &Runtime,
    subject: &impl Approvable,
    text: &str,
) -> Result<Exit> {
    app.confirm(text)?;
    let folder = runtime.signer().folder();
    let passphrase = keys::passphrase("the approver")?;
    print_json(
        &keys::keyring(folder)?
            .open_approver(&folder.approvers()?, &passphrase)?
            .approve(subject)?,
    )
}

/// Prints a file's content, which is JSON with or without `--json`.
fn print_json(document: &impl Serialize) -> Result<Exit> {
    Console::new(true, false).print(document, |_| {})
}

fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let bytes = read_file(file, MAX_FILE_BYTES)?;
    serde_json::from_str(text_of(&bytes, file)?.trim_start_matches('\u{feff}')).map_err(|error| {
        let hint = "Give the file as `approvals export` or `approvals sign` printed it.";
        Problem::input("bad-file", shorten(&error.to_string(), 300), hint).at(file.display())
    })
}
