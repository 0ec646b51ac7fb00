//! Finding stored tasks. A task's row serves listings only: the ledger wins when they differ.

use avalanche_ai_evidence::{
    Entry,
    record::{Status, ToolResult},
};
use avalanche_ai_gate::view_in;
use avalanche_ai_store::{Expect, Query, StoreError, Write};
use avalanche_ai_types::{Result, TaskId, Timestamp, text::shorten};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Runtime, Task};

const ROWS: &str = "task";

/// A task in a listing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskRow {
    /// The task's id.
    pub id: TaskId,
    /// Where it stands.
    pub status: Status,
    /// When it was started.
    pub created: Timestamp,
    /// Who started it.
    pub actor: String,
    /// Its network.
    pub network: Option<String>,
    /// The start of its objective.
    pub objective: String,
}

impl TaskRow {
    pub(crate) fn headline(objective: &str) -> String {
        shorten(objective, 200).into_owned()
    }

    pub(crate) fn write(&self) -> Result<Write> {
        let ended = !matches!(self.status, Status::Running | Status::AwaitingApproval);
        let tags = [Some(self.status.name()), ended.then_some(ENDED)];
        Ok(Write::put(ROWS, self.id.to_string(), self)?.tags(tags.into_iter().flatten()))
    }
}

impl From<&Task> for TaskRow {
    fn from(task: &Task) -> Self {
        Self {
            id: task.id,
            status: task.status,
            created: task.created,
            actor: task.actor.clone(),
            network: task.network.clone(),
            objective: Self::headline(&task.objective),
        }
    }
}

const ENDED: &str = "ended";

/// Which tasks to list.
#[derive(Clone, Copy, Debug)]
pub enum Which {
    /// Every one.
    All,
    /// Those that have a receipt.
    Ended,
    /// Those with one status.
    With(Status),
}

impl Runtime {
    /// A stored task, read from its records once they have been checked against the ledger.
    pub async fn task(&self, id: TaskId) -> Result<Task> {
        Ok(self.checked_task(id).await?.0)
    }

    pub(crate) async fn checked_task(&self, id: TaskId) -> Result<(Task, Vec<Entry>)> {
        // Read before the records, so that a repair cannot overwrite a newer row.
        let stored = self.store().get(ROWS, &id.to_string()).await?;
        let entries = self.ledger().checked_task(id).await?;
        let task = Task::of(id, &entries)?;
        let row = TaskRow::from(&task);
        if let Some(stored) = stored.filter(|it| it.read::<TaskRow>().ok().as_ref() != Some(&row)) {
            let repair = row.write()?.expect(Expect::Version(stored.version));
            match self.store().commit(repair.into()).await {
                Ok(_) | Err(StoreError::Conflict { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok((task, entries))
    }

    /// A task as another agent's model should read it: a lone call's result, or else the answer.
    #[doc(hidden)]
    pub fn view(&self, task: &Task) -> String {
        match task.calls.as_slice() {
            [call] if call.output.is_object() && task.usage.output_tokens == 0 => {
                let (output, facts) = (call.output.clone(), task.facts.clone());
                let result = ToolResult {
                    call: 1,
                    output,
                    facts,
                    error: None,
                    observed: Default::default(),
                };
                view_in(Some(task.id), &result, 0, self.gate().view_limit())
            }
            _ => task.answer.clone(),
        }
    }

    /// The newest tasks first.
    #[doc(hidden)]
    pub async fn tasks(&self, which: Which, limit: usize) -> Result<Vec<TaskRow>> {
        let tags = match which {
            Which::All => Vec::new(),
            Which::Ended => vec![ENDED.to_owned()],
            Which::With(status) => vec![status.name().to_owned()],
        };
        let rows = self.store().list(Query { collection: ROWS, tags, before: None, limit }).await?;
        rows.iter().map(|row| row.read()).collect()
    }
}
