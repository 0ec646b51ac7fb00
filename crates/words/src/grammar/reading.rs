//! One request, read as one tool's.

use std::ops::Range;

use avalanche_ai_types::{Result, text::shorten};

use super::{
    Entry, Forms, Grammar, Lack, MOST_CALLS, Mood,
    doubt::{Question, could_redirect},
    forms::{BLANK, Built},
    harmless::{CONJUNCTIONS, Common, HEDGES, IN_AN_ORDER},
    matcher::{Matcher, Use},
    pattern::{Part, Pattern},
    roles::{Arguments, Roles},
    slot::Slot,
    text::Text,
    vocabulary::{Vocabulary, WordSet},
};
use crate::{
    Kind,
    stem::{among, is_stop_word},
};

/// What a word that asks for a tool adds to its score. All other weights are set against it.
const CUE: i32 = 10;
const LINKING_CUE: i32 = 4;
const EXPLAINED: i32 = 3;
const UNUSED_VALUE: i32 = -12;
const INCOMPLETE: i32 = -14;
/// Verbs that the questions of many tools have, and whose place in the sentence gives the sense.
const NO_TOPICS: &str = "pay paid send sent receive earn transfer take move use buy sell";
/// The most words between two orders, as in "and then can you please".
const LONGEST_LINK: usize = 8;

/// An [`Entry`] with its patterns parsed.
pub(super) struct Tool {
    pub(super) entry: Entry,
    pub(super) asks: Vec<Pattern>,
    roles: Vec<Pattern>,
    /// The words that mean something in a request for it, and so are nobody's name.
    vocabulary: WordSet,
    /// The words of `asks` that not every question has.
    topics: WordSet,
    /// The words that it declares harmless.
    harmless: WordSet,
    /// Whether it is about somebody's wallet, which may be the speaker's.
    is_personal: bool,
}

/// What a request was understood as.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The tool, with its forms.
    pub entry: Entry,
    /// The values that were given.
    pub roles: Roles,
    /// Its calls, or why it has none.
    pub calls: Built,
    /// The words that were not understood, as typed. An order that has any must not be carried out.
    pub unexplained: Vec<String>,
    /// The words, such as "if", that could make an order beside this request depend on its answer.
    pub hedges: Vec<String>,
    /// Whether what is unexplained could be the request's very point. Such a question is not
    /// answered, and such an order is not offered back without those words.
    pub is_doubtful: bool,
    pub(super) score: i32,
    /// Where its verb stands, if it has one in the imperative.
    pub(super) verb: Option<usize>,
    /// The tokens that ask for the tool, and those that are unexplained.
    pub(super) cues: Vec<usize>,
    pub(super) left: Vec<usize>,
}

/// How a request must fit a tool to be read as that tool's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    /// It has one of the tool's forms.
    Form,
    /// It is a question with the words of one of those forms, in any order.
    Topic,
}

/// The tokens of a request, with the words that occur among them.
pub(super) struct Clause<'a> {
    pub(super) text: &'a Text<'a>,
    pub(super) tokens: Range<usize>,
    present: WordSet,
    /// The tokens of another request that give this one a subject, if it names none.
    pub(super) borrowed: Option<Range<usize>>,
}

impl<'a> Clause<'a> {
    pub(super) fn new(
        text: &'a Text<'a>,
        tokens: Range<usize>,
        borrowed: Option<Range<usize>>,
    ) -> Self {
        let all = tokens.clone().chain(borrowed.clone().unwrap_or_default());
        let present = all.flat_map(|at| text.known_readings(at)).copied().collect();
        Self { text, tokens, present, borrowed }
    }
}

impl Tool {
    pub(super) fn new(entry: Entry, common: &Common, words: &mut Vocabulary) -> Result<Self> {
        let mut parse = |sources: &[&'static str]| {
            sources.iter().map(|it| Pattern::parse(it, words)).collect::<Result<Vec<_>>>()
        };
        let asks = parse(entry.forms.asks)?;
        let roles = parse(&[entry.forms.roles, entry.forms.common, entry.shared].concat())?;
        let harmless = words.add_all(entry.forms.harmless);
        let mut vocabulary = match entry.mood {
            Mood::Question => common.in_a_question.clone(),
            Mood::Order => WordSet::default(),
        };
        vocabulary.extend(entry.forms.harmless.split_ascii_whitespace().map(|it| words.add(it)));
        vocabulary.extend(asks.iter().chain(&roles).flat_map(Pattern::words));
        let is_topic = |&word: &_| {
            let spelling = words.spelling(word);
            !common.in_a_question.has(word)
                && !is_stop_word(spelling)
                && !among(spelling, NO_TOPICS)
        };
        let topics = asks.iter().flat_map(Pattern::words).filter(is_topic).collect();
        let is_whose = |part: &Part| matches!(part, Part::Slot(Slot::Whose, _));
        let is_personal = roles.iter().flat_map(Pattern::all_parts).any(is_whose);
        Ok(Self { entry, asks, roles, vocabulary, topics, harmless, is_personal })
    }

