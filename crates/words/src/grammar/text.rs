//! An objective's tokens, with all that the grammar asks about each.

use std::ops::Range;

use avalanche_ai_types::Timestamp;

use super::{Grammar, inflection::with_roots, vocabulary::Word};
use crate::{
    Kind, MY_WALLET, Value, Words, request,
    stem::among,
    token::{Gap, Shape, Tokens},
};

/// Marks that only punctuate. Any other, such as `€` or `>`, means something.
const PUNCTUATION: &str = ".,;:!?'\"`‘’“”()[]-–—_•#=…";

/// Words after which a verb is no order.
const NO_ORDER_AFTER: &str = "to i we you they he she it the a an my our his her their this that last \
    will can could would should not dont never cant cannot wont didnt did does doesnt of for and or";
/// Words with which a verb's object starts.
pub(super) const OBJECTS: &str =
    "the my our all half everything a an him her them it that out off up";

pub(super) struct Text<'a> {
    pub(super) tokens: &'a Tokens,
    pub(super) now: Timestamp,
    /// The value that starts at each token.
    values: Vec<Option<&'a Value>>,
    /// For each token, the word as typed or as corrected, then the words that it may inflect.
    readings: Vec<Vec<String>>,
    /// For each token, its first reading and all of them, as far as the grammar has such words.
    known: Vec<(Option<Word>, Vec<Word>)>,
    imperative: Vec<bool>,
    /// Whether each token is in a question or an order, and not in the story around it.
    asked: Vec<bool>,
    /// Whether each token is inside pasted JSON.
    pasted: Vec<bool>,
    /// Where each question or order starts.
    pub(super) request_starts: Vec<usize>,
}

impl<'a> Text<'a> {
    /// A misspelt word is read as the one of the grammar that is a slip away.
    pub(super) fn new(words: &'a Words, grammar: &Grammar, now: Timestamp) -> Self {
        let (tokens, vocabulary) = (&words.tokens, &grammar.vocabulary);
        let (mut values, mut asked) = (vec![None; tokens.len()], vec![false; tokens.len()]);
        let pasted = pasted(tokens);
        for value in words.values().iter().filter(|it| it.text != MY_WALLET) {
            if let Some(place) = values.get_mut(value.tokens.start) {
                place.get_or_insert(value);
            }
        }
        let mut requests = request::all(tokens);
        requests.retain(|it| pasted.get(it.start) == Some(&false));
        for request in &requests {
            asked.get_mut(request.clone()).unwrap_or_default().fill(true);
        }
        let mut imperative = request::imperative_places(tokens);
        for (at, place) in imperative.iter_mut().enumerate() {
            // Outside a question, a bare verb with an object is an order wherever it stands.
            *place |= asked.get(at) == Some(&false)
                && grammar.order_verbs.contains(tokens.word(at))
                && !among(tokens.before(at, 1), NO_ORDER_AFTER)
                && (among(tokens.next(at + 1), OBJECTS)
                    || values
                        .get(at + 1)
                        .copied()
                        .flatten()
                        .is_some_and(|it| it.kind != Kind::Hash));
        }
        if requests.is_empty() {
            asked.fill(true);
        }
        let read = |(at, token): (usize, &crate::token::Token)| {
            if token.shape != Shape::Word || pasted.get(at) == Some(&true) {
                return Vec::new();
            }
            let readings = with_roots(&token.lower);
            let is_value = values.get(at).is_some_and(Option::is_some);
            if !token.doubtful || is_value || readings.iter().any(|it| vocabulary.get(it).is_some())
            {
                return readings;
            }
            let meant =
                |(place, typed): (usize, &String)| Some((place, vocabulary.meant_by(typed)?));
            match readings.iter().enumerate().find_map(meant) {
                Some((0, meant)) => with_roots(meant),
                Some((_, meant)) => vec![token.lower.clone(), meant.to_owned()],
                None => readings,
            }
        };
        let mut readings: Vec<_> = tokens.all.iter().enumerate().map(read).collect();
        // "Report: gas price, my balance" asks for its items, and not for the treasury's report.
        let heading = request::heading(tokens).filter(|_| requests.len() > 1);
        if let Some(heading) = heading.and_then(|at| readings.get_mut(at)) {
            *heading = vec!["list".to_owned()];
        }
        let known = readings.iter().map(|readings| {
            let first = readings.first().and_then(|it| vocabulary.get(it));
            (first, readings.iter().filter_map(|it| vocabulary.get(it)).collect())
        });
        let known = known.collect();
        let request_starts = requests.iter().map(|it| it.start).collect();
        Self { tokens, now, values, readings, known, imperative, asked, pasted, request_starts }
    }

