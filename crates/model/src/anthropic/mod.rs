//! Anthropic's Messages API.

mod blocks;
mod decode;

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use self::blocks::{call_block, text_block};
use crate::{
    AssistantMessage, CallResult, Message, ToolSpec,
    json::{set, without_nulls},
    message::Replay,
    schema,
    wire::{Decoder, Format, Request, portable},
};

pub(crate) struct Anthropic;

impl Format for Anthropic {
    fn path(&self) -> &'static str {
        "v1/messages"
    }

    fn headers(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        let request = request.header("anthropic-version", "2023-06-01");
        match key {
            Some(key) => request.header("x-api-key", key),
            None => request,
        }
    }

    fn body(&self, request: Request<'_>) -> Value {
        let Request { settings, prompt, .. } = request;
        let tools: Vec<Value> = prompt.tools.iter().map(tool).collect();
        let one_call = settings.parallel_tool_calls == Some(false) && !tools.is_empty();
        // The tools and the system prompt are cached across tasks, the messages within one.
        let mut system = text_block(prompt.system);
        system.iter_mut().for_each(cache_up_to);
        without_nulls(json!({
            "model": settings.name,
            "max_tokens": settings.max_tokens,
            "system": system.map(|block| [block]),
            "messages": messages(request),
            "tools": (!tools.is_empty()).then_some(tools),
            "tool_choice":
                one_call.then(|| json!({ "type": "auto", "disable_parallel_tool_use": true })),
            "temperature": settings.temperature,
            "output_config": settings.reasoning_effort.as_ref().map(|it| json!({ "effort": it })),
            "stream": true,
        }))
    }

    fn decoder(&self, request: Request<'_>) -> Box<dyn Decoder> {
        Box::new(decode::Events::new(request.fresh_start))
    }
}

fn messages(request: Request<'_>) -> Vec<Value> {
    let history = request.prompt.messages;
    let is_fresh_start =
        |it: &Message| matches!(it.replay(), Some(Replay::Blocks { fresh_start: true, .. }));
    let thinking_from = if request.fresh_start {
        history.len()
    } else {
        history.iter().rposition(is_fresh_start).unwrap_or(0)
    };
    let mut turns: Vec<(&str, Vec<Value>)> = history
        .iter()
        .enumerate()
        .map(|(at, message)| match (message, message.replay()) {
            (_, Some(Replay::Blocks { blocks, .. })) if at >= thinking_from => {
                ("assistant", blocks.clone())
            }
            (Message::Assistant(said), _) => ("assistant", plain_blocks(said)),
            (Message::User(text), _) => ("user", text_block(text).into_iter().collect()),
            (Message::Results(results), _) => ("user", results.iter().map(result_block).collect()),
        })
        .filter(|(_, blocks)| !blocks.is_empty())
        .collect();
    if let Some(last) = turns.last_mut().and_then(|(_, blocks)| blocks.last_mut()) {
        cache_up_to(last);
    }
    turns.into_iter().map(|(role, blocks)| json!({ "role": role, "content": blocks })).collect()
}

fn plain_blocks(message: &AssistantMessage) -> Vec<Value> {
    text_block(&message.text).into_iter().chain(message.calls.iter().map(call_block)).collect()
}

fn result_block(result: &CallResult) -> Value {
    json!({
        "type": "tool_result",
        "tool_use_id": portable(&result.id),
        "content": result.content,
        "is_error": result.is_error,
    })
}

fn cache_up_to(block: &mut Value) {
    set(block, "cache_control", json!({ "type": "ephemeral" }));
}

fn tool(tool: &ToolSpec) -> Value {
    json!({
        "name": tool.name,
        "description": tool.description,
        "input_schema": schema::portable(&tool.schema),
    })
}
