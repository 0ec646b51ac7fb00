//! Files that only their owner can read, and the threads that wait on them.

use std::{
    fs::{DirBuilder, File, OpenOptions},
    io,
    path::{Path, PathBuf},
};

use avalanche_ai_types::{Problem, Result};

/// Opens `path` with `options`, creating it and its folders for the owner alone if it is absent.
pub(crate) fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    match (options.create(true).open(path), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => {
            create_folder(parent)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// Creates what is absent of the folder `path`, for the owner alone.
pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Copies a file to a new one for its owner alone, and returns once that is on disk.
pub fn copy_private(from: &Path, to: &Path) -> Result<()> {
    let mut source = File::open(from).map_err(|error| unusable(from, error))?;
    let mut copy = || {
        let mut target = open_private(to, File::options().write(true).create_new(true))?;
        io::copy(&mut source, &mut target)?;
        // A program, such as a compiler that the settings name, must still run.
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let executable = source.metadata()?.permissions().mode() & 0o100;
            target.set_permissions(PermissionsExt::from_mode(0o600 | executable))?;
        }
        target.sync_all()
    };
    copy().map_err(|error| unusable(to, error))
}

/// `path` with `suffix` added to its last part.
pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The problem of a file that cannot be read or written.
pub(crate) fn unusable(path: &Path, cause: impl std::fmt::Display) -> Problem {
    let hint = "Check the file's permissions and the free space on its disk.";
    Problem::failed("storage", format!("cannot use {}: {cause}", path.display()), hint)
}

/// Runs `work` where it may block.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Problem::internal)?
}
