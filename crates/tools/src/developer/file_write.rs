//! `file_write`: a text file in the project folder, after its diff is approved.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use avalanche_ai_gate::{Context, LocalTool, Output, Permit, Preview, Spec, Tool};
use avalanche_ai_types::{
    Capability, Fact, Problem, Result, Risk,
    text::{count, one_line, printable, quoted},
};
use schemars::JsonSchema;
use serde::Deserialize;
use similar::TextDiff;

use super::file_read::MAX_FILE_BYTES;

/// The most lines of the two sides that are compared for a short diff. Longer files are shown as
/// replaced whole. A time limit would do, but the diff must come out the same each time.
const MAX_COMPARED_LINES: usize = 10_000;

pub(super) struct FileWrite;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// A file in the project folder. Missing folders are made.
    path: String,
    /// The whole new text, or with `replace` the text to put in its place.
    content: String,
    /// A passage that the file has exactly once, to change only that.
    replace: Option<String>,
}

impl Tool for FileWrite {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::LocalWrite],
        risk: Risk::Medium,
        ..Spec::read(
            "file_write",
            "Create or change a text file in the project folder. The operator approves the diff.",
        )
        .offline()
    };
}

impl LocalTool for FileWrite {
    async fn preview(&self, permit: Permit<Args>) -> Result<Preview> {
        let (args, context) = permit.open();
        let Change { real, name, old, new } = Change::of(args, &context)?;
        let verb = if old.is_some() { "Change" } else { "Create" };
        Ok(Preview {
            title: format!("{verb} {name}"),
            text: diff(&name, old.as_deref(), &new),
            writes: vec![real],
            ..Preview::default()
        })
    }

    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let Change { real, name, new, .. } = Change::of(args, &context)?;
        save(&real, &new).map_err(|error| {
            let hint = "Check the folder's permissions and the free space.";
            Problem::failed(
                "write-failed",
                format!("cannot write {}: {error}", quoted(&name)),
                hint,
            )
        })?;
        let lines = new.lines().count();
        Ok(Output::new(format!("Wrote {name}, which has {}.", count(lines, "line")))
            .fact(Fact::new(name, "lines", lines)))
    }
}

struct Change {
    real: PathBuf,
    /// Where it really is within the project, whatever links the path took.
    name: String,
    old: Option<String>,
    new: String,
}

impl Change {
    fn of(Args { path, content, replace }: Args, context: &Context) -> Result<Self> {
        let (files, shown) = (context.files(), quoted(&path));
        let real = context.project_path(&path)?;
        let name = files.relative(&path, &real)?;
        // solidity_compile runs the compiler that is there, with no approval.
        let is_installed = name.iter().any(|it| it.eq_ignore_ascii_case("node_modules"))
            || ["node_modules", "node_modules/solc"]
                .iter()
                .any(|it| files.inside(it).is_ok_and(|it| real.starts_with(it)))
            || context.solc().and_then(|it| it.canonicalize().ok()).is_some_and(|it| it == real);
        if is_installed {
            let message = format!("{shown} belongs to an installed package");
            return Err(Problem::denied("protected-file", message, "Change it yourself."));
        }
        let name = name.to_string_lossy().into_owned();
        let typed = content.replace("\r\n", "\n");
        if printable(&typed) != typed || one_line(&name) != name {
            let message =
                format!("the name or text of {shown} has control or invisible characters");
            let hint = "A diff could not show them. Write them as escapes.";
            return Err(Problem::input("hidden-characters", message, hint));
        }
        let must_exist = real.exists() || replace.is_some();
        let old = must_exist.then(|| context.read_file(&path, MAX_FILE_BYTES)).transpose()?;
        let new = match (&old, replace) {
            (Some(old), Some(passage)) => {
                replaced(old, &passage, &typed).map_err(|it| it.at(shown))?
            }
            _ => content,
        };
        Ok(Self { real, name, old, new })
    }
}

/// `file_read` gives lines without their endings, so a passage takes those of the file.
fn replaced(old: &str, passage: &str, with: &str) -> Result<String> {
    let ending = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let passage = passage.replace("\r\n", "\n").replace('\n', ending);
    match old.matches(&passage).count() {
        1 => Ok(old.replacen(&passage, &with.replace('\n', ending), 1)),
        found => Err(Problem::input(
            "bad-argument",
            format!("the passage to replace is there {}", count(found, "time")),
            "Read the file, and give a passage that it has exactly once.",
        )),
    }
}

fn diff(name: &str, old: Option<&str>, new: &str) -> String {
    let (before, old) = (if old.is_some() { name } else { "/dev/null" }, old.unwrap_or_default());
    if old == new {
        return "No line changes.".to_owned();
    }
    let hunks = |old, new| TextDiff::from_lines(old, new).unified_diff().to_string();
    let body = if old.lines().count() + new.lines().count() > MAX_COMPARED_LINES {
        hunks(old, "") + &hunks("", new)
    } else {
        hunks(old, new)
    };
    format!("--- {before}\n+++ {name}\n{body}")
}

/// Replaces the file in one step, which also leaves alone whatever is hard-linked to it.
fn save(real: &Path, text: &str) -> io::Result<()> {
    let folder = real.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let create = |path: &Path| fs::File::create_new(path);
    let mut draft = tempfile::Builder::new().make_in(folder, create)?;
    if let Ok(old) = real.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(real).map(drop).map_err(|error| error.error)
}
