use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use avalanche_ai_evidence::{Bundle, MAX_BUNDLE_BYTES, MAX_CHECKPOINT_BYTES, VerifierKey};
use avalanche_ai_runtime::recheck;
use avalanche_ai_types::{Problem, Result};
use clap::Args;

use crate::{app::App, exit::Exit, render};

const EXAMPLES: &str = "\
Examples:
  avalanche-ai receipts export task-… > bundle.json
  avalanche-ai verify bundle.json --key \"$(avalanche-ai evidence key)\"
  avalanche-ai verify bundle.json --key ledger.pub --recheck --network fuji";

/// Check a receipt's bundle, with no home folder, and no network unless rechecking
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Verify {
    /// The bundle, or - for standard input
    #[arg(value_name = "BUNDLE_FILE")]
    file: PathBuf,
    /// The ledger's verifier key, or a file with it. Get it from the ledger's owner
    #[arg(long, value_name = "VKEY")]
    key: String,
    /// Also repeat the bundle's pinned reads on an endpoint of your own
    #[arg(long, requires = "network")]
    recheck: bool,
    /// The network to recheck on: a name or a chain id
    #[arg(long, requires = "recheck")]
    network: Option<String>,
}

impl Verify {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let key = read_key(&self.key)?;
        let in_file = |problem: Problem| problem.at(self.file.display());
        let bundle = Bundle::parse(&read_file(&self.file, MAX_BUNDLE_BYTES)?);
        let bundle = bundle.and_then(|bundle| bundle.verify(&key)).map_err(in_file)?;
        let mut report = bundle.report().map_err(in_file)?;
        if let Some(network) = self.network.as_deref().filter(|_| self.recheck) {
            report.recheck = Some(recheck(&app.setup, network, &bundle, &report).await?);
        }
        app.console.print(&report, |page| render::report(page, &report))?;
        Ok(if report.has_failure() { Exit::Unverified } else { Exit::Completed })
    }
}

/// A key, or the name of a file that holds one. A key is never looked up as a file, so nothing that
/// came along with a bundle can stand in for it.
pub(super) fn read_key(given: &str) -> Result<VerifierKey> {
    given.parse().or_else(|not_a_key| {
        let file = Path::new(given);
        if given.contains('+') || !file.exists() {
            return Err(not_a_key);
        }
        let bytes = read_file(file, MAX_CHECKPOINT_BYTES)?;
        text_of(&bytes, file)?.parse().map_err(|it: Problem| it.at(file.display()))
    })
}

pub(super) fn text_of<'a>(bytes: &'a [u8], file: &Path) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|_| {
        let message = format!("{} is not UTF-8 text", file.display());
        Problem::input("bad-file", message, "Save it as UTF-8.")
    })
}

/// Reads a file, or standard input for `-`, and never more than `limit` bytes of it.
pub(super) fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let read = || {
        let source: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        source.take(limit as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = read().map_err(|error| {
        let message = format!("cannot read {}: {error}", path.display());
        Problem::input("bad-file", message, "Check the path.")
    })?;
    if bytes.len() > limit {
        let message = format!("{} is over the limit of {limit} bytes", path.display());
        return Err(Problem::input("too-large", message, "Check that it is the right file."));
    }
    Ok(bytes)
}
