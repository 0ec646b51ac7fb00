//! `abi_codec`: between values and calldata, return data, events and errors.

use alloy_primitives::{Selector, keccak256};
use avalanche_ai_chain::abi::{
    Abis, Argument, Decoded, Function, decode_event, decode_values, encode_call, encode_values,
    parse_event, parse_function,
};
use avalanche_ai_gate::{Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{B256, Bytes, Capability, Fact, Problem, Result, parse_hash};
use avalanche_ai_words::grammar::{Forms, Lack};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::calldata::hex;

pub(super) struct AbiCodec;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// A function, error or event, such as `transfer(address,uint256)`, or bare types for data
    /// with no selector, such as `(uint256,bool)`. Alone, it gives the selector and topic.
    signature: Option<String>,
    /// Values to encode. Integers are in base units.
    args: Option<Vec<Value>>,
    /// Hex to decode: calldata, revert data, a selector, return data or an event's data.
    data: Option<String>,
    /// An event's topics.
    #[serde(default)]
    topics: Vec<String>,
    /// Whether `data` is what the function returned.
    #[serde(default)]
    returned: bool,
    /// An ABI or artifact file, for what is not standard or in the project.
    abi: Option<String>,
}

impl Tool for AbiCodec {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::CodeGenerate],
        ..Spec::read(
            "abi_codec",
            "Encode or decode calldata, return data, events and errors, or give a signature's selector.",
        )
    };

    const FORMS: Forms = Forms {
        says: "[what {data} decodes to][{data?}{signature?} as ][{data!}the encoding of ][{signature}][ with {args}]",
        example: "Decode 0xa9059cbb",
        asks: &[
            "!decode",
            "!encode => _encodes=true",
            "calldata for|of => _encodes=true",
            "calldata|selector|topic",
            "function|event signature|hash",
            "custom error",
            "error|revert * <hex>",
            "<hex> * mean",
            "what|which function|method * <hex>",
            "<hex>",
        ],
        roles: &["<_call:call> with <_listed:values>", "<_call:call>", "<data+:hex>", "<abi:file>"],
        harmless: "function method args arguments abi data input error revert reason transaction \
            tx keep fail use call mean byte my our",
        build: |mut roles| {
            let Some(said) = roles.take("_call") else {
                return if roles.has("data") { Ok(roles.each()) } else { Err(Lack::Other) };
            };
            if !is_declaration(&said) {
                let mut call = super::calls::with_call(roles.arguments(&[]), &said)?;
                call.remove("function").map(|function| call.insert("signature".into(), function));
                return Ok(vec![call]);
            }
            roles.set("signature", said);
            let mut calls = roles.each();
            if let (Some(call), true) = (calls.first_mut(), roles.has("_encodes")) {
                call.insert("args".into(), super::calls::listed(&roles).into());
            }
            Ok(calls)
        },
        ..Forms::NONE
    };
}

/// Whether a call's parentheses hold types and not values.
pub(super) fn is_declaration(text: &str) -> bool {
    let is_type = |it| alloy_dyn_abi::Specifier::<alloy_dyn_abi::DynSolType>::resolve(it).is_ok();
    let Ok(function) = parse_function(text) else { return false };
    function.inputs.iter().all(is_type)
}

impl ReadTool for AbiCodec {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args { signature, args, data, topics, returned, abi }, context) = permit.open();
        let (abis, signature) =
            (context.abis(abi.as_deref())?, signature.as_deref().map(str::trim));
        let data = data.as_deref().map(hex).transpose()?;
        let topics = topics.iter().map(|it| parse_hash(it)).collect::<Result<Vec<_>>>()?;
        match (signature, args, data) {
            (_, None, data) if !topics.is_empty() => {
                event(&abis, signature, &topics, &data.unwrap_or_default())
            }
            (Some(signature), None, Some(data)) => decode(&abis, signature, &data, returned),
            (None, None, Some(data)) if !returned => recognize(&abis, &data),
            (Some(signature), Some(args), None) if topics.is_empty() => {
                encode(&context, &abis, signature, &args)
            }
            (Some(signature), None, None) => identify(signature),
            _ => Err(Problem::input(
                "bad-argument",
                "it is not clear what to encode or decode",
                "Give `signature` and `args` to encode, or `data` to decode. Return data needs a `signature`.",
            )),
        }
    }
}

/// A function or an error, which are encoded alike. Bare types give one with no name.
fn function(abis: &Abis, signature: &str, arguments: Option<usize>) -> Result<Function> {
    if signature.starts_with('(') {
        return Ok(Function { name: String::new(), ..parse_function(&format!("f{signature}"))? });
    }
    let signature = signature.strip_prefix("error ").unwrap_or(signature);
    match arguments {
        None if !signature.contains('(') => parse_function(signature),
        _ => abis.function(signature, arguments.unwrap_or_default()),
    }
}

