//! Finds the documents that have all of several tags, by leapfrogging through each tag's index.

use rusqlite::{Connection, Result};

/// Entries read in one visit to the index. Reading on is far cheaper than seeking again.
const CHUNK: usize = 128;

/// The sequences, newest first, of at most `limit` documents before `before` that have every tag.
pub(super) fn newest(
    db: &Connection,
    collection: &str,
    tags: &[String],
    before: i64,
    limit: usize,
) -> Result<Vec<i64>> {
    let mut cursors: Vec<_> = tags.iter().map(|tag| Cursor::new(db, collection, tag)).collect();
    let (mut found, mut candidate) = (Vec::new(), before.saturating_sub(1));
    while found.len() < limit && !cursors.is_empty() {
        let proposed = candidate;
        for cursor in &mut cursors {
            let Some(sequence) = cursor.at_or_before(candidate)? else { return Ok(found) };
            candidate = sequence;
        }
        if candidate == proposed {
            found.push(candidate);
            candidate = candidate.saturating_sub(1);
        }
    }
    Ok(found)
}

/// A place in one tag's index, which only moves towards older documents.
struct Cursor<'a> {
    db: &'a Connection,
    collection: &'a str,
    tag: &'a str,
    ahead: std::vec::IntoIter<i64>,
}

impl<'a> Cursor<'a> {
    fn new(db: &'a Connection, collection: &'a str, tag: &'a str) -> Self {
        Self { db, collection, tag, ahead: Vec::new().into_iter() }
    }

    fn at_or_before(&mut self, sequence: i64) -> Result<Option<i64>> {
        while self.peek().is_some_and(|next| next > sequence) {
            self.ahead.next();
        }
        if self.peek().is_none() {
            let mut select = self.db.prepare_cached(
                "SELECT sequence FROM tags WHERE collection = ? AND tag = ? AND sequence <= ?
                 ORDER BY sequence DESC",
            )?;
            let rows = select.query_map((self.collection, self.tag, sequence), |row| row.get(0))?;
            self.ahead = rows.take(CHUNK).collect::<Result<Vec<_>>>()?.into_iter();
        }
        Ok(self.peek())
    }

    fn peek(&self) -> Option<i64> {
        self.ahead.as_slice().first().copied()
    }
}
