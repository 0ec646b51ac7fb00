//! The ledger's tables.

use std::{
    collections::{HashMap, hash_map},
    ops::Range,
};

use avalanche_ai_evidence::{Draft, Entry, Header, bad_record, tree::Tip};
use avalanche_ai_types::{Digest, Result, TaskId, Timestamp};
use rusqlite::{CachedStatement, Connection, OptionalExtension, params};

use super::{Failure, signed, unsigned};
use crate::{
    Row,
    store::{PAGE_BYTES, PAGE_ROWS},
};

/// Selects what [`decode`] reads.
macro_rules! select_rows {
    ($rest:literal) => {
        concat!(
            "SELECT r.idx, v, prev, time, r.task, kind, digest, completed, salt, body, ",
            "task_start IS s.idx ",
            $rest
        )
    };
}

/// More tasks than a process runs at once.
const MAX_KNOWN_TASKS: usize = 4096;

/// What one transaction leaves for the next, which then need not read it.
#[derive(Default)]
pub(super) struct Known {
    tip: Tip,
    /// The id as it is stored, and the first record, of the tasks that wrote lately.
    tasks: HashMap<TaskId, (String, i64)>,
}

/// Appends records inside one write transaction.
pub(super) struct Appender<'a> {
    db: &'a Connection,
    known: &'a mut Known,
    insert: CachedStatement<'a>,
}

impl<'a> Appender<'a> {
    /// `known` must be dropped unless the transaction is committed.
    pub(super) fn new(db: &'a Connection, known: &'a mut Known) -> Result<Self, Failure> {
        let size = size(db)?;
        if size != known.tip.size() || known.tasks.len() > MAX_KNOWN_TASKS {
            known.tip = Tip::resume(size, &completed(db, &Tip::records(size))?)?;
            known.tasks.clear();
        }
        let insert = db.prepare_cached("INSERT INTO records VALUES (?,?,?,?,?,?,?,?,?,?,?)")?;
        Ok(Self { db, known, insert })
    }

    pub(super) fn append(&mut self, mut draft: Draft) -> Result<Entry, Failure> {
        let Known { tip, tasks } = &mut *self.known;
        let index = signed(tip.size());
        let (task, start) = &*match tasks.entry(draft.task()) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(place) => place.insert(start_of(self.db, draft.task(), index)?),
        };
        if draft.is_receipt() {
            let sql = "SELECT idx FROM records WHERE task_start = ? ORDER BY idx";
            let mut select = self.db.prepare_cached(sql)?;
            let earlier = select.query_map([start], |row| unsigned(row, 0))?;
            draft.cite(earlier.collect::<Result<_, _>>()?)?;
        }

        let entry = draft.seal(tip.size(), tip.last());
        let completed: Vec<_> = tip.push(entry.hash()).iter().map(|hash| hash.0).collect();
        let Header { v, prev, time, kind, digest, .. } = &entry.header;
        self.insert.execute(params![
            index,
            v,
            prev.0,
            time.millis(),
            task,
            kind,
            digest.0,
            start,
            completed.as_flattened(),
            entry.salt(),
            entry.body_text(),
        ])?;
        Ok(entry)
    }
}

/// A task's id as it is stored, and its first record, which is `next` if it has none yet.
fn start_of(db: &Connection, task: TaskId, next: i64) -> rusqlite::Result<(String, i64)> {
    let task = task.to_string();
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO task_starts VALUES (?, ?)")?;
    if insert.execute((&task, next))? == 1 {
        return Ok((task, next));
    }
    let mut select = db.prepare_cached("SELECT idx FROM task_starts WHERE task = ?")?;
    let start = select.query_row([&task], |row| row.get(0))?;
    Ok((task, start))
}

pub(super) fn size(db: &Connection) -> Result<u64, Failure> {
    let sql = "SELECT idx FROM records WHERE idx >= 0 ORDER BY idx DESC LIMIT 1";
    let last = db.prepare_cached(sql)?.query_row([], |row| unsigned(row, 0)).optional()?;
    Ok(last.map_or(0, |last| last + 1))
}

