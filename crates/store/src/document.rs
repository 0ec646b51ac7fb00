//! Versioned JSON documents, in named collections.

use std::collections::BTreeSet;

use avalanche_ai_types::{Problem, Result, text::quoted};
use serde::{Serialize, de::DeserializeOwned};

use crate::StoreError;

/// The tag that every document has.
pub(crate) const EVERY: &str = "";

/// A stored document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    /// Its key in its collection.
    pub key: String,
    /// 1 when it is inserted, and one more with each put.
    pub version: u64,
    /// Its place in the order of first insertion.
    pub sequence: u64,
    /// Its JSON text.
    pub body: String,
}

impl Document {
    /// Parses the body.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.body).map_err(|error| {
            let message = format!("stored document {} is unreadable: {error}", quoted(&self.key));
            let hint =
                "It was edited, or written by a newer version. Upgrade, or restore a backup.";
            Problem::failed("bad-document", message, hint)
        })
    }
}

/// A document with all that a store keeps of it.
pub(crate) struct Whole {
    pub(crate) collection: String,
    pub(crate) document: Document,
    /// Its tags, with [`EVERY`].
    pub(crate) tags: BTreeSet<String>,
}

/// What must be true of a document, before its batch, for the batch to be committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    /// There is none under the key.
    Absent,
    /// It has this version.
    Version(u64),
}

/// A change to one document.
#[derive(Clone, Debug)]
pub struct Write {
    pub(crate) collection: &'static str,
    pub(crate) key: String,
    /// `None` deletes.
    pub(crate) body: Option<String>,
    pub(crate) tags: BTreeSet<String>,
    pub(crate) expect: Option<Expect>,
}

impl Write {
    /// Inserts the document, or replaces it and all its tags.
    pub fn put(
        collection: &'static str,
        key: impl ToString,
        body: &impl Serialize,
    ) -> Result<Self> {
        let body = serde_json::to_string(body).map_err(Problem::internal)?;
        Ok(Self { body: Some(body), ..Self::delete(collection, key) })
    }

    /// Deletes the document, if there is one.
    pub fn delete(collection: &'static str, key: impl ToString) -> Self {
        Self { collection, key: key.to_string(), body: None, tags: BTreeSet::new(), expect: None }
    }

    /// Adds tags by which a [`Query`] finds the document.
    #[must_use]
    pub fn tags(mut self, tags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Makes the whole batch depend on `expect`.
    #[must_use]
    pub fn expect(mut self, expect: Expect) -> Self {
        self.expect = Some(expect);
        self
    }

    /// Has the write apply whatever is stored under its key.
    #[must_use]
    pub fn regardless(self) -> Self {
        Self { expect: None, ..self }
    }

    /// The conflict, if a document of version `found` is not what this write expects.
    pub(crate) fn conflict(&self, found: Option<u64>) -> Option<StoreError> {
        (self.expect? != found.map_or(Expect::Absent, Expect::Version))
            .then(|| StoreError::Conflict { collection: self.collection, key: self.key.clone() })
    }
}

/// A page of one collection, newest first.
#[derive(Clone, Debug)]
pub struct Query {
    /// The collection.
    pub collection: &'static str,
    /// Tags that must all be present. PostgreSQL searches the first, so put the rarest there.
    pub tags: Vec<String>,
    /// Only documents with a lower [`Document::sequence`].
    pub before: Option<u64>,
    /// The most documents to return.
    pub limit: usize,
}

impl Query {
    /// Every document of `collection`.
    pub fn all(collection: &'static str) -> Self {
        Self { collection, tags: Vec::new(), before: None, limit: usize::MAX }
    }

    /// Only those that also have `tag`.
    #[must_use]
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }
}
