//! Holding one tool's patterns against one request.

use std::{collections::HashSet, ops::Range};

use super::{
    pattern::{Pattern, Role},
    roles::{Filled, Roles},
    search::{self, Trail},
    text::Text,
    vocabulary::WordSet,
};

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

pub(super) struct Matcher<'a> {
    pub(super) text: &'a Text<'a>,
    pub(super) is_order: bool,
    /// The words that mean something to the tool.
    pub(super) vocabulary: &'a WordSet,
    uses: Vec<Use>,
    /// The first verb that was matched in the imperative.
    pub(super) verb: Option<usize>,
    filled: Vec<Filled>,
    /// The roles that have a value, and each with the tokens of its values.
    taken: HashSet<(&'static str, Option<Range<usize>>)>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(text: &'a Text<'a>, is_order: bool, vocabulary: &'a WordSet) -> Self {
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
        present: &WordSet,
        mark: Use,
    ) -> bool {
        if !pattern.could_match(present) {
            return false;
        }
        let mut has_matched = false;
        for at in tokens.clone() {
            let trails = search::matches(self, pattern, at, tokens.end);
            has_matched |= trails.into_iter().any(|trail| self.keep(pattern, at, trail, mark));
        }
        has_matched
    }

    /// Takes the unused tokens that are `is_cue` as asking for the tool.
    pub(super) fn take_cues(&mut self, tokens: &Range<usize>, is_cue: impl Fn(usize) -> bool) {
        let uses = self.uses.iter_mut().enumerate().skip(tokens.start).take(tokens.len());
        uses.filter(|(at, used)| **used == Use::Free && is_cue(*at))
            .for_each(|(_, used)| *used = Use::Cue);
    }

    /// Keeps a match, unless it would give a token two roles or a role two values.
    fn keep(&mut self, pattern: &Pattern, at: usize, trail: Trail, mark: Use) -> bool {
        let Trail { words, links, mut values, has_verb, .. } = trail;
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
        if has_verb && mark == Use::Cue {
            self.verb = Some(self.verb.map_or(at, |first| first.min(at)));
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