    pub(super) fn len(&self) -> usize {
        self.tokens.len()
    }

    pub(super) fn word(&self, at: usize) -> &str {
        self.tokens.word(at)
    }

    /// The word at `at` and those that it may inflect. None for a number or an identifier.
    pub(super) fn readings(&self, at: usize) -> &[String] {
        self.readings.get(at).map_or(&[], Vec::as_slice)
    }

    /// Those of the readings that the grammar has.
    pub(super) fn known_readings(&self, at: usize) -> &[Word] {
        self.known.get(at).map_or(&[], |(_, all)| all)
    }

    /// The word at `at`, uninflected, if the grammar has it.
    pub(super) fn known_word(&self, at: usize) -> Option<Word> {
        self.known.get(at)?.0
    }

    /// Whether the token is, or inflects, one of the words that have spaces between them in `list`.
    pub(super) fn is_among(&self, at: usize, list: &str) -> bool {
        self.readings(at).iter().any(|word| among(word, list))
    }

    /// Whether the token is one of `list`, with no punctuation before it.
    pub(super) fn goes_on_with(&self, at: usize, list: &str) -> bool {
        self.tokens.gap(at) <= Gap::Space && among(self.word(at), list)
    }

    pub(super) fn any_value(&self, at: usize) -> Option<&'a Value> {
        self.values.get(at).copied().flatten().filter(|_| !self.is_pasted(at))
    }

    pub(super) fn value(&self, at: usize, kind: Kind) -> Option<&'a Value> {
        self.any_value(at).filter(|value| value.kind == kind)
    }

    pub(super) fn is_imperative(&self, at: usize) -> bool {
        self.imperative.get(at) == Some(&true)
    }

    pub(super) fn is_asked(&self, at: usize) -> bool {
        self.asked.get(at) == Some(&true)
    }

    pub(super) fn is_pasted(&self, at: usize) -> bool {
        self.pasted.get(at) == Some(&true)
    }

    pub(super) fn typed(&self, tokens: Range<usize>) -> &'a str {
        self.tokens.typed(tokens)
    }

    /// Whether the token was typed with `'s`.
    pub(super) fn is_possessive(&self, at: usize) -> bool {
        let typed = self.typed(at..at + 1);
        let after = self.tokens.text.get(self.tokens.span(&(at..at + 1)).end..).unwrap_or_default();
        ["'s", "’s"].iter().any(|it| typed.ends_with(it) || after.starts_with(it))
    }

    /// What stands between the token at `at` and the one before it, or after the last one.
    pub(super) fn between(&self, at: usize) -> &'a str {
        let end_of = |at: usize| self.tokens.all.get(at).map(|token| token.span.end);
        let start = at.checked_sub(1).and_then(end_of).unwrap_or(0);
        let end = self.tokens.all.get(at).map_or(self.tokens.text.len(), |token| token.span.start);
        self.tokens.text.get(start..end).unwrap_or_default().trim()
    }

    /// The marks before the token at `at`, if they are more than punctuation.
    pub(super) fn signs_before(&self, at: usize) -> Option<&'a str> {
        Some(self.between(at)).filter(|marks| marks.contains(is_sign))
    }
}

/// Whether a mark is more than punctuation.
pub(super) fn is_sign(c: char) -> bool {
    !c.is_whitespace() && !c.is_alphanumeric() && !PUNCTUATION.contains(c)
}

fn pasted(tokens: &Tokens) -> Vec<bool> {
    let json = tokens.text.find('{').zip(tokens.text.rfind('}'));
    let is_inside = |at: usize| json.is_some_and(|(start, end)| start < at && at < end);
    tokens.all.iter().map(|token| is_inside(token.span.start)).collect()
}
