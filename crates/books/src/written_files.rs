//! The files that tools have written.
//!
//! A model could put an address into a file and then have the operator name that file. So what such
//! a file holds never counts as the operator's word.

use std::path::{Path, PathBuf};

use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::Result;

use crate::database::Database;

const WRITTEN: &str = "written-files";

/// The written files, by their real paths.
pub struct WrittenFiles(Database);

impl WrittenFiles {
    pub(crate) fn new(db: Database) -> Self {
        Self(db)
    }

    /// The write that adds a file.
    pub fn add(&self, path: &Path) -> Result<Write> {
        Write::put(WRITTEN, path.display(), &true)
    }

    /// Whether a tool has written this file, in any task.
    pub async fn contains(&self, path: &Path) -> Result<bool> {
        Ok(self.0.store().get(WRITTEN, &path.display().to_string()).await?.is_some())
    }

    /// Those that are in `folder`, relative to it.
    pub async fn below(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let documents = self.0.store().list(Query::all(WRITTEN)).await?;
        let inside = documents.iter().filter_map(|it| Path::new(&it.key).strip_prefix(folder).ok());
        let mut inside: Vec<_> = inside.map(Path::to_owned).collect();
        inside.sort();
        Ok(inside)
    }
}
