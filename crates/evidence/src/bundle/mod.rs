//! A receipt, the records that it cites, and the proofs that a signed tree has them.

mod parse;
mod verify;

use std::{fmt, str::FromStr};

use avalanche_ai_types::{
    Digest, Problem, Result,
    text::{quoted, suggest},
};
pub use verify::VerifiedBundle;

use crate::{
    Checkpoint, Entry, Header,
    json::write_plain,
    record::{Receipt, Record},
};

/// The longest bundle that is written or read.
pub const MAX_BUNDLE_BYTES: usize = 64 << 20;

const FORMAT: &str = "avalanche-ai.bundle/1";

/// A bundle, of which nothing is believed until it is [verified](Self::verify).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle {
    checkpoint: String,
    items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Item {
    content: Content,
    proof: Vec<Digest>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Content {
    Shown(Entry),
    Withheld(Header),
}

impl Item {
    pub(crate) fn header(&self) -> &Header {
        match &self.content {
            Content::Shown(entry) => &entry.header,
            Content::Withheld(header) => header,
        }
    }

    pub(crate) fn entry(&self) -> Option<&Entry> {
        match &self.content {
            Content::Shown(entry) => Some(entry),
            Content::Withheld(_) => None,
        }
    }
}

impl Bundle {
    /// A bundle of a task's entries up to its receipt, each with its proof in `checkpoint`.
    pub fn new(
        checkpoint: &Checkpoint,
        proven: impl IntoIterator<Item = (Entry, Vec<Digest>)>,
    ) -> Self {
        let item = |(entry, proof)| Item { content: Content::Shown(entry), proof };
        Self { checkpoint: checkpoint.note().into(), items: proven.into_iter().map(item).collect() }
    }

    /// Leaves out the salt and body of the chosen records.
    ///
    /// A selector that matches nothing is refused, so that a typo does not publish a body.
    pub fn withhold(&mut self, selector: &Selector) -> Result<()> {
        let refuse = |message, hint| Err(Problem::input("bad-withhold", message, hint));
        let Some((receipt, cited)) = self.items.split_last_mut() else { return Ok(()) };
        if selector.matches(receipt.header()) {
            let message = format!("the {} itself cannot be withheld", Receipt::KIND);
            return refuse(message, "It lists the records that the bundle must hold.".to_owned());
        }
        if !cited.iter().any(|item| selector.matches(item.header())) {
            let kinds: std::collections::BTreeSet<&str> =
                cited.iter().map(|item| &*item.header().kind).collect();
            let hint = match selector {
                Selector::Kind(kind) => suggest(kind, kinds),
                Selector::Index(_) => "The receipt's `evidence` lists the indexes.".to_owned(),
            };
            return refuse(format!("this task has no record {selector}"), hint);
        }
        for item in cited.iter_mut().filter(|item| selector.matches(item.header())) {
            item.content = Content::Withheld(item.header().clone());
        }
        Ok(())
    }

    /// The bundle's file, with one entry on each line.
    pub fn to_json(&self) -> Result<String> {
        let mut out = format!(r#"{{"format":"{FORMAT}","checkpoint":"#).into_bytes();
        write_plain(&mut out, &self.checkpoint);
        out.extend(br#","entries":["#);
        for (place, item) in self.items.iter().enumerate() {
            out.extend(if place == 0 { &b"\n{"[..] } else { b",\n{" });
            match &item.content {
                Content::Shown(entry) => entry.write_members(&mut out),
                Content::Withheld(header) => header.write_member(&mut out),
            }
            out.extend(br#","proof":"#);
            write_plain(&mut out, &item.proof);
            out.push(b'}');
        }
        out.extend(b"\n]}\n");
        if out.len() > MAX_BUNDLE_BYTES {
            return Err(too_large("Withhold its largest records, as in `--withhold tool-result`."));
        }
        String::from_utf8(out).map_err(Problem::internal)
    }
}

fn too_large(hint: &str) -> Problem {
    let message = format!("the bundle is over the limit of {} MiB", MAX_BUNDLE_BYTES >> 20);
    Problem::input("bundle-too-large", message, hint)
}

/// Which records of a task to withhold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    /// The one with this index in the ledger.
    Index(u64),
    /// All of this kind.
    Kind(String),
}

impl Selector {
    fn matches(&self, header: &Header) -> bool {
        match self {
            Self::Index(index) => header.index == *index,
            Self::Kind(kind) => header.kind == *kind,
        }
    }
}

impl FromStr for Selector {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let kind = |_| Self::Kind(text.to_lowercase().replace('_', "-"));
        Ok(text.parse().map_or_else(kind, Self::Index))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "with index {index}"),
            Self::Kind(kind) => write!(f, "of kind {}", quoted(kind)),
        }
    }
}
