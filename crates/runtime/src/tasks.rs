//! Finding stored tasks. A task's row serves listings only: the ledger wins when they differ.

use std::collections::BTreeSet;

use avalanche_ai_evidence::{
    Entry,
    record::{ApprovalRequested, ApprovalState, Status, ToolResult},
};
use avalanche_ai_gate::view_in;
use avalanche_ai_store::{Expect, Query, StoreError, Write};
use avalanche_ai_types::{
    Problem, Result, TaskId, Timestamp,
    text::{quoted, shorten},
};
use avalanche_ai_words::terms;
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Runtime, Task,
    task::{EXPORTED, TaskApproval, records},
};

const ROWS: &str = "task";
const MAX_SEARCH_WORDS: usize = 16;
/// How many of a tag's tasks are read to tell how common it is.
const SAMPLE: usize = 32;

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

    /// The write that stores it, tagged for [`Search`].
    pub fn write(&self) -> Result<Write> {
        let ended = !matches!(self.status, Status::Running | Status::AwaitingApproval);
        let Self { status, actor, network, objective, .. } = self.clone();
        let found_by =
            Search { words: objective, status: Some(status), actor: Some(actor), network };
        let write = Write::put(ROWS, self.id.to_string(), self)?;
        Ok(write.tags(found_by.tags()).tags(ended.then_some(ENDED)))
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

/// What a task must match, in every part that is given.
#[derive(Debug, Default)]
pub struct Search {
    /// Words of its objective's headline, in any order and inflection, or its id.
    pub words: String,
    pub status: Option<Status>,
    pub actor: Option<String>,
    pub network: Option<String>,
}

impl Search {
    fn tags(&self) -> BTreeSet<String> {
        let parts = [
            self.status.map(|status| status.name().to_owned()),
            self.actor.as_ref().map(|actor| format!("actor:{actor}")),
            self.network.as_ref().map(|network| format!("network:{}", network.to_lowercase())),
        ];
        let words = terms(&self.words).into_iter().map(|term| format!("word:{term}"));
        words.chain(parts.into_iter().flatten()).collect()
    }
}

/// Some tasks, the newest first.
#[derive(Debug, Serialize, JsonSchema)]
pub struct TaskPage {
    pub tasks: Vec<TaskRow>,
    /// The cursor of the next page. Null on the last one.
    pub next: Option<String>,
}

impl Runtime {
    /// A stored task, read from its records once they have been checked against the ledger. One
    /// that waits for a request whose time has run out is ended first.
    pub async fn task(&self, id: TaskId) -> Result<Task> {
        let (mut task, entries) = self.checked_task(id).await?;
        let is_due = |it: &&mut TaskApproval| it.state.is_open() && Timestamp::now() >= it.expires;
        if let Some(approval) = task.approval.as_mut().filter(is_due) {
            approval.state = ApprovalState::Expired;
            // If another process has the task, that one ends it.
            return Ok(Box::pin(self.expire(approval.id)).await.unwrap_or(task));
        }
        self.up_to_date(task, &entries).await
    }

    /// Brings a task up to date with what has become of its payments since its last record.
    pub(crate) async fn up_to_date(&self, mut task: Task, entries: &[Entry]) -> Result<Task> {
        self.update_transactions(&mut task).await?;
        if task.has_label(EXPORTED) {
            for ApprovalRequested { request, .. } in records(entries)? {
                if let Some(settlement) = self.gate().outbox().settlement(&request).await? {
                    task.settle(&request, settlement);
                }
            }
        }
        Ok(task)
    }

    /// The task, and the checked records from which it was read.
    #[doc(hidden)]
    pub async fn checked_task(&self, id: TaskId) -> Result<(Task, Vec<Entry>)> {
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
            _ if task.approval.as_ref().is_some_and(|it| !it.settled_by.is_empty()) => {
                task.answer.clone()
            }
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
        self.end_expired().await?;
        self.task_rows(which, limit).await
    }

    pub(crate) async fn task_rows(&self, which: Which, limit: usize) -> Result<Vec<TaskRow>> {
        let tags = match which {
            Which::All => Vec::new(),
            Which::Ended => vec![ENDED.to_owned()],
            Which::With(status) => vec![status.name().to_owned()],
        };
        let rows = self.store().list(Query { collection: ROWS, tags, before: None, limit }).await?;
        rows.iter().map(|row| row.read()).collect()
    }

    /// A page of the tasks that match, after `cursor`. Tasks started meanwhile do not shift it.
    #[doc(hidden)]
    pub async fn search_tasks(
        &self,
        search: &Search,
        cursor: Option<&str>,
        limit: usize,
    ) -> Result<TaskPage> {
        self.end_expired().await?;
        if let Ok(id) = search.words.parse::<TaskId>() {
            let row = self.store().get(ROWS, &id.to_string()).await?;
            return Ok(TaskPage {
                tasks: row.iter().map(|it| it.read()).collect::<Result<_>>()?,
                next: None,
            });
        }
        if terms(&search.words).len() > MAX_SEARCH_WORDS {
            let message = format!("the search has over {MAX_SEARCH_WORDS} words");
            return Err(Problem::input("too-large", message, "Use fewer."));
        }
        let before = cursor
            .map(|it| {
                it.parse().map_err(|_| {
                    let hint = "Give the `next` of the page before.";
                    Problem::input("bad-cursor", format!("{} is not a cursor", quoted(it)), hint)
                })
            })
            .transpose()?;
        let tags = self.rarest_first(search.tags(), before).await?;
        let query = Query { collection: ROWS, tags, before, limit: limit.saturating_add(1) };
        let mut rows = self.store().list(query).await?;
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        Ok(TaskPage {
            tasks: rows.iter().map(|row| row.read()).collect::<Result<_>>()?,
            next: rows.last().filter(|_| has_more).map(|row| row.sequence.to_string()),
        })
    }

    /// The store walks the first tag. The further back a tag's sample reaches, the rarer it is.
    async fn rarest_first(
        &self,
        tags: BTreeSet<String>,
        before: Option<u64>,
    ) -> Result<Vec<String>> {
        if tags.len() < 2 {
            return Ok(tags.into_iter().collect());
        }
        let samples = tags.into_iter().map(|tag| async move {
            let query = Query { before, limit: SAMPLE, ..Query::all(ROWS).tag(&tag) };
            let sample = self.store().list(query).await?;
            Ok::<_, Problem>((sample.len(), sample.last().map(|row| row.sequence), tag))
        });
        let mut samples = try_join_all(samples).await?;
        samples.sort();
        Ok(samples.into_iter().map(|(_, _, tag)| tag).collect())
    }

    /// The running tasks that no process is working on.
    pub(crate) async fn abandoned_tasks(&self) -> Result<Vec<TaskRow>> {
        let mut abandoned = Vec::new();
        for row in self.task_rows(Which::With(Status::Running), usize::MAX).await? {
            if self.is_idle(row.id).await? {
                abandoned.push(row);
            }
        }
        Ok(abandoned)
    }

    /// Whether no process is working on a task.
    pub(crate) async fn is_idle(&self, task: TaskId) -> Result<bool> {
        Ok(self.store().try_lock(&task.to_string()).await?.is_some())
    }
}
