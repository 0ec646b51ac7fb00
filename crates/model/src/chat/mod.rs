//! OpenAI's chat completions, as DeepSeek, Ollama, llama.cpp and vLLM also speak them.

mod decode;
mod think;

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::{
    AssistantMessage, Message, ToolSpec,
    json::{set, without_nulls},
    message::Replay,
    schema,
    wire::{Decoder, Format, Request, portable, replayed_arguments},
};

/// The ways in which the servers of this format differ.
pub(crate) struct Chat {
    pub(crate) max_tokens_field: &'static str,
    /// Whether a request may carry reasoning.
    pub(crate) takes_reasoning: bool,
    /// The field that carries it. If none is known, it goes back in the one that it came in.
    pub(crate) reasoning_field: Option<&'static str>,
    /// Prefixes of the models that refuse tools unless `reasoning_effort` is `none`.
    pub(crate) tools_need_no_effort: &'static [&'static str],
}

impl Chat {
    pub(crate) const USUAL: Self = Self {
        max_tokens_field: "max_tokens",
        takes_reasoning: true,
        reasoning_field: None,
        tools_need_no_effort: &[],
    };

    fn messages(&self, request: Request<'_>) -> Vec<Value> {
        let prompt = request.prompt;
        let last_used = || prompt.messages.iter().rev().find_map(|it| Some(reasoning(it)?.0));
        let field = self.reasoning_field.or_else(last_used).filter(|_| self.takes_reasoning);
        let mut messages = Vec::new();
        if !prompt.system.is_empty() {
            messages.push(json!({ "role": "system", "content": prompt.system }));
        }
        for message in prompt.messages {
            match message {
                Message::User(text) => messages.push(json!({ "role": "user", "content": text })),
                Message::Assistant(said) => {
                    let mut turn = assistant(said);
                    // DeepSeek wants the field on every turn, even on one that had no reasoning.
                    if let Some(field) = field {
                        set(&mut turn, field, reasoning(message).map_or("", |it| it.1));
                    }
                    messages.push(turn);
                }
                Message::Results(results) => messages.extend(results.iter().map(
                    |it| json!({ "role": "tool", "tool_call_id": it.id, "content": it.content }),
                )),
            }
        }
        messages
    }
}

impl Format for Chat {
    fn path(&self) -> &'static str {
        "chat/completions"
    }

    fn headers(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        match key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    fn body(&self, request: Request<'_>) -> Value {
        let settings = request.settings;
        let tools: Vec<Value> = request.prompt.tools.iter().map(tool).collect();
        let has_tools = !tools.is_empty();
        let no_effort = self.tools_need_no_effort.iter().any(|it| settings.name.starts_with(it));
        let effort = settings.reasoning_effort.as_deref().or(no_effort.then_some("none"));
        without_nulls(json!({
            "model": settings.name,
            "messages": self.messages(request),
            "tools": has_tools.then_some(tools),
            "parallel_tool_calls": settings.parallel_tool_calls.filter(|_| has_tools),
            self.max_tokens_field: settings.max_tokens,
            "temperature": settings.temperature,
            "reasoning_effort": effort,
            "stream": true,
            "stream_options": { "include_usage": true },
        }))
    }

    fn decoder(&self, request: Request<'_>) -> Box<dyn Decoder> {
        Box::new(decode::Chunks::new(request.settings.max_tokens))
    }
}

/// The field in which a turn's reasoning came, and its text.
fn reasoning(message: &Message) -> Option<(&str, &str)> {
    match message.replay()? {
        Replay::Text { field, text } => Some((field, text)),
        Replay::Blocks { .. } => None,
    }
}

fn assistant(message: &AssistantMessage) -> Value {
    let calls = message.calls.iter().map(|call| {
        let arguments = replayed_arguments(call).to_string();
        let function = json!({ "name": portable(&call.name), "arguments": arguments });
        json!({ "id": call.id, "type": "function", "function": function })
    });
    let calls = (!message.calls.is_empty()).then(|| calls.collect::<Vec<_>>());
    without_nulls(json!({ "role": "assistant", "content": message.text, "tool_calls": calls }))
}

fn tool(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": schema::portable(&tool.schema),
        },
    })
}
