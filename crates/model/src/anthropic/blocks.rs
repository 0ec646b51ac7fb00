//! The content blocks that are both sent, and kept from a reply to be sent back.

use serde_json::{Value, json};

use crate::{
    ToolCall,
    wire::{portable, replayed_arguments},
};

/// None for blank text, which the API refuses.
pub(super) fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({ "type": "text", "text": text }))
}

pub(super) fn call_block(call: &ToolCall) -> Value {
    json!({
        "type": "tool_use",
        "id": portable(&call.id),
        "name": portable(&call.name),
        "input": replayed_arguments(call),
    })
}
