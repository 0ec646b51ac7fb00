//! Named checks against thresholds. Each is one call through the gate, with no model.

mod check;
mod webhook;

use std::{collections::BTreeMap, fmt};

use avalanche_ai_http::Endpoint;
use avalanche_ai_store::{Batch, Write};
use avalanche_ai_types::{
    Period, Problem, Result, TaskId, Timestamp,
    text::{one_line, quoted, suggest},
};
use check::Check;
use futures::{StreamExt, future::try_join_all, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Options, Runtime, Task};

const COLLECTION: &str = "watch";
/// The name by which policy and the ledger know these calls.
const ACTOR: &str = "watch";
const CHECKS_AT_ONCE: usize = 8;

/// The `[watch]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WatchConfig {
    every: Option<Period>,
    webhook_url: Option<Endpoint>,
    /// A variable that holds the URL, which is often a secret.
    webhook_url_env: Option<String>,
    checks: BTreeMap<String, Check>,
}

impl WatchConfig {
    /// The time from one round to the next.
    pub fn every(&self) -> Period {
        self.every.unwrap_or(Period::from_seconds(300))
    }

    fn webhook(&self) -> Result<Option<Endpoint>> {
        let refuse = |message| {
            Problem::input(
                "bad-config",
                message,
                "Under [watch], give webhook_url, or a variable that is set.",
            )
        };
        match (&self.webhook_url, &self.webhook_url_env) {
            (url, None) => Ok(url.clone()),
            (Some(_), Some(_)) => Err(refuse("the webhook's URL is given twice".to_owned())),
            (None, Some(name)) => {
                let url = std::env::var(name)
                    .map_err(|_| refuse(format!("{} is not set", quoted(name))))?;
                url.parse().map(Some).map_err(|problem: Problem| problem.at(name))
            }
        }
    }

    /// The checks with these names, or all of them.
    fn select(&self, names: &[String]) -> Result<Vec<(&String, &Check)>> {
        if self.checks.is_empty() {
            let hint =
                "Add a [watch.checks.NAME] table to config.toml. docs/watch.md has examples.";
            return Err(Problem::input("no-checks", "no checks are set up", hint));
        }
        if let Some(name) = names.iter().find(|name| !self.checks.contains_key(*name)) {
            let hint = suggest(name, self.checks.keys().map(String::as_str));
            return Err(Problem::input(
                "unknown-check",
                format!("there is no check {}", quoted(name)),
                hint,
            ));
        }
        Ok(self
            .checks
            .iter()
            .filter(|(name, _)| names.is_empty() || names.contains(name))
            .collect())
    }
}

/// How a check came out, from best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum CheckState {
    /// Within its thresholds.
    Ok,
    /// It could not be told: the call failed or was denied, or the node left something out.
    Unknown,
    /// Past a threshold.
    Alert,
}

impl fmt::Display for CheckState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::Unknown => "unknown",
            Self::Alert => "alert",
        })
    }
}

/// The last outcome of a check.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    /// The check's name.
    pub name: String,
    /// Its kind, as in the settings.
    pub kind: String,
    pub state: CheckState,
    /// What was found.
    pub detail: String,
    /// When it entered this state.
    pub since: Timestamp,
    /// When it last ran.
    pub checked: Timestamp,
    /// The task with the facts and the receipt, unless none could be started.
    pub task: Option<TaskId>,
}

/// What the store keeps of a check.
#[derive(Serialize, Deserialize)]
struct Kept {
    reading: Reading,
    /// The state that the webhook last heard of.
    announced: CheckState,
}

/// One run of the checks.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Round {
    pub checks: Vec<Reading>,
    /// Each change of state that the webhook could not be told of.
    pub undelivered: Vec<Problem>,
}

impl Runtime {
    /// Runs the named checks, or all, keeps their states, and tells the webhook of each change.
    #[doc(hidden)]
    pub async fn watch_round(&self, names: &[String]) -> Result<Round> {
        let config = &self.config().watch;
        let (checks, webhook) = (config.select(names)?, config.webhook()?);
        // Rounds take turns across processes, so that a change is announced once.
        let _turn = self.store().lock(COLLECTION).await?;
        let readings: Vec<_> =
            checks.into_iter().map(|(name, check)| self.take_reading(name, check)).collect();
        let readings: Vec<_> = stream::iter(readings).buffered(CHECKS_AT_ONCE).collect().await;
        let (mut round, mut batch) = (Round::default(), Batch::default());
        for mut reading in readings {
            let before = self.kept(&reading.name).await?;
            let mut announced = before.as_ref().map_or(CheckState::Ok, |it| it.announced);
            if let Some(before) = before.filter(|it| it.reading.state == reading.state) {
                reading.since = before.reading.since;
            }
            if let Some(webhook) = webhook.as_ref().filter(|_| announced != reading.state) {
                match webhook::post(webhook, &reading, announced).await {
                    Ok(()) => announced = reading.state,
                    Err(problem) => round.undelivered.push(problem),
                }
            }
            let kept = Kept { reading, announced };
            batch.writes.push(Write::put(COLLECTION, &kept.reading.name, &kept)?);
            round.checks.push(kept.reading);
        }
        self.store().commit(batch).await?;
        Ok(round)
    }

    /// The last reading of each configured check that has ever run.
    #[doc(hidden)]
    pub async fn watch_states(&self) -> Result<Vec<Reading>> {
        let kept =
            try_join_all(self.config().watch.checks.keys().map(|name| self.kept(name))).await?;
        Ok(kept.into_iter().flatten().map(|it| it.reading).collect())
    }

    async fn kept(&self, name: &str) -> Result<Option<Kept>> {
        self.store().get(COLLECTION, name).await?.map(|it| it.read()).transpose()
    }

    async fn take_reading(&self, name: &str, check: &Check) -> Reading {
        let (tool, arguments) = check.call();
        let called = self.call(tool, arguments, Options::default().actor(ACTOR).read_only()).await;
        let task = called.as_ref().ok().map(|task| task.id);
        let (state, detail) = judge(check, called);
        let (name, kind, now) = (name.to_owned(), check.kind().to_owned(), Timestamp::now());
        Reading { name, kind, state, detail: one_line(&detail), since: now, checked: now, task }
    }
}

/// The worst state among the things that a check looks at, and those that are in it.
fn judge(check: &Check, called: Result<Task>) -> (CheckState, String) {
    let findings = match called {
        Ok(Task { error: Some(problem), .. }) | Err(problem) => vec![Err(problem)],
        Ok(task) => check.judge(&task.facts),
    };
    let grade = |finding: Result<(bool, String)>| match finding {
        Ok((true, detail)) => (CheckState::Ok, detail),
        Ok((false, detail)) => (CheckState::Alert, detail),
        Err(problem) if check.is_alarmed_by(&problem) => (CheckState::Alert, problem.message),
        Err(problem) => (CheckState::Unknown, problem.message),
    };
    let graded: Vec<_> = findings.into_iter().map(grade).collect();
    let worst = graded.iter().map(|it| it.0).max().unwrap_or(CheckState::Unknown);
    let details: Vec<_> = graded.into_iter().filter(|it| it.0 == worst).map(|it| it.1).collect();
    (worst, details.join("; "))
}
