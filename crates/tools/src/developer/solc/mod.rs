//! The user's Solidity compiler, through standard JSON.

mod imports;
mod settings;

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use avalanche_ai_chain::abi::JsonAbi;
use avalanche_ai_gate::{Context, check_project};
use avalanche_ai_types::{
    Problem, Result,
    text::{count, one_line, quoted, shorten},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use settings::Settings;

use super::process;

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// The most errors or warnings that are passed on, and the most characters of each.
const MAX_DIAGNOSTICS: usize = 8;
const MAX_DIAGNOSTIC_CHARS: usize = 800;

/// A file that compiled.
pub(super) struct Compiled {
    /// Its name as the compiler had it: its path within the project.
    pub(super) name: String,
    /// The contracts of that file, not those that it imports.
    pub(super) contracts: BTreeMap<String, Contract>,
    pub(super) warnings: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Contract {
    pub(super) abi: JsonAbi,
    evm: Evm,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evm {
    bytecode: Code,
    deployed_bytecode: Code,
}

#[derive(Deserialize)]
struct Code {
    object: String,
}

impl Contract {
    /// In hex. It is empty for an interface or an abstract contract.
    pub(super) fn init_code(&self) -> &str {
        &self.evm.bytecode.object
    }

    /// The bytes of code that a deployment leaves.
    pub(super) fn size(&self) -> usize {
        self.evm.deployed_bytecode.object.len() / 2
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    errors: Vec<Diagnostic>,
    contracts: BTreeMap<String, BTreeMap<String, Contract>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Diagnostic {
    severity: String,
    message: String,
    /// With the place, the line and a marker under it.
    formatted_message: Option<String>,
}

/// Compiles the file at `path`, or `source` as if it were there. Fails with `compile-error`.
pub(super) async fn compile(
    context: &Context,
    path: &str,
    source: Option<String>,
) -> Result<Compiled> {
    let files = context.files();
    let is_project = check_project(files.root()).is_ok();
    let name = match &source {
        // With no project, source that is given needs no place on the disk.
        Some(_) if !is_project => path.to_owned(),
        _ => {
            let real = context.project_path(path)?;
            files.relative(path, &real)?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
        }
    };
    let text = match source {
        Some(text) => text,
        None if is_project => imports::read(files, &name)?,
        None => context.read_file(path, imports::MAX_SOURCE_BYTES)?,
    };
    let settings = if is_project { Settings::of(files)? } else { Settings::default() };
    let sources = imports::gather(files, &settings.remappings, &name, text)?;
    let sources: Map<String, Value> =
        sources.into_iter().map(|(name, text)| (name, json!({"content": text}))).collect();
    let mut input =
        json!({"language": "Solidity", "sources": sources, "settings": settings.to_json(&name)});

    let compiler = compiler(context)?;
    let mut reply = ask(&compiler, &input).await?;
    // One that predates Cancun defaults to an earlier EVM, whose code runs as well.
    if reply.errors.iter().any(|it| it.message.starts_with("Invalid EVM version"))
        && let Some(settings) = input.get_mut("settings").and_then(Value::as_object_mut)
    {
        settings.remove("evmVersion");
        reply = ask(&compiler, &input).await?;
    }
    let known = context.directory().addresses();
    let of = |severity: &str| -> Vec<&Diagnostic> {
        reply.errors.iter().filter(|it| it.severity == severity).collect()
    };
    let show = |all: &[&Diagnostic]| -> Vec<String> {
        let texts = all.iter().map(|it| it.formatted_message.as_ref().unwrap_or(&it.message));
        let shown =
            texts.take(MAX_DIAGNOSTICS).map(|it| process::without_secrets(it.trim_end(), &known));
        shown.map(|it| shorten(&it, MAX_DIAGNOSTIC_CHARS).into_owned()).collect()
    };
    let (errors, warnings) = (of("error"), show(&of("warning")));
    if !errors.is_empty() {
        let (number, shown) = (count(errors.len(), "error"), show(&errors).join("\n"));
        let message = format!("{} does not compile, with {number}:\n{shown}\n", quoted(&name));
        return Err(Problem::input(
            "compile-error",
            message.trim_end(),
            "Fix the source and compile again.",
        ));
    }
    Ok(Compiled { contracts: reply.contracts.remove(&name).unwrap_or_default(), name, warnings })
}

/// The setting, then the project's own solc package, then the `PATH`.
fn compiler(context: &Context) -> Result<PathBuf> {
    let packaged = context.files().root().join("node_modules/solc/solc.js");
    let found = (context.solc().map(Path::to_owned))
        .or_else(|| packaged.is_file().then_some(packaged))
        .or_else(|| process::find("solc"))
        .or_else(|| process::find("solcjs"));
    found.ok_or_else(|| {
        Problem::input(
            "no-compiler",
            "there is no solc in node_modules or on the PATH",
            "Run `npm install solc`, or set `solc` in config.toml to a compiler's path.",
        )
    })
}

async fn ask(compiler: &Path, input: &Value) -> Result<Reply> {
    let broken = |cause: &dyn std::fmt::Display| {
        let cause = one_line(&shorten(&cause.to_string(), MAX_DIAGNOSTIC_CHARS));
        let message = format!("the compiler {} failed: {cause}", compiler.display());
        Problem::failed(
            "compiler-failed",
            message,
            "Check that it is solc, and runs with --standard-json.",
        )
    };
    let io = |error: io::Error| broken(&error);
    // A native solc may open the files under its working directory, so that is an empty one.
    let scratch = tempfile::tempdir().map_err(io)?;
    let [empty, question, answer] = ["empty", "input", "output"].map(|it| scratch.path().join(it));
    fs::create_dir(&empty).and_then(|()| fs::write(&question, input.to_string())).map_err(io)?;
    let is_script = compiler.extension().is_some_and(|it| it == "js");
    let program = if is_script { process::require("node")? } else { compiler.to_owned() };
    let mut command = process::command(&program, &empty);
    command.args(is_script.then_some(compiler)).arg("--standard-json");
    // Files, because solcjs exits without waiting for a pipe to take its output.
    command.stdin(File::open(&question).map_err(io)?).stdout(File::create(&answer).map_err(io)?);
    let finished = process::run(command, TIME_LIMIT).await?;
    let Some(status) = finished.status else {
        let message = format!("the compiler was killed after {} seconds", TIME_LIMIT.as_secs());
        return Err(Problem::failed("timed-out", message, "Compile less, or use project_run."));
    };
    let text =
        File::open(&answer).and_then(|it| io::read_to_string(io::Read::take(it, MAX_OUTPUT_BYTES)));
    let text = text.map_err(io)?;
    // solcjs prints notices before its JSON.
    let json = text.find('{').and_then(|at| text.get(at..));
    let json =
        json.ok_or_else(|| broken(&format_args!("no JSON, {status}. {}", finished.output)))?;
    serde_json::from_str(json).map_err(|error| broken(&error))
}
