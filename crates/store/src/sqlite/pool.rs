//! Connections to one database file.

use std::{
    collections::VecDeque,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use avalanche_ai_types::{Problem, Result};
use rusqlite::{Connection, ErrorCode, OpenFlags, config::DbConfig};

use super::{Failure, schema};
use crate::files::{beside, open_private, unusable};

/// How long to wait for another process's write, in pauses of a millisecond.
const BUSY_PAUSES: i32 = 30_000;

/// The first process to open the database reads the whole write-ahead log, so it is kept short.
const LONG_LOG_BYTES: u64 = 1 << 20;

/// What a database answers to a commit after it was moved to PostgreSQL.
pub(super) const MOVED: &str = "moved to PostgreSQL";

pub(super) struct Pool {
    path: PathBuf,
    idle: Mutex<VecDeque<Connection>>,
}

impl Pool {
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        // Closing any handle of a file drops the process's POSIX locks on it, which SQLite relies
        // on, so no thread may connect while another still has the new file open.
        static CREATING: Mutex<()> = Mutex::new(());
        let creating = CREATING.lock().unwrap_or_else(PoisonError::into_inner);
        if !path.exists() {
            // SQLite gives its other files the mode of this one.
            open_private(&path, File::options().append(true)).map_err(|it| unusable(&path, it))?;
        }
        drop(creating);

        let pool = Self { path, idle: Mutex::default() };
        pool.with(|db| {
            schema::migrate(db, &pool.path)?;
            Ok(shorten_log(db, &pool.path)?)
        })?;
        Ok(pool)
    }

    /// Lends a connection to `work`.
    pub(super) fn with<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T, Failure>,
    ) -> Result<T> {
        self.lend(VecDeque::pop_back, VecDeque::push_back, work)
    }

    /// Lends the writer the connection that it had last, where it can. A commit on any other
    /// connection empties a connection's page cache.
    pub(super) fn with_writers<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T, Failure>,
    ) -> Result<T> {
        self.lend(VecDeque::pop_front, VecDeque::push_front, work)
    }

    fn lend<T>(
        &self,
        take: fn(&mut VecDeque<Connection>) -> Option<Connection>,
        put_back: fn(&mut VecDeque<Connection>, Connection),
        work: impl FnOnce(&mut Connection) -> Result<T, Failure>,
    ) -> Result<T> {
        let idle = take(&mut self.idle());
        let mut db =
            idle.map_or_else(|| connect(&self.path), Ok).map_err(|it| self.explain(&it))?;
        let result = work(&mut db);
        // A connection whose rollback failed is closed, which ends its transaction.
        if db.is_autocommit() {
            put_back(&mut self.idle(), db);
        }
        result.map_err(|failure| match failure {
            Failure::Sqlite(error) => self.explain(&error),
            Failure::Problem(problem) => problem,
        })
    }

    fn idle(&self) -> MutexGuard<'_, VecDeque<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn explain(&self, error: &rusqlite::Error) -> Problem {
        let path = self.path.display();
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => {
                let message = format!("another process keeps {path} locked");
                Problem::failed("store-busy", message, "Close the program that has it, then retry.")
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                let hint = "Keep this copy for inspection, and restore a backup.";
                Problem::failed("store-damaged", format!("{path} is damaged: {error}"), hint)
            }
            Some(ErrorCode::ConstraintViolation) if error.to_string() == MOVED => {
                let hint = "Set [store] in config.toml, and restart what still runs without it.";
                Problem::failed("store-moved", format!("{path} was {MOVED}"), hint)
            }
            _ => unusable(&self.path, error),
        }
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut db = Connection::open_with_flags(path, flags)?;
    db.busy_handler(Some(pause))?;
    db.set_prepared_statement_cache_capacity(32);
    // A commit is durable in the log. Folding the log into the file on every exit, and starting a
    // new one on every start, would cost each command three more syncs.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // On macOS, only `fullfsync` gets past the drive's cache.
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
    Ok(db)
}

/// SQLite's own handler backs off to 100 ms, in which a busy neighbour takes the lock again.
pub(super) fn pause(pauses_so_far: i32) -> bool {
    thread::sleep(Duration::from_millis(1));
    pauses_so_far < BUSY_PAUSES
}

/// Folds a long log into the database file, unless that would mean waiting for another process.
fn shorten_log(db: &mut Connection, path: &Path) -> rusqlite::Result<()> {
    if fs::metadata(beside(path, "-wal")).is_ok_and(|log| log.len() > LONG_LOG_BYTES) {
        db.busy_timeout(Duration::ZERO)?;
        db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        db.busy_handler(Some(pause))?;
    }
    Ok(())
}
