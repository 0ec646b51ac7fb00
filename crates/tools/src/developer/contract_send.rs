//! `contract_send`: one call of a contract's function.

use alloy_json_abi::StateMutability;
use alloy_sol_types::SolCall;
use avalanche_ai_chain::{
    CallRequest, ChainError,
    abi::{Argument, decode_values},
    interfaces::{
        AccessControl::revokeRoleCall, Erc20::approveCall, Erc721::setApprovalForAllCall,
    },
};
use avalanche_ai_gate::{Account, Permit, Proposal, Spec, Tool, WriteTool};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, Decimal, Problem, Result, U256};
use avalanche_ai_words::grammar::{Forms, need};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::calldata::{Calldata, wei, with_coins};
use crate::inspection::Interface;

pub(super) struct ContractSend;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The contract: an address, a contact or a listed name.
    address: Account,
    /// A function's name, or a signature such as `mint(address,uint256)`.
    function: Option<String>,
    /// The function's arguments. Integers are in base units.
    #[serde(default)]
    args: Vec<Value>,
    /// Raw calldata in hex, in place of `function`.
    data: Option<String>,
    /// Whole coins to send along.
    value: Option<Decimal>,
    /// An ABI file, for a function that is not standard or in the project.
    abi: Option<String>,
}

impl Tool for ContractSend {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "contract_send",
        "Send a transaction that calls a contract's function. To only read, use contract_call.",
    );

    const FORMS: Forms = Forms {
        says: "[{data!}Call][{data?}Send {data}][ {_call}][ {function}{args!}][ {function}({args})][ on {address}][ sending {value} AVAX]",
        example: "Execute setNumber(42) on 0x…",
        asks: &[
            "!^ pause [contract|token] [at] <address:contract> => _call=pause()",
            "!^ unpause [contract|token] [at] <address:contract> => _call=unpause()",
            "!^ call|invoke|execute [function] <_call:word> [function|method] on <contract> => _may_read=true",
            "!^ call <address:whose> <_call:word> function|method => _may_read=true",
            "!^ call <address:whose> <_call:call> => _may_read=true",
            "!^ execute|invoke|send|submit|run|trigger [function|method|transaction|tx] [calling] <_call:call>",
            "!^ call [function|method] <_call:call> => _may_read=true",
            "!^ send|submit|execute [raw] [calldata|data] <data:hex>",
            "!^ (export|prepare) [call|transaction] [of|to|calling] <_call:call> => export=true",
            "!^ call <address:contract> <_call:call> => _may_read=true",
            "!, on <address:contract> call <_call:word> => _may_read=true",
            "!, on <address:contract> call <_call:call> => _may_read=true",
        ],
        roles: &[
            "[with|and] (arg|args|argument|arguments|parameters|params) [of] <_listed:values>",
            "(with|sending|and send|paying|value|with value [of]) <value:coins> [attached]",
            "with <_listed:values>",
            "on|at|to|in [my|our] [contract|token] <address:contract> [contract]",
            "on|at|to [contract] <address:party> [contract]",
            "as <from:account>",
            "(with|using) abi [in|at|from] <abi:file>",
        ],
        harmless: "function",
        needs: &[need("address", "On which contract?")],
        build: super::calls::sending,
        ..Forms::NONE
    };
}

impl WriteTool for ContractSend {
    fn reads_file(args: &Args) -> bool {
        args.abi.is_some()
    }

