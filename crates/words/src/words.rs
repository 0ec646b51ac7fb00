//! An objective, read.

use std::{collections::HashSet, ops::Range};

use avalanche_ai_types::{Period, Problem, Result, Timestamp, text::printable};

use crate::{
    Amount, Call, Kind, Match, Phrase, Stamp, Value, name, network, number, reader::Reader,
    request, time, token::Tokens,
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

    /// Whether one of `verbs` is given as an order: "please send…" and "…, then send…" are, and
    /// "did I send…", "don't send…" and "what if I send…" are not. A write should ask this.
    pub fn orders(&self, verbs: &[&str]) -> bool {
        request::orders(&self.tokens, verbs)
    }

    /// Each question or order in the text, as positions like those of a [`Match`]. A statement
    /// that only gives background is in none.
    pub fn requests(&self) -> Vec<Range<usize>> {
        request::all(&self.tokens)
    }

    /// The bytes in [`text`](Self::text) of each of the [`requests`](Self::requests).
    pub fn request_spans(&self) -> Vec<Range<usize>> {
        self.requests().into_iter().map(|it| request::span(&self.tokens, it)).collect()
    }

    /// Every value, with the words around it.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The values of one kind, with the words around them.
    pub fn of(&self, kind: Kind) -> impl Iterator<Item = &Value> {
        self.values.iter().filter(move |value| value.kind == kind)
    }

    /// The first value of `kind` that [follows](Value::follows) one of `cues`.
    pub fn after(&self, kind: Kind, cues: &[&str]) -> Option<&str> {
        self.of(kind).find(|value| value.follows(cues)).map(|value| value.text.as_str())
    }

    /// The first value of `kind` that [precedes](Value::precedes) one of `cues`.
    pub fn before(&self, kind: Kind, cues: &[&str]) -> Option<&str> {
        self.of(kind).find(|value| value.precedes(cues)).map(|value| value.text.as_str())
    }

    /// The first account that follows one of `cues`, such as `to`.
    pub fn account_after(&self, cues: &[&str]) -> Option<&str> {
        self.after(Kind::Account, cues)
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

    /// 32-byte hashes, each once.
    pub fn hashes(&self) -> Vec<&str> {
        self.distinct(Kind::Hash)
    }

    /// Hex data that is neither an address nor a hash, each once.
    pub fn hex_data(&self) -> Vec<&str> {
        self.distinct(Kind::Hex)
    }

    /// NodeIDs, each once.
    pub fn node_ids(&self) -> Vec<&str> {
        self.distinct(Kind::NodeId)
    }

    /// cb58 ids, each once.
    pub fn ids(&self) -> Vec<&str> {
        self.distinct(Kind::Id)
    }

    /// P- and X-Chain addresses, each once.
    pub fn avax_addresses(&self) -> Vec<&str> {
        self.distinct(Kind::AvaxAddress)
    }

    /// Symbols, those of amounts included, each once.
    pub fn symbols(&self) -> Vec<&str> {
        self.distinct(Kind::Symbol)
    }

    /// Paths, each once.
    pub fn files(&self) -> Vec<&str> {
        self.distinct(Kind::File)
    }

    /// Numbers with a symbol. One without is among [`numbers`](Self::numbers).
    pub fn amounts(&self) -> Vec<Amount<'_>> {
        let symbol = |amount| self.asset_of(amount).map_or("USD", |asset| asset.text.as_str());
        self.of(Kind::Amount).map(|it| Amount { number: &it.text, symbol: symbol(it) }).collect()
    }

    /// Numbers, as typed, that are no amount, block, percentage, period or date.
    pub fn numbers(&self) -> Vec<&str> {
        self.texts(Kind::Number).collect()
    }

    /// Those of [`numbers`](Self::numbers) that are whole.
    pub fn integers(&self) -> Vec<u64> {
        self.texts(Kind::Number).filter_map(number::integer).collect()
    }

    /// How many of `noun` there are, as in "3 hops" or "the last five blocks".
    pub fn count_of(&self, noun: &str) -> Option<u64> {
        let noun = crate::stem::stem(noun);
        self.tokens.all.windows(2).find_map(|pair| match pair {
            [count, counted] if counted.stem == noun => number::count(&count.lower),
            _ => None,
        })
    }

    /// Numbers that are called blocks or heights.
    pub fn blocks(&self) -> Vec<u64> {
        self.texts(Kind::Block).filter_map(number::integer).collect()
    }

    /// The ends of "blocks 100 to 200" or "blocks 100-200", in the order typed.
    pub fn block_range(&self) -> Option<(u64, u64)> {
        self.blocks().first_chunk().map(|&[from, to]| (from, to))
    }

    /// The numbers of percentages, as typed.
    pub fn percentages(&self) -> Vec<&str> {
        self.texts(Kind::Percent).collect()
    }

    /// Lengths of time: "90 days", "24h", "last week". A month is 30 days and a year 365.
    pub fn periods(&self) -> Vec<Period> {
        let period = |value: &Value| time::period(&self.tokens, value.tokens.start);
        self.of(Kind::Period).filter_map(period).map(|(period, _)| period).collect()
    }

    /// Dates and times in RFC 3339, a day as its first instant. An unclear one stays as typed.
    pub fn times(&self, now: Timestamp) -> Vec<String> {
        self.of(Kind::Time).map(|value| self.bounds(value, now).0).collect()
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

    /// The stretch of the past that the text is about, with ends as in [`times`](Self::times):
    /// "last week" (7 days up to `now`), "yesterday", "since March 1", "from … to …".
    pub fn time_range(&self, now: Timestamp) -> Option<(String, String)> {
        let mut times = self.of(Kind::Time);
        let Some(first) = times.next() else {
            let period = *self.periods().first()?;
            return Some((format!("{:#}", now.minus(period)), format!("{now:#}")));
        };
        let (start, end) = self.bounds(first, now);
        let is_open = start == end || first.follows(&["since", "since last", "after"]);
        Some(match times.next() {
            Some(second) => (start, self.bounds(second, now).1),
            None if is_open => (start, format!("{now:#}")),
            None => (start, end),
        })
    }

    /// Function calls and signatures. What is between their parentheses is in no other list.
    pub fn calls(&self) -> Vec<Call<'_>> {
        self.texts(Kind::Call).map(Call::new).collect()
    }

    /// The networks that are named, each once. A misspelt or foreign one is as typed.
    pub fn networks(&self) -> Vec<&str> {
        self.distinct(Kind::Network)
    }

    /// The network to work on, if one is named. Of "from A to B" it is A; any other two are an
    /// error, `ambiguous-network`.
    pub fn network(&self) -> Result<Option<&str>> {
        let is_route = |from, to| {
            self.after(Kind::Network, &["from", "on"]) == Some(from)
                && self.after(Kind::Network, &["to"]) == Some(to)
        };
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

    fn bounds(&self, value: &Value, now: Timestamp) -> (String, String) {
        let moment = time::moment(&self.tokens, value.tokens.start);
        match moment.and_then(|(moment, _)| moment.resolve(now)) {
            Some((start, end)) => (format!("{start:#}"), format!("{:#}", end.min(now.max(start)))),
            None => (value.text.clone(), value.text.clone()),
        }
    }
}
