//! The repository layer: a Foundry or Hardhat project in the working directory.
//!
//! These files belong to other programs, so one that cannot be read is passed over.

use std::{
    fs,
    path::{Path, PathBuf},
};

use avalanche_ai_types::{Address, text::one_line};
use serde::{Deserialize, de::DeserializeOwned};

use super::{Layer, Setting};

pub(super) const ARTIFACTS: &str = "project.artifacts";
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_FOLDER_ENTRIES: usize = 500;

struct Deployment {
    chain_id: u64,
    name: String,
    address: Address,
    file: PathBuf,
}

/// The chain id and contract name in a deployment's key.
pub(super) fn deployment(key: &str) -> Option<(u64, &str)> {
    let (chain_id, name) = key.strip_prefix("deployments.")?.split_once('.')?;
    Some((chain_id.parse().ok()?, name))
}

pub(super) fn read(root: &Path) -> Vec<Setting> {
    let hardhat = ["ts", "js", "cjs", "mjs", "cts", "mts"].map(|it| format!("hardhat.config.{it}"));
    let (kind, marker, artifacts, deployments) = if root.join("foundry.toml").is_file() {
        ("foundry", "foundry.toml", foundry_out(root), broadcasts(root))
    } else if let Some(marker) = hardhat.iter().find(|name| root.join(name).is_file()) {
        let deployments = ignition(root).into_iter().chain(hardhat_deploy(root)).collect();
        ("hardhat", marker.as_str(), "artifacts".to_owned(), deployments)
    } else {
        return Vec::new();
    };
    let project = [("project.kind", kind), (ARTIFACTS, &artifacts)]
        .map(|(key, value)| Setting::new(Layer::Repository, key, value, marker));
    let deployed = deployments.into_iter().map(|Deployment { chain_id, name, address, file }| {
        let origin = file.strip_prefix(root).unwrap_or(&file).to_string_lossy();
        Setting::new(
            Layer::Repository,
            format!("deployments.{chain_id}.{}", one_line(&name)),
            address,
            &origin,
        )
    });
    project.into_iter().chain(deployed).collect()
}

fn foundry_out(root: &Path) -> String {
    let table = text(&root.join("foundry.toml")).and_then(|text| text.parse::<toml::Table>().ok());
    let out = table.as_ref().and_then(|it| it.get("profile")?.get("default")?.get("out")?.as_str());
    out.unwrap_or("out").to_owned()
}

/// `broadcast/SCRIPT/CHAIN_ID/run-latest.json`, oldest run first, so that the newest wins.
fn broadcasts(root: &Path) -> Vec<Deployment> {
    #[derive(Deserialize)]
    struct Broadcast {
        chain: u64,
        #[serde(default)]
        timestamp: u64,
        transactions: Vec<Sent>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Sent {
        transaction_type: String,
        contract_name: Option<String>,
        contract_address: Option<Address>,
    }
    let chains = entries(&root.join("broadcast")).into_iter().flat_map(|script| entries(&script));
    let files = chains.map(|chain| chain.join("run-latest.json"));
    let mut runs: Vec<(Broadcast, _)> =
        files.filter_map(|file| Some((json(&file)?, file))).collect();
    runs.sort_by_key(|(run, _)| run.timestamp);
    let deployments = runs.into_iter().flat_map(|(run, file)| {
        let created =
            run.transactions.into_iter().filter(|it| it.transaction_type.starts_with("CREATE"));
        created.filter_map(move |it| {
            let (name, address) = it.contract_name.zip(it.contract_address)?;
            Some(Deployment { chain_id: run.chain, name, address, file: file.clone() })
        })
    });
    deployments.collect()
}

/// `ignition/deployments/chain-ID/deployed_addresses.json`, whose keys are `Module#Contract`.
fn ignition(root: &Path) -> Vec<Deployment> {
    let read = |folder: PathBuf| {
        let chain_id = folder.file_name()?.to_str()?.strip_prefix("chain-")?.parse().ok()?;
        let file = folder.join("deployed_addresses.json");
        let addresses: std::collections::BTreeMap<String, Address> = json(&file)?;
        Some(addresses.into_iter().map(move |(id, address)| {
            let name = id.rsplit('#').next().unwrap_or_default().to_owned();
            Deployment { chain_id, name, address, file: file.clone() }
        }))
    };
    entries(&root.join("ignition/deployments")).into_iter().filter_map(read).flatten().collect()
}

/// `deployments/NETWORK/Contract.json`, beside a `.chainId` file.
fn hardhat_deploy(root: &Path) -> Vec<Deployment> {
    #[derive(Deserialize)]
    struct Deployed {
        address: Address,
    }
    let read = |folder: PathBuf| {
        let chain_id = text(&folder.join(".chainId"))?.trim().parse().ok()?;
        Some(entries(&folder).into_iter().filter_map(move |file| {
            let name = file.file_name()?.to_str()?.strip_suffix(".json")?.to_owned();
            Some(Deployment { chain_id, name, address: json::<Deployed>(&file)?.address, file })
        }))
    };
    entries(&root.join("deployments")).into_iter().filter_map(read).flatten().collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_FOLDER_ENTRIES);
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn text(file: &Path) -> Option<String> {
    fs::metadata(file).ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?;
    fs::read_to_string(file).ok()
}

fn json<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_str(&text(file)?).ok()
}
