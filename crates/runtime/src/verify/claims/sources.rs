//! Everything that may support a value, indexed for lookup.

use std::collections::BTreeMap;

use alloy_primitives::U512;
use avalanche_ai_evidence::record::{Decision, Source, ToolResult};
use avalanche_ai_types::{Fact, Timestamp, text::printable};
use avalanche_ai_words::{Lexicon, Stamp, Words, among};
use serde_json::Value;

use super::{
    mention::{self, Mention, Reading},
    number::Number,
    quantity::Quantity,
    unit::{Dimension, Symbols, Unit},
};

/// Tools that read no chain. They would turn any invented argument into a fact.
const DERIVING_TOOLS: &str = "calculate id_convert";
/// Reads no chain either, but is also of use with arguments that nothing recorded.
const CODEC: &str = "abi_codec";
/// What a tool puts around words that are not its own.
const QUOTES: [char; 2] = ['"', '`'];
/// Factors that a calculation may use besides traced values, small numbers and powers of ten.
const CONSTANTS: [u64; 8] = [18, 24, 30, 52, 60, 365, 3600, 86_400];
/// A fact with no unit and one of these in its name may be of any unit. Others are counts.
const MEASURES: &str = "amount balance fee output price rate ratio result return returned returns \
    supply total uptime value";
/// Seconds since 1970 from 2017 to 2096, which a bare integer may well be.
const UNIX_TIMES: std::ops::Range<u64> = 1_500_000_000..4_000_000_000;

/// The values that a task has recorded.
pub(super) struct Sources {
    symbols: Symbols,
    /// The symbols of the chains' own coins, which wei and gwei are parts of.
    coins: Symbols,
    identifiers: BTreeMap<String, Support>,
    times: Vec<(Stamp, Source)>,
    /// Each both by its number as written and by its value.
    quantities: BTreeMap<U512, Vec<Known>>,
}

/// Where a value was found. The lesser of two is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Support {
    /// Whether a stranger, or the model itself, chose the text that holds it.
    pub(super) is_untrusted: bool,
    pub(super) source: Source,
}

/// How the values in a call's arguments trace, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Inputs {
    Trusted,
    Untrusted,
    Invented,
}

#[derive(Clone, PartialEq)]
struct Known {
    dimension: Dimension,
    /// Whether its key is the number as written, which a claim without a unit repeats.
    is_written: bool,
    is_untrusted: bool,
    source: Source,
}

impl Sources {
    /// What the caller said, the chains that were read, and the results of the task's calls.
    pub(super) fn new(
        objective: &str,
        coins: impl IntoIterator<Item = String>,
        decisions: &[Decision],
        results: &[ToolResult],
    ) -> Self {
        let coins = coins.into_iter().map(|coin| coin.to_uppercase());
        let coins: Symbols = coins.chain(["AVAX".to_owned(), "WAVAX".to_owned()]).collect();
        let units = results.iter().flat_map(|it| &it.facts).filter_map(|fact| fact.unit.as_deref());
        let assets = units.filter_map(|unit| match Unit::of_fact(unit).dimension {
            Dimension::Asset(symbol) => Some(symbol),
            _ => None,
        });
        let mut sources = Self {
            symbols: assets.chain(coins.clone()).collect(),
            coins,
            identifiers: BTreeMap::new(),
            times: Vec::new(),
            quantities: BTreeMap::new(),
        };
        sources.add_text(objective, Source::Objective, false);
        // "Last week" is 7 days.
        for period in Words::parse(objective, &Lexicon::default()).periods() {
            let length = Quantity::exactly(period.seconds().into(), Dimension::Duration.into());
            sources.add_quantity(&length, Source::Objective, false);
        }
        let calls: BTreeMap<u32, &Decision> = decisions.iter().map(|it| (it.call, it)).collect();
        let mut first_fact = 0;
        for result in results {
            sources.add_call(calls.get(&result.call).copied(), result, first_fact);
            first_fact += result.facts.len();
        }
        sources
    }

    pub(super) fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// What supports a value. Trusted text comes first, then an exact match, and then a fact.
    pub(super) fn support(&self, mention: &Mention) -> Option<Support> {
        match &mention.reading {
            Reading::Identifier(identifier) => self
                .identifiers
                .range(identifier.head.clone()..)
                .take_while(|(whole, _)| whole.starts_with(&identifier.head))
                .find(|(whole, _)| identifier.stands_for(whole))
                .map(|(_, support)| *support),
            Reading::Time(stamps) => {
                let source = |stamp: &Stamp| {
                    let fits = self.times.iter().filter(|(full, _)| stamp.abridges(*full));
                    fits.map(|(_, source)| *source).min()
                };
                let source = stamps.iter().map(source).min().flatten()?;
                Some(Support { is_untrusted: false, source })
            }
            Reading::Quantity(quantity) => {
                // A source with no unit can also be in the claim's own: 45.2 for "45.2 days".
                let bare = Quantity { unit: Dimension::Unstated.into(), ..quantity.clone() };
                let unitless = self.near(&bare).filter(|it| it.1.dimension == Dimension::Unstated);
                (self.near(quantity).chain(unitless))
                    .filter(|(is_rounded, known)| self.fits(mention, quantity, known, *is_rounded))
                    .map(|(is_rounded, known)| (known.is_untrusted, is_rounded, known.source))
                    .min()
                    .map(|(is_untrusted, _, source)| Support { is_untrusted, source })
            }
        }
    }

