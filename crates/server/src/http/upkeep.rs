//! What a server does unasked: it finishes the work of servers that died.

use std::{convert::Infallible, sync::Arc, time::Duration};

use avalanche_ai_types::Result;
use serde_json::json;

use super::{Shared, cancel, work::Place};

const EVERY: Duration = Duration::from_secs(5);

pub(super) async fn run(app: &Arc<Shared>) -> Infallible {
    tokio::select! {
        never = repeat(app, "takeover", EVERY, || take_over(app)) => never,
        never = repeat(app, "cancel", cancel::POLL, || cancel::grant_wishes(app)) => never,
    }
}

/// Does a chore for ever. A failure is logged when it starts, and not each time.
async fn repeat<F>(app: &Shared, name: &str, pause: Duration, chore: impl Fn() -> F) -> Infallible
where
    F: Future<Output = Result<()>>,
{
    let mut last = None;
    loop {
        let failure = chore().await.err();
        if let Some(problem) = failure.as_ref().filter(|_| failure != last) {
            app.log.error(name, problem);
        }
        last = failure;
        tokio::time::sleep(pause).await;
    }
}

/// Resumes the API's abandoned tasks. One that somebody killed at a terminal stays as it is.
async fn take_over(app: &Arc<Shared>) -> Result<()> {
    let abandoned = app.runtime.abandoned_tasks().await?;
    for id in abandoned.into_iter().filter(|it| it.actor.starts_with("http:")).map(|it| it.id) {
        let Ok(place) = Place::take(app) else { break };
        let mut started = place.resume(id);
        if started.id().await.is_some() {
            app.log.info("takeover", json!({ "task": id }));
        } else if let Err(problem) = started.finished().await
            && problem.code != "task-busy"
        {
            app.log.error("takeover", &problem);
        }
    }
    Ok(())
}
