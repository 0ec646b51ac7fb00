//! What a task reports while it runs.

use std::{fmt, sync::Arc};

use avalanche_ai_types::{Problem, TaskId, Verdict};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// A stage of a task's fixed lifecycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// What was asked is recorded.
    Intent,
    /// Policy decides whether the task may start.
    PolicyCheck,
    /// The objective is routed to domains.
    Plan,
    /// Tools are called through the gate.
    ToolExecution,
    /// A write is run on a fork.
    Simulation,
    /// A write waits for a person.
    Approval,
    /// A write is carried out.
    Execution,
    /// Verifiers judge the result.
    Verification,
    /// The task ends.
    Receipt,
}

/// Progress, for display. Only the task that is returned at the end is durable and checked.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Event {
    /// The task has its id.
    Started {
        /// The id.
        task: TaskId,
    },
    /// The task reached a stage.
    Stage {
        /// Which.
        stage: Stage,
        /// What happened there, in a line.
        detail: String,
    },
    /// A piece of what the model is writing.
    Text {
        /// The piece.
        text: String,
    },
    /// The gate decided on a call.
    Call {
        /// The call's number in its task.
        call: u32,
        /// The tool.
        tool: String,
        /// Its arguments.
        arguments: Value,
        /// The verdict.
        verdict: Verdict,
    },
    /// A call ended.
    CallEnded {
        /// The call's number in its task.
        call: u32,
        /// Why it was refused or failed.
        error: Option<Problem>,
    },
    /// A long job has got this far.
    Progress {
        /// What is being counted, such as `blocks`.
        unit: String,
        /// How many are done.
        done: u64,
        /// How many there are.
        total: u64,
    },
    /// Something worth a line, such as a retry.
    Notice {
        /// The line.
        message: String,
    },
}

/// Receives a task's events. The default one ignores them.
#[derive(Clone, Default)]
pub struct Observer(Option<Arc<dyn Fn(Event) + Send + Sync>>);

impl Observer {
    /// An observer that hands each event to `listener`, which must not block.
    pub fn new(listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    /// Reports an event.
    pub fn tell(&self, event: Event) {
        if let Some(listener) = &self.0 {
            listener(event);
        }
    }

    /// Reports a stage.
    pub fn stage(&self, stage: Stage, detail: impl Into<String>) {
        self.tell(Event::Stage { stage, detail: detail.into() });
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Observer")
    }
}
