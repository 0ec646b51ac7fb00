//! The files that tools have written. What they hold is never the operator's word.

use std::path::{Path, PathBuf};

use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::Result;

use crate::Context;

const WRITTEN: &str = "written-files";

/// The write that marks a file, given by its real path.
pub(super) fn mark(path: &Path) -> Result<Write> {
    Write::put(WRITTEN, path.display(), &true)
}

impl Context {
    pub(super) async fn was_written(&self, path: &Path) -> Result<bool> {
        Ok(self.gate.store().get(WRITTEN, &path.display().to_string()).await?.is_some())
    }

    /// The files in the project folder that tools have written, in any task, relative to it.
    pub async fn written_files(&self) -> Result<Vec<PathBuf>> {
        let root = self.files().inside(".")?;
        let documents = self.gate.store().list(Query::all(WRITTEN)).await?;
        let paths = documents.iter().map(|document| PathBuf::from(&document.key));
        let mut inside: Vec<_> =
            paths.filter_map(|path| Some(path.strip_prefix(&root).ok()?.to_owned())).collect();
        inside.sort();
        Ok(inside)
    }
}