fn identify(signature: &str) -> Result<Output> {
    let canonical = match parse_event(signature) {
        Ok(event) => event.signature(),
        Err(_) => function(&Abis::default(), signature, None)?.signature(),
    };
    let topic = keccak256(&canonical);
    let selector = alloy_primitives::hex::encode_prefixed(topic.get(..4).unwrap_or_default());
    Ok(Output::new(format!(
        "{canonical} has the selector {selector}, and as an event the topic {topic}."
    ))
    .facts([Fact::new(&canonical, "selector", selector), Fact::new(&canonical, "topic", topic)]))
}

fn encode(context: &Context, abis: &Abis, signature: &str, args: &[Value]) -> Result<Output> {
    let function = function(abis, signature, Some(args.len()))?;
    let addresses = |text: &str| context.contract(&text.parse()?);
    let data: Bytes = if function.name.is_empty() {
        encode_values(&function.inputs, args, &addresses)?.into()
    } else {
        encode_call(&function, args, &addresses)?
    };
    let signature = function.signature();
    Ok(Output::new(format!("{signature} with these values is {data}"))
        .fact(Fact::new(signature, "encoded", data)))
}

fn decode(abis: &Abis, signature: &str, data: &[u8], returned: bool) -> Result<Output> {
    let function = function(abis, signature, None)?;
    let (signature, selector) = (function.signature(), function.selector());
    let (kind, types, values) = if function.name.is_empty() {
        ("values", &function.inputs, data)
    } else if returned {
        if function.outputs.is_empty() {
            let hint = "Add them, as in `f()(uint256)`.";
            return Err(undecodable(format!("{signature} has no known return types"), hint));
        }
        ("return data", &function.outputs, data)
    } else {
        let values = data.strip_prefix(selector.as_slice()).ok_or_else(|| {
            let hint = "Check the signature. For return data set `returned`; for data with no selector give bare types.";
            undecodable(format!("the data does not start with {selector}, the selector of {signature}"), hint)
        })?;
        ("call or error", &function.inputs, values)
    };
    let arguments = decode_values(types, values).ok_or_else(|| misfit(&signature))?;
    Ok(report(kind, &Decoded { name: function.name, signature, arguments }))
}

fn recognize(abis: &Abis, data: &[u8]) -> Result<Output> {
    if let Some(call) = abis.decode_call(data) {
        return Ok(report("call", &call));
    }
    if let Some(error) = abis.decode_error(data) {
        let meaning = (error.name == "Panic").then(|| abis.explain_revert(data));
        return Ok(
            report("error", &error).facts(meaning.map(|it| Fact::new("Panic", "meaning", it)))
        );
    }
    let (selector, rest) = data.split_first_chunk::<4>().ok_or_else(|| {
        undecodable("the data is shorter than a selector".into(), "Give at least four bytes.")
    })?;
    let selector = Selector::from(selector);
    let known = (abis.by_selector(selector).map(|it| ("function", it.full_signature())))
        .or_else(|| Some(("error", abis.error_declaration(selector)?)));
    match known {
        Some((kind, declaration)) if rest.is_empty() => {
            Ok(Output::new(format!("{selector} is the selector of `{declaration}`."))
                .fact(Fact::new(selector, kind, declaration)))
        }
        Some((_, declaration)) => Err(misfit(&declaration)),
        None => Err(Problem::input(
            "unknown-selector",
            format!("no known function or error has the selector {selector}"),
            "Give its `signature`, or the contract's `abi`.",
        )),
    }
}

fn event(abis: &Abis, signature: Option<&str>, topics: &[B256], data: &[u8]) -> Result<Output> {
    let decoded = match signature {
        Some(signature) => decode_event(&parse_event(signature)?, topics, data),
        None => abis.decode_log(topics, data),
    };
    let hint =
        "Give the event's `signature`, with `indexed` where it belongs, or the contract's `abi`.";
    let decoded = decoded.ok_or_else(|| {
        undecodable("no known event fits these topics and this data".into(), hint)
    })?;
    Ok(report("event", &decoded))
}

fn report(kind: &str, decoded: &Decoded) -> Output {
    let mark = if decoded.has_text() { " (its strings are untrusted text)" } else { "" };
    Output::new(format!("Decoded as {kind}: {decoded}{mark}."))
        .fact(Fact::new("data", "signature", &decoded.signature))
        .facts(argument_facts(&decoded.signature, &decoded.arguments))
        .with("decoded", decoded)
}

/// A fact for each value, under its name or its position.
pub(super) fn argument_facts(subject: &str, arguments: &[Argument]) -> Vec<Fact> {
    let fact = |(argument, position): (&Argument, usize)| {
        let name =
            if argument.name.is_empty() { position.to_string() } else { argument.name.clone() };
        let fact = Fact::new(subject, format!("argument.{name}"), argument.text());
        if argument.has_text() { fact.untrusted() } else { fact }
    };
    arguments.iter().zip(0..).map(fact).collect()
}

fn misfit(signature: &str) -> Problem {
    undecodable(
        format!("the data does not hold the values of `{signature}`"),
        "Check that none of it was cut off.",
    )
}

fn undecodable(message: String, hint: &str) -> Problem {
    Problem::input("undecodable", message, hint)
}
