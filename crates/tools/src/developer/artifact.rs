//! Compiled contracts, as Foundry, Hardhat, Truffle and solc save them.

use std::path::Path;

use avalanche_ai_chain::abi::{Param, parse_abi};
use avalanche_ai_gate::Context;
use avalanche_ai_types::{
    Bytes, Problem, Result,
    text::{quoted, suggest},
};
use serde_json::Value;

use super::{calldata::hex, solc::compile};

/// Room for an artifact with its syntax tree.
const MAX_ARTIFACT_BYTES: u64 = 16 << 20;
const MAX_NAME_CHARS: usize = 64;

/// What a deployment needs of a contract.
pub(super) struct Artifact {
    /// What its source calls it, if that is known.
    pub(super) name: Option<String>,
    pub(super) init_code: Bytes,
    pub(super) constructor: Vec<Param>,
}

/// Reads a JSON file, or finds a contract in the project's build output by `Name`, `File.sol` or
/// `File.sol:Name`. A source file that has changed since any build is compiled.
pub(super) async fn load(context: &Context, name: &str) -> Result<Artifact> {
    let name = name.trim();
    let built = if name.to_lowercase().ends_with(".json") {
        Ok(name.to_owned())
    } else {
        find(context, name)
    };
    let (file, contract) = name.rsplit_once(':').map_or((name, None), |it| (it.0, Some(it.1)));
    let changed = |path: &str| context.files().inside(path).ok()?.metadata().ok()?.modified().ok();
    if file.ends_with(".sol") && changed(file) > built.as_deref().ok().and_then(changed) {
        return from_source(context, file, contract).await;
    }
    let built = built?;
    parse(&context.read_file(&built, MAX_ARTIFACT_BYTES)?, &built)
        .map_err(|problem| problem.at(quoted(name)))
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
    let constructor = contract.abi.constructor.clone().map(|it| it.inputs).unwrap_or_default();
    Ok(Artifact {
        name: identifier(name),
        init_code: init_code(contract.init_code())?,
        constructor,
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

fn parse(text: &str, path: &str) -> Result<Artifact> {
    let abi = parse_abi(text)?;
    let json: Value = serde_json::from_str(text).unwrap_or_default();
    let places =
        ["/bytecode", "/bytecode/object", "/evm/bytecode/object", "/data/bytecode/object", "/bin"];
    let code = places.iter().find_map(|place| json.pointer(place)?.as_str());
    let constructor = abi.constructor.map(|it| it.inputs).unwrap_or_default();
    // Foundry's artifacts have the name in their path alone.
    let name = json.get("contractName").and_then(Value::as_str);
    let name = name.or_else(|| Path::new(path).file_stem()?.to_str()).and_then(identifier);
    Ok(Artifact { name, init_code: init_code(code.unwrap_or_default())?, constructor })
}

/// `name` if it is one short word, so that a file cannot put a sentence on the approval screen.
fn identifier(name: &str) -> Option<String> {
    let is_word = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '$'));
    (is_word && name.len() <= MAX_NAME_CHARS).then(|| name.to_owned())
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
