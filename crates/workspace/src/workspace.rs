//! Reading files on a caller's behalf.

use std::path::PathBuf;

use avalanche_ai_types::{Result, text::quoted};

use crate::{
    caller::Caller,
    directory::Directory,
    files::{self, Files},
    project::check_project,
    spreadsheet::Document,
};

/// What a task knows of the operator and the working directory.
#[derive(Debug)]
pub struct Workspace {
    /// Names for addresses.
    pub directory: Directory,
    /// The project folder.
    pub files: Files,
    /// Where a Foundry or Hardhat project in that folder keeps its build artifacts.
    pub artifacts: Option<PathBuf>,
    /// The Solidity compiler that the settings name.
    pub solc: Option<PathBuf>,
}

impl Workspace {
    /// Where a path inside the project folder really leads. In a working directory that is no
    /// project, only a file that the operator named can be reached.
    pub fn project_path(&self, caller: &Caller, path: &str) -> Result<PathBuf> {
        let files = &self.files;
        if check_project(files.root()).is_err() && caller.operator_said(path) {
            let real = files.anywhere(path)?;
            if !real.is_dir() {
                files.relative(path, &real)?;
                return Ok(real);
            }
        }
        files.inside(path)
    }

    /// Reads a text file of at most `limit` bytes that is in the project folder, or that the
    /// operator named. One that holds a secret is refused, since the ledger is permanent.
    pub fn read_file(&self, caller: &Caller, path: &str, limit: u64) -> Result<String> {
        self.read_file_as_saved(caller, path, limit).map(files::without_bom)
    }

    /// The same with its byte order mark, for a file that another program will read as it is.
    pub fn read_file_as_saved(&self, caller: &Caller, path: &str, limit: u64) -> Result<String> {
        let text = files::utf8(self.read_bytes(caller, path, limit)?, path)?;
        self.screen_file(path, &text).map(|()| text)
    }

    /// Reads a workbook, or a text as a spreadsheet saves it, under the same rules.
    pub fn read_document(&self, caller: &Caller, path: &str, limit: u64) -> Result<Document> {
        let document = Document::parse(&self.read_bytes(caller, path, limit)?);
        let document = document.map_err(|problem| problem.at(quoted(path)))?;
        self.screen_file(path, &document.text()).map(|()| document)
    }

    fn read_bytes(&self, caller: &Caller, path: &str, limit: u64) -> Result<Vec<u8>> {
        let real = if caller.operator_said(path) {
            self.files.anywhere(path)?
        } else {
            self.files.inside(path)?
        };
        files::read_bytes(&real, path, limit)
    }

    fn screen_file(&self, path: &str, text: &str) -> Result<()> {
        avalanche_ai_words::screen(text, &self.directory.addresses())
            .map_err(|problem| problem.at(quoted(path)))
    }
}
