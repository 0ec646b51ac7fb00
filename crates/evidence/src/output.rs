//! What a tool returns, before it becomes a record.

use avalanche_ai_types::{Fact, Observed, Problem, make_exact};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::record::ToolResult;

/// A tool's whole result.
///
/// Every value that an answer may need belongs in a fact: the model reads the summary, the gaps,
/// the facts and the text, and an answer is checked against the facts alone.
#[derive(Debug)]
pub struct Output {
    summary: String,
    gaps: Vec<String>,
    facts: Vec<Fact>,
    fields: Map<String, Value>,
    unserializable: Option<Box<Problem>>,
    failure: Option<Box<Problem>>,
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
    #[must_use]
    pub fn prefaced(mut self, sentence: &str) -> Self {
        self.summary = format!("{sentence} {}", self.summary);
        self
    }

    /// Puts a sentence after the summary.
    #[must_use]
    pub fn followed_by(mut self, sentence: &str) -> Self {
        self.summary = format!("{} {sentence}", self.summary);
        self
    }

    /// Gives each fact this network and block, unless the tool gave it others.
    #[must_use]
    pub fn read_on(mut self, network: &str, block: Option<u64>) -> Self {
        for fact in self.facts.iter_mut().filter(|fact| fact.network.is_none()) {
            fact.network = Some(network.to_owned());
            if fact.height.is_none() {
                fact.block = fact.block.or(block);
            }
        }
        self
    }

    /// The record of call number `call`, which has `observed` this of its endpoints.
    pub fn into_record(self, call: u32, observed: Observed) -> ToolResult {
        if let Some(problem) = self.unserializable {
            return ToolResult { observed, ..ToolResult::failure(call, *problem) };
        }
        let own = [("summary".into(), self.summary.into()), ("gaps".into(), self.gaps.into())];
        let own = own.into_iter().filter(|_| self.failure.is_none());
        let mut output = Value::Object(own.chain(self.fields).collect());
        make_exact(&mut output);
        let error = self.failure.map(|problem| *problem);
        ToolResult { call, output, facts: self.facts, error, observed }
    }
}

impl ToolResult {
    /// The record of a call that was refused, or failed with nothing to show.
    pub fn failure(call: u32, problem: Problem) -> Self {
        let (output, observed) = (Value::Null, Observed::default());
        Self { call, output, facts: Vec::new(), error: Some(problem), observed }
    }
}
