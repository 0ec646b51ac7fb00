//! The ABIs that a call can use.

use std::{
    fs,
    path::{Path, PathBuf},
};

use avalanche_ai_chain::abi::{Abis, parse_abi};
use avalanche_ai_types::{Result, text::quoted};

use crate::{caller::Caller, files::read_text, workspace::Workspace};

/// Room for an artifact with its syntax tree.
const MAX_ABI_FILE_BYTES: u64 = 16 << 20;

/// The most files and folders of a project's build output that are looked at.
const MAX_ARTIFACT_ENTRIES: usize = 5000;

/// Folders of dependencies and of build output.
const NOT_OWN_SOURCES: [&str; 8] =
    [".git", "artifacts", "cache", "dependencies", "lib", "node_modules", "out", "target"];

impl Workspace {
    /// The standard ABIs, then the project's artifacts, then `abi`: a file, or the ABI itself.
    /// It reads files, so call it once.
    pub fn abis(&self, caller: &Caller, abi: Option<&str>) -> Result<Abis> {
        let mut abis = Abis::standard().clone();
        for file in self.artifact_files() {
            // Build folders hold other JSON too, which is no fault.
            if let Ok(abi) = read_text(&file, "", MAX_ABI_FILE_BYTES).and_then(|it| parse_abi(&it))
            {
                abis.add(&abi);
            }
        }
        match abi {
            Some(text) if text.trim_start().starts_with(['[', '{']) => abis.add(&parse_abi(text)?),
            Some(path) => {
                let text = self.read_file(caller, path, MAX_ABI_FILE_BYTES)?;
                abis.add(&parse_abi(&text).map_err(|problem| problem.at(quoted(path)))?);
            }
            None => {}
        }
        Ok(abis)
    }

    /// The JSON files of the project's build output.
    pub fn artifact_files(&self) -> Vec<PathBuf> {
        let folder = self.artifacts.as_deref().and_then(|it| self.files.inside(it.to_str()?).ok());
        folder.as_deref().map(json_files).unwrap_or_default()
    }

    /// The project's own Solidity sources, relative to its folder.
    pub fn source_files(&self) -> Vec<PathBuf> {
        let Ok(root) = self.files.inside(".") else { return Vec::new() };
        let files = files_below(&root, "sol", &NOT_OWN_SOURCES);
        files.iter().filter_map(|it| Some(it.strip_prefix(&root).ok()?.to_owned())).collect()
    }
}

fn json_files(folder: &Path) -> Vec<PathBuf> {
    files_below(folder, "json", &["build-info"])
}

/// The files below `folder` and outside the `skipped` ones, in a fixed order. Links are not followed.
fn files_below(folder: &Path, extension: &str, skipped: &[&str]) -> Vec<PathBuf> {
    let (mut folders, mut files, mut budget) =
        (vec![folder.to_owned()], Vec::new(), MAX_ARTIFACT_ENTRIES);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(budget) {
            budget -= 1;
            let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            if kind.is_dir() && !skipped.iter().any(|it| path.ends_with(it)) {
                folders.push(path);
            } else if kind.is_file() && path.extension().is_some_and(|it| it == extension) {
                files.push(path);
            }
        }
    }
    files.sort_unstable();
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn artifacts_are_the_json_files_outside_build_info_up_to_a_limit() {
        let folder = tempfile::tempdir().unwrap();
        let add = |name: &str| {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, "")).unwrap();
            path
        };
        let [nested, top, ..] = ["A.sol/A.json", "B.json", "B.txt", "build-info/1.json"].map(add);
        assert_eq!(json_files(folder.path()), [nested, top]);

        (0..MAX_ARTIFACT_ENTRIES).for_each(|number| drop(add(&format!("A.sol/{number}.json"))));
        let other_entries = ["A.sol", "B.txt", "build-info"].len();
        assert_eq!(json_files(folder.path()).len(), MAX_ARTIFACT_ENTRIES - other_entries);
    }
}
