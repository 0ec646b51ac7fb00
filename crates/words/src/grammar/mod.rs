//! Reading an objective as requests to tools, on one rule: every word is understood, known to be
//! harmless, or named back.
//!
//! Each tool declares its [`Forms`]. A request is held against all of them, and the tool that
//! explains it best has it. A value takes its role from the words around it, never from its place
//! among the other values.

mod doubt;
mod forms;
mod harmless;
mod inflection;
mod matcher;
mod money;
mod nearest;
mod parties;
mod pattern;
mod range;
mod reading;
mod requests;
mod roles;
mod search;
mod slot;
mod text;
mod vocabulary;
mod voice;

use std::collections::HashSet;

use avalanche_ai_types::{Result, Timestamp};
pub use forms::{BLANK, Built, Forms, Lack, Need, need, say};
pub use money::{plain_numbers, share};
pub use reading::Reading;
pub use requests::Request;
pub use roles::{Arguments, Roles};
pub use slot::LAST_TRANSACTION;

use self::{harmless::Common, pattern::Pattern, reading::Tool, text::Text, vocabulary::Vocabulary};
use crate::{Lexicon, Words};

/// The most calls that one request may make.
const MOST_CALLS: usize = 32;

/// Whether a request changes something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mood {
    /// It only asks. Words that are not understood are passed over, and named.
    Question,
    /// It is carried out only if every word is understood.
    Order,
}

/// A tool, as the grammar knows it.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The tool's name.
    pub name: &'static str,
    /// Whether it changes something.
    pub mood: Mood,
    /// How it is asked for.
    pub forms: &'static Forms,
    /// The patterns for the arguments that it shares with other tools. They come after its own.
    pub shared: &'static [&'static str],
    /// Those arguments in words, as in [`Forms::says`].
    pub shared_says: &'static str,
}

/// Every tool's forms, ready to be matched.
pub struct Grammar {
    tools: Vec<Tool>,
    common: Common,
    vocabulary: Vocabulary,
    /// The verbs with which an order starts.
    order_verbs: HashSet<&'static str>,
}

impl Grammar {
    /// Fails if a pattern is malformed.
    pub fn new(entries: impl IntoIterator<Item = Entry>) -> Result<Self> {
        let mut vocabulary = Vocabulary::default();
        let common = Common::new(&mut vocabulary)?;
        let tools = entries.into_iter().map(|entry| Tool::new(entry, &common, &mut vocabulary));
        let tools = tools.collect::<Result<Vec<_>>>()?;
        let orders = tools.iter().filter(|tool| tool.entry.mood == Mood::Order);
        let verbs = orders.flat_map(|tool| &tool.asks).flat_map(Pattern::verbs);
        let order_verbs = verbs.map(|verb| vocabulary.spelling(verb)).collect();
        Ok(Self { tools, common, vocabulary, order_verbs })
    }

    /// The requests of an objective, in order. `favour` gives what to add to a tool's score, where a
    /// word that asks for it counts 10.
    pub fn read(
        &self,
        objective: &str,
        lexicon: &Lexicon,
        now: Timestamp,
        favour: &dyn Fn(&str) -> i32,
    ) -> Vec<Request> {
        let typed = Words::parse(objective, lexicon);
        let text = Text::new(&typed, self, now);
        let turned =
            voice::imperative(&text, &self.order_verbs).map(|it| Words::parse(&it, lexicon));
        let text = turned.as_ref().map_or(text, |words| Text::new(words, self, now));
        requests::Splitter { grammar: self, text: &text, favour }.requests()
    }

    /// Requests that work, those nearest to `objective` first. None if it has no tool's words.
    pub fn nearest(&self, objective: &str, lexicon: &Lexicon) -> Vec<&'static str> {
        let words = Words::parse(objective, lexicon);
        nearest::examples(self, &Text::new(&words, self, Timestamp::default()))
    }
}
