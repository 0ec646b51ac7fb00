//! The project's remappings and compiler settings.

use std::fs;

use avalanche_ai_gate::Files;
use avalanche_ai_types::{Problem, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::developer::file_read::MAX_FILE_BYTES;

/// The most libraries under `lib` that are given a remapping.
const MAX_LIBRARIES: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Foundry {
    profile: Profiles,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Profiles {
    default: Settings,
}

/// As `[profile.default]` of foundry.toml spells them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    pub(super) remappings: Vec<String>,
    optimizer: Option<bool>,
    optimizer_runs: Option<u64>,
    #[serde(alias = "via-ir", alias = "viaIR")]
    via_ir: bool,
}

impl Settings {
    pub(super) fn of(files: &Files) -> Result<Self> {
        let read = |path: &str| files.source(path, MAX_FILE_BYTES).map(Option::unwrap_or_default);
        // The parser's own rendering quotes the line, which may hold a URL with a key in it.
        let foundry: Foundry = toml::from_str(&read("foundry.toml")?).map_err(|error| {
            Problem::input("bad-file", format!("foundry.toml: {}", error.message()), "Correct it.")
        })?;
        let mut settings = foundry.profile.default;
        let (mut implied, mut listed) = (Vec::new(), read("remappings.txt")?);
        for library in libraries(files) {
            let folder = format!("lib/{library}/");
            let has = |it: &&str| files.root().join(&folder).join(it).is_dir();
            let sources = ["src/"].into_iter().find(has).unwrap_or_default();
            implied.push(format!("{library}/={folder}{sources}"));
            let own = read(&format!("{folder}remappings.txt")).unwrap_or_default();
            implied.extend(rules(&own).map(|it| it.replacen('=', &format!("={folder}"), 1)));
        }
        // A library's copy of another library yields to the project's own.
        implied.sort_by_key(|it| std::cmp::Reverse(it.matches("lib/").count()));
        listed = format!("{}\n{listed}", settings.remappings.join("\n"));
        settings.remappings = implied.into_iter().chain(rules(&listed)).collect();
        Ok(settings)
    }

    /// The `settings` of standard JSON, with output for the file `name` alone.
    pub(super) fn to_json(&self, name: &str) -> Value {
        let mut settings = json!({
            "evmVersion": "cancun",
            "remappings": self.remappings,
            "optimizer": {"enabled": self.optimizer.unwrap_or(true), "runs": self.optimizer_runs.unwrap_or(200)},
            "outputSelection": {name: {"*": ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"]}},
        });
        if let Some(settings) = settings.as_object_mut().filter(|_| self.via_ir) {
            settings.insert("viaIR".into(), true.into());
        }
        settings
    }
}

fn libraries(files: &Files) -> Vec<String> {
    let entries = fs::read_dir(files.root().join("lib")).into_iter().flatten().flatten();
    let folders = entries.take(MAX_LIBRARIES).filter(|it| it.path().is_dir());
    let mut names: Vec<String> = folders.flat_map(|it| it.file_name().into_string()).collect();
    names.sort_unstable();
    names
}

/// The remappings in a list. As in Foundry, a folder's target need not end in a slash.
fn rules(list: &str) -> impl Iterator<Item = String> {
    let lines = list.split(['\n', '\r']).map(str::trim).filter(|it| !it.starts_with(['#', '/']));
    lines.filter_map(|it| it.split_once('=')).map(|(from, to)| {
        let (from, to) = (from.trim(), to.trim().trim_start_matches("./"));
        let lacks_slash = from.ends_with('/') && !to.is_empty() && !to.ends_with('/');
        format!("{from}={to}{}", if lacks_slash { "/" } else { "" })
    })
}