    async fn prepare(&self, permit: Permit<Args>, from: Address) -> Result<Proposal> {
        let (args, context) = permit.open();
        let (to, value) = (context.contract(&args.address)?, wei(args.value)?);
        let interface = Interface::of(&context, to, args.abi.as_deref()).await?;
        let abis = &interface.abis;
        let Calldata { bytes: data, function } =
            match (args.function.as_deref(), args.data.as_deref()) {
                (Some(text), None) => {
                    let function = interface.function(context.evm(), text, &args.args).await?;
                    Calldata {
                        bytes: interface.encode(&function, &args.args)?,
                        function: Some(function),
                    }
                }
                (function, data) => Calldata::new(&context, abis, function, &args.args, data)?,
            };
        if data.is_empty() {
            let hint = "Give `function` or `data`. To pay an address, use `transfer`.";
            return Err(Problem::input("bad-argument", "no function is given", hint));
        }
        if let Some(it) = function.as_ref().filter(|it| {
            matches!(it.state_mutability, StateMutability::View | StateMutability::Pure)
        }) {
            let message =
                format!("{} changes nothing, so sending it would only cost a fee", it.signature());
            return Err(Problem::input(
                "read-only-function",
                message,
                "Read it with `contract_call`.",
            ));
        }

        // The gate would catch a revert too, but knows only the standard errors.
        let trial = CallRequest { from: Some(from), value, ..CallRequest::new(to, data.clone()) };
        let (code, trial) =
            futures::join!(context.evm().require_code(to), context.evm().call_raw(&trial));
        code?;
        if let Err(ChainError::Reverted { data, .. }) = &trial
            && abis.decode_error(data).is_some()
        {
            return Err(abis.revert_problem(data));
        }

        let decoded = function
            .and_then(|it| Some((it.signature(), decode_values(&it.inputs, data.get(4..)?)?)));
        let coins = with_coins(&context, value);
        let title = format!(
            "Call {} on {to}{coins}",
            decoded.as_ref().map_or("an unknown function", |(signature, _)| signature)
        );
        let mut proposal = Proposal::new(&title);
        match decoded {
            Some((_, arguments)) => {
                proposal.notes = describe(&arguments);
                if !only_removes(&data) {
                    proposal.beneficiaries = accounts_in(&arguments, from);
                }
            }
            None => {
                proposal.beneficiaries = probable_accounts_in(&data, from);
                proposal = proposal.warning(
                    "unknown-calldata",
                    "The calldata fits no known function, so only the effects show what it does.",
                );
            }
        }
        Ok(proposal.step(title, Call { from, to: Some(to), value, data }))
    }
}

/// Each value as it stands in the bytes. Names are left out, since the caller could choose them.
pub(super) fn describe(arguments: &[Argument]) -> Vec<String> {
    let line = |(argument, position): (&Argument, usize)| {
        let value = Argument { name: String::new(), ..argument.clone() };
        format!("Argument {position} ({}): {value}", argument.kind)
    };
    arguments.iter().zip(1..).map(line).collect()
}

/// Any address among the arguments could be given a power that no standard event reports.
pub(super) fn accounts_in(arguments: &[Argument], sender: Address) -> Vec<Address> {
    fn collect(value: &Value, found: &mut Vec<Address>) {
        match value {
            Value::String(text) if text.starts_with("0x") => found.extend(text.parse::<Address>()),
            Value::Array(items) => items.iter().for_each(|item| collect(item, found)),
            Value::Object(members) => members.values().for_each(|item| collect(item, found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    for argument in arguments.iter().filter(|it| it.kind.contains("address")) {
        collect(&argument.value, &mut found);
    }
    others(found, sender)
}

/// Words too large for an amount and too small for a hash.
fn probable_accounts_in(data: &[u8], sender: Address) -> Vec<Address> {
    let words = data.get(4..).unwrap_or_default().as_chunks::<32>().0.iter();
    let plausible =
        words.filter(|&&word| (113..=160).contains(&U256::from_be_bytes(word).bit_len()));
    others(plausible.map(|word| Address::from_word(word.into())).collect(), sender)
}

fn others(mut accounts: Vec<Address>, sender: Address) -> Vec<Address> {
    accounts.retain(|&it| it != sender && !it.is_zero());
    accounts.sort_unstable();
    accounts.dedup();
    accounts
}

/// Whether a call is a standard one that names an account only to take something from it.
fn only_removes(data: &[u8]) -> bool {
    approveCall::abi_decode(data).is_ok_and(|call| call.amount.is_zero())
        || setApprovalForAllCall::abi_decode(data).is_ok_and(|call| !call.approved)
        || revokeRoleCall::abi_decode(data).is_ok()
}
