//! `project_run`: the project's own build or tests.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use alloy_primitives::keccak256;
use avalanche_ai_approval::Warning;
use avalanche_ai_gate::{Context, LocalTool, Output, Permit, Preview, Spec, Tool};
use avalanche_ai_types::{
    Capability, Fact, Problem, Result, Risk,
    text::{one_line, quoted},
};
use avalanche_ai_words::grammar::Forms;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{file_read::MAX_FILE_BYTES, process};

const DEFAULT_SECONDS: u64 = 300;
const MAX_SECONDS: u64 = 3600;
const MAX_FILTER_CHARS: usize = 100;

pub(super) struct ProjectRun;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// What to run.
    command: Job,
    /// Run only the tests whose names match this pattern.
    filter: Option<String>,
    /// The time limit. Default: 300.
    seconds: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Job {
    Build,
    Test,
}

impl Tool for ProjectRun {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::LocalExecute],
        risk: Risk::High,
        ..Spec::read(
            "project_run",
            "Build or test the Foundry or Hardhat project, once the operator approves.",
        )
        .offline()
    };

    const FORMS: Forms = Forms {
        says: "[{command?}Run forge {command}][ matching {filter}]",
        example: "Run the tests",
        asks: &[
            "!^ check|see * tests|suite * pass|passes => command=test",
            "!^ do|does * tests|suite * pass => command=test",
            "!^ run [all] [my|our] [foundry|hardhat|forge|unit] test [suite] => command=test",
            "^ test [my|our] project|contracts => command=test",
            "!^ build|compile [my|our] [whole] project => command=build",
            "!^ [run] forge|hardhat test => command=test",
            "!^ [run] forge|hardhat build|compile => command=build",
        ],
        roles: &["matching|named|called <filter:token>", "in|of|for [my|our] project|repo"],
        ..Forms::NONE
    };
}

impl LocalTool for ProjectRun {
    async fn preview(&self, permit: Permit<Args>) -> Result<Preview> {
        let (args, context) = permit.open();
        let Plan { title, program, arguments, seconds } = Plan::of(&args, &context)?;
        let root = context.files().root();
        let mut lines = vec![
            format!("Command: {} {}", program.display(), arguments.join(" ")),
            format!("Folder: {}", root.display()),
            format!("Time limit: {seconds} seconds"),
        ];
        let changed = context.written_files().await?;
        lines.push(format!(
            "Files that tools have changed:{}",
            if changed.is_empty() { " none" } else { "" }
        ));
        lines.extend(changed.iter().map(|it| {
            format!("  {} ({})", one_line(&it.to_string_lossy()), state(&root.join(it)))
        }));
        let warning = Warning {
            code: "arbitrary-code".into(),
            message: "This runs arbitrary code: the project's settings, plugins and tests can do \
                      whatever you can, such as read your files and use the network."
                .into(),
        };
        let (title, text) = (format!("Run {title}"), lines.join("\n"));
        Ok(Preview { title, text, warnings: vec![warning], writes: Vec::new() })
    }

    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let Plan { title, program, arguments, seconds } = Plan::of(&args, &context)?;
        let mut command = process::command(&program, context.files().root());
        command.args(arguments);
        let finished = process::run(command, Duration::from_secs(seconds)).await?;
        let code = finished.status.and_then(|it| it.code());
        let (result, how) = match (finished.status, code) {
            (None, _) => ("timed-out", format!("was killed at its time limit of {seconds} s")),
            (_, Some(0)) => ("passed", "passed".to_owned()),
            (_, Some(code)) => ("failed", format!("failed with exit code {code}")),
            (_, None) => ("failed", "was ended by a signal".to_owned()),
        };
        Ok(Output::new(format!("`{title}` {how}."))
            .fact(Fact::new(&title, "result", result))
            .facts(code.map(|code| Fact::new(&title, "exit_code", code)))
            .gaps(
                finished.is_cut.then(|| "the middle of its output, which was too long.".to_owned()),
            )
            .text(process::without_secrets(&finished.output, &context.directory().addresses())))
    }
}

/// A file's digest, so that an approval lapses when the file changes again.
fn state(file: &Path) -> String {
    let read = || io::read_to_string(io::Read::take(File::open(file)?, 2 * MAX_FILE_BYTES));
    match file.is_file().then(read) {
        Some(Ok(text)) => format!("keccak-256 {}", keccak256(text)),
        Some(Err(error)) => format!("unreadable: {}", error.kind()),
        None => "gone".to_owned(),
    }
}

struct Plan {
    /// The command as a person would type it.
    title: String,
    program: PathBuf,
    arguments: Vec<String>,
    seconds: u64,
}

impl Plan {
    fn of(Args { command, filter, seconds }: &Args, context: &Context) -> Result<Self> {
        let (root, seconds) = (context.files().root(), seconds.unwrap_or(DEFAULT_SECONDS));
        if !(1..=MAX_SECONDS).contains(&seconds) {
            let message =
                format!("a time limit of {seconds} seconds is not from 1 to {MAX_SECONDS}");
            return Err(Problem::input("bad-argument", message, "Give another `seconds`."));
        }
        let is_plain = |it: &str| it.len() <= MAX_FILTER_CHARS && one_line(it) == it;
        if let Some(filter) = filter.as_deref().filter(|it| *command != Job::Test || !is_plain(it))
        {
            let hint = format!(
                "It goes with `test`, on one line of at most {MAX_FILTER_CHARS} characters."
            );
            return Err(Problem::input(
                "bad-argument",
                format!("{} is no filter here", quoted(filter)),
                hint,
            ));
        }
        let (name, build, flag, program, script) = if root.join("foundry.toml").is_file() {
            ("forge", "build", "--match-test", process::require("forge")?, None)
        } else if context.artifacts().is_some() {
            ("hardhat", "compile", "--grep", process::require("node")?, Some(hardhat(context)?))
        } else {
            return Err(Problem::input(
                "no-project",
                "the working directory has no foundry.toml and no hardhat.config file",
                "Start in the project's folder. solidity_compile needs no project.",
            ));
        };
        let mut arguments = vec![if *command == Job::Test { "test" } else { build }.to_owned()];
        if let Some(filter) = filter {
            // Hardhat has no `--flag=value`, so nothing else keeps a filter from being a flag.
            if filter.starts_with('-') {
                let message = format!("the filter {} starts like a flag", quoted(filter));
                return Err(Problem::input(
                    "bad-argument",
                    message,
                    "Give a part of a test's name.",
                ));
            }
            arguments.extend([flag.to_owned(), filter.clone()]);
        }
        let title = format!("{name} {}", arguments.join(" "));
        Ok(Self {
            title,
            program,
            arguments: script.into_iter().chain(arguments).collect(),
            seconds,
        })
    }
}

/// The script of the Hardhat that the project has installed. `npx` might download one.
fn hardhat(context: &Context) -> Result<String> {
    const FOLDER: &str = "node_modules/hardhat";
    let manifest = context.files().source(&format!("{FOLDER}/package.json"), MAX_FILE_BYTES)?;
    let manifest: serde_json::Value =
        serde_json::from_str(&manifest.unwrap_or_default()).unwrap_or_default();
    let script = manifest.pointer("/bin/hardhat").and_then(|it| it.as_str());
    script.map(|it| format!("{FOLDER}/{it}")).ok_or_else(|| {
        Problem::input("no-program", "Hardhat is not in node_modules", "Run `npm install`.")
    })
}
