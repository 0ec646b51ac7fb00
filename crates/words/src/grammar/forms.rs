//! What a tool declares of how people ask for it.

use serde_json::Value;

use super::roles::{Arguments, Roles};

/// Where a sentence lacks the reply to a question.
pub const BLANK: &str = "…";

/// The ways in which a tool is asked for. `pattern.rs` has the notation.
#[derive(Clone, Copy, Debug)]
pub struct Forms {
    /// A call in words, with `{argument}` for its values. What stands in `[…]` is left out unless
    /// all its values are there; `{flag?}` and `{flag!}` are empty, and need it set or unset. For a
    /// write, this must read back as the same call.
    pub says: &'static str,
    /// A request for it, which is offered to whoever comes near it and is not understood.
    pub example: &'static str,
    /// The patterns that ask for the tool. One of them must match.
    pub asks: &'static [&'static str],
    /// The patterns that give values their roles. An earlier one takes a value first.
    pub roles: &'static [&'static str],
    /// More such patterns, which it has in common with tools like it.
    pub common: &'static [&'static str],
    /// Further words that change nothing about what it does, with spaces between them.
    pub harmless: &'static str,
    /// What it cannot do without.
    pub needs: &'static [Need],
    /// Makes the calls of a request that has all that it needs.
    pub build: fn(Roles) -> Built,
}

/// The calls of a request, or why there are none.
pub type Built = Result<Vec<Arguments>, Lack>;

/// A role that a request must fill.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    /// The role, and any others that would do as well, with `|` between them.
    pub roles: &'static str,
    /// The question that asks for it: `Who is to be paid?`
    pub question: &'static str,
}

/// Shortens a [`Need`].
pub const fn need(roles: &'static str, question: &'static str) -> Need {
    Need { roles, question }
}

/// Why a request that was understood makes no call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lack {
    /// It leaves something open.
    Question {
        /// What to ask.
        question: String,
        /// The request with a [`BLANK`] where the reply goes.
        sentence: String,
    },
    /// It asks for something that the tool does not do.
    Refusal {
        /// What that is.
        reason: String,
        /// What to type instead.
        hint: String,
    },
    /// It is not a request for this tool after all.
    Other,
}

impl Lack {
    /// A [`Lack::Refusal`].
    pub fn refusal(reason: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Refusal { reason: reason.into(), hint: hint.into() }
    }
}

impl Forms {
    /// The forms of a tool that only a model can call, and the defaults for any other.
    pub const NONE: Self = Self {
        says: "",
        example: "",
        asks: &[],
        roles: &[],
        common: &[],
        harmless: "",
        needs: &[],
        build: |roles| Ok(roles.each()),
    };

    /// A call in words.
    pub fn say(&self, arguments: &Arguments) -> String {
        say(self.says, arguments)
    }
}

/// Fills in a template of the kind that [`Forms::says`] is.
pub fn say(template: &str, arguments: &Arguments) -> String {
    let pieces = template.split(['[', ']']).map(|piece| {
        // A piece that names `{list.field}` is said once for each item of the list.
        let list =
            piece.split('{').find_map(|it| it.split_once('}')?.0.split_once('.')).map(|it| it.0);
        match list.map(|list| arguments.get(list).and_then(Value::as_array)) {
            None => fill(piece, arguments).unwrap_or_default(),
            Some(items) => {
                items.into_iter().flatten().filter_map(|it| fill(piece, it.as_object()?)).collect()
            }
        }
    });
    pieces.collect()
}

fn fill(piece: &str, arguments: &Arguments) -> Option<String> {
    let mut parts = piece.split('{');
    let mut said = parts.next()?.to_owned();
    for part in parts {
        let (name, text) = part.split_once('}')?;
        let value = arguments.get(name.rsplit('.').next()?.trim_end_matches(['?', '!']));
        match name.chars().last() {
            Some('?') => value.map(drop)?,
            Some('!') => value.is_none().then_some(())?,
            _ => said += &plain(value?),
        }
        said += text;
    }
    Some(said)
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
