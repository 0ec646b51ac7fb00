//! The words of a grammar, numbered so that matching them compares no text.

use std::collections::HashMap;

use crate::stem::is_slip;

/// A word of a [`Vocabulary`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Word(usize);

#[derive(Default)]
pub(super) struct Vocabulary {
    words: HashMap<&'static str, Word>,
    spellings: Vec<&'static str>,
}

impl Vocabulary {
    pub(super) fn add(&mut self, spelling: &'static str) -> Word {
        *self.words.entry(spelling).or_insert_with(|| {
            self.spellings.push(spelling);
            Word(self.spellings.len() - 1)
        })
    }

    /// Adds the words that have spaces between them in `list`.
    pub(super) fn add_all(&mut self, list: &'static str) -> WordSet {
        list.split_ascii_whitespace().map(|it| self.add(it)).collect()
    }

    pub(super) fn get(&self, spelling: &str) -> Option<Word> {
        self.words.get(spelling).copied()
    }

    pub(super) fn spelling(&self, word: Word) -> &'static str {
        self.spellings.get(word.0).copied().unwrap_or_default()
    }

    /// The word that `typed` is one slip away from. Of several, the first in the alphabet.
    pub(super) fn meant_by(&self, typed: &str) -> Option<&'static str> {
        self.spellings.iter().copied().filter(|it| is_slip(typed, it)).min()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct WordSet(Vec<bool>);

impl WordSet {
    pub(super) fn has(&self, word: Word) -> bool {
        self.0.get(word.0) == Some(&true)
    }

    pub(super) fn has_any(&self, words: &[Word]) -> bool {
        words.iter().any(|&word| self.has(word))
    }
}

impl Extend<Word> for WordSet {
    fn extend<I: IntoIterator<Item = Word>>(&mut self, words: I) {
        for Word(number) in words {
            self.0.resize(self.0.len().max(number + 1), false);
            if let Some(has) = self.0.get_mut(number) {
                *has = true;
            }
        }
    }
}

impl FromIterator<Word> for WordSet {
    fn from_iter<I: IntoIterator<Item = Word>>(words: I) -> Self {
        let mut set = Self::default();
        set.extend(words);
        set
    }
}