pub(super) fn completed(db: &Connection, indexes: &[u64]) -> Result<Vec<Vec<Digest>>, Failure> {
    // One read transaction for all the lookups, unless the caller has one already.
    let _snapshot = db.is_autocommit().then(|| db.unchecked_transaction()).transpose()?;
    let mut select = db.prepare_cached("SELECT completed FROM records WHERE idx = ?")?;
    let hashes = indexes.iter().map(|&index| {
        let found = select.query_row([signed(index)], |row| Ok(digests(row, 0))).optional()?;
        Ok(found.flatten().unwrap_or_default())
    });
    hashes.collect()
}

pub(super) fn page(db: &Connection, range: Range<u64>) -> Result<Vec<Row>, Failure> {
    let mut select = db.prepare_cached(select_rows!(
        "FROM records r LEFT JOIN task_starts s USING (task)
         WHERE r.idx >= ? AND r.idx < ? ORDER BY r.idx"
    ))?;
    let mut found = select.query([signed(range.start), signed(range.end)])?;
    let (mut rows, mut bytes) = (Vec::new(), 0);
    while rows.len() < PAGE_ROWS && bytes < PAGE_BYTES {
        match found.next()?.map(decode) {
            Some(Ok(row)) => {
                bytes += row.entry.body_text().len();
                rows.push(row);
            }
            Some(Err(malformed)) if rows.is_empty() => return Err(malformed),
            _ => break,
        }
    }
    Ok(rows)
}

pub(super) fn of_task(db: &Connection, task: TaskId) -> Result<Vec<Entry>, Failure> {
    let mut select = db.prepare_cached(select_rows!(
        "FROM task_starts s JOIN records r ON task_start = s.idx WHERE s.task = ? ORDER BY r.idx"
    ))?;
    select.query_and_then([task.to_string()], |row| Ok(decode(row)?.entry))?.collect()
}

pub(super) fn last_of_task(db: &Connection, task: TaskId) -> Result<Option<Entry>, Failure> {
    let mut select = db.prepare_cached(select_rows!(
        "FROM task_starts s JOIN records r ON task_start = s.idx WHERE s.task = ?
         ORDER BY r.idx DESC LIMIT 1"
    ))?;
    select.query_and_then([task.to_string()], |row| Ok(decode(row)?.entry))?.next().transpose()
}

fn decode(row: &rusqlite::Row<'_>) -> Result<Row, Failure> {
    let index = unsigned(row, 0)?;
    let Some(decoded) = columns(index, row) else {
        return Err(bad_record(index, "one of its columns is malformed").into());
    };
    if !row.get::<_, bool>(10)? {
        return Err(bad_record(index, "the index by task disagrees with its header").into());
    }
    Ok(decoded)
}

/// Takes each value only in the spelling that was written, so that no edit goes unnoticed.
fn columns(index: u64, row: &rusqlite::Row<'_>) -> Option<Row> {
    let (millis, task) = (row.get(3).ok()?, row.get_ref(4).ok()?.as_str().ok()?);
    let header = Header {
        index,
        v: row.get(1).ok()?,
        prev: Digest(row.get(2).ok()?),
        time: Some(Timestamp::from_millis(millis)).filter(|time| time.millis() == millis)?,
        task: task.parse().ok().filter(|id: &TaskId| id.to_string() == task)?,
        kind: row.get::<_, String>(5).ok()?.into(),
        digest: Digest(row.get(6).ok()?),
    };
    let entry = Entry::from_parts(header, row.get(8).ok()?, row.get(9).ok()?);
    Some(Row { entry, completed: digests(row, 7)? })
}

fn digests(row: &rusqlite::Row<'_>, column: usize) -> Option<Vec<Digest>> {
    let (hashes, rest) = row.get_ref(column).ok()?.as_blob().ok()?.as_chunks();
    rest.is_empty().then(|| hashes.iter().copied().map(Digest).collect())
}
