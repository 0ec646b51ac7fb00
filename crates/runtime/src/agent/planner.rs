//! The built-in planner, which drives the loop when there is no model. It never guesses.

use std::cmp::Reverse;

use avalanche_ai_evidence::record::{Decision, ToolResult};
use avalanche_ai_gate::{Missing, ToolInfo};
use avalanche_ai_model::ToolCall;
use avalanche_ai_types::Problem;
use avalanche_ai_words::Words;
use serde_json::Value;

use super::proviso;

/// The score of one matching word. A kind of value scores 1, so any word outweighs them all.
const WORD: usize = 10;

/// Why the planner has no call to make.
#[derive(Debug)]
pub(super) enum Lack {
    Tool { domain: String },
    Argument { tool: String, usage: String, missing: Missing },
    Proviso { tool: String, what: &'static str },
}

impl Lack {
    /// What to say when other steps have answered. A domain with no tool to offer says nothing.
    pub(super) fn remark(&self) -> String {
        match self {
            Self::Tool { .. } => String::new(),
            Self::Argument { tool, missing, .. } => {
                format!("Not done: {tool} needs {}.", missing.0)
            }
            Self::Proviso { tool, what } => format!("Not done: {tool} cannot honour {what}."),
        }
    }
}

impl From<Lack> for Problem {
    fn from(lack: Lack) -> Self {
        match lack {
            Lack::Tool { domain } => Self::input(
                "no-tool",
                format!("the built-in planner found no tool of the {domain} domain for this"),
                format!(
                    "See `avalanche-ai domains show {domain}` for what it can do, or set a model."
                ),
            ),
            Lack::Argument { tool, usage, missing } => Self::input(
                "missing-input",
                format!("{tool} needs {}, which the objective does not give", missing.0),
                format!("Add it, or make the call yourself: avalanche-ai call {usage}"),
            ),
            Lack::Proviso { tool, what } => Self::input(
                "unsupported-proviso",
                format!("the objective names {what}, which {tool} would not honour"),
                "A write is made once, on the EVM chain, as soon as it is approved. Ask for just that.",
            ),
        }
    }
}

/// The calls of one step. `planned` holds the domain of every step.
pub(super) fn choose(
    words: &Words,
    domain: &str,
    planned: &[String],
    tools: &[&ToolInfo],
) -> Result<Vec<ToolCall>, Lack> {
    // Where the best match is another step's tool, taking it would leave this step's own
    // question unasked.
    let best = tools.iter().max_by_key(|tool| score(words, tool));
    if best.is_some_and(|tool| tool.group != domain && planned.contains(&tool.group)) {
        let is_own = |tool: &&ToolInfo| {
            tool.group == domain && tool.is_read_only() && score(words, tool) >= WORD
        };
        let own: Vec<_> = tools.iter().copied().filter(is_own).collect();
        if let Ok(calls) = best_calls(words, domain, &own) {
            return Ok(calls);
        }
    }
    best_calls(words, domain, tools)
}

/// The calls of the best-matching tool whose arguments the objective gives.
fn best_calls(words: &Words, domain: &str, tools: &[&ToolInfo]) -> Result<Vec<ToolCall>, Lack> {
    let mut matches: Vec<_> = tools.iter().map(|tool| (score(words, tool), *tool)).collect();
    // A write is never inferred from a bare value.
    matches.retain(|(score, tool)| *score >= if tool.is_read_only() { 1 } else { WORD });
    matches.sort_by_key(|(score, tool)| (Reverse(*score), tool.group != domain));
    let best = matches.first().map_or(0, |(score, _)| *score);
    let mut lack = None;
    // A much weaker match would answer a question that was not asked.
    for (_, tool) in matches.into_iter().take_while(|(score, _)| score * 2 >= best) {
        match (tool.fill)(words) {
            Ok(calls) if calls.is_empty() => {}
            Ok(calls) => {
                if let Some(what) = tool.is_chain_write().then(|| proviso::of(words)).flatten() {
                    return Err(Lack::Proviso { tool: tool.name.clone(), what });
                }
                return Ok(calls.into_iter().enumerate().map(|it| call(tool, it)).collect());
            }
            Err(missing) => {
                lack.get_or_insert_with(|| Lack::Argument {
                    tool: tool.name.clone(),
                    usage: tool.usage(),
                    missing,
                });
            }
        }
    }
    Err(lack.unwrap_or_else(|| Lack::Tool { domain: domain.to_owned() }))
}

fn call(tool: &ToolInfo, (number, mut arguments): (usize, Value)) -> ToolCall {
    if let Some(arguments) = arguments.as_object_mut() {
        arguments.retain(|_, value| !value.is_null());
    }
    ToolCall { id: format!("call_{number}"), name: tool.name.clone(), arguments: Ok(arguments) }
}

fn score(words: &Words, tool: &ToolInfo) -> usize {
    let weight = |part: &str| if part.starts_with(['<', '*']) { 1 } else { WORD };
    let matching = tool.phrases.iter().filter(|phrase| words.has(phrase));
    matching.flat_map(|phrase| phrase.split_whitespace()).map(weight).sum()
}

/// Drops the calls that an earlier step has made.
pub(super) fn not_yet_made(mut calls: Vec<ToolCall>, made: &[Decision]) -> Vec<ToolCall> {
    calls.retain(|call| {
        !made.iter().any(|it| it.tool == call.name && call.arguments.as_ref() == Ok(&it.arguments))
    });
    calls
}

/// An answer made of the tools' own summaries, and what they could not see.
pub(crate) fn summarize(results: &[ToolResult]) -> String {
    let lines = results.iter().flat_map(|ToolResult { output, .. }| {
        let summary = output.get("summary").and_then(Value::as_str).map(str::to_owned);
        let gaps = output.get("gaps").and_then(Value::as_array).into_iter().flatten();
        summary
            .into_iter()
            .chain(gaps.filter_map(Value::as_str).map(|gap| format!("Not seen: {gap}")))
    });
    lines.collect::<Vec<_>>().join("\n")
}
