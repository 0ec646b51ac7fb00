//! The limit on guessing a passphrase.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use avalanche_ai_runtime::approvals::WRONG_PASSPHRASE;
use avalanche_ai_types::{Problem, Result};
use tokio::sync::Mutex;

use super::{
    client::Client,
    refusal::{Refusal, Reply},
};

const MAX_WRONG_PASSPHRASES: usize = 5;
const WRONG_PASSPHRASE_WINDOW: Duration = Duration::from_secs(15 * 60);

/// When each token gave a wrong passphrase.
#[derive(Default)]
pub(super) struct Guesses(Mutex<HashMap<Arc<str>, Vec<Instant>>>);

impl Guesses {
    /// Does `attempt`, unless the client has given too many wrong passphrases.
    pub(super) async fn attempt<T>(
        &self,
        client: &Client,
        attempt: impl Future<Output = Result<T>>,
    ) -> Reply<T> {
        // Held during the attempt, so that guesses cannot race past the limit.
        let mut wrong = self.0.lock().await;
        let wrong = wrong.entry(client.name.clone()).or_default();
        wrong.retain(|time| time.elapsed() < WRONG_PASSPHRASE_WINDOW);
        if let Some(first) = wrong.first().filter(|_| wrong.len() >= MAX_WRONG_PASSPHRASES) {
            let seconds = WRONG_PASSPHRASE_WINDOW.saturating_sub(first.elapsed()).as_secs() + 1;
            let message = format!("this token has given {} wrong passphrases", wrong.len());
            let minutes = seconds.div_ceil(60);
            let hint = format!("Try again in {minutes} min, or approve on the command line.");
            let problem = Problem::denied("too-many-attempts", message, hint);
            return Err(Refusal::too_many(problem, seconds));
        }
        let outcome = attempt.await;
        if outcome.as_ref().is_err_and(|problem| problem.code == WRONG_PASSPHRASE) {
            wrong.push(Instant::now());
        }
        Ok(outcome?)
    }
}
