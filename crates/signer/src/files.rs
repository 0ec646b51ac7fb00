//! Owner-only files that appear whole or not at all.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use avalanche_ai_signer_client::{AccountFolder, file_problem};
use avalanche_ai_types::{Problem, Result};
use serde::Serialize;
use tempfile::{NamedTempFile, TempDir};

/// Makes a folder and its parents, for the owner alone.
pub(crate) fn create_folder(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(|error| file_problem(path, error))
}

/// A new owner-only folder in `parent`, which is removed when dropped.
pub(crate) fn scratch_folder(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir_in(parent)
}

pub(crate) fn json(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value).map_err(Problem::internal)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// Writes `path` durably, with mode 0600, in place of what was there.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = staged(path, bytes).and_then(|file| Ok(file.persist(path)?));
    written.and_then(|_| sync_parent(path)).map_err(|error| file_problem(path, error))
}

/// As [`replace`], but returns false and changes nothing if `path` exists.
pub(crate) fn create(path: &Path, bytes: &[u8]) -> Result<bool> {
    let written = staged(path, bytes).and_then(|file| Ok(file.persist_noclobber(path)?));
    match written.and_then(|_| sync_parent(path)) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(file_problem(path, error)),
    }
}

fn staged(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Makes a rename durable, where the platform needs and allows that.
pub(crate) fn sync_parent(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(parent) if cfg!(unix) => fs::File::open(parent)?.sync_all(),
        _ => Ok(()),
    }
}

/// Keeps other processes out of an account's enrolment and journal until the result is dropped.
pub(crate) fn lock(account: &AccountFolder) -> Result<fs::File> {
    let path = account.lock();
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).write(true).truncate(false).open(&path);
    file.and_then(|file| file.lock().map(|()| file)).map_err(|error| file_problem(&path, error))
}
