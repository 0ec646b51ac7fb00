//! A task while a process works on it.

use std::{path::PathBuf, sync::Arc};

use avalanche_ai_evidence::record::{Intent, PolicyCheck, Status, TaskState};
use avalanche_ai_gate::{Caller, Event, Scope, Stage, target};
use avalanche_ai_policy::{Permission, Request, Target};
use avalanche_ai_store::{Lock, Write};
use avalanche_ai_types::{
    Capability, Digest, Problem, ProblemKind, Result, Risk, TaskId, Timestamp, Verdict,
};
use serde::{Deserialize, Serialize};
use serde_json::Map;
use tokio_util::sync::CancellationToken;

use crate::{Options, Runtime, agent::Run, context::Layers, tasks::TaskRow, verify};

const BUSY: &str = "task-busy";
pub(super) const STATES: &str = "task-state";
/// The intent's constraint that gives each chain write `again=true`.
pub(super) const AGAIN: &str = "again";
/// The intent's constraint that holds every write to a dry run, also when the task is resumed.
pub(super) const DRY_RUN: &str = "dry_run";
/// The intent's constraint that lists the verifiers whose verdicts the caller asked for.
pub(super) const VERIFY: &str = "verify";

/// A task in the hands of this process.
pub(crate) struct Job {
    pub(crate) runtime: Runtime,
    pub(crate) scope: Scope,
    pub(crate) intent: Intent,
    pub(super) created: Timestamp,
    pub(super) cancel: CancellationToken,
    /// Held from before the task is first stored unfinished, and gone when the process is.
    pub(super) lock: Option<Lock>,
}

/// What a process needs, besides the records, to take a task over.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub(super) caller: Caller,
    pub(super) read_only: bool,
    pub(super) project: PathBuf,
    pub(super) work: Work,
}

/// What is left to do.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Work {
    /// The agent loop.
    Agent(Box<Run>),
    /// A direct call that writes, with its number and the domain whose mask applies.
    Call { call: avalanche_ai_gate::Call, number: u32, domain: Option<String> },
    /// Only to follow the payments that came back from the signer's journal.
    Recovered,
}

/// How a task begins.
pub(super) struct Start<'a> {
    pub(super) action: &'static str,
    pub(super) objective: String,
    /// All that the caller has said, which in a conversation is more than the objective.
    pub(super) words: String,
    pub(super) layers: &'a Layers,
    pub(super) capabilities: Vec<Capability>,
    pub(super) constraints: Map<String, serde_json::Value>,
}

impl Job {
    /// Notes the intent, before anything is decided.
    pub(super) async fn begin(
        runtime: &Runtime,
        start: Start<'_>,
        options: Options,
    ) -> Result<Self> {
        runtime.check_team_policy().await?;
        let Start { action, objective, words, layers, capabilities, mut constraints } = start;
        if options.again {
            constraints.insert(AGAIN.to_owned(), true.into());
        }
        if options.dry_run {
            constraints.insert(DRY_RUN.to_owned(), true.into());
        }
        if !options.verifiers.is_empty() {
            constraints.insert(VERIFY.to_owned(), verify::asked(&options.verifiers).into());
        }
        let network = layers.network();
        let network = runtime.gate().networks().resolve(network).map_or_else(
            |_| avalanche_ai_types::text::shorten(network, 64).into_owned(),
            |known| known.name().to_owned(),
        );
        let intent = Intent {
            objective,
            action: action.to_owned(),
            actor: options.actor.unwrap_or_else(|| "operator".to_owned()),
            risk: Risk::of(capabilities.iter().copied()),
            capabilities,
            constraints,
            expected: verify::expected(&options.verifiers),
            network: Some(network.clone()),
            conversation: options.conversation,
        };
        let scope = Scope {
            journal: runtime.gate().journal(TaskId::random()?, Vec::new())?,
            actor: intent.actor.clone(),
            caller: if options.from_client {
                Caller::Client { words }
            } else {
                Caller::Operator { words }
            },
            network,
            mask: None,
            read_only: options.read_only,
            dry_run: options.dry_run,
            in_background: false,
            was_cancelled: false,
            workspace: Arc::new(runtime.workspace(layers).await?),
            observer: options.observer,
        };
        let created = scope.journal.note(&intent)?;
        let (runtime, cancel) = (runtime.clone(), options.cancel);
        let mut job = Self { runtime, scope, intent, created, cancel, lock: None }.listed();
        if options.stored_from_start {
            job.hold().await?;
            job.scope.journal.flush().await?;
        }
        let Scope { observer, journal, network, .. } = &job.scope;
        observer.tell(Event::Started { task: journal.task() });
        observer.stage(Stage::Intent, format!("{} on {network}", journal.task()));
        Ok(job)
    }

