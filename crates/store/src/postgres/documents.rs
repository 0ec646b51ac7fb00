//! The documents' tables.

use std::collections::{BTreeSet, HashMap};

use avalanche_ai_types::{Digest, Problem};
use tokio_postgres::{Client, Row, types::Type};

use super::{Failure, column, unsigned};
use crate::{
    Document, Query, StoreError, Write,
    document::{EVERY, Whole},
    store::signed,
};

/// What stands for a key or a tag in an index.
type Id = [u8; 32];

fn id(collection: &str, name: &str) -> Id {
    Digest::of(&[collection.as_bytes(), &[0], name.as_bytes()]).0
}

pub(super) async fn get(
    db: &Client,
    collection: &str,
    key: &str,
) -> Result<Option<Document>, Failure> {
    let sql = "SELECT key, version, sequence, body FROM documents WHERE id = $1";
    let found = db.query_typed_opt(sql, &[(&id(collection, key).as_slice(), Type::BYTEA)]).await?;
    found.as_ref().map(decode).transpose()
}

pub(super) async fn list(db: &Client, query: &Query) -> Result<Vec<Document>, Failure> {
    let sql = "SELECT key, version, d.sequence, body FROM (
            SELECT document FROM tags t WHERE tag = $1 AND sequence < $2 AND cardinality($3) = (
                SELECT count(*) FROM tags WHERE tag = ANY ($3) AND sequence = t.sequence)
            ORDER BY sequence DESC LIMIT $4
        ) page JOIN documents d ON id = document ORDER BY d.sequence DESC";
    let (first, others) = query.tags.split_first().map_or((EVERY, &[][..]), |(a, b)| (a, b));
    let others: BTreeSet<_> = others.iter().map(|tag| id(query.collection, tag).to_vec()).collect();
    let found = db
        .query_typed(
            sql,
            &[
                (&id(query.collection, first).as_slice(), Type::BYTEA),
                (&query.before.map_or(i64::MAX, signed), Type::INT8),
                (&Vec::from_iter(others), Type::BYTEA_ARRAY),
                (&signed(query.limit as u64), Type::INT8),
            ],
        )
        .await?;
    found.iter().map(decode).collect()
}

pub(super) async fn count(
    db: &Client,
    collection: &str,
    tag: Option<&str>,
) -> Result<u64, Failure> {
    let (sql, tag) = ("SELECT count(*) FROM tags WHERE tag = $1", tag.unwrap_or(EVERY));
    unsigned(&db.query_typed_one(sql, &[(&id(collection, tag).as_slice(), Type::BYTEA)]).await?, 0)
}

fn decode(row: &Row) -> Result<Document, Failure> {
    let key = String::from_utf8(row.try_get(0)?).map_err(Problem::internal)?;
    let (version, sequence) = (unsigned(row, 1)?, unsigned(row, 2)?);
    Ok(Document { key, version, sequence, body: row.try_get(3)? })
}

/// A document as it is before a transaction, without its body.
struct Old {
    version: u64,
    sequence: u64,
    tags: BTreeSet<String>,
}

/// The documents that one transaction changes. It works them out here, and stores only the outcome.
#[derive(Default)]
pub(super) struct Edits {
    old: HashMap<Id, Old>,
    /// Each changed document's collection, and what it has become.
    new: HashMap<Id, (String, Option<Whole>)>,
}

impl Edits {
    /// Reads the documents that `writes` name, in one round trip.
    pub(super) async fn new(db: &Client, writes: Vec<&Write>) -> Result<Self, Failure> {
        let mut edits = Self::default();
        if writes.is_empty() {
            return Ok(edits);
        }
        let sql = "SELECT id, version, sequence, tags FROM documents WHERE id = ANY ($1)";
        let ids = column(&writes, |write| id(write.collection, &write.key).to_vec());
        for row in db.query_typed(sql, &[(&ids, Type::BYTEA_ARRAY)]).await? {
            let id = row.try_get::<_, &[u8]>(0)?.try_into().map_err(Problem::internal)?;
            let tags = serde_json::from_str(row.try_get(3)?).map_err(Problem::internal)?;
            let (version, sequence) = (unsigned(&row, 1)?, unsigned(&row, 2)?);
            edits.old.insert(id, Old { version, sequence, tags });
        }
        Ok(edits)
    }

