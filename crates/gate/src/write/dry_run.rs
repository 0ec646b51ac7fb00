//! A write that is taken up to its approval screen, and no further.
//!
//! Its request is never stored, so there is nothing that anybody could approve or sign.

use avalanche_ai_approval::{ApprovalRequest, Payload, screen};
use avalanche_ai_books::Standing;
use avalanche_ai_evidence::Output;
use avalanche_ai_types::{ApprovalId, Effects, Result};
use serde_json::Value;

const DRY_RUN: &str = "dry_run";

/// Whether a call's output is that of a dry run.
pub fn is_dry_run(output: &Value) -> bool {
    output.get(DRY_RUN).is_some_and(|it| it == true)
}

/// The approval screen in a call's output, if the call was a dry run.
pub fn dry_run_screen(output: &Value) -> Option<&str> {
    output.get("text").filter(|_| is_dry_run(output))?.as_str()
}

/// The output of a dry run, with what the real call would do as a sentence.
pub(super) fn outcome(sentence: &str) -> Output {
    Output::new(format!(
        "Dry run: nothing was sent or changed, and nothing waits for approval. {sentence}"
    ))
    .with(DRY_RUN, true)
}

/// The output of a dry run of a call that was already made under `approval`.
pub(super) fn repeat_of(approval: ApprovalId) -> Output {
    let sentence = format!("The same call was made under {approval}, so it would do nothing new.");
    outcome(&sentence).with("repeat_of", approval)
}

/// The output of a dry run that has passed simulation and policy. `standing` would cover it.
pub(super) fn screen_of(request: &ApprovalRequest, standing: Option<&Standing>) -> Result<Output> {
    let how = match standing {
        Some(it) => format!("at once, under the standing {}", it.granted.standing.id),
        None => "once it is approved".to_owned(),
    };
    let (from, effects) = match &request.payload {
        Payload::Local(_) => (None, &Effects::default()),
        Payload::Evm(payload) => (Some(payload.sender().to_string()), &payload.effects),
    };
    Ok(outcome(&format!("This would go ahead {how}: {}.", request.title))
        .text(screen(request)?)
        .with("from", from)
        .with("effects", effects)
        .with("warnings", &request.warnings))
}
