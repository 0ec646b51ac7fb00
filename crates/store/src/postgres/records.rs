//! The ledger's table.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use avalanche_ai_evidence::{Draft, Entry, Header, bad_record, tree::Tip};
use avalanche_ai_types::{Digest, Result, TaskId, Timestamp};
use futures::try_join;
use tokio_postgres::{Client, types::Type};

use super::{Failure, column, unsigned};
use crate::{
    Row,
    store::{PAGE_BYTES, PAGE_ROWS, signed},
};

/// Seals records inside one write transaction.
pub(super) struct Appender {
    tip: Tip,
    /// The records so far of each task that has a receipt to come.
    cited: HashMap<TaskId, Vec<u64>>,
}

impl Appender {
    /// Reads what `drafts` need, in one round trip.
    pub(super) async fn new(db: &Client, drafts: Vec<&Draft>) -> Result<Self, Failure> {
        let ending: Vec<_> =
            drafts.iter().filter(|it| it.is_receipt()).map(|it| it.task()).collect();
        let (tip, cited) = try_join!(tip(db), indexes_of(db, &ending))?;
        Ok(Self { tip, cited })
    }

    pub(super) fn size(&self) -> u64 {
        self.tip.size()
    }

    pub(super) fn append(&mut self, mut draft: Draft) -> Result<Row> {
        if let Some(earlier) = self.cited.get_mut(&draft.task()) {
            if draft.is_receipt() {
                draft.cite(earlier.clone())?;
            }
            earlier.push(self.tip.size());
        }
        let entry = draft.seal(self.tip.size(), self.tip.last());
        Ok(Row { completed: self.tip.push(entry.hash()), entry })
    }
}

/// Finds the records of [`Tip::records`] without a round trip for the size.
async fn tip(db: &Client) -> Result<Tip, Failure> {
    let sql = "SELECT idx, completed FROM records WHERE idx = ANY (ARRAY(
        SELECT (size >> level << level) - 1
        FROM (SELECT max(idx) + 1 AS size FROM records) ledger, generate_series(0, 62) level
        WHERE (size >> level) & 1 = 1))";
    let found = by_index(&db.query_typed(sql, &[]).await?)?;
    let size = found.last_key_value().map_or(0, |(last, _)| last + 1);
    Ok(Tip::resume(size, &in_order(&found, &Tip::records(size)))?)
}

async fn indexes_of(db: &Client, tasks: &[TaskId]) -> Result<HashMap<TaskId, Vec<u64>>, Failure> {
    if tasks.is_empty() {
        return Ok(HashMap::new());
    }
    let sql = "SELECT ARRAY(SELECT idx FROM records WHERE task = wanted ORDER BY idx)
        FROM unnest($1) WITH ORDINALITY AS tasks (wanted, place) ORDER BY place";
    let ids = column(tasks, TaskId::to_string);
    let found = db.query_typed(sql, &[(&ids, Type::TEXT_ARRAY)]).await?;
    let lists = tasks.iter().zip(found).map(|(task, row)| {
        Ok((*task, row.try_get::<_, Vec<i64>>(0)?.into_iter().map(i64::unsigned_abs).collect()))
    });
    lists.collect()
}

pub(super) async fn insert(db: &Client, rows: &[&Row]) -> Result<(), Failure> {
    if rows.is_empty() {
        return Ok(());
    }
    let headers = column(rows, |row| &row.entry.header);
    let joined = |row: &&Row| row.completed.iter().flat_map(|hash| hash.0).collect::<Vec<u8>>();
    db.execute_typed(
        "INSERT INTO records SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        &[
            (&column(&headers, |it| signed(it.index)), Type::INT8_ARRAY),
            (&column(&headers, |it| i64::from(it.v)), Type::INT8_ARRAY),
            (&column(&headers, |it| it.prev.0.as_slice()), Type::BYTEA_ARRAY),
            (&column(&headers, |it| it.time.millis()), Type::INT8_ARRAY),
            (&column(&headers, |it| it.task.to_string()), Type::TEXT_ARRAY),
            (&column(&headers, |it| &*it.kind), Type::TEXT_ARRAY),
            (&column(&headers, |it| it.digest.0.as_slice()), Type::BYTEA_ARRAY),
            (&column(rows, joined), Type::BYTEA_ARRAY),
            (&column(rows, |it| it.entry.salt().as_slice()), Type::BYTEA_ARRAY),
            (&column(rows, |it| it.entry.body_text()), Type::TEXT_ARRAY),
        ],
    )
    .await?;
    Ok(())
}

