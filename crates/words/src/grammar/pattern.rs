//! The notation in which a tool declares its forms.
//!
//! | Written | Matches |
//! | --- | --- |
//! | `pay`, `pay\|send` | One of these words. In a question, any inflection of it |
//! | `(top up\|refill)` | One of these runs of words |
//! | `[to\|for the]` | The same, or nothing |
//! | `<to:party>` | A [`Slot`], whose value takes the role `to` |
//! | `<to+:party>` | The same, for a role that can have several values |
//! | `<amount,token:money>` | A slot that fills two roles |
//! | `<hash>` | A slot that must be there, and that this pattern does not use |
//! | `*` | Up to six words that this pattern does not use |
//! | `^` | Nothing, where a verb would be in the imperative |
//! | `@` | A word that has already asked for the tool |
//! | `,` | A comma, or the start of a line |
//! | `… => unwrap=true` | The pattern, which then gives that role that value |
//! | `!…` | The pattern, which counts double when tools are compared |

use avalanche_ai_types::{Problem, Result, text::quoted};

use super::{
    slot::Slot,
    vocabulary::{Vocabulary, Word, WordSet},
};

/// One way to say something.
#[derive(Debug)]
pub(super) struct Pattern {
    pub(super) parts: Vec<Part>,
    pub(super) constants: Vec<(Role, &'static str)>,
    pub(super) is_decisive: bool,
}

#[derive(Debug)]
pub(super) enum Part {
    /// The words that may stand here.
    Word(Vec<Word>),
    /// With no roles, it only has to be there.
    Slot(Slot, Vec<Role>),
    /// The runs of parts between a pair of brackets. An empty one makes it optional.
    Choice(Vec<Vec<Part>>),
    Gap,
    Imperative,
    Verb,
    Comma,
}

/// What a value is to a request, such as its payee. It is named as the tool's argument is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Role {
    pub(super) name: &'static str,
    pub(super) takes_many: bool,
}

impl Role {
    fn parse(text: &'static str) -> Self {
        Self { name: text.trim_end_matches('+'), takes_many: text.ends_with('+') }
    }
}

impl Pattern {
    /// Adds the words that it names to `vocabulary`.
    pub(super) fn parse(source: &'static str, vocabulary: &mut Vocabulary) -> Result<Self> {
        let (text, constants) = source.split_once(" => ").unwrap_or((source, ""));
        let mut parser = Parser { rest: text.trim_start_matches('!'), vocabulary };
        let parts = parser.sequence(false).filter(|_| parser.rest.is_empty());
        let constants = constants
            .split_whitespace()
            .map(|pair| pair.split_once('=').map(|(role, value)| (Role::parse(role), value)));
        let parsed = parts.zip(constants.collect::<Option<Vec<_>>>());
        let (parts, constants) = parsed.ok_or_else(|| {
            Problem::internal(format_args!("{} is not a pattern", quoted(source)))
        })?;
        Ok(Self { parts, constants, is_decisive: text.starts_with('!') })
    }

    /// Every part, those inside brackets too.
    pub(super) fn all_parts(&self) -> impl Iterator<Item = &Part> {
        let mut unvisited: Vec<_> = self.parts.iter().collect();
        std::iter::from_fn(move || {
            let part = unvisited.pop()?;
            if let Part::Choice(runs) = part {
                unvisited.extend(runs.iter().flatten());
            }
            Some(part)
        })
    }

    /// Every word that it names.
    pub(super) fn words(&self) -> impl Iterator<Item = Word> {
        let listed = self.all_parts().filter_map(|it| match it {
            Part::Word(words) => Some(words),
            _ => None,
        });
        listed.flatten().copied()
    }

    /// The verbs with which it can start, if it is in the imperative.
    pub(super) fn verbs(&self) -> Vec<Word> {
        let mut verbs = Vec::new();
        if let [Part::Imperative, rest @ ..] = &self.parts[..] {
            first_words(rest, &mut verbs);
        }
        verbs
    }

    /// Whether all the words that it needs are `present`. Most patterns are ruled out by this alone.
    pub(super) fn could_match(&self, present: &WordSet) -> bool {
        has_words(&self.parts, present)
    }
}

fn has_words(parts: &[Part], present: &WordSet) -> bool {
    parts.iter().all(|part| match part {
        Part::Word(words) => present.has_any(words),
        Part::Choice(runs) => runs.iter().any(|run| has_words(run, present)),
        _ => true,
    })
}

fn first_words(parts: &[Part], found: &mut Vec<Word>) {
    match parts {
        [Part::Word(words), ..] => found.extend(words),
        [Part::Choice(runs), rest @ ..] => {
            runs.iter().for_each(|run| first_words(if run.is_empty() { rest } else { run }, found));
        }
        _ => {}
    }
}

struct Parser<'a> {
    rest: &'static str,
    vocabulary: &'a mut Vocabulary,
}

impl Parser<'_> {
    /// Reads parts up to the end, or inside brackets up to a `|` or the closing one.
    fn sequence(&mut self, is_inside: bool) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            parts.push(match self.rest.chars().next() {
                None | Some(')' | ']' | '|') => return Some(parts),
                Some('(') => Part::Choice(self.runs(')')?),
                Some('[') => Part::Choice(self.runs(']')?.into_iter().chain([vec![]]).collect()),
                Some(_) => {
                    let ends =
                        |c| matches!(c, ' ' | '(' | ')' | '[' | ']') || (is_inside && c == '|');
                    let length = self.rest.find(ends).unwrap_or(self.rest.len());
                    let piece;
                    (piece, self.rest) = self.rest.split_at_checked(length)?;
                    self.part(piece)?
                }
            });
        }
    }

    /// Reads from an opening bracket to its `closer`.
    fn runs(&mut self, closer: char) -> Option<Vec<Vec<Part>>> {
        let mut runs = Vec::new();
        while runs.is_empty() || self.rest.starts_with('|') {
            self.rest = self.rest.get(1..)?;
            runs.push(self.sequence(true)?);
        }
        self.rest = self.rest.strip_prefix(closer)?;
        Some(runs)
    }

    fn part(&mut self, piece: &'static str) -> Option<Part> {
        let Some(slot) = piece.strip_prefix('<') else {
            return Some(match piece {
                "*" => Part::Gap,
                "^" => Part::Imperative,
                "@" => Part::Verb,
                "," => Part::Comma,
                words => Part::Word(words.split('|').map(|it| self.vocabulary.add(it)).collect()),
            });
        };
        let slot = slot.strip_suffix('>')?;
        Some(match slot.split_once(':') {
            Some((roles, slot)) => {
                Part::Slot(Slot::named(slot)?, roles.split(',').map(Role::parse).collect())
            }
            None => Part::Slot(Slot::named(slot)?, Vec::new()),
        })
    }
}
