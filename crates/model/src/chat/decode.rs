//! Putting a reply together from `chat.completion.chunk` events.

use serde_json::Value;

use super::think::ThinkFilter;
use crate::{
    AssistantMessage, Reasoning, Reply, Usage,
    failure::Failure,
    json::{items, number, text},
    message::Replay,
    wire::{CallIds, Decoder, Flow, PartialCall, Size, room_for_call},
};

const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

#[derive(Default)]
pub(super) struct Chunks {
    max_tokens: Option<u64>,
    size: Size,
    think: ThinkFilter,
    text: String,
    refusal: String,
    reasoning: Option<(&'static str, String)>,
    /// Each call with the index under which it came, if any.
    calls: Vec<(Option<u64>, PartialCall)>,
    finish_reason: String,
    usage: Usage,
}

impl Chunks {
    pub(super) fn new(max_tokens: Option<u64>) -> Self {
        Self { max_tokens, ..Self::default() }
    }

    fn delta(&mut self, delta: &Value, say: &dyn Fn(&str)) -> Result<(), Failure> {
        let (content, refusal) = (text(delta, "/content"), text(delta, "/refusal"));
        self.size.add(content.len() + refusal.len())?;
        self.refusal.push_str(refusal);
        let spoken = self.think.push(content);
        say(&spoken);
        self.text.push_str(&spoken);

        let thought = REASONING_FIELDS.into_iter().find_map(|field| {
            Some((field, delta.get(field)?.as_str().filter(|it| !it.is_empty())?))
        });
        if let Some((field, piece)) = thought {
            self.size.add(piece.len())?;
            self.reasoning.get_or_insert((field, String::new())).1.push_str(piece);
        }
        items(delta, "/tool_calls").iter().try_for_each(|fragment| self.fragment(fragment))
    }

    fn fragment(&mut self, fragment: &Value) -> Result<(), Failure> {
        let index = number(fragment, "/index");
        let (id, name) = (text(fragment, "/id"), text(fragment, "/function/name"));
        let arguments = match fragment.pointer("/function/arguments") {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(piece)) => piece.clone(),
            Some(whole) => whole.to_string(),
        };
        self.size.add(id.len() + name.len() + arguments.len())?;
        if let Some(call) = self.continued_call(index, id, name) {
            for (kept, given) in [(&mut call.id, id), (&mut call.name, name)] {
                if kept.is_empty() {
                    kept.push_str(given);
                }
            }
            call.arguments.push_str(&arguments);
        } else if [id, name, &arguments].iter().any(|it| !it.is_empty()) {
            room_for_call(self.calls.len())?;
            self.calls.push((index, PartialCall { id: id.into(), name: name.into(), arguments }));
        }
        Ok(())
    }

    /// The call that a fragment belongs to. Some servers send no index, and some always send 0.
    fn continued_call(
        &mut self,
        index: Option<u64>,
        id: &str,
        name: &str,
    ) -> Option<&mut PartialCall> {
        let mut latest_first = self.calls.iter_mut().rev();
        let (_, call) = match index {
            Some(_) => latest_first.find(|(at, _)| *at == index)?,
            None if name.is_empty() && id.is_empty() => latest_first.next()?,
            None if id.is_empty() => return None,
            None => latest_first.find(|(_, call)| call.id == id)?,
        };
        let differs =
            |kept: &str, given: &str| !kept.is_empty() && !given.is_empty() && kept != given;
        let is_new = !name.is_empty() && (differs(&call.id, id) || differs(&call.name, name));
        (!is_new).then_some(call)
    }

    fn check_ending(&self) -> Result<(), Failure> {
        // vLLM can label a call that was cut off as finished.
        let at_limit = self.max_tokens.is_some_and(|limit| self.usage.output >= limit);
        match self.finish_reason.as_str() {
            "" => Err(Failure::Broken("the stream ended early".to_owned())),
            "content_filter" => Err(Failure::Refused(self.refusal.clone())),
            _ if !self.refusal.is_empty() => Err(Failure::Refused(self.refusal.clone())),
            reason if reason == "length" || at_limit => Err(Failure::CutOff),
            "stop" | "tool_calls" => Ok(()),
            reason => Err(Failure::Broken(format!("it ended with {reason}"))),
        }
    }
}

impl Decoder for Chunks {
    fn event(&mut self, event: &Value, say: &dyn Fn(&str)) -> Result<Flow, Failure> {
        if let Some(delta) = event.pointer("/choices/0/delta") {
            self.delta(delta, say)?;
        }
        let reason = text(event, "/choices/0/finish_reason");
        // The first reason stands, so that a later `stop` cannot hide a cut.
        if self.finish_reason.is_empty() {
            self.finish_reason.push_str(reason);
        }
        let cached = number(event, "/usage/prompt_cache_hit_tokens")
            .or_else(|| number(event, "/usage/prompt_tokens_details/cached_tokens"));
        self.usage = Usage {
            input: number(event, "/usage/prompt_tokens").unwrap_or(self.usage.input),
            cached: cached.unwrap_or(self.usage.cached),
            output: number(event, "/usage/completion_tokens").unwrap_or(self.usage.output),
        };
        // Usage may follow the finish reason.
        Ok(Flow::More)
    }

    fn usage(&self) -> Usage {
        self.usage
    }

    fn finish(self: Box<Self>, mut ids: CallIds) -> Result<Reply, Failure> {
        self.check_ending()?;
        let calls = self.calls.into_iter().map(|(_, call)| call.finish(&mut ids));
        let reasoning = self
            .reasoning
            .map(|(field, text)| Reasoning(Replay::Text { field: field.into(), text }));
        let message = AssistantMessage {
            text: self.text,
            calls: calls.collect::<Result<_, _>>()?,
            reasoning,
        };
        Ok(Reply { message, usage: self.usage })
    }
}
