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

use std::sync::Arc;

use avalanche_ai_types::{Problem, Result, text::quoted};

use super::slot::Slot;

/// One way to say something.
#[derive(Debug)]
pub(super) struct Pattern {
    /// Each run of parts that its brackets allow, the longest first.
    pub(super) runs: Vec<Vec<Part>>,
    pub(super) constants: Vec<(Role, &'static str)>,
    pub(super) is_decisive: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Part {
    /// The words that may stand here.
    Word(Arc<[&'static str]>),
    /// With no roles, it only has to be there.
    Slot(Slot, Vec<Role>),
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
    pub(super) fn parse(source: &'static str) -> Result<Self> {
        let (text, constants) = source.split_once(" => ").unwrap_or((source, ""));
        let mut rest = text.trim_start_matches('!');
        let runs = sequence(&mut rest, false).filter(|_| rest.is_empty());
        let constants = constants
            .split_whitespace()
            .map(|pair| pair.split_once('=').map(|(role, value)| (Role::parse(role), value)));
        let parsed = runs.zip(constants.collect::<Option<Vec<_>>>());
        let (mut runs, constants) = parsed.ok_or_else(|| {
            Problem::internal(format_args!("{} is not a pattern", quoted(source)))
        })?;
        runs.retain(|run| !run.is_empty());
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        Ok(Self { runs, constants, is_decisive: text.starts_with('!') })
    }

    /// Every word that it names.
    pub(super) fn words(&self) -> impl Iterator<Item = &'static str> {
        self.runs.iter().flatten().flat_map(Part::words)
    }
}

impl Part {
    fn word(listed: &'static str) -> Self {
        Self::Word(listed.split('|').collect())
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &'static str> {
        let listed: &[_] = if let Self::Word(listed) = self { listed } else { &[] };
        listed.iter().copied()
    }
}

/// Reads parts up to the end, or inside brackets up to a `|` or the closing one.
fn sequence(rest: &mut &'static str, is_inside: bool) -> Option<Vec<Vec<Part>>> {
    let mut runs = vec![Vec::new()];
    loop {
        *rest = rest.trim_start();
        let choices = match rest.chars().next() {
            None | Some(')' | ']' | '|') => return Some(runs),
            Some(opener @ ('(' | '[')) => group(rest, opener)?,
            Some(_) => {
                let ends = |c: char| c == ' ' || "()[]".contains(c) || (is_inside && c == '|');
                let piece;
                (piece, *rest) = rest.split_at_checked(rest.find(ends).unwrap_or(rest.len()))?;
                vec![vec![part(piece)?]]
            }
        };
        let longer = |run: &Vec<Part>| -> Vec<_> {
            choices.iter().map(|choice| [run.as_slice(), choice].concat()).collect()
        };
        runs = runs.iter().flat_map(longer).collect();
    }
}

fn group(rest: &mut &'static str, opener: char) -> Option<Vec<Vec<Part>>> {
    let (inside, mut choices) = (rest.get(1..)?, Vec::new());
    let closer = if opener == '(' { ')' } else { ']' };
    // Single words stay one part, so that they do not multiply the runs.
    let plain = inside
        .split_once(closer)
        .filter(|(words, _)| words.chars().all(|c| c.is_alphanumeric() || c == '|'));
    if let Some((words, after)) = plain {
        (choices, *rest) = (vec![vec![Part::word(words)]], after);
    } else {
        *rest = inside;
        choices.extend(sequence(rest, true)?);
        while let Some(next) = rest.strip_prefix('|') {
            *rest = next;
            choices.extend(sequence(rest, true)?);
        }
        *rest = rest.strip_prefix(closer)?;
    }
    choices.extend((opener == '[').then(Vec::new));
    Some(choices)
}

fn part(piece: &'static str) -> Option<Part> {
    let Some(slot) = piece.strip_prefix('<') else {
        return Some(match piece {
            "*" => Part::Gap,
            "^" => Part::Imperative,
            "@" => Part::Verb,
            "," => Part::Comma,
            words => Part::word(words),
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
