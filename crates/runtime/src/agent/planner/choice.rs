//! The one tool that best matches some words.

use std::cmp::Reverse;

use avalanche_ai_gate::{Fill, ToolInfo};
use avalanche_ai_words::Words;
use serde_json::Value;

use super::Planner;

/// The score of one matching word. A kind of value scores 1, so any word outweighs them all.
const WORD: usize = 10;

/// A tool, and its calls or what they lack.
pub(super) struct Choice<'a> {
    pub(super) domain: &'a str,
    pub(super) tool: &'a ToolInfo,
    pub(super) calls: Fill,
}

impl<'a> Planner<'a> {
    /// The domain's best match for `asked` whose arguments one of `sources` gives, or failing that
    /// the best one that lacks something.
    pub(super) fn choose(
        &self,
        domain: &'a str,
        asked: &Words,
        sources: &[&Words],
    ) -> Option<Choice<'a>> {
        let mask = self.domains.get(domain).ok()?.mask();
        let offered = self.tools.iter().copied().filter(|tool| mask.admits(tool));
        let mut matches: Vec<_> = offered.map(|tool| (score(asked, tool), tool)).collect();
        // A write is never inferred from a bare value.
        matches.retain(|(score, tool)| *score >= if tool.is_read_only() { 1 } else { WORD });
        matches.sort_by_key(|(score, tool)| (Reverse(*score), tool.group != domain));
        let best = matches.first()?.0;
        let mut lacking = None;
        // A much weaker match would answer a question that was not asked.
        for (_, tool) in matches.into_iter().take_while(|(score, _)| score * 2 >= best) {
            for source in sources {
                match (tool.fill)(source) {
                    Ok(calls) if calls.is_empty() => {}
                    Ok(calls) => {
                        let calls = Ok(calls.into_iter().map(without_nulls).collect());
                        return Some(Choice { domain, tool, calls });
                    }
                    calls @ Err(_) => lacking = lacking.or(Some(Choice { domain, tool, calls })),
                }
            }
        }
        lacking
    }
}

/// Whether a word asks for the tool, and not just a kind of value.
pub(super) fn is_named(words: &Words, tool: &ToolInfo) -> bool {
    score(words, tool) >= WORD
}

fn score(words: &Words, tool: &ToolInfo) -> usize {
    let weight = |part: &str| if part.starts_with(['<', '*']) { 1 } else { WORD };
    let matching = tool.phrases.iter().filter(|phrase| words.has(phrase));
    matching.flat_map(|phrase| phrase.split_whitespace()).map(weight).sum()
}

fn without_nulls(mut arguments: Value) -> Value {
    if let Some(arguments) = arguments.as_object_mut() {
        arguments.retain(|_, value| !value.is_null());
    }
    arguments
}
