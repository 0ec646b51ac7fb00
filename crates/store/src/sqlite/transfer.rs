//! Taking a whole database elsewhere: to a backup, or to PostgreSQL.

use std::{fs::File, path::Path};

use avalanche_ai_evidence::tree::Tip;
use avalanche_ai_types::{Problem, Result};
use rusqlite::Connection;

use super::{
    Failure, documents,
    mark::Mark,
    pool::{MOVED, Pool},
    records,
};
use crate::{
    PostgresUrl,
    files::{blocking, open_private, unusable},
    postgres::Import,
};

/// Writes the database at `from`, as it is at one moment, to the single new file `to`.
///
/// Other processes go on committing meanwhile.
pub async fn back_up(from: &Path, to: &Path) -> Result<()> {
    let (from, to) = (from.to_owned(), to.to_owned());
    blocking(move || {
        let name = to.to_str().ok_or_else(|| unusable(&to, "its name is not UTF-8"))?;
        let new = open_private(&to, File::options().write(true).create_new(true));
        drop(new.map_err(|error| unusable(&to, error))?);
        checked(&from)?.with(|db| Ok(db.execute("VACUUM INTO ?", [name])?))?;
        // The copy has the plain journal, and only a migration would change that.
        let copy = Pool::open(to.clone())?;
        copy.with(|db| Ok(db.query_row("PRAGMA journal_mode = WAL", [], |_| Ok(()))?))
    })
    .await
}

/// Copies the database at `from` into the empty one at `to`, checking each record on the way.
///
/// Nothing can commit to `from` meanwhile, nor ever after: two ledgers that both went on would
/// each spend the same approvals and caps. `progress` is told how many records are copied, of how many.
pub async fn move_to_postgres(
    from: &Path,
    to: &PostgresUrl,
    mut progress: impl FnMut(u64, u64) + Send + 'static,
) -> Result<()> {
    let (from, mut import) = (from.to_owned(), Import::begin(to).await?);
    let executor = tokio::runtime::Handle::current();
    blocking(move || {
        checked(&from)?.with(|db| {
            let frozen = db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
            let (size, mut tip) = (records::size(&frozen)?, Tip::default());
            while tip.size() < size {
                let rows = records::page(&frozen, tip.size()..size)?;
                rows.iter().try_for_each(|row| tip.push_checked(&row.entry, &row.completed))?;
                executor.block_on(import.add_rows(&rows))?;
                progress(tip.size(), size);
            }
            let mut page = documents::page_after(&frozen, 0)?;
            while let Some(last) = page.last().map(|it| it.document.sequence) {
                executor.block_on(import.add_documents(page))?;
                page = documents::page_after(&frozen, last)?;
            }
            seal(&frozen)?;
            executor.block_on(import.commit())?;
            let hint = "Move the SQLite file away, so that nothing commits to it.";
            frozen.commit().map_err(|error| {
                let message = format!("the copy is whole, but its source is still open: {error}");
                Problem::failed("storage", message, hint).into()
            })
        })
    })
    .await
}

fn checked(path: &Path) -> Result<Pool> {
    let pool = Pool::open(path.to_owned())?;
    pool.with(|db| Mark::of(path).check(db))?;
    Ok(pool)
}

/// Triggers also stop the processes that have the file open already.
fn seal(db: &Connection) -> Result<(), Failure> {
    let changes =
        ["INSERT ON records", "INSERT ON documents", "UPDATE ON documents", "DELETE ON documents"];
    for (number, change) in changes.iter().enumerate() {
        db.execute_batch(&format!(
            "CREATE TRIGGER IF NOT EXISTS moved_{number} BEFORE {change}
             BEGIN SELECT raise(ABORT, '{MOVED}'); END"
        ))?;
    }
    Ok(())
}
