//! A conversation, in a form that suits every provider. Chats and tasks store it as JSON.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Message {
    /// What the model is asked or told.
    User(String),
    /// What it replied.
    Assistant(AssistantMessage),
    /// One result for each call of the turn before.
    Results(Vec<CallResult>),
}

/// What a model said and asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AssistantMessage {
    /// The words for the user. May be empty beside calls.
    pub text: String,
    /// The calls, in the model's order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// What the provider wants back with this turn. It may hold a copy of the text and the calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Reasoning>,
}

impl AssistantMessage {
    /// Drops the reasoning. Call it on every kept turn after editing or shortening a conversation,
    /// since a provider may have bound the reasoning to all that came before it.
    pub fn forget_reasoning(&mut self) {
        self.reasoning = None;
    }
}

/// A call that a model asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Unique in the conversation.
    pub id: String,
    /// The tool's name as the model gave it, which may name no tool.
    pub name: String,
    /// A JSON object, or why the model's text is not one. The reason is the call's result.
    pub arguments: Result<Value, String>,
}

/// The outcome of one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallResult {
    /// The id of the call.
    pub id: String,
    /// The output, or what went wrong.
    pub content: String,
    /// Whether the call failed or was refused.
    pub is_error: bool,
}

/// A model's reasoning, kept only to be sent back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reasoning(pub(crate) Replay);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Replay {
    /// Chat completions: the text, and the field in which it came.
    Text { field: String, text: String },
    /// Anthropic: all blocks of the turn, since signed ones must keep their place among the rest.
    Blocks {
        blocks: Vec<Value>,
        /// The turn was made without the thinking of earlier turns, so that stays out for good.
        fresh_start: bool,
    },
}

impl Message {
    pub(crate) fn assistant(&self) -> Option<&AssistantMessage> {
        match self {
            Self::Assistant(message) => Some(message),
            Self::User(_) | Self::Results(_) => None,
        }
    }

    pub(crate) fn replay(&self) -> Option<&Replay> {
        Some(&self.assistant()?.reasoning.as_ref()?.0)
    }
}