    /// How much the token at `at` has to do with the tool.
    pub(super) fn affinity(&self, text: &Text<'_>, at: usize) -> usize {
        let words = text.known_readings(at);
        let is_asking = self.asks.iter().flat_map(Pattern::words).any(|it| words.contains(&it));
        let is_taken = text.any_value(at).is_some_and(|it| self.takes(it.kind));
        2 * usize::from(is_asking)
            + usize::from(self.harmless.has_any(words))
            + usize::from(is_taken)
    }

    fn takes(&self, kind: Kind) -> bool {
        let mut parts = self.asks.iter().chain(&self.roles).flat_map(Pattern::all_parts);
        parts.any(|part| match part {
            Part::Slot(Slot::Value(taken), _) => *taken == kind,
            Part::Slot(Slot::Transaction, _) => kind == Kind::Hash,
            Part::Slot(Slot::Money, _) => kind == Kind::Amount,
            Part::Slot(Slot::Party | Slot::Parties | Slot::Contract, _) => kind == Kind::Account,
            _ => false,
        })
    }

    /// Reads a clause as a request for this tool. None if nothing in it asks for the tool.
    pub(super) fn read(&self, clause: &Clause<'_>, grammar: &Grammar, fit: Fit) -> Option<Reading> {
        let Clause { text, tokens, present, borrowed } = clause;
        let is_order = self.entry.mood == Mood::Order;
        let is_topic = |at: usize| self.topics.has_any(text.known_readings(at));
        let has_its_words = |it: &Pattern| {
            it.could_match(present)
                && it.words().any(|word| self.topics.has(word) && present.has(word))
        };
        if fit == Fit::Topic && (is_order || !self.asks.iter().any(has_its_words)) {
            return None;
        }
        let mut matcher = Matcher::new(text, is_order, &self.vocabulary);
        let asking = self.asks.iter().filter(|it| matcher.apply(it, tokens, present, Use::Cue));
        if asking.count() == 0 && fit == Fit::Form {
            return None;
        }
        for pattern in self.roles.iter().chain(&grammar.common.anywhere) {
            matcher.apply(pattern, tokens, present, Use::Named);
        }
        matcher.take_cues(tokens, |at| fit == Fit::Topic && is_topic(at));
        if let Some(subject) =
            borrowed.as_ref().filter(|it| !is_order || text.value(it.end - 1, Kind::File).is_some())
        {
            for pattern in &self.roles {
                matcher.apply(pattern, subject, present, Use::Named);
            }
        }
        let roles = matcher.roles();
        let calls = match self.calls(&roles, text.typed(tokens.clone())) {
            Err(Lack::Other) => return None,
            Ok(calls) if calls.is_empty() => return None,
            calls => calls,
        };
        let question = Question {
            text,
            tokens: tokens.clone(),
            roles: &roles,
            calls: &calls,
            is_personal: self.is_personal,
        };
        let is_known = |at| {
            matcher.use_of(at) != Use::Free
                || is_topic(at)
                || self.harmless.has_any(text.known_readings(at))
        };
        let mut misplaced = if is_order { Vec::new() } else { question.misplaced(is_known) };
        misplaced.retain(|&at| !self.harmless.has_any(text.known_readings(at)));
        misplaced.sort_unstable();
        let is_left = |at: &usize| {
            misplaced.binary_search(at).is_ok()
                || (matcher.use_of(*at) == Use::Free
                    && !self.is_harmless(clause, &grammar.common, *at))
        };
        let left: Vec<usize> = tokens.clone().filter(is_left).collect();
        let is_hedge = |&at: &usize| {
            !is_order
                && !matches!(matcher.use_of(at), Use::Value(_))
                && among(text.word(at), HEDGES)
        };
        let lacks = matches!(calls, Err(Lack::Question { .. }));
        let mut unexplained = runs(text, &left);
        if is_order {
            unexplained.extend(unused_signs(clause, &matcher));
        }
        Some(Reading {
            entry: self.entry,
            score: score(clause, &matcher, &left) + if lacks { INCOMPLETE } else { 0 },
            cues: tokens
                .clone()
                .filter(|&at| matches!(matcher.use_of(at), Use::Cue | Use::Decisive))
                .collect(),
            hedges: runs(text, &tokens.clone().filter(is_hedge).collect::<Vec<_>>()),
            is_doubtful: match is_order {
                true => left.iter().any(|&at| could_redirect(text, &roles, at)),
                false => {
                    !matches!(calls, Err(Lack::Refusal { .. }))
                        && (!misplaced.is_empty()
                            || left.iter().any(|&at| question.hinges_on(at, grammar)))
                }
            },
            verb: matcher.verb,
            roles,
            calls,
            unexplained,
            left,
        })
    }

