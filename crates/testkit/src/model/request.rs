//! What a model was told, read alike from both formats.

#![expect(clippy::indexing_slicing, reason = "reading a JSON value gives null, and never panics")]

use std::collections::BTreeMap;

use serde_json::Value;

/// One request, as it arrived.
#[derive(Clone, Debug)]
pub struct Request {
    /// The path and query.
    pub path: String,
    /// The headers, by lower-case name.
    pub headers: BTreeMap<String, String>,
    /// The body, or null if it was not JSON.
    pub body: Value,
}

impl Request {
    /// The system prompt.
    pub fn system(&self) -> String {
        text(&self.body["system"]) + &self.said_by("system").concat()
    }

    /// The names of the tools on offer.
    pub fn tools(&self) -> Vec<String> {
        items(&self.body["tools"]).iter().map(|tool| text(&definition(tool)["name"])).collect()
    }

    /// The texts of the user's turns, oldest first.
    pub fn user_texts(&self) -> Vec<String> {
        self.said_by("user")
    }

    /// The contents of all tool results, oldest first.
    pub fn results(&self) -> Vec<String> {
        self.messages().iter().flat_map(results).map(|(_, content)| content).collect()
    }

    /// The content of the newest tool result, or nothing if there is none.
    pub fn last_result(&self) -> String {
        self.results().pop().unwrap_or_default()
    }

    /// Whether any string in the request holds `words`.
    pub fn mentions(&self, words: &str) -> bool {
        holds(&self.body, words)
    }

    /// The size by which the server counts usage and overflow: four bytes a token.
    pub fn tokens(&self) -> usize {
        self.body.to_string().len() / 4
    }

    pub(super) fn messages(&self) -> &[Value] {
        items(&self.body["messages"])
    }

    fn said_by(&self, role: &str) -> Vec<String> {
        let turns = self.messages().iter().filter(|message| message["role"] == role);
        turns.map(|message| text(&message["content"])).filter(|it| !it.is_empty()).collect()
    }
}

/// The ids of the calls in a message.
pub(super) fn call_ids(message: &Value) -> Vec<String> {
    let calls = items(&message["tool_calls"]).iter().chain(blocks(message, "tool_use"));
    calls.map(|call| text(&call["id"])).collect()
}

/// The call id and the content of each result in a message.
pub(super) fn results(message: &Value) -> Vec<(String, String)> {
    if message["role"] == "tool" {
        return vec![(text(&message["tool_call_id"]), text(&message["content"]))];
    }
    let results = blocks(message, "tool_result");
    results.map(|block| (text(&block["tool_use_id"]), text(&block["content"]))).collect()
}

/// The part of a tool or a call that has its name.
pub(super) fn definition(tool: &Value) -> &Value {
    tool.get("function").unwrap_or(tool)
}

pub(super) fn blocks<'a>(message: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&message["content"]).iter().filter(move |block| block["type"] == kind)
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string, or the text blocks of a list joined.
pub(super) fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        blocks => items(blocks).iter().filter_map(|block| block["text"].as_str()).collect(),
    }
}

fn holds(value: &Value, words: &str) -> bool {
    match value {
        Value::String(text) => text.contains(words),
        Value::Array(items) => items.iter().any(|it| holds(it, words)),
        Value::Object(members) => members.values().any(|it| holds(it, words)),
        _ => false,
    }
}
