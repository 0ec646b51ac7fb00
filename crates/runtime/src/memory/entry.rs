//! One memory, and how it is stored.

use std::{collections::BTreeSet, fmt, str::FromStr};

use avalanche_ai_gate::{Caller, Location, Name, NameSource};
use avalanche_ai_store::Write;
use avalanche_ai_types::{
    Digest, Problem, Result, TaskId, Timestamp, serde_as_text,
    text::{quoted, shorten, suggest},
};
use avalanche_ai_words::terms;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::context::recorded::Naming;

const MAX_CHARS: usize = 2000;
/// The tag of a memory that names an address. No term has a space in it.
pub(super) const LABEL: &str = "is label";

/// What a memory is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// What the operator asked to keep.
    LongTerm,
    /// Lasting facts and labels.
    Semantic,
    /// Call sequences that worked.
    Procedural,
    /// Past tasks.
    Episodic,
    /// What earlier steps of a running task found. It goes when the task ends.
    Working,
}

impl Tier {
    /// Every tier, the most deliberate first.
    pub const ALL: [Self; 5] =
        [Self::LongTerm, Self::Semantic, Self::Procedural, Self::Episodic, Self::Working];

    pub(super) const fn collection(self) -> &'static str {
        match self {
            Self::LongTerm => "memory.long-term",
            Self::Semantic => "memory.semantic",
            Self::Procedural => "memory.procedural",
            Self::Episodic => "memory.episodic",
            Self::Working => "memory.working",
        }
    }

    fn name(self) -> &'static str {
        self.collection().trim_start_matches("memory.")
    }
}

impl FromStr for Tier {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|tier| tier.name().eq_ignore_ascii_case(text)).ok_or_else(|| {
            let hint = suggest(text, Self::ALL.map(Self::name));
            Problem::input("bad-tier", format!("{} is not a tier", quoted(text)), hint)
        })
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

serde_as_text!(Tier);

/// Whose words a memory holds. Only the operator's can vouch for a beneficiary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The operator.
    Operator,
    /// Another agent.
    Client,
    /// A model, or the planner in its place.
    Model,
    /// A tool's result.
    Tool,
}

impl Origin {
    pub(crate) fn of(caller: &Caller) -> Self {
        match caller {
            Caller::Operator { .. } => Self::Operator,
            Caller::Client { .. } => Self::Client,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Operator => "the operator",
            Self::Client => "another agent",
            Self::Model => "a model",
            Self::Tool => "a tool",
        })
    }
}

/// Something remembered.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    /// Follows from the content, so remembering a thing twice keeps it once.
    pub id: String,
    /// Its tier.
    pub tier: Tier,
    /// What is remembered.
    pub text: String,
    /// Whose words they are.
    pub origin: Origin,
    /// The task that made it.
    pub task: Option<TaskId>,
    /// When it was made.
    pub time: Timestamp,
}

impl Memory {
    /// A memory that a caller asked for. It is kept whole or refused.
    pub(crate) fn new(
        tier: Tier,
        text: &str,
        origin: Origin,
        task: Option<TaskId>,
    ) -> Result<Self> {
        match text.trim().chars().count() {
            1..=MAX_CHARS => Ok(Self::noted(tier, text, origin, task)),
            length => Err(Problem::input(
                "bad-memory",
                format!("a memory has 1 to {MAX_CHARS} characters, and this one has {length}"),
                "Keep one thing in each memory.",
            )),
        }
    }

    /// A memory that the runtime makes by itself, cut to size.
    pub(crate) fn noted(tier: Tier, text: &str, origin: Origin, task: Option<TaskId>) -> Self {
        let text = shorten(text.trim(), MAX_CHARS).into_owned();
        let owner = task.filter(|_| tier == Tier::Working).map(|task| task.to_string());
        let content = format!("{tier}\n{origin}\n{}\n{text}", owner.unwrap_or_default());
        let id = format!("memory-{:.16}", Digest::of(&[content.as_bytes()]));
        Self { id, tier, text, origin, task, time: Timestamp::now() }
    }

    /// The write that stores it, tagged for recall.
    pub(crate) fn write(&self) -> Result<Write> {
        let mut tags: BTreeSet<String> = match (self.tier, self.task) {
            (Tier::Working, Some(task)) => [task.to_string()].into(),
            _ => terms(&self.text).into_iter().collect(),
        };
        tags.extend(self.label().map(|_| LABEL.to_owned()));
        Ok(Write::put(self.tier.collection(), self.id.clone(), self)?.tags(tags))
    }

    /// Its label, as the ledger records it.
    pub(super) fn naming(&self) -> Option<Naming> {
        let Name { name, location, .. } = self.label()?;
        Some(Naming { name, address: location.to_string(), place: self.id.clone() })
    }

    /// The name in an operator's "the cold wallet is 0x…".
    pub(super) fn label(&self) -> Option<Name> {
        let (name, address) = self.text.split_once(" is ").or_else(|| self.text.split_once('='))?;
        let address = address.trim().trim_start_matches("at ").trim_end_matches('.');
        let location: Location = address.parse().ok()?;
        let name = name.trim().to_lowercase();
        let name = ["the ", "our "].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(&name);
        let plain =
            self.origin == Origin::Operator && (1..=4).contains(&name.split_whitespace().count());
        plain.then(|| Name {
            name: name.to_owned(),
            location,
            chain_id: None,
            source: NameSource::Memory,
        })
    }
}

/// What an objective of the form "Remember that …" asks to keep.
pub(crate) fn asked_to_keep(objective: &str) -> Option<&str> {
    let after = |text: &'_ str, start: &str| -> Option<usize> {
        text.get(..start.len()).filter(|it| it.eq_ignore_ascii_case(start)).map(str::len)
    };
    let starts =
        ["please remember that ", "please remember ", "remember that ", "remember: ", "remember "];
    let kept = objective.get(starts.iter().find_map(|start| after(objective, start))?..)?;
    (!kept.ends_with('?')).then_some(kept.trim())
}
