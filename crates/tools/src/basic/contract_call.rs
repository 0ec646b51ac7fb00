//! What does this function return?

use alloy_primitives::hex;
use avalanche_ai_chain::{
    CallRequest, ChainError,
    abi::{Argument, decode_values},
};
use avalanche_ai_gate::{Account, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Decimal, Fact, Problem, Result, Wei, text::shorten};
use avalanche_ai_words::grammar::{Forms, need};
use futures::future::join;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::BlockNumber;
use crate::inspection::Interface;

pub(super) struct ContractCall;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The contract: an address, a listed symbol or a name.
    address: Account,
    /// A signature with its return types, such as `getReserves()(uint112,uint112,uint32)`. The name
    /// is enough where an ABI or the contract's bytecode shows which function it is.
    function: String,
    /// The arguments, in order. Integers are in base units.
    #[serde(default)]
    args: Vec<Value>,
    /// An ABI or artifact file.
    abi: Option<String>,
    /// The caller. Default: the zero address.
    from: Option<Account>,
    /// Coins sent along, in whole units.
    value: Option<Decimal>,
    /// A block number. Default: the latest.
    block: Option<BlockNumber>,
}

impl Tool for ContractCall {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "contract_call",
        "What does a contract's function return? Decoded, with integers in base units. Sends nothing.",
    );

    const FORMS: Forms = Forms {
        says: "what {function}[({args})] returns on {address}[, called by {from}][, at block {block}]",
        example: "What does totalSupply() return on 0x…?",
        asks: &[
            "!is|whether <address:contract> [is|currently] paused => _call=paused()",
            "^ call|read|query|check|get <_call+:call>",
            "<_call+:call> on|of|at|in|for <other>",
            "<_call+:call> * return",
            "<_call+:call>",
            "!total supply => _call=totalSupply()",
            "!decimals => _call=decimals()",
            "(current|value of) <_call+:word> on|in|at <other>",
            "<_call+:call> give",
        ],
        roles: &[
            "at|in block [number] <block:block>",
            "as|by <from:account>",
            "on|of|at|in|for [contract|token] <address:contract>",
            "on|at [contract|token] <address:party>",
            "from <address:contract>",
            "from <from:account>",
            "abi [in|at|from|is] <abi:file>",
            "<address:contract>",
            "<abi:file>",
        ],
        harmless: "function method value contract token result return view use would",
        needs: &[need("address", "Which contract?")],
        build: |roles| {
            let call = |said| crate::developer::calls::with_call(roles.arguments(&[]), said);
            roles.all("_call").into_iter().map(call).collect()
        },
        ..Forms::NONE
    };
}

impl ReadTool for ContractCall {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let contract = context.contract(&args.address)?;
        let interface = Interface::of(&context, contract, args.abi.as_deref()).await?;
        let evm = args.block.unwrap_or_default().view(context.evm()).await?;
        let function = interface.function(&evm, &args.function, &args.args).await?;
        let data = interface.encode(&function, &args.args)?;
        let request = CallRequest {
            from: args.from.map(|from| context.address(&from)).transpose()?,
            value: args.value.unwrap_or_default().to_units(Wei::DECIMALS)?,
            ..CallRequest::new(contract, data)
        };
        let signature = function.signature();

        // Only a standard function is known to return an amount of the contract's own token.
        let is_amount = ["totalSupply()", "balanceOf(address)", "allowance(address,address)"]
            .contains(&&*signature);
        let token = async { if is_amount { evm.try_token(contract).await } else { Ok(None) } };
        let (returned, token) = join(evm.call_raw(&request), token).await;
        let block = evm.pin().await?;
        let returned = match returned {
            Ok(returned) => returned,
            Err(error @ ChainError::Reverted { .. }) => {
                let problem = match error {
                    ChainError::Reverted { data, .. } if !data.is_empty() => {
                        interface.abis.revert_problem(&data)
                    }
                    other => Problem::from(other),
                };
                let changes_state = interface.changes_state(&evm, &function, &request, None).await;
                return Ok(Output::failure(problem).with("changes_state", changes_state));
            }
            Err(error) => return Err(error.into()),
        };
        if returned.is_empty() {
            evm.require_code(contract).await?;
        }
        let Some(mut values) = decode_values(&function.outputs, &returned) else {
            return Err(evm.unexpected_return(contract, &signature, &returned).await.into());
        };
        let undeclared = values.is_empty() && !returned.is_empty();
        if undeclared {
            values.push(Argument {
                name: String::new(),
                kind: "bytes".into(),
                value: hex::encode_prefixed(&returned).into(),
            });
        }

        let mut facts: Vec<Fact> = values
            .iter()
            .enumerate()
            .map(|(index, value)| {
                let name = match (&*value.name, values.len()) {
                    ("", 1) => function.name.clone(),
                    ("", _) => format!("{}.{index}", function.name),
                    (name, _) => format!("{}.{name}", function.name),
                };
                let fact = Fact::new(contract, name, value.text());
                if value.has_text() { fact.untrusted() } else { fact }
            })
            .collect();
        let mut said = describe(&values);
        if let (Some(token), [value]) = (token?, &*values)
            && let Ok(units) = value.text().parse()
        {
            said = format!("{said}, which is {}", super::amount_in_words(&token, units));
            facts.push(
                Fact::new(contract, format!("{}.amount", function.name), token.whole(units))
                    .unit(token.symbol),
            );
        }
        let changes_state =
            interface.changes_state(&evm, &function, &request, Some(&returned)).await;
        let unsent = if changes_state {
            " It is a function that writes, and nothing was sent: contract_send does that."
        } else {
            ""
        };
        let network = context.network().name();
        let gap = "the return types, so the value is raw bytes. Add them, as in `f()(uint256)`.";
        Ok(Output::new(format!(
            "{signature} of {contract} on {network} at block {block} returns {said}.{unsent}"
        ))
        .facts(facts.into_iter().map(|fact| fact.at_block(block)))
        .gaps(undeclared.then(|| gap.to_owned()))
        .with("changes_state", changes_state)
        .with("function", signature)
        .with("values", values)
        .with("data", returned))
    }
}

/// The values for a summary, which holds no text from a stranger and no cut-off number.
fn describe(values: &[Argument]) -> String {
    let text = values.iter().map(Argument::to_string).collect::<Vec<_>>().join(", ");
    if values.is_empty() {
        "nothing".into()
    } else if values.iter().any(Argument::has_text) {
        "the contract's own text, which is among the facts".into()
    } else if shorten(&text, 400).contains('…') {
        "a long value, which is among the facts".into()
    } else {
        text
    }
}