    /// What is known near `quantity`, and whether it takes rounding to get there.
    fn near(&self, quantity: &Quantity) -> impl Iterator<Item = (bool, &Known)> + use<'_> {
        let value = quantity.value();
        let near = quantity.fair_range().into_iter().flat_map(|range| self.quantities.range(range));
        near.flat_map(move |(key, all)| all.iter().map(move |known| (Some(*key) != value, known)))
    }

    fn fits(&self, mention: &Mention, claim: &Quantity, known: &Known, is_rounded: bool) -> bool {
        use Dimension::{Asset, Coin, Count, Duration, Ratio, Unstated};
        let is_dollar = |symbol: &str| symbol.starts_with("USD");
        let fits = match (&claim.unit.dimension, &known.dimension) {
            (Unstated, Asset(asset)) => {
                mention.label.as_ref().is_none_or(|label| label == asset || asset == "USD")
            }
            // 0.75 is 75%.
            (Unstated, Ratio) => known.is_written || claim.number.exponent < 0,
            (Unstated, _) => known.is_written,
            (Count, Count) => true,
            (Count, Unstated) => !is_rounded,
            (Asset(claimed), Asset(asset)) => {
                claimed == asset || (claimed == "USD" && is_dollar(asset))
            }
            (Asset(asset), Coin) => self.coins.contains(asset) && !known.is_written,
            (Coin, Asset(asset)) => self.coins.contains(asset),
            (Coin, Coin) | (Ratio, Ratio) | (Duration, Duration) => !known.is_written,
            (Asset(_) | Coin | Ratio | Duration, Unstated) => true,
            _ => false,
        };
        // A token's name can say "1,000,000 AVAX". That may be quoted, and never stated.
        let is_amount = matches!(claim.unit.dimension, Asset(_) | Coin) || mention.label.is_some();
        fits && !(known.is_untrusted && is_amount && !mention.is_quoted)
    }

    fn add_call(&mut self, decision: Option<&Decision>, result: &ToolResult, first_fact: usize) {
        if decision.is_some_and(|it| crate::external::is_external(&it.tool)) {
            return;
        }
        for identity in &result.observed.identities {
            for id in identity.expected.into_iter().chain([identity.reported]) {
                self.add_count(id, Source::ChainId);
            }
        }
        let arguments = decision.map(|it| texts(&it.arguments).join("\n")).unwrap_or_default();
        let is_derived = decision.is_some_and(|it| among(&it.tool, DERIVING_TOOLS));
        let inputs = self.inputs(&arguments, is_derived);
        if (is_derived || result.error.is_some()) && inputs == Inputs::Invented {
            return;
        }
        let only_echoes = is_derived || decision.is_some_and(|it| it.tool == CODEC);
        let is_echo = only_echoes && inputs != Inputs::Trusted;
        // A fact is labelled with what the call asked for: a path, or a name in a signature.
        let are_labels_untrusted = inputs != Inputs::Trusted
            || self.inputs(&arguments.replace('_', " "), false) != Inputs::Trusted;
        for (fact, index) in result.facts.iter().zip(first_fact..) {
            let source = Source::Fact { fact: index };
            self.add_fact(fact, source, is_derived, fact.untrusted || is_echo);
            for text in [&fact.subject, &fact.name.replace('_', " ")].into_iter().chain(&fact.unit)
            {
                self.add_text(text, source, fact.untrusted || are_labels_untrusted);
            }
        }
        let source = Source::Call { call: result.call };
        for (field, is_untrusted) in [("summary", is_echo), ("gaps", false), ("text", true)] {
            for text in result.output.get(field).map(texts).unwrap_or_default() {
                self.add_report(&text, source, is_untrusted);
            }
        }
        if let Some(error) = &result.error {
            self.add_report(&error.to_string(), source, inputs == Inputs::Untrusted);
            self.add_text(&error.hint, source, false);
        }
    }

    /// Adds what a tool said. A quotation can hold quotation marks, so all from the first of them
    /// to the last is taken for somebody else's words.
    fn add_report(&mut self, text: &str, source: Source, is_untrusted: bool) {
        let (before, rest) = text.split_once(QUOTES).unwrap_or((text, ""));
        let (quotation, after) = rest.rsplit_once(QUOTES).unwrap_or((rest, ""));
        self.add_text(before, source, is_untrusted);
        self.add_text(quotation, source, true);
        self.add_text(after, source, is_untrusted);
    }

    /// What an echo of these arguments would be worth.
    fn inputs(&self, arguments: &str, needs_a_source: bool) -> Inputs {
        let is_constant = |mention: &Mention| match &mention.reading {
            Reading::Quantity(Quantity { number, unit, .. })
                if unit.dimension == Dimension::Unstated =>
            {
                number.trimmed().digits == U512::ONE
                    || (0..=12).chain(CONSTANTS).any(|constant| *number == constant.into())
            }
            _ => false,
        };
        let mentions = mention::all(&printable(arguments), &self.symbols);
        if needs_a_source && mentions.iter().all(|it| self.support(it).is_none()) {
            return Inputs::Invented;
        }
        let trace = |mention| match self.support(mention) {
            Some(support) if support.is_untrusted => Inputs::Untrusted,
            Some(_) => Inputs::Trusted,
            None => Inputs::Invented,
        };
        mentions.iter().filter(|it| !is_constant(it)).map(trace).max().unwrap_or(Inputs::Trusted)
    }

    fn add_fact(&mut self, fact: &Fact, source: Source, is_derived: bool, is_untrusted: bool) {
        let unsigned = fact.value.trim_start_matches(['-', '+']);
        match Number::read(unsigned).filter(|(_, rest)| rest.is_empty()) {
            Some((number, _)) => {
                let is_measure = is_derived
                    || (fact.name.split('_').any(|word| among(word, MEASURES))
                        && !fact.name.ends_with("base_units"));
                let bare = if is_measure { Dimension::Unstated } else { Dimension::Count };
                let unit = fact.unit.as_deref().map_or(bare.into(), Unit::of_fact);
                if let Some(seconds) = unsigned.parse().ok().filter(|it| UNIX_TIMES.contains(it)) {
                    self.add_time(Stamp::of(Timestamp::from_seconds(seconds)), source);
                }
                self.add_quantity(&Quantity::exactly(number, unit), source, is_untrusted);
            }
            None => self.add_text(&fact.value, source, is_untrusted),
        }
        for number in fact.block.into_iter().chain(fact.height) {
            self.add_count(number, source);
        }
    }

    fn add_text(&mut self, text: &str, source: Source, is_untrusted: bool) {
        for mention in mention::all(&printable(text), &self.symbols) {
            match mention.reading {
                Reading::Identifier(identifier) if identifier.is_whole() => {
                    // Version 1.13.2 is also "1.13".
                    let line = identifier.head.match_indices('.').nth(1);
                    if let Some((line, _)) =
                        line.and_then(|(end, _)| Number::read(identifier.head.get(..end)?))
                    {
                        let line = Quantity::exactly(line, Dimension::Count.into());
                        self.add_quantity(&line, source, is_untrusted);
                    }
                    let support = Support { is_untrusted, source };
                    let best = self.identifiers.entry(identifier.head).or_insert(support);
                    *best = support.min(*best);
                }
                Reading::Time(stamps) => {
                    stamps.into_iter().for_each(|it| self.add_time(it, source))
                }
                Reading::Quantity(mut quantity) => {
                    // Only a caller leaves units out. In a result, a bare number counts something.
                    if quantity.unit.dimension == Dimension::Unstated && source != Source::Objective
                    {
                        quantity.unit = Dimension::Count.into();
                    }
                    self.add_quantity(&quantity, source, is_untrusted);
                }
                Reading::Identifier(_) => {}
            }
        }
    }

    fn add_time(&mut self, stamp: Stamp, source: Source) {
        self.times.push((stamp, source));
        if let Some(year) = stamp.year() {
            self.add_count(year.unsigned_abs().into(), source);
        }
    }

    fn add_count(&mut self, count: u64, source: Source) {
        self.add_quantity(&Quantity::exactly(count.into(), Dimension::Count.into()), source, false);
    }

    fn add_quantity(&mut self, quantity: &Quantity, source: Source, is_untrusted: bool) {
        let dimension = &quantity.unit.dimension;
        let mut keys = vec![(quantity.written(), true)];
        match dimension {
            Dimension::Coin | Dimension::Ratio | Dimension::Duration => {
                keys.push((quantity.value(), false))
            }
            Dimension::Unstated | Dimension::Count | Dimension::Asset(_) => {}
        }
        for (key, is_written) in keys {
            let Some(key) = key else { continue };
            let known = Known { dimension: dimension.clone(), is_written, is_untrusted, source };
            let here = self.quantities.entry(key).or_default();
            // Of a thousand facts at one block, the first speaks for all.
            match here.iter_mut().find(|it| Known { source, ..(*it).clone() } == known) {
                Some(same) => same.source = same.source.min(source),
                None => here.push(known),
            }
        }
    }
}

/// The strings and numbers in `value`.
fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}
