//! One request, read as one tool's.

use std::{collections::HashSet, ops::Range};

use avalanche_ai_types::{Result, text::shorten};

use super::{
    Entry, Forms, Grammar, Lack, MOST_CALLS, Mood,
    forms::{BLANK, Built},
    harmless::{CONJUNCTIONS, HEDGES, IN_A_QUESTION, IN_AN_ORDER},
    matcher::{Matcher, Use},
    pattern::{Part, Pattern},
    roles::{Arguments, Roles},
    slot::Slot,
    text::{OBJECTS, Text},
};
use crate::{
    Kind, MY_WALLET, OTHER_CHAINS,
    stem::{among, is_stop_word},
    token::Gap,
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
/// What a request can be about.
pub(super) const SUBJECTS: [Kind; 6] =
    [Kind::Account, Kind::Hash, Kind::NodeId, Kind::Id, Kind::AvaxAddress, Kind::File];

/// An [`Entry`] with its patterns parsed.
pub(super) struct Tool {
    pub(super) entry: Entry,
    pub(super) asks: Vec<Pattern>,
    roles: Vec<Pattern>,
    pub(super) vocabulary: HashSet<&'static str>,
    /// The words of `asks` that not every question has.
    topics: HashSet<&'static str>,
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
    /// Whether what a question leaves unexplained could be its very point: its subject, or a verb
    /// that gives an order. An answer would then be to something that was not asked.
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
    /// It is a question with the words of those forms, in any order.
    Topic,
}

/// The tokens of a request, with the words that occur among them.
pub(super) struct Clause<'a> {
    pub(super) text: &'a Text<'a>,
    pub(super) tokens: Range<usize>,
    present: HashSet<&'a str>,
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
        let present = all.flat_map(|at| text.readings(at)).map(String::as_str).collect();
        Self { text, tokens, present, borrowed }
    }
}

impl Tool {
    pub(super) fn new(entry: Entry) -> Result<Self> {
        let parse = |sources: &[&'static str]| {
            sources.iter().map(|it| Pattern::parse(it)).collect::<Result<Vec<_>>>()
        };
        let (asks, roles) = (
            parse(entry.forms.asks)?,
            parse(&[entry.forms.roles, entry.forms.common, entry.shared].concat())?,
        );
        let named = asks.iter().chain(&roles).flat_map(Pattern::words);
        let vocabulary = named.chain(entry.forms.harmless.split_ascii_whitespace()).collect();
        let topics = asks.iter().flat_map(Pattern::words);
        let topics = topics
            .filter(|it| !is_stop_word(it) && !among(it, IN_A_QUESTION) && !among(it, NO_TOPICS))
            .collect();
        let mut parts = roles.iter().flat_map(|pattern| pattern.runs.iter().flatten());
        let is_personal = parts.any(|part| matches!(part, Part::Slot(Slot::Whose, _)));
        Ok(Self { entry, asks, roles, vocabulary, topics, is_personal })
    }

    /// Reads a clause as a request for this tool. None if nothing in it asks for the tool.
    pub(super) fn read(&self, clause: &Clause<'_>, grammar: &Grammar, fit: Fit) -> Option<Reading> {
        let Clause { text, tokens, present, borrowed } = clause;
        let is_order = self.entry.mood == Mood::Order;
        let is_topic = |at: usize| text.readings(at).iter().any(|it| self.topics.contains(&**it));
        if fit == Fit::Topic && (is_order || !tokens.clone().any(is_topic)) {
            return None;
        }
        let mut matcher = Matcher::new(text, is_order, &self.vocabulary);
        let asking = self.asks.iter().filter(|it| matcher.apply(it, tokens, present, Use::Cue));
        if asking.count() == 0 && fit == Fit::Form {
            return None;
        }
        for pattern in self.roles.iter().chain(&grammar.anywhere) {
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
        let is_displaced =
            |at| !is_order && self.is_personal && is_displaced_speaker(text, &roles, at);
        let is_left = |&at: &usize| {
            is_displaced(at) || (matcher.use_of(at) == Use::Free && !self.is_harmless(clause, at))
        };
        let left: Vec<usize> = tokens.clone().filter(is_left).collect();
        let is_hedge = |&at: &usize| {
            !is_order
                && !matches!(matcher.use_of(at), Use::Value(_))
                && among(text.word(at), HEDGES)
        };
        let calls = match self.calls(&roles, text.typed(tokens.clone())) {
            Err(Lack::Other) => return None,
            calls => calls,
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
            is_doubtful: !is_order
                && !matches!(calls, Err(Lack::Refusal { .. }))
                && left.iter().any(|&at| is_displaced(at) || could_be_the_point(text, grammar, at)),
            verb: matcher.verb,
            roles,
            calls,
            unexplained,
            left,
        })
    }

    fn is_harmless(&self, clause: &Clause<'_>, at: usize) -> bool {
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
        let is_known = || text.readings(at).iter().any(|it| self.vocabulary.contains(&**it));
        match text.any_value(at) {
            Some(value) => {
                value.kind == Kind::Network
                    || (value.kind == Kind::Symbol && among(text.word(at), own))
            }
            None => text.is_among(at, IN_A_QUESTION) || text.is_among(at, HEDGES) || is_known(),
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

/// Whether the speaker is a party to a question, as in "have I sent carol…" or "acme's allowance on
/// my USDC", and a reading has given a role only to the other party.
fn is_displaced_speaker(text: &Text<'_>, roles: &Roles, at: usize) -> bool {
    let mut others =
        roles.0.iter().filter(|it| text.value(it.tokens.start, Kind::Account).is_some());
    let has_other = match text.word(at) {
        "i" | "we" => among(text.tokens.before(at, 1), "did have had") && others.next().is_some(),
        "my" | "our" => others.any(|it| it.tokens.clone().any(|at| text.is_possessive(at))),
        _ => false,
    };
    has_other && roles.in_order().all(|(_, value)| value != MY_WALLET)
}

fn could_be_the_point(text: &Text<'_>, grammar: &Grammar, at: usize) -> bool {
    let word = text.word(at);
    let is_subject = text.any_value(at).is_some_and(|it| SUBJECTS.contains(&it.kind));
    let has_object = text.goes_on_with(at + 1, OBJECTS)
        || (text.tokens.gap(at + 1) == Gap::Space && text.any_value(at + 1).is_some());
    let is_bare_verb = text.readings(at).len() == 1 && text.any_value(at).is_none() && has_object;
    is_subject
        || among(word, OTHER_CHAINS)
        || (text.is_imperative(at) && (is_bare_verb || grammar.order_verbs.contains(word)))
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
