//! `file_read`: a text file or a folder of the project.

use std::{fs, num::NonZeroUsize, path::Path};

use avalanche_ai_gate::{Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Capability, Fact, Problem, Result,
    text::{count, one_line, quoted},
};
use avalanche_ai_words::grammar::{Forms, need};
use schemars::JsonSchema;
use serde::Deserialize;

/// The largest file that is read or replaced. The ledger keeps all that is read.
pub(super) const MAX_FILE_BYTES: u64 = 1 << 20;

/// The most names of a folder that are given.
const MAX_ENTRIES: usize = 1000;

pub(super) struct FileRead;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// A file in the project folder, or a folder to list, such as `.`.
    path: String,
    /// The first line to give, from 1.
    from_line: Option<NonZeroUsize>,
    /// How many lines to give. Default: all.
    lines: Option<NonZeroUsize>,
}

impl Tool for FileRead {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::CodeGenerate],
        ..Spec::read(
            "file_read",
            "Read a text file of the project, or list a folder. Never key or env files.",
        )
        .offline()
    };

    const FORMS: Forms = Forms {
        says: "the file {path}",
        example: "Show src/Token.sol",
        asks: &[
            "read|show|open|print|cat|display|view * <file>",
            "what * in <file>",
            "content * <file>",
            "list * files => path=.",
        ],
        roles: &["<path+:file>"],
        harmless: "file project folder source code",
        needs: &[need("path", "Which file?")],
        ..Forms::NONE
    };
}

impl ReadTool for FileRead {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args { path, from_line, lines }, context) = permit.open();
        let real = context.project_path(&path)?;
        if real.is_dir() {
            return list(&context, &path, &real);
        }
        let text = context.read_file(&path, MAX_FILE_BYTES)?;
        let (total, first) = (text.lines().count(), from_line.map_or(1, NonZeroUsize::get));
        let mut summary = format!("{} has {}", quoted(&path), count(total, "line"));
        if first > total.max(1) {
            return Err(Problem::input("bad-argument", summary, "Give a smaller `from_line`."));
        }
        let shown: Vec<&str> =
            text.lines().skip(first - 1).take(lines.map_or(total, NonZeroUsize::get)).collect();
        if shown.len() < total {
            summary =
                format!("{summary}, of which these are {first} to {}", first + shown.len() - 1);
        }
        Ok(Output::new(summary + ".").fact(Fact::new(&path, "lines", total)).text(shown.join("\n")))
    }
}

fn list(context: &Context, path: &str, real: &Path) -> Result<Output> {
    let entries = fs::read_dir(real).map_err(|error| {
        Problem::input(
            "bad-file",
            format!("cannot list {}: {error}", quoted(path)),
            "Check its permissions.",
        )
    })?;
    let mut names: Vec<String> = (entries.flatten())
        .filter(|it| it.path().to_str().is_some_and(|it| context.files().inside(it).is_ok()))
        .map(|it| {
            one_line(&it.file_name().to_string_lossy()) + if it.path().is_dir() { "/" } else { "" }
        })
        .take(MAX_ENTRIES + 1)
        .collect();
    names.sort_unstable();
    let gap = (names.len() > MAX_ENTRIES).then(|| format!("names beyond these {MAX_ENTRIES}."));
    names.truncate(MAX_ENTRIES);
    Ok(Output::new(format!(
        "The folder {} has {} within reach.",
        quoted(path),
        count(names.len(), "item")
    ))
    .fact(Fact::new(path, "items", names.len()))
    .gaps(gap)
    .text(names.join("\n")))
}
