//! Holding one tool's patterns against one request.

use std::{collections::HashSet, ops::Range};

use super::{
    pattern::{Part, Pattern, Role},
    roles::{Filled, Roles},
    slot::Place,
    text::Text,
};
use crate::{stem::among, token::Gap};

/// Words that may stand between those of any pattern.
const ARTICLES: &str = "the a an this that please";
/// Words that may stand between those of a question's pattern too.
const DETERMINERS: &str = "my our your his her their its these those all some any still already ever \
    last just actually really even";
/// How many words a `*` may stand for.
const LONGEST_GAP: usize = 6;

/// What has become of a token.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    Free,
    /// A pattern names it, or it only links a pattern's words.
    Named,
    /// It asks for the tool.
    Cue,
    /// It asks for the tool, and could hardly mean another.
    Decisive,
    /// It is part of a value that has this role.
    Value(&'static str),
}

/// What one match of a pattern uses.
#[derive(Default)]
struct Trail {
    words: Vec<usize>,
    links: Vec<usize>,
    values: Vec<(Role, Filled)>,
}

pub(super) struct Matcher<'a> {
    text: &'a Text<'a>,
    /// An order's words must be just as its patterns have them: "paid" is not "pay".
    is_order: bool,
    vocabulary: &'a HashSet<&'static str>,
    pub(super) uses: Vec<Use>,
    /// The first verb that was matched in the imperative.
    pub(super) verb: Option<usize>,
    filled: Vec<Filled>,
    /// The roles that have a value, and each with the tokens of its values.
    taken: HashSet<(&'static str, Option<Range<usize>>)>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(
        text: &'a Text<'a>,
        is_order: bool,
        vocabulary: &'a HashSet<&'static str>,
    ) -> Self {
        let uses = vec![Use::Free; text.len()];
        Self {
            text,
            is_order,
            vocabulary,
            uses,
            verb: None,
            filled: Vec::new(),
            taken: HashSet::new(),
        }
    }

    pub(super) fn use_of(&self, at: usize) -> Use {
        self.uses.get(at).copied().unwrap_or(Use::Free)
    }

    pub(super) fn roles(&self) -> Roles {
        let mut filled = self.filled.clone();
        filled.sort_by_key(|it| it.tokens.start);
        Roles(filled)
    }

    /// Takes every match of a pattern among `tokens`, and says whether there was one. `present`
    /// has the words that occur there.
    pub(super) fn apply(
        &mut self,
        pattern: &Pattern,
        tokens: &Range<usize>,
        present: &HashSet<&str>,
        mark: Use,
    ) -> bool {
        let could_match = |run: &&Vec<Part>| {
            run.iter().all(|part| {
                !matches!(part, Part::Word(_)) || part.words().any(|it| present.contains(it))
            })
        };
        let runs: Vec<_> = pattern.runs.iter().filter(could_match).collect();
        let mut has_matched = false;
        for at in tokens.clone().take_while(|_| !runs.is_empty()) {
            for run in &runs {
                let mut trail = Trail::default();
                if self.parts(run, at, tokens.end, &mut trail)
                    && self.keep(pattern, at, trail, mark)
                {
                    if let ([Part::Imperative, Part::Word(_), ..], Use::Cue) = (&run[..], mark) {
                        self.verb = Some(self.verb.map_or(at, |first| first.min(at)));
                    }
                    has_matched = true;
                    break;
                }
            }
        }
        has_matched
    }

    /// Takes the unused tokens that are `is_cue` as asking for the tool.
    pub(super) fn take_cues(&mut self, tokens: &Range<usize>, is_cue: impl Fn(usize) -> bool) {
        let uses = self.uses.iter_mut().enumerate().skip(tokens.start).take(tokens.len());
        uses.filter(|(at, used)| **used == Use::Free && is_cue(*at))
            .for_each(|(_, used)| *used = Use::Cue);
    }

    /// Whether `parts` match from exactly `at`.
    fn parts(&self, parts: &[Part], at: usize, limit: usize, trail: &mut Trail) -> bool {
        let Some((part, rest)) = parts.split_first() else { return true };
        if at >= limit {
            return false;
        }
        let (text, before) = (self.text, (trail.words.len(), trail.values.len()));
        let matched = match part {
            Part::Imperative => {
                text.is_imperative(at)
                    && self.is_exact(rest.first(), at)
                    && self.parts(rest, at, limit, trail)
            }
            Part::Comma => text.tokens.gap(at) >= Gap::Clause && self.parts(rest, at, limit, trail),
            Part::Verb => {
                matches!(self.use_of(at), Use::Cue | Use::Decisive)
                    && self.rest(rest, at + 1, limit, trail)
            }
            Part::Gap => (at..limit.min(at + LONGEST_GAP + 1))
                .take_while(|&at| text.tokens.gap(at) < Gap::Sentence)
                .any(|at| self.parts(rest, at, limit, trail)),
            Part::Word(_) => {
                trail.words.push(at);
                self.is_word(part, at) && self.rest(rest, at + 1, limit, trail)
            }
            Part::Slot(slot, roles) => {
                let is_meaningful =
                    |at| text.readings(at).iter().any(|it| self.vocabulary.contains(&**it));
                slot.find(&Place { text, at, limit, is_meaningful: &is_meaningful }).is_some_and(
                    |found| {
                        for value in found.values.into_iter().filter(|_| !roles.is_empty()) {
                            let fixed = |name| Role { name, takes_many: false };
                            let role = value
                                .role
                                .map_or_else(|name| Some(fixed(name)), |it| roles.get(it).copied());
                            trail.values.extend(role.map(|role| {
                                let (text, tokens, is_unknown) =
                                    (value.text, value.tokens, value.is_unknown);
                                (role, Filled { role: role.name, text, tokens, is_unknown })
                            }));
                        }
                        if !roles.is_empty() {
                            trail.links.extend(at..found.end);
                        }
                        self.rest(rest, found.end, limit, trail)
                    },
                )
            }
        };
        if !matched {
            trail.words.truncate(before.0);
            trail.values.truncate(before.1);
            trail.links.retain(|&link| link < at);
        }
        matched
    }

    /// Whether `parts` match from `at`, or after articles there, within the sentence.
    fn rest(&self, parts: &[Part], at: usize, limit: usize, trail: &mut Trail) -> bool {
        if matches!(parts.first(), None | Some(Part::Comma)) {
            return self.parts(parts, at, limit, trail);
        }
        let is_link = |at| {
            among(self.text.word(at), ARTICLES)
                || (!self.is_order && among(self.text.word(at), DETERMINERS))
        };
        for next in (at..at + 3).take_while(|&next| self.text.tokens.gap(next) < Gap::Sentence) {
            if self.parts(parts, next, limit, trail) {
                trail.links.extend(at..next);
                return true;
            }
            if !is_link(next) {
                break;
            }
        }
        false
    }

    fn is_word(&self, part: &Part, at: usize) -> bool {
        let readings = self.text.readings(at);
        let inflects = !self.is_order || self.text.word(at).ends_with('s');
        let readings = readings.iter().take(if inflects { usize::MAX } else { 1 });
        !matches!(self.use_of(at), Use::Value(_))
            && readings.into_iter().any(|word| part.words().any(|it| it == word))
    }

    /// Whether a verb in the imperative is not inflected, as "transfers" would be.
    fn is_exact(&self, part: Option<&Part>, at: usize) -> bool {
        let Some(part @ Part::Word(_)) = part else { return true };
        self.text.readings(at).first().is_some_and(|word| part.words().any(|it| it == word))
    }

    /// Keeps a match, unless it would give a token two roles or a role two values.
    fn keep(&mut self, pattern: &Pattern, at: usize, trail: Trail, mark: Use) -> bool {
        let Trail { words, links, mut values } = trail;
        values.retain(|(role, it)| !self.taken.contains(&(role.name, Some(it.tokens.clone()))));
        let is_open = |role: &Role| {
            role.takes_many || role.name.is_empty() || !self.taken.contains(&(role.name, None))
        };
        let fits = values.iter().all(|(role, value)| {
            is_open(role) && value.tokens.clone().all(|at| self.use_of(at) <= Use::Named)
        });
        let is_given = |(role, value): &&(Role, &str)| {
            self.filled.iter().any(|it| it.role == role.name && it.text == *value)
        };
        let constants: Vec<_> = pattern.constants.iter().filter(|it| !is_given(it)).collect();
        if !fits || !constants.iter().all(|(role, _)| is_open(role)) {
            return false;
        }
        let constants = constants.into_iter().map(|&(role, value)| Filled {
            role: role.name,
            text: value.to_owned(),
            tokens: at..at,
            is_unknown: false,
        });
        let filled: Vec<_> = values.into_iter().map(|(_, value)| value).chain(constants).collect();
        let mark = if pattern.is_decisive { Use::Decisive } else { mark };
        let marks = (words.into_iter().map(|at| (at, mark)))
            .chain(links.into_iter().map(|at| (at, Use::Named)));
        let owned =
            filled.iter().flat_map(|it| it.tokens.clone().map(|at| (at, Use::Value(it.role))));
        for (at, mark) in marks.chain(owned) {
            if let Some(used) = self.uses.get_mut(at) {
                *used = mark.max(*used);
            }
        }
        for value in filled.into_iter().filter(|it| !it.role.is_empty()) {
            let tokens = Some(value.tokens.clone()).filter(|it| !it.is_empty());
            self.taken.extend([(value.role, None), (value.role, tokens)]);
            self.filled.push(value);
        }
        true
    }
}
