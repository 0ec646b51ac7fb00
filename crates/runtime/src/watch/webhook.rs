//! Telling somebody that a check changed its state.

use std::time::Duration;

use avalanche_ai_http::{Endpoint, client, describe};
use avalanche_ai_types::{Problem, Result};
use serde_json::json;

use super::{CheckState, Reading};

const TIMEOUT: Duration = Duration::from_secs(10);

/// Posts the change once. The caller tries again in its next round.
pub(super) async fn post(to: &Endpoint, reading: &Reading, previous: CheckState) -> Result<()> {
    let Reading { name, state, detail, .. } = reading;
    // Chat services read these three as markup, and a detail can quote a node's words.
    let text = format!("{name}: {state}: {detail}");
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let body = json!({"text": text, "previous": previous, "check": reading});
    let sent = client(to)?.post(to.expose()).timeout(TIMEOUT).json(&body).send().await;
    let cause = match sent {
        Ok(response) if response.status().is_success() => return Ok(()),
        Ok(response) => format!("HTTP {}", response.status()),
        Err(error) => describe(error),
    };
    let message = format!("the webhook at {to} was not told of {name}: {cause}");
    Err(Problem::failed(
        "webhook",
        message,
        "The next round tries again. Check the URL if it lasts.",
    ))
}
