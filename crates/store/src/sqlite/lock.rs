//! Named locks as locked files, which the operating system releases when their process dies.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use crate::files::open_private;

pub(super) struct LockFile {
    file: File,
    path: PathBuf,
}

pub(super) fn try_lock(path: &Path) -> io::Result<Option<LockFile>> {
    loop {
        let file = open_private(path, File::options().write(true))?;
        match file.try_lock() {
            Ok(()) if is_linked(&file)? => return Ok(Some(LockFile { file, path: path.into() })),
            // Its last holder removed it after we had opened it.
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        // A file that stays behind does no harm, and only on Unix can a rival see that it is gone.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
        // Closing is not enough while a child that is being started shares the handle.
        let _ = self.file.unlock();
    }
}

#[cfg(unix)]
fn is_linked(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) > 0)
}

#[cfg(not(unix))]
fn is_linked(_: &File) -> io::Result<bool> {
    Ok(true)
}
