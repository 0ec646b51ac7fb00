//! What a wire format provides, and the rules for a finished reply that all formats share.

use std::collections::HashSet;

use avalanche_ai_types::text::quoted;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::{Message, Prompt, Reply, ToolCall, Usage, failure::Failure, settings::Settings};

/// The most bytes of text, reasoning and arguments in one reply, and in one event of its stream.
pub(crate) const MAX_REPLY_BYTES: usize = 4 << 20;
/// The most calls in one reply.
const MAX_CALLS: usize = 128;
/// The longest id or tool name that every provider takes.
const MAX_NAME_CHARS: usize = 64;

/// One attempt's input.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) prompt: Prompt<'a>,
    /// The provider has refused the conversation's signed reasoning, so it is left out.
    pub(crate) fresh_start: bool,
}

/// How a family of providers spells requests and replies.
pub(crate) trait Format: Sync {
    /// What follows the base URL.
    fn path(&self) -> &'static str;
    /// Adds the key, and any other header that the format needs.
    fn headers(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder;
    fn body(&self, request: Request<'_>) -> Value;
    fn decoder(&self, request: Request<'_>) -> Box<dyn Decoder>;
}

/// Puts one reply together from the events of its stream.
pub(crate) trait Decoder: Send {
    /// Takes in an event, and passes any new text for the user to `say`.
    fn event(&mut self, event: &Value, say: &dyn Fn(&str)) -> Result<Flow, Failure>;
    /// What the events so far have counted.
    fn usage(&self) -> Usage;
    /// The reply, once the stream has ended.
    fn finish(self: Box<Self>, ids: CallIds) -> Result<Reply, Failure>;
}

#[derive(PartialEq, Eq)]
pub(crate) enum Flow {
    More,
    Done,
}

/// Counts what a decoder keeps against [`MAX_REPLY_BYTES`].
#[derive(Default)]
pub(crate) struct Size(usize);

impl Size {
    pub(crate) fn add(&mut self, bytes: usize) -> Result<(), Failure> {
        self.0 = self.0.saturating_add(bytes);
        if self.0 > MAX_REPLY_BYTES {
            return Err(Failure::TooLarge(format!("{} MiB", MAX_REPLY_BYTES >> 20)));
        }
        Ok(())
    }
}

/// Refuses to open one more call, or block, when `open` are there already.
pub(crate) fn room_for_call(open: usize) -> Result<(), Failure> {
    if open >= MAX_CALLS {
        return Err(Failure::TooLarge(format!("{MAX_CALLS} calls")));
    }
    Ok(())
}

/// A call while its pieces arrive.
#[derive(Default)]
pub(crate) struct PartialCall {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) arguments: String,
}

impl PartialCall {
    pub(crate) fn finish(self, ids: &mut CallIds) -> Result<ToolCall, Failure> {
        if self.name.is_empty() {
            return Err(Failure::Malformed("a call names no tool".to_owned()));
        }
        let arguments = parse_arguments(self.arguments.trim());
        Ok(ToolCall { id: ids.claim(self.id), name: self.name, arguments })
    }
}

/// Never repairs: a guess at what broken JSON meant could be a guess at an amount.
fn parse_arguments(text: &str) -> Result<Value, String> {
    if text.is_empty() {
        return Ok(json!({}));
    }
    match serde_json::from_str(text) {
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err(format!("the arguments {} are not a JSON object", quoted(text))),
        Err(error) => Err(format!("the arguments {} are not valid JSON: {error}", quoted(text))),
    }
}

/// The call ids that a conversation has used.
pub(crate) struct CallIds(HashSet<String>);

impl CallIds {
    pub(crate) fn of(messages: &[Message]) -> Self {
        let calls = messages.iter().filter_map(Message::assistant).flat_map(|it| &it.calls);
        Self(calls.map(|call| call.id.clone()).collect())
    }

    /// The server's id, or a new one where that is missing or taken.
    fn claim(&mut self, mut id: String) -> String {
        let mut number = self.0.len();
        while id.is_empty() || !self.0.insert(id.clone()) {
            number += 1;
            id = format!("call_{number}");
        }
        id
    }
}

/// A call's arguments as they are sent back. Broken JSON would fail every later request.
pub(crate) fn replayed_arguments(call: &ToolCall) -> Value {
    call.arguments.clone().unwrap_or_else(|_| json!({}))
}

/// A name that a model made up, or another provider's id, in the characters that all accept.
pub(crate) fn portable(name: &str) -> String {
    let keep = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    name.chars().take(MAX_NAME_CHARS).map(keep).collect()
}
