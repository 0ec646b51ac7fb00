//! The requests that the real services reject.

#![expect(clippy::indexing_slicing, reason = "reading a JSON value gives null, and never panics")]

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use serde_json::{Value, json};

use super::{
    KEY, Request, Wire,
    request::{blocks, call_ids, definition, items, results, text},
};

#[derive(Clone)]
pub(super) struct Rejection {
    pub(super) status: u16,
    pub(super) message: String,
}

impl Rejection {
    pub(super) fn invalid(message: &str) -> Self {
        Self { status: 400, message: message.to_owned() }
    }

    pub(super) fn overflow(wire: Wire) -> Self {
        Self::invalid(match wire {
            Wire::Compatible => "the request exceeds the available context size",
            Wire::DeepSeek => "This model's maximum context length was passed.",
            Wire::OpenAi => "Your input exceeds the context window of this model.",
            Wire::Ollama => "prompt too long",
            Wire::Anthropic => "prompt is too long",
        })
    }

    pub(super) fn body(&self, wire: Wire) -> String {
        let kind = match self.status {
            401 => "authentication_error",
            429 => "rate_limit_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        let body = if wire == Wire::Anthropic {
            let error = json!({ "type": kind, "message": self.message });
            json!({ "type": "error", "error": error, "request_id": "req_scripted" })
        } else {
            json!({ "error": { "message": self.message, "type": kind, "param": null, "code": null } })
        };
        body.to_string()
    }
}

type Checked = Result<(), Rejection>;

fn require(holds: bool, message: &str) -> Checked {
    if holds { Ok(()) } else { Err(Rejection::invalid(message)) }
}

pub(super) fn check(wire: Wire, request: &Request, context_window: Option<usize>) -> Checked {
    check_envelope(wire, request)?;
    let body = &request.body;
    require(body["model"].is_string(), "model is required")?;
    require(body["stream"] == true, "this server only streams")?;
    require(!request.messages().is_empty(), "messages must not be empty")?;
    require(body["tools"] != json!([]), "tools must not be empty")?;
    items(&body["tools"]).iter().try_for_each(check_tool)?;
    require(is_unique(request.tools()), "tool names must be unique")?;
    check_pairs(request.messages())?;
    match wire {
        Wire::Anthropic => check_anthropic(request)?,
        _ => check_chat(wire, request)?,
    }
    match context_window {
        Some(window) if request.tokens() > window => Err(Rejection::overflow(wire)),
        _ => Ok(()),
    }
}

fn check_envelope(wire: Wire, request: &Request) -> Checked {
    let (path, header, credential) = match wire {
        Wire::Anthropic => ("/v1/messages", "x-api-key", KEY.to_owned()),
        _ => ("/chat/completions", "authorization", format!("Bearer {KEY}")),
    };
    if request.path.split('?').next() != Some(&format!("{}{path}", wire.base_path())) {
        return Err(Rejection { status: 404, message: format!("Cannot POST {}", request.path) });
    }
    let given = request.headers.get(header).map_or("", String::as_str);
    if wire.needs_key() && given != credential {
        return Err(Rejection { status: 401, message: format!("Incorrect API key: {given}") });
    }
    Ok(())
}

fn check_tool(tool: &Value) -> Checked {
    let tool = definition(tool);
    check_name(&tool["name"])?;
    let schema = tool.get("parameters").unwrap_or(&tool["input_schema"]);
    require(
        schema["type"] == "object" && schema["properties"].is_object(),
        "a tool's schema must be an object with properties",
    )?;
    require(
        ["oneOf", "anyOf", "allOf"].iter().all(|keyword| schema.get(keyword).is_none()),
        "a tool's schema does not support oneOf, allOf, or anyOf at the top level",
    )
}

fn check_name(name: &Value) -> Checked {
    let name = text(name);
    let is_plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it));
    require(is_plain && (1..=64).contains(&name.len()), "a name or id does not match the pattern")
}