    fn is_harmless(&self, clause: &Clause<'_>, common: &Common, at: usize) -> bool {
        let (text, own) = (clause.text, self.entry.forms.harmless);
        if self.entry.mood == Mood::Order {
            let word = text.word(at);
            let is_link = |at| among(text.word(at), CONJUNCTIONS);
            let is_at_an_end = (at + 1 < text.len()
                && clause.tokens.end - at <= LONGEST_LINK
                && (at..clause.tokens.end).all(|at| is_link(at) || text.is_imperative(at)))
                || (at - clause.tokens.start <= LONGEST_LINK
                    && (clause.tokens.start..at).all(is_link));
            let is_word = !text.readings(at).is_empty() && text.any_value(at).is_none();
            return is_word
                && (among(word, IN_AN_ORDER) || among(word, own) || (is_link(at) && is_at_an_end));
        }
        let is_in = |words: &WordSet| words.has_any(text.known_readings(at));
        match text.any_value(at) {
            Some(value) => {
                value.kind == Kind::Network
                    || (value.kind == Kind::Symbol && among(text.word(at), own))
            }
            None if is_in(&self.harmless) => true,
            None if is_in(&common.qualifiers) => false,
            None => is_in(&common.in_a_question) || is_in(&self.topics),
        }
    }

    pub(super) fn calls(&self, roles: &Roles, typed: &str) -> Built {
        let forms = self.entry.forms;
        let is_met = |need: &&super::Need| need.roles.split('|').any(|role| roles.has(role));
        let Some(need) = forms.needs.iter().find(|need| !is_met(need)) else {
            let calls = (forms.build)(roles.clone()).map_err(|lack| match lack {
                Lack::Question { question, sentence } => {
                    let shared = super::say(self.entry.shared_says, &roles.arguments(&[]));
                    Lack::Question { question, sentence: sentence + &shared }
                }
                lack => lack,
            })?;
            let reason = format!("it would take more than {MOST_CALLS} calls");
            return if calls.len() > MOST_CALLS {
                Err(Lack::refusal(reason, "Ask for fewer at a time."))
            } else {
                Ok(calls)
            };
        };
        let sentence = match self.entry.mood {
            Mood::Question => format!("{typed} {BLANK}"),
            Mood::Order => {
                let all =
                    |(role, _): (&str, _)| (role.to_owned(), roles.all(role).join(" and ").into());
                let mut arguments: Arguments = roles.in_order().map(all).collect();
                let role = need.roles.split('|').next().unwrap_or_default();
                arguments.insert(role.to_owned(), BLANK.into());
                self.entry.say(&arguments)
            }
        };
        Err(Lack::Question { question: need.question.to_owned(), sentence })
    }
}

impl Entry {
    /// A call in words, with the arguments that the tool shares with others.
    pub fn say(&self, arguments: &Arguments) -> String {
        Forms::say(self.forms, arguments) + &super::say(self.shared_says, arguments)
    }
}

fn score(clause: &Clause<'_>, matcher: &Matcher<'_>, left: &[usize]) -> i32 {
    let text = clause.text;
    let weigh = |at: usize| {
        let cue = if is_stop_word(text.word(at)) { LINKING_CUE } else { CUE };
        // What is asked counts for more than the story around it.
        let cue = if text.is_asked(at) { cue } else { cue / 2 };
        match matcher.use_of(at) {
            Use::Decisive => cue * 2,
            Use::Cue => cue,
            Use::Value(_) if text.any_value(at).is_some() => EXPLAINED,
            _ => 0,
        }
    };
    let miss = |&at: &usize| if text.any_value(at).is_some() { UNUSED_VALUE } else { -EXPLAINED };
    clause.tokens.clone().map(weigh).chain(left.iter().map(miss)).fold(0, i32::saturating_add)
}

/// Neighbouring tokens, joined as they were typed.
pub(super) fn runs(text: &Text<'_>, tokens: &[usize]) -> Vec<String> {
    let ends =
        tokens.chunk_by(|one, next| one + 1 == *next).filter_map(|run| run.first().zip(run.last()));
    ends.map(|(&first, &last)| shorten(text.typed(first..last + 1), 80).into_owned()).collect()
}

/// The signs of an order, such as `€` or `>`, that are no part of a value.
fn unused_signs(clause: &Clause<'_>, matcher: &Matcher<'_>) -> Vec<String> {
    let (text, tokens) = (clause.text, &clause.tokens);
    let is_value = |at| matches!(matcher.use_of(at), Use::Value(_));
    let last = if tokens.end == text.len() { tokens.end } else { tokens.end - 1 };
    let unused = (tokens.start..=last).filter_map(|at| {
        let signs = text.signs_before(at)?;
        let is_inside = at > 0
            && matcher.use_of(at - 1) == matcher.use_of(at)
            && !signs.contains(['€', '£', '¥', '<', '>', '~', '/']);
        let is_dollar = signs.trim_start_matches([',', ':', '(', ' ']) == "$";
        let is_memo =
            [at.saturating_sub(1), at].map(|at| matcher.use_of(at)) == [Use::Value("memo"); 2];
        (!(is_value(at) && (is_inside || is_dollar || is_memo)))
            .then(|| shorten(signs, 20).into_owned())
    });
    unused.collect()
}
