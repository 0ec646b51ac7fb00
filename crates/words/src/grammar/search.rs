//! Finding the ways in which a pattern matches at one place.

use std::cmp::Reverse;

use super::{
    matcher::{Matcher, Use},
    pattern::{Part, Pattern, Role},
    roles::Filled,
    slot::{Place, Slot},
    vocabulary::Word,
};
use crate::{stem::among, token::Gap};

/// Words that may stand between those of any pattern.
const ARTICLES: &str = "the a an this that please";
/// Words that may stand between those of a question's pattern too.
const DETERMINERS: &str = "my our your his her their its these those all some any still already just actually really even";
/// So may these, which mean something, and are not explained by standing there.
const ADVERBS: &str = "ever last first";
/// How many of those may stand together.
const MOST_LINKS: usize = 2;
/// How many words a `*` may stand for.
const LONGEST_GAP: usize = 6;

/// What one match of a pattern uses.
#[derive(Clone, Default)]
pub(super) struct Trail {
    pub(super) words: Vec<usize>,
    pub(super) links: Vec<usize>,
    pub(super) values: Vec<(Role, Filled)>,
    /// Whether its first word is a verb in the imperative.
    pub(super) has_verb: bool,
    parts: usize,
}

/// The parts that are still to match: the rest of a run, then the rest of those around it.
#[derive(Clone, Copy)]
struct Ahead<'a> {
    parts: &'a [Part],
    outer: Option<&'a Ahead<'a>>,
}

/// How the next part joins on to what has matched.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    /// It stands right here.
    Tight,
    /// It stands right here, and a word is not inflected, as "transfers" would be.
    Imperative,
    /// Articles may come first, within the sentence.
    Loose,
}

struct Search<'a> {
    matcher: &'a Matcher<'a>,
    /// The end of the request.
    limit: usize,
    trail: Trail,
    found: Vec<Trail>,
}

/// Every match of `pattern` that starts at `at`, those with the most parts first.
pub(super) fn matches(
    matcher: &Matcher<'_>,
    pattern: &Pattern,
    at: usize,
    limit: usize,
) -> Vec<Trail> {
    let mut search = Search { matcher, limit, trail: Trail::default(), found: Vec::new() };
    search.walk(Ahead { parts: &pattern.parts, outer: None }, at, Joint::Tight);
    search.found.retain(|trail| trail.parts > 0);
    search.found.sort_by_key(|trail| Reverse(trail.parts));
    search.found
}

impl Search<'_> {
    fn walk(&mut self, ahead: Ahead<'_>, at: usize, joint: Joint) {
        let Some((part, parts)) = ahead.parts.split_first() else {
            return match ahead.outer {
                Some(outer) => self.walk(*outer, at, joint),
                None => self.found.push(self.trail.clone()),
            };
        };
        let ahead = Ahead { parts, ..ahead };
        if let Part::Choice(runs) = part {
            return runs
                .iter()
                .for_each(|run| self.walk(Ahead { parts: run, outer: Some(&ahead) }, at, joint));
        }
        if joint != Joint::Loose || matches!(part, Part::Comma) {
            return self.step(part, ahead, at, joint);
        }
        let (text, links, found) = (self.matcher.text, self.trail.links.len(), self.found.len());
        for next in (at..=at + MOST_LINKS).take_while(|&next| text.tokens.gap(next) < Gap::Sentence)
        {
            self.step(part, ahead, next, joint);
            if self.found.len() > found || !self.is_link(next) {
                break;
            }
            self.trail.links.extend(Some(next).filter(|_| !among(text.word(next), ADVERBS)));
        }
        self.trail.links.truncate(links);
    }

    /// Matches one part at exactly `at`, and goes on from there.
    fn step(&mut self, part: &Part, ahead: Ahead<'_>, at: usize, joint: Joint) {
        if at >= self.limit {
            return;
        }
        let text = self.matcher.text;
        self.trail.parts += 1;
        match part {
            Part::Imperative if text.is_imperative(at) => self.walk(ahead, at, Joint::Imperative),
            Part::Comma if text.tokens.gap(at) >= Gap::Clause => self.walk(ahead, at, Joint::Tight),
            Part::Verb if matches!(self.matcher.use_of(at), Use::Cue | Use::Decisive) => {
                self.walk(ahead, at + 1, Joint::Loose);
            }
            Part::Gap => (at..self.limit.min(at + LONGEST_GAP + 1))
                .take_while(|&at| text.tokens.gap(at) < Gap::Sentence)
                .for_each(|at| self.walk(ahead, at, Joint::Tight)),
            Part::Word(words) if self.is_word(words, at, joint) => {
                let had_verb = self.trail.has_verb;
                self.trail.has_verb |= joint == Joint::Imperative;
                self.trail.words.push(at);
                self.walk(ahead, at + 1, Joint::Loose);
                self.trail.words.pop();
                self.trail.has_verb = had_verb;
            }
            Part::Slot(slot, roles) => self.fill(*slot, roles, ahead, at),
            _ => {}
        }
        self.trail.parts -= 1;
    }

    fn fill(&mut self, slot: Slot, roles: &[Role], ahead: Ahead<'_>, at: usize) {
        let Matcher { text, vocabulary, .. } = *self.matcher;
        let is_meaningful = |at| vocabulary.has_any(text.known_readings(at));
        let place = Place { text, at, limit: self.limit, is_meaningful: &is_meaningful };
        let Some(found) = slot.find(&place) else { return };
        let (values, links) = (self.trail.values.len(), self.trail.links.len());
        if !roles.is_empty() {
            self.trail.links.extend(at..found.end);
            self.trail.values.extend(found.values.into_iter().filter_map(|it| it.cast(roles)));
        }
        self.walk(ahead, found.end, Joint::Loose);
        self.trail.values.truncate(values);
        self.trail.links.truncate(links);
    }

    fn is_link(&self, at: usize) -> bool {
        let word = self.matcher.text.word(at);
        among(word, ARTICLES)
            || (!self.matcher.is_order && (among(word, DETERMINERS) || among(word, ADVERBS)))
    }

    fn is_word(&self, words: &[Word], at: usize, joint: Joint) -> bool {
        let Matcher { text, is_order, .. } = *self.matcher;
        // An order's words must be just as its patterns have them: "paid" is not "pay".
        let inflects = joint != Joint::Imperative && (!is_order || text.word(at).ends_with('s'));
        let is_listed = match inflects {
            true => text.known_readings(at).iter().any(|it| words.contains(it)),
            false => text.known_word(at).is_some_and(|it| words.contains(&it)),
        };
        is_listed && !matches!(self.matcher.use_of(at), Use::Value(_))
    }
}
