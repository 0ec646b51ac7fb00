//! Signing and showing a standing approval.

use avalanche_ai_approval::standing_screen;
use avalanche_ai_approval::{Approval, Signatories, StandingApproval};
use avalanche_ai_gate::Standing;
use avalanche_ai_runtime::Runtime;
use avalanche_ai_types::Result;
use serde_json::{Value, json};

use crate::{app::App, exit::Exit, keys, render::sheet};

pub(super) async fn grant_standing(
    app: &App,
    runtime: &Runtime,
    terms: StandingApproval,
    earlier: &[Approval],
    mut signature: Option<Approval>,
) -> Result<Exit> {
    let quorum = runtime.gate().standing_approvals().quorum(&terms)?;
    if signature.is_none() {
        app.confirm(&standing_screen(&terms)?)?;
        if let Some(quorum) = quorum {
            signature = Some(keys::sign(
                runtime.signer().folder(),
                &terms,
                &[quorum],
                earlier,
                &keys::passphrase("the approver")?,
            )?);
        }
    }
    let standing = runtime.grant(terms, signature).await?;
    let document = standing_json(runtime, &standing).await?;
    let (id, state) = (
        standing.granted.standing.id,
        runtime.gate().standing_approvals().state(&standing).await?.name(),
    );
    let tally = tally(runtime, &standing, state)?;
    app.console.print(&document, |page| {
        page.line(format!(
            "{id} is {state}.{tally} Calls under it are signed while `avalanche-ai signer unlock` lasts."
        ));
    })
}

/// A sentence on who must still approve, for one that is pending.
fn tally(runtime: &Runtime, standing: &Standing, state: &str) -> Result<String> {
    let terms = &standing.granted.standing;
    if state != "pending" {
        return Ok(String::new());
    }
    let signed = Signatories::of(terms, &standing.granted.signatures)?;
    let quorum = runtime.gate().standing_approvals().quorum(terms)?;
    Ok(quorum.map(|it| format!(" {}.", signed.tally(&it))).unwrap_or_default())
}

pub(super) async fn standing_json(runtime: &Runtime, standing: &Standing) -> Result<Value> {
    let (terms, state) = (
        &standing.granted.standing,
        runtime.gate().standing_approvals().state(standing).await?.name(),
    );
    let Standing { granted, charges, .. } = standing;
    Ok(
        json!({"id": terms.id, "state": state, "standing": terms, "signatures": granted.signatures, "charges": charges}),
    )
}

pub(super) async fn show_standing(
    app: &App,
    runtime: &Runtime,
    standing: &Standing,
) -> Result<Exit> {
    let (text, state) = (
        standing_screen(&standing.granted.standing)?,
        runtime.gate().standing_approvals().state(standing).await?.name(),
    );
    let tally = tally(runtime, standing, state)?;
    app.console.print(&standing_json(runtime, standing).await?, |page| {
        sheet(page, &text);
        page.heading(format!("It is {state}.{tally}"));
    })
}
