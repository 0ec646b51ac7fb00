//! Cutting text into words, numbers and identifiers.

use std::{collections::HashMap, ops::Range};

use crate::{
    Kind,
    identifier::{alphanumeric, identifier, path},
    network,
    stem::{among, is_real_word, stem},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Word,
    /// Digits with whatever was typed between them: `-1,250.5`, `100-200`, `2026-03-01`.
    Number,
    Value(Kind),
}

/// What stands between a token and the one before it, from closest to farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    Attached,
    Space,
    Clause,
    Sentence,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub(crate) span: Range<usize>,
    pub(crate) shape: Shape,
    pub(crate) gap: Gap,
    pub(crate) lower: String,
    pub(crate) stem: String,
    /// Whether it could be a typo of another word.
    pub(crate) doubtful: bool,
}

/// A text and its tokens.
#[derive(Clone, Debug)]
pub(crate) struct Tokens {
    pub(crate) text: String,
    pub(crate) all: Vec<Token>,
    /// The chains that address prefixes name. They are no tokens: `avax:0x…` speaks of no AVAX.
    pub(crate) prefixes: Vec<String>,
}

impl Tokens {
    pub(crate) fn new(text: String) -> Self {
        let closers = closers(&text);
        let mut all: Vec<Token> = Vec::new();
        let (mut at, mut gap, mut prefixes) = (0, Gap::Sentence, Vec::new());
        while let Some((done, rest)) = text.split_at_checked(at)
            && let Some(next) = rest.chars().next()
        {
            if let Some((chain, length)) = network::prefix(rest) {
                prefixes.push(chain.to_owned());
                at += length;
                continue;
            }
            let before = all.last().map_or("", |token| token.lower.as_str());
            let Some((shape, length)) = token(done, rest, before, &closers) else {
                at += next.len_utf8();
                gap = gap.max(gap_of(next, text.get(at..).unwrap_or_default()));
                continue;
            };
            let lower = normal(rest.get(..length).unwrap_or_default(), shape);
            let doubtful = shape == Shape::Word && !is_real_word(&lower);
            let stem = stem(&lower);
            all.push(Token { span: at..at + length, shape, gap, lower, stem, doubtful });
            (at, gap) = (at + length, Gap::Attached);
        }
        Self { text, all, prefixes }
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    /// The token at `at` in lower case, or nothing past either end.
    pub(crate) fn word(&self, at: usize) -> &str {
        self.all.get(at).map_or("", |token| &token.lower)
    }

    /// The word `back` places before `at`.
    pub(crate) fn before(&self, at: usize, back: usize) -> &str {
        at.checked_sub(back).map_or("", |at| self.word(at))
    }

    /// The token at `at`, if no punctuation parts it from the one before.
    pub(crate) fn next(&self, at: usize) -> &str {
        if self.gap(at) <= Gap::Space { self.word(at) } else { "" }
    }

    pub(crate) fn gap(&self, at: usize) -> Gap {
        self.all.get(at).map_or(Gap::Sentence, |token| token.gap)
    }

    pub(crate) fn is(&self, at: usize, shape: Shape) -> bool {
        self.all.get(at).is_some_and(|token| token.shape == shape)
    }

    pub(crate) fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        let run = self.all.get(tokens.clone()).unwrap_or_default();
        run.first().zip(run.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
    }

    /// The text of `tokens` as it was typed.
    pub(crate) fn typed(&self, tokens: Range<usize>) -> &str {
        self.text.get(self.span(&tokens)).unwrap_or_default()
    }

    /// Whether a colon comes before the token at `at`, or before the bullet that it has.
    pub(crate) fn follows_colon(&self, at: usize) -> bool {
        let is_blank = |c: char| c.is_whitespace() || "-*•".contains(c);
        let before = self.all.get(at).and_then(|token| self.text.get(..token.span.start));
        before.is_some_and(|before| before.trim_end_matches(is_blank).ends_with(':'))
    }

    /// Whether `sign` was typed directly before the token at `at`.
    pub(crate) fn has_sign(&self, at: usize, sign: char) -> bool {
        let before = self.all.get(at).and_then(|token| self.text.get(..token.span.start));
        before.is_some_and(|before| before.ends_with(sign))
    }
}

/// The shape and length of the token that starts `rest`.
fn token(
    done: &str,
    rest: &str,
    before: &str,
    closers: &HashMap<usize, usize>,
) -> Option<(Shape, usize)> {
    let previous = done.chars().next_back().unwrap_or(' ');
    if previous.is_whitespace() || "\"'`“‘([=,".contains(previous) {
        let quote = match previous {
            '"' | '\'' | '`' => Some(previous),
            '“' => Some('”'),
            _ => None,
        };
        let opens = done.chars().nth_back(1).is_none_or(|c| !c.is_alphanumeric());
        if !rest.starts_with(char::is_whitespace)
            && let Some(length) = path(rest, quote.filter(|_| opens))
        {
            return Some((Shape::Value(Kind::File), length));
        }
    }
    if let Some((kind, length)) = identifier(rest, before) {
        return Some((Shape::Value(kind), length));
    }
    if let Some(length) = number(rest, previous) {
        let ends_a_name = among(before, "erc eip acp bip")
            || done.strip_suffix('-').is_some_and(|name| name.ends_with(char::is_alphabetic));
        return Some((if ends_a_name { Shape::Word } else { Shape::Number }, length));
    }
    if rest.starts_with('%') {
        return Some((Shape::Word, 1));
    }
    if previous != '_'
        && let Some(length) = call(rest, done.len(), closers)
    {
        return Some((Shape::Value(Kind::Call), length));
    }
    let word = alphanumeric(rest).len();
    let ending = rest.get(word..)?.strip_prefix(['\'', '’']).map(alphanumeric).unwrap_or_default();
    let apostrophe = rest.get(word..)?.chars().next().map_or(0, char::len_utf8);
    let length = if ending.is_empty() { word } else { word + apostrophe + ending.len() };
    (word > 0).then_some((Shape::Word, length))
}

/// The length of the number that starts `text`. It takes in every sign and separator, so that
/// `1 500` and `-5` are never read as 500 and 5.
fn number(text: &str, previous: char) -> Option<usize> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let mut rest = text;
    if !previous.is_alphanumeric() && previous != '.' {
        rest = rest.strip_prefix(['-', '−', '–', '+']).unwrap_or(rest);
        rest = rest.strip_prefix(['.', ',']).unwrap_or(rest);
    }
    let mut group = digits(rest);
    rest = rest.get(group..).filter(|_| group > 0)?;
    let mut may_group = group <= 3;
    loop {
        let spaced = rest.strip_prefix([' ', '\u{a0}', '\u{202f}', '\u{2009}']);
        let spaced = spaced.filter(|after| may_group && digits(after) == 3);
        let after = spaced
            .or_else(|| rest.strip_prefix("..").or_else(|| rest.strip_prefix("e-")))
            .or_else(|| rest.strip_prefix(|c| ".,_'’/-–:+*^eET".contains(c)));
        group = after.map_or(0, digits);
        match after.and_then(|after| after.get(group..)) {
            Some(after) if group > 0 => rest = after,
            _ => return Some(text.len() - rest.len()),
        }
        may_group = spaced.is_some();
    }
}

