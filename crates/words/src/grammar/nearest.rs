//! Which tools a request comes nearest to, when none has it.

use std::cmp::Reverse;

use super::{Entry, Grammar, Mood, reading::Tool, text::Text};
use crate::stem::is_stop_word;

/// What a word weighs that only one tool has. Tools that share a word share its weight.
const WEIGHT: usize = 1_000;
/// A long text has the words of every tool, so only its start is weighed.
const MOST_WORDS: usize = 100;

/// The examples of the tools that have most in common with `text`, the nearest first.
pub(super) fn examples(grammar: &Grammar, text: &Text<'_>) -> Vec<&'static str> {
    let is_ordered = (0..text.len())
        .any(|at| text.is_imperative(at) && grammar.order_verbs.contains(text.word(at)));
    // Whoever asks a question is offered nothing that would be carried out.
    let is_offered = |tool: &&Tool| {
        let Entry { mood, forms, .. } = tool.entry;
        !forms.example.is_empty()
            && (is_ordered || mood == Mood::Question || forms.example.ends_with("dry run"))
    };
    let mut weights: Vec<(usize, &Tool)> =
        grammar.tools.iter().filter(is_offered).map(|tool| (0, tool)).collect();
    let is_telling = |&at: &usize| {
        !grammar.common.in_a_question.has_any(text.known_readings(at))
            && !is_stop_word(text.word(at))
    };
    for at in (0..text.len().min(MOST_WORDS)).filter(is_telling) {
        let affinities: Vec<_> = weights.iter().map(|(_, tool)| tool.affinity(text, at)).collect();
        let sharers = affinities.iter().filter(|it| **it > 0).count().max(1);
        for ((weight, _), affinity) in weights.iter_mut().zip(affinities) {
            *weight += affinity * WEIGHT / sharers;
        }
    }
    weights.retain(|(weight, _)| *weight > 0);
    weights.sort_by_key(|(weight, _)| Reverse(*weight));
    weights.into_iter().map(|(_, tool)| tool.entry.forms.example).collect()
}
