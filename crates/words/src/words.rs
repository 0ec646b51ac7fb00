//! An objective, read.

use std::{collections::HashSet, ops::Range};

use avalanche_ai_types::{Period, Problem, Result, text::printable};

use crate::{
    Amount, Kind, Match, Phrase, Stamp, Value, name, network, number, reader::Reader, request,
    stem::among, time, token::Tokens,
};

/// The names that mean something to this operator.
#[derive(Clone, Debug, Default)]
pub struct Lexicon {
    /// Contacts and named accounts.
    pub names: Vec<String>,
    /// Token symbols. `AVAX` and its units are always known.
    pub symbols: Vec<String>,
    /// Networks and their aliases.
    pub networks: Vec<String>,
}

/// The stems and typed values of a text. Every list is in order of appearance.
#[derive(Clone, Debug)]
pub struct Words {
    pub(crate) tokens: Tokens,
    values: Vec<Value>,
}

impl Words {
    /// Reads `text`.
    pub fn parse(text: &str, lexicon: &Lexicon) -> Self {
        let tokens = Tokens::new(printable(text).into_owned());
        let mut values = Reader::new(&tokens, lexicon).values();
        if !values.iter().any(|value| value.kind == Kind::Network) {
            let unknown = |&at: &usize| network::is_unknown(&tokens, at, &lexicon.networks);
            let value =
                |at| Value::new(Kind::Network, tokens.typed(at..at + 1), at..at + 1, &tokens);
            values.extend((0..tokens.len()).filter(unknown).map(value));
        }
        values.extend(name::own_accounts(&tokens, &values));
        values.sort_by_key(|value| value.tokens.start);
        Self { tokens, values }
    }

    /// The text, without control or invisible characters.
    pub fn text(&self) -> &str {
        &self.tokens.text
    }

    /// Whether the text holds `phrase`, written as for [`Phrase`].
    pub fn has(&self, phrase: &str) -> bool {
        Phrase::new(phrase).is_ok_and(|phrase| self.find(&phrase).is_some())
    }

    /// Whether the text holds one of `phrases`.
    pub fn has_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.has(phrase))
    }

    /// Where the text holds `phrase`.
    pub fn find(&self, phrase: &Phrase) -> Option<Match> {
        phrase.find(self)
    }

    /// Each question or order in the text, as positions like those of a [`Match`]. A statement
    /// that only gives background is in none.
    pub fn requests(&self) -> Vec<Range<usize>> {
        request::all(&self.tokens)
    }

    /// Every value.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The values of one kind.
    pub fn of(&self, kind: Kind) -> impl Iterator<Item = &Value> {
        self.values.iter().filter(move |value| value.kind == kind)
    }

    /// `0x` addresses, contacts and [`MY_WALLET`](crate::MY_WALLET), each once.
    pub fn accounts(&self) -> Vec<&str> {
        self.distinct(Kind::Account)
    }

    /// The chains that EIP-3770 prefixes name, as `avax` in `avax:0x…`. An account's text is
    /// without its prefix.
    pub fn chain_prefixes(&self) -> Vec<&str> {
        self.tokens.prefixes.iter().map(String::as_str).collect()
    }

    /// Paths, each once.
    pub fn files(&self) -> Vec<&str> {
        self.distinct(Kind::File)
    }

    /// Numbers with a symbol.
    pub fn amounts(&self) -> Vec<Amount<'_>> {
        let symbol = |amount| self.asset_of(amount).map_or("USD", |asset| asset.text.as_str());
        self.of(Kind::Amount).map(|it| Amount { number: &it.text, symbol: symbol(it) }).collect()
    }

    /// Lengths of time: "90 days", "24h", "last week". A month is 30 days and a year 365.
    pub fn periods(&self) -> Vec<Period> {
        let period = |value: &Value| time::period(&self.tokens, value.tokens.start);
        self.of(Kind::Period).filter_map(period).map(|(period, _)| period).collect()
    }

    /// The bytes of each date or time that is written with digits, and what it says:
    /// nothing if it is unclear, and both ends of "March 4–11".
    pub fn stamps(&self) -> Vec<(Range<usize>, Vec<Stamp>)> {
        let is_written = |it: &&Value| it.text.contains(|c: char| c.is_ascii_digit());
        let stamp = |value: &Value| match time::moment(&self.tokens, value.tokens.start)?.0 {
            time::Moment::Ago(_) => None,
            moment => Some((value.span.clone(), moment.stamps())),
        };
        self.of(Kind::Time).filter(is_written).filter_map(stamp).collect()
    }

    /// The networks that are named, each once. A misspelt or foreign one is as typed.
    pub fn networks(&self) -> Vec<&str> {
        self.distinct(Kind::Network)
    }

    /// The network to work on, if one is named. Of "from A to B" it is A; any other two are an
    /// error, `ambiguous-network`.
    pub fn network(&self) -> Result<Option<&str>> {
        let follows = |name: &str, words| {
            let mut named = self.of(Kind::Network).filter(|it| it.text == name);
            named.any(|it| {
                among(self.tokens.before(network::lead(&self.tokens, it.tokens.start), 1), words)
            })
        };
        let is_route = |from, to| follows(from, "from on") && follows(to, "to");
        match self.networks()[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [first, second] if is_route(first, second) => Ok(Some(first)),
            [first, second] if is_route(second, first) => Ok(Some(second)),
            [first, second, ..] => Err(Problem::input(
                "ambiguous-network",
                format!("the objective names more than one network: {first} and {second}"),
                "Choose one with --network, or ask about each in turn.",
            )),
        }
    }

    pub(crate) fn value_at(&self, at: usize, kind: Kind) -> Option<&Value> {
        let from = self.values.partition_point(|value| value.tokens.start < at);
        let mut here = self.values.get(from..)?.iter().take_while(|it| it.tokens.start == at);
        here.find(|value| value.kind == kind)
    }

    /// The symbol or token address of an amount. "$50 of AVAX" has none: it is not 50 AVAX.
    pub(crate) fn asset_of(&self, amount: &Value) -> Option<&Value> {
        if amount.kind != Kind::Amount || self.tokens.has_sign(amount.tokens.start, '$') {
            return None;
        }
        let at = number::asset_position(&self.tokens, amount.tokens.end);
        self.value_at(at, Kind::Symbol).or_else(|| self.value_at(at, Kind::Account))
    }

    fn texts(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.of(kind).map(|value| value.text.as_str())
    }

    fn distinct(&self, kind: Kind) -> Vec<&str> {
        let mut seen = HashSet::new();
        self.texts(kind).filter(|text| seen.insert(*text)).collect()
    }
}