    /// Asks policy whether the task may start. Each call is authorized again in the gate.
    pub(super) fn check_policy(&self) -> Result<()> {
        let gate = self.runtime.gate();
        let network = gate.networks().resolve(&self.scope.network);
        let needed: Vec<_> =
            self.intent.capabilities.iter().copied().map(Permission::from).collect();
        let ruling = gate.policy().evaluate(&Request {
            capabilities: &needed,
            risk: self.intent.risk,
            actor: &self.intent.actor,
            tool: None,
            domain: None,
            network: network.as_deref().map_or(Target::Unknown(&self.scope.network), target),
            money: None,
        });
        let (verdict, rules) = (ruling.verdict, ruling.rules.clone());
        self.scope.observer.stage(Stage::PolicyCheck, format!("{verdict} ({})", rules.join(", ")));
        self.scope.journal.note(&PolicyCheck { verdict, rules, policy: gate.policy().digest() })?;
        if let Err(mut unknown) = network {
            unknown.kind = ProblemKind::Denied;
            return Err(unknown);
        }
        // Approval is asked for a concrete call, where the approver can see what it would do.
        if verdict == Verdict::Deny { Err(avalanche_ai_gate::refusal(&ruling)) } else { Ok(()) }
    }

    /// Takes the task's lock. Needed before anything stores the task as unfinished.
    pub(super) async fn hold(&mut self) -> Result<()> {
        if self.lock.is_none() {
            self.lock = Some(lock(&self.runtime, self.scope.journal.task()).await?);
            self.scope.journal.write(self.row(Status::Running).write()?);
        }
        Ok(())
    }

    /// Makes everything so far durable, with the state from which another process can go on.
    pub(crate) async fn save(&self, work: Work, status: Status) -> Result<()> {
        let Scope { journal, caller, read_only, .. } = &self.scope;
        let project = self.scope.workspace.files.root().to_owned();
        let saved = Saved { caller: caller.clone(), read_only: *read_only, project, work };
        // Stored as text, so that its digest does not depend on what numbers a model put in it.
        let text = serde_json::to_string(&saved).map_err(Problem::internal)?;
        journal.note(&TaskState { status, state: Digest::of(&[text.as_bytes()]) })?;
        journal.write(Write::put(STATES, journal.task().to_string(), &text)?);
        journal.flush().await
    }

    /// Has the task's row follow its records from here on.
    pub(super) fn listed(self) -> Self {
        let row = self.row(Status::Running);
        self.scope.journal.list_with(move |status| TaskRow { status, ..row.clone() }.write());
        self
    }

    fn row(&self, status: Status) -> TaskRow {
        TaskRow {
            id: self.scope.journal.task(),
            status,
            created: self.created,
            actor: self.intent.actor.clone(),
            network: self.intent.network.clone(),
            objective: TaskRow::headline(&self.intent.objective),
        }
    }
}

pub(super) async fn lock(runtime: &Runtime, task: TaskId) -> Result<Lock> {
    runtime.store().try_lock(&task.to_string()).await?.ok_or_else(|| {
        let message = format!("another process is working on {task}");
        Problem::failed(BUSY, message, "Wait for it to end, or stop that process.")
    })
}

/// Whether a problem says only that another process is working on the task.
pub(crate) fn is_busy(problem: &Problem) -> bool {
    problem.code == BUSY
}
