//! Verification and the receipt.

use std::{collections::BTreeSet, time::Duration};

use avalanche_ai_evidence::record::{
    Answer, Check, Decision, ModelTurn, Plan, PolicyCheck, Receipt, Status, ToolResult,
    Verification, Waiting,
};
use avalanche_ai_gate::{Stage, external_source};
use avalanche_ai_store::Write;
use avalanche_ai_types::{Problem, ProblemKind, Result, Verdict};

use super::{
    Job,
    cancel::CANCELLED_LATE,
    job::{STATES, VERIFY},
    order::{Order, not_carried_out},
    writes,
};
use crate::{Task, task::NOT_PROVEN, verify};

/// How the work on a task stopped.
pub(crate) enum Stop {
    /// There is nothing more to do.
    Done {
        /// What the caller is told. It may explain a `failure`.
        answer: String,
        /// Why the objective was not met.
        failure: Option<Problem>,
    },
    /// The caller gave up.
    Cancelled,
    /// A write cannot go on for now.
    Waiting(Waiting),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Done { answer: String::new(), failure: Some(problem) }
    }
}

impl Job {
    /// Does `work` within the time budget, unless the caller cancels first.
    pub(super) async fn bounded(&self, work: impl Future<Output = Result<Stop>>) -> Stop {
        let limit = self.runtime.config().limits.max_time;
        tokio::select! {
            biased;
            () = self.cancelled() => Stop::Cancelled,
            stop = work => stop.unwrap_or_else(Stop::from),
            () = tokio::time::sleep(Duration::from(limit)) => Stop::from(Problem::failed(
                "time-budget",
                format!("the task used up its {limit}"),
                "Narrow the objective, or raise limits.max_time in config.toml.",
            )),
        }
    }

    /// Verifies the task, writes its receipt, and returns it once that is durable.
    pub(super) async fn end(self, stop: Stop) -> Result<Task> {
        let journal = &self.scope.journal;
        let is_cancelled = matches!(stop, Stop::Cancelled);
        let stop = match stop {
            Stop::Waiting(_) => stop,
            _ => self.runtime.gate().finish_writes(&self.scope).await?.map_or(stop, Stop::Waiting),
        };
        let results = journal.records::<ToolResult>()?;
        let written = self.written(&results)?;
        let is_direct = self.intent.action == "call";
        // A direct call that has sent something has nothing left that could be stopped.
        let stop = if written.sent && is_direct && !matches!(stop, Stop::Waiting(_)) {
            self.summary()?
        } else {
            stop
        };
        let (answer, failure, cancelled) = match stop {
            Stop::Waiting(waiting) => {
                if is_cancelled {
                    journal.write(Write::put(CANCELLED_LATE, journal.task(), &journal.task())?);
                }
                return self.park(waiting).await;
            }
            Stop::Done { answer, failure } => (answer, failure, false),
            Stop::Cancelled => (String::new(), None, true),
        };
        let is_models = !answer.is_empty() && !journal.records::<ModelTurn>()?.is_empty();
        let mut answer = if is_models { self.check_claims(&answer)? } else { Answer::new(answer) };
        let mut undone = None;
        if !journal.records::<ModelTurn>()?.is_empty() {
            let order = self.order(&answer.text);
            let corrected = written.correct(answer.text.clone(), order != Order::None);
            answer = if corrected.starts_with(&answer.text) { answer } else { Answer::new("") };
            answer.text = corrected;
            undone = (order == Order::Plain && !written.is_carried_out).then(not_carried_out);
        }
        answer.text = naming_servers(naming_networks(answer.text, &results), &results);
        if !answer.text.is_empty() {
            journal.note(&answer)?;
        }
        let claims = is_models.then_some(answer.claims.as_slice());
        let verifications =
            verify::all(&verify::Subject { job: &self, results: &results, claims }).await;
        for verification in &verifications {
            let Verification { kind, verdict, .. } = verification;
            self.scope.observer.stage(Stage::Verification, format!("{kind}: {}", verdict.name()));
            journal.note(verification)?;
        }

        let denial = results.into_iter().filter_map(|result| result.error).find(is_denial);
        let problem = denial.or(written.failure).or_else(|| refuted(&verifications));
        let problem = problem.or(failure).or(undone);
        let (status, error) = match problem {
            _ if written.sent && (cancelled || problem.as_ref().is_some_and(is_denial)) => {
                (Status::Failed, Some(writes::after_sending(problem)))
            }
            Some(problem) if written.sent => (Status::Failed, Some(writes::as_failure(problem))),
            _ if cancelled => (Status::Cancelled, None),
            Some(problem) if is_denial(&problem) => (Status::Denied, Some(problem)),
            Some(problem) => (Status::Failed, Some(problem)),
            None => (Status::Completed, None),
        };
        let mut receipt = Receipt::new(journal.task(), status, self.driver()?, self.strictest()?);
        receipt.labels = written.labels;
        if self.lacks_a_verdict(&verifications) && !receipt.labels.iter().any(|it| it == NOT_PROVEN)
        {
            receipt.labels.push(NOT_PROVEN.to_owned());
        }
        receipt.verifiers = verifications.into_iter().map(|it| (it.kind, it.verdict)).collect();
        receipt.error = error;
        journal.note(&receipt)?;
        if self.lock.is_some() {
            journal.write(Write::delete(STATES, journal.task().to_string()));
            self.leave_traces(status, &answer.text).await?;
        }
        if self.scope.was_cancelled {
            journal.write(Write::delete(CANCELLED_LATE, journal.task()));
        }
        journal.flush().await?;
        self.scope.observer.stage(Stage::Receipt, status.name());
        Task::of(journal.task(), &journal.entries())
    }

