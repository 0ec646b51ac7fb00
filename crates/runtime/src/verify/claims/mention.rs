//! Finding the values in a text, and passing over digits that state nothing.

use std::{borrow::Cow, ops::Range};

use alloy_primitives::U512;
use avalanche_ai_words::{Lexicon, Stamp, Words, alphanumeric, among};

use super::{
    identifier::Identifier,
    layout::Layout,
    number::{Number, digits, power},
    quantity::{Hedge, Quantity},
    spelled,
    unit::{Dimension, Symbols, Unit},
};

/// A number after one of these is part of a name.
const NAMING: &str = "erc eip acp bip layer step option phase part top hop owner  row";
/// A number after one of these is exact, and no amount.
const NUMBERING: &str = "block blocks height nonce id line";
/// Figures of speech.
const IDIOMS: [&str; 6] = ["24/7", "1:1", "100% sure", "100% certain", "2^256 - 1", "2^256-1"];
/// Up to here, a count in words is prose: "two things to weigh".
const MOST_IN_PROSE: u64 = 12;
/// In source code, shorter hex is a constant and not an address.
const SHORTEST_IN_CODE: usize = 40;

/// One value in a text.
#[derive(Clone, Debug)]
pub(super) struct Mention {
    pub(super) span: Range<usize>,
    pub(super) reading: Reading,
    /// Whether it stands in quotation marks or code, as somebody else's words do.
    pub(super) is_quoted: bool,
    /// The asset that labels a bare number, as in `USDC: 12.5`.
    pub(super) label: Option<String>,
}

impl Mention {
    /// Whether it is a number that does more than count.
    pub(super) fn measures(&self) -> bool {
        matches!(&self.reading, Reading::Quantity(it) if it.unit.dimension != Dimension::Count)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Reading {
    Identifier(Identifier),
    /// Both ends of "March 4–11", or none if it can be read in more than one way.
    Time(Vec<Stamp>),
    Quantity(Quantity),
}

/// The values of `text`, which has no invisible characters, in order.
pub(super) fn all(text: &str, symbols: &Symbols) -> Vec<Mention> {
    let text = &*set_apart(text);
    let is_one_word = alphanumeric(text).len() == text.len();
    let mut stamps =
        if is_one_word { Vec::new() } else { Words::parse(text, &Lexicon::default()).stamps() };
    stamps.reverse();
    let mut scan = Scan { symbols, stamps, layout: Layout::default(), found: Vec::new() };
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        scan.line(line, offset);
        offset += line.len();
    }
    scan.found
}

/// Thai, Chinese, Japanese and Korean put no space around a value. Their letters become
/// punctuation of the same length, so that a value is not taken for a part of a word.
fn set_apart(text: &str) -> Cow<'_, str> {
    let is_unspaced = |c| matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{d7af}');
    if text.contains(is_unspaced) { text.replace(is_unspaced, "、").into() } else { text.into() }
}

struct Scan<'a> {
    symbols: &'a Symbols,
    /// Those still ahead, the next one last.
    stamps: Vec<(Range<usize>, Vec<Stamp>)>,
    layout: Layout,
    found: Vec<Mention>,
}

