//! Giving each token to the first kind of value that takes it.

use crate::{
    Kind, Lexicon, Value,
    name::{self, Names},
    network, number, time,
    token::{Gap, Shape, Tokens},
};

pub(crate) struct Reader<'a> {
    tokens: &'a Tokens,
    names: Names<'a>,
    symbols: Names<'a>,
    networks: Names<'a>,
    /// In a text that is all capitals, they do not mark a ticker.
    shouted: bool,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(tokens: &'a Tokens, lexicon: &'a Lexicon) -> Self {
        let is_quiet = |at| {
            tokens.is(at, Shape::Word) && tokens.typed(at..at + 1).contains(char::is_lowercase)
        };
        Self {
            tokens,
            names: Names::new(lexicon.names.iter().map(String::as_str)),
            symbols: Names::symbols(&lexicon.symbols),
            networks: Names::new(lexicon.networks.iter().map(String::as_str)),
            shouted: !(0..tokens.len()).any(is_quiet),
        }
    }

    pub(crate) fn values(&self) -> Vec<Value> {
        let (mut values, mut at) = (Vec::<Value>::new(), 0);
        while at < self.tokens.len() {
            let is_asset = values.last().is_some_and(|last| {
                last.kind == Kind::Amount
                    && number::asset_position(self.tokens, last.tokens.end) == at
            });
            let found = self.values_at(at, is_asset);
            at = found.last().map_or(at + 1, |value| value.tokens.end);
            values.extend(found);
        }
        values
    }

    fn values_at(&self, at: usize, is_asset: bool) -> Vec<Value> {
        let tokens = self.tokens;
        let typed = |kind, end| vec![Value::new(kind, tokens.typed(at..end), at..end, tokens)];
        let named = |kind| move |(name, end)| Value::new(kind, name, at..end, tokens);
        if let Some(Shape::Value(kind)) = tokens.all.get(at).map(|token| token.shape) {
            return typed(kind, at + 1);
        }
        let symbol = || {
            name::symbol(tokens, at, &self.symbols, self.shouted && !is_asset)
                .map(named(Kind::Symbol))
        };
        if is_asset {
            return symbol().into_iter().collect();
        }
        if let Some((_, end)) = time::moment(tokens, at) {
            return typed(Kind::Time, end);
        }
        if let Some((_, end)) = time::period(tokens, at) {
            return typed(Kind::Period, end);
        }
        if tokens.is(at, Shape::Number) {
            return number::values(tokens, at, &self.symbols);
        }
        let contact = self.names.at(tokens, at).filter(|_| tokens.gap(at) != Gap::Attached);
        let network = || network::known(tokens, at, &self.networks).map(named(Kind::Network));
        contact.map(named(Kind::Account)).or_else(network).or_else(symbol).into_iter().collect()
    }
}
