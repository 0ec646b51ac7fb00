//! Reading an objective as requests to tools, on one rule: every word is understood, known to be
//! harmless, or named back.
//!
//! Each tool declares its [`Forms`]. A request is held against all of them, and the tool that
//! explains it best has it. A value takes its role from the words around it, never from its place
//! among the other values.

mod forms;
mod harmless;
mod inflection;
mod matcher;
mod money;
mod parties;
mod pattern;
mod range;
mod reading;
mod requests;
mod roles;
mod slot;
mod text;
mod voice;

use std::collections::HashSet;

use avalanche_ai_types::{Result, Timestamp};
pub use forms::{BLANK, Built, Forms, Lack, Need, need, say};
pub use money::{ALL, plain_numbers, share};
pub use reading::Reading;
pub use requests::Request;
pub use roles::{Arguments, Roles};
pub use slot::LAST_TRANSACTION;

use self::{
    pattern::{Part, Pattern},
    reading::Tool,
    text::Text,
};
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
    anywhere: Vec<Pattern>,
    vocabulary: HashSet<&'static str>,
    /// The verbs with which an order starts.
    order_verbs: HashSet<&'static str>,
}

impl Grammar {
    /// Fails if a pattern is malformed.
    pub fn new(entries: impl IntoIterator<Item = Entry>) -> Result<Self> {
        let tools = entries.into_iter().map(Tool::new).collect::<Result<Vec<_>>>()?;
        let anywhere =
            harmless::ANYWHERE.iter().map(|it| Pattern::parse(it)).collect::<Result<Vec<_>>>()?;
        let own = tools.iter().flat_map(|tool| tool.vocabulary.iter().copied());
        let common = anywhere
            .iter()
            .flat_map(Pattern::words)
            .chain(harmless::IN_A_QUESTION.split_ascii_whitespace());
        let vocabulary = own.chain(common).collect();
        let orders = tools.iter().filter(|tool| tool.entry.mood == Mood::Order);
        let runs = orders.flat_map(|tool| &tool.asks).flat_map(|pattern| &pattern.runs);
        let verbs = runs.filter_map(|run| {
            if let [Part::Imperative, verb, ..] = &run[..] { Some(verb) } else { None }
        });
        let order_verbs = verbs.flat_map(Part::words).collect();
        Ok(Self { tools, anywhere, vocabulary, order_verbs })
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
}
