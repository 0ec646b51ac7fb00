//! Compiled contracts, as Foundry, Hardhat, Truffle and solc save them.

use std::path::Path;

use avalanche_ai_chain::abi::{JsonAbi, Param, parse_abi};
use avalanche_ai_gate::{Context, Deployment};
use avalanche_ai_types::{
    Bytes, Problem, Result,
    text::{quoted, suggest},
};
use serde_json::Value;

use super::{calldata::hex, solc::compile};

/// Room for an artifact with its syntax tree.
const MAX_ARTIFACT_BYTES: u64 = 16 << 20;

const MAX_SOURCE_BYTES: u64 = 1 << 20;
const MAX_NAME_BYTES: usize = 64;

/// What a deployment needs of a contract.
pub(super) struct Artifact {
    pub(super) init_code: Bytes,
    pub(super) constructor: Vec<Param>,
    /// None if it has no name.
    pub(super) deployment: Option<Deployment>,
}

impl Artifact {
    fn new(name: &str, abi: JsonAbi, code: &str) -> Result<Self> {
        // The name is shown to approvers and stands for an address, so it is no free text.
        let is_name = name.len() <= MAX_NAME_BYTES
            && name.chars().all(is_in_identifier)
            && name.starts_with(|c: char| !c.is_ascii_digit());
        let text = serde_json::to_string(&abi).map_err(Problem::internal)?;
        let deployment = is_name.then(|| Deployment { name: name.to_owned(), abi: text });
        let constructor = abi.constructor.map(|it| it.inputs).unwrap_or_default();
        Ok(Self { init_code: init_code(code)?, constructor, deployment })
    }
}

fn is_in_identifier(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$')
}

/// Reads a JSON file, or finds a contract in the project's build output by `Name`, `File.sol` or
/// `File.sol:Name`. A source file that has changed since any build is compiled, and so is the one
/// that declares a `Name` which is not built.
pub(super) async fn load(context: &Context, name: &str) -> Result<Artifact> {
    let name = name.trim();
    let built = if name.to_lowercase().ends_with(".json") {
        Ok(name.to_owned())
    } else {
        find(context, name)
    };
    let (file, contract) = name.rsplit_once(':').map_or((name, None), |it| (it.0, Some(it.1)));
    let file = &source_path(context, file);
    let changed = |path: &str| context.files().inside(path).ok()?.metadata().ok()?.modified().ok();
    if file.ends_with(".sol") && changed(file) > built.as_deref().ok().and_then(changed) {
        return from_source(context, file, contract).await;
    }
    if built.is_err() && name.chars().all(is_in_identifier) && !is_built(context, name) {
        return from_source(context, &declaring(context, name)?, Some(name)).await;
    }
    let built = built?;
    parse(&built, &context.read_file(&built, MAX_ARTIFACT_BYTES)?)
        .map_err(|problem| problem.at(quoted(name)))
}

/// The path of a source file. A bare name that is not in the project's top folder stands for the
/// one source of that name, as `Counter.sol` does for `src/Counter.sol`.
pub(super) fn source_path(context: &Context, given: &str) -> String {
    if !given.ends_with(".sol") || context.files().inside(given).is_ok_and(|it| it.exists()) {
        return given.to_owned();
    }
    let sources = context.source_files();
    let mut named = sources.iter().filter(|it| it.file_name().is_some_and(|name| name == given));
    match (named.next().and_then(|it| it.to_str()), named.next()) {
        (Some(only), None) => only.to_owned(),
        _ => given.to_owned(),
    }
}

async fn from_source(context: &Context, file: &str, name: Option<&str>) -> Result<Artifact> {
    let mut contracts = compile(context, file, None).await?.contracts;
    contracts.retain(|_, it| !it.init_code().is_empty());
    let only = contracts.keys().next().filter(|_| contracts.len() == 1).map(String::as_str);
    let name = name.or(only).or(Path::new(file).file_stem().and_then(|it| it.to_str()));
    let name = name.unwrap_or_default();
    let contract = contracts.get(name).ok_or_else(|| {
        let message = format!("{} has no contract {} to deploy", quoted(file), quoted(name));
        let known = suggest(name, contracts.keys().map(String::as_str));
        Problem::input("unknown-artifact", message, format!("{known} Give `File.sol:Name`."))
    })?;
    Artifact::new(name, contract.abi.clone(), contract.init_code())
}

fn is_built(context: &Context, name: &str) -> bool {
    context.artifact_files().iter().any(|file| file.file_stem().is_some_and(|stem| stem == name))
}