impl Scan<'_> {
    fn line(&mut self, line: &str, offset: usize) {
        let mut at = line.len() - self.layout.enter(line, self.symbols).len();
        let mut bars = line.bytes().take(at).filter(|byte| *byte == b'|').count();
        let mut is_quoted = self.layout.is_fenced() || line.starts_with('>');
        while let Some((before, rest)) = line.split_at_checked(at)
            && let Some(next) = rest.chars().next()
        {
            let (reading, length) = self.read(before, rest, offset + at, bars);
            if let Some(reading) = reading.filter(|it| !self.layout.is_code() || counts_in_code(it))
            {
                let (span, label) = (offset + at..offset + at + length, self.label(before));
                self.found.push(Mention { span, reading, is_quoted, label });
            }
            bars += usize::from(next == '|');
            is_quoted ^= matches!(next, '"' | '`' | '“' | '”');
            at += length.max(next.len_utf8());
        }
    }

    /// The value that starts `rest`, if one does, and how far to move on.
    fn read(
        &mut self,
        before: &str,
        rest: &str,
        at: usize,
        bars: usize,
    ) -> (Option<Reading>, usize) {
        while self.stamps.pop_if(|(span, _)| span.start < at).is_some() {}
        if let Some((span, stamp)) = self.stamps.pop_if(|(span, _)| span.start == at) {
            return (Some(Reading::Time(stamp)), span.len().min(rest.len()));
        }
        let opens = rest.starts_with(['$', '.', '…']) && !before.ends_with(['.', '…']);
        if !opens && !rest.starts_with(char::is_alphanumeric) {
            return (None, 0);
        }
        let (last, earlier) = last_words(before);
        let is_ending = among(&earlier, "ending ends") && among(&last, "in with");
        let is_start = among(&earlier, "starting starts beginning begins") && last == "with";
        if let Some((identifier, length)) = Identifier::read(rest, is_ending) {
            let identifier = if is_start { identifier.opening() } else { identifier };
            return (Some(Reading::Identifier(identifier)), length);
        }
        if let Some(url) = url(rest) {
            return (None, url.len());
        }
        if let Some(idiom) = IDIOMS.iter().find(|it| spelled::after(rest, it).is_some_and(ends)) {
            return (None, idiom.len());
        }
        if rest.starts_with('.') && before.ends_with(char::is_alphanumeric) {
            return (None, 0);
        }
        let Some((mut quantity, after)) = self.quantity(rest) else { return (None, name(rest)) };
        quantity.hedge = if after.starts_with('+') { Hedge::Over } else { Hedge::of(before) };
        let mut length = rest.len() - after.len();
        if quantity.unit.dimension == Dimension::Unstated {
            if among(&last, NUMBERING) && !before.ends_with("| ") {
                quantity.unit = Dimension::Count.into();
            } else if let Some(unit) = self.layout.column_unit(bars) {
                quantity.unit = unit.clone();
            }
        }
        let is_name =
            among(&last, NAMING) && before.ends_with([' ', '-']) && !before.ends_with(": ");
        if self.states_nothing(&quantity, is_name, before, rest, after) {
            length = rest.len() - power(after).map_or(after, |(_, after)| after).len();
            return (None, length + alphanumeric(rest.get(length..).unwrap_or_default()).len());
        }
        (Some(Reading::Quantity(quantity)), length)
    }

    fn quantity<'t>(&self, text: &'t str) -> Option<(Quantity, &'t str)> {
        let in_dollars = text.strip_prefix('$');
        let Some((number, after)) = Number::read(in_dollars.unwrap_or(text)) else {
            let (number, after) = spelled::read(text)?;
            let (quantity, after) = Quantity::read(number, after, self.symbols);
            return is_stated(&quantity, after).then_some((quantity, after));
        };
        // Between two dollar signs stands a formula.
        if in_dollars.is_some() && !after.starts_with('$') {
            let dollars = Unit::from(Dimension::Asset("USD".to_owned()));
            return Some((Quantity::exactly(number, dollars), after));
        }
        Some(Quantity::read(number, after, self.symbols))
    }

    /// Whether the digits are a name, an ordinal or a manner of speaking.
    fn states_nothing(
        &mut self,
        quantity: &Quantity,
        is_name: bool,
        before: &str,
        rest: &str,
        after: &str,
    ) -> bool {
        let is_bare = matches!(quantity.unit.dimension, Dimension::Unstated | Dimension::Count);
        let is_one = quantity.number.trimmed() == Number::from(1);
        let is_rate =
            is_one && [" =", " ≈", " is worth", " buys"].iter().any(|it| after.starts_with(it));
        let is_item = before.ends_with(['(', '[', '#']) && !after.starts_with(['%', '/']);
        let is_size = ["-bit", "-byte"].iter().any(|it| after.starts_with(it));
        let is_ordinal = among(alphanumeric(after), "st nd rd th");
        // "Liquidated below 1" is a rule of the protocol, and not a reading.
        let is_threshold = is_one
            && (matches!(quantity.hedge, Hedge::Under | Hedge::Over)
                || among(&last_words(before).0, "reaches hits"));
        let is_placeholder = rest.starts_with("0x");
        is_rate
            || is_placeholder
            || (is_bare
                && ((is_name && quantity.number.digits < U512::from(10_000))
                    || is_size
                    || is_ordinal
                    || is_threshold
                    || power(after).is_some()
                    || (is_item
                        && after.starts_with([')', ']'])
                        && self.layout.takes_item(digits(rest).0))))
    }

    fn label(&self, before: &str) -> Option<String> {
        let label = before.trim_end_matches([' ', '*']).strip_suffix([':', '|'])?;
        let word =
            label.trim_end_matches([' ', '*']).rsplit([' ', '*', '|']).next()?.to_uppercase();
        self.symbols.contains(&word).then_some(word)
    }
}

/// Whether no more digits follow, as they do in `1:1.05` and `24/7/2026`.
fn ends(after: &str) -> bool {
    after.strip_prefix(['.', ',', '/', ':']).is_none_or(|it| digits(it).0.is_empty())
}

/// Whether a number in words is a reading: it has a unit, is large, or is "three of five".
fn is_stated(quantity: &Quantity, after: &str) -> bool {
    let of = [" of the ", " of its ", " of "].iter().find_map(|it| after.strip_prefix(it));
    !matches!(quantity.unit.dimension, Dimension::Unstated | Dimension::Count)
        || quantity.written() > Number::from(MOST_IN_PROSE).scaled(1, 0)
        || of.is_some_and(|it| spelled::read(it).is_some() || Number::read(it).is_some())
}

/// In source code, numbers are the program's own. An address there is still someone's.
fn counts_in_code(reading: &Reading) -> bool {
    matches!(reading, Reading::Identifier(it) if it.head.len() >= SHORTEST_IN_CODE)
}

/// The two words before a value in lower case, nearest first.
fn last_words(before: &str) -> (String, String) {
    let before = before.get(before.ceil_char_boundary(before.len().saturating_sub(32))..);
    let words = before.unwrap_or_default().split([' ', '*', '`', '#', ':', '(', '-']);
    let mut words = words.filter(|word| !word.is_empty()).rev().map(str::to_lowercase);
    (words.next().unwrap_or_default(), words.next().unwrap_or_default())
}

/// A URL up to the end of its host and port. Its path may hold a hash, and is read on.
fn url(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"))?;
    let path = rest.trim_start_matches(|c: char| c.is_alphanumeric() || ".:-".contains(c));
    text.get(..text.len() - path.len())
}

/// The length of a word with the digits that belong to it: `uint256`, `ERC-20`, `v2.2`.
fn name(text: &str) -> usize {
    let word = alphanumeric(text);
    let rest = text.get(word.len()..).unwrap_or_default();
    let joins = match rest.chars().next() {
        Some('-' | '_') => !word.is_empty() && word != "of",
        Some('.') => word.ends_with(|c: char| c.is_ascii_digit()),
        _ => false,
    };
    let number = rest.get(1..).filter(|_| joins).map_or("", |rest| digits(rest).0);
    word.len() + if number.is_empty() { 0 } else { 1 + number.len() }
}
