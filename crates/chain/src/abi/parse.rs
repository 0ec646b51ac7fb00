//! Signatures and ABI files.

use alloy_json_abi::{AbiItem, Event, Function, JsonAbi};
use avalanche_ai_types::{Problem, Result, text::quoted};
use serde::Deserialize;
use serde_json::Value;

use crate::untrusted::clean;

/// The longest signature. It also bounds how deeply types can nest.
const MAX_SIGNATURE_BYTES: usize = 2048;

/// The most `[` and `(` in one type, which the decoder follows by recursion.
pub(super) const MAX_TYPE_DEPTH: usize = 16;

/// Most of an artifact is bytecode and syntax trees, which are skipped unread.
#[derive(Deserialize)]
struct Artifact {
    #[serde(default)]
    abi: Value,
}

/// Reads `f(address)(uint256)` as `cast` takes it, or a Solidity declaration.
pub fn parse_function(text: &str) -> Result<Function> {
    Function::parse(declaration(text)?).map_err(|_| bad_signature(text, "it does not parse"))
}

/// Reads an event such as `Transfer(address indexed from, address indexed to, uint256 value)`.
pub fn parse_event(text: &str) -> Result<Event> {
    Event::parse(declaration(text)?).map_err(|_| bad_signature(text, "it does not parse"))
}

/// Reads a Foundry, Hardhat or Truffle artifact, a JSON ABI, or signatures as a JSON list or one
/// on each line.
pub fn parse_abi(text: &str) -> Result<JsonAbi> {
    let refuse = |cause: &dyn std::fmt::Display| {
        let hint = "Give a Foundry or Hardhat artifact, a JSON ABI, or one signature on each line.";
        Problem::input(
            "bad-abi",
            format!("this is not an ABI: {}", clean(&cause.to_string())),
            hint,
        )
    };
    let signatures = |lines: Vec<&str>| {
        let lines = lines.into_iter().map(declaration).collect::<Result<Vec<_>>>()?;
        let parse = |line| {
            AbiItem::parse(line).map_err(|_| {
                refuse(&format_args!(
                    "{} is neither JSON nor a declaration such as `function f()`",
                    quoted(line)
                ))
            })
        };
        lines.into_iter().map(parse).collect()
    };
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Err(refuse(&"it is empty"));
    }
    if !text.starts_with(['[', '{']) {
        let lines = text.split(['\n', '\r']).map(str::trim);
        return signatures(lines.filter(|it| !it.is_empty() && !it.starts_with("//")).collect());
    }
    let items = if text.starts_with('{') {
        serde_json::from_str(text).map(|artifact: Artifact| artifact.abi)
    } else {
        serde_json::from_str(text)
    };
    let items = &items.map_err(|error| refuse(&error))?;
    let list = items.as_array().ok_or_else(|| refuse(&"it has no `abi` list"))?;
    match list.iter().map(Value::as_str).collect() {
        Some(lines) => signatures(lines),
        None => JsonAbi::deserialize(items).map_err(|error| refuse(&error)),
    }
}

fn declaration(text: &str) -> Result<&str> {
    if text.len() > MAX_SIGNATURE_BYTES {
        return Err(bad_signature(text, &format!("it is longer than {MAX_SIGNATURE_BYTES} bytes")));
    }
    Ok(text.trim().trim_end_matches(';'))
}

fn bad_signature(text: &str, cause: &str) -> Problem {
    Problem::input(
        "bad-signature",
        format!("{} is not a signature: {cause}", quoted(text)),
        "Write the name and the types, such as `balanceOf(address)(uint256)`.",
    )
}