fn is_unique(names: impl IntoIterator<Item = String>) -> bool {
    let mut seen = HashSet::new();
    names.into_iter().all(|name| seen.insert(name))
}

/// Every call has one result before anything else is said, and every result has its call.
fn check_pairs(messages: &[Value]) -> Checked {
    require(is_unique(messages.iter().flat_map(call_ids)), "call ids must be unique")?;
    let mut open: Vec<String> = Vec::new();
    for message in messages {
        for (id, _) in results(message) {
            require(open.contains(&id), "a tool result answers no call")?;
            open.retain(|it| *it != id);
        }
        if message["role"] != "tool" {
            require(open.is_empty(), "a tool call has no result")?;
            open = call_ids(message);
        }
    }
    require(open.is_empty(), "a tool call has no result")
}

fn check_chat(wire: Wire, request: &Request) -> Checked {
    let has_tools = request.body.get("tools").is_some();
    require(
        wire != Wire::OpenAi || request.body.get("max_tokens").is_none(),
        "max_tokens is not supported. Use max_completion_tokens instead.",
    )?;
    for turn in request.messages().iter().filter(|message| message["role"] == "assistant") {
        require(turn["content"].is_string(), "content must be a string")?;
        require(turn["tool_calls"] != json!([]), "tool_calls must not be empty")?;
        require(
            wire != Wire::DeepSeek || !has_tools || turn["reasoning_content"].is_string(),
            "The reasoning_content in the thinking mode must be passed back to the API.",
        )?;
        require(
            wire != Wire::OpenAi
                || turn.get("reasoning_content").or(turn.get("reasoning")).is_none(),
            "a message has an unknown field",
        )?;
        for call in items(&turn["tool_calls"]).iter().map(definition) {
            check_name(&call["name"])?;
            let arguments = serde_json::from_str::<Value>(&text(&call["arguments"]));
            require(arguments.is_ok(), "a call's arguments are not a string of JSON")?;
        }
    }
    Ok(())
}

fn check_anthropic(request: &Request) -> Checked {
    let body = &request.body;
    require(request.headers.contains_key("anthropic-version"), "anthropic-version is required")?;
    require(body["max_tokens"].is_u64(), "max_tokens is required")?;
    let marks = body.to_string().matches("\"cache_control\":").count();
    require(marks <= 4, "at most 4 blocks may have cache_control")?;
    let last = request.messages().last();
    require(last.is_some_and(|it| it["role"] == "user"), "the last message must be the user's")?;
    for (at, message) in request.messages().iter().enumerate() {
        require(message["role"] == "user" || message["role"] == "assistant", "unexpected role")?;
        require(message["content"] != json!([]), "content must not be empty")?;
        for block in blocks(message, "text") {
            require(!text(&block["text"]).trim().is_empty(), "text blocks must be non-empty")?;
        }
        for call in blocks(message, "tool_use") {
            check_name(&call["id"])?;
            require(call["input"].is_object(), "input must be an object")?;
        }
        for block in blocks(message, "thinking") {
            let signed = text(&block["signature"]);
            require(
                signed.starts_with(&fingerprint(&text(&block["thinking"]))),
                "Invalid `signature` in `thinking` block",
            )?;
            require(
                signed == signature(&text(&block["thinking"]), request, at),
                "The block is bound to a different conversation.",
            )?;
        }
    }
    Ok(())
}

/// Binds the thinking of message number `at` to the system prompt, the tools and all before it.
pub(super) fn signature(thinking: &str, request: &Request, at: usize) -> String {
    let before: Vec<&Value> = request.messages().iter().take(at).collect();
    let mut prefix = json!([request.body["system"], request.body["tools"], before]);
    drop_cache_marks(&mut prefix);
    fingerprint(thinking) + &fingerprint(&prefix.to_string())
}

fn drop_cache_marks(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_cache_marks),
        Value::Object(members) => {
            members.shift_remove("cache_control");
            members.values_mut().for_each(drop_cache_marks);
        }
        _ => {}
    }
}

fn fingerprint(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
