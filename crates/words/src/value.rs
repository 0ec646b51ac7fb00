//! Typed values.

use std::{ops::Range, str::FromStr};

use avalanche_ai_types::{
    Problem, Result,
    text::{quoted, suggest},
};

use crate::token::Tokens;

/// What a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A `0x` address, a contact's name, or [`MY_WALLET`](crate::MY_WALLET).
    Account,
    /// 32 bytes of hex.
    Hash,
    /// Any other `0x` data.
    Hex,
    /// `NodeID-…`.
    NodeId,
    /// A cb58 id.
    Id,
    /// A P- or X-Chain address.
    AvaxAddress,
    /// A number with a symbol. Its text is the number.
    Amount,
    /// A token's symbol, or `wei`, `gwei` or `nAVAX`.
    Symbol,
    /// A number that is no part of another value.
    Number,
    /// A block's number.
    Block,
    /// A percentage. Its text is the number.
    Percent,
    /// A length of time.
    Period,
    /// A date or a time of day.
    Time,
    /// A path.
    File,
    /// A function call or signature.
    Call,
    /// A network's name.
    Network,
}

const NAMES: [(&str, Kind); 16] = [
    ("account", Kind::Account),
    ("hash", Kind::Hash),
    ("hex", Kind::Hex),
    ("node-id", Kind::NodeId),
    ("id", Kind::Id),
    ("avax-address", Kind::AvaxAddress),
    ("amount", Kind::Amount),
    ("symbol", Kind::Symbol),
    ("number", Kind::Number),
    ("block", Kind::Block),
    ("percent", Kind::Percent),
    ("period", Kind::Period),
    ("time", Kind::Time),
    ("file", Kind::File),
    ("call", Kind::Call),
    ("network", Kind::Network),
];

impl FromStr for Kind {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        NAMES.iter().find(|(name, _)| *name == text).map(|(_, kind)| *kind).ok_or_else(|| {
            let message = format!("{} is not a kind of value", quoted(text));
            Problem::input(
                "unknown-value-kind",
                message,
                suggest(text, NAMES.map(|(name, _)| name)),
            )
        })
    }
}

/// One typed value of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// What it is.
    pub kind: Kind,
    /// As typed; a contact, symbol or network as the [`Lexicon`](crate::Lexicon) spells it.
    pub text: String,
    /// Its bytes in [`Words::text`](crate::Words::text).
    pub span: Range<usize>,
    pub(crate) tokens: Range<usize>,
}

impl Value {
    pub(crate) fn new(kind: Kind, text: &str, tokens: Range<usize>, all: &Tokens) -> Self {
        Self { kind, text: text.to_owned(), span: all.span(&tokens), tokens }
    }
}

/// A quantity of an asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount<'a> {
    /// Exactly as typed, as `-5`, `1,250` or `2k`.
    pub number: &'a str,
    /// The symbol or token address after the number. `$5` gives `USD`.
    pub symbol: &'a str,
}

/// A function call or signature, such as `balanceOf(0x…)` or `decimals() returns (uint8)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call<'a> {
    /// All of it.
    pub text: &'a str,
    /// The function's name.
    pub name: &'a str,
    /// The values or types between the parentheses.
    pub arguments: Vec<&'a str>,
}

impl<'a> Call<'a> {
    /// Reads `name(arguments)`.
    pub fn new(text: &'a str) -> Self {
        let (name, rest) = text.split_once('(').unwrap_or((text, ""));
        let (mut arguments, mut start, mut depth, mut in_string) = (Vec::new(), 0, 0_usize, false);
        for (at, c) in rest.char_indices() {
            match c {
                '"' => in_string = !in_string,
                _ if in_string => {}
                '(' | '[' => depth += 1,
                ')' | ']' if depth > 0 => depth -= 1,
                ',' | ')' if depth == 0 => {
                    arguments.extend(rest.get(start..at).map(str::trim));
                    start = at + 1;
                    if c == ')' {
                        break;
                    }
                }
                _ => {}
            }
        }
        if arguments == [""] {
            arguments.clear();
        }
        Self { text, name, arguments }
    }
}
