//! One transaction for many batches, in two round trips: one reads, and one writes and commits.
//!
//! The client sends a statement when its future is first polled, and `futures`' joins poll in the
//! order written, so the statements of one join travel together and run in that order.

use avalanche_ai_evidence::Entry;
use avalanche_ai_types::{Problem, random_bytes};
use futures::{TryFutureExt, try_join};
use tokio_postgres::{Client, types::Type};

use super::{
    Failure, TAKE_TURN,
    documents::Edits,
    records::{self, Appender},
    unsigned,
};
use crate::{Batch, Row, StoreError, store::signed};

/// How many later commits may pass before a server can no longer find out whether its own did.
const KEPT_COMMITS: u64 = 100_000;

pub(super) type Outcome = Result<Vec<Entry>, StoreError>;

/// A transaction that has the ledger's turn and knows what it will write.
pub(super) struct Group {
    /// The ledger's size before it, and after it.
    pub(super) sizes: (u64, u64),
    stamp: Stamp,
    edits: Edits,
    rows: Vec<Result<Vec<Row>, StoreError>>,
}

impl Group {
    /// A conflict is found before its batch changes anything, and so leaves the others alone.
    pub(super) async fn begin(db: &Client, batches: &[&Batch]) -> Result<Self, Failure> {
        let drafts = batches.iter().flat_map(|batch| &batch.records).collect();
        let writes = batches.iter().flat_map(|batch| &batch.writes).collect();
        let ((), mut stamp, mut appender, mut edits) = try_join!(
            db.batch_execute(TAKE_TURN).err_into(),
            Stamp::next(db),
            Appender::new(db, drafts),
            Edits::new(db, writes),
        )?;
        let (before, mut rows) = (appender.size(), Vec::new());
        for Batch { records, writes } in batches {
            if let Some(conflict) = edits.first_conflict(writes) {
                rows.push(Err(conflict));
                continue;
            }
            writes.iter().for_each(|write| edits.apply(write, &mut stamp.sequence));
            let sealed = records.iter().map(|draft| appender.append(draft.clone()));
            rows.push(Ok(sealed.collect::<Result<_, _>>()?));
        }
        Ok(Self { sizes: (before, appender.size()), stamp, edits, rows })
    }

    /// A statement that the server refuses turns the `COMMIT` behind it into a rollback, and one
    /// that cannot be sent ends the join before the `COMMIT` is.
    pub(super) async fn commit(&self, db: &Client) -> Result<(), Failure> {
        let rows: Vec<&Row> = self.rows.iter().flatten().flatten().collect();
        try_join!(
            records::insert(db, &rows),
            self.edits.store(db),
            self.stamp.store(db),
            db.batch_execute("COMMIT").err_into(),
        )?;
        Ok(())
    }

    /// Whether it was committed, asked on another session after its own was lost.
    ///
    /// Its transaction had the turn, so once this one has, that one has ended either way.
    pub(super) async fn was_committed(&self, db: &Client) -> Result<bool, Failure> {
        let sql = "SELECT (SELECT token = $2 FROM commits WHERE number = $1), min(number) > $1
            FROM commits";
        let (number, token) = (signed(self.stamp.number), self.stamp.token.as_slice());
        let stamp = [(&number as _, Type::INT8), (&token as _, Type::BYTEA)];
        let ((), found, ()) = try_join!(
            db.batch_execute(TAKE_TURN),
            db.query_typed_one(sql, &stamp),
            db.batch_execute("ROLLBACK"),
        )?;
        if found.try_get(1)? {
            return Err(Problem::internal("the commit is too far back to look up").into());
        }
        Ok(found.try_get::<_, Option<bool>>(0)? == Some(true))
    }

    pub(super) fn outcomes(self) -> Vec<Outcome> {
        let entries = |rows: Vec<Row>| rows.into_iter().map(|row| row.entry).collect();
        self.rows.into_iter().map(|rows| rows.map(entries)).collect()
    }
}

/// A transaction's row in `commits`.
pub(super) struct Stamp {
    number: u64,
    token: [u8; 16],
    /// The highest sequence that any document has had.
    pub(super) sequence: u64,
}

impl Stamp {
    pub(super) async fn next(db: &Client) -> Result<Self, Failure> {
        let sql = "SELECT number + 1, sequence FROM commits ORDER BY number DESC LIMIT 1";
        let last = db.query_typed_one(sql, &[]).await?;
        Ok(Self {
            number: unsigned(&last, 0)?,
            token: random_bytes()?,
            sequence: unsigned(&last, 1)?,
        })
    }

    pub(super) async fn store(&self, db: &Client) -> Result<(), Failure> {
        db.execute_typed(
            "WITH forgotten AS (DELETE FROM commits WHERE number = $1 - $4)
             INSERT INTO commits VALUES ($1, $2, $3)",
            &[
                (&signed(self.number), Type::INT8),
                (&self.token.as_slice(), Type::BYTEA),
                (&signed(self.sequence), Type::INT8),
                (&signed(KEPT_COMMITS), Type::INT8),
            ],
        )
        .await?;
        Ok(())
    }
}