    /// Whether a verifier that the caller asked for could not judge.
    fn lacks_a_verdict(&self, verifications: &[Verification]) -> bool {
        let asked = self.intent.constraints.get(VERIFY).and_then(|it| it.as_array());
        let is_asked = |kind: &str| asked.into_iter().flatten().any(|it| it == kind);
        verifications.iter().any(|it| it.verdict == Check::Unverifiable && is_asked(&it.kind))
    }

    fn driver(&self) -> Result<String> {
        let plan = self.scope.journal.records::<Plan>()?.pop();
        Ok(plan.map_or_else(|| "none".to_owned(), |plan| plan.driver))
    }

    fn strictest(&self) -> Result<Verdict> {
        let start = self.scope.journal.records::<PolicyCheck>()?.into_iter().map(|it| it.verdict);
        let calls = self.scope.journal.records::<Decision>()?.into_iter().map(|it| it.verdict);
        Ok(start.chain(calls).max().unwrap_or(Verdict::Deny))
    }
}

fn is_denial(problem: &Problem) -> bool {
    problem.kind == ProblemKind::Denied
}

fn refuted(verifications: &[Verification]) -> Option<Problem> {
    let failed = verifications.iter().find(|it| it.verdict == Check::Failed)?;
    let message = format!("the {} verifier failed: {}", failed.kind, failed.detail);
    Some(Problem::unverified("verification-failed", message, verify::remedy(&failed.kind)))
}

/// Adds each external server that answered.
fn naming_servers(answer: String, results: &[ToolResult]) -> String {
    let servers: BTreeSet<_> = results.iter().filter_map(external_source).collect();
    let label = |server| format!("\n\nDraws on the external server {server}, unchecked.");
    answer + &servers.into_iter().map(label).collect::<String>()
}

/// Adds each network that the answer draws on and does not name.
fn naming_networks(answer: String, results: &[ToolResult]) -> String {
    let facts = results.iter().flat_map(|result| &result.facts);
    let read: BTreeSet<_> = facts.filter_map(|it| it.network.as_deref()).collect();
    let lower = answer.to_lowercase();
    let unnamed: Vec<_> =
        read.into_iter().filter(|it| !lower.contains(&it.to_lowercase())).collect();
    if answer.is_empty() || unnamed.is_empty() {
        return answer;
    }
    format!("{answer}\n\nNetwork: {}.", unnamed.join(", "))
}
