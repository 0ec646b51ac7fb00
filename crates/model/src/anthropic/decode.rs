//! Putting a reply together from the events of the Messages API.

use std::collections::BTreeMap;

use serde_json::Value;

use super::blocks::{call_block, text_block};
use crate::{
    AssistantMessage, Reasoning, Reply, Usage,
    failure::Failure,
    json::{number, set, text},
    message::Replay,
    wire::{CallIds, Decoder, Flow, PartialCall, Size, room_for_call},
};

#[derive(Default)]
pub(super) struct Events {
    fresh_start: bool,
    size: Size,
    blocks: BTreeMap<u64, Block>,
    calls: usize,
    stop_reason: String,
    stopped: bool,
    uncached_input: u64,
    cache_read: u64,
    cache_written: u64,
    output: u64,
}

enum Block {
    Text(String),
    Call {
        call: PartialCall,
        /// The input that the block opened with, which stands if no deltas follow.
        input: String,
    },
    /// Thinking, or a type that is newer than this code. It goes back as it came.
    Opaque(Value),
}

impl Events {
    pub(super) fn new(fresh_start: bool) -> Self {
        Self { fresh_start, ..Self::default() }
    }

    fn open(&mut self, index: u64, block: &Value, say: &dyn Fn(&str)) -> Result<(), Failure> {
        self.size.add(block.to_string().len())?;
        let block = match text(block, "/type") {
            "text" => {
                say(text(block, "/text"));
                Block::Text(text(block, "/text").to_owned())
            }
            "tool_use" => {
                room_for_call(self.calls)?;
                self.calls += 1;
                let (id, name) = (text(block, "/id").into(), text(block, "/name").into());
                let input = block.get("input").filter(|it| !it.is_null());
                Block::Call {
                    call: PartialCall { id, name, arguments: String::new() },
                    input: input.map(Value::to_string).unwrap_or_default(),
                }
            }
            _ => Block::Opaque(block.clone()),
        };
        match self.blocks.insert(index, block) {
            Some(_) => Err(Failure::Malformed(format!("block {index} starts twice"))),
            None => Ok(()),
        }
    }

    fn extend(&mut self, index: u64, delta: &Value, say: &dyn Fn(&str)) -> Result<(), Failure> {
        let Some(block) = self.blocks.get_mut(&index) else {
            return Err(Failure::Malformed(format!("block {index} has no start")));
        };
        let (kept, piece) = match (block, text(delta, "/type")) {
            (Block::Text(kept), "text_delta") => {
                say(text(delta, "/text"));
                (kept, text(delta, "/text"))
            }
            (Block::Call { call, .. }, "input_json_delta") => {
                (&mut call.arguments, text(delta, "/partial_json"))
            }
            (Block::Opaque(block), "thinking_delta") => match block.get_mut("thinking") {
                Some(Value::String(kept)) => (kept, text(delta, "/thinking")),
                _ => return Err(Failure::Malformed(format!("block {index} holds no thinking"))),
            },
            (Block::Opaque(block), "signature_delta") => {
                let signature = text(delta, "/signature");
                set(block, "signature", signature);
                return self.size.add(signature.len());
            }
            _ => return Ok(()),
        };
        kept.push_str(piece);
        self.size.add(piece.len())
    }

    /// Counts are running totals, so a later one replaces an earlier one.
    fn count(&mut self, usage: Option<&Value>) {
        for (kept, pointer) in [
            (&mut self.uncached_input, "/input_tokens"),
            (&mut self.cache_read, "/cache_read_input_tokens"),
            (&mut self.cache_written, "/cache_creation_input_tokens"),
            (&mut self.output, "/output_tokens"),
        ] {
            *kept = usage.and_then(|usage| number(usage, pointer)).unwrap_or(*kept);
        }
    }

    fn check_ending(&self) -> Result<(), Failure> {
        match self.stop_reason.as_str() {
            reason if reason.is_empty() || !self.stopped => {
                Err(Failure::Broken("the stream ended early".to_owned()))
            }
            "end_turn" | "stop_sequence" | "tool_use" => Ok(()),
            "max_tokens" | "model_context_window_exceeded" => Err(Failure::CutOff),
            "refusal" => Err(Failure::Refused(String::new())),
            reason => Err(Failure::Broken(format!("it ended with {reason}"))),
        }
    }
}

impl Decoder for Events {
    fn event(&mut self, event: &Value, say: &dyn Fn(&str)) -> Result<Flow, Failure> {
        let index = number(event, "/index").unwrap_or_default();
        match (text(event, "/type"), event.get("content_block").or(event.get("delta"))) {
            ("message_start", _) => self.count(event.pointer("/message/usage")),
            ("content_block_start", Some(block)) => self.open(index, block, say)?,
            ("content_block_delta", Some(delta)) => self.extend(index, delta, say)?,
            ("message_delta", _) => {
                self.count(event.get("usage"));
                if self.stop_reason.is_empty() {
                    self.stop_reason.push_str(text(event, "/delta/stop_reason"));
                }
            }
            ("message_stop", _) => self.stopped = true,
            _ => {}
        }
        Ok(if self.stopped { Flow::Done } else { Flow::More })
    }

    fn usage(&self) -> Usage {
        let cacheable = self.cache_read.saturating_add(self.cache_written);
        let input = self.uncached_input.saturating_add(cacheable);
        Usage { input, cached: self.cache_read, output: self.output }
    }

    fn finish(self: Box<Self>, mut ids: CallIds) -> Result<Reply, Failure> {
        self.check_ending()?;
        let (usage, fresh_start) = (self.usage(), self.fresh_start);
        let has_opaque = self.blocks.values().any(|block| matches!(block, Block::Opaque(_)));
        let mut message = AssistantMessage::default();
        let mut blocks = Vec::new();
        for block in self.blocks.into_values() {
            match block {
                Block::Text(text) => {
                    blocks.extend(text_block(&text));
                    message.text.push_str(&text);
                }
                Block::Call { mut call, input } => {
                    if call.arguments.is_empty() {
                        call.arguments = input;
                    }
                    let call = call.finish(&mut ids)?;
                    blocks.push(call_block(&call));
                    message.calls.push(call);
                }
                Block::Opaque(block) => blocks.push(block),
            }
        }
        if has_opaque || fresh_start {
            message.reasoning = Some(Reasoning(Replay::Blocks { blocks, fresh_start }));
        }
        Ok(Reply { message, usage })
    }
}
