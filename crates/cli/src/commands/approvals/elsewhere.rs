//! The files that go to an approver on another machine, and come back.

use std::path::Path;

use avalanche_ai_approval::{Approvable, ApprovalRequest, StandingApproval};
use avalanche_ai_approval::{screen, standing_screen};
use avalanche_ai_runtime::Runtime;
use avalanche_ai_types::{ApprovalId, Problem, Result, text::shorten};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    app::App,
    commands::verify::{read_file, text_of},
    exit::Exit,
    keys,
    render::Console,
};

/// Room for a request with the most transactions that one simulation takes.
const MAX_FILE_BYTES: usize = 32 << 20;

/// What `approvals export` prints.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Subject {
    Request(Box<ApprovalRequest>),
    Standing(Box<StandingApproval>),
}

pub(super) async fn export(runtime: &Runtime, id: ApprovalId) -> Result<Exit> {
    let gate = runtime.gate();
    print_json(&match gate.standing_approvals().get(id).await? {
        Some(standing) => Subject::Standing(Box::new(standing.granted.standing)),
        None => Subject::Request(Box::new(runtime.approval(id).await?.request)),
    })
}

pub(super) fn sign(app: &App, runtime: &Runtime, file: &Path) -> Result<Exit> {
    match read_json(file)? {
        Subject::Request(request) => sign_shown(app, runtime, &*request, &screen(&request)?),
        Subject::Standing(terms) => sign_shown(app, runtime, &*terms, &standing_screen(&terms)?),
    }
}

fn sign_shown(app: &App, runtime: &Runtime, subject: &impl Approvable, text: &str) -> Result<Exit> {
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
    Console::new(true).print(document, |_| {})
}

pub(super) fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let bytes = read_file(file, MAX_FILE_BYTES)?;
    serde_json::from_str(text_of(&bytes, file)?.trim_start_matches('\u{feff}')).map_err(|error| {
        let hint = "Give the file as `approvals export` or `approvals sign` printed it.";
        Problem::input("bad-file", shorten(&error.to_string(), 300), hint).at(file.display())
    })
}