    pub(super) fn first_conflict(&self, writes: &[Write]) -> Option<StoreError> {
        writes.iter().find_map(|write| {
            write.conflict(self.find(&id(write.collection, &write.key)).map(|(version, _)| version))
        })
    }

    /// `last` is the highest sequence so far.
    pub(super) fn apply(&mut self, write: &Write, last: &mut u64) {
        let id = id(write.collection, &write.key);
        let whole = write.body.clone().map(|body| {
            let (version, sequence) = self.find(&id).unwrap_or_else(|| {
                *last += 1;
                (0, *last)
            });
            let document =
                Document { key: write.key.clone(), version: version + 1, sequence, body };
            let tags = write.tags.iter().cloned().chain([EVERY.to_owned()]).collect();
            Whole { collection: write.collection.to_owned(), document, tags }
        });
        self.new.insert(id, (write.collection.to_owned(), whole));
    }

    /// Adds a document of another store as it is.
    pub(super) fn import(&mut self, whole: Whole) {
        let id = id(&whole.collection, &whole.document.key);
        self.new.insert(id, (whole.collection.clone(), Some(whole)));
    }

    /// A document's version and sequence.
    fn find(&self, id: &Id) -> Option<(u64, u64)> {
        match self.new.get(id) {
            Some((_, new)) => new.as_ref().map(|it| (it.document.version, it.document.sequence)),
            None => self.old.get(id).map(|old| (old.version, old.sequence)),
        }
    }

    pub(super) async fn store(&self, db: &Client) -> Result<(), Failure> {
        if self.new.is_empty() {
            return Ok(());
        }
        let (mut deleted, mut put) = (Vec::new(), Vec::new());
        let (mut old_tags, mut new_tags) = (BTreeSet::new(), BTreeSet::new());
        for (document, (collection, new)) in &self.new {
            let row = |tag: &String, sequence| (id(collection, tag), signed(sequence), document);
            if let Some(old) = self.old.get(document) {
                old_tags.extend(old.tags.iter().map(|tag| row(tag, old.sequence)));
            }
            match new {
                Some(new) => {
                    new_tags.extend(new.tags.iter().map(|tag| row(tag, new.document.sequence)));
                    put.push((document.as_slice(), new));
                }
                None => deleted.push(document.as_slice()),
            }
        }
        let untagged = Vec::from_iter(old_tags.difference(&new_tags));
        let tagged = Vec::from_iter(new_tags.difference(&old_tags));
        let tag_list = |tags| serde_json::Value::from_iter(BTreeSet::<String>::clone(tags));
        db.execute_typed(
            "WITH deleted AS (DELETE FROM documents WHERE id = ANY ($1)),
                untagged AS (
                    DELETE FROM tags WHERE (tag, sequence) IN (SELECT * FROM unnest($2, $3))),
                tagged AS (INSERT INTO tags SELECT * FROM unnest($4, $5, $6))
             INSERT INTO documents SELECT * FROM unnest($7, $8, $9, $10, $11, $12, $13)
             ON CONFLICT (id) DO UPDATE SET (version, sequence, tags, body) =
                (excluded.version, excluded.sequence, excluded.tags, excluded.body)",
            &[
                (&deleted, Type::BYTEA_ARRAY),
                (&column(&untagged, |it| it.0.as_slice()), Type::BYTEA_ARRAY),
                (&column(&untagged, |it| it.1), Type::INT8_ARRAY),
                (&column(&tagged, |it| it.0.as_slice()), Type::BYTEA_ARRAY),
                (&column(&tagged, |it| it.1), Type::INT8_ARRAY),
                (&column(&tagged, |it| it.2.as_slice()), Type::BYTEA_ARRAY),
                (&column(&put, |it| it.0), Type::BYTEA_ARRAY),
                (&column(&put, |it| it.1.collection.as_str()), Type::TEXT_ARRAY),
                (&column(&put, |it| it.1.document.key.as_bytes()), Type::BYTEA_ARRAY),
                (&column(&put, |it| signed(it.1.document.version)), Type::INT8_ARRAY),
                (&column(&put, |it| signed(it.1.document.sequence)), Type::INT8_ARRAY),
                (&column(&put, |it| tag_list(&it.1.tags).to_string()), Type::TEXT_ARRAY),
                (&column(&put, |it| it.1.document.body.as_str()), Type::TEXT_ARRAY),
            ],
        )
        .await?;
        Ok(())
    }
}
