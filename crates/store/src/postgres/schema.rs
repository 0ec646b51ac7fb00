//! Creating the tables and bringing them up to date.

use avalanche_ai_types::Problem;
use tokio_postgres::{Client, error::SqlState};

use super::{Failure, PostgresUrl, TAKE_TURN};

/// The schema's version is the number of these that have run. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("1-initial.sql")];

/// After a failure the client must be dropped, which ends its transaction.
pub(super) async fn migrate(db: &Client, url: &PostgresUrl) -> Result<(), Failure> {
    match pending(db, url).await {
        Ok([]) => return Ok(()),
        Ok(_) => {}
        Err(Failure::Postgres(error)) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => {}
        Err(failure) => return Err(failure),
    }
    let encoding: String = db.query_typed_one("SHOW server_encoding", &[]).await?.try_get(0)?;
    if encoding != "UTF8" {
        let message = format!("the database {url} has the encoding {encoding}");
        let hint = "Make one with CREATE DATABASE … ENCODING 'UTF8' TEMPLATE template0.";
        return Err(Problem::failed("store-refused", message, hint).into());
    }
    db.batch_execute(TAKE_TURN).await?;
    // Apart from the turn, so that it sees the tables of a server that was first.
    db.batch_execute(
        "CREATE SCHEMA IF NOT EXISTS avalanche_ai;
         CREATE TABLE IF NOT EXISTS migrations (version integer PRIMARY KEY)",
    )
    .await?;
    for migration in pending(db, url).await? {
        db.batch_execute(migration).await?;
        db.batch_execute("INSERT INTO migrations SELECT count(*) + 1 FROM migrations").await?;
    }
    Ok(db.batch_execute("COMMIT").await?)
}

async fn pending(db: &Client, url: &PostgresUrl) -> Result<&'static [&'static str], Failure> {
    let sql = "SELECT coalesce(max(version), 0) FROM migrations";
    let version: i32 = db.query_typed_one(sql, &[]).await?.try_get(0)?;
    usize::try_from(version).ok().and_then(|done| MIGRATIONS.get(done..)).ok_or_else(|| {
        let known = MIGRATIONS.len();
        let message = format!("{url} has schema version {version}, and this program knows {known}");
        Problem::failed("store-too-new", message, "Upgrade avalanche-ai.").into()
    })
}
