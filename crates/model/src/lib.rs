//! Streaming, tool-calling model clients behind one trait. No other crate names a provider.
//!
//! `provider` lists the services and `config` picks one. `client` sends, retries and streams for
//! all of them, and leaves the bytes to a `wire::Format`: `chat` or `anthropic`.

mod anthropic;
mod chat;
mod client;
mod config;
mod failure;
mod json;
mod message;
mod provider;
mod schema;
mod settings;
mod stream;
mod wire;

use std::time::Duration;

use async_trait::async_trait;
use avalanche_ai_types::Problem;
pub use config::{ModelConfig, from_config};
pub use message::{AssistantMessage, CallResult, Message, Reasoning, ToolCall};
use serde_json::Value;

/// A language model that can ask for tool calls.
#[async_trait]
pub trait Model: Send + Sync {
    /// The provider and the model, as a receipt names them: `deepseek/deepseek-flash`.
    fn name(&self) -> String;

    /// How many tokens a prompt and its reply may hold together.
    fn context_window(&self) -> u64;

    /// The model's next turn. Dropping the future cancels the request.
    ///
    /// A reply is whole and has text or calls. One that was cut off or refused is an error.
    async fn reply(
        &self,
        prompt: Prompt<'_>,
        on: &(dyn for<'p> Fn(Progress<'p>) + Send + Sync),
    ) -> Result<Reply, ModelError>;
}

/// All that a model is told. Providers cache by prefix, so it should only ever grow at its end.
#[derive(Clone, Copy, Debug)]
pub struct Prompt<'a> {
    /// The standing instructions.
    pub system: &'a str,
    /// What the model may call.
    pub tools: &'a [ToolSpec],
    /// The conversation, oldest first.
    pub messages: &'a [Message],
}

/// A tool as a model sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    /// From 1 to 64 letters, digits, `_` and `-`.
    pub name: String,
    /// What it does, and when to use it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

/// What happens while a reply is awaited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress<'a> {
    /// The next piece of the reply's text, as the model wrote it.
    Text(&'a str),
    /// What the provider had counted of an attempt that gave no reply. It may bill that too.
    Wasted(Usage),
    /// An attempt failed. Any text that it gave is void.
    Retrying {
        /// The wait before the next attempt.
        delay: Duration,
        /// What went wrong.
        cause: &'a str,
    },
}

/// One whole turn of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// What it said and asked for.
    pub message: AssistantMessage,
    /// What that cost.
    pub usage: Usage,
}

/// Tokens, as the provider counted them. Zero where it did not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Tokens sent, cached ones included.
    pub input: u64,
    /// Of those, the ones read from the provider's cache.
    pub cached: u64,
    /// Tokens received.
    pub output: u64,
}

/// Why there is no reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModelError {
    /// The prompt does not fit the context window. A shorter one may.
    Overflow,
    /// Anything else. Whatever could be retried has been.
    Other(Problem),
}

impl From<ModelError> for Problem {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::Overflow => Self::failed(
                "model-overflow",
                "the prompt does not fit the model's context window",
                "Give the model a larger window, or set `context_window` under [model] to its real one.",
            ),
            ModelError::Other(problem) => problem,
        }
    }
}
