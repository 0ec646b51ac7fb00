//! What was said in a chat. It is stored apart from the evidence, and linked to it by task id.

use avalanche_ai_model::{AssistantMessage, Message};
use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{
    ConversationId, Result, TaskId, Timestamp,
    text::{one_line, shorten},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Runtime;

const TURNS: &str = "turn";
const LAST_TURNS: &str = "conversation";
/// Older turns stay stored, and come back only through episodic memory.
const MAX_TURNS_LOADED: usize = 200;

/// One objective and its answer.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    /// The conversation.
    pub conversation: ConversationId,
    /// The task that it was.
    pub task: TaskId,
    /// When it ended, or last had to wait.
    pub time: Timestamp,
    /// What the operator said.
    pub objective: String,
    /// What they were told.
    pub answer: String,
    /// The domains that it was routed to.
    pub domains: Vec<String>,
    /// Its network, on which the next turn stays unless it names another.
    pub network: Option<String>,
}

impl Runtime {
    /// The writes that store a turn. One that ends after a later one began stays in its place.
    pub(crate) async fn turn_writes(&self, turn: &Turn) -> Result<Vec<Write>> {
        let (conversation, task) = (turn.conversation.to_string(), turn.task.to_string());
        let newest = Query { limit: 1, ..Query::all(TURNS).tag(&conversation) };
        let is_last = self.store().list(newest).await?.iter().all(|newest| newest.key == task)
            || self.store().get(TURNS, &task).await?.is_none();
        let mut writes = vec![Write::put(TURNS, task, turn)?.tags([&conversation])];
        if is_last {
            writes.push(Write::put(LAST_TURNS, conversation, turn)?);
        }
        Ok(writes)
    }
}

#[doc(hidden)]
impl Runtime {
    /// The latest turns of a conversation, oldest first.
    pub async fn history(&self, conversation: Option<ConversationId>) -> Result<Vec<Turn>> {
        let Some(id) = conversation else { return Ok(Vec::new()) };
        let tags = vec![id.to_string()];
        let query = Query { collection: TURNS, tags, before: None, limit: MAX_TURNS_LOADED };
        self.store().list(query).await?.iter().rev().map(|turn| turn.read()).collect()
    }

    /// The last turn of each of the newest conversations.
    pub async fn conversations(&self, limit: usize) -> Result<Vec<Turn>> {
        let query = Query { collection: LAST_TURNS, tags: Vec::new(), before: None, limit };
        self.store().list(query).await?.iter().map(|turn| turn.read()).collect()
    }
}

/// A conversation in about `room` characters: the newest turns whole, and a line for each of as
/// many older ones as fit. Always pairs of a user message and a reply.
pub(crate) fn retell(turns: &[Turn], room: usize) -> Vec<Message> {
    let mut newest_first = turns.iter().rev().peekable();
    let (mut pairs, mut used) = (Vec::new(), 0);
    let size = |turn: &Turn| turn.objective.len() + turn.answer.len();
    while let Some(turn) = newest_first.next_if(|turn| used + size(turn) <= room / 3 * 2) {
        used += size(turn);
        pairs.push((turn.objective.clone(), turn.answer.clone()));
    }
    let brief = |text| one_line(&shorten(text, 160));
    let lines =
        newest_first.map(|it| format!("- {} → {}", brief(&it.objective), brief(&it.answer)));
    let mut older: Vec<_> = lines
        .take_while(|line| {
            used += line.len();
            used <= room
        })
        .collect();
    if !older.is_empty() {
        older.reverse();
        let digest = format!("Earlier in this conversation, shortened:\n{}", older.join("\n"));
        pairs.push((digest, "Noted.".to_owned()));
    }
    let messages = pairs.into_iter().rev().flat_map(|(asked, text)| {
        [Message::User(asked), Message::Assistant(AssistantMessage { text, ..Default::default() })]
    });
    messages.collect()
}
