//! Approving one request, and going on with its task.

use avalanche_ai_approval::Approval;
use avalanche_ai_runtime::{Runtime, approvals::Proof};
use avalanche_ai_types::{ApprovalId, Result};

use crate::{app::App, approving::approve_here, exit::Exit};

pub(super) async fn approve(
    app: &App,
    runtime: &Runtime,
    id: ApprovalId,
    signature: Option<Approval>,
    resumes: bool,
    is_shown: bool,
) -> Result<Exit> {
    let case = runtime.undecided(id).await?;
    app.mark_read(id);
    let is_imported = signature.is_some();
    let given = match signature {
        Some(it) => runtime.approve(id, case.fingerprint, Proof::Signature(it), "operator").await?,
        None => {
            if is_shown {
                app.confirm(&case.details)?;
            }
            approve_here(runtime, &case).await?
        }
    };
    if !resumes {
        return app.acknowledge(&runtime.task(case.task).await?);
    }
    let task = match is_imported {
        // No passphrase has been typed that could open the account.
        true => app.resume(runtime, case.task).await?,
        false => app.go_on(runtime, given).await?,
    };
    app.report(&app.attend(runtime, task).await?)
}
