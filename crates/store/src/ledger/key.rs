//! The file with the ledger's private key.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use avalanche_ai_evidence::LedgerKey;
use avalanche_ai_types::{Problem, Result};
use tempfile::NamedTempFile;
use tokio::sync::OnceCell;

use crate::files::{create_folder, unusable};

const LOST: &str = "Restore the file from a backup, or copy it from another server of the team. If \
    it is lost for good, `avalanche-ai evidence key --adopt` signs the ledger with a new key.";

pub(super) struct KeyFile {
    path: PathBuf,
    key: OnceCell<LedgerKey>,
}

impl KeyFile {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, key: OnceCell::new() }
    }

    /// The key of a ledger that has been signed before.
    pub(super) async fn get(&self) -> Result<&LedgerKey> {
        let missing = || {
            let message = format!("the ledger's key, {}, is missing", self.path.display());
            Problem::failed("ledger-key-missing", message, LOST)
        };
        self.key.get_or_try_init(async || self.read()?.ok_or_else(missing)).await
    }

    pub(super) async fn get_or_create(&self) -> Result<&LedgerKey> {
        if !self.key.initialized() && !self.path.exists() {
            let key = LedgerKey::generate()?;
            create(&self.path, &key).map_err(|error| unusable(&self.path, error))?;
        }
        self.get().await
    }

    /// Says what it means here that the stored checkpoint does not open with this key.
    pub(super) fn explain(&self, problem: Problem) -> Problem {
        if problem.code == "wrong-key" {
            let message = format!("the ledger was not signed with {}", self.path.display());
            Problem::unverified("wrong-key", message, LOST)
        } else {
            problem.at("the ledger's stored checkpoint")
        }
    }

    fn read(&self) -> Result<Option<LedgerKey>> {
        match fs::read_to_string(&self.path) {
            Ok(text) => text.parse().map(Some).map_err(|it: Problem| it.at(self.path.display())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(unusable(&self.path, error)),
        }
    }
}

/// Makes the file whole, owner-only and durable before anything is signed, unless a rival is first.
fn create(path: &Path, key: &str) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    create_folder(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(key.as_bytes())?;
    file.as_file().sync_all()?;
    if let Err(refused) = file.persist_noclobber(&path)
        && refused.error.kind() != io::ErrorKind::AlreadyExists
    {
        return Err(refused.error);
    }
    // Elsewhere a folder cannot be opened, and so not synced.
    if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
}
