//! A scripted turn as each service would stream it.

use serde_json::{Value, json};

use super::{
    Request, Wire, rules,
    script::{Ending, Turn},
};

/// How many events close a reply, after its content.
pub(super) const ENDING_EVENTS: usize = 2;

/// The usage that every reply reports, beside an input of [`Request::tokens`].
const CACHED_TOKENS: usize = 10;
const OUTPUT_TOKENS: usize = 20;

/// The events of the reply to request number `number`.
pub(super) fn of(wire: Wire, turn: &Turn, request: &Request, number: usize) -> Vec<String> {
    let thinking = format!("Thinking about request {number}.");
    match wire {
        Wire::Anthropic => anthropic(turn, request, number, &thinking),
        _ => chat(wire, turn, request, number, &thinking),
    }
}

fn chat(wire: Wire, turn: &Turn, request: &Request, number: usize, thinking: &str) -> Vec<String> {
    let mut deltas = vec![json!({ "role": "assistant", "content": null })];
    deltas.extend(pieces(thinking).iter().filter_map(|piece| match wire {
        Wire::DeepSeek => Some(json!({ "content": null, "reasoning_content": piece })),
        Wire::Ollama => Some(json!({ "content": "", "reasoning": piece })),
        _ => None,
    }));
    deltas.extend(pieces(&turn.text).iter().map(|piece| json!({ "content": piece })));
    for (index, (name, arguments)) in turn.calls.iter().enumerate() {
        let id = format!("call_{number}_{index}");
        let (index, first, rest) = match wire {
            Wire::Ollama => (0, arguments.as_str(), Vec::new()),
            _ => (index, "", pieces(arguments)),
        };
        let function = json!({ "name": name, "arguments": first });
        let start = json!({ "index": index, "id": id, "type": "function", "function": function });
        let rest = rest.iter().map(|it| json!({ "index": index, "function": { "arguments": it } }));
        deltas.extend([start].into_iter().chain(rest).map(|it| json!({ "tool_calls": [it] })));
    }
    let reason = match turn.ending {
        Ending::Finished if turn.calls.is_empty() || wire == Wire::Ollama => "stop",
        Ending::Finished => "tool_calls",
        Ending::CutOff => "length",
        Ending::Refused => "content_filter",
    };
    let (cache_field, cached) = match wire {
        Wire::DeepSeek => ("prompt_cache_hit_tokens", json!(CACHED_TOKENS)),
        _ => ("prompt_tokens_details", json!({ "cached_tokens": CACHED_TOKENS })),
    };
    let usage = json!({
        "prompt_tokens": request.tokens(),
        "completion_tokens": OUTPUT_TOKENS,
        cache_field: cached,
    });
    let chunk = |choices: Value, usage: Option<&Value>| {
        let chunk =
            json!({ "object": "chat.completion.chunk", "choices": choices, "usage": usage });
        format!("data: {chunk}\n\n")
    };
    let choice = |delta: Value, reason: Option<&str>| {
        chunk(json!([{ "index": 0, "delta": delta, "finish_reason": reason }]), None)
    };
    let mut finish = choice(json!({}), Some(reason));
    if request.body.pointer("/stream_options/include_usage") == Some(&json!(true)) {
        finish += &chunk(json!([]), Some(&usage));
    }
    let content = deltas.into_iter().map(|delta| choice(delta, None));
    content.chain([finish, "data: [DONE]\n\n".to_owned()]).collect()
}

fn anthropic(turn: &Turn, request: &Request, number: usize, thinking: &str) -> Vec<String> {
    let deltas = |kind: &str, field: &str, whole: &str| -> Vec<Value> {
        pieces(whole).iter().map(|piece| json!({ "type": kind, field: piece })).collect()
    };
    let signature = rules::signature(thinking, request, request.messages().len());
    let mut thought = deltas("thinking_delta", "thinking", thinking);
    thought.push(json!({ "type": "signature_delta", "signature": signature }));
    let mut blocks =
        vec![(json!({ "type": "thinking", "thinking": "", "signature": "" }), thought)];
    if !turn.text.is_empty() {
        blocks.push((
            json!({ "type": "text", "text": "" }),
            deltas("text_delta", "text", &turn.text),
        ));
    }
    for (index, (name, arguments)) in turn.calls.iter().enumerate() {
        let id = format!("toolu_{number}_{index}");
        let start = json!({ "type": "tool_use", "id": id, "name": name, "input": {} });
        blocks.push((start, deltas("input_json_delta", "partial_json", arguments)));
    }

    let usage = json!({
        "input_tokens": request.tokens().saturating_sub(CACHED_TOKENS + 1),
        "cache_read_input_tokens": CACHED_TOKENS,
        "cache_creation_input_tokens": 1,
        "output_tokens": 1,
    });
    let message = json!({ "role": "assistant", "content": [], "usage": usage });
    let mut events =
        vec![json!({ "type": "message_start", "message": message }), json!({ "type": "ping" })];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events
            .push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        for delta in deltas {
            events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        }
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    let reason = match turn.ending {
        Ending::Finished if turn.calls.is_empty() => "end_turn",
        Ending::Finished => "tool_use",
        Ending::CutOff => "max_tokens",
        Ending::Refused => "refusal",
    };
    let (delta, usage) =
        (json!({ "stop_reason": reason }), json!({ "output_tokens": OUTPUT_TOKENS }));
    events.push(json!({ "type": "message_delta", "delta": delta, "usage": usage }));
    events.push(json!({ "type": "message_stop" }));
    let framed = |event: &Value| {
        let kind = event.get("type").and_then(Value::as_str).unwrap_or_default();
        format!("event: {kind}\ndata: {event}\n\n")
    };
    events.iter().map(framed).collect()
}

/// Text in pieces of a few characters, or of more where it is long.
fn pieces(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters.chunks(7.max(characters.len() / 64)).map(String::from_iter).collect()
}
