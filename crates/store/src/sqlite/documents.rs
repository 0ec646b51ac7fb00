//! The documents' tables.

use std::collections::BTreeSet;

use avalanche_ai_types::Problem;
use rusqlite::{Connection, OptionalExtension};

use super::{Failure, matches, signed, unsigned};
use crate::{
    Document, Query, StoreError, Write,
    document::{EVERY, Whole},
    store::{PAGE_BYTES, PAGE_ROWS},
};

pub(super) fn get(
    db: &Connection,
    collection: &str,
    key: &str,
) -> Result<Option<Document>, Failure> {
    let sql = "SELECT key, version, sequence, body FROM documents WHERE collection = ? AND key = ?";
    Ok(db.prepare_cached(sql)?.query_row([collection, key], decode).optional()?)
}

pub(super) fn list(db: &Connection, query: &Query) -> Result<Vec<Document>, Failure> {
    let before = query.before.map_or(i64::MAX, signed);
    let tag = match query.tags.as_slice() {
        [] => EVERY,
        [tag] => tag,
        _ => return list_by_several_tags(db, query, before),
    };
    let mut select = db.prepare_cached(
        "SELECT key, version, t.sequence, body FROM tags t CROSS JOIN documents USING (sequence)
         WHERE t.collection = ? AND t.tag = ? AND t.sequence < ? ORDER BY t.sequence DESC",
    )?;
    let found = select.query_map((query.collection, tag, before), decode)?;
    Ok(found.take(query.limit).collect::<Result<_, _>>()?)
}

fn list_by_several_tags(
    db: &Connection,
    query: &Query,
    before: i64,
) -> Result<Vec<Document>, Failure> {
    let _snapshot = db.unchecked_transaction()?;
    let found = matches::newest(db, query.collection, &query.tags, before, query.limit)?;
    let sql = "SELECT key, version, sequence, body FROM documents WHERE sequence = ?";
    let mut select = db.prepare_cached(sql)?;
    Ok(found.into_iter().map(|it| select.query_row([it], decode)).collect::<Result<_, _>>()?)
}

pub(super) fn count(db: &Connection, collection: &str, tag: Option<&str>) -> Result<u64, Failure> {
    let mut select = db.prepare_cached("SELECT count(*) FROM tags WHERE collection=? AND tag=?")?;
    Ok(select.query_row([collection, tag.unwrap_or(EVERY)], |row| unsigned(row, 0))?)
}

/// The next documents of all collections, in the order of their sequences.
pub(super) fn page_after(db: &Connection, sequence: u64) -> Result<Vec<Whole>, Failure> {
    let mut select = db.prepare_cached(
        "SELECT key, version, sequence, body, collection, tags FROM documents
         WHERE sequence > ? ORDER BY sequence",
    )?;
    let (mut found, mut page, mut bytes) = (select.query([signed(sequence)])?, Vec::new(), 0);
    while let Some(row) = found.next()?.filter(|_| page.len() < PAGE_ROWS && bytes < PAGE_BYTES) {
        let whole = Whole { document: decode(row)?, collection: row.get(4)?, tags: tags(row, 5)? };
        bytes += whole.document.body.len();
        page.push(whole);
    }
    Ok(page)
}

pub(super) fn first_conflict(
    db: &Connection,
    writes: &[Write],
) -> Result<Option<StoreError>, Failure> {
    for write in writes.iter().filter(|write| write.expect.is_some()) {
        if let Some(conflict) = write.conflict(find(db, write)?.map(|old| old.version)) {
            return Ok(Some(conflict));
        }
    }
    Ok(None)
}

pub(super) fn apply(db: &Connection, mut write: Write) -> Result<(), Failure> {
    let old = find(db, &write)?;
    let Some(body) = write.body else {
        let Some(old) = old else { return Ok(()) };
        db.prepare_cached("DELETE FROM documents WHERE sequence = ?")?.execute([old.sequence])?;
        return retag(db, write.collection, old.sequence, &old.tags, &BTreeSet::new());
    };
    write.tags.insert(EVERY.to_owned());
    let tags = serde_json::to_string(&write.tags).map_err(Problem::internal)?;
    if let Some(old) = old {
        let sql = "UPDATE documents SET version = version + 1, tags=?, body=? WHERE sequence = ?";
        db.prepare_cached(sql)?.execute((tags, body, old.sequence))?;
        retag(db, write.collection, old.sequence, &old.tags, &write.tags)
    } else {
        let mut insert = db.prepare_cached("INSERT INTO documents VALUES (NULL, ?, ?, 1, ?, ?)")?;
        let sequence = insert.insert((write.collection, &write.key, tags, body))?;
        retag(db, write.collection, sequence, &BTreeSet::new(), &write.tags)
    }
}

/// A document as it is before a write, without its body.
struct Old {
    sequence: i64,
    version: u64,
    tags: BTreeSet<String>,
}

fn find(db: &Connection, write: &Write) -> rusqlite::Result<Option<Old>> {
    let sql = "SELECT sequence, version, tags FROM documents WHERE collection = ? AND key = ?";
    let found = db.prepare_cached(sql)?.query_row([write.collection, &write.key], |row| {
        Ok(Old { sequence: row.get(0)?, version: unsigned(row, 1)?, tags: tags(row, 2)? })
    });
    found.optional()
}

fn tags(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<BTreeSet<String>> {
    let tags = serde_json::from_str(row.get_ref(column)?.as_str()?);
    Ok(tags.map_err(|error| rusqlite::types::FromSqlError::Other(error.into()))?)
}

fn retag(
    db: &Connection,
    collection: &str,
    sequence: i64,
    old: &BTreeSet<String>,
    new: &BTreeSet<String>,
) -> Result<(), Failure> {
    for tag in old.difference(new) {
        let sql = "DELETE FROM tags WHERE collection = ? AND tag = ? AND sequence = ?";
        db.prepare_cached(sql)?.execute((collection, tag, sequence))?;
    }
    for tag in new.difference(old) {
        let sql = "INSERT OR IGNORE INTO tags VALUES (?, ?, ?)";
        db.prepare_cached(sql)?.execute((collection, tag, sequence))?;
    }
    Ok(())
}

fn decode(row: &rusqlite::Row<'_>) -> rusqlite::Result<Document> {
    let (version, sequence) = (unsigned(row, 1)?, unsigned(row, 2)?);
    Ok(Document { key: row.get(0)?, version, sequence, body: row.get(3)? })
}
