//! Finding phrases, whatever their inflection and despite a typo.

use std::ops::Range;

use avalanche_ai_types::{Problem, Result, text::quoted};

use crate::{
    Kind, Words,
    stem::{among, is_slip, stem},
    token::{Gap, Shape, Token},
};

/// Words that may stand between those of a phrase.
const FILLERS: &str = "the a an my our your their its this that these those all some any";
/// How many words a `*` may stand for.
const LONGEST_GAP: usize = 6;
/// Each `*` multiplies the work of matching.
const MOST_GAPS: usize = 2;

/// Words to look for, in order and within one sentence.
///
/// `*` stands for up to six words, and `<hash>` for a value of that [`Kind`]. Articles and
/// possessives between the words are skipped, and `top up` also finds `top-up` and `topup`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phrase(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Word { lower: String, stem: String },
    Value(Kind),
    Gap,
}

/// Where a phrase was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// The positions of its words, counted from the start of the text.
    pub words: Range<usize>,
    /// Whether it took a typo to match.
    pub typo: bool,
}

impl Phrase {
    /// Reads a phrase. It needs a word or a kind of value at each end.
    pub fn new(text: &str) -> Result<Self> {
        let mut parts = Vec::new();
        for piece in text.to_lowercase().split_whitespace() {
            match piece.strip_prefix('<').and_then(|kind| kind.strip_suffix('>')) {
                Some(kind) => parts.push(Part::Value(kind.parse()?)),
                None if piece == "*" => parts.push(Part::Gap),
                None => parts.extend(
                    piece
                        .replace("'t", "t")
                        .replace("'s", "")
                        .split(|c: char| !c.is_alphanumeric())
                        .filter(|word| !word.is_empty())
                        .map(|word| Part::Word { lower: word.to_owned(), stem: stem(word) }),
                ),
            }
        }
        let is_solid = |end: Option<&Part>| end.is_some_and(|part| *part != Part::Gap);
        let gaps = parts.iter().filter(|part| **part == Part::Gap).count();
        if is_solid(parts.first()) && is_solid(parts.last()) && gaps <= MOST_GAPS {
            return Ok(Self(parts));
        }
        let hint = format!("Give one or more words, with at most {MOST_GAPS} `*` between them.");
        Err(Problem::input("bad-phrase", format!("{} is not a phrase", quoted(text)), hint))
    }

    /// The first match without a typo, or else the first with one.
    pub(crate) fn find(&self, words: &Words) -> Option<Match> {
        let starts = (words.tokens.all.iter().enumerate()).filter(|(_, it)| self.may_start_at(it));
        [false, true].into_iter().find_map(|typo| {
            let search = Search { words, typo };
            let found =
                |(at, _)| search.parts(&self.0, at).map(|end| Match { words: at..end, typo });
            starts.clone().find_map(found)
        })
    }

    /// No inflection and no typo that is forgiven changes a word's first letter.
    fn may_start_at(&self, token: &Token) -> bool {
        match self.0.first() {
            Some(Part::Word { lower, .. }) if token.shape != Shape::Value(Kind::File) => {
                lower.as_bytes().first() == token.lower.as_bytes().first()
            }
            _ => true,
        }
    }
}

/// Whether a word of the file's name has this stem, as `genesis` in `l1/genesis.json`.
fn names_file(path: &str, wanted: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    words.any(|word| word.get(..1) == wanted.get(..1) && stem(word) == wanted)
}

/// `liqudiated` for the stem `liquidat`: the stemmer cannot find the ending of a misspelt word.
fn is_slip_before_ending(typed: &str, stem: &str) -> bool {
    let mut roots =
        ["", "e", "ed", "es", "ing", "ion"].iter().filter_map(|it| typed.strip_suffix(it));
    stem.len() >= 7 && roots.any(|root| is_slip(root, stem))
}

struct Search<'a> {
    words: &'a Words,
    typo: bool,
}

impl Search<'_> {
    /// Where `parts` end if they start exactly at `at`.
    fn parts(&self, parts: &[Part], at: usize) -> Option<usize> {
        let (part, rest) = parts.split_first()?;
        let token = self.words.tokens.all.get(at)?;
        match part {
            Part::Gap => (at..=at + LONGEST_GAP)
                .take_while(|&at| self.words.tokens.gap(at) < Gap::Sentence)
                .find_map(|at| self.parts(rest, at)),
            Part::Value(kind) => {
                let value = self.words.value_at(at, *kind)?;
                let whole =
                    self.words.asset_of(value).and_then(|it| self.rest(rest, it.tokens.end));
                whole.or_else(|| self.rest(rest, value.tokens.end))
            }
            Part::Word { lower, stem } => self
                .is_word(token, lower, stem)
                .then(|| self.rest(rest, at + 1))
                .flatten()
                .or_else(|| self.written_apart(token, at, lower, stem, rest))
                .or_else(|| self.written_together(token, at, lower, rest)),
        }
    }

    /// Where `parts` end if they start at `at`, or after fillers there.
    fn rest(&self, parts: &[Part], at: usize) -> Option<usize> {
        if parts.is_empty() {
            return Some(at);
        }
        let tokens = &self.words.tokens;
        (at..at + 3)
            .take_while(|&next| tokens.gap(next) < Gap::Sentence)
            .take_while(|&next| next == at || among(tokens.word(next - 1), FILLERS))
            .find_map(|next| self.parts(parts, next))
    }

    fn is_word(&self, token: &Token, lower: &str, stem: &str) -> bool {
        token.stem == stem
            || (token.shape == Shape::Value(Kind::File) && names_file(&token.lower, stem))
            || (self.typo
                && token.doubtful
                && (is_slip(&token.lower, lower)
                    || token.lower.strip_suffix('s').is_some_and(|one| is_slip(one, lower))
                    || is_slip_before_ending(&token.lower, stem)))
    }

    /// `multi-sig` for `multisig`, and `ERC 20` for `erc20`.
    fn written_apart(
        &self,
        token: &Token,
        at: usize,
        lower: &str,
        wanted: &str,
        rest: &[Part],
    ) -> Option<usize> {
        let next = self.words.tokens.next(at + 1);
        let is_split = !next.is_empty()
            && lower.len() > token.lower.len()
            && lower.starts_with(&token.lower)
            && stem(&format!("{}{next}", token.lower)) == wanted;
        is_split.then(|| self.rest(rest, at + 2)).flatten()
    }

    /// `topup` for `top up`.
    fn written_together(
        &self,
        token: &Token,
        at: usize,
        lower: &str,
        rest: &[Part],
    ) -> Option<usize> {
        let (Part::Word { stem: second, .. }, rest) = rest.split_first()? else { return None };
        let end = token.lower.strip_prefix(lower)?;
        (stem(end) == *second).then(|| self.rest(rest, at + 1)).flatten()
    }
}
