use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use avalanche_ai_evidence::{Checkpoint, MAX_BUNDLE_BYTES, VerifierKey};
use avalanche_ai_runtime::Runtime;
use avalanche_ai_store::{Ledger, Store};
use avalanche_ai_types::{Problem, Result};
use clap::{Args, Subcommand};
use serde::Deserialize;
use serde_json::json;

use super::{
    anchor,
    verify::{read_file, read_key, text_of},
};
use crate::{
    app::App,
    exit::Exit,
    render::{
        self, Cell, Console,
        style::{FAINT, GOOD},
    },
};

const EXAMPLES: &str = "\
Examples:
  avalanche-ai evidence checkpoint > march.checkpoint    # keep it on another machine
  avalanche-ai evidence verify --checkpoint march.checkpoint
  avalanche-ai evidence anchor --network fuji            # or keep it on a chain
  avalanche-ai evidence verify --anchor 0x… --network fuji";

/// Check, export and sign the ledger
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Evidence {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Check every record, and name the first bad one
    Verify(Verify),
    /// Print every record as a line of JSON
    Export,
    /// Print a signed checkpoint, to keep somewhere else
    Checkpoint,
    /// Ask to put the ledger's size and root on a chain, in a transaction that moves nothing
    Anchor(anchor::Anchor),
    /// Print the public key with which others check receipts and checkpoints
    Key {
        /// After the key file was lost or replaced: check every record, and sign with a new key
        #[arg(long)]
        adopt: bool,
    },
}

#[derive(Args)]
struct Verify {
    /// Also prove that the ledger extends this checkpoint, or this bundle's
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The key that signed that checkpoint, or a file with it [default: the ledger's]
    #[arg(long, value_name = "VKEY", requires = "checkpoint")]
    key: Option<String>,
    /// Also prove that the ledger extends what this mined transaction anchored
    #[arg(long, value_name = "HASH", value_parser = avalanche_ai_types::parse_hash, conflicts_with = "checkpoint")]
    anchor: Option<avalanche_ai_types::B256>,
    /// The anchor's network [default: the configured one]
    #[arg(long, requires = "anchor")]
    network: Option<String>,
}

impl Evidence {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let ledger = Runtime::unchecked_ledger(&app.setup).await?;
        match self.action {
            Action::Verify(verify) => verify.run(app, &ledger).await,
            Action::Anchor(anchor) => anchor.run(app).await,
            Action::Export => export(app.console, &ledger).await,
            Action::Checkpoint => {
                let checkpoint = ledger.checkpoint().await?;
                app.console.print(&checkpoint, |page| page.line(checkpoint.note().trim_end()))
            }
            Action::Key { adopt } => {
                if adopt {
                    ledger.adopt_key(&mut progress(app.console)).await?;
                }
                let key = ledger.key().await?.to_string();
                app.console.print(&json!({ "key": key }), |page| page.line(&key))
            }
        }
    }
}

impl Verify {
    async fn run(self, app: &App, ledger: &Ledger) -> Result<Exit> {
        let mut kept = None;
        if let Some(file) = &self.checkpoint {
            let key = match &self.key {
                Some(key) => read_key(key)?,
                None => ledger.key().await?,
            };
            kept = Some(read_checkpoint(file, &key)?.head());
        }
        let mut anchor = None;
        if let Some(hash) = self.anchor {
            let mined = anchor::Mined::read(app, self.network.as_deref(), hash).await?;
            kept = Some(anchor.insert(mined).head);
        }
        let head = ledger.verify(&mut progress(app.console)).await?;
        if let Some(kept) = kept {
            ledger.check_extends(kept).await?;
        }

        let document = json!({"verdict": "verified", "size": head.size, "root": head.root, "extends": kept, "anchor": anchor});
        app.console.print(&document, |page| {
            page.text(GOOD, "The ledger verifies.");
            let outside = kept.map_or_else(
                || "none given; only one kept elsewhere rules out a rewritten history".to_owned(),
                |kept| format!("the ledger extends its {} records", kept.size),
            );
            let rows = [
                ("records", head.size.to_string()),
                ("root", head.root.to_string()),
                ("checkpoint", outside),
            ];
            let rows = rows.into_iter().chain(anchor.as_ref().map(|it| ("anchor", it.to_string())));
            page.rows(rows.map(|(name, text)| [Cell::new(FAINT, name), text.into()]));
        })
    }
}

pub(super) fn progress(console: Console) -> impl FnMut(u64, u64) + Send {
    let bar = (!console.quiet).then(|| render::bar("records"));
    move |done, total| {
        if let Some(bar) = &bar {
            bar.set_length(total);
            bar.set_position(done);
        }
    }
}

/// Reads a note as an editor or a mail program leaves it, or one in a bundle or `--json` output.
fn read_checkpoint(file: &Path, key: &VerifierKey) -> Result<Checkpoint> {
    #[derive(Deserialize)]
    struct Holder {
        #[serde(alias = "note")]
        checkpoint: String,
    }
    let bytes = read_file(file, MAX_BUNDLE_BYTES)?;
    let text = text_of(&bytes, file)?;
    let text = text.trim_start_matches('\u{feff}').trim();
    let note = serde_json::from_str(text).map_or_else(
        |_| text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect(),
        |holder: Holder| holder.checkpoint,
    );
    Checkpoint::open(&note, key).map_err(|problem| problem.at(file.display()))
}

/// Streams the records. Under `--json` they, and any error on the way, make one document.
async fn export(console: Console, ledger: &Ledger) -> Result<Exit> {
    let mut range = 0..ledger.size().await?;
    let mut out = io::stdout();
    let mut written = if console.json { out.write_all(br#"{"entries":["#) } else { Ok(()) };
    let mut separator: &[u8] = b"\n";
    let mut failure: Option<Problem> = None;
    while !range.is_empty() && written.is_ok() && failure.is_none() {
        match ledger.export_page(&mut range).await {
            Ok(lines) if console.json => {
                let mut items = Vec::new();
                for line in lines.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
                    items.extend([std::mem::replace(&mut separator, b",\n"), line].concat());
                }
                written = out.write_all(&items);
            }
            Ok(lines) => written = out.write_all(&lines),
            Err(problem) => failure = Some(problem),
        }
    }
    if console.json {
        let error = failure.as_ref().map(|problem| format!(r#","error":{}"#, json!(problem)));
        written = written.and_then(|()| writeln!(out, "\n]{}}}", error.unwrap_or_default()));
    }
    Console::delivered(written)?;
    Ok(failure.inspect(|it| console.explain(it)).as_ref().map_or(Exit::Completed, Exit::from))
}
