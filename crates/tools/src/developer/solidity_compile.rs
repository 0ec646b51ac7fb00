//! `solidity_compile`: whether a source compiles, with the user's own solc.

use avalanche_ai_chain::abi::JsonAbi;
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Capability, Fact, Problem, Result, text::count};
use avalanche_ai_words::grammar::{Forms, need};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, json};

use super::solc::{Compiled, compile};

/// The most bytes of code that a contract may have on chain (EIP-170).
const MAX_CODE_BYTES: usize = 24_576;

pub(super) struct SolidityCompile;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// A Solidity file in the project folder.
    path: Option<String>,
    /// Source text to try without saving it. Relative imports start at `path`, if that is given.
    source: Option<String>,
}

impl Tool for SolidityCompile {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::CodeGenerate],
        ..Spec::read(
            "solidity_compile",
            "Does this Solidity file or source compile? Gives the errors, or each contract's size \
             and constructor. contract_deploy takes a saved file's path as its `artifact`.",
        )
        .offline()
    };

    const FORMS: Forms = Forms {
        says: "compiling {path}",
        example: "Compile src/Token.sol",
        asks: &[
            "!<file> build|compile",
            "!size|big|large * <file>",
            "!<file> * size|limit",
            "compile|recompile|solc",
            "^ compile|build <file>",
            "!abi|constructor|functions * <file>",
            "!<file> constructor|abi",
        ],
        roles: &["<path+:file>"],
        harmless: "contract file error warning solidity clean size big without bytecode argument \
            take",
        needs: &[need("path", "Which .sol file? Only a model can write one.")],
        ..Forms::NONE
    };
}

impl ReadTool for SolidityCompile {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args { path, source }, context) = permit.open();
        if path.is_none() && source.is_none() {
            return Err(Problem::input(
                "bad-argument",
                "there is nothing to compile",
                "Give `path` or `source`.",
            ));
        }
        let is_saved = source.is_none();
        let path =
            path.map(|it| if is_saved { super::artifact::source_path(&context, &it) } else { it });
        let Compiled { name: file, contracts, warnings } =
            compile(&context, path.as_deref().unwrap_or("Source.sol"), source).await?;

        let mut summary =
            vec![format!("{file} compiles, with {}.", count(warnings.len(), "warning"))];
        let mut facts = vec![Fact::new(&file, "warnings", warnings.len())];
        let (mut text, mut abis) = (warnings, Map::new());
        for (name, contract) in contracts.iter().filter(|(_, it)| !it.init_code().is_empty()) {
            let (size, constructor) = (contract.size(), constructor(&contract.abi));
            let next = match (size > MAX_CODE_BYTES, is_saved) {
                (true, _) => {
                    format!("That is over the limit of {MAX_CODE_BYTES}, so it cannot be deployed.")
                }
                (false, true) => format!("contract_deploy takes it as the artifact {file}:{name}."),
                (false, false) => "Save it with file_write to deploy it.".to_owned(),
            };
            summary.push(format!("{name} has {size} bytes of code and {constructor}. {next}"));
            facts.push(Fact::new(name, "code_size", size).unit("bytes"));
            facts.push(Fact::new(name, "constructor", constructor));
            let functions: Vec<String> =
                contract.abi.functions().map(|it| it.signature()).collect();
            text.push(format!("Functions of {name}: {}", functions.join(", ")));
            abis.insert(name.clone(), json!(contract.abi));
        }
        if abis.is_empty() {
            summary.push("It has no contract that can be deployed.".to_owned());
        }
        Ok(Output::new(summary.join("\n")).facts(facts).text(text.join("\n")).with("abis", abis))
    }
}

fn constructor(abi: &JsonAbi) -> String {
    let inputs = abi.constructor.iter().flat_map(|it| &it.inputs);
    let inputs: Vec<String> = inputs
        .map(|it| format!("{} {}", it.selector_type(), it.name).trim_end().to_owned())
        .collect();
    format!("constructor({})", inputs.join(", "))
}
