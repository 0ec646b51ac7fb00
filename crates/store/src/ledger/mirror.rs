//! A JSONL file that follows the ledger.
//!
//! The file is its own cursor: whoever holds its lock reads where it ends and appends what the
//! ledger has beyond that. So any number of processes share it, and a crash only delays it.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::PathBuf,
};

use avalanche_ai_evidence::{Header, MAX_BODY_BYTES};
use avalanche_ai_types::{Problem, Result};
use serde::Deserialize;
use tokio::sync::Mutex;

use crate::{
    Store,
    files::{blocking, open_private, unusable},
};

/// No whole line and torn line together are longer.
const MAX_ENDING_BYTES: u64 = 4 * MAX_BODY_BYTES as u64;

pub(super) struct Mirror {
    path: PathBuf,
    /// How many records this process knows the file to have. `None` until it has looked.
    mirrored: Mutex<Option<u64>>,
}

impl Mirror {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, mirrored: Mutex::default() }
    }

    /// Returns once the file has at least `size` records.
    pub(super) async fn catch_up(&self, store: &dyn Store, size: u64) -> Result<()> {
        let mut mirrored = self.mirrored.lock().await;
        if *mirrored >= Some(size) {
            return Ok(());
        }
        let path = self.path.clone();
        let (mut file, ending) = blocking(move || {
            let locked = || {
                let mut file = open_private(&path, File::options().read(true).append(true))?;
                file.lock()?;
                read_ending(&mut file).map(|ending| (file, ending))
            };
            locked().map_err(|error| unusable(&path, error))
        })
        .await?;

        // Written out again from its last whole line, the ledger must start as the file ends.
        let mut range = first_index(&ending)..store.size().await?;
        let mut present = &ending[..];
        while !range.is_empty() {
            let lines = next_lines(store, &mut range).await?;
            let (old, new) = lines.split_at(present.len().min(lines.len()));
            present = present.strip_prefix(old).ok_or_else(|| self.diverged())?;
            file.write_all(new).map_err(|error| unusable(&self.path, error))?;
        }
        if !present.is_empty() {
            return Err(self.diverged());
        }
        *mirrored = Some(range.end);
        Ok(())
    }

    fn diverged(&self) -> Problem {
        let message = format!("the end of the mirror {} is not in the ledger", self.path.display());
        let hint = "It is another file, or one of the two was changed. Compare it with \
            `avalanche-ai evidence export`, then move it away: a new one will be written.";
        Problem::unverified("mirror-diverged", message, hint)
    }
}

/// The next page of `range` as JSONL. Takes the page off `range`.
pub(super) async fn next_lines(store: &dyn Store, range: &mut Range<u64>) -> Result<Vec<u8>> {
    let rows = store.rows(range.clone()).await?;
    range.start = rows.last().map_or(range.end, |row| row.entry.header.index + 1);
    let mut lines = Vec::new();
    rows.iter().for_each(|row| row.entry.write_line(&mut lines));
    Ok(lines)
}

/// The file from the start of its last whole line, so with any torn line after it.
fn read_ending(file: &mut File) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    let mut window = 4096;
    loop {
        let mut ending = Vec::new();
        file.seek(SeekFrom::Start(length.saturating_sub(window)))?;
        file.take(window).read_to_end(&mut ending)?;
        let mut breaks = ending.iter().enumerate().rev().filter(|(_, byte)| **byte == b'\n');
        match breaks.nth(1) {
            Some((before, _)) => return Ok(ending.split_off(before + 1)),
            None if window >= length.min(MAX_ENDING_BYTES) => return Ok(ending),
            None => window *= 4,
        }
    }
}

/// The index in the first line. Without one, the ending can only be the start of record 0.
fn first_index(ending: &[u8]) -> u64 {
    #[derive(Deserialize)]
    struct Line {
        header: Header,
    }
    let first = Line::deserialize(&mut serde_json::Deserializer::from_slice(ending));
    first.map_or(0, |line| line.header.index)
}
