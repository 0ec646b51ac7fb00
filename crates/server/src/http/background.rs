//! What a server does unasked: it hosts the runtime's worker, and ends the replies of tokens that
//! are no longer good.

use std::{convert::Infallible, sync::Arc, time::Duration};

use avalanche_ai_runtime::{
    Options,
    worker::{Chore, Duty, Host, Takeover},
};
use avalanche_ai_types::{Problem, Result};
use serde_json::json;

use super::{Shared, work::Place};

/// How long an open reply can outlast its token.
const TOKEN_POLL: Duration = Duration::from_millis(250);

pub(super) async fn run(app: &Arc<Shared>) -> Infallible {
    let host = Hosting(app);
    let shutting_out = async {
        let mut chore = Chore::new("tokens");
        loop {
            chore.note(app.end_lapsed_replies().await, &host);
            tokio::time::sleep(TOKEN_POLL).await;
        }
    };
    tokio::select! {
        never = shutting_out => never,
        never = app.runtime.work(Duty::Serve, &host) => never,
    }
}

/// Gives a task that is taken over a place and an event stream, as any other task has.
struct Hosting<'a>(&'a Arc<Shared>);

impl Host for Hosting<'_> {
    async fn start(&self, takeover: Takeover) -> Result<bool> {
        let Ok(place) = Place::take(self.0) else { return Ok(false) };
        let mut started = place.start(Options::default(), |_, options| takeover.run(options));
        match started.id().await {
            Some(id) => self.0.log.info("takeover", json!({ "task": id })),
            None => drop(started.finished().await?),
        }
        Ok(true)
    }

    fn report(&self, chore: &'static str, problem: &Problem) {
        self.0.log.error(chore, problem);
    }
}
