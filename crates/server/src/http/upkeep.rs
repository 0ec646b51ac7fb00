//! What a server does unasked: it finishes work that a dead server, a slow chain or a locked signer
//! left undone, and ends the replies of tokens that are no longer good.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use avalanche_ai_runtime::Runtime;
use avalanche_ai_types::{Problem, Result, TaskId};
use serde_json::json;
use tokio::time::sleep;

use super::{Shared, cancel, work::Place};

const EVERY: Duration = Duration::from_secs(5);
/// How long an open reply can outlast its token.
const TOKEN_POLL: Duration = Duration::from_millis(250);
/// The pause before a task that keeps stopping short is resumed again doubles up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

pub(super) async fn run(app: &Arc<Shared>) -> Infallible {
    let resuming = async {
        let (mut chore, mut tried) = (Chore::new(app, "takeover"), HashMap::new());
        loop {
            chore.note(take_over(app, &mut tried).await);
            sleep(EVERY).await;
        }
    };
    let settling = async {
        let mut chore = Chore::new(app, "outbox");
        loop {
            let problems = app.runtime.gate().recover().await;
            chore.note(problems.and_then(|it| it.into_iter().next().map_or(Ok(()), Err)));
            sleep(EVERY).await;
        }
    };
    let cancelling = async {
        let mut chore = Chore::new(app, "cancel");
        loop {
            chore.note(cancel::grant_wishes(app).await);
            sleep(cancel::POLL).await;
        }
    };
    let shutting_out = async {
        let mut chore = Chore::new(app, "tokens");
        loop {
            chore.note(app.end_lapsed_replies().await);
            sleep(TOKEN_POLL).await;
        }
    };
    tokio::select! {
        never = shutting_out => never,
        never = resuming => never,
        never = settling => never,
        never = cancelling => never,
    }
}

/// Logs a failure when it starts, and not each time that it recurs.
struct Chore<'a> {
    app: &'a Shared,
    name: &'static str,
    failure: Option<Problem>,
}

impl<'a> Chore<'a> {
    fn new(app: &'a Shared, name: &'static str) -> Self {
        Self { app, name, failure: None }
    }

    fn note(&mut self, outcome: Result<()>) {
        let failure = outcome.err();
        if let Some(problem) = failure.as_ref().filter(|_| failure != self.failure) {
            self.app.log.error(self.name, problem);
        }
        self.failure = failure;
    }
}

/// `tried` has when each task was last resumed, and how long to leave it alone after that.
async fn take_over(
    app: &Arc<Shared>,
    tried: &mut HashMap<TaskId, (Instant, Duration)>,
) -> Result<()> {
    app.runtime.end_expired().await?;
    tried.retain(|_, (time, _)| time.elapsed() < LONGEST_PAUSE * 2);
    for id in stalled(&app.runtime).await? {
        let pause = match tried.get(&id) {
            Some((time, pause)) if time.elapsed() < *pause => continue,
            Some((_, pause)) => (*pause * 2).min(LONGEST_PAUSE),
            None => EVERY,
        };
        let Ok(place) = Place::take(app) else { break };
        tried.insert(id, (Instant::now(), pause));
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

/// The API's tasks that could go on here, and that no process is working on. One that somebody
/// killed or left at a terminal stays as it is.
async fn stalled(runtime: &Runtime) -> Result<Vec<TaskId>> {
    let is_ours = |actor: &str| actor.starts_with("http:");
    let abandoned = runtime.abandoned_tasks().await?.into_iter();
    let abandoned = abandoned.filter(|row| is_ours(&row.actor)).map(|row| row.id);
    Ok(abandoned.chain(runtime.unblocked_tasks(is_ours).await?).collect())
}
