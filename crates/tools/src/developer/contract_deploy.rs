//! `contract_deploy`: a compiled contract onto a chain.

use alloy_primitives::keccak256;
use avalanche_ai_chain::abi::{decode_values, encode_values, parse_function};
use avalanche_ai_gate::{Permit, Proposal, Spec, Tool, WriteTool};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, Decimal, Problem, Result};
use avalanche_ai_words::grammar::{Forms, need};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    artifact::{self, Artifact},
    calldata::{wei, with_coins},
    contract_send::{accounts_in, describe},
};

pub(super) struct ContractDeploy;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// A source as `File.sol` or `File.sol:Name`, a JSON artifact's path, or the name of a contract
    /// in the project.
    artifact: Option<String>,
    /// Init code in hex, in place of `artifact`.
    bytecode: Option<String>,
    /// With `bytecode`, the types of `args`, such as `(string,uint256)`.
    constructor: Option<String>,
    /// The constructor's arguments. Integers are in base units.
    #[serde(default)]
    args: Vec<Value>,
    /// Whole coins to send along.
    value: Option<Decimal>,
}

impl Tool for ContractDeploy {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "contract_deploy",
        "Deploy a compiled contract, with its constructor's arguments.",
    );

    const FORMS: Forms = Forms {
        says: "Deploy[ {_name}][ {artifact}][ {bytecode}][ with the arguments {args}][ sending {value} AVAX]",
        example: "Deploy Counter",
        asks: &[
            "^ (ship|publish|spin up|launch) <file>",
            "^ deploy|redeploy",
            "^ (export|prepare) deployment [of] => export=true",
        ],
        roles: &[
            "[with|and] (constructor [arg|args|argument|arguments]|arg|args|argument|arguments|parameters|params) [of] <_listed:values>",
            "(with|sending|and send|funded with|value) <value:coins> [of value]",
            "to|onto <:network>",
            "[from|in|at|using] [artifact|file] [is] [in|at] <_file:file>",
            "<_call:call>",
            "[bytecode] <bytecode:hex>",
            "@ [my|our|new] [contract] <_name:title>",
            "@ [my|our|new] [contract] <_name:word>",
            "it",
            "with [initial|starting] [value|number] [of] <_listed:values>",
        ],
        harmless: "contract my our new",
        needs: &[need("_name|_file|_call|bytecode", "Which contract? Give its name or its file.")],
        build: super::calls::deployment,
        ..Forms::NONE
    };
}

impl WriteTool for ContractDeploy {
    fn reads_file(args: &Args) -> bool {
        args.artifact.is_some()
    }

    async fn prepare(&self, permit: Permit<Args>, from: Address) -> Result<Proposal> {
        let (args, context) = permit.open();
        let Artifact { init_code, constructor, deployment } =
            match (&args.artifact, &args.bytecode, &args.constructor) {
                (Some(name), None, None) => artifact::load(&context, name).await?,
                (None, Some(code), types) => {
                    let types = types.as_deref().unwrap_or_default().trim();
                    let types = types.strip_prefix("constructor").unwrap_or(types).trim();
                    let signature = if types.starts_with('(') {
                        format!("f{types}")
                    } else {
                        format!("f({types})")
                    };
                    Artifact {
                        init_code: artifact::init_code(code)?,
                        constructor: parse_function(&signature)?.inputs,
                        deployment: None,
                    }
                }
                _ => {
                    let hint = "Give `artifact`, or else `bytecode` and the `constructor`'s types.";
                    return Err(Problem::input(
                        "bad-argument",
                        "it is not clear what to deploy",
                        hint,
                    ));
                }
            };
        let types: Vec<_> = constructor.iter().map(|it| it.selector_type()).collect();
        let encoded =
            encode_values(&constructor, &args.args, &|text| context.contract(&text.parse()?))
                .map_err(|problem| problem.at(format!("constructor({})", types.join(","))))?;
        let arguments = decode_values(&constructor, &encoded).unwrap_or_default();

        let value = wei(args.value)?;
        let coins = with_coins(&context, value);
        let title = match &deployment {
            Some(deployment) => format!("Deploy the contract {}{coins}", deployment.name),
            None => format!("Deploy a contract of {} bytes{coins}", init_code.len()),
        };
        let call = Call { from, to: None, value, data: [&init_code[..], &encoded].concat().into() };
        let proposal = Proposal {
            notes: describe(&arguments),
            beneficiaries: accounts_in(&arguments, from),
            deploys: deployment,
            ..Proposal::new(&title)
        };
        Ok(proposal
            .note(format!("The keccak-256 of its init code is {}.", keccak256(&init_code)))
            .step(title, call))
    }
}