/// The length of the `name(…)` that starts `text`, with any `(…)` or `returns (…)` after it.
fn call(text: &str, offset: usize, closers: &HashMap<usize, usize>) -> Option<usize> {
    let name =
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    let close = |open: usize| Some(closers.get(&(offset + open))? + 1 - offset);
    let end = close(name).filter(|&end| name > 0 && text.get(name..end) != Some("(s)"))?;
    let after = text.get(end..)?;
    let link = ["", " returns ", " returns", " view returns "]
        .into_iter()
        .find(|link| after.strip_prefix(link).is_some_and(|after| after.starts_with('(')));
    Some(link.and_then(|link| close(end + link.len())).unwrap_or(end))
}

/// Where each opening parenthesis is closed.
fn closers(text: &str) -> HashMap<usize, usize> {
    let (mut open, mut closers) = (Vec::new(), HashMap::new());
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' => open.push(at),
            b')' => closers.extend(open.pop().map(|opener| (opener, at))),
            _ => {}
        }
    }
    closers
}

fn gap_of(mark: char, after: &str) -> Gap {
    match mark {
        '.' if after.starts_with(char::is_alphanumeric) => Gap::Attached,
        '-' | '_' => Gap::Attached,
        '.' | '?' | '!' | ';' | '\n' => Gap::Sentence,
        ',' | '—' => Gap::Clause,
        _ => Gap::Space,
    }
}

/// Lower case, with `Alice's` as `alice` and `don't` as `dont`.
fn normal(typed: &str, shape: Shape) -> String {
    let lower = typed.to_lowercase();
    match lower.split_once(['\'', '’']) {
        Some((word, "t")) if shape == Shape::Word => format!("{word}t"),
        Some((word, "s" | "m" | "d" | "re" | "ve" | "ll")) if shape == Shape::Word => word.into(),
        _ => lower,
    }
}