pub(super) async fn size(db: &Client) -> Result<u64, Failure> {
    unsigned(&db.query_typed_one("SELECT coalesce(max(idx) + 1, 0) FROM records", &[]).await?, 0)
}

pub(super) async fn completed(db: &Client, indexes: &[u64]) -> Result<Vec<Vec<Digest>>, Failure> {
    let sql = "SELECT idx, completed FROM records WHERE idx = ANY ($1)";
    let wanted = column(indexes, |index| signed(*index));
    let found = db.query_typed(sql, &[(&wanted, Type::INT8_ARRAY)]).await?;
    Ok(in_order(&by_index(&found)?, indexes))
}

pub(super) async fn page(db: &Client, range: Range<u64>) -> Result<Vec<Row>, Failure> {
    let sql = "SELECT * FROM (
            SELECT *, sum(octet_length(body)) OVER (ORDER BY idx) - octet_length(body) AS before
            FROM (SELECT * FROM records WHERE idx >= $1 AND idx < $2 ORDER BY idx LIMIT $3) page
        ) sized WHERE before < $4 ORDER BY idx";
    let bounds = [range.start, range.end, PAGE_ROWS as u64, PAGE_BYTES as u64].map(signed);
    let mut rows = Vec::new();
    for found in db.query_typed(sql, &column(&bounds, |it| (it as _, Type::INT8))).await? {
        match decode(&found) {
            Ok(row) => rows.push(row),
            Err(malformed) if rows.is_empty() => return Err(malformed),
            Err(_) => break,
        }
    }
    Ok(rows)
}

pub(super) async fn of_task(db: &Client, task: TaskId) -> Result<Vec<Entry>, Failure> {
    let sql = "SELECT * FROM records WHERE task = $1 ORDER BY idx";
    let found = db.query_typed(sql, &[(&task.to_string(), Type::TEXT)]).await?;
    found.iter().map(|row| Ok(decode(row)?.entry)).collect()
}

pub(super) async fn last_of_task(db: &Client, task: TaskId) -> Result<Option<Entry>, Failure> {
    let sql = "SELECT * FROM records WHERE task = $1 ORDER BY idx DESC LIMIT 1";
    let found = db.query_typed(sql, &[(&task.to_string(), Type::TEXT)]).await?;
    found.first().map(|row| Ok(decode(row)?.entry)).transpose()
}

fn by_index(found: &[tokio_postgres::Row]) -> Result<BTreeMap<u64, Vec<Digest>>, Failure> {
    found.iter().map(|row| Ok((unsigned(row, 0)?, digests(row, 1).unwrap_or_default()))).collect()
}

fn in_order(found: &BTreeMap<u64, Vec<Digest>>, indexes: &[u64]) -> Vec<Vec<Digest>> {
    column(indexes, |index| found.get(index).cloned().unwrap_or_default())
}

fn decode(row: &tokio_postgres::Row) -> Result<Row, Failure> {
    let index = unsigned(row, 0)?;
    columns(index, row).ok_or_else(|| bad_record(index, "one of its columns is malformed").into())
}

/// Takes each value only in the spelling that was written, so that no edit goes unnoticed.
fn columns(index: u64, row: &tokio_postgres::Row) -> Option<Row> {
    let bytes = |column: usize| row.try_get::<_, &[u8]>(column).ok();
    let (millis, task): (i64, &str) = (row.try_get(3).ok()?, row.try_get(4).ok()?);
    let header = Header {
        index,
        v: row.try_get::<_, i64>(1).ok()?.try_into().ok()?,
        prev: Digest(bytes(2)?.try_into().ok()?),
        time: Some(Timestamp::from_millis(millis)).filter(|time| time.millis() == millis)?,
        task: task.parse().ok().filter(|id: &TaskId| id.to_string() == task)?,
        kind: row.try_get::<_, String>(5).ok()?.into(),
        digest: Digest(bytes(6)?.try_into().ok()?),
    };
    let entry = Entry::from_parts(header, bytes(8)?.try_into().ok()?, row.try_get(9).ok()?);
    Some(Row { entry, completed: digests(row, 7)? })
}

fn digests(row: &tokio_postgres::Row, column: usize) -> Option<Vec<Digest>> {
    let (hashes, rest) = row.try_get::<_, &[u8]>(column).ok()?.as_chunks();
    rest.is_empty().then(|| hashes.iter().copied().map(Digest).collect())
}
