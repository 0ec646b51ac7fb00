//! What a tool returns.

use avalanche_ai_types::{Fact, Problem, Result, make_exact};
use serde::Serialize;
use serde_json::{Map, Value};

/// A tool's whole result.
///
/// Every value that an answer may need belongs in a fact: the model reads the summary, the gaps,
/// the facts and the text, and an answer is checked against the facts alone.
#[derive(Debug)]
pub struct Output {
    summary: String,
    gaps: Vec<String>,
    pub(crate) facts: Vec<Fact>,
    fields: Map<String, Value>,
    unserializable: Option<Box<Problem>>,
    pub(crate) failure: Option<Box<Problem>>,
}

impl Output {
    /// A result that `summary` answers in a few plain sentences, with no text from a stranger.
    /// It is also what the built-in planner says. A terminal shows the facts only after a summary
    /// which says that something is "among the facts".
    pub fn new(summary: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            gaps: Vec::new(),
            facts: Vec::new(),
            fields: Map::new(),
            unserializable: None,
            failure: None,
        }
    }

    /// A call that failed, and still has fields for programs. A model reads only the problem.
    pub fn failure(problem: Problem) -> Self {
        Self { failure: Some(Box::new(problem)), ..Self::new("") }
    }

    /// Adds a fact.
    #[must_use]
    pub fn fact(self, fact: Fact) -> Self {
        self.facts([fact])
    }

    /// Adds facts, the most important first.
    #[must_use]
    pub fn facts(mut self, facts: impl IntoIterator<Item = Fact>) -> Self {
        self.facts.extend(facts);
        self
    }

    /// Says what the tool could not see, so that a partial answer is never taken for a whole one.
    #[must_use]
    pub fn gaps(mut self, gaps: impl IntoIterator<Item = String>) -> Self {
        self.gaps.extend(gaps);
        self
    }

    /// Adds lines for the model to read that are not facts, such as a file or a call trace.
    #[must_use]
    pub fn text(self, text: impl Into<String>) -> Self {
        self.with("text", text.into())
    }

    /// Adds a field for programs, which find it in the task's `calls[].output`.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        match serde_json::to_value(value) {
            Ok(value) => drop(self.fields.insert(name.to_owned(), value)),
            Err(error) => self.unserializable = Some(Box::new(Problem::internal(error))),
        }
        self
    }

    /// Puts a sentence before the summary.
    pub(crate) fn prefaced(mut self, sentence: &str) -> Self {
        self.summary = format!("{sentence} {}", self.summary);
        self
    }

    pub(crate) fn followed_by(mut self, sentence: &str) -> Self {
        self.summary = format!("{} {sentence}", self.summary);
        self
    }

    /// The output as the ledger keeps it, and its facts.
    pub(crate) fn into_record(self) -> Result<(Value, Vec<Fact>)> {
        self.unserializable.map_or(Ok(()), |problem| Err(*problem))?;
        let own = [("summary".into(), self.summary.into()), ("gaps".into(), self.gaps.into())];
        let own = own.into_iter().filter(|_| self.failure.is_none());
        let mut output = Value::Object(own.chain(self.fields).collect());
        make_exact(&mut output);
        Ok((output, self.facts))
    }
}
