//! The options that every command takes.

use std::path::PathBuf;

use avalanche_ai_gate::check_project;
use avalanche_ai_types::{Problem, Result};
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// Print exactly one JSON document, errors included
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Use a separate config, policy and ledger
    #[arg(long, global = true, value_name = "NAME", env = "AVALANCHE_AI_PROFILE")]
    pub(crate) profile: Option<String>,
    /// The folder in which tools find files [default: the working directory]
    #[arg(long, global = true, value_name = "FOLDER", value_parser = project)]
    pub(crate) project: Option<PathBuf>,
    /// Print no progress on standard error
    #[arg(long, short, global = true)]
    pub(crate) quiet: bool,
    /// Also print each stage of a task, its facts, every verdict and the whole receipt
    #[arg(long, short, global = true)]
    pub(crate) verbose: bool,
}

/// The folder's real path, as the working directory would be there, since context is kept by it.
fn project(path: &str) -> Result<PathBuf> {
    let folder = std::fs::canonicalize(path).ok().filter(|it| it.is_dir()).ok_or_else(|| {
        Problem::input("no-project", "there is no such folder", "Name a folder that exists.")
    })?;
    check_project(&folder).map_err(|mut refusal| {
        "Name a folder that holds only the files that tools may read."
            .clone_into(&mut refusal.hint);
        refusal
    })?;
    Ok(folder)
}
