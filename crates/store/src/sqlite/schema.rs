//! Creating the tables and bringing them up to date.

use std::path::Path;

use avalanche_ai_types::Problem;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::{Failure, pool::pause};

/// The schema's version is the number of these that have run. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("1-initial.sql")];

pub(super) fn migrate(db: &mut Connection, path: &Path) -> Result<(), Failure> {
    if pending(db, path)?.is_empty() {
        return Ok(());
    }
    use_write_ahead_log(db)?;
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have been first.
    for migration in pending(&transaction, path)? {
        transaction.execute_batch(migration)?;
    }
    transaction.execute_batch(&format!("PRAGMA user_version = {}", MIGRATIONS.len()))?;
    Ok(transaction.commit()?)
}

fn pending(db: &Connection, path: &Path) -> Result<&'static [&'static str], Failure> {
    let version: i64 = db.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    usize::try_from(version).ok().and_then(|done| MIGRATIONS.get(done..)).ok_or_else(|| {
        let (path, known) = (path.display(), MIGRATIONS.len());
        let message =
            format!("{path} has schema version {version}, and this program knows {known}");
        Problem::failed("store-too-new", message, "Upgrade avalanche-ai.").into()
    })
}

/// Changing the mode upgrades a read lock, for which SQLite does not call the busy handler.
fn use_write_ahead_log(db: &Connection) -> rusqlite::Result<()> {
    let mut pauses = 0;
    loop {
        match db.query_row("PRAGMA journal_mode = WAL", [], |_| Ok(())) {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && pause(pauses) =>
            {
                pauses += 1;
            }
            done => return done,
        }
    }
}