/// The one source file of the project that declares the contract `name`.
fn declaring(context: &Context, name: &str) -> Result<String> {
    let (mut files, mut others) = (Vec::new(), Vec::new());
    for file in context.source_files().iter().filter_map(|it| it.to_str()) {
        // One that cannot be read cannot be compiled either.
        let text =
            context.files().source(file, MAX_SOURCE_BYTES).ok().flatten().unwrap_or_default();
        for declared in text.lines().filter_map(declared_contract) {
            if declared == name {
                files.push(file.to_owned());
            }
            others.push(declared.to_owned());
        }
    }
    let (message, hint) = match &files[..] {
        [file] => return Ok(file.clone()),
        [] => {
            let built = context.artifact_files();
            others.extend(built.iter().filter_map(|it| Some(it.file_stem()?.to_str()?.to_owned())));
            others.retain(|it| !it.ends_with(".dbg"));
            others.sort_unstable();
            others.dedup();
            let known = suggest(name, others.iter().map(String::as_str).take(50));
            (
                format!("the project has no contract {}", quoted(name)),
                format!("{known} Or give the path of a source or of a JSON artifact."),
            )
        }
        _ => {
            let choices: Vec<_> = files.iter().map(|file| format!("{file}:{name}")).collect();
            (
                format!("several contracts are called {}", quoted(name)),
                format!("Give one of these: {}.", choices.join(", ")),
            )
        }
    };
    Err(Problem::input("unknown-artifact", message, hint))
}

/// The name in a line such as `contract Vault is Ownable {`.
fn declared_contract(line: &str) -> Option<&str> {
    let mut statements = line.split("//").next()?.split([';', '}']);
    statements.find_map(|it| {
        it.trim_start()
            .strip_prefix("contract ")?
            .trim_start()
            .split(|c| !is_in_identifier(c))
            .next()
    })
}

fn find(context: &Context, name: &str) -> Result<String> {
    let (source, contract) = match name.rsplit_once(':') {
        Some((source, contract)) => (Path::new(source).file_name(), contract),
        None => match Path::new(name).file_name().zip(name.strip_suffix(".sol")) {
            Some((file, stem)) => (Some(file), stem.rsplit(['/', '\\']).next().unwrap_or(stem)),
            None => (None, name),
        },
    };
    let files = context.artifact_files();
    let found: Vec<&str> = (files.iter())
        .filter(|file| file.file_stem().is_some_and(|stem| stem == contract))
        .filter(|file| source.is_none() || file.parent().and_then(Path::file_name) == source)
        .filter_map(|file| file.to_str())
        .collect();
    match found[..] {
        [path] => Ok(path.to_owned()),
        [] => {
            let stems = files.iter().filter_map(|file| file.file_stem()?.to_str());
            let known = suggest(contract, stems.filter(|stem| !stem.ends_with(".dbg")).take(50));
            let message = format!("the project's build output has no contract {}", quoted(name));
            Err(Problem::input(
                "unknown-artifact",
                message,
                format!("{known} Build the project, or give the path of a JSON artifact."),
            ))
        }
        _ => Err(Problem::input(
            "unknown-artifact",
            format!("several contracts are called {}", quoted(contract)),
            format!("Give one of these paths: {}.", found.join(", ")),
        )),
    }
}

fn parse(path: &str, text: &str) -> Result<Artifact> {
    let abi = parse_abi(text)?;
    let json: Value = serde_json::from_str(text).unwrap_or_default();
    let places =
        ["/bytecode", "/bytecode/object", "/evm/bytecode/object", "/data/bytecode/object", "/bin"];
    let code = places.iter().find_map(|place| json.pointer(place)?.as_str());
    let name = json
        .get("contractName")
        .and_then(Value::as_str)
        .or(Path::new(path).file_stem().and_then(|it| it.to_str()));
    Artifact::new(name.unwrap_or_default(), abi, code.unwrap_or_default())
}

pub(super) fn init_code(text: &str) -> Result<Bytes> {
    if text.contains("__") {
        let hint = "Deploy the libraries first, and build again with their addresses.";
        return Err(Problem::input(
            "unlinked-library",
            "the bytecode has libraries that are not linked",
            hint,
        ));
    }
    Some(hex(text)?).filter(|code| !code.is_empty()).ok_or_else(|| {
        let hint = "An ABI alone, an interface and an abstract contract cannot be deployed.";
        Problem::input("no-bytecode", "there is no bytecode to deploy", hint)
    })
}
