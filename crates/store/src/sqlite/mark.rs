//! A note, outside the database, of how many records it has acknowledged.
//!
//! SQLite takes a damaged or missing write-ahead log for a crash, and silently goes back to an
//! earlier commit, checkpoint and spent approvals included. The mark turns that into an error. It
//! is written after a commit and never synced, so it can lag behind the database but not lead it.

use std::{
    fs::{self, File},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
};

use avalanche_ai_types::Problem;
use rusqlite::Connection;

use super::{Failure, records};
use crate::files::{beside, open_private};

pub(super) struct Mark {
    path: PathBuf,
    file: Option<File>,
}

impl Mark {
    pub(super) fn of(database: &Path) -> Self {
        Self { path: beside(database, "-mark"), file: None }
    }

    pub(super) fn check(&self, db: &Connection) -> Result<(), Failure> {
        // Read first: the database can only grow in between.
        let (marked, size) = (self.read().unwrap_or(0), records::size(db)?);
        if size >= marked {
            return Ok(());
        }
        let message = format!("record {size} is missing: the ledger had {marked}, and has {size}");
        let hint = format!(
            "The database or its -wal file was damaged, edited or replaced by an older copy. \
             Restore a backup. To accept the loss, delete {}.",
            self.path.display(),
        );
        Err(Problem::unverified("ledger-truncated", message, hint).into())
    }

    /// Writes the size twice, so that a reader can tell when it has caught half of a write.
    pub(super) fn set(&mut self, size: u64) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(open_private(&self.path, File::options().write(true))?),
        };
        file.rewind()?;
        file.write_all(format!("{size:020} {size:020}\n").as_bytes())
    }

    fn read(&self) -> Option<u64> {
        let text = fs::read_to_string(&self.path).ok()?;
        let (size, again) = text.trim_end().split_once(' ')?;
        size.parse().ok().filter(|_| size == again)
    }
}
