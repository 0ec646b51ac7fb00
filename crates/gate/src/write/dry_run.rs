//! A write that is taken up to its approval screen, and no further.
//!
//! Its request is never filed, so there is nothing that anybody could approve or sign.

use avalanche_ai_evidence::record::ApprovalRequested;
use avalanche_ai_types::{ApprovalId, Result};
use serde_json::Value;

use super::{
    call::{Next, Writing},
    realm::Realm,
    request::{sender, sends},
    screen::screen,
};
use crate::{Output, catalog::Parsed};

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

impl Writing<'_> {
    pub(super) fn is_dry_run(&self) -> Result<bool> {
        let is_asked = matches!(self.parse()?, Parsed::Chain(_, common) if common.dry_run);
        Ok(is_asked || self.scope().dry_run)
    }

    /// Ends the call with the screen of a request that has passed simulation and policy.
    pub(super) async fn show(&self, asked: &ApprovalRequested) -> Result<Next> {
        let request = &asked.request;
        let standing = match &request.network {
            Some(network) if sends(request) && !asked.by_hand => {
                self.gate.covering(&Realm::of(network), request).await?.ok()
            }
            _ => None,
        };
        let how = match standing {
            Some(it) => format!("at once, under the standing {}", it.granted.standing.id),
            None => "once it is approved".to_owned(),
        };
        let output = outcome(&format!("This would go ahead {how}: {}.", request.title))
            .text(screen(request)?)
            .with("from", request.network.as_ref().map(|_| sender(request).to_string()))
            .with("effects", &request.effects)
            .with("warnings", &request.warnings);
        Ok(Next::End(Ok(output)))
    }
}
