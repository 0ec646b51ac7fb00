//! Real bytecode: from its makers' npm packages, or compiled from `contracts/`.

use std::{
    fs::{self, File},
    path::Path,
    process::Command,
};

use alloy_primitives::{Address, Bytes, Keccak256};
use serde_json::Value;

use crate::{npm, root};

/// A compiled contract.
#[derive(Clone, Debug)]
pub struct Artifact {
    /// Its JSON ABI.
    pub abi: Value,
    /// Its init code.
    pub bytecode: Bytes,
}

impl Artifact {
    /// An artifact in an npm package, such as `@uniswap/v2-periphery/build/WETH9.json`.
    pub fn npm(path: &str) -> Self {
        Self::from_json(&read_json(&npm(path)))
    }

    /// One of the ICTT and Teleporter contracts in Ava Labs' SDK, such as `tokenHome`, without its ABI.
    pub fn avalanche_sdk(name: &str) -> Self {
        let file = npm(&format!("@avalanche-sdk/client/src/methods/wallet/abis/{name}.ts"));
        let source = fs::read_to_string(file).unwrap();
        let bytecode = source.split('"').find(|it| it.starts_with("0x")).unwrap();
        Self { abi: Value::Null, bytecode: bytecode.parse().unwrap() }
    }

    /// A Hardhat artifact in an npm package, with `library` giving the address of each library
    /// that it needs, by source file and name.
    pub fn linked(path: &str, mut library: impl FnMut(&str, &str) -> Address) -> Self {
        let mut artifact = read_json(&npm(path));
        let mut code = artifact["bytecode"].as_str().unwrap().trim_start_matches("0x").to_owned();
        for (file, libraries) in artifact["linkReferences"].as_object().unwrap() {
            for (name, places) in libraries.as_object().unwrap() {
                let address = format!("{:x}", library(file, name));
                for place in places.as_array().unwrap() {
                    let start = 2 * usize::try_from(place["start"].as_u64().unwrap()).unwrap();
                    code.replace_range(start..start + address.len(), &address);
                }
            }
        }
        artifact["bytecode"] = code.into();
        Self::from_json(&artifact)
    }

    /// The contract `name` of `contracts/{file}`, which may import npm packages and its neighbours.
    /// It is compiled once for each content, also when tests run in parallel.
    pub fn solc(file: &str, name: &str) -> Self {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("contracts");
        let mut hash = Keccak256::new();
        hash.update(COMPILE);
        hash.update(fs::read(root().join("tooling/package-lock.json")).unwrap());
        hash_with_neighbours(&sources.join(file), &mut hash);

        let cache = root().join("target/solc");
        fs::create_dir_all(&cache).unwrap();
        let compiled = cache.join(format!("{:x}.json", hash.finalize()));
        let lock = File::create(compiled.with_extension("lock")).unwrap();
        lock.lock().unwrap();
        if !compiled.exists() {
            let mut node = Command::new("node");
            node.current_dir(sources).args(["-e", COMPILE]).arg(npm("")).arg(file);
            let output = node.output().expect("node is needed to run solc");
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let partial = compiled.with_extension("partial");
            fs::write(&partial, output.stdout).unwrap();
            fs::rename(partial, &compiled).unwrap();
        }
        Self::from_json(read_json(&compiled).get(name).expect("the file has no such contract"))
    }

    fn from_json(artifact: &Value) -> Self {
        let bytecode =
            artifact["bytecode"].as_str().or(artifact["evm"]["bytecode"]["object"].as_str());
        let bytecode = bytecode.unwrap().parse().expect("the bytecode has libraries to link");
        Self { abi: artifact["abi"].clone(), bytecode }
    }
}

fn hash_with_neighbours(file: &Path, hash: &mut Keccak256) {
    let source = fs::read_to_string(file).unwrap();
    hash.update(&source);
    for neighbour in source.split('"').filter(|it| it.starts_with("./") && it.ends_with(".sol")) {
        hash_with_neighbours(&file.with_file_name(neighbour), hash);
    }
}

fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

const COMPILE: &str = include_str!("compile.js");
